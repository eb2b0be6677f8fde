"""Experience replay of whole paths, backwards (Lin, 1992)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bellgym.agents.parts.experiences import Experiences, allocate_experiences
from bellgym.agents.parts.settings import Part
from bellgym.agents.protocols import Experience, Policy, Rule, Update, Values
from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.core.jit import kernel


@kernel
class Replaying(NamedTuple):
    """Paths lie end to end in a ring, so going backwards through it replays each from its end."""

    inner: Rule
    plain: Rule
    updates_per_step: int
    passes: int
    ring: Experiences
    counts: Ints  # experiences ever stored; and which older one was replayed last

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        update = self.inner.update(values, policy, step)
        capacity = len(self.ring.rewards)
        self.ring.put(self.counts[0] % capacity, step)
        self.counts[0] += 1
        path_length = step.age % capacity + 1
        if step.terminated or step.truncated or path_length == capacity:
            self.rehearse(values, policy, path_length, step.time)
        return update

    def rehearse(self, values: Values, policy: Policy, path_length: int, time: int) -> None:
        capacity, end = len(self.ring.rewards), self.counts[0]
        oldest, cursor = max(0, end - capacity), end
        for done in range(min(path_length * self.updates_per_step, (end - oldest) * self.passes)):
            if done == path_length and oldest < self.counts[1] < cursor:
                cursor = self.counts[1]  # The new path is done: go on where the budget last ended.
            cursor = cursor - 1 if cursor > oldest else end - 1
            self.plain.update(values, policy, self.ring.recall(cursor % capacity, time))
        self.counts[1] = cursor


@dataclass(frozen=True)
class Replay(Part):
    """After each episode, replay its path from the last step to the first, then the older paths.

    An on-policy rule does not reuse the stored next action, which an older policy chose. Sarsa
    draws a′ afresh and Expected Sarsa averages over today's policy, so both stay on-policy.

    Args:
        capacity: How many of the latest steps are kept.
        updates_per_step: The budget of replayed updates for each real step. When it runs out,
            the next replay goes on from there.
        passes: The most passes over all stored paths after one episode.
    """

    capacity: int = 100_000
    updates_per_step: int = 16
    passes: int = 1

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            checks.integer(name, value, 1, 10**9)

    def around(
        self, rule: Rule, plain: Rule, memory: Memory, n_states: int | None, n_actions: int
    ) -> Rule:
        ring = allocate_experiences(memory, "replay", int(self.capacity), n_states, n_actions)
        counts = memory.array("replay_counts", 2, np.int64, valid=indices_below(2**62))
        return Replaying(rule, plain, int(self.updates_per_step), int(self.passes), ring, counts)


def replay_of(replay: Replay | bool | None) -> Replay | None:
    """What an agent's `replay` argument asks for."""
    if replay is None or isinstance(replay, Replay):
        return replay
    return Replay() if checks.flag("replay", replay) else None
