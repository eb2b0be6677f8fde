"""The Markov chain that a policy makes of a model, and exact sums along it."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import compiled, hot_loop
from bellgym.core.world import CONTINUES, SUCCEEDS
from bellgym.planning.solvers.engine.components import Components, closed_classes, components
from bellgym.planning.solvers.engine.iteration import fixed_point
from bellgym.planning.solvers.engine.linear import LinearSystem, matrix_of
from bellgym.planning.solvers.engine.precision import refined, residuals_of
from bellgym.planning.solvers.engine.problem import EPSILON, Problem, stopped
from bellgym.planning.transitions import Transitions

_FEW_STATES, _MANY_COMPONENTS = 500, 100


@compiled
def _explore(table: Transitions, policy: Floats, starts: Ints) -> tuple[Ints, Problem, Floats]:
    place = np.empty(len(policy), np.int64)
    place[:] = -1
    states, offsets = np.empty(len(policy), np.int64), np.zeros(len(policy) + 1, np.uint32)
    # Only the pages that are written to take up memory.
    targets, weights = np.empty(len(table.rewards), np.uint32), np.empty(len(table.rewards))
    numbers, totals = np.zeros(len(policy) + 1, np.uint32), np.zeros((4, len(policy)))
    for i, state in enumerate(starts):
        states[i], place[state] = state, i
    i, n, size = 0, len(starts), 0
    while i < n:
        mean = spread = ending = success = 0.0
        for action in range(table.n_actions):
            chance = policy[states[i], action]
            if not chance:
                continue
            for k in range(*table.entries(states[i], action)):
                weight, successor = chance * table.probabilities[k], table.successors[k]
                mean, spread = (
                    mean + weight * table.rewards[k],
                    spread + weight * abs(table.rewards[k]),
                )
                ending += weight * (table.endings[k] != CONTINUES)
                success += weight * (table.endings[k] == SUCCEEDS)
                if table.endings[k] == CONTINUES:
                    if place[successor] < 0:
                        states[n], place[successor] = successor, n
                        n += 1
                    targets[size], weights[size] = place[successor], weight
                    size += 1
        totals[0, i] = ending if size > offsets[i] else 1.0
        totals[1, i] = mean if abs(mean) > EPSILON * spread else 0.0
        totals[2, i], totals[3, i] = EPSILON * spread, success
        i += 1
        offsets[i], numbers[i] = size, i
    links = numbers[: n + 1], offsets[: n + 1], targets[:size], weights[:size]
    steps = Problem(*links, totals[0][:n], totals[1][:n], totals[2][:n], numbers[:n], 1.0)
    return states[:n], steps, totals[3][:n]


@compiled
def _sum_along_paths(offsets: Ints, targets: Ints, rewards: Floats, gamma: float) -> Floats:
    """Solve a chain of sure steps: each path ends, or runs into a cycle."""
    values, path = np.zeros(len(rewards)), np.empty(len(rewards), np.int64)
    walk = np.zeros(len(rewards), np.int64)
    for origin in range(len(rewards)):
        state, length = origin, 0
        while state >= 0 and not walk[state]:
            walk[state], path[length] = origin + 1, state
            length += 1
            state = targets[offsets[state]] if offsets[state] < offsets[state + 1] else -1
        if state >= 0 and walk[state] == origin + 1:
            lap, n_steps, pays = 0.0, 0, False
            while not n_steps or path[length - n_steps] != state:
                n_steps += 1
                lap = rewards[path[length - n_steps]] + gamma * lap
                pays |= rewards[path[length - n_steps]] != 0
            if pays:
                values[state] = -lap / math.expm1(n_steps * np.log(gamma)) if gamma < 1 else -np.inf
        for i in range(length - 1, -1, -1):
            later = values[state] if state >= 0 else 0.0
            state = path[i]
            values[state] = rewards[state] + gamma * later
    return values


@hot_loop
def sweep(steps: Problem, rewards: Floats, gamma: float, values: Floats, updated: Floats) -> float:
    """V′ = r + γ·P·V. Returns the largest change."""
    change = 0.0
    for state in range(len(values)):
        value = rewards[state] + gamma * steps.mean_after(state, values)
        change = max(change, abs(value - values[state]))  # −∞ − −∞ is NaN, which max drops.
        updated[state] = value
    return change


class Chain:
    """The states that a policy can reach from `starts`, renumbered with the starts first.

    Args:
        policy: (S, A) probabilities. A row of zeros stops the chain in that state.

    Attributes:
        states: The model's number for each of the chain's states.
        steps: The chain as a problem with one row in each state, at γ = 1.
        rewards: The expected reward of each state's next step.
        success: The probability that this step ends in a goal.
    """

    def __init__(self, table: Transitions, policy: Floats, starts: Ints) -> None:
        starts = starts.astype(np.int64)  # A read-only array would be compiled for separately.
        self.states, self.steps, self.success = _explore(table, policy, starts)
        self.rewards = self.steps.rewards

    @cached_property
    def is_sure(self) -> bool:
        """Whether nothing is left to chance after the start."""
        n_links, ending = len(self.steps.chances), self.steps.ending
        return np.count_nonzero(ending) + n_links == len(ending) and bool((ending % 1 == 0).all())

    @cached_property
    def matrix(self) -> Any:
        """The probabilities of going on, as a SciPy matrix."""
        matrix = matrix_of(*self.steps[1:4])
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def traps(self) -> Bools:
        """The states that, once entered, recur for ever."""
        return closed_classes(self.steps) >= 0

    def leads_to(self, targets: Bools) -> Bools:
        """The states from which a target may be reached."""
        if not targets.any():
            return targets
        from scipy.sparse import csgraph

        seeds = np.flatnonzero(targets)
        steps = csgraph.dijkstra(self.matrix.T, indices=seeds, min_only=True, unweighted=True)
        return np.asarray(np.isfinite(steps))

    def _until_trapped(self, rewards: Floats, gamma: float) -> Problem:
        problem = self.steps._replace(rewards=rewards, gamma=gamma)
        return stopped(problem, self.traps) if gamma == 1 and self.traps.any() else problem

    def _is_many_small_chains(self, order: Components) -> bool:
        """As a pool of mazes is. One elimination then costs less than a visit to each component."""
        if np.count_nonzero(np.diff(order.bounds) > 1) < _MANY_COMPONENTS:
            return False
        from scipy.sparse import csgraph

        parts = csgraph.connected_components(self.matrix, connection="weak")[1]
        return bool(np.bincount(parts).max() <= _FEW_STATES)

    def total(self, rewards: Floats, gamma: float) -> Floats:
        """The expected discounted sum of `rewards` from each state.

        With γ = 1 it is −∞ from wherever the chain may go on paying or earning for ever.
        """
        if self.is_sure and gamma:
            return _sum_along_paths(self.steps.first_entry, self.steps.successors, rewards, gamma)
        problem = self._until_trapped(rewards, gamma)
        order = components(problem) if len(rewards) > _FEW_STATES else None
        if order is None or self._is_many_small_chains(order):
            values = LinearSystem(problem).solve(problem.rewards)
        else:
            values = fixed_point(problem, order=order)[0]
            if gamma > 0.9999:  # Sweeps can overlook a very slow drift.
                problem = problem._replace(noise=EPSILON * abs(problem.rewards))
                values = refined(problem, residuals_of(problem, values)).high
        if gamma == 1:
            values[self.leads_to(self.traps & (rewards != 0))] = -np.inf
        return values

    def visits(self, start: Floats, gamma: float) -> Floats:
        """The expected discounted number of steps that are taken in each state."""
        visits = LinearSystem(self._until_trapped(self.rewards, gamma)).solve(
            start, transposed=True
        )
        return np.where(self.traps, np.inf, visits) if gamma == 1 else visits


def one_hot(actions: Ints, n_actions: int) -> Floats:
    """A deterministic policy as probabilities. The action −1 becomes a row of zeros."""
    return np.asarray(actions[:, None] == np.arange(n_actions), float)
