"""Stored experiences, for replay and for planning."""

from typing import NamedTuple

import numpy as np

from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel


@kernel
class Experiences(NamedTuple):
    steps: Ints  # (capacity, 4): state, action, next state, terminated
    rewards: Floats

    def put(self, slot: int, step: Experience) -> None:
        row = self.steps[slot]
        row[0], row[1], row[2], row[3] = step.state, step.action, step.next_state, step.terminated
        self.rewards[slot] = step.reward

    def recall(self, slot: int, time: int) -> Experience:
        row = self.steps[slot]
        return Experience(row[0], row[1], self.rewards[slot], row[2], row[3] != 0, False, 0, time)


def allocate_experiences(
    memory: Memory, name: str, capacity: int, n_states: int | None, n_actions: int
) -> Experiences:
    limits = (n_states or 2**62, n_actions, n_states or 2**62, 2)
    steps = memory.array(f"{name}_steps", (capacity, 4), np.int64, valid=indices_below(limits))
    return Experiences(steps, memory.array(f"{name}_rewards", capacity, valid=np.isfinite))
