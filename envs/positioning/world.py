"""How the tool moves. A state is the row (error, position, target), with `dims` entries each."""

import math
from typing import Any, NamedTuple

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random, normal, uniform
from bellgym.core.world import CONTINUES, SUCCEEDS, Outcome, World

#: The workspace spans ±0.5 on each axis, so every length is also a share of its width.
HALF_WIDTH = 0.5


@inlined
def _within(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@kernel
class PositioningWorld(NamedTuple):
    # The matrix from a command to a displacement. As tuples it makes `dims` known to the compiler.
    actuators: tuple[tuple[float, ...], ...]
    noise: float
    tolerance: float
    goal_reward: float
    step_reward: float
    distance_cost: float
    fixed: Floats  # (2·dims,) the start and the target, or NaN where they are random
    states: Floats
    observed: Array  # (n, dims) float32
    rngs: Random

    def settle(self, i: int) -> float:
        """Bring the error up to date, and return its length."""
        dims, square = len(self.actuators), 0.0
        for axis in range(dims):
            error = self.states[i, dims + axis] - self.states[i, 2 * dims + axis]
            self.states[i, axis] = error
            square += error * error
        return math.sqrt(square)

    def reset(self, i: int) -> None:
        while True:
            for k in range(2 * len(self.actuators)):
                drawn = HALF_WIDTH * (2 * uniform(self.rngs[i]) - 1)
                place = drawn if math.isnan(self.fixed[k]) else self.fixed[k]
                self.states[i, len(self.actuators) + k] = place
            if self.settle(i) > self.tolerance:
                return

    def step(self, i: int, action: Array) -> Outcome:
        dims, square = len(self.actuators), 0.0
        for axis in range(dims):
            move = 0.0
            for motor in range(dims):
                move += self.actuators[axis][motor] * _within(float(action[motor]), 1.0)
            self.states[i, dims + axis] += move
            square += move * move
        spread = self.noise * math.sqrt(square)
        for k in range(dims, 2 * dims):
            position = self.states[i, k] + spread * normal(self.rngs[i])
            self.states[i, k] = _within(position, HALF_WIDTH)
        distance = self.settle(i)
        if distance <= self.tolerance:
            return Outcome(self.goal_reward, SUCCEEDS)
        return Outcome(self.step_reward - self.distance_cost * distance, CONTINUES)

    def state(self, i: int) -> Any:
        return self.states[i]

    def observe(self, i: int) -> Any:
        for axis in range(len(self.actuators)):
            self.observed[i, axis] = self.states[i, axis]
        return self.observed[i]


@kernel
class CommandMenu(NamedTuple):
    """A world with continuous actions, as one whose actions number a list of commands."""

    inner: World
    commands: Array  # (actions, dims) float32

    def reset(self, i: int) -> None:
        self.inner.reset(i)

    def step(self, i: int, action: int) -> Outcome:
        return self.inner.step(i, self.commands[action])

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> Any:
        return self.inner.observe(i)
