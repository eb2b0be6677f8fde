"""Where linear values get a state's features: from a matrix, or from a recent observation."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.agents.values.bases import Basis
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import hot_loop, inlined, kernel

_MOST_CACHED_STATES, _MOST_CACHED_FEATURES = 2**12, 2**20


class Active(NamedTuple):
    """A state's features that may differ from 0, and the ‖φ‖² that scales its step size."""

    indices: Ints
    levels: Floats
    square: float


class FeatureSource(Protocol):
    def admit(self, observation: Any) -> int:
        """The number of an observation."""

    def active(self, state: int) -> Active: ...

    def rule_out(self, state: int, row: Floats) -> None:
        """Write −∞ for the state's illegal actions."""


@kernel
class FeatureRows(NamedTuple):
    """A sparse matrix with a row for each state."""

    starts: Ints
    indices: Ints
    levels: Floats
    # One scale for all states, since a scale for each would weight them, and move the solution.
    largest_square: float
    masks: Floats  # (states, actions) −∞ where illegal; no columns for the values of states

    def admit(self, observation: int) -> int:
        return observation

    def active(self, state: int) -> Active:
        start, end = self.starts[state], self.starts[state + 1]
        return Active(self.indices[start:end], self.levels[start:end], self.largest_square)

    def rule_out(self, state: int, row: Floats) -> None:
        for action in range(self.masks.shape[1]):
            row[action] += self.masks[state, action]


@inlined
def _activate(basis: Basis, point: Floats, indices: Ints, levels: Floats) -> float:
    basis.activate(point, indices, levels)
    square = 0.0
    for k in range(len(levels)):
        square += levels[k] * levels[k]
    return square if square > 0 else 1.0


@hot_loop
def _activate_again(basis: Basis, point: Floats, indices: Ints, levels: Floats) -> float:
    """A real call: inlined wherever a state is read, it would slow down compiling."""
    return _activate(basis, point, indices, levels)


@kernel
class RecentObservations(NamedTuple):
    """Numbers observations as they come, so that rules, traces and replay can treat them as states.

    The latest observations lie in a ring, and the features of the latest used in a smaller one.
    Both have a power of two for a size, so a mask finds a number's slot.
    """

    basis: Basis
    total: Ints  # observations so far
    points: Floats
    owners: Ints  # whose features each slot holds
    indices: Ints
    levels: Floats
    squares: Floats

    def admit(self, observation: Array) -> int:
        number: int = self.total[0]
        point, slot = self.points[number & (len(self.points) - 1)], number & (len(self.owners) - 1)
        for axis in range(len(point)):
            point[axis] = observation[axis]
        self.squares[slot] = _activate(self.basis, point, self.indices[slot], self.levels[slot])
        self.owners[slot], self.total[0] = number, number + 1
        return number

    def active(self, state: int) -> Active:
        slot = state & (len(self.owners) - 1)
        indices, levels = self.indices[slot], self.levels[slot]
        if self.owners[slot] != state:
            if not 0 < self.total[0] - state <= len(self.points):
                raise IndexError("A rule used a state that is not kept. Raise its looks_back.")
            self.owners[slot], point = state, self.points[state & (len(self.points) - 1)]
            self.squares[slot] = _activate_again(self.basis, point, indices, levels)
        return Active(indices, levels, self.squares[slot])

    def rule_out(self, state: int, row: Floats) -> None:
        pass


def recent_observations(
    memory: Memory, basis: Basis, dims: int, looks_back: int, replayed_steps: int
) -> RecentObservations:
    """Room for every observation that a rule, a trace or replay may still refer to."""
    # A step has two observations of its own if it is a whole episode.
    kept = 1 << (2 * (replayed_steps + looks_back) + 2).bit_length()
    most_cached = min(_MOST_CACHED_STATES - 1, max(1, _MOST_CACHED_FEATURES // basis.n_active))
    cached = 1 << min(looks_back + 1, most_cached).bit_length()
    total = memory.array("n_observations", 1, np.int64, valid=indices_below(2**62))

    def refit(earlier: Floats) -> Floats:
        ring, numbers = (
            np.zeros((kept, dims)),
            np.arange(total[0] - min(kept, len(earlier)), total[0]),
        )
        ring[numbers % kept] = earlier[numbers % len(earlier)]
        return ring

    return RecentObservations(
        basis,
        total,
        memory.array("observations", (kept, dims), valid=np.isfinite, refit=refit),
        np.full(cached, -1),
        np.zeros((cached, basis.n_active), np.int64),
        np.zeros((cached, basis.n_active)),
        np.ones(cached),
    )
