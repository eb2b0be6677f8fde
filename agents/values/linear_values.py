"""A store of action values that are linear in features: Q(x, a) = Σ w[i, a]·φ_i(x)."""

from typing import NamedTuple

import numpy as np

from bellgym.agents.parts.schedules import Ramp
from bellgym.agents.parts.settings import Memory
from bellgym.agents.protocols import Experience
from bellgym.agents.values.features import Basis
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import hot_loop, inlined, kernel


@inlined
def weighted_sum(weights: Floats, action: int, indices: Ints, levels: Floats) -> float:
    """Q(x, action), from the features that are active at x."""
    total = 0.0
    for k in range(len(indices)):  # Unsigned indices spare numba a test for negative ones.
        total += weights[np.uint64(indices[k]), np.uint64(action)] * levels[k]
    return total


@hot_loop
def _activate_again(basis: Basis, point: Floats, indices: Ints, levels: Floats) -> None:
    """A real call: inlined wherever a state is read, it would slow down compiling."""
    basis.activate(point, indices, levels)


@kernel
class Sightings(NamedTuple):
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

    def admit(self, observation: Array) -> int:
        number: int = self.total[0]
        point, slot = self.points[number & (len(self.points) - 1)], number & (len(self.owners) - 1)
        for axis in range(len(point)):
            point[axis] = observation[axis]
        self.basis.activate(point, self.indices[slot], self.levels[slot])
        self.owners[slot], self.total[0] = number, number + 1
        return number

    def slot_of(self, state: int) -> int:
        """The row of `indices` and `levels` that holds a state's features."""
        slot = state & (len(self.owners) - 1)
        if self.owners[slot] != state:
            self.owners[slot] = state
            point = self.points[state & (len(self.points) - 1)]
            _activate_again(self.basis, point, self.indices[slot], self.levels[slot])
        return slot


def allocate_sightings(
    memory: Memory, basis: Basis, dims: int, replayed_steps: int, traced_steps: int
) -> Sightings:
    """Room for every observation that replay or a trace may still refer to."""
    # A step has two observations of its own if it is a whole episode.
    kept = 1 << (2 * replayed_steps + traced_steps + 2).bit_length()
    cached = 1 << min(traced_steps + 1, max(1, 2**20 // basis.n_active)).bit_length()
    return Sightings(
        basis,
        memory.array("n_observations", 1, np.int64, below=2**62),
        memory.array("observations", (kept, dims)),
        np.full(cached, -1),
        np.zeros((cached, basis.n_active), np.int64),
        np.zeros((cached, basis.n_active)),
    )


@kernel
class LinearValues(NamedTuple):
    seen: Sightings
    weights: Floats  # (features, actions), so that one feature's weights lie together
    step_size: Ramp
    normalized: bool  # whether β is the step size over ‖φ‖²
    plausible: float  # the largest credible TD error, in units of the largest reward
    largest_reward: Floats
    diverged: Ints
    scratch: Floats

    def encode(self, observation: Array) -> int:
        return self.seen.admit(observation)

    def row(self, state: int) -> Floats:
        slot = self.seen.slot_of(state)
        indices, levels = self.seen.indices[slot], self.seen.levels[slot]
        for action in range(len(self.scratch)):
            self.scratch[action] = weighted_sum(self.weights, action, indices, levels)
        return self.scratch

    def move_toward(self, step: Experience, target: float) -> float:
        slot = self.seen.slot_of(step.state)
        indices, levels = self.seen.indices[slot], self.seen.levels[slot]
        error = target - weighted_sum(self.weights, step.action, indices, levels)
        self.largest_reward[0] = max(self.largest_reward[0], abs(step.reward))
        if not abs(error) <= self.plausible * self.largest_reward[0]:
            self.diverged[0] = 1
        self.credit(step.state, step.action, error, step.time)
        return error

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        if self.diverged[0]:  # The weights stay finite until the agent stops the run.
            return
        slot = self.seen.slot_of(state)
        indices, levels = self.seen.indices[slot], self.seen.levels[slot]
        change = self.step_size.at(time) * error
        if self.normalized:
            square = 0.0
            for k in range(len(levels)):
                square += levels[k] * levels[k]
            change /= square
        for k in range(len(indices)):
            self.weights[np.uint64(indices[k]), np.uint64(action)] += change * levels[k]
