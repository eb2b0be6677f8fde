"""Checks on the values in a scene. Every message names the key."""

import math
from collections.abc import Collection, Mapping, Sequence
from reprlib import repr as brief
from typing import Any

import numpy as np

from bellgym.core import checks

# Any unit of length will do, from micrometres to kilometres, without overflow or underflow.
MIN_LENGTH, MAX_LENGTH = 1e-9, 1e9


def table(
    key: str, value: object, required: Collection[str], optional: Collection[str] = ()
) -> Any:
    """A mapping with all the required keys and no unknown one."""
    if not isinstance(value, Mapping):
        raise ValueError(f"{key} must be a table of settings; got {brief(value)}.")
    checks.known_keys(key, value, [*required, *optional])
    for name in required:
        if name not in value:
            raise ValueError(f"{key} needs the key {name!r}.")
    return value


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def items(key: str, value: Any, what: str, fewest: int, most: int | None = None) -> list[Any]:
    """A list of exactly `fewest` entries, or of up to `most`."""
    if not is_list(value) or not fewest <= len(value) <= (most or fewest):
        count = f"{fewest} to {most:,}" if most else fewest
        raise ValueError(f"{key} must be a list of {count} {what}; got {brief(value)}.")
    return list(value)


def numbers(
    key: str,
    value: object,
    count: int,
    what: str = "numbers",
    low: float = -MAX_LENGTH,
    high: float = MAX_LENGTH,
) -> list[float]:
    """A list of `count` finite numbers from `low` to `high`."""
    entries = enumerate(items(key, value, what, count))
    return [
        x if type(x) is float and low <= x <= high else checks.number(f"{key}[{i}]", x, low, high)
        for i, x in entries
    ]


def refuse_radians(key: str, angles: Sequence[float]) -> None:
    """Refuse angles that are all below a turn in radians, if one is a round part of π.

    Such are 1.57, 3.14 and 0.5236, but hardly any angle that was measured or drawn at random.
    """
    if max(map(abs, angles), default=0) > 2 * math.pi + 0.001:
        return
    for angle in angles:
        decimals = next((n for n in range(7) if round(angle, n) == angle), 7)
        part = math.pi / (12 if decimals >= 4 else 2)
        nearest = round(angle / part) * part
        if nearest and decimals >= 2 and abs(angle - nearest) < min(10**-decimals, 0.004):
            raise ValueError(
                f"{key} has {angle:g}, which looks like radians. Give it in degrees: "
                f"{math.degrees(nearest):g}."
            )


def length(key: str, value: object, low: float = MIN_LENGTH) -> float:
    return checks.number(key, value, low, MAX_LENGTH)
