"""Where a robot's links are, and how fast they can move.

Links that no moving joint parts form one *body*. Body 0 stands still. Each other body turns about
its own z axis, or slides along it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.robots.description import Description, Joint, Mimic
from bellgym.robots.linkage import JOINT, carry
from bellgym.robots.shapes import frame_along, frame_rows, transform, transformed


class Body(NamedTuple):
    """Its joint's value is `multiplier` × configuration[`column`] + `offset`."""

    parent: int
    origin: Floats  # (4, 4) in the parent's frame, at the value 0
    slides: bool = False
    column: int = 0
    multiplier: float = 0.0
    offset: float = 0.0


def _first_leader(joint: Joint, joints: Mapping[str, Joint]) -> Mimic:
    """The joint's value in terms of a joint that mimics no other."""
    found = Mimic(joint.name)
    for _ in joints:
        if not (step := joints[found.leader].mimic):
            return found
        if step.leader not in joints:
            raise ValueError(f"Joint {found.leader!r} mimics {step.leader!r}, which is missing.")
        offset = found.offset + found.multiplier * step.offset
        found = Mimic(step.leader, found.multiplier * step.multiplier, offset)
    raise ValueError(f"Joint {joint.name!r} mimics joints that mimic each other.")


class Kinematics:
    """A description, with the joints that move and the values of the others.

    Attributes:
        bodies: Each after its parent.
        links: For each link, its body and its (4, 4) pose in that body's frame.
        limits: (joints, 2)
        joints: The bodies' joints, and their `origins`, for compiled code.
    """

    def __init__(
        self, description: Description, moving: Sequence[str], locked: Mapping[str, float]
    ) -> None:
        self._given = description, moving, locked
        joints = {joint.name: joint for joint in description.joints}
        self.limits = np.array([joints[name].limits for name in moving], np.float64)
        #: Whether a whole turn of each joint leaves the robot as it was.
        self.repeats = np.ones(len(moving), bool)
        self.bodies = [Body(0, np.eye(4))]
        self.links = {description.root: (0, np.eye(4))}
        for joint in description.joints:
            body, pose = self.links[joint.parent]
            pose = pose @ joint.origin
            if joint.kind != "fixed":
                to_axis, slides = frame_along(joint.axis), joint.kind == "prismatic"
                leader, multiplier, offset = _first_leader(joint, joints)
                if leader in moving:
                    column = moving.index(leader)
                    self.repeats[column] &= not slides and multiplier == round(multiplier)
                    self.bodies.append(
                        Body(body, pose @ to_axis, slides, column, multiplier, offset)
                    )
                    body, pose = len(self.bodies) - 1, to_axis.T
                else:
                    along_z = 0, 0, multiplier * locked.get(leader, 0.0) + offset
                    motion = transform(along_z) if slides else transform(rpy=along_z)
                    pose = pose @ to_axis @ motion @ to_axis.T
            self.links[joint.child] = body, pose
        rows = [(x.parent, x.column, x.slides, x.multiplier, x.offset) for x in self.bodies]
        self.joints = np.array(rows, JOINT)
        self.origins = frame_rows(np.array([body.origin for body in self.bodies]))
        self.wraps = self.repeats & np.isinf(self.limits[:, 0])
        if any(x.slides and np.isinf(self.limits[x.column]).any() for x in self.bodies):
            raise ValueError("A prismatic joint mimics a continuous one, and so has no limits.")

    def with_locks_at_rest(self) -> "Kinematics":
        """The same with each locked joint as near to 0 as it can be: itself, if they all are."""
        description, moving, locked = self._given
        rest = {x.name: np.clip(0, *x.limits) for x in description.joints if x.name in locked}
        return self if rest == locked else Kinematics(description, moving, rest)

    def chain(self, body: int) -> list[int]:
        """The bodies whose joints move this one, from itself back toward the base."""
        bodies = []
        while body:
            bodies.append(body)
            body = self.bodies[body].parent
        return bodies

    def between(self, one: int, other: int) -> list[int]:
        """The bodies whose joints move one of the two, but not both."""
        return sorted({*self.chain(one)} ^ {*self.chain(other)})

    def spans(self) -> Floats:
        """(joints, 2) The limits, with one turn for a joint that has none."""
        return np.where(np.isinf(self.limits), (-np.pi, np.pi), self.limits)

    def random_configurations(self, rng: np.random.Generator, count: int) -> Floats:
        low, high = self.spans().T
        return rng.uniform(low, high, (count, len(low)))

    def carried(self, q: Floats, bodies: Ints, vectors: Floats) -> Floats:
        """(..., n, 3) Where (n,) bodies take (n, 4) vectors in homogeneous coordinates."""
        rows = np.require(q, np.float64, ["C", "W"]).reshape(-1, len(self.limits))
        placed, frames = np.empty((len(rows), len(bodies), 3)), self.origins.copy()
        carry(self.joints, self.origins, frames, rows, bodies, vectors, placed)
        return placed.reshape(*q.shape[:-1], len(bodies), 3)

    def body_poses(self, q: Floats, bodies: Sequence[int] = ()) -> Floats:
        """(..., bodies, 4, 4) for configurations of shape (..., joints). By default, of all."""
        count = len(bodies := bodies or range(len(self.bodies)))
        columns = self.carried(q, np.repeat(bodies, 4), np.tile(np.eye(4), (count, 1)))
        poses = np.empty((*q.shape[:-1], count, 4, 4))
        poses[..., :3, :] = columns.reshape(*poses.shape[:-1], 3).mT
        poses[..., 3, :] = 0, 0, 0, 1
        return poses

    def pose_and_jacobian(self, q: Floats, link: str) -> tuple[Floats, Floats]:
        """A link's (..., 4, 4) pose, and its (..., 6, joints) velocity: linear, then angular."""
        poses, (carrier, mount) = self.body_poses(q), self.links[link]
        pose, jacobian = poses[..., carrier, :, :] @ mount, np.zeros((*q.shape, 6))
        for k in self.chain(carrier):
            body = self.bodies[k]
            axis, arm = body.multiplier * poses[..., k, :3, 2], (pose - poses[..., k, :, :])
            linear = axis if body.slides else np.cross(axis, arm[..., :3, 3])
            jacobian[..., body.column, :3] += linear
            jacobian[..., body.column, 3:] += axis * (not body.slides)
        return pose, jacobian.mT

    def envelope(self, body: int, points: Floats, radius: float) -> tuple[Floats, Floats, float]:
        """Bounds, over all configurations, on balls that a body carries.

        Returns:
            For each body's joint, the most that any point of the balls moves per unit of its
            column's value. Then the centre and the radius of a ball that they never leave.
        """
        levers, radii = np.zeros(len(self.bodies)), np.full(len(points), radius)
        for k in self.chain(body):
            joint = self.bodies[k]
            if joint.slides:
                ends = joint.multiplier * self.limits[joint.column] + joint.offset
                points, radii = np.add(points, (0, 0, ends.mean())), radii + np.ptp(ends) / 2
            else:
                points, radii = points * (0, 0, 1), radii + np.hypot(points[:, 0], points[:, 1])
            levers[k] = abs(joint.multiplier) * (1.0 if joint.slides else radii.max())
            points = transformed(joint.origin, points)
        center = points.mean(axis=0)
        return levers, center, float((np.linalg.norm(points - center, axis=1) + radii).max())

    def per_joint(self, levers: Floats) -> Floats:
        """Levers for each body, summed for each column of a configuration."""
        columns = [body.column for body in self.bodies]
        return np.bincount(columns, levers, len(self.limits)).astype(np.float64)
