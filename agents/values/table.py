"""A table of values, with a row for each state."""

import math
from typing import NamedTuple

import numpy as np

from bellgym.agents.parts.step_sizes import StepSizes
from bellgym.agents.protocols import Experience
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel


@kernel
class Table(NamedTuple):
    q: Floats
    steps: StepSizes

    def encode(self, observation: int) -> int:
        return observation

    def row(self, state: int) -> Floats:
        row: Floats = self.q[np.uint64(state)]  # Unsigned indices are quicker.
        return row

    def move_toward(self, step: Experience, target: float) -> float:
        value: float = self.q[np.uint64(step.state), np.uint64(step.action)]
        if value == -math.inf:  # Replay or planning has met an action that is no longer legal.
            return 0.0
        if self.steps.record(step.state, step.action, target - value):
            self.credit(step.state, step.action, target - value, step.time)
        return target - value

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        self.add(state, action, self.steps.size(state, action, time) * error)

    def n_active(self, state: int) -> int:
        return 1

    def feature(self, state: int, k: int) -> tuple[int, float]:
        return state, 1.0

    def weight(self, index: int, action: int) -> float:
        return float(self.q[index, action])

    def add(self, index: int, action: int, change: float) -> None:
        self.q[np.uint64(index), np.uint64(action)] += change

    def note_error(self, step: Experience, error: float) -> None:
        self.steps.record(step.state, step.action, error)

    def step_size(self, state: int, k: int, action: int, time: int) -> float:
        return self.steps.size(state, action, time)
