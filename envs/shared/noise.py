"""Normal noise on the rewards of a finite task. The exact model keeps their means."""

from typing import Any, NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.random import Random, normal
from bellgym.core.world import Outcome, World
from bellgym.envs.shared.finite import FiniteTask
from bellgym.envs.shared.task import EpisodeArrays


@kernel
class NoisyWorld(NamedTuple):
    """A world with noise added to its rewards."""

    inner: World
    spreads: Floats  # the standard deviation in each state, or one for all
    rngs: Random

    def reset(self, i: int) -> None:
        self.inner.reset(i)

    def step(self, i: int, action: int) -> Outcome:
        spread = self.spreads[min(self.inner.state(i), len(self.spreads) - 1)]
        reward, ending = self.inner.step(i, action)
        if spread > 0:
            reward += spread * normal(self.rngs[i])
        return Outcome(reward, ending)

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> Any:
        return self.inner.observe(i)


def spreads_for(reward_noise: object) -> Floats:
    """An env's `reward_noise` argument, as one standard deviation for all states."""
    return np.array([checks.number("reward_noise", reward_noise, 0, 1e100)])


class NoisyTask(FiniteTask):
    """A finite task whose rewards may be noisy.

    Attributes:
        spreads: The standard deviation of the reward for a step from each state, or one for all.
    """

    spreads: Floats = np.zeros(1)

    def world(self, copies: EpisodeArrays) -> World:
        return self.with_noise(super().world(copies), copies)

    def with_noise(self, world: World, copies: EpisodeArrays) -> World:
        """Without noise, the world is left as it is, and so loses no speed."""
        return NoisyWorld(world, self.spreads, copies.rngs) if self.spreads.any() else world
