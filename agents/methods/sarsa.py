"""Sarsa (Rummery and Niranjan, 1994)."""

from typing import NamedTuple

from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.agents.values.tabular import TabularAgent
from bellgym.core.jit import kernel


@kernel
class SarsaRule(NamedTuple):
    gamma: float

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future, next_action = 0.0, UNDECIDED
        if not step.terminated:
            q = values.row(step.next_state)
            next_action = policy.choose(q, step.next_state, step.time)
            future = q[next_action]
        return Update(values.move_toward(step, step.reward + self.gamma * future), next_action)


class Sarsa(TabularAgent):
    """Q(s, a) ← Q(s, a) + β·(r + γ·Q(s′, a′) − Q(s, a)), where a′ is the action then taken.

    It learns the values of the policy that it follows, exploration included, so it nears Q* only
    as exploration fades. `trace_decay` gives Sarsa(λ).
    """

    traces = "always"

    def update_rule(self) -> Rule:
        return SarsaRule(self.gamma)
