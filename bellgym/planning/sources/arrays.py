"""Checked models from dense or sparse arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.frozen import read_only
from bellgym.core.world import FAILS, SUCCEEDS
from bellgym.planning.model import GivenArrays, Model
from bellgym.planning.sources.validity import first_where, is_distribution, normalised
from bellgym.planning.transitions import from_entries


def state_mask(name: str, states: ArrayLike | None, n_states: int) -> Bools:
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


def _entries(transitions: Any, shape: tuple[int, int]) -> tuple[Ints, Ints, Floats]:
    n_states, n_actions = shape
    flat = (n_states * n_actions, n_states)
    if np.shape(transitions) not in (flat, (*shape, n_states)):
        raise ValueError(
            f"With rewards of shape (S, A) = {shape}, transitions must have shape "
            f"{(*shape, n_states)} or {flat}; got {np.shape(transitions)}."
        )
    if not sparse.issparse(transitions):
        transitions = np.asarray(transitions, float)
    matrix = sparse.coo_array(transitions.reshape(flat), dtype=float)
    kept = matrix.data != 0
    return matrix.row[kept].astype(np.int64), matrix.col[kept], matrix.data[kept]


def from_arrays(problem: Any) -> Model | None:
    """See `Model.from_arrays`."""
    if not isinstance(problem, GivenArrays):
        return None
    transitions, _, terminal, start, goal, action_mask = problem
    rewards = np.array(problem.rewards, float)
    if rewards.ndim != 2 or not rewards.size:
        raise ValueError(f"rewards must have shape (states, actions); got {rewards.shape}.")
    shape = n_states, n_actions = rewards.shape
    rows, successors, probabilities = _entries(transitions, shape)
    legal = np.ones(shape, bool) if action_mask is None else np.array(action_mask, bool, order="C")
    if legal.shape != shape:
        raise ValueError(f"action_mask must have the rewards' shape {shape}; got {legal.shape}.")
    goals = state_mask("goal", goal, n_states)
    ends = state_mask("terminal", terminal, n_states) | goals
    legal[ends] = False
    if (state := first_where(~legal.any(axis=1) & ~ends)) is not None:
        raise ValueError(f"action_mask allows no action in state {state}, which is not terminal.")
    if (row := first_where(legal & ~np.isfinite(rewards))) is not None:
        state, action = divmod(row, n_actions)
        raise ValueError(
            f"rewards holds {rewards[state, action]} at state {state}, action {action}. "
            "Rewards must be finite; rule an action out with action_mask."
        )
    live = ~ends[rows // n_actions]
    rows, successors = rows[live], successors[live]
    probabilities = normalised("transitions", rows, probabilities[live], legal)
    starts = start_distribution(start, ends)

    leaves = np.bincount(rows[successors != rows // n_actions], minlength=legal.size).reshape(shape)
    ends |= ~(legal & ((leaves > 0) | (rewards != 0))).any(axis=1)
    legal[ends] = False
    undefined = np.bincount(rows, minlength=legal.size).reshape(shape) == 0
    rewards[undefined | ~np.isfinite(rewards)] = rewards[legal].min(initial=0)
    stays = np.flatnonzero(undefined)
    rows, successors = np.r_[rows, stays], np.r_[successors, stays // n_actions]
    probabilities = np.r_[probabilities, np.ones(len(stays))]

    live = ~ends[rows // n_actions]
    rows, successors, probabilities = rows[live], successors[live], probabilities[live]
    endings = np.where(goals, SUCCEEDS, ends * FAILS)[successors]
    table = from_entries(shape, rows, successors, probabilities, rewards.ravel()[rows], endings)
    model = Model(table, ends, starts, legal, knows_goals=goal is not None)
    vars(model)["rewards"] = read_only(np.where(legal, np.ascontiguousarray(rewards), -np.inf))
    return model
