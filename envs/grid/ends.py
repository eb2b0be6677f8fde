"""Starts and goals, given as cells or in metres."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.envs.grid.arguments import checked_cell, pair
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import GOAL, START, Cell

#: What `reset` and `plan` can change.
END_KEYS = ("start", "goal", "start_xy", "goal_xy")


class Ends(NamedTuple):
    """Checked cells, or None for what was not given. The start may also be "random"."""

    start: Cell | str | None
    goals: list[Cell] | None


def _cell(key: str, given: Any, ground: Ground) -> Cell:
    cell = pair(key, given)
    if ground.frame and any(isinstance(x, float | np.floating) for x in cell):
        raise ValueError(
            f"{key} is a cell, in whole numbers, but {given!r} looks like metres. Give metres as "
            "start_xy and goal_xy, or as --start-xy and --goal-xy on the command line."
        )
    return checked_cell(key, cell, ground)


def _cell_at(key: str, given: Any, ground: Ground) -> Cell:
    if not ground.frame:
        raise ValueError(
            f"{key} is in metres, which only a ROS map has. Give {key.removesuffix('_xy')} as "
            "(row, col)."
        )
    x, y = (checks.number(f"Each coordinate of {key}", x) for x in pair(key, given, "(x, y)"))
    return checked_cell(f"{key} ({x:g}, {y:g}) in cell", ground.frame.to_cell(x, y), ground)


def _one_or_several(goal: Any) -> Any:
    if type(goal) is tuple and goal and type(goal[0]) is int:  # The usual case, kept quick.
        return [goal]
    is_list = isinstance(goal, list | tuple | np.ndarray) and np.iterable(goal)
    return goal if is_list and all(map(np.iterable, goal)) else [goal]


def given_ends(options: Mapping[str, Any], ground: Ground) -> Ends:
    """The ends that any of `END_KEYS` give."""
    start, goal, start_xy, goal_xy = map(options.get, END_KEYS)
    for key, cell, point in (("start", start, start_xy), ("goal", goal, goal_xy)):
        if cell is not None and point is not None:
            raise ValueError(f"Give either {key} or {key}_xy, not both.")
    if start_xy is not None:
        start = _cell_at("start_xy", start_xy, ground)
    elif isinstance(start, str):
        checks.one_of("start", start, ["random"])
    elif start is not None:
        start = _cell("start", start, ground)
    if goal_xy is not None:
        goal = [_cell_at("goal_xy", point, ground) for point in _one_or_several(goal_xy)]
    elif isinstance(goal, str):
        raise ValueError(
            f'goal must be (row, col) or a list of cells; got {goal!r}. goal="random" is for '
            "gym.make, since the observations then have to show the goal."
        )
    elif goal is not None:
        goal = [_cell("goal", cell, ground) for cell in _one_or_several(goal)]
    return Ends(start, goal)


def require_room_at_marks(given: Ends, ground: Ground) -> None:
    """Refuse an S or a G that is needed, but on which the robot cannot stand."""
    marks = (("start", "S", START, given.start), ("goal", "G", GOAL, given.goals))
    for key, letter, tile, replacement in marks:
        if replacement is None and ground.radius:
            lost = np.argwhere((ground.layout.tiles == tile) & (ground.tiles != tile))
            if len(lost):
                row, col = lost[0].tolist()
                raise ValueError(
                    f"The {key} {letter} at {row, col} is {ground.obstacle_at((row, col))}. "
                    f"Use a smaller radius, or give another {key}."
                )
