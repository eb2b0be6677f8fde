"""The base of every method that learns the values of a given policy."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.parts import given_policies, importance
from bellgym.agents.parts.given_policies import Chances, GivenPolicy
from bellgym.agents.parts.importance import Importance, OnPolicy, Weighing
from bellgym.agents.parts.step_sizes import Kesten, LearningRate
from bellgym.agents.protocols import Experience, Policy, Rule, Values
from bellgym.agents.runtime.learner import draw_actions
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.agents.values.representations import Batch
from bellgym.core.arrays import Array, Floats
from bellgym.core.errors import Diverged
from bellgym.core.jit import inlined
from bellgym.core.world import Env
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.model import Model
from bellgym.planning.observations import each

#: More than for control, since news spreads slowly under a policy that wanders.
_PATIENCE = 30.0


@inlined
def next_value(values: Values, step: Experience) -> float:
    """V(S′), which is 0 at a terminal state."""
    return 0.0 if step.terminated else values.row(step.next_state)[0]


class Predictor(DiscreteAgent):
    """Learns V^π(s) in column 0 of its values, while it follows π or another policy.

    `predict` draws from π, and `evaluate` judges π, whatever `deterministic` says.

    The default step sizes start near 1, where a ratio or a trace would make them overshoot. So they
    are divided by the typical ratio, and cut where they would still carry a value past its target.

    Args:
        env: Any env with `Discrete` actions, or its id.
        policy: π: "random" for any legal action; "optimal"; or what `evaluate` takes: an action or
            probabilities for each state, a solution, an agent, or a function of one observation.
        gamma: The discount.
        learning_rate: α. By default `Kesten(30)` on numbered states, or else as for `LinearAgent`.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
        behavior_policy: b, the policy to follow in place of π, in any of the same forms. It must
            give a chance to every action that π may take.
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "exploration": "it follows a given policy. To act otherwise, pass behavior_policy",
        "replay": "it learns from the steps in the order, and as often, as they happen",
    }
    _may_be_restricted = True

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
    ) -> None:
        super().__init__(env, gamma, seed, features)
        self.policy, self.learning_rate = self._checked(policy), learning_rate
        try:
            self.behavior_policy = (
                None if behavior_policy is None else self._checked(behavior_policy)
            )
        except ValueError as error:
            raise ValueError(f"In behavior_policy: {error}") from None

    def _checked(self, policy: Any) -> Any:
        sizes = None if self.grows else self.n_states, self.n_actions
        return given_policies.checked_policy(policy, self.env, self.gamma, *sizes)

    def default_rate(self) -> LearningRate | None:
        """What `learning_rate=None` comes to. None leaves it to the features."""
        patience = _PATIENCE * self.representation.most_active
        return None if self.n_states is None else Kesten(patience)

    def value_store(self) -> Values:
        rate = self.default_rate() if self.learning_rate is None else self.learning_rate
        return self.new_values("v", rate, per_action=False)

    def behavior(self) -> Policy:
        rng = self.memory.random("exploration_rng")
        target, *others = (GivenPolicy(chances.rows, rng) for chances in self._policies)
        return Weighing(others[0], target, self._ratio) if others else target

    @cached_property
    def importance(self) -> Importance:
        """Gives a rule each step's ρ. A method that does not use it refuses a `behavior_policy`."""
        if self.behavior_policy is None:
            return OnPolicy()
        return importance.off_policy(self.memory, self._ratio, self.learning_rate is None)

    def with_extras(self, rule: Rule) -> Rule:
        if self.behavior_policy is not None and "importance" not in vars(self):
            raise ValueError(
                f"The rule of {type(self).__name__} does not use self.importance, so it would "
                "learn the values of behavior_policy."
            )
        return rule

    @cached_property
    def _ratio(self) -> Floats:
        return self.memory.scratch("importance_ratio", 1)

    @cached_property
    def _policies(self) -> list[Chances]:
        """π, and then b if there is one."""
        return [
            Chances(policy, self.env, self.n_states, self.n_actions, self.memory, name)
            for name, policy in [("chances", self.policy), ("b_chances", self.behavior_policy)]
            if policy is not None
        ]

    def follow_env(self) -> None:
        super().follow_env()
        for chances in self._policies:
            chances.follow_env()
        target, followed = self._policies[0], self._policies[-1]
        is_unknown = target.is_momentary or followed.is_momentary
        if target is not followed and not (is_unknown or self.representation.masks.needs_python):
            importance.require_coverage(target.rows, followed.rows, self.env)

    @property
    def needs_python(self) -> bool:
        return super().needs_python or any(chances.ask for chances in self._policies)

    def sense(self, observation: Any) -> Any:
        for chances in self._policies:
            chances.sense(observation)
        return super().sense(observation)

    def perceive(self, observation: Any, info: dict[str, Any], is_terminal: bool = False) -> Any:
        masks = self.representation.masks
        if (mask := masks.legality.now(info)) is not None or self._may_be_restricted:
            self._may_be_restricted = mask is not None
            legal = masks.flags_of([True] * self.n_actions if mask is None else mask)
            for chances in self._policies:
                chances.restrict(legal)
        return super().perceive(observation, info, is_terminal)

    def check_health(self) -> None:
        super().check_health()
        if not np.isfinite(self.representation.weights[self._stores[0]]).all():
            raise Diverged("The values have overflowed. Use a smaller learning_rate.")

    def choices(self, batch: Batch, deterministic: bool) -> Array:
        target = self._policies[0]
        if not target.follows_arrivals:
            return np.asarray(target.rows[batch.states % len(target.rows)])
        legal, ask = batch.legal, self.representation.masks.legality.ask
        if legal is None:
            legal = np.tile(ask() if ask else [True] * self.n_actions, (len(batch.states), 1))
        return given_policies.evenly(legal)

    def actions(self, observation: Any, deterministic: bool, action_masks: Any = None) -> Array:
        if not (ask := self._policies[0].ask):
            return super().actions(observation, deterministic, action_masks)
        is_batch, space = self.representation.batch(observation).shape, self.env.observation_space
        if is_batch and not isinstance(observation, list):
            observation = each(space, observation)
        given = [observation] if action_masks is None else [observation, action_masks]
        chances = np.array(list(map(ask, *given))) if is_batch else ask(*given)
        return draw_actions(chances, self._predict_rng) + self._first_action

    def policy_table(self, model: Model, deterministic: bool) -> Array:
        table = super().policy_table(model, deterministic)
        if isinstance(self.policy, str):
            return given_policies.evenly(model.action_mask & (table > 0))
        return action_probabilities(self.policy, model) if self._policies[0].ask else table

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
