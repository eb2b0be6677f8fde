"""Numbering the elements of finite spaces."""

import math
import operator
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
