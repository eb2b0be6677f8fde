"""The ranges of a study to tune: `{ range = [low, high] }` and `{ choices = [...] }`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from bellgym.core import checks
from bellgym.experiments.content import Place, as_json, dotted, filled, ranges_in


@dataclass(frozen=True)
class Interval:
    """The numbers from `low` to `high`, both included."""

    low: float
    high: float
    log: bool
    integer: bool

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + ", log" * self.log + ", integer" * self.integer

    def rounded(self, value: float) -> float:
        """The value to about a thousandth of the range, so that it can be quoted and typed."""
        width = value * math.log(self.high / self.low) if self.log else self.high - self.low
        return min(max(round(value, math.ceil(3 - math.log10(width))), self.low), self.high)


@dataclass(frozen=True)
class Choices:
    """One of several values, which may hold further ranges."""

    options: list["Space"]

    def __str__(self) -> str:
        return "one of " + "; ".join(str(as_json(one.template)) for one in self.options)


#: For each range's name, a number or the index of a choice.
Point: TypeAlias = dict[str, Any]
#: Gives the number for an interval, or the index of a choice. Each range has a name of its own.
Chooser: TypeAlias = Callable[[str, Interval | Choices], Any]


def _interval(name: str, table: dict[str, Any]) -> Interval:
    checks.known_keys(f"The range of {name}", table, ["range", "log", "integer"])
    log, integer = (checks.flag(f"{name}.{x}", table.get(x, False)) for x in ("log", "integer"))
    if len(ends := table["range"]) != 2:
        raise ValueError(
            f"{name} must be {{ range = [low, high] }}. For a list, write {{ choices = [...] }}."
        )
    each = f"Each end of the range of {name}"
    low, high = (
        checks.integer(each, end, -(2**62)) if integer else checks.number(each, end) for end in ends
    )
    if low >= high:
        raise ValueError(f"The range of {name} must run from a lower number to a higher one.")
    if log and low <= 0:
        raise ValueError(f"With log = true, the range of {name} must begin above 0.")
    return Interval(low, high, log, integer)


def _choices(name: str, table: dict[str, Any]) -> Choices:
    if len(table) > 1 or not (options := table["choices"]):
        raise ValueError(f"{name} must be {{ choices = [one or more values] }}.")
    return Choices([Space(option, f"{name}.{i}") for i, option in enumerate(options)])


class Space:
    """All that can be made of some content by choosing a value in each of its ranges."""

    def __init__(self, template: Any, name: str = "") -> None:
        self.template, self._prefix = template, (name,) if name else ()
        self.ranges: dict[Place, Interval | Choices] = {
            place: (_choices if "choices" in table else _interval)(self._name(place), table)
            for place, table in ranges_in(template).items()
        }

    def _name(self, place: Place) -> str:
        return dotted(self._prefix + place)

    def values(self, choose: Chooser) -> dict[Place, Any]:
        """A value for each range. Ranges within a choice are asked for only if it is taken."""
        values = {}
        for place, one in self.ranges.items():
            values[place] = chosen = choose(self._name(place), one)
            if isinstance(one, Choices):
                option = one.options[chosen]
                values[place] = filled(option.template, option.values(choose))
        return values

    def at(self, point: Point) -> dict[Place, Any]:
        """The values that a point stands for."""
        return self.values(lambda name, _: point[name])

    def extremes(self, whole: bool = False) -> Iterator[dict[Place, Any]]:
        """Values among which each end of each interval occurs, and each choice.

        Args:
            whole: Take every interval between two whole numbers for one of integers.
        """
        ends = {place: _ends(one, whole) for place, one in self.ranges.items()}
        for k in range(max(map(len, ends.values()), default=1)):
            yield {place: values[min(k, len(values) - 1)] for place, values in ends.items()}


def _ends(one: Interval | Choices, whole: bool) -> list[Any]:
    if isinstance(one, Interval):
        if one.integer or (whole and one.low % 1 == one.high % 1 == 0):
            return [int(one.low), int(one.high)]
        return [one.low, one.high, one.low + (one.high - one.low) / math.pi]  # and a fraction
    return [filled(x.template, values) for x in one.options for values in x.extremes(whole)]
