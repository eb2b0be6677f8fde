"""n-step TD prediction (Sutton and Barto, sections 7.1, 7.3 and 9.4)."""

from typing import NamedTuple

from bellgym.agents.bases.predictor import next_value
from bellgym.agents.parts.episodes import NOTE, REWARD
from bellgym.agents.parts.importance import Importance
from bellgym.agents.parts.latest_steps import LatestSteps
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Update, Values, step_from
from bellgym.core.jit import kernel


@kernel
class NStepTDRule(NamedTuple):
    """V(S_τ) moves toward R_τ+1 + γ·R_τ+2 + … + γⁿ·V(S_τ+n), by α times the n ratios' product."""

    gamma: float
    importance: Importance
    latest: LatestSteps

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.latest.add(step)[NOTE], error = self.importance.ratio(), 0.0
        for tau in range(self.latest.first_due(step), self.latest.last_due(step) + 1):
            target, ratio = next_value(values, step), 1.0
            for t in range(step.age, tau - 1, -1):
                target = self.latest.row(t)[REWARD] + self.gamma * target
                ratio *= self.latest.row(t)[NOTE]
            earlier = step_from(self.latest.step(tau)[0], 0, step)
            error = self.importance.move_toward(values, earlier, target, ratio)
        return Update(error, UNDECIDED)
