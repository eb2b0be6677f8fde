"""What the textbook's problems share."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import CONTINUES, World
from bellgym.envs.shared.finite import FiniteEnv
from bellgym.envs.shared.noise import NoisyTask, NoisyWorld, spreads_for
from bellgym.envs.shared.task import EpisodeArrays
from bellgym.envs.textbook.tables import Branch, require_room, table_of
from bellgym.planning.transitions import Dynamics


class Problem(NoisyTask):
    """A task that is defined by a few methods, which work on all states and actions at once.

    A `state` is an array of numbers or, where there are several axes, a tuple of such arrays.

    Args:
        axes: The name and the size of each of a state's coordinates.
        n_actions: How many actions there are.
        max_steps: The episode limit.
        reward_noise: The standard deviation of the noise on each reward.
        observation: "index" for the state's number in row-major order, or "coordinates".
    """

    state_names: tuple[str, ...] = ()

    def __init__(
        self,
        axes: dict[str, int],
        n_actions: int,
        max_steps: int | None,
        reward_noise: float,
        observation: str = "index",
    ) -> None:
        self.axes, self.shape, self.n_actions = axes, tuple(axes.values()), n_actions
        self.spreads = spreads_for(reward_noise)
        require_room(math.prod(self.shape) * n_actions)
        numbers = np.arange(math.prod(self.shape))
        states = self.state_at(numbers)
        self.endings = np.full(len(numbers), self.ending(states), np.int8)
        terminal = self.endings != CONTINUES
        self.knows_goals = bool(terminal.any())
        is_start = np.full(len(numbers), self.is_start(states), bool)
        super().__init__(self.rules(), n_actions, terminal, numbers[is_start], max_steps)
        legal = self.is_legal(self.state_at(numbers[:, None]), np.arange(n_actions))
        if not np.all(legal):
            self.restrict_actions((legal | terminal[:, None]).__getitem__)
        if checks.one_of("observation", observation, ["index", "coordinates"]) == "coordinates":
            self.observe_as(spaces.MultiDiscrete(list(self.shape)), self.coordinates)

    @abstractmethod
    def is_start(self, state: Any) -> Any:
        """Whether an episode may begin here. All such states are equally likely."""

    def ending(self, state: Any) -> Any:
        """How entering the state ends the episode: `CONTINUES`, `FAILS` or `SUCCEEDS`."""
        return CONTINUES

    def is_legal(self, state: Any, action: Ints) -> Any:
        """Whether the action is allowed. `outcomes` must cover the others too."""
        return True

    def outcomes(self, state: Any, action: Ints) -> Iterator[Branch]:
        """Each way in which a step can go."""
        raise NotImplementedError

    @abstractmethod
    def picture(self, state: Any) -> Array:
        """The picture of one state."""

    def action_names(self, state: int) -> tuple[str, ...]:
        """What pictures call the first actions in a state."""
        return ()

    def rules(self) -> Dynamics:
        """The kernel that samples and lists the `outcomes`."""
        live = np.flatnonzero(self.endings == CONTINUES)
        states, actions = self.state_at(live[:, None, None]), np.arange(self.n_actions)[:, None]
        return table_of(self.outcomes(states, actions), self.shape, self.n_actions, self.endings)

    def state_at(self, numbers: Any) -> Any:
        """The states that have these numbers."""
        if len(self.shape) == 1:
            return numbers
        axes = np.unravel_index(np.ravel(numbers), self.shape)
        return tuple(axis.reshape(np.shape(numbers))[()] for axis in axes)

    def coordinates(self, numbers: Ints) -> Ints:
        """The same, with a row for each state."""
        return np.stack(np.unravel_index(numbers, self.shape), axis=-1)

    def with_noise(self, world: World, copies: EpisodeArrays) -> World:
        """With or without noise the world has one type, so that it is compiled only once."""
        return NoisyWorld(world, self.spreads, copies.rngs)

    def variant(self, options: dict[str, Any]) -> Self:
        checks.known_keys("reset(options=...)", options, ["start"])
        given = options["start"]
        sizes = self.shape if np.ndim(given) else (self.n_states,)
        if np.shape(given) not in ((), (len(sizes),)):
            raise ValueError(f"start must be a state's number or ({', '.join(self.axes)}).")
        parts = zip(np.ravel(given).tolist(), sizes, strict=True)
        start = np.ravel_multi_index(
            [checks.integer("start", x, 0, n - 1) for x, n in parts], sizes
        )
        if self.terminal[start]:
            raise ValueError(f"start {given!r} is a terminal state. Choose another.")
        task = self.copied(same_goals=True)
        task.set_starts(np.array([start]))
        return task

    def draw(self, state: Any) -> Array:
        return self.picture(self.state_at(int(state)))

    def describe(self, state: Any) -> str:
        named = zip(self.axes, self.coordinates(state), strict=True)
        return ", ".join(f"{name} {value}" for name, value in named) + "\n"


class ProblemEnv(FiniteEnv):
    """The env of a `Problem`. `reset(options={"start": state})` starts one episode elsewhere."""

    task: Problem
    default_task: Problem

    @property
    def state_shape(self) -> tuple[int, ...]:
        """The sizes of a state's coordinates, as in `values.reshape(state_shape)`."""
        return self.task.shape
