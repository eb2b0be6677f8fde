"""Finding a lattice's free poses and certified edges, with either kind of collision check."""

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.envs.arm.certify import measure_poses, scratch_for, sweeps_of
from bellgym.envs.arm.collisions import Collisions
from bellgym.envs.arm.edges import Survey, connect
from bellgym.envs.arm.shaped import ShapedCollisions
from bellgym.envs.shared.lattice import Axes
from bellgym.robots.certify import Certifier, can_move, certify_each


def _survey(axes: Axes, free: Bools, sweeps: Floats) -> Survey:
    shape, spacing, wraps, moves = axes
    gaps = np.empty((len(free), sweeps.shape[1]))
    return Survey(np.array(shape), wraps, moves, moves * spacing, sweeps, gaps, free)


class CapsuleSurveyor:
    """Keeps each pose's gaps, with which the two ends of most edges vouch for them."""

    def __init__(self, collisions: Collisions, axes: Axes, free: Bools) -> None:
        self.checker = collisions.checker
        self.survey = _survey(axes, free, sweeps_of(self.checker, axes.moves * axes.spacing))
        self._widest = self.survey.sweeps.max(axis=0)

    def measure(self, part: slice, poses: Floats) -> None:
        gaps, free = self.survey.gaps[part], self.survey.free[part]
        measure_poses(self.checker, poses, self._widest, gaps, free, scratch_for(self.checker))

    def connect(self, first: int, coordinates: Ints, poses: Floats, neighbors: Ints) -> None:
        scratch = scratch_for(self.checker)
        connect(self.checker, self.survey, first, coordinates, poses, neighbors, scratch)


@hot_loop
def _connect_shaped(
    certifier: Certifier,
    survey: Survey,
    first: int,
    coordinates: Ints,
    configurations: Floats,
    neighbors: Ints,
    end: Floats,
) -> None:
    n_moves = len(survey.moves)
    for i in range(len(configurations)):
        here, start = first + i, configurations[i]
        for move in range(n_moves // 2 if survey.free[here] else 0):
            there = survey.next_to(coordinates[i], move)
            if there >= 0 and survey.free[there]:
                for j in range(len(end)):
                    end[j] = start[j] + np.radians(survey.turns[move, j])
                if can_move(certifier, start, end):
                    neighbors[here, move], neighbors[there, n_moves - 1 - move] = there, here


class ShapedSurveyor:
    """Certifies every edge afresh. Its kernels hold the GIL, so threads take turns with them."""

    def __init__(self, collisions: ShapedCollisions, axes: Axes, free: Bools) -> None:
        self.certifier = collisions.planner.certifier
        self.survey = _survey(axes, free, np.zeros((len(axes.moves), 0)))

    def measure(self, part: slice, poses: Floats) -> None:
        q = np.radians(poses)
        certify_each(self.certifier, q, q, self.survey.free[part])

    def connect(self, first: int, coordinates: Ints, poses: Floats, neighbors: Ints) -> None:
        q, end = np.radians(poses), np.zeros(poses.shape[1])
        _connect_shaped(self.certifier, self.survey, first, coordinates, q, neighbors, end)
