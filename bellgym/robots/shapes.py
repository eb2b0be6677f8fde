"""Convex shapes, of which links and obstacles are made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.transform import Rotation

from bellgym.core.arrays import Floats

Vector: TypeAlias = Sequence[float] | Floats
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def transform(position: Vector = (0, 0, 0), rpy: Vector = (0, 0, 0)) -> Floats:
    """(4, 4) Turns about the fixed x, y and z axes, in radians, and then a shift."""
    matrix = np.eye(4)
    matrix[:3, 3] = position
    if any(rpy):
        matrix[:3, :3] = Rotation.from_euler("xyz", rpy).as_matrix()
    return matrix


def frame_along(direction: Vector) -> Floats:
    """(4, 4) A rotation that turns the z axis into a direction (Duff et al., 2017)."""
    x, y, z = (float(part) / math.hypot(*direction) for part in direction)
    sign = math.copysign(1.0, z)
    a = -1 / (sign + z)
    axes = (1 + sign * x * x * a, sign * x * y * a, -sign * x), (x * y * a, sign + y * y * a, -y)
    matrix = np.eye(4)
    matrix.T[:3, :3] = *axes, (x, y, z)
    return matrix


def frame_rows(poses: Floats) -> Floats:
    """(..., 4 × n, 3) Transforms of shape (..., n, 4, 4), as `vectors.frame_at` reads them."""
    rows = np.ascontiguousarray(poses[..., :3, :].mT)
    return rows.reshape(*poses.shape[:-3], 4 * poses.shape[-3], 3)


def transformed(pose: Floats, points: Floats) -> Floats:
    """(..., points, 3) Points of a frame, where the frame has the given (..., 4, 4) poses."""
    return np.asarray(points @ pose[..., :3, :3].mT + pose[..., None, :3, 3])


def hull_of(points: Floats) -> ConvexHull:
    """The convex hull of four or more points, even if they lie in a plane."""
    try:
        return ConvexHull(points)
    except QhullError:
        return ConvexHull(points, qhull_options="QJ")


def distinct(points: Floats) -> Floats:
    """The points, with nearly all repeats left out. Sorting whole rows would be much slower."""
    ordered = points.take((points @ (1.0, math.pi, math.e)).argsort(), axis=0)
    x, y, z = (ordered[1:] != ordered[:-1]).T
    return ordered.compress(np.append(True, x | y | z), axis=0)


def corners_of(points: Floats) -> Floats:
    """The points that span the convex hull of all."""
    points = distinct(points)
    return points if len(points) <= 4 else np.asarray(points[hull_of(points).vertices])


@dataclass(frozen=True, eq=False)
class Shape:
    """The convex hull of some points, grown by a radius.

    Attributes:
        vertices: (n, 3) One for a sphere, two for a capsule or a cylinder, eight for a box.
        radius: By how much the hull is grown in every direction.
        disc: A cylinder's radius, by which its two vertices are grown across its axis only.
        surface: (triangles, 3, 3) The mesh that the hull encloses, if there is one, for pictures.
        file: Where that mesh was read from.
    """

    vertices: Floats
    radius: float = 0.0
    disc: float = 0.0
    surface: Floats | None = None
    file: Path | None = None

    @property
    def is_sphere(self) -> bool:
        return len(self.vertices) == 1

    @property
    def is_capsule(self) -> bool:
        return len(self.vertices) == 2 and not self.disc

    @property
    def n_triangles(self) -> int:
        return 0 if self.surface is None else len(self.surface)

    def at(self, pose: Floats) -> "Shape":
        """The shape, moved by a (4, 4) transform."""
        surface = self.surface
        if surface is not None:
            surface = transformed(pose, surface.reshape(-1, 3)).reshape(-1, 3, 3)
        return replace(self, vertices=transformed(pose, self.vertices), surface=surface)

    def outline(self, sides: int = 16) -> Floats:
        """Points whose hull, grown by `radius`, encloses the shape. A cylinder gives a prism."""
        if not self.disc:
            return self.vertices
        across = np.linalg.svd(np.diff(self.vertices, axis=0))[2][1:]
        angles = np.arange(sides) * 2 * np.pi / sides
        ring = np.column_stack([np.cos(angles), np.sin(angles)]) @ across
        ring *= self.disc / np.cos(np.pi / sides)
        return np.asarray(self.vertices[:, None] + ring).reshape(-1, 3)


def _ends(length: float) -> Floats:
    return np.array([[0, 0, -length / 2], [0, 0, length / 2]])


def sphere(radius: float) -> Shape:
    return Shape(np.zeros((1, 3)), radius)


def capsule(radius: float, length: float) -> Shape:
    """Along z. The length is that between the centres of its round ends."""
    return Shape(_ends(length), radius)


def cylinder(radius: float, length: float) -> Shape:
    """Along z."""
    return Shape(_ends(length), disc=radius)


def box(size: ArrayLike) -> Shape:
    return Shape(CORNERS * size / 2)
