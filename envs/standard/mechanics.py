"""What Gymnasium's classic control envs share. A state is a row of positions and speeds."""

import copy
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import utils

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random
from bellgym.core.world import Outcome, World
from bellgym.envs.shared.task import EpisodeArrays
from bellgym.envs.standard.task import StandardTask, require, size_of

_LARGEST = float(np.finfo(np.float32).max)


class Mechanism(Protocol):
    """The laws of motion of one machine, with its constants."""

    def start(self, state: Floats, low: float, high: float, rng: Random) -> None:
        """Fill in a first state, with draws from `low` to `high`."""

    def move(self, state: Floats, action: int, rng: Random) -> Outcome:
        """Carry the state one step on."""

    def show(self, state: Floats, observation: Array) -> None:
        """Fill in what is seen of a state."""


@inlined
def clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def require_bounded(size: float) -> None:
    """A learner could make nothing of an infinite observation, or of NaN."""
    if not size < _LARGEST:
        raise ValueError("The env's state is no longer finite. Check its physical constants.")


@kernel
class MechanicalWorld(NamedTuple):
    mechanism: Mechanism
    low: float
    high: float
    states: Floats
    observed: Array  # float32
    rngs: Random

    def reset(self, i: int) -> None:
        self.mechanism.start(self.states[i], self.low, self.high, self.rngs[i])

    def step(self, i: int, action: int) -> Outcome:
        return self.mechanism.move(self.states[i], action, self.rngs[i])

    def state(self, i: int) -> Any:
        return self.states[i]

    def observe(self, i: int) -> Any:
        self.mechanism.show(self.states[i], self.observed[i])
        return self.observed[i]


class MechanicalTask(StandardTask):
    """A classic control env with its physical constants as they are now.

    Args:
        mechanism: Its laws of motion.
        reach: The lowest and the highest values of a state's entries that are worth trying.
        n_actions: How many actions those laws know.
        n_observed: How long an observation is.
    """

    episode: ClassVar[tuple[str, ...]] = ("state",)
    start_range: tuple[float, float]

    def __init__(
        self, env: Any, mechanism: Mechanism, reach: Any, n_actions: int, n_observed: int
    ) -> None:
        super().__init__(env)
        space = env.observation_space
        require(isinstance(space, spaces.Box) and space.shape == (n_observed,))
        require(space.dtype == np.float32 and size_of(env.action_space) <= n_actions)
        self.mechanism, self.reach, self.n_observed = mechanism, np.array(reach), n_observed

    def code(self) -> tuple[Any, ...]:
        return *super().code(), utils.maybe_parse_reset_bounds

    def blank_states(self, n: int) -> Array:
        return np.zeros((n, self.reach.shape[1]))

    def world(self, copies: EpisodeArrays) -> World:
        observed = np.zeros((len(copies.states), self.n_observed), np.float32)
        low, high = self.start_range
        return MechanicalWorld(self.mechanism, low, high, copies.states, observed, copies.rngs)

    def variant(self, options: dict[str, Any]) -> Self:
        task = copy.copy(self)
        task.start_range = utils.maybe_parse_reset_bounds(options, *self.start_range)
        return task

    def read_state(self, state: Array) -> None:
        state[:] = self.env.state

    def write_state(self, state: Array) -> None:
        self.env.state = state.copy()

    def scatter(self, rng: np.random.Generator) -> None:
        self.env.state = rng.uniform(*self.reach)

    def observations(self, states: Array) -> Any:
        return states.astype(np.float32)
