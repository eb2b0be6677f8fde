"""The parts of nested observations, and the key by which an observation is looked up."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy import ndarray

from bellgym.core.arrays import Array

Space = spaces.Space[Any]
#: What a key function raises for a value that does not have its space's form.
MISFITS = TypeError, ValueError, LookupError, OverflowError


def parts_of(space: Space) -> dict[Any, Space] | None:
    """The parts of a `Dict` or a `Tuple`, by name or place. None for any other space."""
    if isinstance(space, spaces.Dict):
        return dict(space.spaces)
    return dict(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else None


def leaves(space: Space, name: str = "observation") -> Iterator[tuple[str, Space]]:
    """The innermost spaces in order, each with a name such as `observation['image']`."""
    if (parts := parts_of(space)) is None:
        yield name, space
    for place, part in (parts or {}).items():
        yield from leaves(part, f"{name}[{place!r}]")


def taken_apart(space: Space, value: Any) -> Iterator[Any]:
    """What an observation or a batch holds for each of the `leaves`."""
    if (parts := parts_of(space)) is None:
        yield value
    elif len(value) != len(parts):
        raise ValueError(f"{len(value)} parts in place of {len(parts)}")
    for place, part in (parts or {}).items():
        yield from taken_apart(part, value[place])


def put_together(space: Space, values: Iterator[Any]) -> Any:
    """The reverse of `taken_apart`."""
    if (parts := parts_of(space)) is None:
        return next(values)
    whole = {place: put_together(part, values) for place, part in parts.items()}
    return whole if isinstance(space, spaces.Dict) else tuple(whole.values())


def is_text(space: Space) -> bool:
    """Whether its elements are strings, as with `Text` and MiniGrid's missions."""
    return space.dtype is not None and space.dtype.kind == "U"


def key_function(space: Space | None) -> Callable[[Any], Hashable]:
    """Gives what two observations share just if they are equal, whichever types they came in."""
    if space is None or isinstance(space, spaces.Discrete):  # None is for states' numbers.
        return _whole_number
    if (parts := parts_of(space)) is not None:
        return _key_of_parts([(place, key_function(part)) for place, part in parts.items()])
    if space.shape is not None and space.dtype is not None:
        return _key_of_array(math.prod(space.shape), space.dtype)
    return str.__str__ if is_text(space) else repr


def _whole_number(value: Any) -> int:
    try:
        return index(value)
    except TypeError:
        return int(exactly(value, np.dtype(np.int64)).item())


def _key_of_parts(parts: list[tuple[Any, Callable[[Any], Hashable]]]) -> Callable[[Any], Hashable]:
    n_parts = len(parts)

    def key(value: Any) -> Hashable:
        if len(value) != n_parts:
            raise ValueError(f"{len(value)} parts in place of {n_parts}")
        keys = []
        for place, key_of in parts:  # For a few parts, quicker than a comprehension.
            keys.append(key_of(value[place]))
        return tuple(keys)

    return key


def _key_of_array(size: int, dtype: np.dtype[Any]) -> Callable[[Any], bytes]:
    def key(value: Any) -> bytes:
        if type(value) is not ndarray or value.dtype is not dtype:
            value = exactly(value, dtype)
        if value.size != size:
            raise ValueError(f"{value.size} entries in place of {size}")
        content: bytes = value.tobytes()
        return content

    return key


def exactly(value: Any, dtype: np.dtype[Any]) -> Array:
    """A cast that may round floats, but never turns one whole number into another."""
    given = np.asarray(value)
    if dtype.kind == "f" or np.can_cast(given.dtype, dtype):
        return given.astype(dtype, copy=False)
    if given.dtype.kind in "iuf":
        with np.errstate(invalid="ignore"):
            cast = given.astype(dtype)
        if cast.tolist() == given.tolist():
            return cast
    raise ValueError(f"values that {dtype} cannot hold")


def columns_of_keys(space: Space, keys: Sequence[Any]) -> Iterator[Array]:
    """For each of the `leaves`, an array with a row for each key: what its observation held."""
    if (parts := parts_of(space)) is not None:
        for i, part in enumerate(parts.values()):
            yield from columns_of_keys(part, [key[i] for key in keys])
    elif isinstance(space, spaces.Discrete) or space.shape is None:
        yield np.array(keys, space.dtype)
    else:
        yield np.frombuffer(b"".join(keys), space.dtype).reshape(len(keys), *space.shape)
