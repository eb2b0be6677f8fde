"""Expected Sarsa (John, 1994; van Seijen and others, 2009)."""

from typing import NamedTuple

from bellgym.agents.bases.n_step import NStepAgent, NStepLinearAgent, NStepTabularAgent
from bellgym.agents.methods.control.tree_backup import TreeBackupRule
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.core.jit import inlined, kernel


@inlined
def expected_future(values: Values, policy: Policy, step: Experience) -> float:
    """Σ π(a′ | s′)·Q(s′, a′), or 0 after a terminal step."""
    future = 0.0
    if not step.terminated:
        q = values.row(step.next_state)
        chances = policy.probabilities(q, step.next_state, step.time)
        for action in range(len(q)):
            future += chances[action] * q[action] if chances[action] > 0 else 0.0
    return future


@kernel
class ExpectedSarsaRule(NamedTuple):
    gamma: float

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future = expected_future(values, policy, step)
        return Update(values.move_toward(step, step.reward + self.gamma * future), UNDECIDED)


class ExpectedSarsaVariants(NStepAgent):
    """The choice between one step and n."""

    def update_rule(self) -> Rule:
        if self.n_steps > 1:
            return TreeBackupRule(self.gamma, False, self.latest_steps())
        return ExpectedSarsaRule(self.gamma)


class ExpectedSarsa(ExpectedSarsaVariants, NStepTabularAgent):
    """Q(s, a) ← Q(s, a) + α·(r + γ·Σ π(a′ | s′)·Q(s′, a′) − Q(s, a)).

    It learns what Sarsa does, without the noise of drawing a′. `n_steps` gives tree backup for the
    policy that it follows. The other arguments are `TabularAgent`'s.
    """


class LinearExpectedSarsa(ExpectedSarsaVariants, NStepLinearAgent):
    """Expected Sarsa on features. The arguments are `LinearAgent`'s, and `n_steps`."""
