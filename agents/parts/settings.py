"""An agent's settings, which are plain data, and its memory, which is plain arrays."""

import dataclasses
import math
from typing import Any, ClassVar

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array
from bellgym.core.random import Random

MAX_BYTES = 16e9


class Part:
    """A frozen dataclass that configures an agent, and can be written as JSON or TOML."""

    kinds: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        Part.kinds[cls.__name__] = cls


def to_data(value: Any) -> Any:
    """Settings as dicts, lists and numbers. A part becomes {"type": its class, ...its fields}."""
    if isinstance(value, Part):
        return {"type": type(value).__name__} | to_data(vars(value))
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def from_data(data: Any) -> Any:
    """The inverse of `to_data`."""
    if isinstance(data, list):
        return [from_data(item) for item in data]
    if not isinstance(data, dict):
        return data
    fields = {key: from_data(item) for key, item in data.items() if key != "type"}
    if "type" not in data:
        return fields
    kind = Part.kinds[checks.one_of("type", data["type"], Part.kinds)]
    checks.known_keys(kind.__name__, fields, [field.name for field in dataclasses.fields(kind)])
    try:
        return kind(**fields)
    except TypeError as error:
        raise ValueError(f"{kind.__name__} is incomplete: {error}") from None


class Memory:
    """Allocates all that an agent learns or remembers, by name. The names are the file format."""

    def __init__(self, seed: int) -> None:
        self.arrays: dict[str, Array] = {}
        self._limits: dict[str, Any] = {}
        self._seeds = np.random.SeedSequence(seed)

    def array(
        self, name: str, shape: int | tuple[int, ...], dtype: type = float, below: Any = None
    ) -> Array:
        """Zeros. An array of indices gives the bound that they stay `below`, to check files by."""
        size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
        if size > MAX_BYTES:
            raise ValueError(
                f"The agent's {name} of shape {shape} would take {size / 1e9:,.0f} GB; the limit "
                f"is {MAX_BYTES / 1e9:.0f} GB. Use fewer states, or a smaller capacity."
            )
        self.arrays[name], self._limits[name] = np.zeros(shape, dtype), below
        return self.arrays[name]

    def random(self, name: str) -> Random:
        """A new stream of random numbers."""
        rng = self.array(name, 1, np.uint64)
        rng[:] = self._seeds.spawn(1)[0].generate_state(1, np.uint64)
        return rng

    def restore(self, name: str, stored: Array) -> None:
        """Fill an array from a file, if compiled code can trust the content."""
        array, limit = self.arrays[name], self._limits[name]
        if (stored.shape, stored.dtype) != (array.shape, array.dtype):
            raise ValueError(
                f"its {name} has shape {stored.shape}, but this env needs {array.shape}"
            )
        if limit is not None and not ((stored >= 0) & (stored < limit)).all():
            raise ValueError(f"its {name} is out of range")
        array[...] = stored
