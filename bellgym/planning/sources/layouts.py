"""The layouts in which people keep an MDP's arrays, each read as a list of outcomes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Ints
from bellgym.core.world import CONTINUES, FAILS
from bellgym.planning.problems import GivenArrays
from bellgym.planning.sources.entries import Entries

#: Where each layout has the state, the action and the next state.
_AXES = {"sas": (0, 1, 2), "ass": (1, 0, 2), "ssa": (0, 2, 1)}


class Reading(NamedTuple):
    """One way to read what was given."""

    entries: Entries
    allowed: Bools  # (S, A) False where the action is missing, or pays −∞
    expected_rewards: Array | None = None  # (S, A), if they were given so


def _numbers(name: str, given: Any) -> Any:
    """A dense or sparse array. A list of sparse matrices gets a first axis."""
    if sparse.issparse(given):
        return sparse.coo_array(given, dtype=float)
    try:
        is_list = isinstance(given, list | tuple) or np.asarray(given).dtype == object
        if is_list and any(map(sparse.issparse, given)):
            (shape,) = {np.shape(matrix) for matrix in given}
            joined = sparse.vstack([sparse.coo_array(x, dtype=float) for x in given], "coo")
            return joined.reshape(len(given), *shape)
        return np.asarray(list(given) if is_list else given, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array, or matrices of one shape: {error}") from None


def _nonzero(array: Any) -> tuple[tuple[Ints, ...], Array]:
    if not sparse.issparse(array):
        return (places := array.nonzero()), array[places]
    return tuple(axis.astype(np.int64) for axis in array.coords), array.data


def _at(array: Any, places: tuple[Ints, ...]) -> Array:
    if not sparse.issparse(array):
        return np.asarray(array[places])
    rows = np.ravel_multi_index(places[:-1], array.shape[:-1])
    return np.asarray(array.reshape(-1, array.shape[-1]).tocsr()[rows, places[-1]])


def _reading(transitions: Any, rewards: Any, axes: str, n_actions: int) -> Reading | None:
    """None if the rewards do not fit. A matrix of shape (S·A, S) has two axes in one."""
    places, probabilities = _nonzero(transitions)
    split = places if len(places) == 3 else (*np.divmod(places[0], n_actions), places[1])
    states, actions, successors = (split[axis] for axis in _AXES[axes])
    shape = n_states, _ = transitions.shape[-1 if len(places) == 2 else _AXES[axes][0]], n_actions
    rows, expected = states * n_actions + actions, None
    is_by_row = transitions.ndim == 2 and rewards.shape == transitions.shape[:1]
    if rewards.shape in ((n_states,), shape) or is_by_row:
        dense = rewards.toarray() if sparse.issparse(rewards) else rewards
        expected = np.broadcast_to(dense.reshape(n_states, -1), shape)
        paid, allowed = expected[states, actions], expected != -np.inf
    elif rewards.shape == transitions.shape:
        paid, allowed = _at(rewards, places), np.ones(shape, bool)
        allowed.ravel()[rows[paid == -np.inf]] = False
    else:
        return None
    endings = np.zeros(len(rows), np.int8)
    return Reading(Entries(rows, successors, probabilities, paid, endings), allowed, expected)


def _of_pairs(transitions: Any, rewards: Any, pairs: Any) -> Reading:
    """QuantEcon's form, with a row for each legal pair of a state and an action."""
    given = np.asarray(pairs) if len({np.shape(part) for part in pairs}) == 1 else np.empty(0)
    n_pairs, n_states = transitions.shape[0], transitions.shape[-1]
    if (transitions.ndim, rewards.shape, given.shape) != (2, (n_pairs,), (2, n_pairs)):
        raise ValueError(
            "With pairs=(states, actions), both and the rewards must have shape (L,), and the "
            f"transitions (L, S); got rewards {rewards.shape} and transitions {transitions.shape}."
        )
    if given.dtype.kind not in "iu" or given.min() < 0 or given[0].max() >= n_states:
        raise ValueError(f"pairs must hold states from 0 to {n_states - 1}, and actions from 0.")
    states, actions = given.astype(np.int64)
    expected = np.full((n_states, actions.max() + 1), -np.inf)
    expected[states, actions] = rewards
    (listed, successors), probabilities = _nonzero(transitions)
    rows, endings = (states * expected.shape[1] + actions)[listed], np.zeros(len(listed), np.int8)
    entries = Entries(rows, successors, probabilities, rewards[listed], endings)
    return Reading(entries, expected != -np.inf, expected)


def _items(table: Any) -> Any:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def read_table(table: Any, shape: tuple[int, int] | None = None) -> Reading:
    """Gymnasium's `P`. Unless a shape is given, an action that is not listed is illegal."""
    try:
        if shape:
            lists = [(s, a, table[s][a]) for s, a in np.ndindex(shape)]
        else:
            lists = [(s, a, found) for s, row in _items(table) for a, found in _items(row)]
        listed = [(s, a, p, to, r, end) for s, a, found in lists for p, to, r, end in found if p]
        states, actions, chances, successors, rewards, ends = np.array(listed, float).T
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(
            "P[state][action] must list (probability, next_state, reward, terminated) for every "
            f"state and action, all as numbers: {error!r}. For arrays, pass the rewards too. For "
            "other states than numbers, use Model.from_function."
        ) from None
    n_states, n_actions = shape = shape or (len(table), int(actions.max()) + 1)
    are_states = np.isin(np.r_[states, successors], np.arange(n_states)).all()
    if not are_states or not np.isin(actions, np.arange(n_actions)).all():
        raise ValueError(f"P must number its {n_states} states, and its actions, from 0.")
    rows, endings = (states * n_actions + actions).astype(int), np.where(ends, FAILS, CONTINUES)
    entries = Entries(rows, successors.astype(int), chances, rewards, endings)
    return Reading(entries, entries.where(rewards != -np.inf).defined(shape))


def readings(given: GivenArrays) -> dict[str, Reading]:
    """Every way to read the arrays that their shapes allow, by its `axes`."""
    if given.rewards is None:
        return {"sas": read_table(given.transitions)}
    transitions = _numbers("transitions", given.transitions)
    rewards, shape = _numbers("rewards", given.rewards), transitions.shape
    if given.pairs is not None:
        return {"sas": _of_pairs(transitions, rewards, given.pairs)}
    sizes = {}
    if len(shape) == 3 and all(shape):
        sizes = {name: shape[a] for name, (s, a, to) in _AXES.items() if shape[s] == shape[to]}
        if sparse.issparse(transitions) and not given.axes and "ass" in sizes:
            sizes = sizes if sparse.issparse(given.transitions) else {"ass": shape[0]}
    elif len(shape) == 2 and all(shape) and shape[0] % shape[1] == 0:
        sizes = {"sas": shape[0] // shape[1]}
    if given.axes is not None:
        axes = checks.keyword("axes", given.axes, list(_AXES))
        sizes = {axes: sizes[axes]} if axes in sizes else {}
    tried = {axes: _reading(transitions, rewards, axes, n) for axes, n in sizes.items()}
    if found := {axes: reading for axes, reading in tried.items() if reading}:
        return found
    raise ValueError(
        f"Transitions of shape {shape} and rewards of shape {rewards.shape} do not fit"
        f"{f' axes={given.axes!r}' if given.axes else ''}. The transitions must be (S, A, S), "
        "(A, S, S), (S, S, A) or (S·A, S), and the rewards (S,), (S, A) or like the transitions. "
        "If there is a row for each legal action only, pass pairs=(states, actions)."
    )
