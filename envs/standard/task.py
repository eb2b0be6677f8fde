"""What the compiled forms of Gymnasium's envs share: each mirrors one env object."""

import copy
import math
import sys
from abc import abstractmethod
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array
from bellgym.core.random import Random
from bellgym.core.trials import stamp
from bellgym.envs.shared.task import EpisodeArrays, Task
from bellgym.envs.standard import generator


class CannotCompile(Exception):
    """An env has been given a setting that only its own Python code can honour."""


def require(condition: object) -> None:
    """Leave the env to Python unless the condition holds."""
    if not condition:
        raise CannotCompile


def finite(value: Any) -> float:
    """A setting that must be a plain, finite number."""
    require(isinstance(value, Real) and math.isfinite(value))
    return float(value)


def size_of(space: spaces.Space[Any]) -> int:
    """The size of a space that must hold the numbers from 0 on."""
    if not isinstance(space, spaces.Discrete) or space.start:
        raise CannotCompile
    return int(space.n)


class StandardTask(Task):
    """The rules of one of Gymnasium's envs, with the settings that the env has at this moment.

    Attributes:
        env: The bare env. Episodes are read from it and written to it, and it draws the pictures.
        settings: Its attributes that the rules depend on.
        episode: Its attributes that change as it runs. The first is set once it has been reset.
        methods: Its methods that a step or a reset calls.
        helpers: The functions of its module that those call.
    """

    settings: ClassVar[tuple[str, ...]]
    episode: ClassVar[tuple[str, ...]]
    methods: ClassVar[tuple[str, ...]] = ("step", "reset")
    helpers: ClassVar[tuple[str, ...]] = ()
    max_steps = None  # Gymnasium leaves that to a wrapper.
    reports_success = False
    random_words = generator.WORDS

    def __init__(self, env: Any) -> None:
        self.env = env
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self._built_from = self.look_at_env()

    @abstractmethod
    def read_state(self, state: Array) -> None:
        """Fill a row with the env's episode."""

    @abstractmethod
    def write_state(self, state: Array) -> None:
        """Put the episode in a row into the env."""

    @abstractmethod
    def scatter(self, rng: np.random.Generator) -> None:
        """Move the env, which has just been reset, to any state. A trial starts from there."""

    def read(self, copies: EpisodeArrays) -> None:
        """Let the first copy take over the env's episode and its generator."""
        if vars(self.env).get(self.episode[0]) is not None:
            self.read_state(copies.states[0])
        copies.rngs[0] = generator.words_of(self.env.np_random.bit_generator)

    def write(self, copies: EpisodeArrays, i: int = 0) -> None:
        """Leave the env and its generator as if they had run copy i's steps."""
        self.write_state(copies.states[i])
        generator.put_words(self.env.np_random.bit_generator, copies.rngs[i])

    def seed(self, rng: Random, seed: int | None) -> None:
        rng[:] = generator.words_of(np.random.PCG64(seed))

    def code(self) -> tuple[Any, ...]:
        """The functions that the env would call now, leaving out those that it does not have."""
        kind, own = type(self.env), vars(self.env)
        module = vars(sys.modules[kind.__module__])
        found = [own.get(name, getattr(kind, name, None)) for name in self.methods]
        return tuple(filter(None, found + [module.get(name) for name in self.helpers]))

    def look_at_env(self) -> Any:
        """Something that changes whenever the env's rules do."""
        env = self.env
        values = [getattr(env, name) for name in self.settings]
        all_spaces = env.observation_space, env.action_space
        return type(env), self.code(), stamp(values), all_spaces

    def is_current(self) -> bool:
        """Whether the env is still as it was when these rules were read."""
        return bool(self.look_at_env() == self._built_from)

    def on_spare_env(self) -> Self:
        """The same rules, beside a copy of the env that may be reset and stepped."""
        task = copy.copy(self)
        task.env = copy.copy(self.env)
        task.env.np_random, task.env.render_mode = np.random.default_rng(0), None
        return task

    def variant(self, options: dict[str, Any]) -> Self:
        return self  # Gymnasium's envs ignore the options that they do not know.

    def draw(self, state: Any) -> Any:
        self.write_state(state)
        return self.env.render()

    describe = draw
