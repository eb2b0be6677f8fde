"""One description of a run, shared by `bellgym train` and `bellgym sweep`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, load_env_creator

from bellgym.agents import Agent, Boltzmann, EpsilonGreedy
from bellgym.agents.parts.settings import from_data
from bellgym.core import checks
from bellgym.core.signatures import keywords
from bellgym.core.world import Env
from bellgym.experiments.arguments import Expected, arguments_for, parameters
from bellgym.experiments.env_makers import EnvMaker
from bellgym.experiments.names import agent_class, is_users_own, wrapper_class
from bellgym.experiments.task_returns import TaskReturns
from bellgym.wrappers.shaping.single import ShapingWrapper

_SHORTHANDS = {"epsilon": EpsilonGreedy, "temperature": Boltzmann}


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Other libraries report a bad argument with all kinds of errors."""
    try:
        yield
    except (TypeError, AssertionError, LookupError, AttributeError, gym.error.Error) as error:
        raise ValueError(f"{name}: {error}") from error


def _spec(env_id: str) -> EnvSpec:
    module, _, name = str(env_id).rpartition(":")
    if module:
        import_module(module)
    if name not in gym.registry:
        hint = checks.suggestion(name, gym.registry)
        raise ValueError(f"There is no env {env_id!r}.{hint} `bellgym list` shows ours.")
    return gym.registry[name]


def _creator(env_id: str | EnvMaker) -> Any:
    entry = env_id.creator if isinstance(env_id, EnvMaker) else _spec(env_id).entry_point
    return load_env_creator(entry) if isinstance(entry, str) else entry


def env_keywords(env_id: str | EnvMaker) -> list[str] | None:
    """The options that `gym.make` takes for an id; None if they cannot be listed."""
    names = keywords(_creator(env_id))
    return None if names is None else [*names, "max_episode_steps"]


def env_parameters(env_id: str | EnvMaker) -> dict[str, Expected]:
    """The options that an env is known to take. Registered values count as their defaults."""
    registered = {} if isinstance(env_id, EnvMaker) else _spec(env_id).kwargs
    named = parameters(_creator(env_id)) | {"max_episode_steps": Expected(None, frozenset([int]))}
    return named | {
        name: named.get(name, Expected())._replace(default=value)
        for name, value in registered.items()
    }


def make_env(env_id: str | EnvMaker, options: dict[str, Any]) -> Env:
    """`gym.make`, with a `ValueError` and a suggestion for every mistake."""
    if (known := env_keywords(env_id)) is not None:
        checks.known_keys(str(env_id), options, known)
    options = arguments_for(options, env_parameters(env_id))
    with _blaming(str(env_id)):
        if isinstance(env_id, EnvMaker):
            return env_id.make(options)
        return gym.make(env_id, disable_env_checker=True, **options)


def shorthands(cls: type) -> list[str]:
    """The short names of explorations, for an agent that has no parameters of those names."""
    return [name for name in _SHORTHANDS if issubclass(cls, Agent) and name not in parameters(cls)]


def only_changes_rewards(wrapper: Any) -> bool:
    by_design = issubclass(wrapper, ShapingWrapper | gym.wrappers.NormalizeReward)
    return by_design or wrapper.step is gym.RewardWrapper.step


@dataclass(frozen=True)
class Run:
    """An env, its wrappers and an agent, described so that another process can build them.

    Attributes:
        env_id: Any Gymnasium id. A study puts its `Model` or its function here.
        env_options: Its keyword arguments.
        wrappers: From the inside out: names or classes, or dicts of such a `name` and keyword
            arguments. A shaping wrapper gets the agent's `gamma`.
        agent: The agent's name or class.
        settings: Its keyword arguments. A part is a dict with a `type`. `epsilon` and
            `temperature` are short for the exploration that takes them.

    Example:
        >>> from bellgym.experiments import Run
        >>> run = Run("GridWorld-v0", {"slip": 0.1}, agent="sarsa", settings={"gamma": 0.9})
        >>> run.make_agent(run.make_env(), seed=0).gamma
        0.9
    """

    env_id: str | EnvMaker
    env_options: dict[str, Any] = field(default_factory=dict)
    wrappers: list[Any] = field(default_factory=list)
    agent: str | type = "q-learning"
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def gamma(self) -> float:
        """The discount that the agent learns with."""
        if is_users_own(self.agent):  # Its constructor may pass on any discount, so ask it.
            return float(self.make_agent(self.make_env(shaped=False), seed=0).gamma)
        own = parameters(agent_class(self.agent)).get("gamma", Expected(0.99))
        return checks.discount(self.settings.get("gamma", own.default))

    def make_env(self, shaped: bool = True) -> Env:
        """Build the env with its wrappers.

        Args:
            shaped: False leaves out the wrappers that only change rewards, as for judging.

        Returns:
            The env. Beneath any wrappers lies one that records the task's own returns.
        """
        env = make_env(self.env_id, self.env_options)
        if self.wrappers:
            env = TaskReturns(env)
        for wrapper in self.wrappers:
            options = dict(wrapper) if isinstance(wrapper, dict) else {"name": wrapper}
            cls = wrapper_class(options.pop("name", None))
            if (known := keywords(cls)) is not None:
                checks.known_keys(cls.__name__, options, known)
            options = arguments_for(options, parameters(cls))
            if not shaped and only_changes_rewards(cls):
                continue
            if issubclass(cls, ShapingWrapper) and "gamma" in parameters(cls):
                options.setdefault("gamma", self.gamma)
            with _blaming(cls.__name__):
                env = cls(env, **options)
        return env

    def make_agent(self, env: Env, seed: int | None) -> Any:
        """Build a fresh agent.

        Args:
            env: What `make_env` gave.
            seed: The agent's seed.

        Returns:
            One of our agents, or a Stable-Baselines3 model.
        """
        cls = agent_class(self.agent)
        if issubclass(cls, Agent):
            cls.require_sensible(self.settings.keys() - parameters(cls))
        if (taken := keywords(cls)) is not None:
            known = [name for name in taken if name != "seed"]
            checks.known_keys(cls.__name__, self.settings, known + shorthands(cls))
        settings = from_data(arguments_for(self.settings, parameters(cls)))
        for shorthand in settings.keys() & shorthands(cls):
            if "exploration" in settings:
                raise ValueError("Give only one of exploration, epsilon and temperature.")
            settings["exploration"] = _SHORTHANDS[shorthand](settings.pop(shorthand))
        if not issubclass(cls, Agent):
            settings.setdefault("policy", _sb3_policy(env.observation_space))
        with _blaming(cls.__name__):
            return cls(env=env, seed=seed, **settings)


def _sb3_policy(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return "MultiInputPolicy"
    return "CnnPolicy" if _suits_a_cnn(space) else "MlpPolicy"


def _suits_a_cnn(space: spaces.Space[Any]) -> bool:
    """SB3's network takes only images of bytes, with at least 36 pixels to a side."""
    from stable_baselines3.common.preprocessing import is_image_space

    return is_image_space(space) and sorted(space.shape or ())[1] >= 36
