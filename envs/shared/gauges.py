"""Gauges read one number off a state, such as its distance from the goal."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import entry_point, hot_loop, kernel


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


@hot_loop
def _read_each(gauge: Gauge, states: Array, readings: Floats) -> None:
    for i in range(len(readings)):
        readings[i] = gauge.read(states[i])


def readings_at(gauge: Gauge, states: Array) -> Floats:
    """A gauge's reading in each of these states."""
    arguments = gauge, states, np.empty(len(states))
    entry_point(_read_each, *arguments)(*arguments)
    return arguments[2]
