"""Spheres that enclose a shape. They settle most checks before any exact distance is needed."""

import math

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.robots.shapes import Shape, corners_of, hull_of

_HALVINGS = 3


def ball_around(balls: Floats) -> Floats:
    """(4,) The centre and radius of a small ball that holds the (n, 4) others."""
    centers, radii = balls[:, :3], balls[:, 3]
    if len(balls) <= 2 and radii[0] == radii[-1]:
        return np.append(centers.mean(axis=0), math.dist(centers[0], centers[-1]) / 2 + radii[0])
    center = ((centers.T - radii).min(axis=1) + (centers.T + radii).max(axis=1)) / 2
    best = np.append(center, np.inf)
    for step in range(24):  # Ever shorter steps toward the furthest (Bădoiu and Clarkson, 2003).
        reaches = np.sqrt(((centers - center) ** 2).sum(axis=1)) + radii
        furthest = reaches.argmax()
        if reaches[furthest] < best[3]:
            best[:3], best[3] = center, reaches[furthest]
        center = center + (centers[furthest] - center) / (step + 8)
    return best


def principal_axes(points: Floats) -> Floats:
    """(3, 3) Rows at right angles, of which the last is the direction of the widest spread."""
    offsets = points - points.mean(axis=0)
    return np.asarray(np.linalg.eigh(offsets.T @ offsets)[1].T)


def _halves(points: Floats) -> list[Floats]:
    """The corners of the two parts into which a plane cuts a hull, across its length."""
    heights = points @ principal_axes(points)[-1]
    heights -= (heights.min() + heights.max()) / 2
    if len(points) <= 4:
        a, b = np.triu_indices(len(points), 1)
    else:
        faces = hull_of(points).simplices
        a, b = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    crosses = heights[a] * heights[b] < 0
    a, b = a[crosses], b[crosses]
    cuts = points[a] + (points[b] - points[a]) * (heights[a] / (heights[a] - heights[b]))[:, None]
    sides = heights <= 0, heights >= 0
    return [corners_of(np.concatenate([points[side], cuts])) for side in sides if side.any()]


def cover(shape: Shape) -> Floats:
    """(n, 4) The centres and radii of spheres that together hold all of a shape."""
    if shape.is_sphere:
        return np.append(shape.vertices, [[shape.radius]], axis=1)
    if shape.is_capsule:
        (one, other), count = shape.vertices, 2**_HALVINGS
        centers = one + np.outer(np.arange(0.5, count) / count, other - one)
        radius = math.dist(one, other) / count / 2 + shape.radius
        return np.column_stack([centers, np.full(count, radius)])
    cells = [shape.outline()]
    for _ in range(_HALVINGS):
        cells = [half for cell in cells for half in _halves(cell)]
    return np.array([ball_around(np.insert(cell, 3, shape.radius, axis=1)) for cell in cells])
