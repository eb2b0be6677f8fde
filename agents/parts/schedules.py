"""Numbers that change over an agent's lifetime, counted in real steps."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from bellgym.agents.parts.settings import Part
from bellgym.core import checks
from bellgym.core.jit import kernel


@kernel
class Ramp(NamedTuple):
    """A constant or a schedule, compiled."""

    start: float
    end: float
    steps: int
    slope: float
    geometric: bool

    def at(self, time: int) -> float:
        if time >= self.steps:
            return self.end
        change = self.slope * time
        return self.start * math.exp(change) if self.geometric else self.start + change


@dataclass(frozen=True)
class LinearSchedule(Part):
    """Moves from `start` to `end` in a straight line over `steps`, then stays there."""

    start: float
    end: float
    steps: int

    def __post_init__(self) -> None:
        self.ramp()

    def ramp(self) -> Ramp:
        start, end = checks.number("start", self.start), checks.number("end", self.end)
        steps = checks.integer("steps", self.steps, 1)
        return Ramp(start, end, steps, (end - start) / steps, False)

    def __call__(self, time: int) -> float:
        return self.ramp().at(time)


@dataclass(frozen=True)
class ExponentialSchedule(LinearSchedule):
    """Moves from `start` to `end` over `steps`, by the same factor each step, then stays there."""

    def ramp(self) -> Ramp:
        line = super().ramp()
        start = checks.number("start", line.start, above=0)
        ratio = checks.number("end", line.end, above=0) / start
        return line._replace(slope=math.log(ratio) / line.steps, geometric=True)


Scheduled = float | LinearSchedule


def ramp_of(name: str, value: object, low: float, high: float = math.inf) -> Ramp:
    """A constant or a schedule that stays within [low, high]."""
    if isinstance(value, LinearSchedule):
        checks.number(name, value.start, low, high)
        checks.number(name, value.end, low, high)
        return value.ramp()
    if callable(value):
        raise ValueError(f"{name} cannot be a function. Use LinearSchedule or ExponentialSchedule.")
    constant = checks.number(name, value, low, high)
    return Ramp(constant, constant, 0, 0.0, False)
