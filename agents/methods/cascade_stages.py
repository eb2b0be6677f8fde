"""The compiled parts of a cascade: its nested grids, its commands, and the learner over both."""

import math
from typing import NamedTuple

from bellgym.agents.protocols import Policy
from bellgym.agents.runtime.loop import Decision, Feedback
from bellgym.agents.td import TDLearner
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import kernel

#: What a stage loses by leaving its region, in steps.
FAILURE_COST = 1.0
#: How many of the first moves measure the actuators' gain.
CALIBRATION_MOVES = 64


class Place(NamedTuple):
    """Where an error lies. `extent` is its maximum norm, and `distance` its Euclidean one."""

    stage: int
    state: int
    extent: float
    distance: float


@kernel
class NestedGrids(NamedTuple):
    """Cubes around the origin, each the middle cell of the one before."""

    cells: tuple[int, ...]  # along each axis, as a tuple so that the compiler knows their number
    radii: Floats  # half the width of each stage's cube, and last of the goal cell
    cells_per_unit: Floats

    def place_of(self, error: Array) -> Place:
        """The innermost stage whose cube holds `error`. States count stages first, then cells."""
        extent = square = 0.0
        for axis in range(len(self.cells)):
            entry = 1.0 * float(error[axis])  # in float64, whatever came in
            extent, square = max(extent, abs(entry)), square + entry * entry
        stage = 0
        for inner in range(1, len(self.cells_per_unit)):
            stage += extent < self.radii[inner]
        state = stage
        for axis in range(len(self.cells)):
            cells = self.cells[axis]
            along = float(error[axis]) * self.cells_per_unit[stage] + cells / 2
            state = state * cells + int(min(max(along, 0.0), cells - 1.0))
        return Place(stage, state, extent, math.sqrt(square))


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


@kernel
class CascadeLearner(NamedTuple):
    """Cuts the env's episodes into the stages' own, and pays them. All stages share one table.

    No stage reads another's rows, since its episode ends whenever the error changes stage.
    """

    stages: TDLearner
    grids: NestedGrids
    actuators: Actuators
    acting: Ints  # the stage, and the steps of its episode
    latest: Floats  # the error, and last its length

    @property
    def policy(self) -> Policy:
        return self.stages.policy

    def remember(self, error: Array, place: Place, age: int) -> None:
        dims = len(self.grids.cells)
        for axis in range(dims):
            self.latest[axis] = error[axis]
        self.latest[dims], self.acting[0], self.acting[1] = place.distance, place.stage, age

    def begin(self, observation: Array, time: int) -> Decision:
        place = self.grids.place_of(observation)
        self.remember(observation, place, 0)
        return self.stages.begin(place.state, time)

    def command(self, decision: Decision) -> Array:
        command: Array = self.actuators.commands[self.acting[0], decision[1]]
        return command

    def advance(self, decision: Decision, observation: Array, feedback: Feedback) -> Decision:
        stage, age, dims = self.acting[0], self.acting[1], len(self.grids.cells)
        if self.actuators.sums[2] < CALIBRATION_MOVES:
            self.actuators.calibrate(stage, decision[1], self.latest[:dims], observation)
        place = self.grids.place_of(observation)
        succeeds, fails = place.extent < self.grids.radii[stage + 1], place.stage < stage
        progress = (self.latest[dims] - place.distance) / self.actuators.strides[stage]
        reward = min(max(progress, -1.0), 1.0) - 1 - FAILURE_COST * fails
        ends, interrupted = succeeds | fails, feedback.terminated | feedback.truncated
        self.remember(observation, place, 0 if ends else age + 1)

        if ends and not interrupted:
            # Choosing first lets the processor learn while it waits for the choice.
            first = self.stages.begin(place.state, feedback.time)
            self.stages.advance(
                decision, place.state, Feedback(reward, True, False, age, feedback.time)
            )
            return first
        own = Feedback(reward, ends, interrupted, age, feedback.time)
        return self.stages.advance(decision, place.state, own)
