"""The configurations at which a plan may end."""

import math
from itertools import islice, product
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Floats
from bellgym.core.errors import NoPath
from bellgym.robots import fields
from bellgym.robots.collisions import Collisions
from bellgym.robots.inverse import descend
from bellgym.robots.robot import Robot

_GUESSES, _MOST_GOALS = 48, 16


def _checked_pose(pose: ArrayLike) -> Floats:
    """`pose` as a (4, 4) rigid transform."""
    try:
        matrix = np.array(pose, np.float64)
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    if matrix.shape == (4, 4) and np.isfinite(matrix).all():
        axes = matrix[:3, :3]
        is_rigid = abs(axes @ axes.T - np.eye(3)).max() < 0.01 and np.linalg.det(axes) > 0
        if is_rigid and np.allclose(matrix[3], (0, 0, 0, 1)):
            return matrix
    raise ValueError(
        "pose must be a 4 × 4 matrix like those of robot.tool_pose: a rotation, with the position "
        f"in the last column; got {brief(pose)}."
    )


def ways_round(robot: Robot, start: Floats, goal: Floats) -> Floats:
    """The goal, with each continuous joint turned the short way, and then also the long way."""
    wraps = robot.kinematics.wraps
    nearest = goal - math.tau * wraps * np.round((goal - start) / math.tau)
    others = nearest - np.copysign(math.tau, nearest - start)
    choices = [
        (a, b)[: 1 + wrap] for a, b, wrap in zip(nearest, others, wraps.tolist(), strict=True)
    ]
    return nearest_first(np.array(list(islice(product(*choices), _MOST_GOALS))), start)


def nearest_first(goals: Floats, start: Floats) -> Floats:
    return np.asarray(goals[((goals - start) ** 2).sum(axis=1).argsort(kind="stable")])


class ToolTarget:
    """A (3,) position or a (4, 4) pose for the tool, and what the search for it has seen."""

    def __init__(
        self, collisions: Collisions, position: Any, pose: Any, tolerance: float, seed: int
    ) -> None:
        if pose is None:
            self.target = place = np.array(fields.numbers("position", position, 3, "coordinates"))
        else:
            self.target = _checked_pose(pose)
            place = self.target[:3, 3]
        self.collisions, self.tolerance = collisions, fields.length("tolerance", tolerance)
        self.rng = np.random.default_rng(seed)
        self.least_error = math.inf
        self.blocked: Floats | None = None
        robot = collisions.robot
        body, mount = robot.kinematics.links[robot.tool]
        if not body:
            raise ValueError(f"No joint moves the tool, {robot.tool}. Name another, with tool=.")
        levers, center, reach = robot.kinematics.envelope(body, mount[None, :3, 3], 0.0)
        if pose is not None:  # Even a joint whose axis passes through the tool turns it.
            levers[robot.kinematics.chain(body)] = 1.0
        self.matters = robot.kinematics.per_joint(levers) > 1e-9
        if (beyond := math.dist(place, center) - reach) > tolerance:
            raise NoPath(f"No path: the goal is at least {beyond:.3g} beyond the tool's reach.")

    def more_goals(self, start: Floats) -> Floats:
        """(n, joints) Free configurations that meet the target. There may be none."""
        robot, kinematics = self.collisions.robot, self.collisions.robot.kinematics
        guesses = kinematics.random_configurations(self.rng, _GUESSES)
        if self.least_error == math.inf:  # At first, joints that do not move the tool stay still.
            guesses = np.where(self.matters, guesses, start)
            guesses[0] = start
        found, errors = descend(kinematics, robot.tool, self.target, guesses)
        self.least_error = min(self.least_error, errors.min())
        found = found[errors <= self.tolerance]
        # Take each angle in the turn that is nearest to the start, if the limits allow it.
        nearer = found - math.tau * np.round((found - start) / math.tau)
        low, high = robot.limits.T
        found = np.where(kinematics.repeats & (low <= nearer) & (nearer <= high), nearer, found)
        free = self.collisions.is_free(found)
        if not free.all():
            self.blocked = found[free.argmin()]
        return nearest_first(found[free], start)[:_MOST_GOALS]

    def obstruction(self) -> str:
        """Why no goal was found."""
        if self.blocked is None:
            return f"the nearest that the tool was brought to its goal is {self.least_error:.3g}"
        contact = self.collisions.contact(self.blocked)
        return f"every configuration found that puts the tool there collides; in one, {contact}"
