"""What Gymnasium's finite envs share. A state's row begins with the observation's number."""

from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Ints
from bellgym.core.spaces import Numbering
from bellgym.core.world import World
from bellgym.envs.shared.guards import guarded
from bellgym.envs.shared.task import EpisodeArrays
from bellgym.envs.standard.task import StandardTask

NUMBER = 0


class NumberedTask(StandardTask):
    """A standard task whose observations can be numbered."""

    row_length: int

    def blank_states(self, n: int) -> Array:
        return np.zeros((n, self.row_length), np.int64)

    def numbers(self, states: Array) -> Ints:
        """The number of each copy's observation."""
        return states[:, NUMBER].copy()

    def guard(self, world: World, owner: Any, copies: EpisodeArrays) -> World:
        n_states = Numbering(self.observation_space).size
        return guarded(world, owner, self.numbers(copies.states), n_states)
