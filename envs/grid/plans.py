"""What `bellgym.plan` gives on a map."""

from dataclasses import dataclass

from bellgym.core.arrays import Floats, Ints
from bellgym.envs.grid.any_angle import taut_path
from bellgym.envs.grid.ground import Ground
from bellgym.envs.shared.polylines import lengths
from bellgym.planning.paths import Plan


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


def grid_plan(found: Plan, cells: Ints, ground: Ground, moves: Ints, shorten: bool) -> GridPlan:
    """The plan along a shortest path of states, which lie in `cells`."""
    length, waypoints = found.length, None
    if shorten:
        if (cells[1:] - cells[:-1] != moves[found.actions]).any():
            raise ValueError("This path falls off a cliff, and so cannot be shortened.")
        waypoints = taut_path(cells, ground)
        length = float(lengths(waypoints).sum())
    if not ground.frame:
        return GridPlan(cells, found.actions, length, waypoints)
    world_xy = ground.frame.to_world(cells if waypoints is None else waypoints)
    length_m = float(lengths(world_xy).sum())
    return GridPlan(cells, found.actions, length, waypoints, world_xy, length_m)
