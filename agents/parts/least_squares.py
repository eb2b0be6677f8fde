"""The weights at which the TD updates for all steps so far would cancel out."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from bellgym.agents.protocols import Values
from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import entry_point, hot_loop

_OWN_SHARE = 1e-10  # of each feature's Σφ²: just enough to settle redundant features
_ALWAYS_DENSE, _FULL_ENOUGH = 200, 0.02


def checked_regularization(regularization: float | None) -> float | None:
    if regularization is None:
        return None
    return checks.number("regularization", regularization, above=0)


def fixed_point(
    present: Any, following: Any, b: Floats, gamma: float, regularization: float | None
) -> Floats:
    """Solve (A + ε·I)·w = b, where A = Σφ·φᵀ − γ·Σφ·φ′ᵀ. A feature that was never seen gets 0.

    Args:
        present: Σφ·φᵀ, as a sparse array.
        following: Σφ·φ′ᵀ, likewise.
        b: Σr·φ.
        gamma: The discount.
        regularization: ε. If None, each feature gets one that is tiny beside its own sums.
    """
    squares, weights = present.diagonal(), np.zeros(len(b))
    seen = np.flatnonzero(squares)
    ridge = _OWN_SHARE * squares if regularization is None else np.full(len(b), regularization)
    a = (present - gamma * following + sparse.diags_array(ridge))[seen][:, seen]
    if len(seen) <= _ALWAYS_DENSE or a.nnz > _FULL_ENOUGH * len(seen) ** 2:
        weights[seen] = np.linalg.solve(a.toarray(), b[seen])
    else:
        weights[seen] = splu(a.tocsc()).solve(b[seen])
    return weights


@hot_loop
def _fill_features(values: Values, states: Ints, indices: Ints, levels: Floats) -> None:
    for row in range(len(states)):
        for k in range(values.n_active(states[row])):
            indices[row, k], levels[row, k] = values.feature(states[row], k)


def features_of(values: Values, states: Ints, most_active: int) -> tuple[Ints, Floats]:
    """The numbers and the levels of each state's features, padded with zeros."""
    shape = len(states), most_active
    arguments = values, states, np.zeros(shape, np.int64), np.zeros(shape)
    entry_point(_fill_features, *arguments)(*arguments)
    return arguments[2:]


def pair_features(indices: Ints, levels: Floats, chances: Floats, n_features: int) -> Any:
    """Σ π(a | s)·φ(s, a) for each row, as a sparse array. φ(s, a) is φ(s), on a's own weights."""
    (n_rows, n_actions), (rows, actions) = chances.shape, np.nonzero(chances)
    places = (
        np.repeat(rows, indices.shape[1]),
        (indices[rows] * n_actions + actions[:, None]).ravel(),
    )
    entries = levels[rows] * chances[rows, actions, None]
    return sparse.csr_array((entries.ravel(), places), (n_rows, n_features * n_actions))


@hot_loop
def _fill_rows(values: Values, states: Ints, q: Floats) -> None:
    for i in range(len(states)):
        row = values.row(states[i])
        for action in range(len(row)):
            q[i, action] = row[action]


def rows_of(values: Values, states: Ints, n_actions: int) -> Floats:
    """Q(s, ·) for each state, with −∞ for illegal actions."""
    arguments = values, states, np.empty((len(states), n_actions))
    entry_point(_fill_rows, *arguments)(*arguments)
    return arguments[2]
