"""Double Q-learning (van Hasselt, 2010)."""

from typing import NamedTuple

import numpy as np

from bellgym.agents.bases.tabular import TabularAgent
from bellgym.agents.parts.exploring_policies import draw_from
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, highest
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.random import Random, uniform


@kernel
class TwoTables(NamedTuple):
    """The agent acts on the mean of two tables."""

    first: Values
    second: Values
    scratch: Floats

    def encode(self, observation: int) -> int:
        return observation

    def row(self, state: int) -> Floats:
        first, second = self.first.row(state), self.second.row(state)
        for action in range(len(self.scratch)):
            self.scratch[action] = (first[action] + second[action]) / 2
        return self.scratch


@kernel
class DoubleQRule(NamedTuple):
    gamma: float
    rng: Random

    def update(self, values: TwoTables, policy: Policy, step: Experience) -> Update:
        learner, judge = values.first, values.second
        if uniform(self.rng) < 0.5:
            learner, judge = judge, learner
        future = 0.0
        if not step.terminated:
            q = learner.row(step.next_state)
            future = judge.row(step.next_state)[draw_from(q, highest(q), self.rng)]
        return Update(learner.move_toward(step, step.reward + self.gamma * future), UNDECIDED)


class DoubleQ(TabularAgent):
    """Q₁(s, a) moves toward r + γ·Q₂(s′, argmax Q₁(s′, ·)), or the reverse, at the toss of a coin.

    One table picks the action and the other values it, so noise no longer biases the maximum
    upward. `q` is their mean, which cannot be written to; `agent.q = values` sets both tables.

    The arguments are `TabularAgent`'s.
    """

    def value_store(self) -> Values:
        first = self.new_values("q", self.learning_rate, initial=self.initial_q)
        second = self.new_values("q2", self.learning_rate, initial=self.initial_q)
        return TwoTables(first, second, np.zeros(self.n_actions))  # type: ignore[return-value]

    def update_rule(self) -> Rule:
        return DoubleQRule(self.gamma, self.memory.random("coin_rng"))
