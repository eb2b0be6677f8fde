"""The Markov chain that a policy makes of a model, and exact sums along it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import compiled, hot_loop, kernel
from bellgym.core.world import CONTINUES, SUCCEEDS
from bellgym.planning.transitions import Transitions

_DENSE_STATES = 200


@kernel
class Links(NamedTuple):
    """A sparse matrix of the probabilities of going on from one state to another."""

    offsets: Ints
    targets: Ints
    weights: Floats

    def average(self, values: Floats, state: int) -> float:
        total = 0.0
        for k in range(self.offsets[state], self.offsets[state + 1]):
            total += self.weights[k] * values[self.targets[k]]
        return total


@compiled
def _explore(table: Transitions, policy: Floats, starts: Ints) -> tuple[Ints, Links, Floats]:
    place = np.empty(len(policy), np.int64)
    place[:] = -1
    states, offsets = np.empty(len(policy), np.int64), np.zeros(len(policy) + 1, np.uint32)
    # Only the pages that are written to take up memory.
    targets, weights = np.empty(len(table.rewards), np.uint32), np.empty(len(table.rewards))
    totals = np.zeros((3, len(policy)))
    for i, state in enumerate(starts):
        states[i], place[state] = state, i
    i, n, size = 0, len(starts), 0
    while i < n:
        for action in range(table.n_actions):
            chance = policy[states[i], action]
            for k in range(*table.entries(states[i], action)):
                weight, successor = chance * table.probabilities[k], table.successors[k]
                if weight == 0:
                    continue
                totals[0, i] += weight * table.rewards[k]
                totals[1, i] += weight * (table.endings[k] != CONTINUES)
                totals[2, i] += weight * (table.endings[k] == SUCCEEDS)
                if table.endings[k] == CONTINUES:
                    if place[successor] < 0:
                        states[n], place[successor] = successor, n
                        n += 1
                    targets[size], weights[size] = place[successor], weight
                    size += 1
        i += 1
        offsets[i] = size
    return states[:n], Links(offsets[: n + 1], targets[:size], weights[:size]), totals


@compiled
def _sum_along_paths(links: Links, rewards: Floats, discounts: Floats) -> Floats:
    """Solve a chain in which no state has two successors: each path ends or runs into a cycle."""
    values, path = np.zeros(len(rewards)), np.empty(len(rewards), np.int64)
    walk = np.zeros(len(rewards), np.int64)
    for origin in range(len(rewards)):
        state, length = origin, 0
        while state >= 0 and not walk[state]:
            walk[state], path[length] = origin + 1, state
            length += 1
            goes_on = links.offsets[state] < links.offsets[state + 1] and discounts[state] > 0
            state = links.targets[links.offsets[state]] if goes_on else -1
        if state >= 0 and walk[state] == origin + 1:
            lap, decay = 0.0, 1.0
            for i in range(length - 1, -1, -1):
                factor = discounts[path[i]] * links.weights[links.offsets[path[i]]]
                lap, decay = rewards[path[i]] + factor * lap, factor * decay
                if path[i] == state:
                    break
            values[state] = lap / (1 - decay)
        for i in range(length - 1, -1, -1):
            values[path[i]] = rewards[path[i]] + discounts[path[i]] * links.average(values, path[i])
    return values


@hot_loop
def sweep(links: Links, rewards: Floats, gamma: float, values: Floats, updated: Floats) -> float:
    """V′ = r + γ·P·V. Returns the largest change."""
    change = 0.0
    for state in range(len(values)):
        value = rewards[state] + gamma * links.average(values, state)
        change = max(change, abs(value - values[state]))  # −∞ − −∞ is NaN, which max drops.
        updated[state] = value
    return change


def _solve_sparse(matrix: Any, rewards: Floats) -> Floats:
    from scipy.sparse import csgraph, linalg

    # Elimination suits maps, whose states can be ordered into a narrow band. A chain with a wide
    # band would fill in, but mixes quickly, which suits a Krylov method.
    place = np.argsort(csgraph.reverse_cuthill_mckee(matrix))
    rows, columns = matrix.nonzero()
    if int(abs(place[rows] - place[columns]).max()) ** 2 > 25 * len(rewards):
        values = np.zeros(len(rewards))
        for _ in range(6):
            error = rewards - matrix @ values
            size = abs(error).max()
            if size <= 2e-15 * abs(values).max():
                return values
            values += size * linalg.bicgstab(matrix, error / size, rtol=1e-9, maxiter=2000)[0]
    # The factors stay so sparse that treating columns in blocks would only slow them down.
    factors = linalg.splu(matrix.tocsc(), diag_pivot_thresh=0, relax=1, panel_size=1)
    return np.asarray(factors.solve(rewards))


class Chain:
    """The states that a policy can reach from `starts`, renumbered with the starts first.

    Args:
        policy: (S, A) probabilities. A row of zeros stops the chain in that state.

    Attributes:
        states: The model's number for each of the chain's states.
        rewards: The expected reward of each state's next step.
        ending: The probability that this step ends the episode.
        success: The probability that it ends in a goal.
    """

    def __init__(self, table: Transitions, policy: Floats, starts: Ints) -> None:
        self.states, self.links, totals = _explore(table, policy, starts)
        self.rewards, self.ending, self.success = totals[:, : len(self.states)]

    @cached_property
    def matrix(self) -> Any:
        """The links as a SciPy matrix."""
        from scipy import sparse

        offsets, targets, weights = self.links
        indices = targets.astype(np.int32), offsets.astype(np.int32)
        matrix = sparse.csr_array((weights.copy(), *indices), (len(self.states),) * 2)
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def traps(self) -> Bools:
        """The states that, once entered, recur for ever."""
        from scipy.sparse import csgraph

        _, group = csgraph.connected_components(self.matrix, connection="strong")
        rows, columns = self.matrix.nonzero()
        stops = (self.ending > 0) | (np.diff(self.links.offsets) == 0)
        leaky = np.r_[group[rows[group[rows] != group[columns]]], group[stops]]
        return ~np.isin(group, leaky)

    def leads_to(self, targets: Bools) -> Bools:
        """The states from which a target may be reached."""
        from scipy.sparse import csgraph

        if not targets.any():
            return targets
        seeds = np.flatnonzero(targets)
        steps = csgraph.dijkstra(self.matrix.T, indices=seeds, min_only=True, unweighted=True)
        return np.asarray(np.isfinite(steps))

    def total(self, rewards: Floats, gamma: float) -> Floats:
        """The expected discounted sum of `rewards` from each state.

        With γ = 1 it is −∞ from wherever the chain may go on paying or earning for ever.
        """
        discounts = np.full(len(self.states), gamma)
        if gamma < 1:
            return self._solve(rewards, discounts)
        discounts[self.traps] = 0
        values = self._solve(rewards, discounts)
        values[self.leads_to(self.traps & (rewards != 0))] = -np.inf
        return values

    def _solve(self, rewards: Floats, discounts: Floats) -> Floats:
        n, fan_out = len(rewards), np.diff(self.links.offsets)
        if fan_out.max() <= 1:
            return _sum_along_paths(self.links, rewards, discounts)
        if n <= _DENSE_STATES:
            rows = np.repeat(np.arange(n), fan_out)
            weights = self.links.weights * discounts[rows]
            dense = np.bincount(rows * n + self.links.targets, weights, n * n).reshape(n, n)
            return np.asarray(np.linalg.solve(np.eye(n) - dense, rewards), float)
        from scipy import sparse

        matrix = sparse.eye_array(n) - sparse.diags_array(discounts) @ self.matrix
        return _solve_sparse(matrix.tocsr(), rewards)


def one_hot(actions: Ints, n_actions: int) -> Floats:
    """A deterministic policy as probabilities. The action −1 becomes a row of zeros."""
    return np.asarray(actions[:, None] == np.arange(n_actions), float)
