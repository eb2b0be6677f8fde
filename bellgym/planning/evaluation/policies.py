"""Any kind of policy, as a table of action probabilities."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.planning.evaluation import networks
from bellgym.planning.model import Model
from bellgym.planning.solvers.chain import one_hot
from bellgym.planning.sources.envs import each

_BATCH_NUMBERS = 2**22  # how many numbers a batch of observations may hold, even when one-hot
_ASKED_TWICE = 100  # Enough to catch ε = 0.1 more than 999 times in 1,000.


def action_probabilities(policy: Any, model: Model, deterministic: bool = True) -> Floats:
    """(S, A) the probability of each action in each state."""
    if isinstance(policy, type):
        raise ValueError(f"policy is the class {policy.__name__}. Pass an instance of it.")
    if hasattr(policy, "policy_table"):
        table = policy.policy_table(model, deterministic)
    elif isinstance(getattr(policy, "model", None), Model):
        table = policy.policy
    elif networks.is_sb3(policy):
        table = by_state(model, partial(networks.sb3_policy, policy, deterministic=deterministic))
    elif not deterministic and (hasattr(policy, "predict") or networks.is_module(policy)):
        raise ValueError(
            f"The action probabilities of a {type(policy).__name__} are unknown. "
            "Pass a function that returns them."
        )
    elif hasattr(policy, "predict"):
        options = networks.accepted(policy.predict, deterministic=True)
        table = ask(partial(policy.predict, **options), model)
    elif networks.is_module(policy):
        table = model.best_legal_actions(by_state(model, partial(networks.module_scores, policy)))
    else:
        table = ask(policy, model) if callable(policy) else policy
    return _checked(networks.as_array(table), model)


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
    for state in np.flatnonzero(~((abs(sums - 1) < 1e-5) & (probabilities >= 0).all(axis=1)))[:1]:
        raise ValueError(
            f"In state {state} the policy gives {table[state]}, which is neither an action from 0 "
            f"to {n_actions - 1} nor probabilities that sum to 1. For action values, take their "
            "argmax, or use bellgym.evaluate_q."
        )
    return np.asarray(probabilities / sums[:, None])


def by_state(model: Model, answer: Callable[[Model, Ints], Array]) -> Array:
    """The answers for all states, asked in batches. Terminal states get zeros."""
    live = np.flatnonzero(~model.terminal)
    shape = getattr(model.observation_space, "shape", None)
    width = int(np.prod(shape)) if shape else model.n_states
    batches = np.array_split(live, min(len(live), len(live) * width // _BATCH_NUMBERS + 1))
    given = np.concatenate([answer(model, states) for states in batches])
    table = np.zeros((model.n_states, *given.shape[1:]), given.dtype)
    table[live] = given
    return table


def ask(function: Callable[[Any], Any], model: Model) -> Array:
    """A function's answer for the observation of each state, shown one at a time."""

    def replies(model: Model, states: Ints) -> Array:
        observations = each(model.observation_space, model.present(states))
        rows = np.array([_plain(function(one)) for one in observations])
        is_row = rows.shape[1:] == (model.n_actions,) and rows.dtype.kind == "f"
        return rows[:, 0] if rows.shape[1:2] == (1,) and not is_row else rows  # batches of one

    table = by_state(model, replies)
    live = np.flatnonzero(~model.terminal)
    again = live[np.arange(_ASKED_TWICE) * len(live) // _ASKED_TWICE]
    is_numeric = table.dtype.kind in "iufb"
    if is_numeric and not np.allclose(replies(model, again), table[again], equal_nan=True):
        raise ValueError(
            "The function gave different answers for one observation, so a table of its answers "
            "would be a matter of luck. Return the action probabilities instead of sampling."
        )
    return table


def _plain(reply: Any) -> Any:
    """`predict` gives (action, None), which must not be taken for two probabilities."""
    if isinstance(reply, tuple) and reply[-1] is None:
        reply = reply[0]
    return reply if type(reply) is int else networks.as_array(reply)
