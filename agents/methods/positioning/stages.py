"""The compiled parts of a cascade: its nested grids, and the learner over them."""

import math
from typing import NamedTuple

from bellgym.agents.methods.positioning.actuators import Actuators
from bellgym.agents.runtime.learner import Choice, RuleLearner
from bellgym.agents.runtime.loop import Feedback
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
class CascadeLearner(NamedTuple):
    """Cuts the env's episodes into the stages' own, and pays them. All stages share one table.

    No stage reads another's rows, since its episode ends whenever the error changes stage.
    """

    stages: RuleLearner
    grids: NestedGrids
    actuators: Actuators
    acting: Ints  # the stage, and the steps of its episode
    latest: Floats  # the error, and last its length

    def blank_decision(self) -> Choice:
        return self.stages.blank_decision()

    def remember(self, error: Array, place: Place, age: int) -> None:
        dims = len(self.grids.cells)
        for axis in range(dims):
            self.latest[axis] = error[axis]
        self.latest[dims], self.acting[0], self.acting[1] = place.distance, place.stage, age

    def decide(self, observation: Array, time: int) -> Choice:
        place = self.grids.place_of(observation)
        self.remember(observation, place, 0)
        return self.stages.decide(place.state, time)

    def command(self, decision: Choice) -> Array:
        command: Array = self.actuators.commands[self.acting[0], decision[1]]
        return command

    def advance(self, decision: Choice, observation: Array, feedback: Feedback) -> Choice:
        _, terminated, truncated, _, time = feedback
        stage, age, dims = self.acting[0], self.acting[1], len(self.grids.cells)
        if self.actuators.sums[2] < CALIBRATION_MOVES:
            self.actuators.calibrate(stage, decision[1], self.latest[:dims], observation)
        place = self.grids.place_of(observation)
        succeeds, fails = place.extent < self.grids.radii[stage + 1], place.stage < stage
        progress = (self.latest[dims] - place.distance) / self.actuators.strides[stage]
        reward = min(max(progress, -1.0), 1.0) - 1 - FAILURE_COST * fails
        ends, interrupted = succeeds | fails, terminated | truncated
        self.remember(observation, place, 0 if ends else age + 1)

        if ends and not interrupted:
            # Choosing first lets the processor learn while it waits for the choice.
            first = self.stages.decide(place.state, time)
            self.stages.advance(decision, place.state, (reward, True, False, age, time))
            return first
        own = reward, ends, interrupted, age, time
        return self.stages.advance(decision, place.state, own)
