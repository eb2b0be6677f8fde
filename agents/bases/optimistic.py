"""The base of methods that explore by planning in a hopeful version of what they have seen."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from bellgym.agents.bases.action_values import ActionValueAgent
from bellgym.agents.parts.exploration import Greedy
from bellgym.agents.parts.learned_models import (
    ACTION,
    COUNT,
    NEXT_STATE,
    REWARD,
    STATE,
    TERMINATED,
    CountedOutcomes,
    counted_outcomes,
)
from bellgym.agents.protocols import Policy, Values
from bellgym.agents.runtime.learner import probabilities_of
from bellgym.agents.values.representations import Batch
from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.frozen import read_only
from bellgym.planning import Model, solve

_HIGHEST_GAMMA = 1 - 1e-6


class OptimisticAgent(ActionValueAgent):
    """Counts outcomes, and is greedy in `planned_q`, which its rule makes hopeful.

    What it believes is kept apart from that. `q`, and so `predict` and `evaluate`, come from the
    exact optimum of the counts, in which an untried action pays the worst reward for ever.
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "exploration": "it is greedy in a hopeful model, and that is how it explores",
        "learning_rate": "it counts what it sees, and takes no steps toward a target",
        "replay": "its model already holds every step",
        "trace_decay": "its plans already carry each reward back",
        "initial_q": "it sets the values of untried actions itself",
    }
    _belief: tuple[int, Floats] | None = None

    @property
    def planning_gamma(self) -> float:
        """The discount, or 1 − 10⁻⁶ in place of 1, since a learned model may have no way out."""
        return min(self.gamma, _HIGHEST_GAMMA)

    @cached_property
    def counts(self) -> CountedOutcomes:
        """The learned model."""
        return counted_outcomes(self.memory, self.representation.n_features, self.n_actions)

    @property
    def planned_q(self) -> Floats:
        """(states, actions) The values that it acts on while it learns."""
        return self.weights.T[: self._n_rows if self.features is None else None]

    def value_store(self) -> Values:
        return self.new_values("plan", 1.0)

    def behavior(self) -> Policy:
        return Greedy().policy(self.memory, self.n_states, self.n_actions)

    def follow_env(self) -> None:
        super().follow_env()
        self._belief = None

    def cells(self, batch: Batch) -> Ints:
        """For each observation, the state under which it is counted."""
        return batch.states

    def rows(self, batch: Batch) -> Floats:
        is_legal = super().rows(batch) > -np.inf
        if self._belief is None or self._belief[0] != self.num_timesteps:
            worst = self.counts.outcomes()[:, REWARD].min(initial=0) / (1 - self.planning_gamma)
            legal = self.representation.weights["plan"] > -np.inf
            self._belief = self.num_timesteps, self.solve_counts(legal, 1, worst)
        return np.where(is_legal, self._belief[1][self.cells(batch)], -np.inf)

    def choices(self, batch: Batch, deterministic: bool) -> Array:
        if deterministic:
            return super().choices(batch, deterministic)
        planned = super().rows(batch)
        return probabilities_of(self.learner.policy, planned, batch.states, self.num_timesteps)

    @property
    def q(self) -> Floats:
        """(states, actions) Q* of the counted model; −∞ for illegal actions. It is read-only."""
        if self.n_states is None:
            return self.all_rows()
        return read_only(self.rows(Batch(None, np.arange(self._n_rows), (self._n_rows,))))

    @q.setter
    def q(self, q: Any) -> None:
        raise AttributeError(f"{type(self).__name__} computes q from what it has counted.")

    def solve_counts(self, legal: Bools, known_after: int, if_unknown: float) -> Floats:
        """Q* of the counts, where a pair with too few tries ends with the return `if_unknown`."""
        q, seen = np.full(legal.shape, float(if_unknown)), self.counts.outcomes()
        if not len(seen):
            return q
        # The model has only the states that were seen, and a last one for every ending.
        cells, numbers = np.unique(seen[:, [STATE, NEXT_STATE]].astype(int), return_inverse=True)
        (states, successors), end = numbers.reshape(-1, 2).T, len(cells)
        pairs = states * self.n_actions + seen[:, ACTION].astype(int)
        tries = np.bincount(pairs, seen[:, COUNT], (end + 1) * self.n_actions)
        unknown, counted = np.flatnonzero(tries < known_after), tries[pairs] >= known_after
        successors = np.where(seen[:, TERMINATED], end, successors)[counted]
        pairs, seen = pairs[counted], seen[counted]

        chances = seen[:, COUNT] / tries[pairs]
        rewards = np.bincount(pairs, chances * seen[:, REWARD], len(tries)).astype(float)
        rewards[unknown], rewards[-self.n_actions :] = if_unknown, 0.0
        places = np.r_[pairs, unknown], np.r_[successors, np.full(len(unknown), end)]
        moves = sparse.csr_array(
            (np.r_[chances, np.ones(len(unknown))], places), (len(tries), end + 1)
        )
        mask = np.vstack([legal[cells], np.ones(self.n_actions, bool)])
        model = Model.from_arrays(
            moves, rewards.reshape(mask.shape), terminal=[end], action_mask=mask
        )
        onward = moves @ solve(model, self.planning_gamma).values
        q[cells] = (rewards + self.planning_gamma * onward).reshape(mask.shape)[:-1]
        return q
