"""Gradient TD: TDC and GTD2 (Sutton and others, 2009; Sutton and Barto, section 11.7)."""

from typing import Any, NamedTuple

from bellgym.agents.bases.predictor import Predictor, next_value
from bellgym.agents.parts.importance import Importance
from bellgym.agents.parts.step_sizes import Kesten, LearningRate, Normalized, VisitDecay
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class GradientTDRule(NamedTuple):
    gamma: float
    importance: Importance
    is_tdc: bool
    errors: Values  # e(s) = uᵀφ(s), which estimates the mean of δ

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        here, ratio = step_from(step.state, 0, step), self.importance.ratio()
        error = step.reward + self.gamma * next_value(values, step) - values.row(step.state)[0]
        if ratio > 0:
            expected = self.errors.row(step.state)[0]
            values.note_error(here, error)
            ratio = self.importance.tempered(values, here, ratio)
            self.errors.note_error(here, error - expected)
            self.errors.credit(step.state, 0, ratio * (error - expected), step.time)
            values.credit(step.state, 0, ratio * (error if self.is_tdc else expected), step.time)
            if not step.terminated:
                values.credit(step.next_state, 0, -ratio * self.gamma * expected, step.time)
        return Update(error, UNDECIDED)


class GradientTD(Predictor):
    """Descends the projected Bellman error, and so finds the TD fixed point even off policy.

    Second weights u learn the mean TD error e = uᵀφ, by u ← u + β·ρ·(δ − e)·φ. TDC then makes the
    update w ← w + α·ρ·(δ·φ − γ·e·φ′), and GTD2 makes w ← w + α·ρ·e·(φ − γ·φ′). The other arguments
    are `Predictor`'s.

    Args:
        learning_rate: α. Off policy on features the default is `VisitDecay(0.6)`. Otherwise it is
            `Kesten(100)` on numbered states.
        variant: "tdc" or "gtd2".
        error_rate: β. By default `VisitDecay(0.51)` in the first case, or `Normalized(0.003)`.

    Example:
        >>> from bellgym.agents import GradientTD
        >>> predictor = GradientTD("RandomWalk-v0", gamma=1, seed=0).learn(1_000_000)
        >>> (6 * predictor.v[1:-1]).round()
        array([1., 2., 3., 4., 5.])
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
        variant: str = "tdc",
        error_rate: LearningRate | None = None,
    ) -> None:
        shared = env, policy, gamma, learning_rate, seed
        super().__init__(*shared, features=features, behavior_policy=behavior_policy)
        self.variant = checks.keyword("variant", variant, ["tdc", "gtd2"])
        self.error_rate = error_rate

    @property
    def _td_may_diverge(self) -> bool:
        return self.features is not None and self.behavior_policy is not None

    def default_rate(self) -> LearningRate | None:
        if self._td_may_diverge:
            return VisitDecay(0.6)
        return None if self.n_states is None else Kesten(100.0 * self.representation.most_active)

    def update_rule(self) -> Rule:
        # Where TD itself is safe, a slow e keeps TDC almost as quick as TD.
        default = VisitDecay(0.51) if self._td_may_diverge else Normalized(0.003)
        rate = default if self.error_rate is None else self.error_rate
        errors = self.new_values("errors", rate, per_action=False)
        return GradientTDRule(self.gamma, self.importance, self.variant == "tdc", errors)
