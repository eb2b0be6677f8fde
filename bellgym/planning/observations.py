"""Batches of observations, as `Model.present` gives them."""

from collections.abc import Iterator
from typing import Any

from gymnasium import spaces
from gymnasium.vector.utils import iterate


def each(space: spaces.Space[Any] | None, batch: Any) -> Iterator[Any]:
    """The single observations in a batch."""
    if space is None or isinstance(space, spaces.Discrete):
        numbers: list[int] = batch.tolist()
        return iter(numbers)
    return iter(iterate(space, batch)) if isinstance(space, spaces.Dict) else iter(batch)
