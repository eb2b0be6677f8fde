"""Which configurations and motions of a robot are free, and what a blocked one hits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats
from bellgym.robots.batches import Batches
from bellgym.robots.box_trees import encloses
from bellgym.robots.contacts import first_contact
from bellgym.robots.convex import gaps_of, packed
from bellgym.robots.joint_choice import ROUNDING
from bellgym.robots.obstacles import Obstacle, read_obstacles
from bellgym.robots.packing import among
from bellgym.robots.polygons import Polygon
from bellgym.robots.robot import Robot
from bellgym.robots.scenery import Scenery
from bellgym.robots.shapes import Shape, transformed


class Collisions:
    """A robot among obstacles. See `Planner` for the arguments."""

    def __init__(
        self,
        robot: Robot,
        obstacles: Sequence[Mapping[str, Any] | Obstacle | Polygon] = (),
        clearance: float = 0.0,
    ) -> None:
        if not isinstance(robot, Robot):
            raise ValueError(f"robot must be a Robot, as from Robot.from_urdf; got {robot!r}.")
        self.robot, self.obstacles, geometry = robot, read_obstacles(obstacles), robot.geometry
        self.clearance = checks.number("clearance", clearance, 0, 1e9)
        self.contact_distance = geometry.contact
        self.scenery = Scenery(self.obstacles, self.clearance, geometry.solids, geometry.contact)
        self._checker = among(robot.checker, geometry, self.scenery)
        self.batches = Batches(self._checker, geometry.levers)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.robot}, {len(self.obstacles)} obstacles>"

    def _buried(self, q: Floats) -> str | None:
        """A link that lies wholly inside a mesh, and so touches none of its triangles."""
        geometry = self.robot.geometry
        corners = np.array([shape.vertices[:1] for shape in geometry.shapes])
        points = transformed(self.robot.kinematics.body_poses(q)[geometry.bodies], corners)[:, 0]
        for number, triangles in self.scenery.closed_meshes.items():
            if (inside := encloses(triangles, points)).any():
                link = geometry.owners[inside.argmax()]
                return f"{link} is inside {self.obstacles[number].label}"
        return None

    def unburied(self, q: Floats, free: Bools) -> Bools:
        """The verdicts on (n, joints) configurations, less those with a link inside a mesh."""
        for k in np.flatnonzero(free) if self.scenery.closed_meshes else ():
            free[k] = not self._buried(q[k])
        return free

    def _verdicts(self, free: Bools, *ends: Floats) -> Any:
        """`free`, in the shape of the motions' ends, wherever those are within the limits."""
        limits = self.robot.limits
        free = self.unburied(ends[0].reshape(-1, len(limits)), free).reshape(ends[0].shape[:-1])
        for q in ends:
            free &= ((limits[:, 0] - ROUNDING <= q) & (q <= limits[:, 1] + ROUNDING)).all(axis=-1)
        return free if free.ndim else bool(free)

    def can_move(self, start: ArrayLike, end: ArrayLike) -> Any:
        """Whether a straight motion is within the limits, and certified free of collisions.

        Args:
            start: (..., joints) One configuration or many.
            end: The same.

        Returns:
            A bool, or an array with one for each motion.
        """
        both = self.robot.configurations(start, "start"), self.robot.configurations(end, "end")
        ends = np.array(np.broadcast_arrays(*both))
        return self._verdicts(self.batches.certify(*ends.reshape(2, -1, ends.shape[-1])), *ends)

    def is_free(self, q: ArrayLike) -> Any:
        """Whether a configuration is within the limits, and clear by the contact distance.

        Args:
            q: (..., joints) One configuration or many.

        Returns:
            A bool, or an array with one for each.
        """
        q = self.robot.configurations(q)
        return self._verdicts(self.batches.measure(q.reshape(-1, q.shape[-1]))[0], q)

    def obstacle_around(self, position: Floats) -> str | None:
        """The obstacle that holds a point, in words, if there is one."""
        closed = self.scenery.closed_meshes
        for number, one in enumerate(self.obstacles):
            if isinstance(one, Polygon):
                holds = one.holds(*position[:2])
            elif one.shape.surface is None:
                solids, pair = packed([one.shape.at(one.pose), Shape(position[None])]), [[0, 1]]
                gap = gaps_of(solids, np.zeros(2, int), np.array(pair), np.eye(4)[None, None])
                holds = gap.item() <= 0
            else:
                holds = number in closed and encloses(closed[number], position[None])[0]
            if holds:
                return one.label
        return None

    def contact(self, q: ArrayLike) -> str | None:
        """What touches what in one configuration, in words.

        Args:
            q: A configuration.

        Returns:
            Such as "link 1 touches obstacle 0 (box)", or None if nothing touches.
        """
        q = self.robot.configurations(q).reshape(-1, len(self.robot.joints))
        if len(q) != 1:
            raise ValueError(f"q must be one configuration; got {len(q):,}. is_free takes many.")
        if self.batches.measure(q)[0][0]:
            return self._buried(q[0]) if self.scenery.closed_meshes else None
        return first_contact(self.robot.geometry, self.scenery, self.obstacles, q)
