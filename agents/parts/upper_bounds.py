"""The kernels that take the action whose value has the highest upper bound."""

import math
from typing import NamedTuple

from bellgym.agents.protocols import Experience, Policy, highest
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel

_REACH = 0.9  # the share of a bonus that is passed back to the step before
_PATIENCE = 10  # What is passed back is averaged over about the last tenth of the tries.


@kernel
class UCBPolicy(NamedTuple):
    c: float
    visits: Ints
    greedy: Policy
    scratch: Floats

    def bounds(self, q: Floats, state: int, c: float) -> Floats:
        visits, t = self.visits[state], 1
        for action in range(len(q)):
            t += visits[action]
        log_t = math.log(t)
        for action in range(len(q)):
            bonus = c * math.sqrt(log_t / visits[action]) if visits[action] > 0 else math.inf
            self.scratch[action] = q[action] + bonus if q[action] > -math.inf else -math.inf
        return self.scratch

    def choose(self, q: Floats, state: int, time: int) -> int:
        return self.greedy.choose(self.bounds(q, state, self.c), state, time)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        return self.greedy.probabilities(self.bounds(q, state, self.c), state, time)

    def note(self, step: Experience) -> None:
        self.visits[step.state, step.action] += 1


@kernel
class IntervalPolicy(NamedTuple):
    """UCB in units of the rewards, plus a learned share of the bonuses that lie ahead."""

    ucb: UCBPolicy
    largest_reward: Floats
    onward: Floats  # (S, A) that share
    hopes: Floats  # (S,) how far the highest bound was above the highest value, at the last visit

    def unit(self) -> float:
        return self.ucb.c * max(1.0, float(self.largest_reward[0]))

    def bounds(self, q: Floats, state: int) -> Floats:
        bounds = self.ucb.bounds(q, state, self.unit())
        for action in range(len(q)):
            bounds[action] += self.onward[state, action]
        return bounds

    def choose(self, q: Floats, state: int, time: int) -> int:
        bounds = self.bounds(q, state)
        self.hopes[state] = highest(bounds) - highest(q)
        return self.ucb.greedy.choose(bounds, state, time)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        return self.ucb.greedy.probabilities(self.bounds(q, state), state, time)

    def note(self, step: Experience) -> None:
        self.ucb.note(step)
        self.largest_reward[0] = max(self.largest_reward[0], abs(step.reward))
        if step.terminated and step.age == 0:  # As with a bandit, nothing lies ahead.
            hope = 0.0
        else:  # An ending counts as staying put, or the agent would shun every goal.
            hope = self.hopes[step.state if step.terminated else step.next_state]
        pair = step.state, step.action
        error = _REACH * min(hope, self.unit() / (1 - _REACH)) - self.onward[pair]
        self.onward[pair] += (_PATIENCE + 1) / (_PATIENCE + self.ucb.visits[pair]) * error
