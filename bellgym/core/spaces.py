"""Numbering the elements of finite spaces."""

import hashlib
import math
import operator
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints
from bellgym.core.countable import as_columns, outside, singles, whole_bounds
from bellgym.core.keys import (
    MISFITS,
    Space,
    key_function,
    leaves,
    put_together,
    taken_apart,
)

_MOST_REMEMBERED = 2**16  # observations whose numbers are looked up, and not computed
_WHOLE_NUMBERS = frozenset([int, np.int64])


def discrete_action(action: Any, n_actions: int) -> int:
    """`action` as a valid int."""
    try:
        if 0 <= (index := operator.index(action)) < n_actions:
            return index
    except TypeError:
        pass
    raise ValueError(f"action must be an integer from 0 to {n_actions - 1}; got {action!r}.")


def space_signature(space: spaces.Space[Any]) -> str:
    """A text that two spaces share just if they have the same shape and bounds."""
    if isinstance(space, spaces.Discrete):
        return (
            f"Discrete({space.n}, start={space.start})" if space.start else f"Discrete({space.n})"
        )
    if isinstance(space, spaces.MultiDiscrete):
        start = f", start={space.start.tolist()}" if space.start.any() else ""
        return f"MultiDiscrete({space.nvec.tolist()}{start})"
    if isinstance(space, spaces.Box):
        low, high = (_bounds_text(side) for side in (space.low, space.high))
        return f"Box({low}, {high}, {space.shape})"
    if isinstance(space, spaces.Tuple):
        return f"Tuple({', '.join(map(space_signature, space))})"
    if isinstance(space, spaces.Dict):
        return f"Dict({', '.join(f'{key}: {space_signature(x)}' for key, x in space.items())})"
    return f"{type(space).__name__}{space.shape or ''}"


def _bounds_text(bounds: Array) -> str:
    """As float32, so that the space's dtype makes no difference."""
    rounded = np.clip(bounds.ravel().astype(float), -1e38, 1e38).astype(np.float32) + np.float32(0)
    if rounded.size > 16 and (rounded != rounded[0]).any():
        return f"bounds {hashlib.sha256(rounded.astype('<f4').tobytes()).hexdigest()[:12]}"
    entries = rounded[:1] if (rounded == rounded[:1]).all() else rounded
    texts = [f"{x if abs(x) < 9e37 else x * math.inf:.7g}" for x in entries.tolist()]
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


class Numbering:
    """Row-major numbers for all elements of a finite space, however it is nested.

    Attributes:
        lows: The lowest value of each entry of an observation, with its parts laid end to end.
        sizes: How many values each of those entries has.
        size: How many elements there are.
    """

    def __init__(self, space: Space) -> None:
        self.space, self._leaves = space, [leaf for _, leaf in leaves(space)]
        self.lows: list[int] = []
        self.sizes: list[int] = []
        for leaf in self._leaves:
            if (bounds := whole_bounds(leaf)) is None:
                raise ValueError(f"Only a finite space can be numbered; got {space}.")
            lows, highs = (side.ravel().tolist() for side in bounds)
            self.lows += map(int, lows)
            self.sizes += [high - low + 1 for low, high in zip(lows, highs, strict=True)]
        self.size = math.prod(self.sizes)
        self._is_discrete = isinstance(space, spaces.Discrete)
        self._is_row = isinstance(space, spaces.Tuple) and self.suits(space)
        self._key = key_function(space)
        self._remembered: dict[Hashable, int] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Numbering, (self.space,)

    @staticmethod
    def suits(space: Space) -> bool:
        """Whether compiled code and features see this space's elements as numbers.

        Those are `Discrete`, `MultiDiscrete` and tuples of `Discrete`. They see a `Box` as a point.
        """
        if isinstance(space, spaces.Tuple):
            return all(isinstance(part, spaces.Discrete) for part in space)
        return isinstance(space, spaces.Discrete | spaces.MultiDiscrete)

    def number(self, observation: Any) -> int:
        """The number of one observation."""
        try:
            if self._is_discrete:
                if 0 <= (state := operator.index(observation) - self.lows[0]) < self.size:
                    return state
                raise ValueError
            if (known := self._remembered.get(key := self._key(observation))) is not None:
                return known
            state = self._computed(observation)
        except MISFITS:
            raise outside(self.space, observation) from None
        if len(self._remembered) < _MOST_REMEMBERED:
            self._remembered[key] = state
        return state

    def _computed(self, observation: Any) -> int:
        entries: list[Any] = []
        for part in observation if self._is_row else taken_apart(self.space, observation):
            entries += [part] if type(part) is int else np.asarray(part).ravel().tolist()
        state = 0
        for entry, low, size in zip(entries, self.lows, self.sizes, strict=True):
            if not 0 <= (index := int(entry) - low) < size:
                raise ValueError
            state = state * size + index
        return state

    def numbers(self, observations: Any) -> Ints:
        """The number of one observation (as a 0-d array), or of each in a batch."""
        parts = observations if self._is_row and type(observations) is tuple else [observations]
        if (self._is_discrete or self._is_row) and _WHOLE_NUMBERS.issuperset(map(type, parts)):
            return np.array(self.number(observations))  # This is ten times as quick.
        try:
            columns, batch = as_columns(self.space, observations)
            states, axis = np.zeros(math.prod(batch), np.int64), 0
            for column in columns:
                for entries in column.reshape(len(states), math.prod(column.shape[1:])).T:
                    indices = entries.astype(np.int64) - self.lows[axis]
                    if np.count_nonzero(indices.view(np.uint64) >= self.sizes[axis]):
                        raise ValueError
                    states, axis = states * self.sizes[axis] + indices, axis + 1
            return states.reshape(batch)
        except MISFITS:
            raise outside(self.space, observations) from None

    def _columns(self, states: Ints) -> list[Array]:
        entries, rest = np.empty((len(states), len(self.sizes)), np.int64), states
        for axis in reversed(range(len(self.sizes))):
            rest, entries[:, axis] = np.divmod(rest, self.sizes[axis])
        shapes = [leaf.shape or () for leaf in self._leaves]
        blocks = np.split(entries + self.lows, np.cumsum(list(map(math.prod, shapes))), axis=1)
        return [
            block.reshape(len(states), *shape).astype(leaf.dtype)
            for block, shape, leaf in zip(blocks, shapes, self._leaves, strict=False)
        ]

    def observations(self, states: Ints) -> Any:
        """The observations that have the given numbers, as a batch."""
        columns = self._columns(states)
        return np.stack(columns, -1) if self._is_row else put_together(self.space, iter(columns))

    def each(self) -> Iterator[Any]:
        """Every observation in the order of their numbers, as an env would give it."""
        return singles(self.space, self._columns(np.arange(self.size)))
