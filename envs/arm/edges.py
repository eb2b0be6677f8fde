"""The certified edges between lattice points, and the regions that they connect."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.jit import compiled, inlined, kernel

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
    strides: Ints  # (moves,) what each adds to a state's number, away from the lattice's border
    kinds: Ints  # (moves,) equal for moves that turn the same joints
    shares: Array  # (S, kinds) how much of such a move each state vouches for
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


@compiled
def connect(
    survey: Survey, first: int, coordinates: Ints, neighbors: Ints, doubts: Ints, vouched: Floats
) -> int:
    """Enter the edges between free states, for the states from `first` on, in `neighbors`.

    Half of the moves undo the other half, so each edge is found once and entered both ways. No two
    threads write the same entry.

    Returns:
        How many of the edges are still in doubt, since their two ends do not vouch for all of
        them. Each has its state and its move in `doubts`, and its ends' shares in `vouched`.
    """
    shape, _, moves, strides, kinds, shares, free = survey
    count = 0
    for i in range(len(coordinates)):
        here, is_inside = first + i, True
        for j in range(len(shape)):
            is_inside &= 0 < coordinates[i, j] < shape[j] - 1
        for move in range(len(moves) // 2 if free[here] else 0):
            there = here + strides[move] if is_inside else survey.next_to(coordinates[i], move)
            if there >= 0 and free[there]:
                neighbors[here, move], neighbors[there, len(moves) - 1 - move] = there, here
                ends = shares[here, kinds[move]], shares[there, kinds[move]]
                doubts[count, 0], doubts[count, 1] = here, move
                vouched[count, 0], vouched[count, 1] = ends
                count += ends[0] + ends[1] < 1
    return count


def disconnect(neighbors: Ints, states: Ints, moves: Ints) -> None:
    """Take edges out again, both ways."""
    others = neighbors[states, moves]
    neighbors[states, moves], neighbors[others, -1 - moves] = states, others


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
