"""Checks on a model that a user's code has made. The solvers trust every number in it."""

from dataclasses import replace
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS
from bellgym.planning.model import Model
from bellgym.planning.transitions import entry_rows, from_entries

SUM_TOLERANCE = 1e-6  # Leaves room for float32.
_ROUNDING = 4e-16  # Scaling by less would only change the last digit at each check.


def first_where(condition: Any) -> int | None:
    """The flat index of the first True, if there is one."""
    return int(condition.argmax()) if condition.any() else None


def pair_name(row: Any, n_actions: int) -> str:
    """The state and the action of the row s·A + a, for a message."""
    return "state {}, action {}".format(*divmod(int(row), n_actions))


def is_distribution(weights: Floats, size: int) -> bool:
    """Whether these are `size` probabilities that sum to 1."""
    fits = weights.shape == (size,) and (weights >= 0).all()
    return bool(fits and abs(weights.sum() - 1) < SUM_TOLERANCE)


def normalised(name: str, rows: Ints, probabilities: Floats, needed: Bools) -> Floats:
    """Check that each row is a distribution, or empty and not `needed`; remove rounding error."""
    if (k := first_where(~(probabilities >= 0))) is not None:
        where = pair_name(rows[k], needed.shape[1])
        raise ValueError(f"{name} holds the probability {probabilities[k]} at {where}.")
    sums = np.bincount(rows, probabilities, needed.size)
    wrong = (abs(sums - 1) > SUM_TOLERANCE) & (needed.ravel() | (sums > 0))
    if (row := first_where(wrong)) is not None:
        where = pair_name(row, needed.shape[1])
        raise ValueError(f"{name} must sum to 1, but sums to {sums[row]:g} at {where}.")
    return probabilities / np.where(abs(sums - 1) < _ROUNDING, 1, sums)[rows]


def _check_shapes(model: Model, name: str) -> None:
    n_states, n_actions = model.n_states, model.n_actions
    _, offsets, *columns = model.table
    flags = {"terminal": (n_states,), "action_mask": (n_states, n_actions)}
    for field, shape in flags.items():
        given = np.asarray(getattr(model, field))
        if given.shape != shape or given.dtype != bool:
            raise ValueError(f"In {name}, {field} must be a boolean array of shape {shape}.")
    if not is_distribution(np.asarray(model.start, float), n_states):
        raise ValueError(f"In {name}, start must be {n_states} probabilities that sum to 1.")
    if (
        np.shape(offsets) != (n_states * n_actions + 1,)
        or offsets[0] != 0
        or (offsets[1:] < offsets[:-1]).any()
        or any(np.shape(column) != (offsets[-1],) for column in columns)
    ):
        raise ValueError(
            f"In {name}, the table's offsets must rise from 0 to the length of its other arrays, "
            f"with a step for each of {n_states} states and {n_actions} actions."
        )


def checked_model(model: Any, name: str) -> Model:
    """The same model in the solvers' types, without outcomes that cannot happen.

    Args:
        name: What to call it in an error.
    """
    if not isinstance(model, Model):
        raise ValueError(f"{name} must be a bellgym.Model; got {model!r}.")
    _check_shapes(model, name)
    terminal, rows = np.asarray(model.terminal), entry_rows(model.table)
    legal = np.asarray(model.action_mask) & ~terminal[:, None]
    kept = (np.asarray(model.table.probabilities) != 0) & ~terminal[rows // model.n_actions]
    rows = rows[kept]
    successors, probabilities, rewards, endings = (np.asarray(x)[kept] for x in model.table[2:])

    def refuse(wrong: Any, what: str, values: Any) -> None:
        if (k := first_where(wrong)) is not None:
            where = pair_name(rows[k], model.n_actions)
            raise ValueError(f"In {name}, {where} {what.format(values[k])}.")

    is_state = (successors >= 0) & (successors < model.n_states) & (successors % 1 == 0)
    refuse(~is_state, "leads to {}, which is no state", successors)
    refuse(~np.isfinite(rewards), "pays {}, but rewards must be finite", rewards)
    refuse(~np.isin(endings, [CONTINUES, FAILS, SUCCEEDS]), "has the unknown ending {}", endings)
    goes_on = terminal[successors.astype(np.int64)] & (endings == CONTINUES)
    refuse(goes_on, "leads to the terminal state {} without ending the episode", successors)
    if (state := first_where(~legal.any(axis=1) & ~terminal)) is not None:
        raise ValueError(f"In {name}, no action is legal in state {state}, which is not terminal.")
    live = np.broadcast_to(~terminal[:, None], legal.shape)
    probabilities = normalised(f"Each row of {name}", rows, probabilities, live)
    if model.max_steps is not None:
        checks.integer("max_steps", model.max_steps, 1)
    table = from_entries(legal.shape, rows, successors, probabilities, rewards, endings)
    start = np.asarray(model.start, float)
    # `shaping` would say that the rewards are still those from before the user's change.
    return replace(
        model, table=table, terminal=terminal, start=start, action_mask=legal, shaping=None
    )
