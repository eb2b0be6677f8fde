"""Gauges read one number off a state, such as its distance from the goal."""

import math
from typing import Any, NamedTuple, Protocol

from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel


class Gauge(Protocol):
    def read(self, state: Any) -> float: ...


@kernel
class Lookup(NamedTuple):
    """A number for each state of a finite task."""

    readings: Floats

    def read(self, state: int) -> float:
        reading: float = self.readings[state]
        return reading


@kernel
class Length(NamedTuple):
    """The length of the vector in a state's first `dims` entries, measured in `unit`s."""

    dims: int
    unit: float

    def read(self, state: Floats) -> float:
        square = 0.0
        for axis in range(self.dims):
            square += state[axis] * state[axis]
        return math.sqrt(square) / self.unit
