"""A model in the form that the solvers work on: a row for each legal action, and nothing else."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.jit import hot_loop, kernel
from bellgym.core.prefetch import prefetch
from bellgym.core.world import CONTINUES
from bellgym.planning.transitions import Transitions

EPSILON = float(np.finfo(float).eps)
OUTSIDE = -1


@kernel
class Problem(NamedTuple):
    """V(s) = max over the rows of s of reward + γ·Σ chance·V(successor); 0 if s has no rows."""

    first_row: Ints  # (states + 1,)
    first_entry: Ints  # (rows + 1,)
    successors: Ints  # (entries,)
    chances: Floats  # (entries,)
    ending: Floats  # (rows,) the rest of each row's probability
    rewards: Floats  # (rows,) −∞ rules a row out
    noise: Floats  # (rows,) how far rounding may have put the reward off
    origin: Ints  # (rows,) s·A + a in the model
    gamma: float

    def rows_of(self, state: int) -> tuple[int, int]:
        return self.first_row[state], self.first_row[state + 1]

    def entries_of(self, row: int) -> tuple[int, int]:
        return self.first_entry[row], self.first_entry[row + 1]

    def look_ahead(self, states: Ints, i: int) -> None:
        """Fetch the rows of the states that come after `states[i]`, which lie all over memory.

        Each array says where to look in the next, so each is asked for a few states earlier.
        """
        if i + 18 < len(states):
            prefetch(self.first_row, states[i + 18])
            row = self.first_row[states[i + 12]]
            prefetch(self.first_entry, row)
            prefetch(self.rewards, row)
            prefetch(self.ending, row)
            k = self.first_entry[self.first_row[states[i + 6]]]
            prefetch(self.successors, k)
            prefetch(self.chances, k)

    def mean_after(self, row: int, values: Floats) -> float:
        """Σ chance·values(successor)."""
        # Unsigned indices spare numba a test for negative ones.
        here, one, total = np.uint64(row), np.uint64(1), 0.0
        k, stop = np.uint64(self.first_entry[here]), np.uint64(self.first_entry[here + one])
        while k < stop:
            total += self.chances[k] * values[self.successors[k]]
            k += one
        return total

    def elsewhere(self, state: int, row: int, values: Floats) -> tuple[float, float]:
        """γ·Σ chance·values over the other successors, and 1 − γ·(the chance of staying)."""
        total, moving = 0.0, self.ending[row]
        for k in range(self.first_entry[row], self.first_entry[row + 1]):
            chance = self.chances[k] * (self.successors[k] != state)
            total += chance * values[self.successors[k]]
            moving += chance
        return self.gamma * total, 1 - self.gamma + self.gamma * moving


def _blank(n_states: int, n_rows: int, n_entries: int, gamma: float) -> Problem:
    """Room to fill in. It is one block, which NumPy maps far faster than numba maps several.

    Only the pages that are written to take up memory, so the sizes may be generous.
    """
    numbers = [*accumulate([0, n_states + 1, n_rows + 1, n_entries, n_rows])]
    reals = [*accumulate([numbers[-1] // 2 + 1, n_entries, n_rows, n_rows, n_rows])]
    block = np.empty(reals[-1])
    whole = block.view(np.uint32)
    first_row, first_entry, successors, origin = (whole[a:b] for a, b in pairwise(numbers))
    chances, ending, rewards, noise = (block[a:b] for a, b in pairwise(reals))
    first_row[0] = first_entry[0] = 0
    return Problem(
        first_row, first_entry, successors, chances, ending, rewards, noise, origin, gamma
    )


def blank_like(problem: Problem) -> Problem:
    """Room for a problem that is no larger."""
    sizes = len(problem.first_row) - 1, len(problem.rewards), len(problem.chances)
    return _blank(*sizes, problem.gamma)


def trimmed(p: Problem, n_states: int) -> Problem:
    """A blank that has been filled in, without the room that is left."""
    n = p.first_row[n_states]
    size = p.first_entry[n]
    links = p.first_row[: n_states + 1], p.first_entry[: n + 1], p.successors[:size]
    return Problem(
        *links, p.chances[:size], p.ending[:n], p.rewards[:n], p.noise[:n], p.origin[:n], p.gamma
    )


def problem_of(table: Transitions, legal: Bools, gamma: float) -> Problem:
    """The actions of a model that an (S, A) mask allows."""
    room = _blank(len(legal), int(np.count_nonzero(legal)), len(table.rewards), gamma)
    _copy_actions(table, legal, room)
    return trimmed(room, len(legal))


@hot_loop
def _copy_actions(table: Transitions, legal: Bools, new: Problem) -> None:
    row = size = 0
    for state in range(len(legal)):
        for action in range(table.n_actions):
            if not legal[state, action]:
                continue
            first, stop = table.entries(state, action)
            reward, varies = table.rewards[first], False
            mean = spread = ending = 0.0
            for k in range(first, stop):
                chance, paid = table.probabilities[k], table.rewards[k]
                mean, spread = mean + chance * paid, spread + chance * abs(paid)
                varies |= paid != reward
                if table.endings[k] == CONTINUES:
                    new.successors[size], new.chances[size] = table.successors[k], chance
                    size += 1
                else:
                    ending += chance
            noise = EPSILON * abs(reward)
            if varies:  # Averaging equal rewards would only blur them.
                noise = EPSILON * spread * (2 + (stop - first) / 2)
                reward = mean if abs(mean) > noise / 2 else 0.0
            new.rewards[row], new.noise[row], new.ending[row] = reward, noise, ending
            new.origin[row], new.first_entry[row + 1] = state * table.n_actions + action, size
            row += 1
        new.first_row[state + 1] = row


def regrouped(old: Problem, members: Ints, place: Ints) -> Problem:
    """The problem on some of the states, renumbered or merged, without the rows ruled out.

    Args:
        members: The states to keep, in the order of their places.
        place: (states,) The new number of each, or `OUTSIDE`. A step to there ends the episode.
    """
    copy_states(old, members, place, np.zeros(len(place)), room := blank_like(old))
    return trimmed(room, int(place[members[-1]]) + 1)


@hot_loop
def copy_states(old: Problem, members: Ints, place: Ints, beyond: Floats, new: Problem) -> None:
    """Write `regrouped` into `new`. A step to the outside earns the value that is `beyond`.

    If the `origin` of `new` is empty, that and `noise` are left out.
    """
    count = size = 0
    for i, state in enumerate(members):
        old.look_ahead(members, i)
        for row in range(*old.rows_of(state)):
            if old.rewards[row] == -np.inf:
                continue
            reward, ending = old.rewards[row], old.ending[row]
            for k in range(*old.entries_of(row)):
                successor, chance = old.successors[k], old.chances[k]
                if place[successor] == OUTSIDE:
                    reward += old.gamma * chance * beyond[successor]
                    ending += chance
                else:
                    new.successors[size], new.chances[size] = place[successor], chance
                    size += 1
            new.rewards[count], new.ending[count] = reward, ending
            if len(new.origin):
                new.noise[count], new.origin[count] = old.noise[row], old.origin[row]
            count += 1
            new.first_entry[count] = size
        new.first_row[place[state] + 1] = count


def chain_of(problem: Problem, policy: Ints) -> Problem:
    """The problem with just one row in each state. The row −1 ends the episode for nothing.

    Its `noise` and `origin` are not kept.
    """
    room = _blank(len(policy), len(policy), len(problem.chances), problem.gamma)
    _copy_rows(problem, policy, room)
    return trimmed(room, len(policy))


@hot_loop
def _copy_rows(problem: Problem, policy: Ints, new: Problem) -> None:
    size = 0
    for state, row in enumerate(policy):
        new.ending[state], new.rewards[state], new.noise[state], new.origin[state] = 1.0, 0, 0, 0
        if row >= 0:
            new.ending[state], new.rewards[state] = problem.ending[row], problem.rewards[row]
            for k in range(*problem.entries_of(row)):
                new.successors[size], new.chances[size] = problem.successors[k], problem.chances[k]
                size += 1
        new.first_row[state + 1], new.first_entry[state + 1] = state + 1, size


@hot_loop
def _clear(first_entry: Ints, rows: Bools, chances: Floats) -> None:
    for row in range(len(rows)):
        for k in range(first_entry[row], first_entry[row + rows[row]]):
            chances[k] = 0


def stopped(problem: Problem, rows: Bools, reward: Floats | float = 0.0) -> Problem:
    """The problem in which some rows end the episode at once, with this reward."""
    _clear(problem.first_entry, rows, chances := problem.chances.copy())
    return problem._replace(
        chances=chances,
        ending=np.where(rows, 1.0, problem.ending),
        rewards=np.where(rows, reward, problem.rewards),
    )


def only(problem: Problem, usable: Bools, rewards: Floats | None = None) -> Problem:
    """The problem with all other rows ruled out and, if given, with other rewards."""
    rewards = problem.rewards if rewards is None else rewards
    return problem._replace(rewards=np.where(usable, rewards, -np.inf))


def by_row(problem: Problem, per_state: Array) -> Array:
    """Each state's entry, repeated for all its rows."""
    return np.repeat(per_state, np.diff(problem.first_row))


