"""Gymnasium's toy_text convention: `P[s][a]` lists (probability, s′, reward, terminated)."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text import TaxiEnv
from numpy.typing import ArrayLike

from bellgym.core.errors import UnknownLayer
from bellgym.core.support import implements
from bellgym.core.world import CONTINUES, SUCCEEDS
from bellgym.planning.model import HasModel, Model
from bellgym.planning.sources.entries import assembled, start_distribution
from bellgym.planning.sources.explored import first_observations, remembered
from bellgym.planning.sources.goals import TOY_TEXT, goals_of
from bellgym.planning.sources.layouts import read_table
from bellgym.planning.sources.playing import require_agreement
from bellgym.planning.sources.validity import normalised
from bellgym.planning.transitions import entry_rows

_MOST_EXPLORED = 20_000  # A table with more outcomes than this is only played against its env.


@runtime_checkable
class HasTable(Protocol):
    """An env that lists its outcomes."""

    P: Any


def _is_users(env: Any, method: str) -> bool:
    """Whether an env has a method of its own, and not one that Gymnasium wrote."""
    home = getattr(getattr(env, method), "__globals__", {}).get("__name__")
    return all(home != cls.__module__ for cls in (gym.Env, *TOY_TEXT))


def _p_is_the_whole_story(env: Any) -> bool:
    if not isinstance(env, gym.Env) or isinstance(env, gym.Wrapper) or implements(env, HasModel):
        return False
    if "step" in vars(env) or (isinstance(env, TOY_TEXT) and _is_users(env, "step")):
        return False
    if isinstance(env, TaxiEnv) and env.fickle_passenger:
        return False
    both = (getattr(env, name, None) for name in ("observation_space", "action_space"))
    return isinstance(env, HasTable) and all(
        isinstance(space, spaces.Discrete) and space.start == 0 for space in both
    )


def _start(env: Any, n_states: int) -> Any:
    """Gymnasium calls the start distribution `initial_state_distrib`, and old Gym `isd`."""
    if not _is_users(env, "reset"):
        return getattr(env, "initial_state_distrib", getattr(env, "isd", None))
    try:
        return first_observations(env, n_states)
    except UnknownLayer as error:
        way_out = "Or pass bellgym.Model.from_env(env, start=...)."
        raise UnknownLayer(f"{error} {way_out}") from None


def _outcomes(model: Model, states: Any) -> Counter[Any]:
    """The probability of each thing that can happen in these states."""
    table, rows, found = model.table, entry_rows(model.table), Counter[Any]()
    successors = np.where(table.endings, -1, table.successors.astype(int))
    for k in np.flatnonzero(states[rows // model.n_actions]):
        found[rows[k], successors[k], table.rewards[k]] += table.probabilities[k]
    return found


def _agree(listed: Model, explored: Model) -> bool:
    if not explored.numbering or explored.max_steps:
        return False
    ours, theirs = (_outcomes(model, ~explored.terminal) for model in (listed, explored))
    return all(math.isclose(ours[key], theirs[key], abs_tol=1e-12) for key in ours | theirs)


def from_table(env: Any, start: ArrayLike | None = None) -> Model | None:
    """The model of a bare env with `P`. Where its own `step` does something else, that counts."""
    if not _p_is_the_whole_story(env):
        return None
    model = _read_table(env)
    if start is None and _is_users(env, "reset") and len(model.table.rewards) <= _MOST_EXPLORED:
        with suppress(UnknownLayer):
            explored = remembered(env)
            return replace(model, start=explored.start) if _agree(model, explored) else explored
    if start is None:
        start = _start(env, model.n_states)
    if _is_users(env, "step"):
        require_agreement(env, model, "its table P", shared=[vars(env).get("P")])
    return replace(model, start=start_distribution(start, model.terminal))


def _read_table(env: Any) -> Model:
    """The model as far as `P` tells it, which leaves open where an episode starts."""
    shape = n_states, n_actions = int(env.observation_space.n), int(env.action_space.n)
    entries = read_table(env.P, shape).entries
    normalised("P", entries.rows, entries.probabilities, np.ones(shape, bool))
    states = entries.rows // n_actions
    idle = (entries.endings > 0) & (entries.successors == states) & (entries.rewards == 0)
    is_live = np.bincount(states[~idle], minlength=n_states) > 0
    if (goals := goals_of(env)) is None:
        entries = entries._replace(endings=np.where(entries.endings, SUCCEEDS, CONTINUES))
    legal, anywhere = (
        np.repeat(is_live[:, None], n_actions, axis=1),
        np.full(n_states, 1 / n_states),
    )
    return assembled("P", entries, legal, anywhere, goals)
