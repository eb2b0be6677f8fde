"""What an agent keeps of its episodes."""

from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Floats, Ints


class _Series:
    """Numbers that are added in parts. Reading them costs only as much as the latest parts."""

    def __init__(self, first: Any, dtype: type) -> None:
        self._room: Array = np.array(first, dtype).ravel()
        self._length = len(self._room)
        self._parts: list[Array] = []

    def add(self, part: Array) -> None:
        self._parts.append(part.copy())

    def whole(self) -> Array:
        if self._parts:
            length = self._length + sum(map(len, self._parts))
            if length > len(self._room):
                earlier = self._room[: self._length]
                self._room = np.empty(length + self._length, earlier.dtype)
                self._room[: self._length] = earlier
            np.concatenate(self._parts, out=self._room[self._length : length])
            self._length, self._parts = length, []
        return self._room[: self._length]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Series, (self.whole(), self._room.dtype)


class Record:
    """An agent's lifetime steps, and the returns and lengths of its episodes."""

    def __init__(self, steps: int = 0, returns: Any = (), lengths: Any = ()) -> None:
        self.steps = steps
        self._returns, self._lengths = _Series(returns, float), _Series(lengths, np.int64)

    def add(self, returns: Floats, lengths: Ints) -> None:
        if len(returns):
            self._returns.add(returns)
            self._lengths.add(lengths)

    def clear(self) -> None:
        """Drop the episodes, and keep the count of steps."""
        self._returns, self._lengths = _Series((), float), _Series((), np.int64)

    @property
    def returns(self) -> Floats:
        return self._returns.whole()

    @property
    def lengths(self) -> Ints:
        return self._lengths.whole()
