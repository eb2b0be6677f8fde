"""Finding the singletons w of a B-spline model y = Φw, from its sparse design matrix Φ."""

import math
import warnings
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import compiled

_MOST_ITERATIONS = 10_000


def plane(inputs: Floats, outputs: Floats, points: Floats) -> Floats:
    """The least-squares plane through the samples, at other points."""
    centre, level = inputs.mean(axis=0), outputs.mean(axis=0)
    # No slope along a direction in which the samples hardly spread: it would be their noise.
    slopes = np.linalg.lstsq(inputs - centre, outputs - level, rcond=1e-4)[0]
    heights: Floats = level + (points - centre) @ slopes
    return heights


def roughness_of(shape: tuple[int, ...]) -> Any:
    """The matrix R for which wᵀRw = Σ (w_j − w_k)², over the neighbours j, k in a table."""
    per_axis = []
    for axis, n in enumerate(shape):
        before, after = (sparse.eye_array(math.prod(s)) for s in (shape[:axis], shape[axis + 1 :]))
        along = sparse.eye_array(n - 1, n, k=1) - sparse.eye_array(n - 1, n)
        per_axis.append(reduce(lambda a, b: sparse.kron(a, b, "csr"), [before, along, after]))
    differences = sparse.vstack(per_axis)
    return (differences.T @ differences).tocsr()


class SmoothedFit:
    """Finds the w that minimises ‖Φw − y‖² + smoothing·wᵀRw, where R is the `roughness`."""

    def __init__(self, design: Any, roughness: Any) -> None:
        self._design, self._transposed, self._roughness = design, design.T, roughness
        self._weights = np.bincount(design.indices, design.data**2, design.shape[1])
        # With few rules and many samples, ΦᵀΦ is far smaller than Φ.
        self._gram = (design.T @ design).toarray() if design.shape[1] ** 2 < design.nnz else None

    def _fired(self, w: Floats) -> Any:
        """ΦᵀΦw."""
        return self._transposed @ (self._design @ w) if self._gram is None else self._gram @ w

    def solve(
        self, target: Floats, smoothing: float, tolerance: float, guess: Floats | None = None
    ) -> Floats:
        """The singletons for one output, by conjugate gradients on the normal equations."""
        unit, size = np.abs(target).max() or 1.0, self._roughness.shape
        # Dividing by the diagonal saves most iterations, where some rules have little data.
        diagonal = self._weights + smoothing * self._roughness.diagonal()
        solution, unfinished = cg(
            LinearOperator(
                size, lambda w: self._fired(w) + smoothing * (self._roughness @ w), dtype=float
            ),
            self._transposed @ (target / unit),
            None if guess is None else guess / unit,
            rtol=tolerance,
            maxiter=_MOST_ITERATIONS,
            M=LinearOperator(size, lambda r: r / diagonal, dtype=float),
        )
        if unfinished:
            message = "The singletons have not converged. Raise smoothing, or use fewer terms."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return np.asarray(solution * unit)


@compiled
def online_pass(
    singletons: Floats, rules: Ints, levels: Floats, targets: Floats, order: Array, rate: float
) -> None:
    """Δw = rate·(y − wᵀφ)·φ / ‖φ‖², for one sample after another and only the rules that fire."""
    for i in order:
        step = rate / np.dot(levels[i], levels[i])
        for output in range(targets.shape[1]):
            error = targets[i, output]
            for k in range(rules.shape[1]):
                error -= singletons[rules[i, k], output] * levels[i, k]
            for k in range(rules.shape[1]):
                singletons[rules[i, k], output] += step * error * levels[i, k]
