"""Distances to the nearest goal on a lattice whose axes may wrap round.

They are found one axis at a time (Meijster, Roerdink and Hesselink, 2000). After k axes, each point
knows its nearest goal among those that differ from it in these axes only. Time and memory are in
proportion to the lattice, however many axes wrap.
"""

import math
from collections.abc import Iterable

import numpy as np

from bellgym.core.arrays import Bools, Floats
from bellgym.core.jit import compiled, inlined

SQUARED, TAXICAB, CHESSBOARD = range(3)


@inlined
def _joined(metric: int, along: float, across: float) -> float:
    """A way along this axis, together with the distance that the earlier axes add."""
    if metric == SQUARED:
        return across + along * along
    return across + abs(along) if metric == TAXICAB else max(across, abs(along))


@compiled
def _spread(lines: Floats, spacing: float, wraps: bool, metric: int) -> None:
    """Let each point of each line `lines[i, :, j]` take the best that any point on it offers."""
    size = lines.shape[1]
    margin = size // 2 if wraps else 0  # The short way round is half a turn at most.
    # A stack of the points that are best somewhere: where each is, its offer, and where it wins.
    places, offers = np.empty(size + 2 * margin, np.int64), np.empty(size + 2 * margin)
    firsts = np.empty_like(places)
    for i, j in np.ndindex(lines.shape[0], lines.shape[2]):
        top = -1
        for place in range(-margin, size + margin):
            offer = lines[i, place - size if place >= size else place, j]
            if offer == math.inf:
                continue
            first = 0
            while top >= 0:
                # Once a later point is better, it stays so. Bisect for where that begins.
                first, stop, x = firsts[top], size, firsts[top]
                while first < stop:
                    new = _joined(metric, (x - place) * spacing, offer)
                    old = _joined(metric, (x - places[top]) * spacing, offers[top])
                    first, stop = (first, x) if new < old else (x + 1, stop)
                    x = (first + stop) // 2
                if first > firsts[top]:
                    break
                top -= 1
            if first < size:
                top += 1
                places[top], offers[top], firsts[top] = place, offer, first
        for x in range(size - 1 if top >= 0 else -1, -1, -1):
            lines[i, x, j] = _joined(metric, (x - places[top]) * spacing, offers[top])
            top -= int(x == firsts[top])


def distances_to(goals: Bools, spacing: Iterable[float], wraps: Bools, metric: int) -> Floats:
    """Each point's distance from the nearest of `goals`, in an array of the same shape."""
    distances = np.where(goals, 0.0, math.inf)
    for axis, (step, wrap) in enumerate(zip(spacing, wraps, strict=True)):
        lines = distances.reshape(math.prod(goals.shape[:axis]), goals.shape[axis], -1)
        _spread(lines, float(step), bool(wrap), metric)
    return distances
