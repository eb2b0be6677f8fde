"""An arm as a scene sees it: in degrees, with its joints numbered from 0."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools, Floats
from bellgym.robots import Robot

MAX_ANGLE = 36_000.0


@dataclass(frozen=True, eq=False, repr=False)
class Arm(ABC):
    """A *pose* holds the moving joints' angles, in degrees.

    Attributes:
        dims: 2 for a planar arm, else 3.
        joints: The numbers of the joints that move.
        locked_deg: The angle of each other joint.
        limits_deg: (joints, 2) Each moving joint's range; ±∞ if it turns freely.
    """

    dims: int
    joints: tuple[int, ...]
    locked_deg: dict[int, float]
    limits_deg: Floats

    def __repr__(self) -> str:
        kind = "planar" if self.dims == 2 else "spatial"
        return f"<Arm: {kind}, with a reach of {self.reach:g}, joints {self.joints}>"

    @property
    @abstractmethod
    def robot(self) -> Robot:
        """The same arm in radians, with its shapes."""

    @property
    @abstractmethod
    def hub(self) -> Floats:
        """(3,) A point that the tool never gets further from than `reach`."""

    @property
    @abstractmethod
    def reach(self) -> float:
        """See `hub`."""

    @property
    @abstractmethod
    def extent(self) -> tuple[Floats, float]:
        """The centre and radius of a ball that holds the arm in every pose."""

    @abstractmethod
    def points(self, angles_deg: ArrayLike) -> Floats:
        """(..., points, dims) The joints from the base outward, and then the tool."""

    @property
    def n_joints(self) -> int:
        """How many joints there are, locked or not."""
        return len(self.joints) + len(self.locked_deg)

    @cached_property
    def wraps(self) -> Bools:
        """Which moving joints turn freely."""
        return np.isinf(self.limits_deg[:, 0])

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
        return np.radians(self.checked_poses(angles_deg))

    def to_degrees(self, q: ArrayLike) -> Floats:
        """Configurations of `robot` as poses."""
        return self.checked_poses(np.degrees(q))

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
        return self.points(angles_deg)[..., -1, :]

    def wrapped(self, angles_deg: Floats) -> Floats:
        """The same poses, with the angles of freely turning joints from −180° up to 180°."""
        return np.asarray(angles_deg - 360 * self.wraps * np.floor((angles_deg + 180) / 360))
