"""Finding the singletons w of a B-spline model y = Φw, from its sparse design matrix Φ."""

import math
import warnings
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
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


def _neighbour_differences(shape: tuple[int, ...]) -> Any:
    """A matrix with a row for each two neighbours in a table, which takes their difference."""
    per_axis = []
    for axis, n in enumerate(shape):
        before, after = (sparse.eye_array(math.prod(s)) for s in (shape[:axis], shape[axis + 1 :]))
        along = sparse.eye_array(n - 1, n, k=1) - sparse.eye_array(n - 1, n)
        per_axis.append(reduce(lambda a, b: sparse.kron(a, b, "csr"), [before, along, after]))
    return sparse.vstack(per_axis)


def least_squares(design: Any, targets: Floats, shape: tuple[int, ...], smoothing: float) -> Floats:
    """The w that minimises ‖Φw − y‖² + smoothing·Σ (w_j − w_k)², over neighbouring rules j, k."""
    system = sparse.vstack([design, math.sqrt(smoothing) * _neighbour_differences(shape)], "csr")
    # Columns of equal length converge in far fewer iterations, where some rules have little data.
    lengths = np.sqrt(system.power(2).sum(axis=0))
    lengths[lengths == 0] = 1
    system.data /= lengths[system.indices]
    singletons = np.zeros((design.shape[1], targets.shape[1]))
    for output, target in enumerate(targets.T):
        unit = np.abs(target).max() or 1.0
        wanted = np.pad(target / unit, (0, system.shape[0] - len(target)))
        solution, _, iterations, *_ = lsqr(
            system, wanted, atol=1e-9, btol=1e-9, conlim=0, iter_lim=_MOST_ITERATIONS
        )
        if iterations >= _MOST_ITERATIONS:
            message = "The singletons have not converged. Raise smoothing, or use fewer terms."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        singletons[:, output] = solution * unit / lengths
    return singletons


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
