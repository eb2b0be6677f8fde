"""Polygons: the obstacles, beside circles, of an arm that moves in the plane z = 0."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats

_FEW_EDGES = 12


class Polygon(NamedTuple):
    """A filled polygon, which may be concave. Its edges do not cross."""

    label: str
    vertices: Floats  # (n, 3), with z = 0

    @property
    def edges(self) -> list[tuple[list[float], list[float]]]:
        """The two ends of each."""
        corners = self.vertices.tolist()
        return list(zip(corners, [*corners[1:], corners[0]], strict=True))

    def holds(self, x: float, y: float) -> bool:
        """Whether a point is inside: a ray from there crosses an odd number of edges."""
        crossings = sum(
            (a[1] > y) != (b[1] > y) and x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            for a, b in self.edges
        )
        return crossings % 2 == 1


def _side(a: complex, b: complex, p: complex) -> float:
    """Positive if p lies to the left of the line from a to b, and 0 if it lies on it."""
    along, offset = b - a, p - a
    area = (along.conjugate() * offset).imag
    return area if abs(area) > 1e-11 * abs(along) ** 2 else 0.0


def _lies_on(a: complex, b: complex, p: complex) -> bool:
    return not _side(a, b, p) and -1e-11 <= ((p - a) / (b - a)).real <= 1 + 1e-11


def _near_edges(vertices: Floats) -> list[list[int]]:
    """The pairs of edges whose bounding boxes meet."""
    following = np.roll(vertices, -1, axis=0)
    low, high = np.minimum(vertices, following), np.maximum(vertices, following)
    reaches = (low[:, None] <= high + 1e-11 * (high - low).max()).all(axis=2)
    return np.argwhere(reaches & reaches.T).tolist()


def touching_edges(vertices: Floats) -> tuple[int, int] | None:
    """Two edges of a polygon that cross, touch or fold onto each other, if there are any.

    Edge i leads from vertex i to the next, which must be a different point.
    """
    corners, n = [complex(x, y) for x, y, _ in vertices.tolist()], len(vertices)
    corners += corners[:2]
    for i in range(n):
        a, b, c = corners[i : i + 3]
        if _lies_on(a, b, c) or _lies_on(b, c, a):
            return i, (i + 1) % n
    for i, j in combinations(range(n), 2) if n < _FEW_EDGES else _near_edges(vertices):
        if 1 < j - i < n - 1:
            a, b, c, d = *corners[i : i + 2], *corners[j : j + 2]
            crosses = _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0
            if crosses or _lies_on(a, b, d) or _lies_on(c, d, b):
                return i, j
    return None
