"""Proof that a whole motion is free of collisions.

A *check* is one link against all obstacles, or against one other link. Its *clearance* c is the
gap between the two. When the joints turn steadily by Δq, the gap changes by at most the *sweep*

    sweep = Σ_j |Δq_j|·lever_j,

where lever_j bounds the link's distance from the axis of joint j. So a pose with clearance c
vouches for the share c / sweep of the motion on either side of it. Start with the two ends, then
keep measuring in the middle of whatever is not yet vouched for.
"""

import math
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import compiled, inlined, kernel
from bellgym.envs.arm.distances import squared_to_segment
from bellgym.envs.arm.kinematics import Linkage
from bellgym.envs.arm.obstacles import Obstacles
from bellgym.robots.vectors import point

OBSTACLES = -1  # In place of a check's other link.
# Stretches halve, and none is split once it sweeps less than the margin: 2^64 is never reached.
_MAX_DEPTH = 64


class Scratch(NamedTuple):
    """Working memory, since kernels allocate nothing."""

    pose: Floats
    points: Floats
    stretches: Floats


@kernel
class Checker(NamedTuple):
    """The checks of one scene."""

    linkage: Linkage
    obstacles: Obstacles
    margin: float  # A clearance of at most this counts as contact.
    links: Ints  # (checks, 2) a link, then an earlier link or `OBSTACLES`
    paddings: Floats  # (checks,) how far the link's centre line must stay from the other thing
    levers: Floats  # (checks, joints) per degree

    def clearance(self, check: int, points: Floats, sweep: float) -> float:
        """The gap of a placed arm. It may be understated once it vouches for all of `sweep`."""
        link, other = self.links[check, 0], self.links[check, 1]
        a, b = point(points, link), point(points, link + 1)
        padding: float = self.paddings[check]
        if other == OBSTACLES:
            return self.obstacles.distance_from(a, b, sweep + 2 * self.margin + padding) - padding
        squared = squared_to_segment(a, b, point(points, other), point(points, other + 1))
        return math.sqrt(squared) - padding

    def vouches_for(self, gap: float, sweep: float) -> float:
        """The share of a motion, on each side of a pose, in which half the margin stays clear."""
        return (gap - self.margin / 2) / sweep

    def stays_clear(
        self,
        check: int,
        start: Floats,
        turn: Floats,
        sweep: float,
        low: float,
        high: float,
        scratch: Scratch,
    ) -> bool:
        """Whether a check passes in every pose start + t·turn with t from `low` to `high`."""
        pose, points, stretches = scratch
        depth = 0
        while True:
            if low > high:
                if depth == 0:
                    return True
                depth -= 1
                low, high = stretches[depth, 0], stretches[depth, 1]
            middle = (low + high) / 2
            for j in range(len(pose)):
                pose[j] = start[j] + middle * turn[j]
            self.linkage.place(pose, self.links[check, 0] + 1, points)
            gap = self.clearance(check, points, sweep * (high - middle))
            if gap <= self.margin:
                return False
            share = self.vouches_for(gap, sweep)
            if middle + share <= high:
                stretches[depth, 0], stretches[depth, 1] = middle + share, high
                depth += 1
            high = middle - share


def scratch_for(checker: Checker) -> Scratch:
    """Working memory for one thread."""
    n_links, n_joints = len(checker.linkage.table), checker.levers.shape[1]
    return Scratch(np.zeros(n_joints), np.zeros((n_links + 1, 3)), np.zeros((_MAX_DEPTH, 2)))


def sweeps_of(checker: Checker, turns: Floats) -> Floats:
    """(motions, checks) The sweep of each motion. None is 0, so that it can be divided by."""
    return np.asarray(np.maximum(abs(turns) @ checker.levers.T, checker.margin / 4))


@inlined
def _first_turned_link(columns: Ints, poses: Floats, i: int) -> int:
    """The first link that pose i places differently from the pose before it."""
    for link in range(len(columns)):
        column = columns[link]
        if i == 0 or (column >= 0 and poses[i, column] != poses[i - 1, column]):
            return link
    return len(columns)


@compiled
def measure_poses(
    checker: Checker, poses: Floats, sweeps: Floats, gaps: Floats, free: Bools, scratch: Scratch
) -> None:
    """Fill in which poses are `free`, and each pose's `gaps` up to its first contact."""
    points = scratch.points
    for i in range(len(poses)):
        checker.linkage.place(poses[i], len(points) - 1, points)
        # Along a lattice, most poses differ from the one before in the last joint only.
        turned = _first_turned_link(checker.linkage.columns, poses, i)
        for check in range(len(checker.links)):
            if checker.links[check, 0] < turned:
                gaps[i, check] = gaps[i - 1, check]
            else:
                gaps[i, check] = checker.clearance(check, points, sweeps[check])
            free[i] = gaps[i, check] > checker.margin
            if not free[i]:
                break


@compiled
def certify_motions(
    checker: Checker, starts: Floats, turns: Floats, sweeps: Floats, free: Bools, scratch: Scratch
) -> None:
    """Clear `free` for each motion that cannot be certified."""
    for i in range(len(starts)):
        for check in range(len(checker.links)):
            if free[i]:
                free[i] = checker.stays_clear(
                    check, starts[i], turns[i], sweeps[i, check], 0.0, 1.0, scratch
                )
