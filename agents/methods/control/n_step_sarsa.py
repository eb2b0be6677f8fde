"""n-step Sarsa (Sutton and Barto, section 7.2)."""

from typing import NamedTuple

from bellgym.agents.parts.episodes import REWARD
from bellgym.agents.parts.latest_steps import LatestSteps
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Update, Values
from bellgym.core.jit import kernel


@kernel
class NStepSarsaRule(NamedTuple):
    """Q(S_τ, A_τ) moves toward R_τ+1 + γ·R_τ+2 + … + γⁿ·Q(S_τ+n, A_τ+n)."""

    gamma: float
    latest: LatestSteps

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.latest.add(step)
        error, next_action = 0.0, UNDECIDED
        if not step.terminated:
            next_action = policy.choose(values.row(step.next_state), step.next_state, step.time)
        for tau in range(self.latest.first_due(step), self.latest.last_due(step) + 1):
            target = 0.0 if step.terminated else values.row(step.next_state)[next_action]
            for t in range(step.age, tau - 1, -1):
                target = self.latest.row(t)[REWARD] + self.gamma * target
            error = values.move_toward(self.latest.pair(tau, step), target)
        return Update(error, next_action)
