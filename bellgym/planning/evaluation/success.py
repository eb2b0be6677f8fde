"""The chance that a chain reaches a goal within a number of steps, however large that is."""

import math

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.core.jit import hot_loop
from bellgym.planning.solvers.chain import Chain, sweep
from bellgym.planning.solvers.engine.components import components
from bellgym.planning.solvers.engine.linear import LinearSystem
from bellgym.planning.solvers.engine.problem import Problem, means_after

_FEW_PRODUCTS = 5_000_000
_MOST_VECTORS = 80


@hot_loop
def _count_back(steps: Problem, success: Floats, chances: Floats, n: int, least: float) -> bool:
    """Allow 2·n more steps. Stops, and says so, once no step adds more than `least`."""
    for _ in range(n):
        sweep(steps, success, 1.0, chances[0], chances[1])
        if sweep(steps, success, 1.0, chances[1], chances[0]) <= least:
            return True
    return False


def _step_by_step(chain: Chain, start: Floats, limit: int) -> float:
    chances, left = np.zeros((2, len(chain.states))), limit // 2
    chances[0] = chain.success * (limit % 2)
    while left:  # In pieces, so that Ctrl-C gets through.
        n = min(left, 1 + _FEW_PRODUCTS // (len(chain.steps.chances) + 1))
        left = 0 if _count_back(chain.steps, chain.success, chances, n, 1e-13 / limit) else left - n
    return float(start @ chances[0, : len(start)])


def _has_long_period(chain: Chain) -> bool:
    """Whether some states can recur only at multiples of three or more steps."""
    from scipy.sparse import csgraph

    order, links = components(chain.steps), chain.matrix.tocoo()
    labels = order.labels()
    links.data *= labels[links.row] == labels[links.col]
    links.eliminate_zeros()
    roots = order.states[order.bounds[:-1]]
    depth = csgraph.dijkstra(links.tocsr(), indices=roots, min_only=True, unweighted=True).astype(
        int
    )
    periods = np.zeros(len(roots), int)
    np.gcd.at(periods, labels[links.row], depth[links.row] + 1 - depth[links.col])
    return bool((periods > 2).any())


def _too_late(chain: Chain, start: Floats, eventual: Floats, limit: int) -> float | None:
    """The chance of a later success, start·P^limit·eventual; None if this does not converge.

    Only the slowest modes of P survive so many steps. (I − z²·P²)⁻¹ magnifies just those, so a few
    steps of Arnoldi's method on it capture them (van den Eshof and Hochbruck, 2006).
    """
    z = 1 - 10 / limit
    systems = [LinearSystem(chain.steps._replace(gamma=sign * z)) for sign in (1, -1)]
    first = means_after(chain.steps, eventual) if limit % 2 else eventual
    basis, hessenberg = (
        [first / (size := np.linalg.norm(first))],
        np.zeros((_MOST_VECTORS + 1,) * 2),
    )
    estimates, at_start = [np.inf] * 3, []
    for m in range(1, _MOST_VECTORS + 1):
        at_start.append(size * start @ basis[-1][: len(start)])
        vector = sum(system.solve(basis[-1]) for system in systems) / 2
        for i in 2 * [*range(m)]:  # Twice is enough to keep the basis orthogonal.
            hessenberg[i, m - 1] += (overlap := basis[i] @ vector)
            vector = vector - overlap * basis[i]
        hessenberg[m, m - 1] = length = np.linalg.norm(vector)
        two_steps = (np.eye(m) - np.linalg.inv(hessenberg[:m, :m])) / z**2
        with np.errstate(all="ignore"):
            estimates.append(at_start @ np.linalg.matrix_power(two_steps, limit // 2)[:, 0])
            agree = np.ptp(estimates[-4:]) < 1e-11 + 1e-15 * limit
        if agree or length < 1e-13 * abs(hessenberg[0, 0]):
            return float(estimates[-1]) if np.isfinite(estimates[-1]) else None
        basis.append(vector / length)
    return None


def chance_within(chain: Chain, start: Floats, limit: int | None) -> float:
    """The chance of success, where `start` has the probabilities of the chain's first states."""
    if not chain.success.any():
        return 0.0
    if limit and len(start) == 1 and chain.is_sure and (chain.success % 1 == 0).all():
        return float(chain.success[:limit].sum())  # One path, numbered from its start.
    if limit and (limit < 100 or limit * len(chain.steps.chances) <= _FEW_PRODUCTS):
        return _step_by_step(chain, start, limit)
    eventual = chain.total(chain.success, 1.0)
    at_all = float(start @ eventual[: len(start)])
    if limit is None or at_all < 1e-300:
        return at_all
    # If success takes at most m steps on average from anywhere, e·m steps leave a share of 1/e.
    hopeful = eventual > 1e-280
    longest = (chain.total(eventual * ~chain.traps, 1.0)[hopeful] / eventual[hopeful]).max(
        initial=1
    )
    if limit > 30 * (math.e * longest + 1):
        return at_all
    is_long = limit > 1000 + 10 * len(eventual) ** 0.5 and not _has_long_period(chain)
    late = _too_late(chain, start, eventual, limit) if is_long else None
    return _step_by_step(chain, start, limit) if late is None else at_all - late
