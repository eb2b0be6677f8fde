"""An env that a study is given in Python: as a `Model`, or as a function that makes an env."""

import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium as gym

from bellgym.core.world import Env
from bellgym.envs.tabular import TabularMDPEnv
from bellgym.planning import Model


@dataclass(frozen=True, repr=False)
class EnvMaker:
    """Stands in place of an env's id, and is shown by its name."""

    name: str
    source: Model | Callable[..., Any]

    def __repr__(self) -> str:
        return self.name

    @property
    def creator(self) -> Any:
        """What takes the env's arguments."""
        return TabularMDPEnv if isinstance(self.source, Model) else self.source

    def make(self, options: dict[str, Any]) -> Env:
        """The env, with `max_episode_steps` as `gym.make` takes it."""
        options, limit = dict(options), None
        if "max_episode_steps" not in inspect.signature(self.creator).parameters:
            limit = options.pop("max_episode_steps", None)
        if isinstance(self.source, Model):
            made: Any = TabularMDPEnv(self.source, **options)
        else:
            made = self.source(**options)
        env = TabularMDPEnv(made) if isinstance(made, Model) else made
        if not isinstance(env, gym.Env):
            raise ValueError(f"{self} must return one Gymnasium env or a Model; got {env!r}.")
        return env if limit is None else gym.wrappers.TimeLimit(env, limit)


class EnvNames:
    """Gives each model or function of a study a name of its own, in the order of their mention."""

    def __init__(self) -> None:
        self._makers: dict[int, EnvMaker] = {}
        self._uses: Counter[str] = Counter()

    def maker(self, source: Model | Callable[..., Any]) -> EnvMaker:
        if id(source) not in self._makers:
            named = source.func if isinstance(source, partial) else source
            name = getattr(named, "__name__", type(named).__name__).strip("<>")
            self._uses[name] += 1
            number = f" {self._uses[name]}" * (self._uses[name] > 1)
            self._makers[id(source)] = EnvMaker(name + number, source)
        return self._makers[id(source)]
