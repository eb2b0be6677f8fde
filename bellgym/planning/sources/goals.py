"""Which endings of Gymnasium's toy_text envs are successes. Neither `P` nor their info says."""

from typing import Any

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from bellgym.core.arrays import Bools
from bellgym.core.world import Env
from bellgym.planning.problems import Verdict

TOY_TEXT = (CliffWalkingEnv, FrozenLakeEnv, TaxiEnv)


def goals_of(env: Any) -> Bools | None:
    """The states of a bare env in which an ending is a success, if they are known."""
    if not isinstance(env, TOY_TEXT):
        return None
    states = np.arange(len(env.P))
    if isinstance(env, FrozenLakeEnv) and np.size(env.desc) == len(states):
        return np.asarray(np.ravel(env.desc) == b"G")
    if type(env) is CliffWalkingEnv:
        return np.asarray(states == states[-1])
    if type(env) is TaxiEnv:
        return np.asarray(states // 4 % 5 == states % 4)  # The passenger is at the destination.
    return None


def success_in(env: Env) -> Verdict | None:
    """The same for an env that is being played, whatever its wrappers show."""
    bare: Any = env.unwrapped
    if (goals := goals_of(bare)) is None:
        return None
    return lambda *_: bool(goals[bare.s])
