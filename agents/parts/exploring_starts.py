"""Exploring starts (Sutton and Barto, section 5.3). The env chooses the state."""

from typing import NamedTuple

from bellgym.agents.parts.exploring_policies import ANY_LEGAL, draw_from
from bellgym.agents.protocols import Experience, Policy
from bellgym.agents.runtime.memory import Memory
from bellgym.core.arrays import Bools, Floats
from bellgym.core.jit import kernel
from bellgym.core.random import Random


@kernel
class ExploringStarts(NamedTuple):
    """Any legal action at the start of an episode, and then the inner policy."""

    inner: Policy
    is_under_way: Bools
    rng: Random

    def choose(self, q: Floats, state: int, time: int) -> int:
        if self.is_under_way[0]:
            return self.inner.choose(q, state, time)
        return draw_from(q, ANY_LEGAL, self.rng)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        return self.inner.probabilities(q, state, time)

    def note(self, step: Experience) -> None:
        self.is_under_way[0] = not (step.terminated or step.truncated)
        self.inner.note(step)


def with_exploring_starts(policy: Policy, memory: Memory) -> Policy:
    is_under_way = memory.scratch("is_under_way", 1, bool)
    return ExploringStarts(policy, is_under_way, memory.random("start_rng"))
