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
_POINTS_ALONG = 300
#: The widths that are tried for a cut, as shares of the widest, and the cells that it must save.
_CUTS, _LEAST_GAIN = 0.7 ** np.arange(16, 0, -1), 0.005
_ROUNDS = 3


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
def _is_clear(
    tiles: Ints, radius: float, row: float, col: float, down: float, right: float
) -> bool:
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
def _certify(tiles: Ints, radius: float, starts: Floats, steps: Floats, clear: Bools) -> None:
    for k in range(len(starts)):
        clear[k] = _is_clear(tiles, radius, starts[k, 0], starts[k, 1], steps[k, 0], steps[k, 1])


def _with_corners_cut(waypoints: Floats, can_move: polylines.CanMove) -> Floats:
    """Replace each corner by the widest cut across it that is free, to follow a curve closely."""
    corners = waypoints[1:-1]
    back, ahead = waypoints[:-2] - corners, waypoints[2:] - corners
    before, after = (np.linalg.norm(side, axis=1, keepdims=True) for side in (back, ahead))
    widths = np.zeros_like(before)
    for width in np.minimum(before, after) / 2 * _CUTS[:, None, None]:
        one, other = corners + width / before * back, corners + width / after * ahead
        gains = 2 * width[:, 0] - np.linalg.norm(other - one, axis=1)
        fits = can_move(one, other) & (gains > _LEAST_GAIN)
        widths[fits] = width[fits]
    cuts = np.stack([corners + widths / before * back, corners + widths / after * ahead], axis=1)
    path = np.concatenate([waypoints[:1], cuts.reshape(-1, 2), waypoints[-1:]])
    return np.asarray(path[np.append(True, polylines.lengths(path) > 0)])


def taut_path(cells: Ints, ground: Ground) -> Floats:
    """(n, 2) Fractional (row, col) waypoints of a path that is no longer than that of `cells`.

    It keeps the robot's radius from walls, and its line stays out of holes and cliffs. It never
    leaves the hull of the cells' centres, and so keeps its distance from the map's edge as well.
    """
    obstacles = ground.obstacles
    radius = max(ground.radius_in_cells - ROUNDING, _LEAST_GAP)

    def can_move(starts: Floats, ends: Floats) -> Bools:
        clear = np.empty(len(ends), bool)
        _certify(obstacles, radius, starts + np.zeros(ends.shape), ends - starts, clear)
        return clear

    turns = np.ones(len(cells), bool)
    turns[1:-1] = np.diff(cells, 2, axis=0).any(axis=1)
    path = cells[turns].astype(float)
    path = polylines.shortened(path, can_move, polylines.lengths(path).sum() / _POINTS_ALONG)
    for _ in range(_ROUNDS):
        path = _with_corners_cut(_with_corners_cut(path, can_move), can_move)
        path = polylines.skipping_ahead(path, can_move)
    return path
