"""Which configurations and motions of a robot are free, and what a blocked one hits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats
from bellgym.core.frozen import writable
from bellgym.robots.certify import certifier_for, certify_each
from bellgym.robots.convex import gaps_of, packed
from bellgym.robots.joint_choice import ROUNDING
from bellgym.robots.obstacles import Obstacle, read_obstacles
from bellgym.robots.robot import Robot
from bellgym.robots.scenery import Scenery, encloses
from bellgym.robots.shapes import Shape, transformed

_MOTIONS_AT_ONCE = 2048  # Ctrl-C waits for these.


class Collisions:
    """A robot among obstacles. See `Planner` for the arguments."""

    def __init__(
        self,
        robot: Robot,
        obstacles: Sequence[Mapping[str, Any] | Obstacle] = (),
        clearance: float = 0.0,
    ) -> None:
        if not isinstance(robot, Robot):
            raise ValueError(f"robot must be a Robot, as from Robot.from_urdf; got {robot!r}.")
        self.robot, self.obstacles = robot, read_obstacles(obstacles)
        self.clearance = checks.number("clearance", clearance, 0, 1e9)
        self.contact_distance = robot.geometry.contact
        self.scenery = Scenery(self.obstacles, self.clearance, packed(robot.geometry.shapes))
        self.certifier = certifier_for(robot.geometry, self.scenery)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, certifier=writable(state["certifier"]))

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

    def can_move(self, start: ArrayLike, end: ArrayLike) -> Any:
        """Whether a straight motion is within the limits, and certified free of collisions.

        Args:
            start: (..., joints) One configuration or many.
            end: The same.

        Returns:
            A bool, or an array with one for each motion.
        """
        both = self.robot.configurations(start, "start"), self.robot.configurations(end, "end")
        ends, (low, high) = np.array(np.broadcast_arrays(*both)), self.robot.limits.T
        free: Bools = np.empty(ends.shape[1:-1], bool)
        starts, stops = np.ascontiguousarray(ends).reshape(2, -1, len(low))
        verdicts = free.reshape(-1)
        for first in range(0, len(starts), _MOTIONS_AT_ONCE):
            part = slice(first, first + _MOTIONS_AT_ONCE)
            certify_each(self.certifier, starts[part], stops[part], verdicts[part])
        free &= ((low - ROUNDING <= ends) & (ends <= high + ROUNDING)).all(axis=(0, -1))
        for k in np.flatnonzero(verdicts) if self.scenery.closed_meshes else ():
            verdicts[k] = not self._buried(starts[k])
        return free if free.ndim else bool(free)

    def is_free(self, q: ArrayLike) -> Any:
        """Whether a configuration is within the limits, and clear by the contact distance.

        Args:
            q: (..., joints) One configuration or many.

        Returns:
            A bool, or an array with one for each.
        """
        q = self.robot.configurations(q)
        return self.can_move(q, q)

    def obstacle_around(self, position: Floats) -> str | None:
        """The obstacle that holds a point, in words, if there is one."""
        closed = self.scenery.closed_meshes
        for number, (label, pose, shape) in enumerate(self.obstacles):
            if shape.surface is None:
                solids, pair = packed([shape.at(pose), Shape(position[None])]), np.array([[0, 1]])
                if gaps_of(solids, np.zeros(2, np.int64), pair, np.eye(4)[None, None], 0.0) <= 0:
                    return label
            elif number in closed and encloses(closed[number], position[None])[0]:
                return label
        return None

    def contact(self, q: ArrayLike) -> str | None:
        """What touches what in one configuration, in words; None if nothing does."""
        q, geometry = (
            self.robot.configurations(q).reshape(len(self.robot.joints)),
            self.robot.geometry,
        )
        certify_each(self.certifier, q[None], q[None], free := np.empty(1, bool))
        if free[0]:
            return self._buried(q) if self.scenery.closed_meshes else None
        solids, poses = self.scenery.solids, self.robot.kinematics.body_poses(q[None])
        bodies = np.pad(geometry.bodies, (0, len(solids.radii) - len(geometry.bodies)))
        found = []
        if len(pairs := geometry.shape_pairs):
            gaps = gaps_of(solids, bodies, pairs, poses, geometry.contact)[0]
            one, other = (geometry.owners[shape] for shape in pairs[gaps.argmin()])
            found.append((gaps.min(), f"{other} touches {one}"))
        verb = "is within the clearance of" if self.clearance else "touches"
        for obstacle, shapes in zip(self.obstacles, self.scenery.shape_ranges, strict=True):
            pairs = np.dstack(np.meshgrid(range(len(geometry.shapes)), shapes)).reshape(-1, 2)
            gaps = gaps_of(solids, bodies, pairs, poses, geometry.contact)[0]
            shape = pairs[gaps.argmin(), 0]
            note = "" if bodies[shape] else ", as in every pose, since that link never moves"
            found.append((gaps.min(), f"{geometry.owners[shape]} {verb} {obstacle.label}{note}"))
        return min(found)[1]
