"""Gaussian elimination on a Markov chain, for the states that cost little to eliminate.

A pivot is the sum of the ways out of a state, not 1 minus the way to stay (Grassmann, Taksar and
Heyman, 1985). Nothing is subtracted, so even a chance of 10⁻¹⁰⁰ keeps all its digits.
"""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled, hot_loop, kernel

LEAST_PIVOT = 1e-300  # It stands in for 0, in a state that is never left.
_SMALL_CORE = 60  # So few states are eliminated at any cost.


class Links(NamedTuple):
    """The weights with which states lead to each other, and with which they lead to nothing.

    They stand for the equations x(s) = b(s) + Σ weight·x(target). Each state's weights and its
    leak sum to 1.
    """

    offsets: Ints
    targets: Ints
    weights: Floats
    leaks: Floats


@kernel
class Lists(NamedTuple):
    """A list of (state, weight) for each state, in one pool."""

    first: Ints
    sizes: Ints
    states: Ints
    weights: Floats

    def span(self, state: int) -> tuple[int, int]:
        return self.first[state], self.first[state] + self.sizes[state]


class Eliminated(NamedTuple):
    """What each eliminated state led to, and what led to it, at its time.

    The other states are the core. Their `outgoing` and `leaks` make a smaller chain.
    """

    order: Ints
    pivots: Floats  # 0 in the core
    outgoing: Lists
    incoming: Lists
    leaks: Floats


@kernel
class _Work(NamedTuple):
    outgoing: Lists
    incoming: Lists
    leaks: Floats
    pivots: Floats
    room: Ints  # of each outgoing list
    slot: Ints  # where the list under way may hold each state
    n_parents: Ints
    latest_link: Ints  # heads a linked list of the states that lead, or led, to each
    links: Ints  # (parent, the link before)
    used: Ints  # of the outgoing pool, the incoming pool and the links

    def add_weight(self, state: int, target: int, weight: float) -> None:
        first, sizes, states, weights = self.outgoing
        at = first[state] + self.slot[target]
        if self.slot[target] < sizes[state] and states[at] == target:
            weights[at] += weight
        elif target != state:  # A loop drops out, since pivots count only the ways out.
            at, self.slot[target], link = first[state] + sizes[state], sizes[state], self.used[2]
            states[at], weights[at] = target, weight
            self.links[link, 0], self.links[link, 1] = state, self.latest_link[target]
            self.latest_link[target], self.used[2] = link, link + 1
            self.n_parents[target] += 1
            sizes[state] += 1

    def detach(self, parent: int, state: int) -> float:
        """Take out the weight from parent to state, and make room for what replaces it."""
        first, sizes, states, weights = self.outgoing
        old, needed = first[parent], sizes[parent] - 1 + sizes[state]
        if needed > self.room[parent]:
            first[parent], self.room[parent] = self.used[0], 2 * needed
            self.used[0] += 2 * needed
        kept, found = 0, 0.0
        for k in range(old, old + sizes[parent]):
            if states[k] == state:
                found = weights[k]
            else:
                self.slot[states[k]], at = kept, first[parent] + kept
                states[at], weights[at] = states[k], weights[k]
                kept += 1
        sizes[parent] = kept
        return found

    def cost_of(self, state: int) -> int:
        """How many entries eliminating a state touches."""
        cost, link = 0, self.latest_link[state]
        while link >= 0:
            parent, link = self.links[link, 0], self.links[link, 1]
            if not self.pivots[parent]:
                cost += self.outgoing.sizes[parent] + self.outgoing.sizes[state]
        return cost

    def bypass(self, state: int) -> None:
        """Send all that leads to a state straight on to where that leads."""
        outgoing, incoming, pivot = self.outgoing, self.incoming, self.leaks[state]
        for k in range(*outgoing.span(state)):
            pivot += outgoing.weights[k]
            self.n_parents[outgoing.states[k]] -= 1
        self.pivots[state] = pivot = max(pivot, LEAST_PIVOT)
        incoming.first[state], link = self.used[1], self.latest_link[state]
        while link >= 0:
            parent, link = self.links[link, 0], self.links[link, 1]
            if self.pivots[parent]:
                continue
            weight = self.detach(parent, state)
            incoming.states[self.used[1]], incoming.weights[self.used[1]] = parent, weight
            self.used[1] += 1
            self.leaks[parent] += weight * (self.leaks[state] / pivot)
            for k in range(*outgoing.span(state)):
                self.add_weight(parent, outgoing.states[k], weight * (outgoing.weights[k] / pivot))
        incoming.sizes[state] = self.used[1] - incoming.first[state]


