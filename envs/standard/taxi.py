"""What Taxi adds to its table: a mask in `info`, and a passenger who may change their mind.

A state's number is ((row·5 + column)·5 + passenger)·4 + destination.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array
from bellgym.core.jit import kernel
from bellgym.core.world import Outcome, World
from bellgym.envs.shared.task import EpisodeArrays
from bellgym.envs.standard.generator import choice, random
from bellgym.envs.standard.numbered import NUMBER
from bellgym.envs.standard.tables import ENTRY, TableTask, TableWorld
from bellgym.envs.standard.task import finite, require

_WILL_CHANGE = ENTRY + 1
_STOPS = 4
_ON_BOARD = _STOPS
_PER_SQUARE = (_STOPS + 1) * _STOPS


@kernel
class FickleWorld(NamedTuple):
    """In some episodes the passenger names another stop once the taxi moves off with them."""

    inner: TableWorld
    probability: float

    def reset(self, i: int) -> None:
        self.inner.reset(i)
        self.inner.states[i, _WILL_CHANGE] = random(self.inner.rngs[i]) < self.probability

    def step(self, i: int, action: int) -> Outcome:
        states, before = self.inner.states, self.state(i)
        outcome = self.inner.step(i, action)
        after = self.state(i)
        has_moved = after // _PER_SQUARE != before // _PER_SQUARE
        if states[i, _WILL_CHANGE] and has_moved and before % _PER_SQUARE // _STOPS == _ON_BOARD:
            other = choice(_STOPS - 1, self.inner.rngs[i])
            states[i, NUMBER] = after - after % _STOPS + other + (other >= before % _STOPS)
            states[i, _WILL_CHANGE] = False
        return outcome

    def state(self, i: int) -> int:
        return self.inner.state(i)

    def observe(self, i: int) -> int:
        return self.state(i)


class TaxiTask(TableTask):
    """Taxi, dry or rainy, with or without a fickle passenger."""

    settings = (*TableTask.settings, "fickle_passenger", "fickle_probability", "desc", "locs")
    episode = (*TableTask.episode, "fickle_step", "taxi_orientation")
    methods = (*TableTask.methods, "encode", "decode", "action_mask")
    row_length = TableTask.row_length + 1

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        require(self.n_states == 25 * _PER_SQUARE and len(env.locs) == _STOPS)
        self.fickleness = finite(env.fickle_probability) if env.fickle_passenger else None

    def world(self, copies: EpisodeArrays) -> World:
        world: Any = super().world(copies)
        return world if self.fickleness is None else FickleWorld(world, self.fickleness)

    def read_state(self, state: Array) -> None:
        super().read_state(state)
        state[_WILL_CHANGE] = self.env.fickle_step

    def write_state(self, state: Array) -> None:
        super().write_state(state)
        self.env.fickle_step = bool(state[_WILL_CHANGE])
        if self.env.lastaction is None:
            self.env.taxi_orientation = 0

    @cached_property
    def _masks(self) -> Array:
        return np.array([self.env.action_mask(state) for state in range(self.n_states)])

    def info_entries(self, states: Array) -> dict[str, Array]:
        masks = self._masks.take(states[:, NUMBER], axis=0)
        return super().info_entries(states) | {"action_mask": masks}
