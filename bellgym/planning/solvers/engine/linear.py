"""The linear equations of a Markov chain, solved by whichever method suits its shape."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.planning.solvers.engine.elimination import (
    LEAST_PIVOT,
    Links,
    core_links,
    eliminate,
    pull,
    push,
)
from bellgym.planning.solvers.engine.problem import Problem

_MOST_FILL = 32
_DENSE_STATES = 500


@hot_loop
def _subtract_product(links: Links, x: Floats, transposed: bool, out: Floats) -> None:
    """out −= A·x, by differences of x, which keep their digits where the chain is slow."""
    for state in range(len(x)):
        total = links.leaks[state] * x[state]
        for k in range(links.offsets[state], links.offsets[state + 1]):
            target = links.targets[k]
            if transposed:
                out[target] += links.weights[k] * x[state]
                total += links.weights[k] * x[state]
            else:
                total += links.weights[k] * (x[state] - x[target])
        out[state] -= total


def matrix_of(offsets: Ints, targets: Ints, weights: Floats) -> Any:
    """A chain's links as a SciPy matrix."""
    from scipy import sparse

    indices = targets.astype(np.int32), offsets.astype(np.int32)
    return sparse.csr_array((weights.copy(), *indices), (len(offsets) - 1,) * 2)


class _Core:
    """A chain in which every state has many neighbours, for SciPy to solve."""

    def __init__(self, links: Links) -> None:
        from scipy import sparse

        self._links, weights = links, matrix_of(*links[:3])
        self._pivots = links.leaks + weights.sum(axis=1)
        self._matrix = sparse.diags_array(self._pivots, format="csr") - weights

    @cached_property
    def _is_wide(self) -> bool:
        """Factors suit maps, whose states can be ordered into a narrow band.

        A chain with a wide band would fill them up. But it mixes quickly, which suits Krylov.
        """
        from scipy.sparse import csgraph

        n, matrix = len(self._pivots), self._matrix
        if n <= _DENSE_STATES:
            return False
        if matrix.nnz > 5 * n**1.5:
            return True
        place = np.argsort(csgraph.reverse_cuthill_mckee(matrix))
        band = abs(np.repeat(place, np.diff(matrix.indptr)) - place[matrix.indices])
        return bool(np.partition(band, -len(band) // 10)[-len(band) // 10] > 8 * n**0.5)

    @cached_property
    def _factors(self) -> Callable[[Floats, bool], Floats]:
        from scipy import linalg
        from scipy.sparse.linalg import splu

        if len(self._pivots) <= _DENSE_STATES or self._matrix.nnz > len(self._pivots) ** 2 / 10:
            # Unlike lu_factor, LAPACK's own routine does not warn of a singular matrix.
            lu, swaps, _ = linalg.lapack.dgetrf(self._matrix.toarray())
            return partial(linalg.lu_solve, (lu, swaps), check_finite=False)
        options = {"diag_pivot_thresh": 0, "relax": 1, "panel_size": 4}
        factors = splu(self._matrix.tocsc(), "MMD_AT_PLUS_A", **options)
        return lambda b, transposed: factors.solve(b, "NT"[transposed])

    def _krylov(self, b: Floats, transposed: bool) -> Floats:
        from scipy import sparse
        from scipy.sparse.linalg import bicgstab

        matrix, size = self._matrix.T if transposed else self._matrix, abs(b).max()
        scaling = sparse.diags_array(1 / self._pivots)
        # A start that is not zero keeps the method from breaking down on a sparse right side.
        start = 1e-3 * np.cos(np.arange(len(b))) / self._pivots
        x = bicgstab(matrix, b / size, start, rtol=1e-8, maxiter=1000, M=scaling)[0]
        return np.asarray(size * x)

    def solve(self, b: Floats, transposed: bool) -> Floats | None:
        """The solution, refined until it is sure; None if the chain is too slow for that."""
        for is_wide in (True, False) if self._is_wide else (False,):
            x, size = np.zeros(len(b)), np.inf
            for _ in range(12):
                _subtract_product(self._links, x, transposed, residual := b.copy())
                if not residual.any():
                    return x
                try:
                    with np.errstate(all="ignore"):
                        step = (self._krylov if is_wide else self._factors)(residual, transposed)
                except RuntimeError:  # Rounding has made the matrix singular.
                    return None
                size, before = abs(step).max(), size
                if not size < before / 4:
                    if before <= 1e-11 * abs(x).max():
                        return x
                    break
                x += step
                if size * (size / before or 1) <= 1e-15 * abs(x).max():
                    return x
        return None


class LinearSystem:
    """x = b + γ·P·x, for a problem with one row in each state. At γ = 1 it must surely end."""

    def __init__(self, chain: Problem) -> None:
        gamma, n = chain.gamma, len(chain.ending)
        leaks = 1 - gamma + gamma * chain.ending
        self._links = Links(chain.first_entry, chain.successors, gamma * chain.chances, leaks)
        self._eliminate(_MOST_FILL, 8 * len(chain.chances) + 20 * n + min(4 * n * n, 30_000))

    def _eliminate(self, most_fill: int, room: int) -> None:
        self._done, self._room = eliminate(self._links, most_fill, room), room
        self._rest = np.flatnonzero(self._done.pivots == 0)
        self._core = _Core(core_links(self._done, self._rest)) if len(self._rest) else None

    @property
    def is_cheap(self) -> bool:
        """Whether elimination alone has solved it."""
        return self._core is None

    @property
    def surely_ends(self) -> bool:
        """Whether elimination has shown that no set of states traps the chain."""
        return bool(self._done.pivots.min() > LEAST_PIVOT)

    def solve(self, b: Floats, transposed: bool = False) -> Floats:
        """x for one b; or, if transposed, the x with x = b + γ·Pᵀ·x."""
        order, pivots, outgoing, incoming, _ = self._done
        x = np.array(b, float)
        push(order, pivots, outgoing if transposed else incoming, x)
        if self._core:
            if (found := self._core.solve(x[self._rest], transposed)) is None:
                self._eliminate(2**30, 4 * self._room)  # Slow, but it loses no digits.
                return self.solve(b, transposed)
            x[self._rest] = found
        pull(order, pivots, incoming if transposed else outgoing, x)
        return x
