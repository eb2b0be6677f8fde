"""An arm as a scene sees it: in degrees, with its joints numbered from 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.robots import Robot
from bellgym.robots.covers import ball_around

MAX_ANGLE = 36_000.0


class Skeleton(NamedTuple):
    """Points that a robot's bodies carry: see `Kinematics.carried`."""

    bodies: Ints
    points: Floats


def skeleton_of(robot: Robot, links: Sequence[str]) -> Skeleton:
    """The origins of some links."""
    bodies, mounts = zip(*(robot.kinematics.links[link] for link in links), strict=True)
    return Skeleton(np.array(bodies), np.array([mount[:, 3] for mount in mounts]))


@dataclass(frozen=True, eq=False, repr=False)
class Arm:
    """A *pose* holds a value for each moving joint: in degrees, or in metres if it slides.

    Attributes:
        robot: The same arm in radians, with its shapes.
        dims: 2 for a planar arm, else 3.
        joints: The numbers of the joints that move.
        locked_deg: The value of each other joint.
        limits_deg: (joints, 2) Each moving joint's range; ±∞ if it turns freely.
        skeleton: The joints from the base outward, and then the tool.
        hub: (3,) A point that the tool never gets further from than `reach`.
        radius: The links' radius, if they are the capsules along the skeleton.
    """

    robot: Robot
    dims: int
    joints: tuple[int, ...]
    locked_deg: dict[int, float]
    limits_deg: Floats
    skeleton: Skeleton
    hub: Floats
    reach: float
    radius: float | None = None

    def __repr__(self) -> str:
        kind = "planar" if self.dims == 2 else "spatial"
        return f"<Arm: {kind}, with a reach of {self.reach:g}, joints {self.joints}>"

    @cached_property
    def extent(self) -> tuple[Floats, float]:
        """The centre and radius of a ball that holds the arm in every pose."""
        ball = ball_around(self.robot.geometry.territories)
        return ball[:3], float(ball[3])

    @property
    def n_joints(self) -> int:
        """How many joints there are, locked or not."""
        return len(self.joints) + len(self.locked_deg)

    @cached_property
    def wraps(self) -> Bools:
        """Which moving joints turn freely."""
        return np.isinf(self.limits_deg[:, 0])

    @cached_property
    def slides(self) -> Bools:
        """Which moving joints slide."""
        return np.array([joint.kind == "prismatic" for joint in self.robot.joints])

    @cached_property
    def units(self) -> list[str]:
        """What follows each moving joint's value in text."""
        return [" m" if slides else "°" for slides in self.slides]

    @cached_property
    def weights(self) -> Floats:
        """What each joint's unit adds to a path's length in degrees. A metre counts as a radian."""
        return np.where(self.slides, math.degrees(1), 1.0)

    @cached_property
    def _radians_per_unit(self) -> Floats | float:
        return np.where(self.slides, 1, math.radians(1)) if self.slides.any() else math.radians(1)

    def checked_poses(self, angles_deg: ArrayLike) -> Floats:
        """Poses of shape (..., joints) as a contiguous array of finite floats."""
        poses = np.ascontiguousarray(angles_deg, np.float64)
        if poses.shape[-1] != len(self.joints) or not abs(poses).max(initial=0) <= 2 * MAX_ANGLE:
            raise ValueError(
                f"angles_deg must hold {len(self.joints)} finite angles per pose, one for each "
                f"moving joint; got an array of shape {poses.shape}."
            )
        return poses

    def to_radians(self, angles_deg: ArrayLike) -> Floats:
        """Poses as configurations of `robot`."""
        return self.checked_poses(angles_deg) * self._radians_per_unit

    def to_degrees(self, q: ArrayLike) -> Floats:
        """Configurations of `robot` as poses."""
        return self.checked_poses(np.divide(q, self._radians_per_unit))

    def points(self, angles_deg: ArrayLike) -> Floats:
        """(..., points, dims) The joints from the base outward, and then the tool."""
        q = self.to_radians(angles_deg)
        return self.robot.kinematics.carried(q, *self.skeleton)[..., : self.dims]

    def tool_position(self, angles_deg: ArrayLike) -> Floats:
        """Where the tool is.

        Args:
            angles_deg: (..., joints) One pose or many.

        Returns:
            (..., dims), in the scene's unit of length.

        Example:
            >>> from bellgym.envs.arm.scene import load_scene
            >>> load_scene("two-link").arm.tool_position([90, -90]).round(3).tolist()
            [0.8, 1.0]
        """
        q, (bodies, points) = self.to_radians(angles_deg), self.skeleton
        return self.robot.kinematics.carried(q, bodies[-1:], points[-1:])[..., 0, : self.dims]

    def wrapped(self, angles_deg: Floats) -> Floats:
        """The same poses, with the angles of freely turning joints from −180° up to 180°."""
        return np.asarray(angles_deg - 360 * self.wraps * np.floor((angles_deg + 180) / 360))
