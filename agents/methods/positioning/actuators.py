"""The commands that a cascade's stages send."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.agents.runtime.memory import Memory
from bellgym.core import boxes, checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import hot_loop, kernel

_MOST_MOTORS = 6


@kernel
class Actuators(NamedTuple):
    """Each stage's commands, sized by how far the first moves went. It knows no directions."""

    directions: Floats  # (actions, motors) of length 1
    full_scale: Floats  # (motors,) the largest command
    wanted: Floats  # (stages,) the length of step that suits each grid
    sums: Floats  # of move², of move × effort, and the number of moves
    efforts: Floats  # (stages, actions) each command's length, in units of the full scale
    strides: Floats  # (stages,) how far the longest command goes
    commands: Array  # (stages, actions, motors) float32

    def resize(self, gain: float) -> None:
        """Set the commands for actuators that move by `gain` for each unit of effort."""
        for stage in range(len(self.wanted)):
            self.strides[stage] = 0.0
            for action, direction in enumerate(self.directions):
                largest = 0.0
                for entry in direction:
                    largest = max(largest, abs(entry))
                effort = min(self.wanted[stage] / gain, 1 / largest)
                self.efforts[stage, action] = effort
                self.strides[stage] = max(self.strides[stage], effort * gain)
                for motor, entry in enumerate(direction):
                    self.commands[stage, action, motor] = effort * entry * self.full_scale[motor]

    def calibrate(self, stage: int, action: int, before: Floats, after: Array) -> None:
        """Weigh each move by its length, so that a move which a wall has blocked counts little."""
        square = 0.0
        for axis in range(len(before)):
            square += (after[axis] - before[axis]) * (after[axis] - before[axis])
        if square > 0:
            self.sums[0] = 0.9 * self.sums[0] + square
            self.sums[1] = 0.9 * self.sums[1] + math.sqrt(square) * self.efforts[stage, action]
            self.sums[2] += 1
            self.resize(self.sums[0] / self.sums[1])


@hot_loop
def _resize(actuators: Actuators, gain: float) -> None:
    actuators.resize(gain)


def _are_sizes(array: Floats) -> Any:
    return np.isfinite(array) & (array >= 0)


def new_actuators(memory: Memory, actions: spaces.Space[Any], wanted_steps: Floats) -> Actuators:
    """Commands that turn each motor back, not at all or forward, for each stage's step."""
    space = boxes.require_box(actions, "Cascade", "actions")
    motors = checks.integer("The number of entries in an action", space.low.size, 1, _MOST_MOTORS)
    low, high = boxes.bounds(space)
    # Just inside the bounds, so that rounding a command to float32 cannot cross them.
    full_scale = np.minimum(-low, high) * (1 - 2**-23)
    is_real_vector = space.dtype.kind == "f" and len(space.shape) == 1
    if not (is_real_vector and (np.isfinite(full_scale) & (full_scale > 0)).all()):
        raise ValueError(
            "Cascade needs actions that are vectors of floats, with finite limits on both "
            f"sides of 0; got {space}."
        )
    turns = np.array([x for x in itertools.product([0, -1, 1], repeat=motors) if any(x)])
    shape = len(wanted_steps), len(turns)
    actuators = Actuators(
        turns / np.linalg.norm(turns, axis=1, keepdims=True),
        full_scale,
        wanted_steps,
        memory.array("calibration", 3, valid=_are_sizes),
        memory.array("efforts", shape, valid=_are_sizes),
        memory.array("strides", len(wanted_steps), valid=_are_sizes),
        memory.array("commands", (*shape, motors), np.float32, valid=np.isfinite),
    )
    if not actuators.sums[2]:
        _resize(actuators, wanted_steps[0])  # A first guess, until something has moved.
    return actuators
