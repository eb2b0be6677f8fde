"""Checks on those of GridWorld's arguments that refer to the map."""

from collections.abc import Mapping, Set
from itertools import islice
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import CLIFF, HOLE, MAX_SIDE, Cell
from bellgym.envs.grid.rules import Rules


def pair(name: str, given: Any, form: str = "(row, col)") -> list[Any]:
    """Two coordinates, in order."""
    if type(given) in (tuple, list) and len(given) == 2:
        return list(given)
    ordered = isinstance(given, tuple | list) or (
        np.iterable(given) and not isinstance(given, str | bytes | Set | Mapping)
    )
    if not ordered or len(coordinates := list(islice(given, 3))) != 2:
        raise ValueError(f"{name} must be {form}; got {given!r}.")
    return coordinates


def checked_cell(name: str, cell: Any, ground: Ground, allow: tuple[int, ...] = ()) -> Cell:
    """A (row, col) on the map that is no wall, hole or cliff, unless that is allowed."""
    row, col = pair(name, cell)
    if type(row) is not int or type(col) is not int:
        row, col = (checks.integer(f"Each coordinate of {name}", x, -(2**62)) for x in (row, col))
    rows, columns = ground.tiles.shape
    if not (0 <= row < rows and 0 <= col < columns):
        raise ValueError(f"{name} {row, col} is outside the {rows}×{columns} map.")
    if int(ground.tiles[row, col]) not in allow and (obstacle := ground.obstacle_at((row, col))):
        raise ValueError(f"{name} {row, col} is {obstacle}. Choose another cell.")
    return row, col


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


def checked_rules(settings: dict[str, Any], ground: Ground) -> Rules:
    """The rules from the arguments that were given, by the user or by a preset."""

    def reward(name: str, default: float) -> float:
        return checks.number(name, settings.get(name, default))

    portals = _rows("portals", settings.get("portals", []), "source, target, reward")
    cell_rewards = _rows("cell_rewards", settings.get("cell_rewards", []), "cell, reward")
    step_reward = reward("step_reward", 0.0)
    rules = Rules(
        checks.one_of("moves", settings.get("moves", 4), [4, 8]),
        checks.number("slip", settings.get("slip", 0.0), 0, 1),
        step_reward,
        reward("bump_reward", step_reward),
        reward("goal_reward", 100.0),
        reward("hole_reward", -100.0),
        reward("cliff_reward", -100.0),
        _wind(settings.get("wind"), ground.tiles.shape),
        [
            (
                checked_cell("A portal's source", source, ground),
                checked_cell("A portal's target", target, ground, allow=(HOLE,)),
                checks.number("A portal's reward", paid),
            )
            for source, target, paid in portals
        ],
        {
            checked_cell("cell_rewards", cell, ground, (HOLE, CLIFF)): checks.number(
                "cell_rewards", paid
            )
            for cell, paid in cell_rewards
        },
    )
    if len({source for source, _, _ in rules.portals}) < len(portals):
        raise ValueError("portals has the same source twice. A cell can lead to one target only.")
    if len(rules.cell_rewards) < len(cell_rewards):
        raise ValueError("cell_rewards has the same cell twice. Give each cell one reward.")
    return rules
