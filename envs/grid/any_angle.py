"""Shortcuts at any angle, each proved to keep its distance from every wall's square."""

import math

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import compiled, inlined
from bellgym.envs.grid.ground import ROUNDING, Ground
from bellgym.envs.grid.layout import FREE, WALL
from bellgym.envs.shared import polylines

#: In cells. Even a point keeps this far away, so it cannot slip between two corners that touch.
_LEAST_GAP = 1e-6
_POINTS_ALONG = 1000


@inlined
def _gap_to_square(row: float, col: float, down: float, right: float) -> float:
    """From the unit square around (0, 0) to the stretch that leads on from (row, col)."""
    crosses = (
        abs(row + down / 2) <= (1 + abs(down)) / 2
        and abs(col + right / 2) <= (1 + abs(right)) / 2
        and abs(row * right - col * down) <= (abs(down) + abs(right)) / 2
    )
    if crosses:  # No axis separates them.
        return 0.0
    squared = math.inf
    for r, c in ((row, col), (row + down, col + right)):
        squared = min(squared, max(abs(r) - 0.5, 0) ** 2 + max(abs(c) - 0.5, 0) ** 2)
    for r, c in ((-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)):
        along = ((r - row) * down + (c - col) * right) / max(down**2 + right**2, 1e-300)
        along = min(max(along, 0.0), 1.0)
        squared = min(squared, (row + along * down - r) ** 2 + (col + along * right - c) ** 2)
    return math.sqrt(squared)


@inlined
def _is_clear(tiles: Ints, radius: float, row: float, col: float, down: float, right: float) -> bool:
    """Walk through the rows near a stretch, and measure to each obstacle that may be in reach."""
    reach, way = radius + 0.5, 1 if down >= 0 else -1
    for r in range(round(row - way * reach), round(row + down + way * reach) + way, way):
        if not 0 <= r < len(tiles):
            continue
        one, other = col, col + right
        if down != 0:  # Only the part of the stretch that is level with this row can be near.
            one = col + right * min(max((r - reach - row) / down, 0.0), 1.0)
            other = col + right * min(max((r + reach - row) / down, 0.0), 1.0)
        first, last = math.ceil(min(one, other) - reach), math.floor(max(one, other) + reach)
        for c in range(max(first, 0), min(last + 1, tiles.shape[1])):
            if tiles[r, c] != FREE:
                needed = radius if tiles[r, c] == WALL else _LEAST_GAP
                if _gap_to_square(row - r, col - c, down, right) < needed:
                    return False
    return True


@compiled
def _certify(tiles: Ints, radius: float, row: float, col: float, ends: Floats, clear: Bools) -> None:
    for k in range(len(ends)):
        clear[k] = _is_clear(tiles, radius, row, col, ends[k, 0] - row, ends[k, 1] - col)


def taut_path(cells: Ints, ground: Ground) -> Floats:
    """(n, 2) Fractional (row, col) waypoints of a path that is no longer than that of `cells`.

    It keeps the robot's radius from walls, and its line stays out of holes and cliffs. It never
    leaves the hull of the cells' centres, and so keeps its distance from the map's edge as well.
    """
    obstacles = ground.obstacles
    radius = max(ground.radius_in_cells - ROUNDING, _LEAST_GAP)

    def can_move(start: Floats, ends: Floats) -> Bools:
        clear = np.empty(len(ends), bool)
        _certify(obstacles, radius, start[0], start[1], np.ascontiguousarray(ends), clear)
        return clear

    turns = np.ones(len(cells), bool)
    turns[1:-1] = np.diff(cells, 2, axis=0).any(axis=1)
    corners = cells[turns].astype(float)
    spacing = polylines.lengths(corners).sum() / _POINTS_ALONG
    coarse = polylines.shortened(corners, can_move, 10 * spacing)
    return polylines.shortened(coarse, can_move, max(spacing, 0.02))
