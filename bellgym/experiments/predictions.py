"""Judging a predictor: its values beside the exact ones of the policy that it follows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from bellgym.agents import Predictor
from bellgym.core.arrays import Floats, Ints
from bellgym.core.world import CONTINUES
from bellgym.planning import Model, evaluate


class Prediction(NamedTuple):
    """The states that the policy can reach, with the learned and the exact value of each."""

    states: Ints
    learned: Floats
    exact: Floats

    @property
    def error(self) -> float:
        """The root mean square of their difference."""
        return float(np.sqrt(np.mean((self.learned - self.exact) ** 2)))


def _reachable(model: Model, policy: Floats) -> Ints:
    table = model.table
    pairs = np.repeat(np.arange(policy.size), np.diff(table.offsets))
    taken = (policy.ravel()[pairs] * table.probabilities > 0) & (table.endings == CONTINUES)
    ends = pairs[taken] // model.n_actions, table.successors[taken]
    moves = sparse.csr_matrix((np.ones(taken.sum()), ends), (model.n_states, model.n_states))
    steps = dijkstra(moves, indices=model.start_states, min_only=True)
    return np.flatnonzero(np.isfinite(steps) & ~model.terminal)


def prediction_of(predictor: Predictor) -> Prediction:
    """Compare on the predictor's own env and γ, since shaping changes what there is to predict."""
    exact = evaluate(predictor, predictor.env, predictor.gamma)
    states = _reachable(exact.model, exact.policy)
    learned = predictor.for_each_state(exact.model, predictor.rows)[:, 0]
    return Prediction(states, learned[states], exact.values[states])
