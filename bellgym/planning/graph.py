"""Questions about a model that depend only on which transitions are possible."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Ints
from bellgym.core.jit import compiled
from bellgym.core.world import CONTINUES
from bellgym.planning.transitions import Transitions

UNREACHED = -1


class Incoming(NamedTuple):
    """The states and actions that may continue into s fill `offsets[s]:offsets[s + 1]`."""

    offsets: Ints
    states: Ints
    actions: Ints


def reverse(table: Transitions, n_states: int) -> Incoming:
    """All transitions that continue the episode, grouped by successor."""
    actions = np.empty(len(table.successors), np.min_scalar_type(table.n_actions - 1))
    return _reverse(table, n_states, actions)


@compiled
def _reverse(table: Transitions, n_states: int, actions: Ints) -> Incoming:
    offsets = np.zeros(n_states + 2, np.uint32)
    for k in range(len(table.successors)):
        offsets[table.successors[k] + 2] += table.endings[k] == CONTINUES
    for state in range(1, len(offsets)):
        offsets[state] += offsets[state - 1]
    states = np.empty(offsets[-1], np.uint32)
    for state in range(n_states):
        for action in range(table.n_actions):
            for k in range(*table.entries(state, action)):
                if table.endings[k] == CONTINUES:
                    slot = offsets[table.successors[k] + 1]
                    states[slot], actions[slot] = state, action
                    offsets[table.successors[k] + 1] += 1
    return Incoming(offsets[:-1], states, actions[: len(states)])


@compiled
def search_back(incoming: Incoming, usable: Bools, seeds: Ints) -> tuple[Ints, Ints]:
    """The states that may reach a seed by usable actions, nearest first, and every distance."""
    distances = np.empty(len(usable), np.int32)
    distances[:] = UNREACHED
    order = np.empty(len(usable), np.uint32)
    for i, seed in enumerate(seeds):
        order[i], distances[seed] = seed, 0
    head, tail = 0, len(seeds)
    while head < tail:
        target = order[head]
        head += 1
        for k in range(incoming.offsets[target], incoming.offsets[target + 1]):
            state = incoming.states[k]
            if distances[state] == UNREACHED and usable[state, incoming.actions[k]]:
                order[tail], distances[state] = state, distances[target] + 1
                tail += 1
    return order[:tail], distances


def states_with(actions: Bools) -> Ints:
    """The states in which an (S, A) mask holds any action."""
    states = np.flatnonzero(actions) // actions.shape[1]
    return np.compress(np.diff(states, prepend=-1) > 0, states)


@compiled
def sustainable(incoming: Incoming, usable: Bools) -> Bools:
    """The usable actions after which, whatever happens, such an action is at hand again."""
    kept = usable.copy()
    options = np.zeros(len(kept), np.int64)
    dead = np.empty(len(kept), np.int64)
    n_dead = 0
    for state in range(len(kept)):
        for action in range(kept.shape[1]):
            options[state] += kept[state, action]
        if not options[state]:
            dead[n_dead] = state
            n_dead += 1
    while n_dead:
        n_dead -= 1
        target = dead[n_dead]
        for k in range(incoming.offsets[target], incoming.offsets[target + 1]):
            state, action = incoming.states[k], incoming.actions[k]
            if kept[state, action]:
                kept[state, action] = False
                options[state] -= 1
                if not options[state]:
                    dead[n_dead] = state
                    n_dead += 1
    return kept


@compiled
def _head_for(
    table: Transitions, usable: Bools, finishing: Bools, distances: Ints, policy: Ints
) -> None:
    for state in range(len(policy)):
        if policy[state] != UNREACHED or distances[state] == UNREACHED:
            continue
        best = -1.0
        for action in range(table.n_actions):
            if not (usable if distances[state] else finishing)[state, action]:
                continue
            progress = 0.0
            for k in range(*table.entries(state, action)):
                if table.endings[k] == CONTINUES:
                    nearer = 0 <= distances[table.successors[k]] < distances[state]
                else:
                    nearer = distances[state] == 0
                progress += table.probabilities[k] * nearer
            if progress > best:
                best, policy[state] = progress, action


def route(
    table: Transitions, incoming: Incoming, usable: Bools, finishing: Bools, policy: Ints
) -> None:
    """Fill the policy's `UNREACHED` entries with usable actions that lead to a finishing one.

    Of those, it takes the action that most likely gets nearer.
    """
    _, distances = search_back(incoming, usable, states_with(finishing))
    _head_for(table, usable, finishing, distances, policy)
