"""Q-learning (Watkins, 1989)."""

from typing import NamedTuple

from bellgym.agents.bases.n_step import NStepAgent, NStepLinearAgent, NStepTabularAgent
from bellgym.agents.methods.control.tree_backup import TreeBackupRule
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, highest
from bellgym.core.jit import kernel


@kernel
class QLearningRule(NamedTuple):
    gamma: float

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future = 0.0 if step.terminated else highest(values.row(step.next_state))
        return Update(values.move_toward(step, step.reward + self.gamma * future), UNDECIDED)


class QLearningVariants(NStepAgent):
    """The choice between one step, n steps and traces."""

    traces = "until exploring"

    def update_rule(self) -> Rule:
        if self.n_steps > 1:
            return TreeBackupRule(self.gamma, True, self.latest_steps())
        return QLearningRule(self.gamma)


class QLearning(QLearningVariants, NStepTabularAgent):
    """Q(s, a) ← Q(s, a) + α·(r + γ·max Q(s′, ·) − Q(s, a)).

    It learns Q* whatever it does, if it keeps trying every action and α decreases suitably. In a
    deterministic world α = 1 will do. `trace_decay` gives Watkins's Q(λ), and `n_steps` gives tree
    backup for the greedy policy. The other arguments are `TabularAgent`'s.

    Example:
        >>> from bellgym.agents import QLearning
        >>> agent = QLearning("GridWorld-v0", seed=0).learn(100_000)
        >>> float(agent.q.max())
        100.0
    """


class LinearQ(QLearningVariants, NStepLinearAgent):
    """Q-learning on features. The arguments are `LinearAgent`'s, and `n_steps`.

    Example:
        >>> from bellgym.agents import LinearQ
        >>> LinearQ("CartPole-v1", seed=0).learn(100).q_values([0, 0, 0, 0]).shape
        (2,)
    """
