"""Trying out a user's env without disturbing it, to see whether it does what it declares."""

import copy
import inspect
import io
import random
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import EzPickle

from bellgym.core.arrays import Bools
from bellgym.core.frozen import FixedSettings
from bellgym.core.support import Adapter, Onlooker, support
from bellgym.core.world import Env, layers

_MOST_SURPRISE = 25.0  # Honest draws exceed it less than once in 10¹⁰ trials.
_LONGEST_CONTAINER = 1000
_MOST_REMEMBERED = 100
_PLAIN = int, float, bool, str
_passed: set[Hashable] = set()


def twin_of(env: Env, shared: Iterable[object] = ()) -> Any:
    """A copy that neither draws nor records, and has a seeded generator; None if there is none.

    Args:
        shared: Large parts that no step changes, and that need no copy.
    """
    memo: dict[int, Any] = {id(part): part for part in shared}
    try:
        for layer in layers(env):
            if isinstance(support(layer), Onlooker):
                memo[id(layer)] = memo[id(layer.env)]  # type: ignore[attr-defined]
            elif isinstance(layer, EzPickle):  # It would be built anew, without later changes.
                memo[id(layer)] = blank = object.__new__(type(layer))
                vars(blank).update(copy.deepcopy(vars(layer), memo))
            else:
                memo[id(layer)] = copy.deepcopy(layer, memo)
    except (TypeError, copy.Error):  # It holds a file, a lock or a window.
        return None
    twin = memo[id(env)]
    vars(twin.unwrapped)["render_mode"] = None
    twin.np_random = np.random.default_rng(0)
    return twin


@contextmanager
def unnoticed() -> Iterator[None]:
    """Leave `random` and `np.random` as they were, and drop whatever the block prints."""
    pythons, numpys = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002


def stamp(value: Any) -> Any:
    """Something that changes when a number, a text, an array or a container of them does."""
    if value is None:
        return value
    if type(value) in _PLAIN:
        return repr(value)  # NaN equals itself this way.
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.shape, zlib.crc32(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
    if isinstance(value, dict | list | set | tuple):
        if len(value) > _LONGEST_CONTAINER:
            return len(value)
        return tuple(map(stamp, value.items() if isinstance(value, dict) else value))
    if inspect.isfunction(value):
        return value
    return repr(value) if np.isscalar(value) else type(value)


def env_stamp(env: Env) -> Any:
    """A stamp of each layer's class, and of the attributes of those that a user may change."""
    return tuple(
        (type(layer), stamp(vars(layer)) if _is_open_to_change(layer) else None)
        for layer in layers(env)
    )


def _is_open_to_change(layer: Env) -> bool:
    is_adapted_wrapper = isinstance(layer, gym.Wrapper) and isinstance(support(layer), Adapter)
    return not isinstance(layer, FixedSettings) and not is_adapted_wrapper


def once(key: Hashable, trial: Callable[[], bool]) -> bool:
    """Whether a trial passes. It is not run again for a key with which it has passed."""
    if key not in _passed and trial():
        if len(_passed) >= _MOST_REMEMBERED:
            _passed.clear()
        _passed.add(key)
    return key in _passed


def too_surprising(counts: Any, draws: Any, probabilities: Any) -> Bools:
    """Which counts cannot have come from their probabilities, by Chernoff's bound."""
    from scipy.special import rel_entr  # It is slow to import, and seldom needed.

    shares, chances = np.divide(counts, draws), np.clip(probabilities, 0, 1)
    surprise = draws * (rel_entr(shares, chances) + rel_entr(1 - shares, 1 - chances))
    return np.asarray(surprise > _MOST_SURPRISE)
