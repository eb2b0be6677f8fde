"""Any kind of policy, as a table of action probabilities."""

from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.planning.evaluation.asking import as_table, for_states
from bellgym.planning.evaluation.readers import reader_of
from bellgym.planning.model import Model
from bellgym.planning.solvers.chain import one_hot
from bellgym.planning.sources.validity import first_where


def action_probabilities(policy: Any, model: Model, deterministic: bool = True) -> Floats:
    """(S, A) the probability of each action in each state."""
    table = as_table(reader_of(policy).policy_table(model, deterministic))
    return _checked(for_states(table, model), model)


def _checked(table: Array, model: Model) -> Floats:
    n_states, n_actions = model.action_mask.shape
    if table.shape == (n_states,) and table.dtype.kind in "iuf":
        probabilities = one_hot(table, n_actions)
        if table.dtype.kind != "f" and table.min() >= 0 and table.max() < n_actions:
            return probabilities
    elif table.shape == (n_states, n_actions) and table.dtype.kind in "iufb":
        probabilities = np.array(table, float, order="C")
    else:
        raise ValueError(
            f"policy must give an action or {n_actions} probabilities for each of {n_states} "
            f"states: as an array, a function, or by predict(). It gave shape {table.shape} and "
            f"dtype {table.dtype}."
        )
    probabilities[model.terminal] = 1 / n_actions
    sums = probabilities.sum(axis=1)
    valid = (abs(sums - 1) < 1e-5) & (probabilities >= 0).all(axis=1)
    if (state := first_where(~valid)) is not None:
        raise ValueError(
            f"In state {state} the policy gives {table[state]}, which is neither an action from 0 "
            f"to {n_actions - 1} nor probabilities that sum to 1. For action values, take their "
            "argmax, or use bellgym.evaluate_q."
        )
    return np.asarray(probabilities / sums[:, None])
