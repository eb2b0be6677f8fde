"""The certified edges between lattice points, and the regions that they connect."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import compiled, inlined, kernel
from bellgym.envs.arm.certify import Checker, Scratch

NO_REGION = -1


@compiled
def list_points(shape: Ints, ticks: Floats, first: int, coordinates: Ints, poses: Floats) -> None:
    """Fill in the indices and angles of the states from `first` on, counting like an odometer."""
    rest = first
    for j in range(len(shape) - 1, -1, -1):
        rest, coordinates[0, j] = divmod(rest, shape[j])
    for i in range(len(poses)):
        carry, first_tick = int(i > 0), len(ticks)
        for j in range(len(shape) - 1, -1, -1):
            index = coordinates[max(i - 1, 0), j] + carry
            index, carry = (0, 1) if index == shape[j] else (index, 0)
            first_tick -= shape[j]
            coordinates[i, j], poses[i, j] = index, ticks[first_tick + index]


@compiled
def block_all(neighbors: Ints, first: int, stop: int) -> None:
    """Let every move of the states from `first` to `stop` lead back to its own state."""
    for state in range(first, stop):
        for move in range(neighbors.shape[1]):
            neighbors[state, move] = state


@kernel
class Survey(NamedTuple):
    """A lattice whose points have been measured."""

    shape: Ints  # (joints,)
    wraps: Bools  # (joints,)
    moves: Ints  # (moves, joints) in steps
    turns: Floats  # (moves, joints) in degrees
    sweeps: Floats  # (moves, checks)
    gaps: Floats  # (S, checks)
    free: Bools  # (S,)

    def next_to(self, coordinates: Ints, move: int) -> int:
        """The state that a move leads to, or −1 if that is beyond a joint's limit."""
        state = 0
        for j in range(len(self.shape)):
            size, index = self.shape[j], coordinates[j] + self.moves[move, j]
            if not 0 <= index < size:
                if not self.wraps[j]:
                    return -1
                index = size - 1 if index < 0 else 0
            state = state * size + index
        return state


@inlined
def _edge_is_free(
    checker: Checker,
    survey: Survey,
    pose: Floats,
    here: int,
    move: int,
    there: int,
    scratch: Scratch,
) -> bool:
    for check in range(len(checker.links)):
        sweep = survey.sweeps[move, check]
        gap_here, gap_there = survey.gaps[here, check], survey.gaps[there, check]
        if gap_here + gap_there > sweep + checker.margin:  # The ends vouch for all of it.
            continue
        low, high = checker.vouches_for(gap_here, sweep), 1 - checker.vouches_for(gap_there, sweep)
        if not checker.stays_clear(check, pose, survey.turns[move], sweep, low, high, scratch):
            return False
    return True


@compiled
def connect(
    checker: Checker,
    survey: Survey,
    first: int,
    coordinates: Ints,
    poses: Floats,
    neighbors: Ints,
    scratch: Scratch,
) -> None:
    """Enter the certified edges of the states from `first` on in `neighbors`.

    Half of the moves undo the other half, so each edge is certified once and entered both ways.
    No two threads write the same entry.
    """
    n_moves = len(survey.moves)
    for i in range(len(poses)):
        here, indices, pose = first + i, coordinates[i], poses[i]
        for move in range(n_moves // 2 if survey.free[here] else 0):
            there = survey.next_to(indices, move)
            if there < 0 or not survey.free[there]:
                continue
            if _edge_is_free(checker, survey, pose, here, move, there, scratch):
                neighbors[here, move], neighbors[there, n_moves - 1 - move] = there, here


@inlined
def _root(parents: Ints, state: int) -> int:
    while parents[state] != state:
        parents[state] = parents[parents[state]]
        state = parents[state]
    return state


@compiled
def _unite(neighbors: Ints, parents: Ints) -> None:
    for state in range(len(neighbors)):
        one = _root(parents, state)
        for move in range(neighbors.shape[1] // 2):
            neighbor = np.int64(neighbors[state, move])
            if parents[neighbor] != one:
                other = _root(parents, int(neighbor))
                one, other = min(one, other), max(one, other)
                parents[other] = one
    for state in range(len(neighbors)):
        parents[state] = parents[parents[state]]  # A parent comes first, and is already final.


def label_regions(neighbors: Ints, free: Bools) -> Ints:
    """For each free state, the first of all the states that it can reach; else `NO_REGION`."""
    regions = np.arange(len(neighbors), dtype=np.int32)
    _unite(neighbors, regions)
    regions[~free] = NO_REGION
    return regions
