"""Where a policy spends its steps, which is where a learner gets its data."""

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.planning.solvers.average import LongRun
from bellgym.planning.solvers.chain import Chain

_NEGLIGIBLE = 1e-13


def _visits_within(chain: Chain, start: Floats, limit: int) -> Floats:
    """Follow the states' probabilities, until they have died out or have begun to repeat."""
    onward, visits, now = chain.matrix.T, np.zeros(len(start)), start
    marked_time, marked, visits_at_mark = 0, now, visits.copy()
    time = 0
    while time < limit and now.sum() * (limit - time) > _NEGLIGIBLE:
        visits += now
        now, time = onward @ now, time + 1
        if abs(now - marked).sum() <= _NEGLIGIBLE:
            laps = (limit - time) // (time - marked_time)
            visits += laps * (visits - visits_at_mark)
            time += laps * (time - marked_time)
        if time >= 2 * marked_time:  # Brent's way to find a cycle of any length
            marked_time, marked, visits_at_mark = time, now, visits.copy()
    return visits


def step_shares(chain: Chain, start: Floats, limit: int | None) -> Floats:
    """The share of all steps that is taken in each of a chain's states, without any discount.

    Args:
        start: The probability of starting in each of them.
        limit: After so many steps, an episode is cut short and the next begins.
    """
    if limit is not None:
        visits = _visits_within(chain, start, limit)
    elif chain.traps.any():  # Sooner or later an episode never ends.
        visits = LongRun(chain.steps).shares(start)
    else:
        visits = chain.visits(start, 1.0)
    visits = np.maximum(visits, 0)
    return np.asarray(visits / visits.sum())
