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

    def put_tool(self, i: int, axis: int, position: float) -> float:
        """Place the tool on one axis, and return its error there."""
        dims = len(self.actuators)
        error: float = position - self.states[i, 2 * dims + axis]
        self.states[i, axis], self.states[i, dims + axis] = error, position
        return error

    def starting_place(self, i: int, k: int) -> float:
        drawn = HALF_WIDTH * (2 * uniform(self.rngs[i]) - 1)
        return drawn if math.isnan(self.fixed[k]) else float(self.fixed[k])

    def reset(self, i: int) -> None:
        dims, square = len(self.actuators), 0.0
        while math.sqrt(square) <= self.tolerance:
            square = 0.0
            for axis in range(dims):
                self.states[i, 2 * dims + axis] = self.starting_place(i, dims + axis)
                error = self.put_tool(i, axis, self.starting_place(i, axis))
                square += error * error

    def intended_move(self, axis: int, action: Array) -> float:
        move = 0.0
        for motor in range(len(self.actuators)):
            move += self.actuators[axis][motor] * _within(float(action[motor]), 1.0)
        return move

    def step(self, i: int, action: Array) -> Outcome:
        dims, square = len(self.actuators), 0.0
        for axis in range(dims):
            move = self.intended_move(axis, action)
            square += move * move
        length, square = math.sqrt(square), 0.0
        for axis in range(dims):
            position = self.states[i, dims + axis] + self.intended_move(axis, action)
            position += self.noise * normal(self.rngs[i]) * length
            error = self.put_tool(i, axis, _within(position, HALF_WIDTH))
            square += error * error
        distance = math.sqrt(square)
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
