"""The tensor-product B-spline basis, of any degree (de Boor, 1978)."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import hot_loop, kernel

_MOST_ACTIVE = 2**20


@kernel
class BSplineBasis(NamedTuple):
    """Products of one B-spline per axis, numbered row-major. Build it with `bspline_basis`.

    At any point at most `n_active` of them are not zero, and they sum to 1. A point outside the
    knots counts as the nearest one inside.
    """

    degree: int
    knots: Floats  # (dims, most knots); axis k uses the first sizes[k] + degree + 1
    sizes: Ints  # how many B-splines each axis has
    scratch: Floats  # (degree + 1,)

    @property
    def n_features(self) -> int:
        return math.prod(self.sizes.tolist())

    @property
    def n_active(self) -> int:
        return int((self.degree + 1) ** len(self.sizes))

    def along_axis(self, axis: int, x: float) -> int:
        """Put the B-splines that cover x in `scratch`, and return the number of the first."""
        knots, splines = self.knots[axis], self.scratch
        span, beyond = self.degree, self.sizes[axis]
        x = min(max(x, knots[span]), knots[beyond])
        while beyond - span > 1:
            middle = (span + beyond) // 2
            span, beyond = (middle, beyond) if knots[middle] <= x else (span, middle)
        splines[0] = 1.0
        for degree in range(1, self.degree + 1):  # The recurrence of Cox and de Boor.
            carried = 0.0
            for j in range(degree):
                left, right = knots[span + 1 + j - degree], knots[span + 1 + j]
                share = splines[j] / (right - left)
                splines[j], carried = carried + (right - x) * share, (x - left) * share
            splines[degree] = carried
        return span - self.degree

    def activate(self, point: Array, indices: Ints, levels: Floats) -> None:
        """Write the numbers and the values of the `n_active` functions that cover `point`."""
        width, count = self.degree + 1, 1
        indices[0], levels[0] = 0, 1.0
        for axis in range(len(self.sizes)):
            first = self.along_axis(axis, float(point[axis]))
            for old in range(count - 1, -1, -1):  # Backwards, so that it can expand in place.
                index, level = indices[old] * self.sizes[axis] + first, levels[old]
                for j in range(width):
                    indices[old * width + j] = index + j
                    levels[old * width + j] = level * self.scratch[j]
            count *= width


def bspline_basis(breakpoints: Sequence[Any] | Array, degree: int) -> BSplineBasis:
    """The basis whose polynomial pieces meet at the given points. The end knots are repeated.

    Args:
        breakpoints: For each axis, two or more increasing numbers, both ends included.
            With m of them, the axis has m − 1 + degree B-splines.
        degree: 0 gives bins, 1 triangles, 3 cubic splines.
    """
    degree = checks.integer("degree", degree, 0, 100)
    axes = [np.asarray(points, float) for points in breakpoints]
    if not axes or not all(
        x.ndim == 1 and len(x) > 1 and np.isfinite(x).all() and (np.diff(x) > 0).all() for x in axes
    ):
        raise ValueError("Each axis needs two or more finite breakpoints, in increasing order.")
    most = max(map(len, axes))
    knots = np.array([np.pad(x, (degree, degree + most - len(x)), "edge") for x in axes])
    sizes = np.array([len(x) - 1 + degree for x in axes])
    basis = BSplineBasis(degree, knots, sizes, np.zeros(degree + 1))
    if basis.n_active > _MOST_ACTIVE or basis.n_features >= 2**62:
        raise ValueError(
            f"B-splines of degree {degree} on {len(axes)} inputs are too many. "
            "Use fewer inputs or a lower degree."
        )
    return basis


@hot_loop
def _activate_each(basis: Any, points: Floats, indices: Ints, levels: Floats) -> None:
    for i in range(len(points)):
        basis.activate(points[i], indices[i], levels[i])


def active_features(basis: Any, points: Any, dims: int) -> tuple[Ints, Floats]:
    """The numbers and the values of the functions that cover each point, as (points, n_active).

    `basis` is any kernel on `dims` inputs that has `activate` and `n_active`.
    """
    rows = np.array(points, float, order="C")
    if rows.ndim != 2 or rows.shape[1] != dims or not np.isfinite(rows).all():
        raise ValueError(f"Each point must be {dims} finite numbers; got shape {rows.shape}.")
    shape = len(rows), basis.n_active
    indices, levels = np.empty(shape, np.int64), np.empty(shape)
    _activate_each(basis, rows, indices, levels)
    return indices, levels


def design_matrix(basis: BSplineBasis, points: Any) -> Any:
    """Every function's value at each point, as a sparse (points, n_features) array."""
    indices, levels = active_features(basis, points, len(basis.sizes))
    starts = np.arange(len(indices) + 1) * basis.n_active
    shape = len(indices), basis.n_features
    return sparse.csr_array((levels.ravel(), indices.ravel(), starts), shape=shape)
