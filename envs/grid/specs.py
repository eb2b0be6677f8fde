"""GridWorld's arguments in a form that `env.spec.to_json()` can write."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from bellgym.envs.grid.layout import Layout, letters_of
from bellgym.envs.grid.legend import spelled


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size < 10**5):
        return value.tolist()
    if isinstance(value, Mapping):  # JSON's keys are text, but ours are cells.
        return [[list(map(int, cell)), _plain(reward)] for cell, reward in value.items()]
    if type(value) in (list, tuple) and len(value) < 10**5:
        return type(value)(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _serializable(spec: EnvSpec, loaded: Layout) -> EnvSpec:
    """A spec that makes the same env, from lists, numbers and text."""
    given = dict(spec.kwargs)
    layout = given.get("layout", "")
    is_text = isinstance(layout, list) and all(type(row) is str for row in layout)
    if not (is_text or isinstance(layout, str | os.PathLike | Layout)) and loaded.unknown is None:
        given = {key: x for key, x in given.items() if key not in ("legend", "shape")}
        given["layout"] = letters_of(loaded.tiles)
    kwargs = {
        key: {spelled(symbol): x for symbol, x in value.items()}
        if key == "legend" and value
        else _plain(value)
        for key, value in given.items()
    }
    return replace(spec, kwargs=kwargs)


class SerializableSpec:
    """An env's `spec`, which Gymnasium assigns with the arguments as they were given."""

    def __get__(self, env: Any, owner: type) -> EnvSpec | None:
        return None if env is None else vars(env).get("spec")

    def __set__(self, env: Any, spec: EnvSpec | None) -> None:
        vars(env)["spec"] = spec and _serializable(spec, env.task.ground.layout)
