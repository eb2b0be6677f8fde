"""GridWorld's arguments in a form that `env.spec.to_json()` can write."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from bellgym.envs.grid.changes import ChangingMaze
from bellgym.envs.grid.layout import letters_of
from bellgym.envs.grid.legend import spelled
from bellgym.envs.grid.pool import MazePool
from bellgym.envs.grid.task import GridTask

_OF_THE_MAP = ("layout", "legend", "changes")
_MOST_LISTED = 10**5  # Every wrapper copies the spec, which is slow for long lists.


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic) or (
        isinstance(value, np.ndarray) and value.size < _MOST_LISTED
    ):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Mapping):  # JSON's keys are text, but ours are cells.
        return [[list(map(int, cell)), _plain(reward)] for cell, reward in value.items()]
    if type(value) in (list, tuple) and len(value) < _MOST_LISTED:
        return type(value)(map(_plain, value))
    return value


def _serializable(spec: EnvSpec, task: GridTask | MazePool) -> EnvSpec:
    """A spec that makes the same env, from lists, numbers and text."""
    kwargs = {key: x if key in _OF_THE_MAP else _plain(x) for key, x in spec.kwargs.items()}
    layout, loaded = kwargs.get("layout", ""), task.ground.layout
    is_named = isinstance(layout, str | os.PathLike)
    if isinstance(task, ChangingMaze) and "changes" in kwargs and loaded.unknown is None:
        later = (letters_of(maze.ground.layout.tiles) for maze in task.mazes[1:])
        kwargs["changes"] = list(map(list, zip(task.change_steps.tolist(), later, strict=True)))
        is_named &= loaded.read_with == (None, None)  # A legend would misread those letters.
    if is_named:
        kwargs |= {"layout": os.fspath(layout)} if layout else {}
        if legend := kwargs.get("legend"):
            kwargs["legend"] = {spelled(symbol): letter for symbol, letter in legend.items()}
    elif layout is not loaded and loaded.unknown is None:  # Letters say all there is to say.
        kwargs = {key: x for key, x in kwargs.items() if key not in ("legend", "shape")}
        kwargs["layout"] = letters_of(loaded.tiles)
    return replace(spec, kwargs=kwargs)


class SerializableSpec:
    """An env's `spec`, which Gymnasium assigns with the arguments as they were given."""

    def __get__(self, env: Any, owner: type) -> EnvSpec | None:
        return None if env is None else vars(env).get("spec")

    def __set__(self, env: Any, spec: EnvSpec | None) -> None:
        vars(env)["spec"] = spec and _serializable(spec, env.task)
