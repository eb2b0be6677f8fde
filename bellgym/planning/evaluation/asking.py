"""Asking a function or a network about every state of a model."""

import inspect
from collections.abc import Callable
from functools import singledispatch
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints
from bellgym.planning.model import Model
from bellgym.planning.observations import each

_BATCH_NUMBERS = 2**22  # how many numbers a batch of observations may hold, even when one-hot
_ASKED_TWICE = 100  # Enough to catch ε = 0.1 more than 999 times in 1,000.


@singledispatch
def as_array(reply: Any) -> Array:
    """What a policy has answered. An adapter registers its library's own arrays here."""
    return np.asarray(reply)


@singledispatch
def as_table(given: Any) -> Array:
    """A whole policy or table of values, with a row for each state."""
    return as_array(given)


def accepted(function: Any, **options: Any) -> dict[str, Any]:
    """Those options that a function takes."""
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name in parameters}


def by_state(model: Model, answer: Callable[[Ints], Array]) -> Array:
    """The answers for all states, asked in batches. Terminal states get zeros."""
    live = np.flatnonzero(~model.terminal)
    shape = getattr(model.observation_space, "shape", None)
    width = int(np.prod(shape)) if shape else model.n_states
    batches = np.array_split(live, min(len(live), len(live) * width // _BATCH_NUMBERS + 1))
    given = np.concatenate([answer(states) for states in batches])
    table = np.zeros((model.n_states, *given.shape[1:]), given.dtype)
    table[live] = given
    return table


def ask(function: Callable[[Any], Any], model: Model) -> Array:
    """A function's answer for the observation of each state, shown one at a time."""

    def replies(states: Ints) -> Array:
        observations = each(model.observation_space, model.present(states))
        rows = np.array([_plain(function(one)) for one in observations])
        is_row = rows.shape[1:] == (model.n_actions,) and rows.dtype.kind == "f"
        return rows[:, 0] if rows.shape[1:2] == (1,) and not is_row else rows  # batches of one

    table = by_state(model, replies)
    live = np.flatnonzero(~model.terminal)
    again = live[np.arange(_ASKED_TWICE) * len(live) // _ASKED_TWICE]
    is_numeric = table.dtype.kind in "iufb"
    if is_numeric and not np.allclose(replies(again), table[again], equal_nan=True):
        raise ValueError(
            "The function gave different answers for one observation, so a table of its answers "
            "would be a matter of luck. Return the action probabilities instead of sampling."
        )
    return table


def ask_about_states(function: Callable[[Any], Any], model: Model) -> Array:
    """As `ask`. If the states are the user's own values, it may want those, not numbers."""
    if not model.labels or model.observation_space is not None:
        return ask(function, model)
    answers, errors = [], []
    for reading in (lambda number: function(model.states[number]), function):
        try:
            answers.append(ask(reading, model))
        except (TypeError, LookupError, AttributeError, ValueError) as error:
            errors.append(error)
    if not answers:
        raise errors[0]
    if not np.array_equal(answers[0], answers[-1]):
        raise ValueError(
            "The function could take this model's states or their numbers, and answers differently "
            "for each. Pass a list instead: [function(state) for state in model.states]."
        )
    return answers[0]


def _plain(reply: Any) -> Any:
    """`predict` gives (action, None), which must not be taken for two probabilities."""
    if isinstance(reply, tuple) and reply[-1] is None:
        reply = reply[0]
    return reply if type(reply) is int else as_array(reply)


def from_zero(answers: Array, model: Model) -> Array:
    """Actions as the env numbers them, in the model's numbers."""
    return (
        answers - model.first_action * ~model.terminal
        if answers.ndim == 1 and model.first_action
        else answers
    )


def for_states(table: Array, model: Model) -> Array:
    """A table with a row for each `Discrete` observation, as one with a row for each state."""
    space = model.observation_space
    if isinstance(space, spaces.Discrete) and table.shape[:1] == (space.n,) != (model.n_states,):
        return np.asarray(table[model.present(np.arange(model.n_states)) - space.start])
    return table
