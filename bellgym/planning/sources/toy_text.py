"""Gymnasium's toy_text convention: `P[s][a]` lists (probability, s′, reward, terminated)."""

from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools
from bellgym.core.errors import UnknownLayer
from bellgym.core.support import implements
from bellgym.core.world import CONTINUES, SUCCEEDS
from bellgym.planning.model import HasModel, Model
from bellgym.planning.sources.entries import assembled, start_distribution
from bellgym.planning.sources.layouts import read_table
from bellgym.planning.sources.playing import require_agreement
from bellgym.planning.sources.starts import TOY_TEXT, find_start, is_gymnasiums
from bellgym.planning.sources.validity import normalised


@runtime_checkable
class HasTable(Protocol):
    """An env that lists its outcomes."""

    P: Any


def _check_that_p_is_the_whole_story(env: Any) -> None:
    name = type(env).__name__
    if not isinstance(env, HasTable) or not all(
        isinstance(space, spaces.Discrete) and space.start == 0
        for space in (env.observation_space, env.action_space)  # type: ignore[attr-defined]
    ):
        raise UnknownLayer(
            f"{name} has no exact model: that takes one of bellgym's finite envs, or an env with "
            "Discrete spaces and a table P[state][action]."
        )
    if "step" in vars(env) or (isinstance(env, TOY_TEXT) and not is_gymnasiums(env, "step")):
        raise UnknownLayer(f"{name} overrides step(), so its table P may not describe it.")
    if isinstance(env, TaxiEnv) and env.fickle_passenger:
        raise UnknownLayer(f"{name}'s table P leaves out fickle_passenger. Set it to False.")


def _goals(env: Any) -> Bools | None:
    """The states in which an ending is a success. `P` does not say, so mostly they are unknown."""
    states = np.arange(env.observation_space.n)
    if isinstance(env, FrozenLakeEnv) and np.size(env.desc) == len(states):
        return np.asarray(np.ravel(env.desc) == b"G")
    if type(env) is CliffWalkingEnv:
        return np.asarray(states == states[-1])
    if type(env) is TaxiEnv:
        return np.asarray(states // 4 % 5 == states % 4)  # The passenger is at the destination.
    return None


def from_table(env: Any, start: ArrayLike | None = None) -> Model | None:
    """The model of a bare env with `P`. A `step` or `reset` of the user's own is tried out."""
    if not isinstance(env, gym.Env) or isinstance(env, gym.Wrapper) or implements(env, HasModel):
        return None
    _check_that_p_is_the_whole_story(env)
    model = _read_table(env)
    if start is None:
        start = find_start(env, model.n_states)
    if not isinstance(env, TOY_TEXT) and type(env).step is not gym.Env.step:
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
    if (goals := _goals(env)) is None:
        entries = entries._replace(endings=np.where(entries.endings, SUCCEEDS, CONTINUES))
    legal, anywhere = (
        np.repeat(is_live[:, None], n_actions, axis=1),
        np.full(n_states, 1 / n_states),
    )
    return assembled("P", entries, legal, anywhere, goals)
