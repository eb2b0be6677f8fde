"""Expected Sarsa (John, 1994; van Seijen and others, 2009)."""

from typing import NamedTuple

from bellgym.agents.bases.tabular import TabularAgent
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.core.jit import kernel


@kernel
class ExpectedSarsaRule(NamedTuple):
    gamma: float

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future = 0.0
        if not step.terminated:
            q = values.row(step.next_state)
            chances = policy.probabilities(q, step.next_state, step.time)
            for action in range(len(q)):
                future += chances[action] * q[action] if chances[action] > 0 else 0.0
        return Update(values.move_toward(step, step.reward + self.gamma * future), UNDECIDED)


class ExpectedSarsa(TabularAgent):
    """Q(s, a) ← Q(s, a) + β·(r + γ·Σ π(a′ | s′)·Q(s′, a′) − Q(s, a)).

    It learns what Sarsa does, without the noise of drawing a′. The arguments are
    `TabularAgent`'s.
    """

    def update_rule(self) -> Rule:
        return ExpectedSarsaRule(self.gamma)
