"""Monte Carlo prediction (Sutton and Barto, sections 5.1, 5.5, 5.6 and 9.3)."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from bellgym.agents.bases.predictor import Predictor, next_value
from bellgym.agents.parts.episodes import (
    NOTE,
    Episode,
    FirstVisits,
    episode_capacity,
    first_visits,
    kept_episode,
)
from bellgym.agents.parts.importance import Importance
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class MonteCarloPredictionRule(NamedTuple):
    gamma: float
    importance: Importance
    is_weighted: bool
    episode: Episode  # Each step's NOTE is ρ_t, and then W_t = ρ_t·ρ_t+1·…
    visits: FirstVisits
    counts: Floats  # C(s), for sample averages; empty if there is a step size

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.episode.add(step)[NOTE] = self.importance.ratio()
        self.visits.note(self.episode, step)
        if step.terminated or step.truncated:
            self.episode.sum_rewards(self.gamma, next_value(values, step))
            for t in range(step.age, 0, -1):
                self.episode.row(t - 1)[NOTE] *= self.episode.row(t)[NOTE]
            for t in range(step.age + 1):
                state, _, total = self.episode.step(t)
                if self.visits.is_first(state, 0, t):
                    self.learn(values, step_from(state, 0, step), total, self.episode.row(t)[NOTE])
        return Update(0.0, UNDECIDED)

    def learn(self, values: Values, visit: Experience, total: float, ratio: float) -> None:
        """W weighs the return G in the weighted form, and scales it in the ordinary one."""
        target, weight = (total, ratio) if self.is_weighted else (ratio * total, 1.0)
        if not len(self.counts):
            self.importance.move_toward(values, visit, target, weight)
        elif weight > 0:
            self.counts[visit.state] += weight
            error = target - values.weight(visit.state, 0)
            values.add(visit.state, 0, weight / self.counts[visit.state] * error)


class MonteCarloPrediction(Predictor):
    """After each episode, V(S_t) moves toward the return G_t that followed.

    A table holds the average of the returns, unless a `learning_rate` is given. On features it is
    gradient Monte Carlo, which finds the weights with the least squared error over the visits. If
    a time limit ends an episode, V stands in for the rest of the return. The other arguments are
    `Predictor`'s.

    Args:
        first_visit: Whether only a state's first visit in each episode counts. As in the book, the
            default is True on a table, and False on features.
        importance_sampling: Off policy, each return has the product W of the ratios that follow.
            "weighted" estimates ΣW·G / ΣW. "ordinary" estimates ΣW·G / n, which has no bias but
            varies far more.

    Example:
        >>> from bellgym.agents import MonteCarloPrediction
        >>> predictor = MonteCarloPrediction("RandomWalk-v0", gamma=1, seed=0).learn(1_000_000)
        >>> (6 * predictor.v[1:-1]).round(1)
        array([1., 2., 3., 4., 5.])
    """

    refused_settings: ClassVar[dict[str, str]] = Predictor.refused_settings | dict.fromkeys(
        ["n_steps", "trace_decay", "true_online"], "it waits for the whole return. See TDPrediction"
    )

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
        first_visit: bool | None = None,
        importance_sampling: str = "weighted",
    ) -> None:
        shared = env, policy, gamma, learning_rate, seed
        super().__init__(*shared, features=features, behavior_policy=behavior_policy)
        first_visit = self.features is None if first_visit is None else first_visit
        self.first_visit = checks.flag("first_visit", first_visit)
        if self.first_visit and self.n_states is None:
            raise ValueError("first_visit needs numbered states, to know when one comes up again.")
        kinds = "weighted", "ordinary"
        self.importance_sampling = checks.keyword("importance_sampling", importance_sampling, kinds)

    @property
    def looks_back(self) -> int:
        return episode_capacity(self.memory)

    def update_rule(self) -> Rule:
        memory, n_counts = self.memory, self.n_states if self.features is None else 0
        counts = memory.array("return_counts", n_counts, valid=np.isfinite)
        return MonteCarloPredictionRule(
            self.gamma,
            self.importance,
            self.importance_sampling == "weighted",
            kept_episode(memory),
            first_visits(memory, self.n_states if self.first_visit else None, 1),
            counts if self.learning_rate is None else counts[:0],
        )
