"""Checked models from dense or sparse arrays, or from a bare table `P`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bellgym.core.arrays import Bools
from bellgym.core.frozen import read_only
from bellgym.planning.model import Model, what_defines
from bellgym.planning.problems import GivenArrays, GivenStart
from bellgym.planning.sources.entries import Entries, assembled, start_distribution, state_mask
from bellgym.planning.sources.layouts import Reading, readings
from bellgym.planning.sources.validity import first_where, normalised


def without_idle_states(name: str, entries: Entries, legal: Bools) -> Bools:
    """The legal actions, but none in a state where all of them stay put and pay nothing."""
    states = entries.rows // legal.shape[1]
    acts = legal.ravel()[entries.rows] & ((entries.successors != states) | (entries.rewards != 0))
    is_live = np.bincount(states[acts & (entries.probabilities != 0)], minlength=len(legal)) > 0
    idle = entries.where(~is_live[states] & legal.ravel()[entries.rows])
    normalised(name, idle.rows, idle.probabilities, legal & ~is_live[:, None])
    return legal & is_live[:, None]


def _model(given: GivenArrays, reading: Reading) -> Model:
    entries, allowed, expected = reading
    shape = n_states, _ = allowed.shape
    mask = np.ones(shape, bool) if given.action_mask is None else np.array(given.action_mask, bool)
    if mask.shape != shape:
        raise ValueError(f"action_mask must have the shape (S, A) = {shape}; got {mask.shape}.")
    goals = state_mask("goal", given.goal, n_states)
    ends = state_mask("terminal", given.terminal, n_states) | goals
    legal = np.ascontiguousarray(mask & allowed & ~ends[:, None])
    is_table = given.rewards is None
    if not is_table and (state := first_where(~legal.any(axis=1) & ~ends)) is not None:
        raise ValueError(
            f"action_mask and the rewards of -inf allow no action in state {state}, which is not "
            "terminal."
        )
    is_by_state = expected is not None and shape[1] > 1 and not expected.strides[1]
    if is_by_state and (state := first_where(ends & (expected[:, 0] != 0))) is not None:  # type: ignore[index]
        raise ValueError(
            f"A state's reward is paid for acting in it, so that of the terminal state {state} "
            "would never be paid. Give a reward for each transition instead."
        )
    name = "P" if is_table else "transitions"
    start = start_distribution(given.start, np.asarray(~legal.any(axis=1)))
    legal = without_idle_states(name, entries, legal)
    model = assembled(name, entries, legal, start, None if given.goal is None else goals)
    if expected is not None:  # Summing over the outcomes would round them.
        vars(model)["rewards"] = read_only(np.ascontiguousarray(np.where(legal, expected, -np.inf)))
    return model


def from_arrays(problem: Any) -> Model | None:
    """See `Model.from_arrays`."""
    if isinstance(problem, Mapping):
        problem = GivenArrays(problem)
    elif isinstance(problem, GivenStart) and isinstance(problem.env, Mapping):
        problem = GivenArrays(problem.env, start=problem.start)
    elif not isinstance(problem, GivenArrays):
        return None
    models, errors = {}, {}
    for axes, reading in readings(problem).items():
        try:
            models[axes] = _model(problem, reading)
        except ValueError as error:
            errors[axes] = error
    if not models:
        raise next(iter(errors.values()))
    first, *others = models.values()
    agree = all(all(map(np.array_equal, what_defines(first), what_defines(x))) for x in others)
    if agree and not ("sas" in errors and "ass" in models):  # That may be a mistake in one row.
        return first
    raise ValueError(
        "There are as many actions as states, so the transitions can be read in several ways. "
        'Pass axes="sas" for [state, action, next state], as in QuantEcon; axes="ass" for '
        '[action, state, next state], as in pymdptoolbox; or axes="ssa".'
    )
