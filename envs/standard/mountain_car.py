"""A car that is too weak to drive straight up its hill (Moore, 1990)."""

import math
from typing import Any, NamedTuple

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import kernel
from bellgym.core.random import Random
from bellgym.core.world import CONTINUES, SUCCEEDS, Outcome
from bellgym.envs.standard.generator import between
from bellgym.envs.standard.mechanics import MechanicalTask, clipped
from bellgym.envs.standard.task import finite


@kernel
class MountainCar(NamedTuple):
    """The state is (position, velocity). The fields have the names of the env's attributes."""

    min_position: float
    max_position: float
    max_speed: float
    goal_position: float
    goal_velocity: float
    force: float
    gravity: float

    def start(self, state: Floats, low: float, high: float, rng: Random) -> None:
        state[0], state[1] = between(low, high, rng), 0.0

    def move(self, state: Floats, action: int, rng: Random) -> Outcome:
        push = (action - 1) * self.force - self.gravity * math.cos(3 * state[0])
        velocity = clipped(state[1] + push, -self.max_speed, self.max_speed)
        position = clipped(state[0] + velocity, self.min_position, self.max_position)
        if position == self.min_position:  # The wall on the left stops it dead.
            velocity = max(velocity, 0.0)
        state[0], state[1] = position, velocity
        has_arrived = position >= self.goal_position and velocity >= self.goal_velocity
        return Outcome(-1.0, SUCCEEDS if has_arrived else CONTINUES)

    def show(self, state: Floats, observation: Array) -> None:
        observation[0], observation[1] = state[0], state[1]


class MountainCarTask(MechanicalTask):
    settings = MountainCar._fields
    start_range = (-0.6, -0.4)

    def __init__(self, env: Any) -> None:
        car = MountainCar(*(finite(getattr(env, name)) for name in self.settings))
        reach = (car.min_position, -car.max_speed), (car.max_position, car.max_speed)
        super().__init__(env, car, reach, n_actions=3, n_observed=2)
