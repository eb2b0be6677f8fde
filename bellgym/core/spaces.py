"""Numbering the elements of finite spaces."""

import hashlib
import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints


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
    """Row-major numbers for a `Discrete`, `MultiDiscrete` or tuple-of-`Discrete` space."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.space = space
        if isinstance(space, spaces.Discrete):
            sizes, lows = np.array(space.n), np.array(space.start)
        elif isinstance(space, spaces.MultiDiscrete):
            sizes, lows = space.nvec, space.start
        elif self.suits(space):
            parts: Any = space
            sizes, lows = np.array([p.n for p in parts]), np.array([p.start for p in parts])
        else:
            raise ValueError(
                f"A table needs Discrete, MultiDiscrete or tuple-of-Discrete observations; got "
                f'{space}. Use observation="index", or discretise the observations.'
            )
        self.shape: tuple[int, ...] = sizes.shape
        self.sizes: list[int] = sizes.ravel().tolist()
        self.lows: list[int] = lows.ravel().tolist()
        self.size = math.prod(self.sizes)

    @staticmethod
    def suits(space: spaces.Space[Any]) -> bool:
        """Whether `space` can be numbered."""
        if isinstance(space, spaces.Tuple):
            return all(isinstance(part, spaces.Discrete) for part in space)
        return isinstance(space, spaces.Discrete | spaces.MultiDiscrete)

    def number(self, observation: Any) -> int:
        """The number of one observation."""
        try:
            if not self.shape:
                if 0 <= (state := operator.index(observation) - self.lows[0]) < self.size:
                    return state
                raise ValueError
            state, is_tuple = 0, type(observation) is tuple
            parts = observation if is_tuple else np.asarray(observation).ravel().tolist()
            if len(parts) != len(self.sizes):
                raise ValueError
            for axis, part in enumerate(parts):
                if not 0 <= (index := operator.index(part) - self.lows[axis]) < self.sizes[axis]:
                    raise ValueError
                state = state * self.sizes[axis] + index
            return state
        except (TypeError, ValueError):
            raise ValueError(f"The observation {observation!r} is not in {self.space}.") from None

    def numbers(self, observations: Any) -> Ints:
        """The number of one observation (as a 0-d array), or of each in a batch."""
        given = np.asarray(observations)
        if not self.shape and given.dtype.kind in "iu" and given.ndim <= 1 and given.size:
            states = np.asarray(given.astype(np.int64) - self.lows[0])
            if states.min() >= 0 and states.max() < self.size:
                return states
        if isinstance(self.space, spaces.Tuple) and isinstance(observations, tuple):
            given = given.T  # Gymnasium batches a tuple as a tuple of arrays.
        batch = given.shape[: given.ndim - len(self.shape)]
        if given.dtype.kind in "iub" and given.shape == batch + self.shape and len(batch) <= 1:
            parts = given.reshape(-1, len(self.sizes)).astype(np.int64) - self.lows
            if ((parts >= 0) & (parts < self.sizes)).all():
                return np.asarray(np.ravel_multi_index(tuple(parts.T), self.sizes)).reshape(batch)
        raise ValueError(f"The observation {observations!r} is not in {self.space}.")

    def observations(self, states: Ints) -> Array:
        """The observations that have the given numbers, as a batch."""
        parts = np.stack(np.unravel_index(states, self.sizes), axis=-1) + self.lows
        return parts.reshape(len(states), *self.shape).astype(self.space.dtype or np.int64)

    def each(self) -> Iterator[Any]:
        """Every observation in the order of their numbers, as an env would give it."""
        batch = self.observations(np.arange(self.size))
        if isinstance(self.space, spaces.Tuple):
            return map(tuple, batch.tolist())
        return iter(batch if self.shape else batch.tolist())
