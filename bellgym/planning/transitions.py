"""Every outcome of every state and action, in flat arrays."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import sparse

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.frozen import read_only
from bellgym.core.jit import compiled, entry_point, kernel
from bellgym.core.random import Random, uniform
from bellgym.core.world import CONTINUES, FAILS

MAX_TRANSITIONS = 300_000_000
LARGE = 20_000_000  # From here on, saving memory is worth compiling the solvers once more.


class Transition(NamedTuple):
    """Where a step leads, what it pays, and whether it ends the episode."""

    successor: int
    reward: float
    ending: int


class Dynamics(Protocol):
    """The rules of a finite task. Sampling and listing must rest on one definition of a move."""

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        """Draw one outcome."""

    def n_outcomes(self, state: int, action: int) -> int:
        """How many outcomes there are."""

    def outcome(self, state: int, action: int, k: int) -> tuple[float, Transition]:
        """The k-th outcome and its probability."""


@kernel
class Transitions(NamedTuple):
    """The outcomes of (s, a) fill `offsets[row]:offsets[row + 1]`, where row = s·A + a.

    Terminal states have none. All probabilities are positive, and a successor may repeat.
    """

    n_actions: int
    offsets: Ints  # uint32
    successors: Ints  # uint32
    probabilities: Floats
    rewards: Floats
    endings: Ints  # int8

    def entries(self, state: int, action: int) -> tuple[int, int]:
        row = state * self.n_actions + action
        return self.offsets[row], self.offsets[row + 1]

    def n_outcomes(self, state: int, action: int) -> int:
        first, stop = self.entries(state, action)
        return int(np.int64(stop) - np.int64(first))

    def outcome(self, state: int, action: int, k: int) -> tuple[float, Transition]:
        entry = self.entries(state, action)[0] + k
        successor, ending = (
            int(np.int64(self.successors[entry])),
            int(np.int64(self.endings[entry])),
        )
        return self.probabilities[entry], Transition(successor, float(self.rewards[entry]), ending)

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        last = self.n_outcomes(state, action) - 1
        if last < 0:
            return Transition(state, 0.0, FAILS)
        chosen, remaining = 0, uniform(rng) if last else 0.0
        for k in range(last):
            remaining -= self.outcome(state, action, k)[0]
            chosen += remaining >= 0
        return self.outcome(state, action, chosen)[1]


def entry_rows(table: Transitions) -> Ints:
    """The row s·A + a of each entry."""
    return np.repeat(np.arange(len(table.offsets) - 1), np.diff(table.offsets))


def from_entries(
    shape: tuple[int, int],
    rows: Ints,
    successors: Ints,
    probabilities: Floats,
    rewards: Floats,
    endings: Ints,
) -> Transitions:
    """Transitions for `shape` = (states, actions), from entries in any order."""
    order = np.argsort(rows, kind="stable")
    offsets = np.zeros(shape[0] * shape[1] + 1, np.uint32)
    offsets[1:] = np.bincount(rows, minlength=len(offsets) - 1).cumsum()
    table = Transitions(
        shape[1],
        offsets,
        successors[order].astype(np.uint32),
        probabilities[order].astype(np.float64),
        rewards[order].astype(np.float64),
        endings[order].astype(np.int8),
    )
    return read_only(table)


def as_arrays(table: Transitions, terminal: Bools, rewards: Floats) -> tuple[Any, Floats]:
    """See `Model.to_arrays`."""
    ends_elsewhere = (table.endings != CONTINUES) & ~terminal[table.successors]
    successors = np.where(ends_elsewhere, len(terminal), table.successors)
    rewards = np.where(terminal[:, None], 0.0, rewards)
    if ends_elsewhere.any():
        terminal, rewards = np.r_[terminal, True], np.pad(rewards, ((0, 1), (0, 0)))
    idle = np.flatnonzero(terminal.repeat(table.n_actions))
    places = np.r_[entry_rows(table), idle], np.r_[successors, idle // table.n_actions]
    chances = np.r_[table.probabilities, np.ones(len(idle))]
    return sparse.csr_array((chances, places), (rewards.size, len(terminal))), rewards


def tabulate(dynamics: Dynamics, terminal: Bools, n_actions: int) -> Transitions:
    """List all the outcomes of `dynamics`."""
    # A plain call would take a redefined class, as in a notebook, for the old one of its name.
    arguments = dynamics, terminal, n_actions
    size, most_outcomes = entry_point(_count, *arguments)(*arguments)
    if size > MAX_TRANSITIONS:
        raise ValueError(
            f"An exact model would hold {size:,} transitions; the limit is {MAX_TRANSITIONS:,}. "
            "Use a smaller problem, or plan(), which needs no model."
        )
    offsets = np.zeros(len(terminal) * n_actions + 1, np.uint32)
    probabilities = np.empty(size)
    if most_outcomes == 1 and size > LARGE:  # All are 1, so they can share one place in memory.
        probabilities = as_strided(np.ones(1), (size,), (0,))
    columns = np.empty(size, np.uint32), probabilities, np.empty(size), np.empty(size, np.int8)
    table = Transitions(n_actions, offsets, *columns)
    entry_point(_fill, table, dynamics, terminal)(table, dynamics, terminal)
    return read_only(table)


@compiled
def _count(dynamics: Dynamics, terminal: Bools, n_actions: int) -> tuple[int, int]:
    """The outcomes in all, and the most that one action has."""
    size = most = 0
    for state in range(len(terminal)):
        for action in range(0 if terminal[state] else n_actions):
            n_outcomes = max(0, dynamics.n_outcomes(state, action))
            size, most = size + n_outcomes, max(most, n_outcomes)
    return size, most


@compiled
def _fill(table: Transitions, dynamics: Dynamics, terminal: Bools) -> None:
    entry = 0
    for state in range(len(terminal)):
        for action in range(table.n_actions):
            for k in range(0 if terminal[state] else dynamics.n_outcomes(state, action)):
                table.probabilities[entry], outcome = dynamics.outcome(state, action, k)
                table.successors[entry], table.rewards[entry], table.endings[entry] = outcome
                entry += 1
            table.offsets[state * table.n_actions + action + 1] = entry


@compiled
def expected_rewards(table: Transitions, legal: Bools) -> Floats:
    """The expected reward of each (s, a); −∞ for illegal actions."""
    rewards = np.empty(legal.shape)
    for state in range(len(legal)):
        for action in range(table.n_actions):
            total = 0.0
            for k in range(*table.entries(state, action)):
                total += table.probabilities[k] * table.rewards[k]
            rewards[state, action] = total if legal[state, action] else -np.inf
    return rewards


@compiled
def best_endings(table: Transitions, n_states: int) -> Ints:
    """The best way in which each (s, a) may end the episode: `CONTINUES` if it cannot."""
    endings = np.zeros((n_states, table.n_actions), np.int8)
    for state in range(n_states):
        for action in range(table.n_actions):
            for k in range(*table.entries(state, action)):
                endings[state, action] = max(endings[state, action], table.endings[k])
    return endings
