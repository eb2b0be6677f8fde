"""One description of a run, shared by `bellgym train` and `bellgym sweep`."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.envs.registration import load_env_creator

from bellgym.agents import Agent, Boltzmann, EpsilonGreedy
from bellgym.agents.parts.settings import from_data
from bellgym.core import checks
from bellgym.core.signatures import keywords
from bellgym.core.world import Env
from bellgym.experiments.names import agent_class, wrapper_class
from bellgym.wrappers.shaping.single import ShapingWrapper

_SHORTHANDS = {"epsilon": EpsilonGreedy, "temperature": Boltzmann}


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Other libraries report a bad argument with all kinds of errors."""
    try:
        yield
    except (TypeError, AssertionError, LookupError, AttributeError, gym.error.Error) as error:
        raise ValueError(f"{name}: {error}") from error


def env_keywords(env_id: str) -> list[str] | None:
    """The options that `gym.make` takes for an id; None if they cannot be listed."""
    if not isinstance(env_id, str) or (":" not in env_id and env_id not in gym.registry):
        hint = checks.suggestion(env_id, gym.registry)
        raise ValueError(f"There is no env {env_id!r}.{hint} `bellgym list` shows ours.")
    spec = gym.registry.get(env_id.rpartition(":")[2])
    entry = spec and spec.entry_point
    creator: Any = load_env_creator(entry) if isinstance(entry, str) else entry
    names = keywords(creator)
    return None if names is None else [*names, "max_episode_steps"]


def make_env(env_id: str, options: dict[str, Any]) -> Env:
    """`gym.make`, with a `ValueError` and a suggestion for every mistake."""
    if (known := env_keywords(env_id)) is not None:
        checks.known_keys(env_id, options, known)
    with _blaming(env_id):
        return gym.make(env_id, disable_env_checker=True, **options)


@dataclass(frozen=True)
class Run:
    """An env, its wrappers and an agent, described so that another process can build them.

    Attributes:
        env_id: Any Gymnasium id.
        env_options: Its keyword arguments.
        wrappers: From the inside out: names or classes, or dicts of such a `name` and keyword
            arguments. A shaping wrapper gets the agent's `gamma`.
        agent: The agent's name or class.
        settings: Its keyword arguments. A part is a dict with a `type`. `epsilon` and
            `temperature` are short for the exploration that takes them.
    """

    env_id: str
    env_options: dict[str, Any] = field(default_factory=dict)
    wrappers: list[Any] = field(default_factory=list)
    agent: str | type = "q-learning"
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def gamma(self) -> float:
        own = inspect.signature(agent_class(self.agent).__init__).parameters.get("gamma")
        return checks.discount(self.settings.get("gamma", own.default if own else 0.99))

    def make_env(self, shaped: bool = True) -> Env:
        """The env to learn on or, without the shaping, to be judged on."""
        env = make_env(self.env_id, self.env_options)
        for wrapper in self.wrappers:
            options = dict(wrapper) if isinstance(wrapper, dict) else {"name": wrapper}
            cls = wrapper_class(options.pop("name", None))
            if (known := keywords(cls)) is not None:
                checks.known_keys(cls.__name__, options, known)
            if issubclass(cls, ShapingWrapper):
                if not shaped:
                    continue
                if "gamma" in (known or []):
                    options.setdefault("gamma", self.gamma)
            with _blaming(cls.__name__):
                env = cls(env, **options)
        return env

    def make_agent(self, env: Env, seed: int | None) -> Any:
        """A fresh agent on `env`."""
        cls, settings = agent_class(self.agent), from_data(self.settings)
        ours = issubclass(cls, Agent)
        if (taken := keywords(cls)) is not None:
            known = [name for name in taken if name != "seed"]
            checks.known_keys(cls.__name__, settings, known + list(_SHORTHANDS) * ours)
        for shorthand in _SHORTHANDS.keys() & settings.keys():
            if "exploration" in settings:
                raise ValueError("Give only one of exploration, epsilon and temperature.")
            settings["exploration"] = _SHORTHANDS[shorthand](settings.pop(shorthand))
        if not ours:
            settings.setdefault("policy", _sb3_policy(env.observation_space))
        with _blaming(cls.__name__):
            return cls(env=env, seed=seed, **settings)


def _sb3_policy(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return "MultiInputPolicy"
    return "CnnPolicy" if len(space.shape or ()) == 3 else "MlpPolicy"
