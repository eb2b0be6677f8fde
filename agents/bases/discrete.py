"""The base of every method that chooses among discrete actions."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from bellgym.agents.bases.answering import AnsweringAgent
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.protocols import Policy, Rule, Values
from bellgym.agents.runtime import guards
from bellgym.agents.runtime.fusion import Fusion
from bellgym.agents.runtime.learner import RuleLearner
from bellgym.agents.runtime.renumbering import fuse_renumbered, needs_renumbering
from bellgym.agents.runtime.seen_states import SeenStates
from bellgym.agents.values.default_features import GivenFeatures, checked_features
from bellgym.agents.values.feature_representations import represent_with_features
from bellgym.agents.values.representations import Demands, Representation, Tables
from bellgym.agents.values.table_rows import rows_of_table
from bellgym.core import checks
from bellgym.core.countable import is_countable
from bellgym.core.spaces import Numbering
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env

_USERS_LOOK_BACK = 2**14 - 2  # steps, for a rule that does not say; less if observations are large
_USERS_NUMBERS = 2**21


class DiscreteAgent(AnsweringAgent):
    """Values in a table or on features, a policy that acts on them, and an update rule.

    A method gives `value_store`, `behavior` and `update_rule`.

    Args:
        env: Any env with `Discrete` actions, or its id.
        gamma: The discount.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.

    Attributes:
        n_actions: How many actions there are.
        n_states: How many states there are, or None if they cannot be numbered. If the table
            `grows`, how many it has room for.
    """

    fixed_settings: ClassVar[tuple[str, ...]] = ("seed", "features")

    def __init__(
        self, env: Env | str, gamma: float, seed: int | None, features: GivenFeatures | None = None
    ) -> None:
        super().__init__(env, gamma, seed)
        actions, observations = self.env.action_space, self.env.observation_space
        if not isinstance(actions, spaces.Discrete):
            raise ValueError(f"{type(self).__name__} needs Discrete actions; got {actions}.")
        self.n_actions, self._first_action = int(actions.n), int(actions.start)
        self.features = self.features_for(features)
        self._numbering: Numbering | SeenStates | None = None
        if self.features is None:
            self._numbering = rows_of_table(self.env, self.n_actions, self.memory)
        elif Numbering.suits(observations) and not callable(self.features):
            self._numbering = Numbering(observations)
        self.n_states = self._numbering.size if self._numbering else None

    def features_for(self, features: GivenFeatures | None) -> Any:
        """What the `features` argument comes to. None means a table."""
        if features is None and is_countable(self.env.observation_space):
            return None
        return checked_features(features, self.env)

    @abstractmethod
    def value_store(self) -> Values:
        """What the policy acts on, from `new_values`."""

    @abstractmethod
    def behavior(self) -> Policy:
        """How the agent acts while it learns."""

    @abstractmethod
    def update_rule(self) -> Rule:
        """The method's update."""

    def with_extras(self, rule: Rule) -> Rule:
        """`rule` within any traces, planning and replay."""
        return rule

    @property
    def looks_back(self) -> int:
        """For how many steps the rule may go on using a state. Numbered states last for ever."""
        if not self._has_users_kernels:
            return 0
        size = int(np.prod(self.env.observation_space.shape or 1))
        return min(_USERS_LOOK_BACK, max(62, _USERS_NUMBERS // size))

    def demands(self) -> Demands:
        """What the method asks of its values."""
        return Demands(self.gamma, checks.integer("looks_back", self.looks_back, 0, 10**9))

    @property
    def _has_users_kernels(self) -> bool:
        builders = self.value_store, self.behavior, self.update_rule, self.with_extras
        return not all(map(is_ours, builders))

    def represent(self) -> Representation:
        if self._numbering and self.features is None:
            return Tables(self._numbering, self.n_actions, self.memory)
        return represent_with_features(
            self.env, self.n_actions, self.memory, self.features, self.demands()
        )

    def new_values(
        self,
        name: str,
        learning_rate: LearningRate | None = None,
        *,
        per_action: bool = True,
        initial: float = 0.0,
    ) -> Values:
        """A further table, or set of weights, that is saved with the agent.

        Args:
            name: Its name in the agent's memory.
            learning_rate: Its step size. The default suits the table or the features.
            per_action: If False it has the one column 0, for the values of states.
            initial: What a table holds at first. Weights start at 0.
        """
        columns, represented = self.n_actions if per_action else 1, self.representation
        values = represented.new_values(name, columns, learning_rate, initial, per_action)
        if not self._has_users_kernels:
            return values
        lender = guards.LiveRows() if self.features is None else guards.copied_rows(columns)
        sizes = self.n_states or 2**62, represented.n_features, columns
        return guards.GuardedValues(values, *sizes, lender)

    def build_learner(self) -> RuleLearner:
        values = self.value_store()
        self._acts_on = tuple(self.representation.weights)
        policy, rule = self.behavior(), self.with_extras(self.update_rule())
        if self._has_users_kernels:
            width = self.representation.weights[self._acts_on[0]].shape[1]
            policy = guards.guarded_policy(policy, self.n_states, self.n_actions, width)
            rule = guards.GuardedRule(rule, self.n_actions)
        return RuleLearner(values, policy, rule)

    @property
    def needs_python(self) -> bool:
        represented = self.representation
        return super().needs_python or represented.needs_python or represented.masks.needs_python

    def _fuse(self) -> Fusion | Env:
        if self._numbering and needs_renumbering(self.env):
            return fuse_renumbered(self.env, self._numbering)
        return self.env.unwrapped if self.grows else super()._fuse()

    def sense(self, observation: Any) -> Any:
        return self.representation.sense(observation)

    def perceive(self, observation: Any, info: dict[str, Any], is_terminal: bool = False) -> Any:
        sensed, masks = self.sense(observation), self.representation.masks
        if not self._has_seeded_env:
            masks.on_first_reset(info)
        # A terminal state may look like the one before it, whose last action has yet to be learned.
        if (masks.is_watching or "action_mask" in info) and not is_terminal:
            masks.on_arrival(sensed, info)
        return sensed

    def follow_env(self) -> None:
        self.representation.masks.follow(self.env)

    def notice_edits(self) -> None:
        self.representation.notice_edits()

    def check_health(self) -> None:
        self.representation.check_health()
