"""The collision checks of `bellgym.robots`, for a scene's poses. Joint limits do not count."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools, Floats
from bellgym.envs.arm.arm import Arm
from bellgym.robots import Planner
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.polygons import Polygon


class Collisions:
    """Which poses and motions of an arm are free, and what a blocked pose hits."""

    def __init__(
        self, arm: Arm, obstacles: Sequence[Obstacle | Polygon], clearance: float = 0.0
    ) -> None:
        self.arm, self.planner = arm, Planner(arm.robot, obstacles, clearance)

    def is_free(self, angles_deg: ArrayLike) -> Bools:
        """For poses of shape (..., joints), whether each is clear by the contact distance."""
        q = self.arm.to_radians(angles_deg)
        rows = q.reshape(-1, q.shape[-1])
        free = self.planner.batches.measure(rows)[0]
        return self.planner.unburied(rows, free).reshape(q.shape[:-1])

    def can_move(self, from_deg: ArrayLike, to_deg: ArrayLike) -> Bools:
        """Whether each straight motion in joint space is certified. Angles are not wrapped."""
        starts, ends = self.arm.to_radians(from_deg), self.arm.to_radians(to_deg)
        zeros = 0 * (starts + ends)  # They give both the same shape.
        starts, ends = ((q + zeros).reshape(-1, q.shape[-1]) for q in (starts, ends))
        free = self.planner.batches.certify(starts, ends)
        return self.planner.unburied(starts, free).reshape(zeros.shape[:-1])

    def contact(self, angles_deg: ArrayLike) -> str | None:
        """What touches what in one pose, in words; None if the pose is free."""
        return self.planner.contact(self.arm.to_radians(angles_deg))

    def obstacle_around(self, position: Floats) -> str | None:
        """The obstacle that holds a point, in words, if there is one."""
        return self.planner.obstacle_around(np.append(position, 0.0)[:3])
