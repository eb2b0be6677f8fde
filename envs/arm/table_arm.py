"""An arm from a Denavit–Hartenberg table."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bellgym.envs.arm.arm import Arm, Skeleton, skeleton_of
from bellgym.envs.arm.presets import HOUSINGS
from bellgym.robots import Robot
from bellgym.robots.description import serial_arm
from bellgym.robots.shapes import Shape, transform

#: The gap that counts as contact, as a share of the arm's length: 0.1 mm for 1 m.
_CONTACT_SHARE = 1e-4


class Table(NamedTuple):
    """What a scene says of such an arm. Angles are in degrees."""

    rows: tuple[tuple[float, ...], ...]  # d, a, α and the joint's offset
    base: tuple[float, float]  # the a and the α that come before the first joint
    limits: tuple[tuple[float, ...], ...]
    locks: tuple[tuple[int, float], ...]
    radius: float
    housing: str  # the preset whose shapes replace the capsules, if any
    self_collision: bool

    @property
    def length(self) -> float:
        return sum(math.hypot(d, a) for d, a, _, _ in self.rows)


@lru_cache(maxsize=16)
def _built(table: Table) -> tuple[Robot, Skeleton]:
    """Scenes mostly differ in their obstacles and their ends, so they can share the robot."""
    rows = np.array(table.rows) * (1, 1, math.pi / 180, math.pi / 180)
    limits = [(math.radians(low), math.radians(high)) for low, high in table.limits]
    base = transform((table.base[0], 0, 0), (math.radians(table.base[1]), 0, 0))
    described = serial_arm(rows, table.radius, limits, base, _CONTACT_SHARE * table.length)
    if table.housing:
        shapes = [
            [Shape(np.array(ends, float), disc=radius) for *ends, radius in cylinders]
            for cylinders in HOUSINGS[table.housing]
        ]
        links = {**described.links, **dict(zip(described.links, shapes, strict=False))}
        described = described._replace(links=links, exempt={}, is_schematic=False)
    if not table.self_collision:
        described = described.without_self_collision()
    locked = {f"joint_{k}": math.radians(angle) for k, angle in table.locks}
    robot = Robot(described, locked=locked, tool="tool")
    return robot, skeleton_of(robot, [joint.child for joint in described.joints])


def table_arm(table: Table, dims: int) -> Arm:
    """The arm, which is planar if `dims` is 2."""
    (robot, skeleton), locks = _built(table), dict(table.locks)
    joints = tuple(joint for joint in range(len(table.rows)) if joint not in locks)
    limits, hub = np.array([table.limits[k] for k in joints]), np.array([table.base[0], 0.0, 0.0])
    radius = None if table.housing else table.radius
    return Arm(robot, dims, joints, locks, limits, skeleton, hub, table.length, radius)
