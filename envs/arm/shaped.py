"""Collision checks for links and obstacles of any shape, by `bellgym.robots`, in degrees."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools, Floats
from bellgym.envs.arm.arm import Arm
from bellgym.envs.arm.obstacles import Polygon
from bellgym.robots import Planner
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.shapes import Shape


def _as_solid(obstacle: Obstacle | Polygon) -> Obstacle:
    """A polygon becomes its outline, which an arm must cross to get inside."""
    if isinstance(obstacle, Obstacle):
        return obstacle
    corners, following = obstacle.vertices, np.roll(obstacle.vertices, -1, axis=0)
    edges = np.stack([corners, following, following], axis=1)
    return Obstacle(obstacle.label, np.eye(4), Shape(corners, surface=edges))


class ShapedCollisions:
    """The same methods as `Collisions`, which is quicker, but knows only the simplest shapes."""

    def __init__(
        self, arm: Arm, obstacles: Sequence[Obstacle | Polygon], clearance: float = 0.0
    ) -> None:
        self.arm = arm
        self.planner = Planner(arm.robot, [_as_solid(one) for one in obstacles], clearance)

    def is_free(self, angles_deg: ArrayLike) -> Bools:
        return np.asarray(self.planner.is_free(self.arm.to_radians(angles_deg)))

    def can_move(self, from_deg: ArrayLike, to_deg: ArrayLike) -> Bools:
        return np.asarray(self.planner.can_move(*map(self.arm.to_radians, (from_deg, to_deg))))

    def contact(self, angles_deg: ArrayLike) -> str | None:
        return self.planner.contact(self.arm.to_radians(angles_deg))

    def obstacle_around(self, position: Floats) -> str | None:
        return self.planner.obstacle_around(np.append(position, 0.0)[:3])
