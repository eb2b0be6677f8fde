"""The names by which the command line and study files refer to agents and wrappers."""

import inspect
import pkgutil
import re
from importlib import import_module
from typing import Any

import gymnasium as gym

from bellgym import agents, wrappers
from bellgym.core import checks
from bellgym.core.extras import require

_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")

#: Every method that `bellgym.agents` exports. TDPrediction goes by "td-prediction".
AGENTS = {
    _BETWEEN_WORDS.sub("-", name).lower(): name
    for name, cls in inspect.getmembers(agents, inspect.isclass)
    if issubclass(cls, agents.Agent) and not inspect.isabstract(cls)
}
SB3_AGENTS = {name.lower(): name for name in ("A2C", "DDPG", "DQN", "PPO", "SAC", "TD3")}
WRAPPERS = {
    "bp": "BackstepPunishment",
    "rdr": "RewardDistanceReduction",
    "potential": "PotentialShaping",
    "variable-discretization": "VariableDiscretization",
}


def _class_name(kind: str, name: object, table: dict[str, str]) -> str:
    """A short name in any case, or the class's own name."""
    return str(name) if name in table.values() else table[checks.keyword(kind, name, table)]


def is_users_own(name: object) -> bool:
    """Whether an agent or a wrapper is given as a class, or as "module:Class"."""
    return isinstance(name, type) or (isinstance(name, str) and ":" in name)


def _users_class(given: Any, base: type) -> Any:
    """A class, or the one that "module:Class" names."""
    try:
        cls = pkgutil.resolve_name(given) if isinstance(given, str) else given
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"Cannot import {given}: {error}. The module must be installed, or on PYTHONPATH."
        ) from None
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise ValueError(f"{given} is not a subclass of {base.__module__}.{base.__name__}.")
    return cls


def agent_class(name: object) -> Any:
    """One of our agents, one of Stable-Baselines3's, or the user's own subclass of `Agent`."""
    if is_users_own(name):
        return _users_class(name, agents.Agent)
    class_name = _class_name("agent", name, AGENTS | SB3_AGENTS)
    if class_name in SB3_AGENTS.values():
        require("stable_baselines3", "sb3")
        return getattr(import_module("stable_baselines3"), class_name)
    return getattr(agents, class_name)


def wrapper_class(name: object) -> Any:
    """One of our wrappers, one of Gymnasium's by its class name, or the user's own."""
    if is_users_own(name):
        return _users_class(name, gym.Wrapper)
    if name in gym.wrappers.__all__ and name != "vector":
        return getattr(gym.wrappers, str(name))
    return getattr(wrappers, _class_name("wrapper", name, WRAPPERS))
