"""The base of every method that learns the values of a given policy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.parts.given_policies import GivenPolicy, asking, checked_policy
from bellgym.agents.parts.step_sizes import Kesten, LearningRate
from bellgym.agents.protocols import Policy, Values
from bellgym.agents.runtime.learner import draw_actions
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.agents.values.legality import legality_of
from bellgym.agents.values.representations import Batch
from bellgym.core.arrays import Array, Floats
from bellgym.core.world import Env
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.model import Model

#: More than for control, since news spreads slowly under a policy that wanders.
_PATIENCE = 30.0


class Predictor(DiscreteAgent):
    """Follows a policy, and learns V(s) in column 0 of its values.

    `predict` draws from that policy, and `evaluate` judges it, whatever `deterministic` says.

    Args:
        env: Any env with `Discrete` actions, or its id.
        policy: "random" for any legal action; "optimal"; or what `evaluate` takes: an action or
            probabilities for each state, a solution, an agent, or a function of one observation.
        gamma: The discount.
        learning_rate: β. By default `Kesten(30)` on numbered states, or else as for `LinearAgent`.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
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
    ) -> None:
        super().__init__(env, gamma, seed, features)
        n_listed = None if self.grows else self.n_states
        self.policy = checked_policy(policy, self.env, self.gamma, n_listed, self.n_actions)
        self.learning_rate = learning_rate

    def value_store(self) -> Values:
        rate = self.learning_rate
        if rate is None and self.n_states is not None:
            rate = Kesten(_PATIENCE * self.representation.most_active)
        return self.new_values("v", rate, per_action=False)

    def behavior(self) -> Policy:
        self._ask: Callable[[Any], Floats] | None = None
        if isinstance(self.policy, np.ndarray):
            self._chances = self.policy.copy()
        elif isinstance(self.policy, str):
            known, self._ask_legal, *_ = legality_of(self.env, self.n_states)
            is_varied = known is not None
            self._chances = self.memory.scratch(
                "chances", (self.n_states if is_varied else 1, self.n_actions)
            )
            self._ask = self._any_legal_action if self._ask_legal and not is_varied else None
        else:
            self._ask = asking(self.policy, self.env, self.n_actions)
            self._chances = self.memory.scratch("chances", (1, self.n_actions))
        return GivenPolicy(self._chances, self.memory.random("exploration_rng"))

    def _any_legal_action(self, observation: Any) -> Floats:
        assert self._ask_legal
        return _evenly(self._ask_legal())

    def follow_env(self) -> None:
        if isinstance(self.policy, str) and not self._ask:
            known = legality_of(self.env, self.n_states).known
            self._chances[:] = _evenly(np.ones(self.n_actions) if known is None else known)

    @property
    def needs_python(self) -> bool:
        return super().needs_python or self._ask is not None

    def sense(self, observation: Any) -> Any:
        if self._ask:
            self._chances[0] = self._ask(observation)
        return super().sense(observation)

    def choices(self, batch: Batch, deterministic: bool) -> Array:
        return np.asarray(self._chances[batch.states % len(self._chances)])

    def actions(self, observation: Any, deterministic: bool) -> Array:
        if not self._ask:
            return super().actions(observation, deterministic)
        is_batch = self.representation.batch(observation).shape
        chances = (
            np.array(list(map(self._ask, observation))) if is_batch else self._ask(observation)
        )
        return draw_actions(chances, self._predict_rng) + self._first_action

    def policy_table(self, model: Model, deterministic: bool) -> Array:
        table = super().policy_table(model, deterministic)
        if isinstance(self.policy, str):
            return _evenly(model.action_mask & (self._ask is not None or table > 0))
        return action_probabilities(self.policy, model) if self._ask else table

    @property
    def v(self) -> Floats:
        """(states,) The learned values. Writing to a table takes effect."""
        return self.all_rows()[:, 0]

    @v.setter
    def v(self, v: Any) -> None:
        if self.features is not None:
            raise AttributeError("v is computed from the features. Assign to weights.")
        self.write_weights("v", v, np.ravel)

    @property
    def weights(self) -> Floats:
        """(features,) w. Writing to it takes effect."""
        return super().weights.reshape(-1)

    @weights.setter
    def weights(self, weights: Any) -> None:
        self.write_weights("weights", weights, np.ravel)

    def v_values(self, observation: Any) -> Floats:
        """V(x) for one observation, or for each in a batch."""
        batch = self.representation.batch(observation)
        return self.rows(batch).reshape(batch.shape)[()]


def _evenly(legal: Any) -> Floats:
    """A state without any legal action keeps them all."""
    flags = np.asarray(legal, bool)
    flags = flags | ~flags.any(axis=-1, keepdims=True)
    return np.asarray(flags / flags.sum(axis=-1, keepdims=True))
