"""TD(0) prediction (Sutton, 1988)."""

from typing import NamedTuple

from bellgym.agents.bases.predictor import Predictor
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.core.jit import kernel


@kernel
class TDPredictionRule(NamedTuple):
    gamma: float

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future = 0.0 if step.terminated else values.row(step.next_state)[0]
        target = step.reward + self.gamma * future
        return Update(values.move_toward(step_from(step.state, 0, step), target), UNDECIDED)


class TDPrediction(Predictor):
    """V(s) ← V(s) + β·(r + γ·V(s′) − V(s)), while it follows the given policy.

    On a table it learns V^π if β decreases suitably. On features it is semi-gradient TD(0), and
    settles at the TD fixed point. The arguments are `Predictor`'s.

    Example:
        >>> from bellgym.agents import TDPrediction
        >>> predictor = TDPrediction("GridWorld-v0", "optimal", gamma=1, seed=0).learn(1000)
        >>> float(predictor.v[0])
        100.0
    """

    def update_rule(self) -> Rule:
        return TDPredictionRule(self.gamma)
