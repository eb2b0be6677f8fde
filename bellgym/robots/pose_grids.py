"""Proof that two spheres with few joints between them never meet, by trying a grid of poses."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats
from bellgym.robots.kinematics import Kinematics

#: The points along each joint's range, by the number of joints.
_POINTS = {1: 128, 2: 40, 3: 12}


class PoseGrid(NamedTuple):
    """Where one body can be, as another sees it."""

    poses: Floats  # (3, n, 4) the first three rows of n transforms
    half_steps: Floats  # (joints,) how far a configuration can be from the nearest on the grid

    def can_meet(self, ours: Floats, theirs: Floats, margin: float) -> Bools:
        """(ours, theirs) Whether spheres of (n, 4) centres and radii come within the margin."""
        placed = (self.poses @ np.vstack([theirs[:, :3].T, np.ones(len(theirs))])).mT.reshape(3, -1)
        # |a − b|² = |a|² + (|b|² − 2·a·b), and the second part is one product of matrices.
        rest = np.column_stack([-2 * ours[:, :3], np.ones(len(ours))]) @ np.vstack(
            [placed, np.einsum("ij,ij->j", placed, placed)]
        )
        squared = rest.reshape(len(ours), len(theirs), -1).min(axis=2)
        squared += (ours[:, :3] ** 2).sum(axis=1, keepdims=True)
        return np.asarray(squared <= (ours[:, 3:] + theirs[:, 3] + margin) ** 2)


def pose_grid(kinematics: Kinematics, viewer: int, body: int) -> PoseGrid | None:
    """The grid for two bodies, unless too many joints lie between them."""
    columns = sorted({kinematics.bodies[k].column for k in kinematics.between(viewer, body)})
    is_bounded = (kinematics.wraps | np.isfinite(kinematics.limits[:, 0]))[columns].all()
    if not is_bounded or not (count := _POINTS.get(len(columns))):
        return None
    spans = kinematics.spans()
    grid = np.tile(spans.mean(axis=1), (count ** len(columns), 1))
    values = np.meshgrid(*(np.linspace(low, high, count) for low, high in spans[columns]))
    grid[:, columns] = np.column_stack([x.ravel() for x in values])
    ours, theirs = kinematics.body_poses(grid, [viewer, body]).swapaxes(0, 1)
    theirs[:, :3, 3] -= ours[:, :3, 3]
    seen = (ours[:, :3, :3].mT @ theirs[:, :3]).swapaxes(0, 1)
    return PoseGrid(np.ascontiguousarray(seen), np.ptp(spans, axis=1) / (count - 1) / 2)
