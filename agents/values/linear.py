"""Q-learning and Sarsa with linear function approximation."""

from typing import Any

import numpy as np

from bellgym.agents.methods.q_learning import QLearning, QLearningRule
from bellgym.agents.methods.sarsa import Sarsa, SarsaRule
from bellgym.agents.parts.exploration import EpsilonGreedy, Exploration
from bellgym.agents.parts.replay import Replay, replay_of
from bellgym.agents.parts.schedules import Scheduled, ramp_of
from bellgym.agents.parts.traces import trace_capacity
from bellgym.agents.protocols import Rule
from bellgym.agents.td import TDAgent
from bellgym.agents.values.features import Features, default_features
from bellgym.agents.values.linear_values import LinearValues, allocate_sightings, weighted_sum
from bellgym.core import boxes, checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.errors import Diverged
from bellgym.core.jit import hot_loop
from bellgym.core.world import Env


@hot_loop
def _fill_values(
    basis: Any, weights: Floats, points: Floats, indices: Array, levels: Floats, q: Floats
) -> None:
    for i in range(len(points)):
        basis.activate(points[i], indices, levels)
        for action in range(q.shape[1]):
            q[i, action] = weighted_sum(weights, action, indices, levels)


class LinearAgent(TDAgent):
    """Q(x, a) = Σ w[a, i]·φ_i(x), learned by w[a] ← w[a] + β·(target − Q(x, a))·φ(x).

    Nothing guarantees that this converges. If the values blow up, `learn` raises `Diverged`.

    Args:
        env: Any env with `Box` observations and `Discrete` actions, or its id.
        gamma: The discount.
        learning_rate: β, as a constant or a schedule. By default it is the features'
            `default_step` over ‖φ(x)‖², which suits any number and scale of features.
        exploration: By default `EpsilonGreedy(0.1)`.
        replay: `Replay()`, to go over stored paths again.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default `Tiles()`, or `Identity()` for more than 8 inputs.
        trace_decay: λ, for eligibility traces.
    """

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: Scheduled | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        features: Features | None = None,
        trace_decay: float = 0.0,
    ) -> None:
        super().__init__(env, gamma, seed)
        self._box = boxes.require_box(self.env.observation_space, type(self).__name__)
        self.features = default_features(self._box) if features is None else features
        if not isinstance(self.features, Features):
            raise ValueError(f"features must be such as Tiles() or Fourier(3); got {features!r}.")
        self.settings |= {"learning_rate": learning_rate, "features": self.features}
        self.basis = self.features.basis(self._box)

        normalized = learning_rate is None
        rate = self.features.default_step if normalized else learning_rate
        step_size = ramp_of("learning_rate", rate, 0, 1e6)
        checks.number("learning_rate", max(step_size.start, step_size.end), above=0)
        decay = self.gamma * checks.number("trace_decay", trace_decay, 0, 1)
        if normalized:  # Traces multiply the effect of each error by up to 1 / (1 − γλ).
            step_size = step_size._replace(end=step_size.end * max(1 - decay, 0.01) ** 0.5)
        replay = replay_of(replay)
        replayed, traced = int(replay.capacity) if replay else 0, trace_capacity(decay)
        self._values = LinearValues(
            allocate_sightings(self.memory, self.basis, self._box.low.size, replayed, traced),
            self.memory.array("weights", (self.basis.n_features, self.n_actions)),
            step_size,
            normalized,
            1e3 / max(1 - self.gamma, 1e-6),  # a thousand times the largest possible return
            self.memory.array("largest_reward", 1),
            self.memory.array("diverged", 1, np.int64),
            np.zeros(self.n_actions),
        )
        exploration = EpsilonGreedy(0.1) if exploration is None else exploration
        self.assemble(self._values, None, exploration, replay, trace_decay)

    @property
    def weights(self) -> Floats:
        """(actions, features) A view of w."""
        return self._values.weights.T

    def q_values(self, observation: Any) -> Floats:
        """Q(x, ·) for one observation, or a row for each in a batch."""
        points = boxes.flat_points(self._box, observation, batch=True)
        rows, n_active = np.atleast_2d(points), self.basis.n_active
        q, active = np.empty((len(rows), self.n_actions)), np.empty(n_active, np.int64)
        _fill_values(self.basis, self._values.weights, rows, active, np.empty(n_active), q)
        return q.reshape(*points.shape[:-1], self.n_actions)

    def sense(self, observation: Any) -> Floats:
        return boxes.flat_points(self._box, observation)

    def actions(self, observation: Any, deterministic: bool) -> Array:
        q = self.q_values(observation)
        rows = np.atleast_2d(q)
        chosen = self.pick(rows, np.zeros(len(rows), np.int64), deterministic)
        return chosen.reshape(q.shape[:-1])[()]

    def check_health(self) -> None:
        if self._values.diverged[0] or not np.isfinite(self._values.weights).all():
            raise Diverged(
                f"{type(self).__name__} diverged: its values grew far beyond any possible return. "
                "Use a smaller learning_rate, or local features such as Tiles."
            )


class LinearQ(LinearAgent):
    """A `LinearAgent` whose target is r + γ·max Q(x′, ·)."""

    traces = QLearning.traces

    def update_rule(self) -> Rule:
        return QLearningRule(self.gamma)


class LinearSarsa(LinearAgent):
    """A `LinearAgent` whose target is r + γ·Q(x′, a′), where a′ is the action then taken."""

    traces = Sarsa.traces

    def update_rule(self) -> Rule:
        return SarsaRule(self.gamma)
