"""Where on a map a robot may stand, and why it may not stand elsewhere."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from bellgym.core import checks
from bellgym.core.arrays import Bools, Ints
from bellgym.envs.grid.layout import CLIFF, FREE, HOLE, WALL, Cell, Layout

_OBSTACLES = {WALL: "in a wall", HOLE: "in a hole", CLIFF: "in a cliff"}
ROUNDING = 1e-9  # of a cell, so that a robot passes a gap of exactly its own width
_FAR = 2**20


def _covered(spans: Ints) -> Bools:
    """The cells of each row that lie within `spans[row, col]` columns of some col."""
    columns = np.arange(spans.shape[1], dtype=np.int32)
    rightward = np.maximum.accumulate(columns + spans, axis=1) >= columns
    leftward = np.minimum.accumulate((columns - spans)[:, ::-1], axis=1)[:, ::-1] <= columns
    return np.asarray(rightward | leftward)


def near_walls(walls: Bools, radius: float) -> Bools:
    """The cells whose centre is nearer than `radius` to the square of a wall, measured in cells.

    A move between other cells stays that far away too. A straight one is nearest to a square at
    one of its ends, and a diagonal one is no nearer than the four cells that it must have free.
    """
    rows = np.arange(len(walls), dtype=np.int32)[:, None]
    above = rows - np.maximum.accumulate(np.where(walls, rows, -_FAR))
    below = np.minimum.accumulate(np.where(walls, rows, _FAR)[::-1])[::-1] - rows
    # A wall that is k rows away, or none at all, blocks this many columns to each side.
    gaps = np.append(np.maximum(np.arange(len(walls)) - 0.5, 0), np.inf)
    room = max(min(radius, _FAR) - ROUNDING, 0) ** 2 - gaps**2
    spans = np.where(room > 0, np.floor(np.sqrt(room.clip(0)) + 0.5), -1).astype(np.int32)
    return walls | _covered(spans.take(np.minimum(above, below), mode="clip"))


class Ground:
    """A layout as one robot finds it.

    Attributes:
        tiles: The layout's, with a wall wherever the robot cannot stand.
        frame: Where a ROS map lies in the world.
    """

    def __init__(
        self, layout: Layout, robot_radius: object = 0.0, unknown: object = "blocked"
    ) -> None:
        self.layout, self.frame = layout, layout.frame
        self.radius = checks.number("robot_radius", robot_radius, 0)
        self.enters_unknown = checks.one_of("unknown", unknown, ["blocked", "free"]) == "free"
        if self.enters_unknown and layout.unknown is None:
            raise ValueError("unknown applies only to a ROS map: no other has unexplored cells.")
        self.radius_in_cells = self.radius / (self.frame.resolution if self.frame else 1)
        self.tiles = self._tiles(inflated=True, enters_unknown=self.enters_unknown)

    @cached_property
    def obstacles(self) -> Ints:
        """The walls, holes and cliffs as a robot of no size finds them. All else is free."""
        tiles = self._tiles(inflated=False, enters_unknown=self.enters_unknown)
        return np.where(tiles > CLIFF, np.uint8(FREE), tiles)

    def _tiles(self, inflated: bool, enters_unknown: bool) -> Ints:
        tiles, unknown = self.layout.tiles, self.layout.unknown
        if enters_unknown and unknown is not None:
            tiles = np.where(unknown, np.uint8(FREE), tiles)
        if not (inflated and self.radius):
            return tiles
        # All that lies beyond the edge of a ROS map is unexplored too.
        walls = np.pad(tiles == WALL, 1, constant_values=unknown is not None and not enters_unknown)
        near = near_walls(walls, self.radius_in_cells)
        return np.where(near[1:-1, 1:-1], np.uint8(WALL), tiles)

    def obstacle_at(self, cell: Cell) -> str | None:
        """What keeps the robot off a cell, in words that follow "is"; None if nothing does."""
        tile = int(self.tiles[cell])
        if tile != WALL or self._tiles(inflated=False, enters_unknown=True)[cell] == WALL:
            return _OBSTACLES.get(tile)
        if self.obstacles[cell] == WALL:
            return 'unexplored, and only unknown="free" lets the robot enter such cells'
        near = f"free, but nearer than robot_radius={self.radius:g} to"
        if self._tiles(inflated=True, enters_unknown=True)[cell] == WALL:
            return f"{near} a wall"
        return f'{near} unexplored ground or the map\'s edge, which only unknown="free" allows'

    def advice(self, start: Cell, goals: list[Cell]) -> str:
        """A sentence on the arguments that cut the start off from the goals, or nothing."""
        if not self.radius and self.layout.unknown is None:
            return ""

        def joined(tiles: Ints) -> bool:
            regions = ndimage.label(~np.isin(tiles, list(_OBSTACLES)))[0]
            return any(regions[goal] == regions[start] for goal in goals)

        if joined(self.tiles):  # Wind or a portal is in the way.
            return ""
        through_unknown = ' There is a way over unexplored ground, which unknown="free" opens'
        if joined(self._tiles(inflated=True, enters_unknown=True)):
            return f"{through_unknown}."
        if joined(self.obstacles):
            return f" There is a way, but it is too narrow for robot_radius={self.radius:g}."
        if joined(self._tiles(inflated=False, enters_unknown=True)):
            return f"{through_unknown} to a smaller robot."
        return ""
