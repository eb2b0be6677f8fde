"""The weights at which the TD updates for all steps so far would cancel out."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints

_OWN_SHARE = 1e-10  # of each feature's Σφ²: just enough to settle redundant features
_ALWAYS_DENSE, _FULL_ENOUGH = 200, 0.02


def checked_regularization(regularization: float | None) -> float | None:
    if regularization is None:
        return None
    return checks.number("regularization", regularization, above=0)


def ridge_for(squares: Floats, regularization: float | Floats | None) -> Floats:
    """ε for each feature, given its Σφ²."""
    return _OWN_SHARE * squares if regularization is None else np.full(len(squares), regularization)


def discounted_sums(rows: Ints, columns: Ints, chances: Floats, rewards: Floats) -> Floats:
    """Solve v = r + P·v, for the entries of a P whose rows sum to less than 1."""
    if (n := len(rewards)) <= _ALWAYS_DENSE:
        moves = np.bincount(rows * n + columns, chances, n * n).reshape(n, n)
        return np.asarray(np.linalg.solve(np.eye(n) - moves, rewards))
    a = sparse.eye_array(n, format="csc") - sparse.csc_array((chances, (rows, columns)), (n, n))
    # The diagonal dominates, so nothing needs pivoting. The factors are too sparse for panels.
    factors = splu(a, "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1)
    return np.asarray(factors.solve(rewards))


def fixed_point(
    present: Any, following: Any, b: Floats, gamma: float, regularization: float | Floats | None
) -> Floats:
    """Solve (A + ε·I)·w = b, where A = Σφ·φᵀ − γ·Σφ·φ′ᵀ. A feature that was never seen gets 0.

    Args:
        present: Σφ·φᵀ, as a sparse array.
        following: Σφ·φ′ᵀ, likewise.
        b: Σr·φ.
        gamma: The discount.
        regularization: ε, or one for each feature. If None, each gets a tiny share of its Σφ².
    """
    squares, weights = present.diagonal(), np.zeros(len(b))
    seen = np.flatnonzero(squares)
    ridge = sparse.diags_array(ridge_for(squares, regularization))
    a = (present - gamma * following + ridge)[seen][:, seen]
    if len(seen) <= _ALWAYS_DENSE or a.nnz > _FULL_ENOUGH * len(seen) ** 2:
        weights[seen] = np.linalg.solve(a.toarray(), b[seen])
    else:
        weights[seen] = splu(a.tocsc()).solve(b[seen])
    return weights
