"""Checks on the values in a scene. Every message names the key."""

from collections.abc import Collection, Mapping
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


def length(key: str, value: object, low: float = MIN_LENGTH) -> float:
    return checks.number(key, value, low, MAX_LENGTH)
