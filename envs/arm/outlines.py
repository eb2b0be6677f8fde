"""Shapes as triangles, for drawing."""

from functools import cache

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.polygons import Polygon
from bellgym.robots.shapes import Shape, hull_of, transformed


def _circle(count: int) -> Floats:
    around = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(around), np.sin(around), np.zeros(count)])


@cache
def _unit_ball() -> Floats:
    up = np.linspace(-np.pi / 2, np.pi / 2, 17)[:, None, None]
    return np.asarray(np.cos(up) * _circle(32) + np.sin(up) * (0, 0, 1)).reshape(-1, 3)


def triangles_of(shape: Shape) -> Floats:
    """(n, 3, 3) A shape's surface: its mesh, if it has one."""
    if shape.surface is not None:
        return shape.surface
    points = shape.outline(sides=48)
    if shape.radius:
        points = (points[:, None] + shape.radius * _unit_ball()).reshape(-1, 3)
    return np.asarray(points[hull_of(points).simplices]) if len(points) > 3 else np.zeros((0, 3, 3))


def surface_of(obstacle: Obstacle) -> Floats:
    """(n, 3, 3) A spatial obstacle's triangles."""
    return transformed(obstacle.pose, triangles_of(obstacle.shape))


def outline_of(obstacle: Obstacle | Polygon) -> Floats:
    """(n, 3) The corners of a planar obstacle."""
    if isinstance(obstacle, Polygon):
        return obstacle.vertices
    return np.asarray(obstacle.pose[:3, 3] + obstacle.shape.radius * _circle(64))
