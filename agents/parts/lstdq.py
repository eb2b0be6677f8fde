"""LSTDQ: the action values of any policy, by least squares on kept steps."""

from typing import Any

import numpy as np
from scipy import sparse

from bellgym.agents.parts.least_squares import fixed_point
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


class LSTDQ:
    """The sums over the steps that `keep_step` has kept, as far as they hold for every policy.

    Attributes:
        states: The states that have come up.
        features: The features that those have. Only they get weights.
    """

    def __init__(
        self, samples: SparseSums, values: Values, n_actions: int, most_active: int
    ) -> None:
        self._values, self._n_actions = values, n_actions
        pairs, outcomes, counts, rewards = samples.table().T
        origins, actions = np.divmod(pairs.astype(int), n_actions)
        going_on = np.flatnonzero(outcomes)
        seen = np.r_[origins, outcomes[going_on].astype(int) - 1]
        self.states, places = np.unique(seen, return_inverse=True)
        before, after = np.split(places, [len(origins)])

        self._levels = np.zeros((len(self.states), most_active))
        arguments = values, self.states, np.zeros(self._levels.shape, np.int64), self._levels
        entry_point(_fill_features, *arguments)(*arguments)
        self.features, self._indices = np.unique(arguments[2], return_inverse=True)

        phi = self._pair_features(before, np.eye(n_actions)[actions])
        shape = len(pairs), len(self.states)
        moves = sparse.csr_array((counts[going_on], (going_on, after)), shape)
        self._present, self._arrivals = phi.T @ (phi * counts[:, None]), phi.T @ moves
        self._b, self._times_active = phi.T @ rewards, (phi != 0).T @ counts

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

    def action_values(self) -> Floats:
        """(states, actions) Q as the values now have it, with −∞ for illegal actions."""
        arguments = self._values, self.states, np.empty((len(self.states), self._n_actions))
        entry_point(_fill_rows, *arguments)(*arguments)
        return arguments[2]

    def weights_for(self, policy: Floats, gamma: float, ridge: float | Floats | None) -> Floats:
        """(features, actions) The TD fixed point of a policy with a row for each of `states`."""
        following = self._arrivals @ self._pair_features(np.arange(len(policy)), policy)
        weights = fixed_point(self._present, following, self._b, gamma, ridge)
        return weights.reshape(-1, self._n_actions)
