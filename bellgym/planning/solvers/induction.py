"""Backward induction that keeps a few of its stages, and works out the others again on demand."""

import bisect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.jit import hot_loop, inlined
from bellgym.planning import graph
from bellgym.planning.model import Model
from bellgym.planning.solvers.engine.problem import EPSILON, Problem, problem_of

_SMALL, _LARGEST = 2**22, 500_000_000  # numbers in one array


@inlined
def backup(problem: Problem, row: int, stage: Floats) -> tuple[float, float]:
    """A row's value, and a bound on its rounding error, from those of the stage after it."""
    (first, stop), future, size, error = problem.entries_of(row), 0.0, 0.0, 0.0
    for k in range(first, stop):
        chance, later = problem.chances[k], stage[problem.successors[k], 0]
        future, size = future + chance * later, size + chance * abs(later)
        error += chance * stage[problem.successors[k], 1]
    error = problem.gamma * (error + EPSILON * size * (1 + (stop - first) / 2))
    return problem.rewards[row] + problem.gamma * future, error + 2 * problem.noise[row]


@hot_loop
def _induce(problem: Problem, active: Ints, stage: Floats, rows: Floats, changed: Bools) -> None:
    """Put a stage before `stage` for each of `rows`, which get the active states' entries."""
    for step in range(len(rows)):
        for i, state in enumerate(active):
            best, error, choice, kept, doubt = -np.inf, 0.0, 0, -np.inf, 0.0
            for row in range(*problem.rows_of(state)):
                q, noise = backup(problem, row, stage)
                if row == stage[state, 2]:
                    kept, doubt = q, noise
                if q > best:
                    best, error, choice = q, noise, int(np.int64(row))
            # On a tie, the action that was best with less time left wastes none.
            stays = kept >= best - min(doubt, 4 * EPSILON * abs(best))
            rows[step, i, 0], rows[step, i, 1] = best, error
            rows[step, i, 2] = stage[state, 2] if stays else choice
        for i, state in enumerate(active):
            change = abs(rows[step, i, 0] - stage[state, 0])
            changed[i] = (
                change > EPSILON * abs(stage[state, 0]) or rows[step, i, 2] != stage[state, 2]
            )
            for column in range(3):
                stage[state, column] = rows[step, i, column]


class _Checkpoint(NamedTuple):
    steps_left: int
    active: Ints  # the states that may still change
    entries: Floats  # theirs


class Induction:
    """The optimum for each number of steps left. A stage has a value, error and row per state.

    A state is left alone once nothing that it leads to changes any more. So the work ends when the
    values have settled, and the memory grows like the square root of that time.
    """

    def __init__(self, model: Model, gamma: float, horizon: int) -> None:
        self.problem, self.horizon = problem_of(model.table, model.action_mask, gamma), horizon
        self._last = np.tile([0.0, 0.0, -1.0], (model.n_states, 1))
        #: (S,) With at least so many steps left, a state's entry no longer changes.
        self.settled_after = np.zeros(model.n_states, np.int64)
        self._checkpoints: list[_Checkpoint] = []
        self._recent: tuple[int, Floats] = -1, self._last
        self.largest_value, active, done = 0.0, np.flatnonzero(~model.terminal), 0
        while done < horizon and len(active):
            self._checkpoints.append(_Checkpoint(done, active, self._last[active]))
            changed, rows = np.empty(len(active), bool), np.empty((1, len(active), 3))
            steps = min(16 + len(self._checkpoints), horizon - done)
            overwritten = np.lib.stride_tricks.as_strided(
                rows, (steps, *rows.shape[1:]), (0, 24, 8)
            )
            _induce(self.problem, active, self._last, overwritten, changed)
            self.settled_after[active] = done = done + steps
            self.largest_value = max(self.largest_value, float(abs(rows[..., 0]).max()))
            if not changed.all():
                reached = graph.search_back(model.incoming, model.action_mask, active[changed])[0]
                active = np.sort(reached).astype(np.int64)
        self._done = done

    def stage(self, steps_left: int) -> Floats:
        """(S, 3) Each state's value, its rounding error, and its best row."""
        if steps_left >= self._done:
            return self._last
        index = bisect.bisect_right(self._checkpoints, steps_left, key=lambda one: one[0]) - 1
        first, active, entries = self._checkpoints[index]
        stage = self._last.copy()
        if self._recent[0] != index:
            stage[active], rows = entries, np.empty((17 + index, len(active), 3))
            rows[0] = entries
            _induce(self.problem, active, stage, rows[1:], np.empty(len(active), bool))
            self._recent = index, rows
        stage[active] = self._recent[1][steps_left - first]
        return stage


class ByTime:
    """An array with a row for each time, too large to hold. Each row is found when asked for."""

    def __init__(self, row_at: Callable[[int], Array], length: int) -> None:
        self._row_at, self.shape = row_at, (length, *row_at(0).shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self._row_at, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        times, *rest = index if isinstance(index, tuple) else (index,)
        if isinstance(times, slice):
            return np.array([self[(t, *rest)] for t in range(len(self))[times]])
        return self._row_at(range(len(self))[times])[tuple(rest)]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        if np.prod(self.shape, dtype=float) > _LARGEST:
            raise ValueError(f"An array of shape {self.shape} is too large. Take one time, as [t].")
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        return f"ByTime(shape={self.shape})"


def by_time(row_at: Callable[[int], Array], length: int) -> Any:
    """The rows as a plain array if that is small, or else as `ByTime`."""
    rows = ByTime(row_at, length)
    return np.asarray(rows) if np.prod(rows.shape, dtype=float) <= _SMALL else rows
