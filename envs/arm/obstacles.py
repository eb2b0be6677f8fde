"""Obstacles: as a scene describes them, and packed for compiled code."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled, inlined, kernel
from bellgym.envs.arm.distances import (
    squared_to_box,
    squared_to_point,
    squared_to_polygon,
    squared_to_segment,
)
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.shapes import sphere
from bellgym.robots.vectors import Point, dot, minus, point


class Polygon(NamedTuple):
    """A filled polygon whose edges do not cross."""

    label: str
    vertices: Floats  # (n, 3), with z = 0


_BALL, _POLYGON, _BOX = range(3)


@inlined
def _in_frame(offset: Point, axes: Floats, row: int) -> Point:
    return (
        dot(offset, point(axes, row)),
        dot(offset, point(axes, row + 1)),
        dot(offset, point(axes, row + 2)),
    )


@kernel
class Obstacles(NamedTuple):
    """Each obstacle lies within a ball, which rules most of them out cheaply."""

    balls: Floats  # (n, 4) centre and radius
    parts: Ints  # (n, 3) the kind, and the first and stop row in `vectors`
    vectors: Floats  # (m, 3) a polygon's vertices, or a box's three axes and half size

    def distance_from(self, a: Point, b: Point, enough: float) -> float:
        """From the segment ab to the nearest obstacle, or `enough` if that is less."""
        nearest = enough
        for k in range(len(self.balls)):
            center, radius = point(self.balls, k), self.balls[k, 3]
            squared = squared_to_point(a, b, center)
            if squared >= (nearest + radius) ** 2:
                continue
            kind, first, stop = self.parts[k, 0], self.parts[k, 1], self.parts[k, 2]
            if kind == _BALL:
                distance = math.sqrt(squared) - radius
            elif kind == _POLYGON:
                distance = math.sqrt(squared_to_polygon(a, b, self.vectors, first, stop))
            else:
                one = _in_frame(minus(a, center), self.vectors, first)
                other = _in_frame(minus(b, center), self.vectors, first)
                distance = math.sqrt(squared_to_box(one, other, point(self.vectors, first + 3)))
            if distance <= 0.0:
                return 0.0
            nearest = min(nearest, distance)
        return nearest


def circle(label: str, center: Sequence[float], radius: float) -> Obstacle:
    """A sphere, which in a planar scene is a circle."""
    pose = np.eye(4)
    pose[: len(center), 3] = center
    return Obstacle(label, pose, sphere(radius))


def can_be_packed(obstacle: Obstacle | Polygon) -> bool:
    """Whether it is a polygon, a sphere or a box."""
    if isinstance(obstacle, Polygon):
        return True
    return obstacle.shape.surface is None and len(obstacle.shape.vertices) != 2


def pack(obstacles: Sequence[Obstacle | Polygon]) -> Obstacles:
    """The compiled form of a list of obstacles."""
    balls, parts = [], []
    vectors: list[list[float]] = []
    for obstacle in obstacles:
        first = len(vectors)
        if isinstance(obstacle, Polygon):
            kind, vertices = _POLYGON, obstacle.vertices.tolist()
            center = [(min(values) + max(values)) / 2 for values in zip(*vertices, strict=True)]
            radius = max(math.dist(center, vertex) for vertex in vertices)
            vectors += vertices
        elif obstacle.shape.is_sphere:
            kind, center, radius = _BALL, obstacle.pose[:3, 3].tolist(), obstacle.shape.radius
        else:
            half_size = obstacle.shape.vertices[-1].tolist()
            kind, center, radius = _BOX, obstacle.pose[:3, 3].tolist(), math.hypot(*half_size)
            vectors += [*obstacle.pose[:3, :3].T.tolist(), half_size]
        balls.append((*center, radius))
        parts.append((kind, first, len(vectors)))
    return Obstacles(
        np.array(balls, np.float64).reshape(-1, 4),
        np.array(parts, np.int64).reshape(-1, 3),
        np.array(vectors, np.float64).reshape(-1, 3),
    )


@compiled
def distance_to(obstacles: Obstacles, place: Floats) -> float:
    """From a point to the nearest obstacle; 0 inside one."""
    x, y, z = place
    length = 1e-12 * (1 + abs(x))  # A segment must have one.
    return obstacles.distance_from((x, y, z), (x + length, y, z), math.inf)


@compiled
def touching_edges(vertices: Floats) -> tuple[int, int]:
    """Two edges of a polygon that cross, touch or fold onto each other; (−1, −1) if none do.

    Edge i leads from vertex i to the next, which must be a different point.
    """
    n = len(vertices)
    for i in range(n):
        a, b = point(vertices, i), point(vertices, (i + 1) % n)
        negligible = 1e-22 * dot(minus(b, a), minus(b, a))
        after = point(vertices, (i + 2) % n)
        if min(squared_to_point(a, b, after), squared_to_point(b, after, a)) <= negligible:
            return i, (i + 1) % n
        for j in range(i + 2, n if i else n - 1):
            c, d = point(vertices, j), point(vertices, (j + 1) % n)
            if squared_to_segment(a, b, c, d) <= negligible:
                return i, j
    return -1, -1
