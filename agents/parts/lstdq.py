"""LSTDQ: the action values of any policy, by least squares on kept steps."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from bellgym.agents.parts.least_squares import discounted_sums, fixed_point, ridge_for
from bellgym.agents.parts.sums import SparseSums
from bellgym.agents.protocols import Experience, Values
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import entry_point, hot_loop, inlined

COUNT, REWARD = range(2)


@inlined
def keep_step(samples: SparseSums, step: Experience, n_actions: int) -> None:
    """Each pair has a row. Column 0 is for an ending, and column 1 + s′ for a move to s′."""
    pair = step.state * n_actions + step.action
    outcome = 0 if step.terminated else 1 + step.next_state
    samples.add(COUNT, pair, outcome, 1.0)
    samples.add(REWARD, pair, outcome, step.reward)


@hot_loop
def _fill_features(values: Values, states: Ints, indices: Ints, levels: Floats) -> None:
    for row in range(len(states)):
        for k in range(values.n_active(states[row])):
            indices[row, k], levels[row, k] = values.feature(states[row], k)


@hot_loop
def _fill_rows(values: Values, states: Ints, q: Floats) -> None:
    for i in range(len(states)):
        row = values.row(states[i])
        for action in range(len(row)):
            q[i, action] = row[action]


class KeptSteps(ABC):
    """The steps that `keep_step` has kept, summed up as far as that holds for every policy.

    Attributes:
        states: The states that have come up.
        features: The features that those have. Only they get weights.
    """

    features: Ints

    def __init__(self, samples: SparseSums, values: Values, n_actions: int) -> None:
        self._n_actions = n_actions
        pairs, outcomes, self._counts, self._rewards = samples.table().T
        origins, self._actions = np.divmod(pairs.astype(int), n_actions)
        self._going_on = np.flatnonzero(outcomes)
        seen = np.concatenate([origins, outcomes[self._going_on].astype(int) - 1])
        self.states, places = np.unique(seen, return_inverse=True)
        self._before, self._after = places[: len(origins)], places[len(origins) :]
        self._q = np.empty((len(self.states), n_actions))
        arguments = values, self.states, self._q
        self._fill_rows = partial(entry_point(_fill_rows, *arguments), *arguments)

    def action_values(self) -> Floats:
        """(states, actions) Q as the values now have it, with −∞ for illegal actions."""
        self._fill_rows()
        return self._q.copy()

    @abstractmethod
    def weights_for(self, policy: Floats, gamma: float, ridge: float | Floats | None) -> Floats:
        """(features, actions) The TD fixed point of a policy with a row for each of `states`."""


class TableLSTDQ(KeptSteps):
    """On a table, Q follows from V. So it is enough to solve for one number in each state."""

    def __init__(self, samples: SparseSums, values: Values, n_actions: int) -> None:
        super().__init__(samples, values, n_actions)
        self.features, pairs = self.states, self._before * n_actions + self._actions
        size = len(self.states) * n_actions
        self._tries = np.bincount(pairs, self._counts, size).astype(float)
        self._b = np.bincount(pairs, self._rewards, size)
        self._sources, self._moves = pairs[self._going_on], self._counts[self._going_on]

    def weights_for(self, policy: Floats, gamma: float, ridge: float | Floats | None) -> Floats:
        squares = np.where(self._tries, self._tries + ridge_for(self._tries, ridge), 1.0)
        rewards, chances = self._b / squares, gamma * self._moves / squares[self._sources]
        taken = chances * policy.ravel()[self._sources]
        used = taken.nonzero()
        v = discounted_sums(
            self._sources[used] // self._n_actions,
            self._after[used],
            taken[used],
            (policy * rewards.reshape(policy.shape)).sum(axis=1),
        )
        q = rewards + np.bincount(self._sources, chances * v[self._after], len(rewards))
        return np.asarray(q.reshape(policy.shape))


class LSTDQ(KeptSteps):
    """On features, it solves for all the weights."""

    def __init__(
        self, samples: SparseSums, values: Values, n_actions: int, most_active: int
    ) -> None:
        super().__init__(samples, values, n_actions)
        self._levels = np.zeros((len(self.states), most_active))
        arguments = values, self.states, np.zeros(self._levels.shape, np.int64), self._levels
        entry_point(_fill_features, *arguments)(*arguments)
        self.features, self._indices = np.unique(arguments[2], return_inverse=True)

        counts, going_on = self._counts, self._going_on
        phi = self._pair_features(self._before, np.eye(n_actions)[self._actions])
        shape = len(counts), len(self.states)
        moves = sparse.csr_array((counts[going_on], (going_on, self._after)), shape)
        self._present, self._arrivals = phi.T @ (phi * counts[:, None]), phi.T @ moves
        self._b, self._times_active = phi.T @ self._rewards, (phi != 0).T @ counts

    def _pair_features(self, places: Ints, chances: Floats) -> Any:
        """Σ π(a | s)·φ(s, a) for each of these states. φ(s, a) is φ(s), on a's own weights."""
        rows, actions = np.nonzero(chances)
        columns = self._indices[places[rows]] * self._n_actions + actions[:, None]
        entries = self._levels[places[rows]] * chances[rows, actions, None]
        where = np.repeat(rows, columns.shape[1]), columns.ravel()
        shape = len(places), len(self.features) * self._n_actions
        return sparse.csr_array((entries.ravel(), where), shape)

    def typical_squares(self) -> Floats:
        """Each weight's mean φ², over the steps in which that is not 0."""
        return np.asarray(self._present.diagonal() / np.maximum(self._times_active, 1))

    def weights_for(self, policy: Floats, gamma: float, ridge: float | Floats | None) -> Floats:
        following = self._arrivals @ self._pair_features(np.arange(len(policy)), policy)
        weights = fixed_point(self._present, following, self._b, gamma, ridge)
        return weights.reshape(-1, self._n_actions)
