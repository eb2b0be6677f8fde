"""Spheres that enclose a shape. They settle most checks before any exact distance is needed."""

import math
from collections.abc import Sequence

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.robots.shapes import Shape, distinct, hull_of

_HALVINGS, _STEPS = 3, 24
_MOST_CORNERS, _GRID_STEPS = 400, 100


def balls_around(sets: Sequence[Floats]) -> Floats:
    """(sets, 4) For each set of (n, 4) centres and radii, a small ball that holds them all."""
    most, each = max(map(len, sets)), np.arange(len(sets))
    balls = np.array([one[np.arange(most) % len(one)].T for one in sets])  # (sets, 4, most)
    centers, radii = balls[:, :3], balls[:, 3]
    middle = ((centers - balls[:, 3:]).min(axis=2) + (centers + balls[:, 3:]).max(axis=2)) / 2
    tried = np.empty((_STEPS, len(sets), 4))
    for step in range(_STEPS):  # Shrinking steps toward the furthest (Bădoiu and Clarkson, 2003).
        offsets = centers - middle[:, :, None]
        reaches = np.sqrt(np.einsum("ijk,ijk->ik", offsets, offsets)) + radii
        furthest = reaches.argmax(axis=1)
        tried[step, :, :3], tried[step, :, 3] = middle, reaches[each, furthest]
        middle = middle + offsets[each, :, furthest] / (step + 8)
    return np.asarray(tried[tried[..., 3].argmin(axis=0), each])


def ball_around(balls: Floats) -> Floats:
    """(4,) The centre and radius of a small ball that holds the (n, 4) others."""
    first, last = balls[0], balls[-1]
    if len(balls) <= 2 and first[3] == last[3]:
        return np.append((first + last)[:3] / 2, math.dist(first, last) / 2 + first[3])
    return np.asarray(balls_around([balls])[0])


def principal_axes(points: Floats) -> Floats:
    """(3, 3) Rows at right angles, of which the last is the direction of the widest spread."""
    offsets = points - points.mean(axis=0)
    return np.asarray(np.linalg.eigh(offsets.T @ offsets)[1].T)


def _halves(points: Floats) -> list[Floats]:
    """Points that span the two parts into which a plane cuts a hull, across its length."""
    corners = np.arange(len(points))
    if len(points) <= 4:
        a, b = np.triu_indices(len(points), 1)
    else:
        faces = hull_of(points).simplices
        corners, a, b = np.unique(faces), faces.ravel(), faces[:, [1, 2, 0]].ravel()
    heights = points @ principal_axes(points[corners])[-1]
    heights -= (heights.min() + heights.max()) / 2
    crosses = heights[a] * heights[b] < 0
    a, b = a[crosses], b[crosses]
    cuts = points[a] + (points[b] - points[a]) * (heights[a] / (heights[a] - heights[b]))[:, None]
    sides = corners[heights[corners] <= 0], corners[heights[corners] >= 0]
    return [distinct(np.concatenate([points[side], cuts])) for side in sides if len(side)]


def cover(shape: Shape) -> Floats:
    """(n, 4) The centres and radii of spheres that together hold all of a shape."""
    if shape.is_sphere:
        return np.append(shape.vertices, [[shape.radius]], axis=1)
    if shape.is_capsule:
        (one, other), count = shape.vertices, 2**_HALVINGS
        centers = one + np.outer(np.arange(0.5, count) / count, other - one)
        radius = math.dist(one, other) / count / 2 + shape.radius
        return np.column_stack([centers, np.full(count, radius)])
    points, radius = shape.outline(), shape.radius
    if len(points) > _MOST_CORNERS:  # Rounded to a grid, far fewer of them are corners.
        step = np.ptp(points, axis=0).max() / _GRID_STEPS
        points, radius = distinct(np.round(points / step) * step), radius + step * math.sqrt(3) / 2
    cells = [points]
    for _ in range(_HALVINGS):
        cells = [half for cell in cells for half in _halves(cell)]
    return balls_around([np.insert(cell, 3, radius, axis=1) for cell in cells])
