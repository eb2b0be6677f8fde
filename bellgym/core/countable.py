"""Spaces made of whole numbers and texts: their bounds, their size, and their batches."""

import math
from collections.abc import Iterable, Iterator
from reprlib import repr as brief
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array
from bellgym.core.keys import Space, exactly, is_text, leaves, parts_of, put_together, taken_apart


def whole_bounds(leaf: Space) -> tuple[Array, Array] | None:
    """The lowest and the highest value of each entry, if the space holds only whole numbers."""
    if isinstance(leaf, spaces.Discrete):
        return np.array(leaf.start), np.array(int(leaf.start) + int(leaf.n) - 1)
    if isinstance(leaf, spaces.MultiDiscrete):
        return leaf.start, leaf.start + (leaf.nvec - 1)
    if isinstance(leaf, spaces.MultiBinary):
        return np.zeros(leaf.shape, np.int8), np.ones(leaf.shape, np.int8)
    if isinstance(leaf, spaces.Box) and leaf.low.dtype.kind in "iub":
        return leaf.low, leaf.high
    return None


def is_countable(space: Space) -> bool:
    """Whether all its parts are whole numbers or texts, so that a table can hold its elements."""
    return all(is_text(leaf) or whole_bounds(leaf) for _, leaf in leaves(space))


def count_of(space: Space) -> float:
    """How many elements it has, as a float: infinite if it holds text or real numbers."""
    count = 1.0
    for _, leaf in leaves(space):
        if (bounds := whole_bounds(leaf)) is None:
            return math.inf
        count *= math.prod(np.ravel(bounds[1].astype(float) - bounds[0] + 1).tolist())
    return count


def outside(space: Space, observation: Any) -> ValueError:
    """The error for an observation that its space does not contain."""
    shown = text if len(text := repr(observation)) <= 400 else brief(observation)
    return ValueError(f"The observation {shown} is not in {space}.")


def _by_leaf(space: Space, given: Any) -> Iterable[Any]:
    """Gymnasium batches each part by itself. We also take a list, or a row for each tuple."""
    if isinstance(given, tuple) or parts_of(space) is None:
        return taken_apart(space, given)
    if isinstance(space, spaces.Tuple) and all(isinstance(x, spaces.Discrete) for x in space):
        return taken_apart(space, np.transpose(given))
    if isinstance(given, list) and all(isinstance(one, dict | tuple) for one in given):
        return zip(*(taken_apart(space, one) for one in given), strict=True)
    return taken_apart(space, given)


def as_columns(space: Space, observations: Any) -> tuple[list[Array], tuple[int, ...]]:
    """One observation or a batch as an array of rows for each leaf, and the batch's shape."""
    columns, batches = [], set()
    for (_, leaf), part in zip(leaves(space), _by_leaf(space, observations), strict=True):
        given, shape = np.asarray(part), leaf.shape or ()
        batch = given.shape[: given.ndim - len(shape)]
        if given.shape != batch + shape or len(batch) > 1:
            raise ValueError
        if not is_text(leaf) and given.dtype.kind not in "iub":
            if isinstance(leaf, spaces.Discrete):
                raise TypeError
            given = exactly(given, np.dtype(np.int64))
        columns.append(given if batch else given[None])
        batches.add(batch)
    (batch,) = batches
    return columns, batch


def singles(space: Space, columns: list[Array]) -> Iterator[Any]:
    """The observations in such columns one by one, as an env would give them."""
    lists = [
        column.tolist()
        if isinstance(leaf, spaces.Discrete) or is_text(leaf)
        else map(np.asarray, column)
        for (_, leaf), column in zip(leaves(space), columns, strict=True)
    ]
    if parts_of(space) is None:
        return iter(lists[0])
    return (put_together(space, iter(row)) for row in zip(*lists, strict=True))
