"""TD(λ) and true online TD(λ) (Sutton and Barto, sections 12.2, 12.5 and 12.9)."""

from typing import NamedTuple

from bellgym.agents.bases.predictor import next_value
from bellgym.agents.parts.importance import Importance, share_moved
from bellgym.agents.parts.weight_traces import DutchTraces, WeightTraces
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Update, Values, step_from
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel


@kernel
class TDLambdaRule(NamedTuple):
    """z ← ρ·(γλ·z + α·φ), and then w ← w + δ·z."""

    gamma: float
    decay: float
    importance: Importance
    z: WeightTraces
    is_limited: bool  # whether no value may move by more than δ
    reach: Floats  # a bound on the multiple of δ by which z moves any value

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        error = step.reward + self.gamma * next_value(values, step) - values.row(step.state)[0]
        ratio, decay = self.importance.ratio(), self.decay if step.age else 0.0
        self.z.shrink(ratio * decay)
        if ratio > 0:
            values.note_error(step_from(step.state, 0, step), error)
            self.z.add(values, step.state, 0, step.time, ratio)
        self.z.credit(values, error / self.excess(values, step, ratio, decay))
        return Update(error, UNDECIDED)

    def excess(self, values: Values, step: Experience, ratio: float, decay: float) -> float:
        if not self.is_limited:
            return 1.0
        share = share_moved(values, step.state, 0, step.time)
        self.reach[0] = ratio * (decay * self.reach[0] + share)
        return float(max(1.0, self.reach[0]))


@kernel
class TrueOnlineTDRule(NamedTuple):
    gamma: float
    traces: DutchTraces

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        value, future = values.row(step.state)[0], next_value(values, step)
        error = step.reward + self.gamma * future - value
        self.traces.learn(values, step_from(step.state, 0, step), value, error, future)
        return Update(error, UNDECIDED)
