"""What a task itself pays, beneath wrappers in plain Python that change its rewards."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from bellgym.core.world import Env, layers
from bellgym.planning.exploring.sandbox import without_timekeepers
from bellgym.planning.model import Model
from bellgym.planning.sources.explored import remembered

Explorer: TypeAlias = Callable[[Env], Model]


class _Meter(gym.Wrapper[Any, Any, Any, Any]):
    """Adds up what the env inside it pays."""

    total = 0.0

    def step(self, action: Any) -> Any:
        reply = self.env.step(action)
        self.total += reply[1]  # type: ignore[operator]
        return reply


class _Metered(gym.Wrapper[Any, Any, Any, Any]):
    """Pays what a meter further in has read."""

    def __init__(self, env: Env, meter: _Meter) -> None:
        super().__init__(env)
        self._meter = meter

    def step(self, action: Any) -> Any:
        observation, _, *rest = self.env.step(action)
        return observation, vars(self._meter).pop("total", 0.0), *rest

    def reset(self, **arguments: Any) -> Any:
        reply = self.env.reset(**arguments)
        vars(self._meter).pop("total", None)
        return reply


class _Both(_Metered):
    """Also shows, beside each observation, what the wrappers have paid for the step to it."""

    def __init__(self, env: Env, meter: _Meter) -> None:
        super().__init__(env, meter)
        paid = spaces.Box(-np.inf, np.inf, (), np.float64)
        self.observation_space = spaces.Tuple([env.observation_space, paid])

    def step(self, action: Any) -> Any:
        observation, paid, *rest = self.env.step(action)
        return (observation, paid), vars(self._meter).pop("total", 0.0), *rest

    def reset(self, **arguments: Any) -> Any:
        observation, info = super().reset(**arguments)
        return (observation, 0.0), info


def _metered(env: Env, kind: type[_Metered], explore: Explorer = remembered) -> Model:
    bare, innermost, *_ = layers(env)
    core, limit = without_timekeepers(env)
    try:
        vars(innermost)["env"] = meter = _Meter(bare)
        metered = kind(core if core is not bare else meter, meter)
        return explore(gym.wrappers.TimeLimit(metered, limit) if limit else metered)
    finally:
        vars(innermost)["env"] = bare


def with_own_rewards(env: Env, explore: Explorer = remembered) -> Model:
    """The model of a wrapped env, with the rewards that the bare env pays."""
    return _metered(env, _Metered, explore)


def true_and_paid(env: Env) -> tuple[Model, Model]:
    """Two models with the same states: with the bare env's rewards, and with the wrappers'."""
    true = _metered(env, _Both)
    paid = true.present(true.table.successors.astype(np.int64))[1]
    return true, replace(true, table=true.table._replace(rewards=paid))
