"""The distance between two convex shapes (Gilbert, Johnson and Keerthi, 1988).

Every answer is the width of a slab that was seen to separate the two. So rounding or an early stop
can understate a distance, but never overstate it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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


@kernel
class Solids(NamedTuple):
    """Shapes, packed for compiled code."""

    vertices: Floats  # (n, 3)
    firsts: Ints  # (shapes + 1,) where each shape's vertices begin
    radii: Floats  # (shapes, 2) `radius` and `disc`

    def furthest(self, shape: int, frame: Frame, direction: Point) -> Point:
        """The point of a placed shape that lies furthest in a direction, its radius aside."""
        local, first = along_axes(frame, direction), self.firsts[shape]
        best, height = first, -math.inf
        for row in range(first, self.firsts[shape + 1]):
            candidate = dot(point(self.vertices, row), local)
            if candidate > height:
                best, height = row, candidate
        vertex = point(self.vertices, best)
        if self.radii[shape, 1]:
            axis = minus(point(self.vertices, first + 1), point(self.vertices, first))
            across = cross(axis, cross(local, axis))
            squared = dot(across, across)
            if squared > 0.0:
                vertex = moved(vertex, across, self.radii[shape, 1] / math.sqrt(squared))
        return placed(frame, vertex)


def packed(shapes: Sequence[Shape]) -> Solids:
    return Solids(
        np.concatenate([np.zeros((0, 3)), *(shape.vertices for shape in shapes)]),
        np.cumsum([0, *(len(shape.vertices) for shape in shapes)], dtype=np.int64),
        np.array([(shape.radius, shape.disc) for shape in shapes], np.float64).reshape(-1, 2),
    )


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