@hot_loop
def _eliminate(work: _Work, links: Links, most_fill: int, order: Ints, left: Ints) -> int:
    n, outgoing = len(order), work.outgoing
    for state in range(n):
        work.latest_link[state], work.leaks[state], left[state] = -1, links.leaks[state], state
    for state in range(n):
        outgoing.first[state] = links.offsets[state]
        work.room[state] = links.offsets[state + 1] - links.offsets[state]
        for k in range(links.offsets[state], links.offsets[state + 1]):
            if links.weights[k]:
                work.add_weight(state, links.targets[k], links.weights[k])
    work.used[0], pool = links.offsets[n], len(outgoing.states)
    n_left, fill, effort = n, 1, 0
    while n_left:  # In rounds, each of which allows a state to create more entries.
        before, n_left = n_left, 0
        for i in range(before):
            state = left[i]
            if work.n_parents[state] * outgoing.sizes[state] <= fill:
                cost = work.cost_of(state)
                fits = max(work.used[0], work.used[1], work.used[2]) + 2 * cost <= pool
                if fits and effort + cost <= most_fill * pool:
                    order[n - before + i - n_left], effort = state, effort + cost
                    work.bypass(state)
                    continue
            left[n_left] = state
            n_left += 1
        if 4 * n_left > 3 * before:
            if fill >= (most_fill if n_left > _SMALL_CORE else _SMALL_CORE**2) and n_left == before:
                break
            if fill >= most_fill and n_left > _SMALL_CORE and 20 * n_left > 19 * before:
                break
            fill = 2 * fill if fill < most_fill or n_left <= _SMALL_CORE else fill
    return n - n_left


def eliminate(links: Links, most_fill: int, room: int) -> Eliminated:
    """Eliminate states while none creates more than `most_fill` entries, and `room` lasts."""
    n, pool = len(links.leaks), min(len(links.targets) + room, 2**31 - 1)
    numbers, pivots = np.zeros((10, n), np.int32), np.zeros(n)
    outgoing = Lists(numbers[0], numbers[1], np.empty(pool, np.int32), np.empty(pool))
    incoming = Lists(numbers[2], numbers[3], np.empty(pool, np.int32), np.empty(pool))
    scratch = *numbers[4:8], np.empty((pool, 2), np.int32), np.zeros(3, np.int64)
    work = _Work(outgoing, incoming, np.empty(n), pivots, *scratch)
    count = _eliminate(work, links, most_fill, numbers[8], numbers[9])
    return Eliminated(numbers[8, :count], pivots, outgoing, incoming, work.leaks)


@hot_loop
def push(order: Ints, pivots: Floats, lists: Lists, x: Floats) -> None:
    """Forward substitution: hand each eliminated state's share on to those in its list."""
    for state in order:
        share = x[state] / pivots[state]
        for k in range(*lists.span(state)):
            x[lists.states[k]] += lists.weights[k] * share


@hot_loop
def pull(order: Ints, pivots: Floats, lists: Lists, x: Floats) -> None:
    """Back substitution: find each eliminated state's value from those in its list."""
    for i in range(len(order) - 1, -1, -1):
        state = order[i]
        total = x[state]
        for k in range(*lists.span(state)):
            total += lists.weights[k] * x[lists.states[k]]
        x[state] = total / pivots[state]


@compiled
def core_links(done: Eliminated, core: Ints) -> Links:
    """The chain that is left, on the states of the core in their order."""
    place, offsets = np.empty(len(done.pivots), np.int32), np.zeros(len(core) + 1, np.uint32)
    for i, state in enumerate(core):
        place[state], offsets[i + 1] = i, offsets[i] + done.outgoing.sizes[state]
    size, leaks = offsets[len(core)], np.empty(len(core))
    links = Links(offsets, np.empty(size, np.uint32), np.empty(size), leaks)
    for i, state in enumerate(core):
        leaks[i], shift = done.leaks[state], np.int64(offsets[i]) - done.outgoing.first[state]
        for k in range(*done.outgoing.span(state)):
            links.targets[k + shift] = place[done.outgoing.states[k]]
            links.weights[k + shift] = done.outgoing.weights[k]
    return links
