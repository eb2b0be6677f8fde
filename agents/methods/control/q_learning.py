"""Q-learning (Watkins, 1989)."""

from typing import NamedTuple

from bellgym.agents.bases.linear import LinearAgent
from bellgym.agents.bases.tabular import TabularAgent
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, highest
from bellgym.core.jit import kernel


@kernel
class QLearningRule(NamedTuple):
    gamma: float

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future = 0.0 if step.terminated else highest(values.row(step.next_state))
        return Update(values.move_toward(step, step.reward + self.gamma * future), UNDECIDED)


class QLearning(TabularAgent):
    """Q(s, a) ← Q(s, a) + β·(r + γ·max Q(s′, ·) − Q(s, a)).

    It learns Q* whatever it does, if it keeps trying every action and β decreases suitably. In a
    deterministic world β = 1 will do. `trace_decay` gives Watkins's Q(λ).

    The arguments are `TabularAgent`'s.

    Example:
        >>> from bellgym.agents import QLearning
        >>> agent = QLearning("GridWorld-v0", seed=0).learn(100_000)
        >>> float(agent.q.max())
        100.0
    """

    traces = "until exploring"

    def update_rule(self) -> Rule:
        return QLearningRule(self.gamma)


class LinearQ(LinearAgent):
    """Q-learning on features. The arguments are `LinearAgent`'s.

    Example:
        >>> from bellgym.agents import LinearQ
        >>> LinearQ("CartPole-v1", seed=0).learn(100).q_values([0, 0, 0, 0]).shape
        (2,)
    """

    traces = "until exploring"

    def update_rule(self) -> Rule:
        return QLearningRule(self.gamma)
