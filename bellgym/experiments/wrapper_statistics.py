"""Giving the wrappers of a judge's env what those of the training env have gathered."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import suppress
from numbers import Number
from typing import Any

import gymnasium as gym

from bellgym.core.world import Env, layers
from bellgym.experiments.provenance import is_users


def _members(value: Any) -> dict[Any, Any]:
    if isinstance(value, tuple):
        return dict(enumerate(value))
    return dict(getattr(value, "__dict__", {}))


def _counterparts(source: Any, target: Any, depth: int = 3) -> Iterator[tuple[int, Any]]:
    """For the id of an object and of each changeable part of it, the same part of its twin."""
    if source is target or source is None or isinstance(source, Number | str):
        return
    if not isinstance(source, tuple):
        yield id(source), target
    theirs, ours = _members(source), _members(target)
    for name in theirs.keys() & ours.keys() if depth else ():
        yield from _counterparts(theirs[name], ours[name], depth - 1)


def _copy_attributes(source: gym.Wrapper[Any, Any, Any, Any], target: Any) -> None:
    """Where the source points into its own env, the target goes on pointing into its own."""
    replacements = dict(_counterparts(source.unwrapped, target.unwrapped))
    replacements |= {id(source): target, id(source.env): target.env}
    for name, value in vars(source).items():
        if not (inspect.isroutine(value) or isinstance(value, gym.Env)):
            with suppress(TypeError):  # It holds something like an open file.
                vars(target)[name] = copy.deepcopy(value, dict(replacements))


def copy_statistics(trained_on: Env, judged_on: Env) -> None:
    """Copy the state of `NormalizeObservation`, and of the user's wrappers, which may be like it.

    `judged_on` has the same layers as `trained_on`, or some of them in the same order.
    """
    originals = layers(trained_on)
    for layer in layers(judged_on):
        name = type(layer).__qualname__
        original = next((one for one in originals if type(one).__qualname__ == name), None)
        if not isinstance(original, gym.Wrapper):
            continue
        if isinstance(layer, gym.wrappers.NormalizeObservation):
            _copy_attributes(original, layer)
            layer.update_running_mean = False
        elif is_users(type(layer)):
            _copy_attributes(original, layer)
