"""The distance between two convex shapes (Gilbert, Johnson and Keerthi, 1988).

Every answer is the width of a slab that was seen to separate the two. So rounding or an early stop
can understate a distance, but never overstate it.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop, inlined, kernel
from bellgym.robots.shapes import Shape, frame_rows
from bellgym.robots.vectors import (
    Frame,
    Point,
    along_axes,
    cross,
    dot,
    frame_at,
    minus,
    moved,
    placed,
    point,
    scaled,
)

_MOST_STEPS = 64
#: A hull of many corners has them in clusters of this size. Its last cluster takes the rest too.
_CLUSTER, _FEWEST_CLUSTERS = 32, 4


@kernel
class Solids(NamedTuple):
    """Shapes, packed for compiled code."""

    vertices: Floats  # (n, 3)
    firsts: Ints  # (shapes + 1,) where each shape's vertices begin
    radii: Floats  # (shapes, 2) `radius` and `disc`
    clusters: Floats  # (n / _CLUSTER, 4) a ball round each

    def highest(self, first: int, stop: int, along: Point) -> tuple[int, float]:
        """Of some vertices, the one that lies furthest in a direction, and how far that is."""
        best, height = first, -math.inf
        for row in range(first, stop):
            candidate = dot(point(self.vertices, row), along)
            if candidate > height:
                best, height = row, candidate
        return best, height

    def highest_by_clusters(self, first: int, stop: int, along: Point) -> int:
        """The same, without looking into the clusters that cannot reach as far as a known one."""
        base, count = first // _CLUSTER, (stop - first) // _CLUSTER
        best, height = first, -math.inf
        for k in range(count):
            candidate = dot(point(self.vertices, first + k * _CLUSTER), along)
            if candidate > height:
                best, height = first + k * _CLUSTER, candidate
        length = math.sqrt(dot(along, along))
        for k in range(count):
            ball, begin = base + k, first + k * _CLUSTER
            if dot(point(self.clusters, ball), along) + length * self.clusters[ball, 3] > height:
                row, top = self.highest(begin, stop if k == count - 1 else begin + _CLUSTER, along)
                if top > height:
                    best, height = row, top
        return best

    def furthest(self, shape: int, frame: Frame, direction: Point) -> Point:
        """The point of a placed shape that lies furthest in a direction, its radius aside."""
        local, first, stop = (
            along_axes(frame, direction),
            self.firsts[shape],
            self.firsts[shape + 1],
        )
        if stop - first < _FEWEST_CLUSTERS * _CLUSTER:
            best = self.highest(first, stop, local)[0]
        else:
            best = self.highest_by_clusters(first, stop, local)
        vertex = point(self.vertices, best)
        if self.radii[shape, 1]:
            axis = minus(point(self.vertices, first + 1), point(self.vertices, first))
            across = cross(axis, cross(local, axis))
            squared = dot(across, across)
            if squared > 0.0:
                vertex = moved(vertex, across, self.radii[shape, 1] / math.sqrt(squared))
        return placed(frame, vertex)


def _cluster(vertices: Floats, balls: Floats) -> None:
    """Put near vertices next to each other, and write a ball round each cluster to `balls`."""
    vertices[:] = vertices[KDTree(vertices, leafsize=4).indices]
    starts = np.arange(count := len(vertices) // _CLUSTER) * _CLUSTER
    centers = (np.minimum.reduceat(vertices, starts) + np.maximum.reduceat(vertices, starts)) / 2
    offsets = vertices - np.repeat(centers, np.diff(starts, append=len(vertices)), axis=0)
    balls[:count, :3] = centers
    balls[:count, 3] = np.maximum.reduceat(np.linalg.norm(offsets, axis=1), starts)


def packed(shapes: Sequence[Shape]) -> Solids:
    vertices = np.concatenate([np.zeros((0, 3)), *(shape.vertices for shape in shapes)])
    firsts = np.cumsum([0, *(len(shape.vertices) for shape in shapes)], dtype=np.int64)
    clusters = np.zeros((len(vertices) // _CLUSTER, 4))
    for first, stop in pairwise(firsts.tolist()):
        if stop - first >= _FEWEST_CLUSTERS * _CLUSTER:
            _cluster(vertices[first:stop], clusters[first // _CLUSTER :])
    radii = np.array([(shape.radius, shape.disc) for shape in shapes], np.float64).reshape(-1, 2)
    return Solids(vertices, firsts, radii, clusters)


@inlined
def _nearest_on_edge(a: Point, b: Point) -> Point:
    along = minus(b, a)
    return moved(a, along, min(max(-dot(a, along) / (dot(along, along) + 1e-300), 0.0), 1.0))


@inlined
def _nearest_on_face(new: Point, a: Point, b: Point) -> Point:
    """The point of a triangle that is nearest to 0, given that it is not on the old edge ab."""
    normal = cross(minus(a, new), minus(b, new))
    turns = dot(cross(new, a), normal), dot(cross(a, b), normal), dot(cross(b, new), normal)
    if min(turns) > 0.0:
        return scaled(normal, dot(new, normal) / dot(normal, normal))
    one, other = _nearest_on_edge(new, a), _nearest_on_edge(new, b)
    return one if dot(one, one) < dot(other, other) else other


@hot_loop
def gap_between(
    solids: Solids,
    shapes: tuple[int, int],
    frames: tuple[Frame, Frame],
    guess: Point,
    stops: tuple[float, float, float],
) -> tuple[float, Point]:
    """A lower bound on the gap between two shapes, and the direction from the second to the first.

    The search begins along `guess`. It ends once the gap is known to be at most the first of
    `stops`, or at least the second, or once the bound has reached the third as a share of the gap.
    """
    contact, enough, share = stops
    radii = solids.radii[shapes[0], 0] + solids.radii[shapes[1], 0]
    # A triangle of differences between points of the two shapes closes in on 0.
    nearest = a = b = c = guess if dot(guess, guess) > 0.0 else (1.0, 0.0, 0.0)
    lower, squared = -math.inf, math.inf
    for step in range(_MOST_STEPS):
        new = minus(
            solids.furthest(shapes[0], frames[0], scaled(nearest, -1.0)),
            solids.furthest(shapes[1], frames[1], nearest),
        )
        lower = max(lower, dot(new, nearest) / math.sqrt(dot(nearest, nearest)) - radii)
        if lower >= enough or lower > max(contact, share * (math.sqrt(squared) - radii)):
            break
        if step == 0:
            a = b = c = new
        before, kept = squared, (a, b)
        for _ in range(3):
            candidate = _nearest_on_face(new, a, b)
            if dot(candidate, candidate) < squared:
                nearest, squared, kept = candidate, dot(candidate, candidate), (a, b)
            a, b, c = b, c, a
        a, b, c = kept[0], kept[1], new
        if not 0.0 < squared < before or math.sqrt(squared) - radii <= contact:
            break
    return lower, nearest


@hot_loop
def _measure(solids: Solids, pairs: Ints, rows: Floats, enough: float, gaps: Floats) -> None:
    for i in range(len(rows)):
        for k in range(len(pairs)):
            frames = frame_at(rows[i], pairs[k, 2]), frame_at(rows[i], pairs[k, 3])
            shapes, guess = (pairs[k, 0], pairs[k, 1]), minus(frames[0][3], frames[1][3])
            gaps[i, k] = gap_between(solids, shapes, frames, guess, (-math.inf, enough, 1.0))[0]


def gaps_of(
    solids: Solids, bodies: Ints, pairs: Ints, poses: Floats, enough: float = math.inf
) -> Floats:
    """(poses, pairs) The gaps between pairs of shapes, for (poses, bodies, 4, 4) transforms.

    A gap of more than `enough` may be understated, but not to less than that.
    """
    gaps = np.empty((len(poses), len(pairs)))
    table = np.ascontiguousarray(np.hstack([pairs, bodies[pairs]]), np.int64)
    _measure(solids, table, frame_rows(poses), float(enough), gaps)
    return gaps
