"""What `bellgym.plan` gives on a map."""

from dataclasses import dataclass

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.envs.grid.any_angle import taut_path
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import CLIFF, FREE, GOAL, HOLE, WALL
from bellgym.envs.grid.rules import MOVES, Rules, build_lattice
from bellgym.envs.shared.polylines import lengths
from bellgym.planning.paths import Plan, shortest_path


@dataclass(frozen=True, eq=False)
class GridPlan(Plan):
    """A path on a map. `path` and `actions` are its way over (row, col) cells, unshortened.

    Attributes:
        waypoints: (n, 2) If it was shortened, its corners as fractional (row, col).
        world_xy: (n, 2) On a ROS map, those corners or else the cells' centres, in metres.
        length_m: On a ROS map, the length of the line through `world_xy`.
    """

    waypoints: Floats | None = None
    world_xy: Floats | None = None
    length_m: float | None = None


def _with_diagonals(cells: Ints, ground: Ground, rules: Rules) -> Ints:
    """The shortest way between a path's ends with eight moves, which is nearer to the taut one."""
    shape = ground.tiles.shape
    tiles = np.where(np.isin(ground.tiles, (WALL, HOLE, CLIFF)), np.uint8(WALL), np.uint8(FREE))
    start, goal = np.ravel_multi_index(tuple(cells[[0, -1]].T), shape).tolist()
    tiles.flat[goal] = GOAL
    lattice = build_lattice(tiles, rules._replace(n_moves=8), start)
    found = shortest_path(lattice.neighbors, lattice.endings, np.hypot(*MOVES.T), start)
    assert found is not None
    return np.column_stack(np.unravel_index(found.path, shape))


def grid_plan(found: Plan, cells: Ints, ground: Ground, rules: Rules, shorten: bool) -> GridPlan:
    """The plan along a shortest path of states, which lie in `cells`."""
    length, waypoints = found.length, None
    if shorten:
        if rules.portals or rules.wind.any():
            raise ValueError("A path cannot be shortened on a map with wind or portals.")
        if (cells[1:] - cells[:-1] != MOVES[found.actions]).any():
            raise ValueError("This path falls off a cliff, and so cannot be shortened.")
        rough = cells if rules.n_moves == 8 else _with_diagonals(cells, ground, rules)
        waypoints = taut_path(rough, ground)
        length = float(lengths(waypoints).sum())
    if not ground.frame:
        return GridPlan(cells, found.actions, length, waypoints)
    world_xy = ground.frame.to_world(cells if waypoints is None else waypoints)
    length_m = float(lengths(world_xy).sum())
    return GridPlan(cells, found.actions, length, waypoints, world_xy, length_m)
