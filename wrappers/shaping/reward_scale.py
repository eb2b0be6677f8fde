"""How large an env's rewards are. A bonus of the wrong size misleads, so it is never guessed."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from bellgym.core.errors import UnknownLayer
from bellgym.core.support import support
from bellgym.core.users_code import is_ours
from bellgym.core.world import FAILS, SUCCEEDS, Env, layers
from bellgym.envs.grid.pool import MazePool
from bellgym.envs.shared.aiming import AimingTask
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.lattice import LatticeTask
from bellgym.planning.model import Model
from bellgym.planning.sources.toy_text import from_table

_SHARE = 100  # The classic penalty is 1, where the goal pays 100.
_PLAIN_STEPS = (gym.Wrapper.step, gym.ActionWrapper.step, gym.ObservationWrapper.step)


class Rewards(NamedTuple):
    """What a task pays."""

    goal: float | None  # the most for an ending that is not known to be a failure
    usual: float  # for an ordinary step
    largest: float  # in size, for any step


def _of_model(model: Model) -> Rewards:
    rewards = model.table.rewards
    prizes = rewards[model.table.endings >= (SUCCEEDS if model.knows_goals else FAILS)]
    goal = float(prizes.max()) if len(prizes) else None
    return Rewards(goal, model.usual_reward, float(abs(rewards).max(initial=0)))


def _of_task(task: Any) -> Rewards | None:
    """Our own tasks say what they pay, so that no model has to be built."""
    if isinstance(task, MazePool):
        task = task.maze_of(0)
    if isinstance(task, AimingTask):
        return Rewards(task.goal_reward, task.step_reward - task.distance_cost, 0.0)
    if not isinstance(task, LatticeTask) or not (task.dynamics.endings == SUCCEEDS).any():
        return None
    lattice = task.dynamics
    arrives = (lattice.endings == SUCCEEDS)[lattice.neighbors] & ~task.terminal[:, None]
    prizes = lattice.rewards[lattice.payoffs[arrives]]
    goal = float(np.max(prizes)) if len(prizes) else task.goal_reward
    return Rewards(goal, task.step_reward, float(abs(lattice.rewards).max()))


def keeps_rewards(wrapper: Any) -> bool:
    """Our shaping adds to the rewards, but does not change what the task is about."""
    if (supported := support(wrapper)) is not None:
        return is_ours(type(supported))
    return type(wrapper).step in _PLAIN_STEPS and "step" not in vars(wrapper)


def rewards_of(env: Env) -> Rewards | None:
    """What an env pays before any shaping; None if that cannot be found out."""
    bare, *wrappers = layers(env)
    source = next((layer for layer in reversed(wrappers) if not keeps_rewards(layer)), bare)
    is_task = isinstance(source, CompiledEnv) and type(source).step is CompiledEnv.step
    if is_task and (found := _of_task(source.default_task)):  # type: ignore[attr-defined]
        return found
    try:
        # The start plays no part, so it need not be found out for a table.
        return _of_model(from_table(source, 0) or Model.from_env(source))
    except UnknownLayer:
        return None


def unknown_scale() -> ValueError:
    """The error for a default penalty that would be a guess."""
    return ValueError(
        "bellgym cannot tell how large this env's rewards are, and a penalty that is too large "
        "changes what is optimal. Pass penalty=, about a hundredth of what the goal pays."
    )


def default_penalty(env: Env) -> float:
    """A hundredth of what the goal pays, or else of the usual reward, or else of the largest."""
    goal, usual, largest = rewards_of(env) or Rewards(None, 0.0, 0.0)
    if scale := max(goal or 0.0, 0.0) or abs(usual) or largest:
        return scale / _SHARE
    raise unknown_scale()
