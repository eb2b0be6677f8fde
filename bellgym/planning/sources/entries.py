"""From a list of outcomes to a model: what arrays, functions and explored envs have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS
from bellgym.planning.model import Model
from bellgym.planning.sources.validity import first_where, is_distribution, normalised, pair_name
from bellgym.planning.transitions import from_entries


class Entries(NamedTuple):
    """Outcomes in any order. The row of a state s and an action a is s·A + a."""

    rows: Ints
    successors: Ints
    probabilities: Floats
    rewards: Floats
    endings: Ints

    @staticmethod
    def of(listed: list[tuple[int, int, float, float, int]]) -> "Entries":
        rows, successors, chances, rewards, endings = np.array(listed, float).reshape(-1, 5).T
        return Entries(
            rows.astype(int), successors.astype(int), chances, rewards, endings.astype(int)
        )

    def where(self, kept: Bools) -> "Entries":
        return self if kept.all() else Entries._make(column[kept] for column in self)

    def defined(self, shape: tuple[int, int]) -> Bools:
        """(S, A) Which actions have outcomes."""
        return np.bincount(self.rows, minlength=shape[0] * shape[1]).reshape(shape) > 0


def state_mask(name: str, states: ArrayLike | None, n_states: int) -> Bools:
    """A mask, from one that is given or from states' numbers."""
    given = np.atleast_1d([] if states is None else states)
    if given.dtype == bool and given.shape == (n_states,):
        return given.copy()
    mask = np.zeros(n_states, bool)
    if given.dtype == bool or given.ndim != 1 or (len(given) == n_states > 2 and given.max() <= 1):
        raise ValueError(
            f"{name} must be state numbers, or a boolean array of shape ({n_states},)."
        )
    mask[[checks.integer(name, state, 0, n_states - 1) for state in given.tolist()]] = True
    return mask


def start_distribution(start: ArrayLike | None, terminal: Bools) -> Floats:
    """Probabilities from one state, from probabilities, or by default over all live states."""
    n_states = len(terminal)
    if terminal.all():
        raise ValueError("Every state is terminal, so there is nothing to decide.")
    if start is None:
        return np.asarray(~terminal / np.count_nonzero(~terminal))
    if np.ndim(start) == 0:
        return state_mask("start", start, n_states).astype(float)
    weights = np.asarray(start, float)
    if is_distribution(weights, n_states):
        return np.asarray(weights / weights.sum())
    raise ValueError(f"start must be one state, or {n_states} probabilities that sum to 1.")


def assembled(
    name: str, entries: Entries, legal: Bools, start: ArrayLike | None, goals: Bools | None = None
) -> Model:
    """A checked model. A state without a legal action is terminal, and entering it is an ending.

    An illegal action without outcomes stays in place, and pays the worst reward, at most 0.

    Args:
        name: What to call the outcomes in an error.
        goals: The states in which an ending is a success, if that is known.
    """
    n_actions, terminal = legal.shape[1], np.asarray(~legal.any(axis=1))
    entries = entries.where(~terminal[entries.rows // n_actions] & (entries.probabilities != 0))
    rows, successors, probabilities, rewards, endings = entries
    probabilities = normalised(name, rows, probabilities, legal)
    is_legal, is_finite = legal.ravel()[rows], np.isfinite(rewards)
    if (k := first_where(is_legal & ~is_finite)) is not None:
        where = pair_name(rows[k], n_actions)
        raise ValueError(f"The reward is {rewards[k]} at {where}, but must be finite.")
    worst = rewards.min(initial=0, where=is_legal)
    endings = np.maximum(endings, terminal[successors] * FAILS)
    if goals is not None:
        endings = np.where(goals[successors], SUCCEEDS, FAILS) * (endings != CONTINUES)
    columns = rows, successors, probabilities, np.where(is_finite, rewards, worst), endings
    if len(stays := np.flatnonzero(~entries.defined(legal.shape) & ~terminal[:, None])):
        staying = np.broadcast_arrays(stays, stays // n_actions, 1.0, worst, CONTINUES)
        columns = tuple(map(np.concatenate, zip(columns, staying, strict=True)))  # type: ignore[assignment]
    table = from_entries(legal.shape, *columns)
    return Model(table, terminal, start_distribution(start, terminal), legal, goals is not None)
