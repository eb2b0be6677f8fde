"""The compiled world of a finite task."""

from typing import NamedTuple

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random, uniform
from bellgym.core.world import Outcome
from bellgym.planning.transitions import Dynamics


@kernel
class FiniteWorld(NamedTuple):
    dynamics: Dynamics
    starts: Ints
    cumulative: Floats  # of the starts' probabilities
    states: Ints
    rngs: Random

    def reset(self, i: int) -> None:
        low, high = 0, len(self.starts) - 1
        draw = uniform(self.rngs[i]) if high else 0.0
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.cumulative[middle] <= draw else (low, middle)
        self.states[i] = self.starts[low]

    def step(self, i: int, action: int) -> Outcome:
        self.states[i], reward, ending = self.dynamics.sample(self.state(i), action, self.rngs[i])
        return Outcome(reward, ending)

    def state(self, i: int) -> int:
        state: int = self.states[i]
        return state

    def observe(self, i: int) -> int:
        return self.state(i)
