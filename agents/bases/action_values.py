"""The base of every method that learns action values."""

import dataclasses
from typing import Any

import numpy as np

from bellgym.agents.bases.answering import AgentReader
from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.core.arrays import Floats
from bellgym.core.frozen import read_only
from bellgym.planning.evaluation.readers import register_policy
from bellgym.planning.model import Model


class ActionValueAgent(DiscreteAgent):
    """An agent whose policy acts on Q(s, a)."""

    @property
    def q(self) -> Floats:
        """(states, actions) The action values; −∞ for illegal actions.

        Writing to a single table takes effect. Values that are computed cannot be written to.
        """
        return self.all_rows()

    @q.setter
    def q(self, q: Any) -> None:
        if self.features is not None:
            raise AttributeError("q is computed from the features. Assign to weights.")
        self.write_weights("q", q, np.asarray)

    def q_values(self, observation: Any) -> Floats:
        """Q(x, ·) for one observation, or a row for each in a batch."""
        batch = self.representation.batch(observation)
        return self.rows(batch).reshape(*batch.shape, self.n_actions)


@register_policy(ActionValueAgent)
class _Reader(AgentReader):
    def q_table(self, model: Model) -> Any:
        return self.policy.for_each_state(model, self.policy.rows)

    def learned_model(self, problem: Any) -> Model:
        """Taxi's model allows the actions that its `info` advises against, and the agent skips."""
        model = super().learned_model(problem)
        if not self.policy.representation.masks.come_in_info:
            return model
        legal = model.action_mask & (self.q_table(model) > -np.inf)
        return dataclasses.replace(model, action_mask=read_only(legal))
