"""A study holds lists and text keys, but the user's code must get the very values that it gave."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np


class Items(list[Any]):
    """A list that stands for a tuple or an array, and remembers how to make one."""

    def __init__(self, items: Iterable[Any], kind: str, rebuild: Callable[[Any], Any]) -> None:
        super().__init__(items)
        self.kind, self.rebuild = kind, rebuild


class Key(str):
    """The text of a dict's key that is no text itself."""

    original: Any


def as_key(original: Any) -> str:
    if isinstance(original, str):
        return original
    key = Key(original)
    key.original = original
    return key


def _array(dtype: Any, shape: tuple[int, ...], items: list[Any]) -> Any:
    return np.array(items, dtype).reshape(shape)


def listed_like(original: Any, items: Iterable[Any]) -> list[Any]:
    """The items as a list, from which `restored` makes another of the original's kind."""
    if isinstance(original, Items):
        return Items(items, original.kind, original.rebuild)
    if isinstance(original, np.ndarray):
        return Items(
            items, f"{original.dtype} array", partial(_array, original.dtype, original.shape)
        )
    if isinstance(original, tuple):
        return Items(items, "tuple", getattr(type(original), "_make", tuple))
    return list(items)


def restored(data: Any) -> Any:
    """The data with each `Items` and each `Key` turned back into what it stands for."""
    if isinstance(data, dict):
        return {k.original if isinstance(k, Key) else k: restored(x) for k, x in data.items()}
    if isinstance(data, list):
        items = list(map(restored, data))
        return data.rebuild(items) if isinstance(data, Items) else items
    return data


def hidden_kinds(data: Any) -> Iterator[str]:
    """What each of those stands for, which neither JSON nor TOML can say."""
    if isinstance(data, Items):
        yield data.kind
    if isinstance(data, dict):
        yield from (f"{type(key.original).__name__} key" for key in data if isinstance(key, Key))
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from hidden_kinds(item)
