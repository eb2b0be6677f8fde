"""Batches of observations, as `Model.present` gives them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints
from bellgym.core.keys import key_function

Space = spaces.Space[Any]


def each(space: Space | None, batch: Any) -> Iterator[Any]:
    """The single observations in a batch."""
    if isinstance(space, spaces.Dict):
        columns = [each(part, batch[name]) for name, part in space.items()]
        return (dict(zip(space.keys(), row, strict=True)) for row in zip(*columns, strict=True))
    if isinstance(space, spaces.Tuple):
        parts = batch if isinstance(batch, tuple) else np.transpose(batch)
        return zip(*map(each, space, parts), strict=True)
    is_plain = space is None or isinstance(space, spaces.Discrete) or space.shape is None
    singles: Sequence[Any] = np.asarray(batch).tolist() if is_plain else batch
    return iter(singles)


def map_arrays(change: Callable[[Array], Any], batch: Any) -> Any:
    """A batch with each of its arrays changed."""
    if isinstance(batch, dict):
        return {name: map_arrays(change, part) for name, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(map_arrays(change, part) for part in batch)
    return change(batch)


def stacked(space: Space, observations: Sequence[Any]) -> Any:
    """Single observations as a batch."""
    if isinstance(space, spaces.Dict):
        return {key: stacked(part, [x[key] for x in observations]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(stacked(part, [x[i] for x in observations]) for i, part in enumerate(space))
    if space.shape is None:
        return np.fromiter(observations, object, len(observations))
    return np.array(observations, space.dtype).reshape(len(observations), *space.shape)


def is_batch(space: Space | None, given: Any) -> bool:
    """Whether this is a batch of observations, and not a single one."""
    if isinstance(space, spaces.Dict) and isinstance(given, Mapping):
        return any(is_batch(part, given[name]) for name, part in space.items())
    if isinstance(space, spaces.Tuple):
        return is_batch(space[0], given[0])
    return np.ndim(given) > len(getattr(space, "shape", None) or ())


def states_by_key(space: Space | None, batch: Any, states: Ints) -> dict[Hashable, list[int]]:
    """The states that show each observation, given the batch of theirs."""
    found, key_of = defaultdict(list), key_function(space)
    for state, observation in zip(states.tolist(), each(space, batch), strict=True):
        found[key_of(observation)].append(state)
    return dict(found)


@dataclass(frozen=True, eq=False)
class Shown:
    """Presents states by looking them up in a batch that has a row for each."""

    rows: Any

    def __call__(self, states: Ints) -> Any:
        return map_arrays(lambda array: array.take(states, axis=0), self.rows)
