"""Strongly connected components: sets of states that can all reach each other."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Ints
from bellgym.core.jit import compiled, hot_loop
from bellgym.planning.solvers.engine.problem import Problem, rows_within

_CLOSED = 2**31 - 1


class Neighbours(NamedTuple):
    """The other states that the usable rows of s lead to are `targets[first[s]:first[s + 1]]`."""

    first: Ints
    targets: Ints


class Components(NamedTuple):
    """Component c is `states[bounds[c]:bounds[c + 1]]`, and leads only to earlier ones.

    Within it, a state comes after its successors, except where a cycle makes that impossible.
    """

    states: Ints
    bounds: Ints
    graph: Neighbours

    def labels(self) -> Ints:
        """(states,) The number of each state's component."""
        _fill_labels(self.states, self.bounds, labels := np.empty(len(self.states), np.int32))
        return labels


@hot_loop
def _fill_labels(states: Ints, bounds: Ints, labels: Ints) -> None:
    for c in range(len(bounds) - 1):
        for i in range(bounds[c], bounds[c + 1]):
            labels[states[i]] = c


@compiled
def _neighbours(problem: Problem) -> Neighbours:
    n = len(problem.first_row) - 1
    first, targets = np.empty(n + 1, np.uint32), np.empty(len(problem.successors) + 1, np.uint32)
    listed_by, size = np.zeros(n, np.int32), 0
    for state in range(n):
        first[state], listed_by[state] = size, state + 1
        for row in range(*problem.rows_of(state)):
            if problem.rewards[row] > -np.inf:
                for k in range(*problem.entries_of(row)):
                    target = targets[size] = problem.successors[k]
                    size += listed_by[target] != state + 1
                    listed_by[target] = state + 1
    first[n] = size
    return Neighbours(first, targets[:size])


@compiled
def _search(graph: Neighbours) -> Components:
    """Tarjan's depth-first search, in Pearce's form, with a stack in place of recursion."""
    (first, targets), n = graph, len(graph.first) - 1
    rank = np.zeros(n, np.int32)  # the earliest visit that a state is known to lead back to
    path, waiting = np.empty((n, 3), np.uint32), np.empty(n, np.uint32)
    states, bounds = np.empty(n, np.uint32), np.zeros(n + 1, np.uint32)
    visits = n_waiting = n_done = n_components = 0
    for origin in range(n):
        if rank[origin]:
            continue
        visits, depth = visits + 1, 0
        rank[origin], path[0, 0], path[0, 1], path[0, 2] = visits, origin, first[origin], visits
        while depth >= 0:
            state, k = path[depth, 0], np.int64(path[depth, 1])
            lowest, stop = rank[state], first[state + 1]
            while k < stop and rank[targets[k]]:
                lowest = min(lowest, rank[targets[k]])
                k += 1
            rank[state] = lowest
            if k < stop:
                path[depth, 1], target = k, targets[k]
                visits, depth = visits + 1, depth + 1
                rank[target] = path[depth, 2] = visits
                path[depth, 0], path[depth, 1] = target, first[target]
                continue
            waiting[n_waiting] = state
            n_waiting += 1
            if lowest == path[depth, 2]:  # All that wait and were visited since form a component.
                oldest = n_waiting - 1
                while oldest and rank[waiting[oldest - 1]] >= lowest:
                    oldest -= 1
                for i in range(oldest, n_waiting):
                    states[n_done], rank[waiting[i]] = waiting[i], _CLOSED
                    n_done += 1
                n_waiting, n_components = oldest, n_components + 1
                bounds[n_components] = n_done
            depth -= 1
    return Components(states, bounds[: n_components + 1], graph)


def components(problem: Problem) -> Components:
    """The components that the usable rows make."""
    return _search(_neighbours(problem))


def closed_classes(chain: Problem) -> Ints:
    """For a problem with one row in each state: a label for each class that is never left.

    The states of such a class recur for ever. All others get −1.
    """
    labels = components(chain).labels()
    is_left = np.zeros(len(labels), bool)
    is_left[labels[~rows_within(chain, labels)]] = True
    return np.where(is_left[labels], -1, labels)
