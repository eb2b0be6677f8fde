"""The step size α: a constant, a schedule, or one that decreases for each (s, a) by itself."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from bellgym.agents.parts.schedules import Ramp, Scheduled, ramp_of
from bellgym.agents.parts.settings import Part
from bellgym.agents.runtime.memory import Memory
from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.inlining import keep_branch
from bellgym.core.jit import kernel


class StepSizes(Protocol):
    def record(self, state: int, action: int, error: float) -> bool:
        """Hear of an update that is about to be made. False means that it changes nothing."""

    def size(self, state: int, action: int, time: int) -> float: ...


@kernel
class SharedSteps(NamedTuple):
    ramp: Ramp

    def record(self, state: int, action: int, error: float) -> bool:
        return True

    def size(self, state: int, action: int, time: int) -> float:
        return self.ramp.at(time)


@kernel
class VisitSteps(NamedTuple):
    omega: float
    visits: Ints

    def record(self, state: int, action: int, error: float) -> bool:
        self.visits[state, action] += 1
        return True

    def size(self, state: int, action: int, time: int) -> float:
        return math.exp(-self.omega * math.log(max(self.visits[state, action], 1)))


@kernel
class KestenSteps(NamedTuple):
    patience: float
    runs: Floats  # how many runs of one sign the errors have had, with the sign of the latest
    is_scattered: bool = False  # whether updates come in random order, and need not wait in turn

    def record(self, state: int, action: int, error: float) -> bool:
        if error == 0:
            return False
        pair = np.uint64(state), np.uint64(action)
        runs = self.runs[pair]
        begins_run = runs * error <= 0
        if self.is_scattered:  # The same, without an `if` that the processor could not guess.
            self.runs[pair] = math.copysign(abs(runs) + begins_run, error)
        elif begins_run:
            keep_branch()
            self.runs[pair] = math.copysign(abs(runs) + 1, error)
        return True

    def size(self, state: int, action: int, time: int) -> float:
        reversals: float = max(abs(self.runs[np.uint64(state), np.uint64(action)]) - 1, 0.0)
        return self.patience / (self.patience + reversals)


@dataclass(frozen=True)
class VisitDecay(Part):
    """α = n^−ω at the n-th update of (s, a). With `omega` in (½, 1], Σα = ∞ and Σα² < ∞."""

    omega: float = 0.6

    def __post_init__(self) -> None:
        checks.number("omega", self.omega, high=1, above=0.5)


@dataclass(frozen=True)
class Kesten(Part):
    """α = patience / (patience + k), where the error of (s, a) has changed sign k times.

    In a deterministic world Q-learning's errors keep their sign, so α stays 1. Under noise they
    keep changing it, so α falls like 1/n and the values converge (Kesten, 1958).
    """

    patience: float = 10.0

    def __post_init__(self) -> None:
        checks.number("patience", self.patience, above=0)


@dataclass(frozen=True)
class Normalized(Part):
    """α = share / ‖φ‖², so that an update moves a value by that share of its error.

    It suits any number and scale of features. `share` is a constant or a schedule.
    """

    share: Scheduled = 0.1

    def __post_init__(self) -> None:
        positive_ramp("share", self.share, 1)


LearningRate = Scheduled | VisitDecay | Kesten | Normalized


def positive_ramp(name: str, rate: object, most: float) -> Ramp:
    """A constant or a schedule that is not 0 throughout."""
    ramp = ramp_of(name, rate, 0, most)
    checks.number(name, max(ramp.start, ramp.end), above=0)
    return ramp


def step_sizes(rate: LearningRate, memory: Memory, shape: tuple[int, int], name: str) -> StepSizes:
    """The compiled step sizes of the table called `name`."""
    # Without its counts, a rate that is chosen again would start at 1 and undo what was learned.
    if not isinstance(rate, VisitDecay):
        memory.keep(f"{name}_updates", shape, np.int64)
    if not isinstance(rate, Kesten):
        memory.keep(f"{name}_error_runs", shape)
    if isinstance(rate, VisitDecay):
        return VisitSteps(float(rate.omega), memory.array(f"{name}_updates", shape, np.int64))
    if isinstance(rate, Kesten):
        return KestenSteps(
            float(rate.patience), memory.array(f"{name}_error_runs", shape, valid=np.isfinite)
        )
    share = rate.share if isinstance(rate, Normalized) else rate
    return SharedSteps(positive_ramp("learning_rate", share, 1))
