"""Inverse kinematics, by damped least squares from many first guesses at once."""

import numpy as np
from scipy.spatial.transform import Rotation

from bellgym.core.arrays import Floats
from bellgym.robots.kinematics import Kinematics

_STEPS, _LONGEST_STEP = 40, 0.6
#: The error of a solution, in metres and radians, unless the caller allows more.
TOLERANCE = 1e-6


def _errors(poses: Floats, target: Floats) -> Floats:
    if target.shape == (3,):
        return np.asarray(target - poses[:, :3, 3])
    turns = Rotation.from_matrix(target[:3, :3] @ poses[:, :3, :3].mT).as_rotvec()
    return np.hstack([target[:3, 3] - poses[:, :3, 3], turns])


def descend(
    kinematics: Kinematics, link: str, target: Floats, guesses: Floats
) -> tuple[Floats, Floats]:
    """Move each guess, within the limits, until a link is at a (3,) position or a (4, 4) pose.

    Returns:
        The configurations, and the size of each one's remaining error.
    """
    q, (low, high) = guesses, kinematics.limits.T
    for step in range(_STEPS + 1):
        poses, jacobians = kinematics.pose_and_jacobian(q, link)
        errors = _errors(poses, target)
        sizes = np.linalg.norm(errors, axis=1)
        if step == _STEPS or (sizes < 1e-3 * TOLERANCE).mean() >= 0.5:
            break
        jacobians = jacobians[:, : errors.shape[1]]
        # A joint that is pressed against its limit leaves the work to the others.
        pull = (errors[:, None] @ jacobians)[:, 0]
        jacobians = jacobians * ~((q <= low) & (pull < 0) | (q >= high) & (pull > 0))[:, None]
        damping = (0.05 * sizes**2 + 1e-10)[:, None, None] * np.eye(errors.shape[1])
        weights = np.linalg.solve(jacobians @ jacobians.mT + damping, errors[:, :, None])
        change = (jacobians.mT @ weights)[:, :, 0]
        change /= np.maximum(abs(change).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
        q = (q + change).clip(low, high)
    return q, sizes