@hot_loop
def _mark_best(first_row: Ints, scores: Floats, best: Ints) -> None:
    for state in range(len(best)):
        choice, highest = -1, -np.inf
        for row in range(first_row[state], first_row[state + 1]):
            choice = int(np.int64(row)) if scores[row] > highest else choice
            highest = scores[row] if scores[row] > highest else highest
        best[state] = choice


def best_rows(problem: Problem, scores: Floats) -> tuple[Ints, Ints]:
    """The states that have a row with a score above −∞, and the row with the highest in each."""
    best = np.empty(len(problem.first_row) - 1, np.int64)
    _mark_best(problem.first_row, scores, best)
    states = np.flatnonzero(best >= 0)
    return states, best[states]


@hot_loop
def _fill_means(problem: Problem, values: Floats, means: Floats) -> None:
    for row in range(len(means)):
        means[row] = problem.mean_after(row, values)


def means_after(problem: Problem, values: Floats) -> Floats:
    """(rows,) Σ chance·values(successor)."""
    _fill_means(problem, values, means := np.empty(len(problem.rewards)))
    return means


@hot_loop
def _mark_within(problem: Problem, labels: Ints, within: Bools) -> None:
    for state in range(len(labels)):
        for row in range(*problem.rows_of(state)):
            stays = problem.ending[row] == 0
            for k in range(*problem.entries_of(row)):
                stays &= labels[problem.successors[k]] == labels[state]
            within[row] = stays


def rows_within(problem: Problem, labels: Ints) -> Bools:
    """The rows that surely lead to a state with the same label as their own."""
    _mark_within(problem, labels, within := np.empty(len(problem.rewards), bool))
    return within


def by_action(problem: Problem, per_row: Array, n_actions: int, absent: float = 0) -> Array:
    """(S, A) Each row's entry at its state and action, for a problem with the model's states."""
    table = np.full((len(problem.first_row) - 1, n_actions), absent, per_row.dtype)
    table.ravel()[problem.origin.astype(np.intp)] = per_row
    return table
