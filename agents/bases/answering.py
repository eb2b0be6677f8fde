"""How an agent with discrete actions shows what it has learned: its values and its policy."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.agents.agent import Agent
from bellgym.agents.runtime.learner import RuleLearner, draw_actions, probabilities_of
from bellgym.agents.values.legality import among_legal, checked_masks
from bellgym.agents.values.representations import Batch, Representation
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.frozen import read_only
from bellgym.core.spaces import Numbering, space_signature
from bellgym.planning.evaluation.asking import by_state
from bellgym.planning.evaluation.readers import PolicyReader, register_policy
from bellgym.planning.model import Model


class AnsweringAgent(Agent):
    """The half of `DiscreteAgent` that is asked questions."""

    learner: RuleLearner
    features: Any
    n_states: Any
    n_actions: int
    _first_action: int
    _acts_on: tuple[str, ...]
    _judged_on: tuple[Model, Batch | None] | None = None

    @cached_property
    def representation(self) -> Representation:
        """Makes and reads the agent's values."""
        return self.represent()

    @abstractmethod
    def represent(self) -> Representation:
        """A table, or features."""

    @property
    def grows(self) -> bool:
        """Whether the table has rows only for what was seen, in the order that it came.

        That is so if the space holds text, or has more than 2¹⁴ elements. For `Discrete`,
        `MultiDiscrete` and tuples of `Discrete` the bound is 2²⁰, and on a compiled env it is set
        by memory. Smaller spaces have a row for each element, in row-major order.

        A table moves when it grows, so read `q` again after learning. An observation that was never
        seen has the values that it would start with, and asking about it adds no row. `n_states`
        and `weights` include the rows that are not yet in use.
        """
        return self.memory.seen is not None

    @property
    def observations(self) -> list[Any]:
        """The observation that each row of `q` or `v` belongs to."""
        if self.n_states is None:
            raise AttributeError(f"{type(self).__name__} has no numbered states on this env.")
        return list((self.memory.seen or Numbering(self.env.observation_space)).each())

    @property
    def _n_rows(self) -> Any:
        return self.memory.seen.count if self.memory.seen else self.n_states

    @property
    def _stores(self) -> tuple[str, ...]:
        """The names of the stores whose mean the policy acts on."""
        assert self.learner  # A subclass's constructor may get here before the learner is built.
        return self._acts_on

    def rows(self, batch: Batch) -> Floats:
        """The values that the policy acts on, with a row for each observation."""
        rows = [self.representation.read(name, batch) for name in self._stores]
        mean = rows[0] if len(rows) == 1 else np.mean(rows, axis=0)
        return mean if batch.legal is None else among_legal(mean, batch.legal)

    def all_rows(self, store: str | None = None) -> Floats:
        """Those of every state, or this store's: the table itself, or else a read-only copy."""
        if self.n_states is None:
            raise AttributeError(f"{type(self).__name__} has no numbered states on this env.")
        if self.features is None and (store or len(self._stores) == 1):
            return self.representation.expose(store or self._stores[0])[: self._n_rows]
        batch = Batch(None, np.arange(self._n_rows), (self._n_rows,))
        return read_only(self.representation.read(store, batch) if store else self.rows(batch))

    def write_weights(self, name: str, given: Any, view: Callable[[Floats], Floats]) -> None:
        """Assign to the weights of each store that the policy acts on."""
        for store in self._stores:
            self.write_store(store, name, given, view)

    def write_store(
        self, store: str, name: str, given: Any, view: Callable[[Floats], Floats]
    ) -> None:
        """Assign to a store's weights as `view` shows them. −∞ is allowed in a table."""
        whole, numbers = self.representation.expose(store), np.asarray(given, float)
        is_for_seen = self.grows and numbers.shape not in ((), view(whole).shape)
        target = view(whole[: self._n_rows] if is_for_seen else whole)
        is_allowed = numbers < np.inf if self.features is None else np.isfinite(numbers)
        if numbers.shape not in ((), target.shape) or not is_allowed.all():
            raise ValueError(f"{name} must be finite numbers of shape {target.shape}.")
        target[...] = numbers

    @property
    def weights(self) -> Floats:
        """(actions, features) The weights that the policy acts on. Writing to them takes effect."""
        if len(self._stores) > 1:
            raise AttributeError(f"{type(self).__name__} has several sets of weights.")
        return self.representation.expose(self._stores[0]).T

    @weights.setter
    def weights(self, weights: Any) -> None:
        self.write_weights("weights", weights, np.transpose)

    def choices(self, batch: Batch, deterministic: bool) -> Array:
        """For each observation the greedy action, or else the probability of each action."""
        rows = self.rows(batch)
        if deterministic:
            return np.asarray(rows.argmax(axis=1))
        return probabilities_of(self.learner.policy, rows, batch.states, self.num_timesteps)

    def actions(self, observation: Any, deterministic: bool, action_masks: Any = None) -> Array:
        batch = self.representation.batch(observation)
        if action_masks is not None:
            legal = checked_masks(action_masks, (*batch.shape, self.n_actions))
            batch = batch._replace(legal=legal)
        chosen = self.choices(batch, deterministic)
        chosen = chosen if chosen.ndim == 1 else draw_actions(chosen, self._predict_rng)
        return (chosen + self._first_action).reshape(batch.shape)[()]

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Array, None]:
        """Choose an action without learning.

        An agent knows all the masks of our envs and of Taxi. A mask that allows nothing allows
        everything. A mask in `info` does not count under an `ActionWrapper`, since it is about the
        actions inside.

        Args:
            observation: One observation, or a batch.
            state: Ignored, like `episode_start`. Stable-Baselines3 passes both.
            deterministic: Take the greedy action, and not one that explores.
            action_masks: Which actions are legal, with a row for each observation of a batch.
                Without it, an agent only knows the masks of numbered states that it has been in.

        Returns:
            The action or actions, and None.
        """
        return self.actions(observation, deterministic, action_masks), None

    def policy_table(self, model: Model, deterministic: bool) -> Array:
        """The whole policy at once, for `evaluate`: an action or probabilities for each state."""
        return self.for_each_state(model, lambda batch: self.choices(batch, deterministic))

    def for_each_state(self, model: Model, answer: Callable[[Batch], Array]) -> Array:
        """The answers for all states of a problem, which must have the agent's spaces."""
        if self._judged_on is None or self._judged_on[0] is not model:  # A study asks often.
            self._judged_on = model, self._states_of(model)
        if (whole := self._judged_on[1]) is not None:
            return answer(whole)
        return by_state(model, lambda some: answer(self._batch_of(model, some)))

    def _batch_of(self, model: Model, states: Ints) -> Batch:
        batch = self.representation.batch(model.present(states))
        if self.representation.masks.learns_on_arrival:  # So it would be told them, in any state.
            return batch._replace(legal=checked_masks(model.action_mask[states]))
        return batch

    def _states_of(self, model: Model) -> Batch | None:
        """All of them, or None if their observations may be too large, or their rows may change."""
        ours, theirs = self._spaces["observations"], model.observation_space
        is_bare = theirs is None and model.n_states == self.n_states and not self.grows
        shown = space_signature(spaces.Discrete(model.n_states) if theirs is None else theirs)
        if model.n_actions != self.n_actions or not (is_bare or shown == ours):
            raise ValueError(
                f"The agent knows the states {ours} and {self.n_actions} actions, but the problem "
                f"has {shown} and {model.n_actions}."
            )
        states = np.arange(model.n_states)
        if is_bare:
            return Batch(None, states, states.shape)
        return None if self.n_states is None or self.grows else self._batch_of(model, states)


@register_policy(AnsweringAgent)
class AgentReader(PolicyReader):
    """Spares `evaluate` the slow search among protocols."""

    def policy_table(self, model: Model, deterministic: bool) -> Any:
        return self.policy.policy_table(model, deterministic)
