"""Laying out the B-spline terms on a regressor's inputs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import spsolve

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.bsplines import BSplineBasis, bspline_basis, design_matrix

#: With these limits, fitting needs less than about 2 GB.
MOST_RULES, MOST_ACTIVATIONS = 10**6, 3 * 10**7
_AUTO_RULES, _AUTO_TERMS = 4096, 12


def even_basis(n_terms: int, degree: int, n_inputs: int) -> BSplineBasis:
    """Evenly spaced terms, on inputs from 0 to 1."""
    return bspline_basis([np.linspace(0, 1, n_terms + 1 - degree)] * n_inputs, degree)


def count_and_degree(n_inputs: int, n_terms: object, degree: object) -> tuple[int, int]:
    """How many terms the arguments ask for on each input, and of what degree."""
    given = None if degree == "auto" else checks.integer("degree", degree, 0, 10)
    fewest = 1 + (given or 0)
    if n_terms == "auto":
        count = max(2, fewest, *(n for n in range(_AUTO_TERMS + 1) if n**n_inputs <= _AUTO_RULES))
    else:
        count = checks.integer(f"n_terms (degree={degree})", n_terms, fewest)
    if max(count, 2) ** n_inputs > MOST_RULES:
        raise ValueError(
            f"{count} terms on each of {n_inputs:,} inputs make {count}^{n_inputs} rules, "
            f"too many for memory: the limit is {MOST_RULES:,}. Use fewer terms, or reduce "
            "the inputs first, with OutputRelatedFeatures or PCA."
        )
    affordable = 2 if n_inputs <= 6 else 1  # A sample fires (degree + 1)^inputs rules.
    return count, min(affordable, count - 1) if given is None else given


def require_room(basis: BSplineBasis, n_samples: int) -> None:
    """Refuse more samples at once than memory allows."""
    if n_samples * basis.n_active > MOST_ACTIVATIONS:
        raise ValueError(
            f"{n_samples:,} samples that each fire {basis.n_active:,} rules are too many for "
            "memory. Use a lower degree, fewer inputs, or partial_fit on smaller batches."
        )


def centres_of(basis: BSplineBasis) -> Floats:
    """Where each input's terms are centred.

    Singletons that lie on a plane at these points (Greville's) reproduce that plane.
    """
    knots, width = (basis.knots[0, 1:-1], basis.degree) if basis.degree else (basis.knots[0], 2)
    return np.asarray(np.lib.stride_tricks.sliding_window_view(knots, width).mean(axis=1))


def limits_for(inputs: Array, given: ArrayLike | None) -> Floats:
    """(inputs, 2) The limits that were given, or else the range of the samples."""
    if given is None:
        return np.stack([inputs.min(axis=0), inputs.max(axis=0)], axis=1).astype(float)
    limits, shape = np.array(given, float), (inputs.shape[1], 2)
    if limits.shape not in ((2,), shape) or not (
        np.isfinite(limits).all() and (np.diff(limits) > 0).all()
    ):
        raise ValueError(
            f"limits must be one finite (low, high), or {shape[0]} of them, with low < high; "
            f"got {given!r}."
        )
    return np.broadcast_to(limits, shape).copy()


def scaled(inputs: Array, limits: Floats) -> Floats:
    """The inputs, from 0 at their lower limit to 1 at their upper one."""
    low, high = limits.T
    return np.asarray((inputs.clip(low, high) - low) / np.where(high > low, high - low, 1.0))


def carried_over(singletons: Floats, degree: int, old: Floats, new: Floats) -> Floats:
    """The singletons that best give the same function, once the terms span the `new` limits."""
    n_terms = len(singletons)
    basis, shares = even_basis(n_terms, degree, 1), np.linspace(0, 1, 8 * n_terms)[:, None]
    for axis in np.flatnonzero((old != new).any(axis=1)).tolist():
        places = new[axis, 0] + shares * np.diff(new[axis])
        now, before = (design_matrix(basis, x) for x in (shares, scaled(places, old[axis])))
        lines = np.moveaxis(singletons, axis, 0)
        wanted = now.T @ before @ lines.reshape(n_terms, -1)
        fitted = spsolve((now.T @ now).tocsc(), wanted).reshape(lines.shape)
        singletons = np.moveaxis(fitted, 0, axis)
    return np.ascontiguousarray(singletons)
