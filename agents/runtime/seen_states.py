"""Numbers for observations in the order that they come, for spaces too large to list."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Ints
from bellgym.core.countable import as_columns, outside, singles, whole_bounds
from bellgym.core.keys import MISFITS, Space, columns_of_keys, key_function, leaves, taken_apart

_FIRST_ROWS = 64
_SPARE_ROWS = 8  # for a step and the reset after it, and the last row


def _bounds_to_check(leaf: Space) -> tuple[Any, Any] | None:
    """None if they admit whatever the dtype can hold, as with pictures."""
    bounds = whole_bounds(leaf)
    if bounds and leaf.dtype == np.uint8 and (bounds[0] == 0).all() and (bounds[1] == 255).all():
        return None
    return bounds


class SeenStates:
    """Gives each new observation the next row. The last row stands for all that were never seen.

    Attributes:
        size: How many rows there is room for.
        stop: Set to end the training loop's chunk, when few of them are left.
    """

    NAME = "seen"

    def __init__(self, space: Space, stop: Ints) -> None:
        self.space, self.size, self.stop = space, _FIRST_ROWS, stop
        self._key = key_function(space)
        self._bounds = [_bounds_to_check(leaf) for _, leaf in leaves(space)]
        self._dtypes = [leaf.dtype for _, leaf in leaves(space)]
        self._numbers: dict[Hashable, int] = {}

    @property
    def count(self) -> int:
        """How many observations have been seen."""
        return len(self._numbers)

    @property
    def keys(self) -> Iterable[Hashable]:
        """Their keys, in the order of their rows."""
        return self._numbers.keys()

    @property
    def most_rows(self) -> int:
        """How many rows may be in use before the table has to grow."""
        return self.size - _SPARE_ROWS

    def is_crowded(self) -> bool:
        return self.count > self.most_rows

    def number(self, observation: Any) -> int:
        """The row of one observation, which is a new row if the observation is."""
        try:
            if (state := self._numbers.get(key := self._key(observation))) is not None:
                return state
            if any(self._bounds):
                self._require_within_bounds(taken_apart(self.space, observation))
        except MISFITS:
            raise outside(self.space, observation) from None
        if (state := len(self._numbers)) >= self.most_rows:
            self.stop[0] = 1
            if state + 1 >= self.size:
                raise ValueError("The table could not grow, and has no room for a new observation.")
        self._numbers[key] = state
        return state

    def numbers(self, observations: Any) -> Ints:
        """The row of one observation (as a 0-d array), or of each in a batch. It adds none."""
        try:
            columns, batch = as_columns(self.space, observations)
            self._require_within_bounds(iter(columns))
            keys = map(self._key, singles(self.space, columns))
            states = [self._numbers.get(key, self.size - 1) for key in keys]
        except MISFITS:
            raise outside(self.space, observations) from None
        return np.array(states, np.int64).reshape(batch)

    def _require_within_bounds(self, parts: Iterator[Any]) -> None:
        for part, bounds in zip(parts, self._bounds, strict=True):
            if bounds is None:
                continue
            rows = np.asarray(part).reshape(-1, *bounds[0].shape)
            if np.count_nonzero((rows < bounds[0]) | (rows > bounds[1])):
                raise ValueError("an observation is out of bounds")

    def _columns(self) -> list[Array]:
        return list(columns_of_keys(self.space, list(self._numbers)))

    def each(self) -> Iterator[Any]:
        """The observations in the order of their rows."""
        return singles(self.space, self._columns())

    def arrays(self) -> dict[str, Array]:
        """What is saved: the size, and the observations with an array for each of their parts."""
        columns = {f"{self.NAME}.{i}": column for i, column in enumerate(self._columns())}
        return {self.NAME: np.array([self.size])} | columns

    def take_over(
        self, arrays: Mapping[str, Array], earlier: "SeenStates | None", doubles: bool
    ) -> None:
        """Go on from saved arrays, or more quickly from the object that they came from."""
        if self.NAME not in arrays:
            return
        self.size = int(arrays[self.NAME][0]) * (2 if doubles else 1)
        if earlier and earlier._dtypes == self._dtypes:
            self._numbers = earlier._numbers
            return
        columns = [arrays[f"{self.NAME}.{i}"] for i in range(len(self._dtypes))]
        with suppress(*MISFITS):
            keys = map(self._key, singles(self.space, columns))
            self._numbers = {key: state for state, key in enumerate(keys)}
        if {self.count} != set(map(len, columns)) or self.count >= self.size:
            raise ValueError("its observations do not match the rows of its table")
