"""A task: everything about an environment except the state of its episodes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Ints
from bellgym.core.frozen import Sealable
from bellgym.core.random import Random
from bellgym.core.users_code import is_ours
from bellgym.core.world import World
from bellgym.envs.shared.gauges import Gauge
from bellgym.envs.shared.guards import guarded, has_users_code

NO_LIMIT = 2**62


class EpisodeArrays(NamedTuple):
    """All that changes while n copies of a task run."""

    states: Array  # (n,) state numbers, or (n, k) floats
    rngs: Random  # (n, random_words)
    elapsed: Ints  # (n,) steps since the episode began


class GoalGeometry(NamedTuple):
    """What distance shaping needs to know about a task."""

    distance: Gauge  # in a straight line, in units of the largest step
    goal_reward: float
    step_reward: float
    moves_to_goal: Gauge | None = None  # with nothing in the way, if that is not the distance


def step_limit(max_steps: object, auto: int) -> int | None:
    """The episode limit that a `max_steps` argument asks for."""
    if isinstance(max_steps, str):
        checks.one_of("max_steps", max_steps, ["auto"])
        return auto
    return None if max_steps is None else checks.integer("max_steps", max_steps, 1)


class Task(Sealable, ABC):
    """What one env, a vector env and a fused agent all share. It is sealed once an env has it.

    Observations, infos and pictures are pure functions of the state.
    """

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    max_steps: int | None
    #: False if `World.observe` does not give the observation, as with images.
    observable_when_fused = True
    #: True if `info_entries` returns anything.
    has_info_entries = False
    #: False if `info` has no `is_success`.
    reports_success = True
    #: How many numbers hold a copy's random stream.
    random_words = 1
    _origin: Any = None

    @property
    def origin(self) -> Self:
        """A task that differs from this one in its start at most, and may have more cached."""
        origin: Self = self._origin or self
        return origin

    @property
    def n_discrete_actions(self) -> int:
        """How many actions there are; 0 if they are vectors."""
        return int(self.action_space.n) if isinstance(self.action_space, spaces.Discrete) else 0

    def can_be_fused(self) -> bool:
        """Whether `World.observe` gives the observations, in the size that the spaces declare."""
        return self.observable_when_fused

    @abstractmethod
    def blank_states(self, n: int) -> Array:
        """Room for the states of n copies."""

    @abstractmethod
    def world(self, copies: EpisodeArrays) -> World:
        """The compiled rules, acting on `copies`."""

    def guard(self, world: World, owner: Any, copies: EpisodeArrays) -> World:
        """A world on these copies that is held to the spaces of `owner`, this task or a layer."""
        return guarded(world, owner, copies.states, NO_LIMIT)

    def safe_world(self, copies: EpisodeArrays) -> World:
        """`world`, with whatever a user's kernels give checked at every step."""
        world = self.world(copies)
        return self.guard(world, self, copies) if has_users_code(world) else world

    def verify(self, states: Array) -> None:
        """Raise if a user's code contradicts itself. Called with the states before a step."""
        if not is_ours(type(self)):
            batch = self.observations(states)
            if isinstance(batch, np.ndarray) and batch.shape[1:] != self.observation_space.shape:
                raise ValueError(
                    f"{type(self).__name__}.observations gives rows of shape {batch.shape[1:]}, "
                    f"which are not in {self.observation_space}."
                )

    @abstractmethod
    def observations(self, states: Array) -> Any:
        """A fresh batch of observations."""

    @abstractmethod
    def draw(self, state: Any) -> Array:
        """A picture: uint8, (height, width, 3)."""

    def describe(self, state: Any) -> str:
        """The state as text, for `render_mode="ansi"`."""
        return f"{state}\n"

    def observer(self, states: Array) -> Callable[[], Any]:
        """A function that gives a fresh observation of the first copy, as quickly as it can."""
        return partial(_first_row, self.observations, states)

    def batch_observer(self, states: Array) -> Callable[[], Any]:
        """A function that gives `observations(states)`, as quickly as it can."""
        return partial(self.observations, states)

    def info_entries(self, states: Array) -> dict[str, Array]:
        """Fresh entries for `info`, each with a row per state."""
        return {}

    def info_reader(self, states: Array) -> Callable[[], dict[str, Any]]:
        """A function that gives the first copy's `info_entries`, as quickly as it can."""
        return partial(_first_row, self.info_entries, states)

    def legal_actions(self, states: Array) -> Bools | None:
        """A mask of shape (states, actions), or None if every action is always legal."""
        return None

    def goal_geometry(self) -> GoalGeometry | None:
        """How far each state is from the goal, or None if the task has no such notion."""
        return None

    def variant(self, options: dict[str, Any]) -> Self:
        """The task for one episode that was reset with `options`. Its world has the same type."""
        checks.known_keys("reset(options=...)", options, [])
        return self

    def allocate(self, n: int) -> EpisodeArrays:
        """Room for n running copies."""
        states = self.blank_states(n)
        if len(states) != n:
            raise ValueError(f"blank_states({n}) must give {n} rows; got shape {states.shape}.")
        rngs = np.zeros((n, self.random_words), np.uint64)
        return EpisodeArrays(states, rngs, np.zeros(n, np.int64))

    def seed(self, rng: Random, seed: int | None) -> None:
        """Start one copy's stream where a single env's starts after `reset(seed=seed)`."""
        rng[0] = np.random.PCG64(seed).random_raw()

    def numbers(self, states: Array) -> Ints | None:
        """The numbers of the copies' observations, if a state is more than its number."""
        return None

    def __repr__(self) -> str:
        shown = f"{self.observation_space}, {self.action_space}, max_steps={self.max_steps}"
        return f"{type(self).__name__}({shown})"


def _first_row(function: Callable[[Array], Any], states: Array) -> Any:
    batch = function(states)
    return {key: rows[0] for key, rows in batch.items()} if isinstance(batch, dict) else batch[0]
