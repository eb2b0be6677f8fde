"""An arm from a URDF file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Floats
from bellgym.envs.arm.arm import Arm
from bellgym.robots import Robot
from bellgym.robots.covers import ball_around


@dataclass(frozen=True, eq=False, repr=False)
class UrdfArm(Arm):
    """Lengths are in metres."""

    source: Robot

    @property
    def robot(self) -> Robot:
        return self.source

    @cached_property
    def _tool_envelope(self) -> tuple[Floats, Floats, float]:
        body, mount = self.robot.kinematics.links[self.robot.tool]
        return self.robot.kinematics.envelope(body, mount[None, :3, 3], 0.0)

    @property
    def hub(self) -> Floats:
        return self._tool_envelope[1]

    @property
    def reach(self) -> float:
        return self._tool_envelope[2] or 1.0  # A tool on the only moving axis goes nowhere.

    @cached_property
    def extent(self) -> tuple[Floats, float]:
        ball = ball_around(np.array([group.territory for group in self.robot.geometry.groups]))
        return ball[:3], float(ball[3])

    def points(self, angles_deg: ArrayLike) -> Floats:
        kinematics = self.robot.kinematics
        body, mount = kinematics.links[self.robot.tool]
        poses = kinematics.body_poses(self.to_radians(angles_deg))
        joints = poses[..., :3, 3][..., [0, *kinematics.chain(body)[::-1]], :]
        return np.concatenate([joints, poses[..., body : body + 1, :3, :] @ mount[:, 3]], axis=-2)
