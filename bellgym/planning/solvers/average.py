"""The average reward per step, for chains that may be periodic or fall into several classes.

The gain g(s) is that average from s. The bias h(s) is the total by which the rewards from s exceed
it. An episode that has ended earns nothing more.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.planning.solvers.engine.components import closed_classes
from bellgym.planning.solvers.engine.iteration import fixed_point
from bellgym.planning.solvers.engine.linear import LinearSystem
from bellgym.planning.solvers.engine.precision import residuals_of
from bellgym.planning.solvers.engine.problem import (
    EPSILON,
    Problem,
    best_rows,
    by_row,
    chain_of,
    means_after,
    only,
    stopped,
)

_RELATIVE = 1e-13  # how precise a linear solve is taken to be, with room to spare


class LongRun:
    """Where a chain, which is a problem with one row in each state, spends its time in the end.

    Each closed class is cut open at one state, its hub. A lap runs from the hub back to it.
    """

    def __init__(self, chain: Problem) -> None:
        self._chain, classes = chain._replace(gamma=1.0), closed_classes(chain)
        self.recurs: Bools = classes >= 0
        self._labels = np.unique(classes[self.recurs], return_inverse=True)[1]
        self._hubs = self._busiest()
        is_hub = np.zeros(len(classes), bool)
        is_hub[self._hubs] = True
        self._laps = LinearSystem(stopped(self._chain, is_hub))
        leaving = np.repeat(is_hub, np.diff(chain.first_entry))
        setting_out = np.bincount(chain.successors[leaving], chain.chances[leaving], len(classes))
        visits = self._laps.solve(setting_out.astype(float), transposed=True)[self.recurs]
        self._shares = visits / np.bincount(self._labels, visits)[self._labels]

    def _busiest(self) -> Ints:
        """A hub that is seldom visited would make laps long, and their sums imprecise."""
        states = np.flatnonzero(self.recurs)
        system = LinearSystem(self._chain._replace(gamma=1 - 1e-9))
        visits = system.solve(self.recurs.astype(float), transposed=True)[states]
        order = np.lexsort((-visits, self._labels))
        return states[order[np.diff(self._labels[order], prepend=-1) > 0]]

    def mean(self, rewards: Floats) -> Floats:
        """The long-run mean of the rewards from each state."""
        at_hubs = np.zeros(len(rewards))
        at_hubs[self._hubs] = of_class = np.bincount(
            self._labels, self._shares * rewards[self.recurs]
        )
        means = self._laps.solve(at_hubs)
        means[self.recurs] = of_class[self._labels]
        return means

    def total(self, rewards: Floats) -> Floats:
        """The sum of rewards whose long-run mean is 0, from each state. So is the sum's."""
        rewards = rewards.copy()
        rewards[self._hubs] = 0
        totals = self._laps.solve(rewards)
        return totals - self.mean(totals)

    def shares(self, start: Floats) -> Floats:
        """The share of all time that is spent in each state."""
        arrivals, shares = (
            self._laps.solve(start, transposed=True)[self._hubs],
            np.zeros(len(start)),
        )
        shares[self.recurs] = self._shares * arrivals[self._labels]
        return shares

    @cached_property
    def gain(self) -> Floats:
        return self.mean(self._chain.rewards)

    @cached_property
    def bias(self) -> Floats:
        return self.total(self._chain.rewards - self.gain)


class BestGain(NamedTuple):
    """The highest gain, and the highest bias that goes with it."""

    gain: Floats
    bias: Floats
    rows: Ints  # (states,) a policy that has both; −1 where there is no row
    keeps_gain: Bools  # (rows,) those that lead to no lower gain
    conserving: Bools  # (rows,) those of them with g + h = r + P·h
    gain_noise: Floats  # (states,) what rounding may have done to the gain
    bias_noise: float
    error_bound: float  # of the gain
    iterations: int


def best_gain(problem: Problem) -> BestGain:
    """Policy iteration on the gain, then the bias, then the next term (Veinott, 1966).

    It starts from the best policy for a γ very near 1, which is nearly always the answer.
    """
    problem, patient = problem._replace(gamma=1.0), problem._replace(gamma=1 - 2.0**-20)
    start = residuals_of(patient, fixed_point(patient)[0])
    policy, seen = np.full(len(start.high), -1), set()
    policy[start.states] = start.best
    while True:
        seen.add(policy.tobytes())
        chain = chain_of(problem, policy)
        run, rewards = LongRun(chain), np.where(problem.rewards > -np.inf, problem.rewards, 0)
        gain_size = run.mean(abs(chain.rewards))
        bias_size = abs(run.bias) + abs(chain.rewards) + gain_size
        later = run.total(-run.bias)
        levels = [  # each as the reward of a step, the values that follow, and their sizes
            (0 * rewards, run.gain, gain_size),
            (rewards - by_row(problem, run.gain), run.bias, bias_size),
            (-by_row(problem, run.bias), later, 1e3 * (abs(later) + bias_size)),
        ]
        candidates, tied, better = problem.rewards > -np.inf, [], policy.copy()
        for step, values, sizes in levels:
            scores = step + means_after(problem, values) - by_row(problem, values)
            margin = _RELATIVE * (abs(step) + means_after(problem, sizes) + by_row(problem, sizes))
            states, rows = best_rows(
                problem, np.where(candidates & (scores > margin), scores, -np.inf)
            )
            better[states] = rows
            tied.append(candidates := candidates & (scores >= -margin))
            if len(states):
                break
        if better.tobytes() in seen:
            break
        policy = better
    if len(tied) == 1 and len(states):
        raise ValueError("Floating point cannot tell which policy has the highest gain.")
    # For any h, no gain exceeds g by more than the most that r + P·h − h exceeds it.
    found = residuals_of(
        only(problem, tied[0], problem.rewards - by_row(problem, run.gain)), run.bias
    )
    own = policy[policy >= 0]
    excess = max(
        (found.advantages + found.noise).max(), (found.noise - found.advantages)[own].max()
    )
    noise = 64 * EPSILON * gain_size
    bound, bias_noise = float(excess + noise.max()), _RELATIVE * float(bias_size.max())
    return BestGain(
        run.gain, run.bias, policy, tied[0], tied[1], noise, bias_noise, bound, len(seen)
    )
