"""Checks on those of GridWorld's arguments that refer to the map."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.envs.grid.layout import CLIFF, HOLE, MAX_SIDE, WALL
from bellgym.envs.grid.rules import Cell, Rules

_OBSTACLES = {WALL: "a wall", HOLE: "a hole", CLIFF: "a cliff"}


def checked_cell(name: str, cell: Any, tiles: Ints, allow: tuple[int, ...] = ()) -> Cell:
    """A (row, col) on the map that is no wall, hole or cliff, unless that is allowed."""
    if isinstance(cell, str) or not hasattr(cell, "__len__") or len(cell) != 2:
        raise ValueError(f"{name} must be (row, col); got {cell!r}.")
    row, col = (checks.integer(f"Each coordinate of {name}", x, -(2**62)) for x in cell)
    if not (0 <= row < tiles.shape[0] and 0 <= col < tiles.shape[1]):
        raise ValueError(f"{name} {row, col} is outside the {tiles.shape[0]}×{tiles.shape[1]} map.")
    if (tile := int(tiles[row, col])) in _OBSTACLES and tile not in allow:
        raise ValueError(f"{name} {row, col} is in {_OBSTACLES[tile]}. Choose a free cell.")
    return row, col


def checked_goals(goal: Any, tiles: Ints) -> list[Cell]:
    """One cell, or a list of them."""
    several = isinstance(goal, list | tuple | np.ndarray) and all(map(np.iterable, goal))
    return [checked_cell("goal", cell, tiles) for cell in (goal if several else [goal])]


def _wind(wind: Any, shape: tuple[int, ...]) -> Ints:
    given = np.zeros(shape[1], int) if wind is None else np.asarray(wind)
    if (
        given.dtype.kind not in "iu"
        or given.shape not in (shape[1:], shape, (*shape, 2))
        or abs(given).max() > MAX_SIDE
    ):
        raise ValueError(
            f"wind must be whole cells: upward for each of the {shape[1]} columns or for each "
            f"cell, or (down, right) for each cell; got {given.dtype} of shape {given.shape}."
        )
    pushes = given.astype(np.int64)
    if given.ndim < 3:
        pushes = np.stack([-pushes, np.zeros_like(pushes)], axis=-1)
    return np.ascontiguousarray(pushes.reshape(-1, shape[1], 2))


def _rows(name: str, given: Any, form: str) -> list[Any]:
    rows = list(given.items()) if isinstance(given, Mapping) else given
    size = form.count(",") + 1
    if not isinstance(rows, list | tuple) or not all(
        isinstance(row, list | tuple) and len(row) == size for row in rows
    ):
        raise ValueError(f"{name} must be a list of ({form}); got {given!r}.")
    return list(rows)


def checked_rules(settings: dict[str, Any], tiles: Ints) -> Rules:
    """The rules from the arguments that were given, by the user or by a preset."""

    def reward(name: str, default: float) -> float:
        return checks.number(name, settings.get(name, default))

    portals = _rows("portals", settings.get("portals", []), "source, target, reward")
    cell_rewards = _rows("cell_rewards", settings.get("cell_rewards", []), "cell, reward")
    step_reward = reward("step_reward", 0.0)
    return Rules(
        checks.one_of("moves", settings.get("moves", 4), [4, 8]),
        checks.number("slip", settings.get("slip", 0.0), 0, 1),
        step_reward,
        reward("bump_reward", step_reward),
        reward("goal_reward", 100.0),
        reward("hole_reward", -100.0),
        reward("cliff_reward", -100.0),
        _wind(settings.get("wind"), tiles.shape),
        [
            (
                checked_cell("A portal's source", source, tiles),
                checked_cell("A portal's target", target, tiles, allow=(HOLE,)),
                checks.number("A portal's reward", paid),
            )
            for source, target, paid in portals
        ],
        {
            checked_cell("cell_rewards", cell, tiles, (HOLE, CLIFF)): checks.number(
                "cell_rewards", paid
            )
            for cell, paid in cell_rewards
        },
    )
