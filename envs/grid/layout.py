"""A map of tiles."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools, Floats, Ints

FREE, WALL, HOLE, CLIFF, GOAL, START = range(6)
LETTERS = ".#HCGS"  # in the order of the tiles
MAX_SIDE = 4096

Cell = tuple[int, int]


def check_size(rows: int, columns: int) -> None:
    if not (1 <= rows <= MAX_SIDE and 1 <= columns <= MAX_SIDE):
        raise ValueError(
            f"A layout must have from 1 to {MAX_SIDE} rows and columns; got {rows}×{columns}."
        )


def letters_of(tiles: Ints) -> list[str]:
    """Each row in our letters."""
    return [row.tobytes().decode() for row in np.frombuffer(LETTERS.encode(), np.uint8)[tiles]]


class Frame(NamedTuple):
    """Where a map lies in the world: metres per cell, and the pose of its lower left corner."""

    resolution: float
    x: float
    y: float
    yaw: float
    rows: int

    def _rotation(self) -> Floats:
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return np.array([[cos, -sin], [sin, cos]])

    def to_world(self, cells: ArrayLike) -> Floats:
        """The (x, y) of the centres of (row, col) cells."""
        row, col = np.asarray(cells, float).T
        local = np.stack([col + 0.5, self.rows - row - 0.5], axis=-1) * self.resolution
        return np.asarray(local @ self._rotation().T + (self.x, self.y))

    def to_cell(self, x: float, y: float) -> Cell:
        """The (row, col) of the cell that holds a point."""
        far = 1e12 * self.resolution  # Off the map, and short of an overflow.
        offset = ([x - self.x, y - self.y] @ self._rotation()).clip(-far, far)
        right, up = np.floor(offset / self.resolution)
        return self.rows - 1 - int(up), int(right)


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """A loaded map.

    Attributes:
        tiles: (rows, columns) uint8. Unexplored cells are walls.
        settings: The arguments that come with a preset.
        frame: Where a ROS map lies in the world.
        unknown: (rows, columns) Which of a ROS map's walls are only unexplored.
        read_with: The `legend` and the `shape` that it was loaded with.
    """

    tiles: Ints
    settings: dict[str, Any] = field(default_factory=dict)
    frame: Frame | None = None
    unknown: Bools | None = None
    read_with: tuple[Any, Any] = (None, None)

    def __repr__(self) -> str:
        scale = f" of {self.frame.resolution:g} m" if self.frame else ""
        return "<Layout: {}×{} cells{}>".format(*self.tiles.shape, scale)
