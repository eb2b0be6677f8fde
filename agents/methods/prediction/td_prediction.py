"""TD prediction (Sutton, 1988; Sutton and Barto, sections 6.1 and 9.3)."""

from typing import Any, NamedTuple

from bellgym.agents.bases.predictor import Predictor, next_value
from bellgym.agents.methods.prediction.lambda_return import LambdaReturnRule
from bellgym.agents.methods.prediction.n_step_td import NStepTDRule
from bellgym.agents.methods.prediction.td_lambda import TDLambdaRule, TrueOnlineTDRule
from bellgym.agents.parts.episodes import episode_capacity, kept_episode
from bellgym.agents.parts.importance import Importance
from bellgym.agents.parts.latest_steps import latest_steps
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.parts.weight_traces import dutch_traces, weight_traces
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class TDPredictionRule(NamedTuple):
    gamma: float
    importance: Importance

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        target = step.reward + self.gamma * next_value(values, step)
        here, ratio = step_from(step.state, 0, step), self.importance.ratio()
        return Update(self.importance.move_toward(values, here, target, ratio), UNDECIDED)


class TDPrediction(Predictor):
    """V(s) ← V(s) + α·ρ·(r + γ·V(s′) − V(s)), where ρ = π(a | s) / b(a | s) is 1 on policy.

    On a table it learns V^π if α decreases suitably. On features it is semi-gradient TD, which
    settles at the TD fixed point on policy, and may diverge off policy. The other arguments are
    `Predictor`'s.

    Args:
        n_steps: How many rewards the target sums before it uses V.
        trace_decay: λ, for TD(λ) with accumulating traces.
        true_online: Use dutch traces, which give exactly the online λ-return algorithm.
        offline: Wait for each episode's end, and then move each V(S_t) toward its λ-return.

    Example:
        >>> from bellgym.agents import TDPrediction
        >>> predictor = TDPrediction("GridWorld-v0", "optimal", gamma=1, seed=0).learn(1000)
        >>> float(predictor.v[0])
        100.0
    """

    def __init__(
        self,
        env: Env | str,
        policy: Any = "random",
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        behavior_policy: Any = None,
        n_steps: int = 1,
        trace_decay: float = 0.0,
        true_online: bool = False,
        offline: bool = False,
    ) -> None:
        shared = env, policy, gamma, learning_rate, seed
        super().__init__(*shared, features=features, behavior_policy=behavior_policy)
        self.n_steps = checks.integer("n_steps", n_steps, 1, 10**6)
        self.trace_decay = checks.number("trace_decay", trace_decay, 0, 1)
        self.true_online = checks.flag("true_online", true_online)
        self.offline = checks.flag("offline", offline)
        if self.true_online and self.offline:
            raise ValueError("true_online and offline are two forms of the λ-return. Use one.")
        is_forward_view = self.true_online or self.offline
        if self.n_steps > 1 and (self.trace_decay or is_forward_view):
            raise ValueError("n_steps and traces are two ways to look ahead. Use one of them.")
        if is_forward_view and behavior_policy is not None:
            raise ValueError(
                "true_online and offline learn from the λ-return of the policy that is followed, "
                "so they cannot take a behavior_policy. Use trace_decay alone."
            )

    @property
    def looks_back(self) -> int:
        return max(
            super().looks_back, self.n_steps - 1, self.offline * episode_capacity(self.memory)
        )

    def update_rule(self) -> Rule:
        gamma, memory, decay = self.gamma, self.memory, self.gamma * self.trace_decay
        if self.offline:
            return LambdaReturnRule(gamma, self.trace_decay, kept_episode(memory))
        if self.true_online:
            return TrueOnlineTDRule(gamma, dutch_traces(memory, self.representation, 1, decay))
        if self.trace_decay:
            z = weight_traces(memory, "traces", self.representation, 1)
            is_limited, reach = self.learning_rate is None, memory.scratch("trace_reach", 1)
            return TDLambdaRule(gamma, decay, self.importance, z, is_limited, reach)
        if self.n_steps > 1:
            return NStepTDRule(gamma, self.importance, latest_steps(memory, self.n_steps))
        return TDPredictionRule(gamma, self.importance)
