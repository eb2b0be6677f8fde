"""The names by which the command line and study files refer to agents and wrappers."""

import inspect
from importlib import import_module
from typing import Any

from gymnasium import wrappers as gymnasium_wrappers

from bellgym.core import checks
from bellgym.core.extras import require

AGENTS = {
    "q-learning": "QLearning",
    "sarsa": "Sarsa",
    "expected-sarsa": "ExpectedSarsa",
    "double-q": "DoubleQ",
    "dyna-q": "DynaQ",
    "linear-q": "LinearQ",
    "linear-sarsa": "LinearSarsa",
    "cascade": "Cascade",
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


def agent_class(name: object) -> Any:
    """One of our agents, or of Stable-Baselines3's."""
    class_name = _class_name("agent", name, AGENTS | SB3_AGENTS)
    if class_name in SB3_AGENTS.values():
        require("stable_baselines3", "sb3")
        return getattr(import_module("stable_baselines3"), class_name)
    return getattr(import_module("bellgym.agents"), class_name)


def wrapper_class(name: object) -> Any:
    """One of our wrappers, or one of Gymnasium's by its class name."""
    if name in gymnasium_wrappers.__all__ and name != "vector":
        return getattr(gymnasium_wrappers, str(name))
    return getattr(import_module("bellgym.wrappers"), _class_name("wrapper", name, WRAPPERS))


def keywords(cls: Any) -> list[str] | None:
    """The keyword arguments that a class takes, following `**kwargs` to its bases; None if any."""
    found: list[str] = []
    for base in getattr(cls, "__mro__", ()):
        if "__init__" not in vars(base) or base is object:
            continue
        parameters = list(inspect.signature(base.__init__).parameters.values())[1:]
        found += [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        open_ended = [p.name for p in parameters if p.kind is p.VAR_KEYWORD]
        if not open_ended:
            return [name for name in dict.fromkeys(found) if name != "env"]
        if open_ended != ["kwargs"]:
            break
    return None
