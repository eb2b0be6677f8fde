"""Where an arm's links are, given its joint angles.

Joint k turns link k, which runs from frame k to frame k + 1. Frames follow the standard
Denavit–Hartenberg convention, Rz(q + offset)·Tz(d)·Tx(a)·Rx(α). A planar arm has d = α = 0.
Frame 0 is at Tx(a)·Rx(α) with the base's a and α, which only a table in Craig's convention gives.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled, inlined, kernel
from bellgym.envs.arm.arm import Arm
from bellgym.robots.shapes import Shape
from bellgym.robots.vectors import Point, moved

#: The gap that counts as contact, as a share of the arm's length: 0.1 mm for 1 m.
MARGIN = 1e-4


@inlined
def _turned(u: Point, v: Point, cos: float, sin: float) -> tuple[Point, Point]:
    """Two axes of a frame, after a turn about the third."""
    return (
        (cos * u[0] + sin * v[0], cos * u[1] + sin * v[1], cos * u[2] + sin * v[2]),
        (cos * v[0] - sin * u[0], cos * v[1] - sin * u[1], cos * v[2] - sin * u[2]),
    )


@kernel
class Linkage(NamedTuple):
    """The compiled form of an arm."""

    table: Floats  # (links, 5) d, a, cos α, sin α, and the offset in degrees with any locked angle
    columns: Ints  # (links,) where each joint's angle is in a pose; −1 if it is locked
    base: tuple[float, float, float]  # a, cos α and sin α

    def place(self, pose: Floats, n_links: int, points: Floats) -> None:
        """Write the base, and then the far ends of the first links, to `points`."""
        shift, cos, sin = self.base
        x, y, z = (1.0, 0.0, 0.0), (0.0, cos, sin), (0.0, -sin, cos)
        origin = (shift, 0.0, 0.0)
        points[0, 0] = shift
        for k in range(n_links):
            column = self.columns[k]
            angle = math.radians(self.table[k, 4] + (pose[column] if column >= 0 else 0.0))
            x, y = _turned(x, y, math.cos(angle), math.sin(angle))
            origin = moved(moved(origin, z, self.table[k, 0]), x, self.table[k, 1])
            y, z = _turned(y, z, self.table[k, 2], self.table[k, 3])
            points[k + 1, 0], points[k + 1, 1], points[k + 1, 2] = origin


@compiled
def _place_all(linkage: Linkage, poses: Floats, points: Floats) -> None:
    for i in range(len(poses)):
        linkage.place(poses[i], len(linkage.table), points[i])


@dataclass(frozen=True, eq=False, repr=False)
class Table(Arm):
    """A serial arm from a Denavit–Hartenberg table.

    Attributes:
        dh: (links, 4) d, a, α and the joint's offset; the angles in degrees.
        radius: Of every link's capsule.
        self_collision: Whether links can hit each other.
        base: The a and the α, in degrees, that come before the first joint.
        housings: The shapes of the base and of each link, if they are not those capsules.
    """

    dh: Floats
    radius: float
    self_collision: bool
    base: tuple[float, float] = (0.0, 0.0)
    housings: Sequence[Sequence[Shape]] = ()

    @cached_property
    def lengths(self) -> list[float]:
        """Of each link."""
        return [math.hypot(d, a) for d, a, _, _ in self.dh.tolist()]

    @cached_property
    def reach(self) -> float:
        """The links' total length."""
        return sum(self.lengths)

    @cached_property
    def linkage(self) -> Linkage:
        table, columns = [], []
        for k, (d, a, alpha, offset) in enumerate(self.dh.tolist()):
            twist = math.radians(alpha)
            table.append(
                (d, a, math.cos(twist), math.sin(twist), offset + self.locked_deg.get(k, 0))
            )
            columns.append(-1 if k in self.locked_deg else self.joints.index(k))
        shift, twist = self.base[0], math.radians(self.base[1])
        base = (shift, math.cos(twist), math.sin(twist))
        return Linkage(np.array(table), np.array(columns, np.int64), base)

    def on_first_axis(self, height: float = 0.0) -> Floats:
        """(3,) The point of the first joint's axis that is this far above the base."""
        shift, cos, sin = self.linkage.base
        return np.array([shift, -sin * height, cos * height])

    @property
    def hub(self) -> Floats:
        return self.on_first_axis()

    @property
    def extent(self) -> tuple[Floats, float]:
        height = self.dh[0, 0]  # The first joint only turns the arm about a column this high.
        radius = max(self.lever(0, len(self.dh) - 1), abs(height)) + self.radius
        return self.on_first_axis(height), radius

    def lever(self, joint: int, link: int) -> float:
        """No point of a link's centre line gets further than this from an earlier joint's axis."""
        return abs(float(self.dh[joint, 1])) + sum(self.lengths[joint + 1 : link + 1])

    def points(self, angles_deg: ArrayLike) -> Floats:
        """(..., links + 1, dims) The base, then the far end of each link. The last is the tool."""
        poses = self.checked_poses(angles_deg)
        shape = (len(self.dh) + 1, 3)
        points = np.zeros((*poses.shape[:-1], *shape))
        _place_all(self.linkage, poses.reshape(-1, len(self.joints)), points.reshape(-1, *shape))
        return points[..., : self.dims]
