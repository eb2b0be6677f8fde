"""What any Python value holds: as a key to compare it by, and as a record to restore it from."""

import array
import io
from collections import deque
from collections.abc import Callable, Hashable, MutableMapping
from enum import Enum
from functools import cache, partial
from itertools import chain
from operator import is_
from types import (
    BuiltinFunctionType,
    FunctionType,
    MethodType,
)
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.envs.registration import EnvSpec

from bellgym.core.users_code import is_ours
from bellgym.planning.exploring.members import attributes, is_open
from bellgym.planning.exploring.stand_ins import KINDS, StandIn

PLAIN = frozenset([type(None), bool, int, str, bytes])
_BYTES_PER_ITEM = 64  # Comparing so many bytes of an array costs as much as one item of a list.


class Same:
    """A key that equals only the key of the very same object."""

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Same) and other.thing is self.thing

    def __hash__(self) -> int:
        return id(self.thing)


class Contents:
    """A value with all that it holds, as it is now. Putting it back keeps every identity.

    Args:
        sealed: The keys of objects that are not looked into, by their ids.
        named: The ids of objects that code can tell apart by name, even if they hold the same.

    Attributes:
        key: Equal for two values that hold the same.
        ids: Those of its parts that can change.
        weight: Roughly how many items it holds.
        met: The code, generators, spaces and other closed objects that it refers to.
    """

    def __init__(self, value: Any, sealed: dict[int, Hashable], named: set[int]) -> None:
        self._sealed, self._named, self._order = sealed, named, dict[int, int]()
        self.containers: list[tuple[Any, list[Any]]] = []
        self._arrays: list[tuple[Any, bytes]] = []
        self._views: list[Any] = []
        self.met: list[Any] = []
        self.key, self.ids = self._key(value), list(self._order)
        self._items = list(chain.from_iterable(self._views))
        self._sizes = list(map(len, self._views))
        self.weight = len(self._items) + sum(len(x) for _, x in self._arrays) // _BYTES_PER_ITEM

    def has_changed(self) -> bool:
        for held, data in self._arrays:
            if held.tobytes() != data:
                return True
        return bool(self._views) and (
            list(map(len, self._views)) != self._sizes
            or not all(map(is_, chain.from_iterable(self._views), self._items))
        )

    def put_back(self) -> None:
        for held, data in self._arrays:
            if held.tobytes() != data:
                held[...] = np.frombuffer(data, held.dtype).reshape(held.shape)
        for container, items in self.containers:
            _refill(container, items)

    def _key(self, value: Any) -> Hashable:
        kind: Any = type(value)
        if kind in PLAIN:
            return value  # type: ignore[no-any-return]
        if (identity := id(value)) in self._sealed:
            return self._sealed[identity]
        read, can_change = _reader(kind)
        if not can_change:
            return read(self, value)  # type: ignore[no-any-return]
        if identity in self._order:
            return Contents, self._order[identity]
        self._order[identity] = len(self._order)
        return Same(value) if identity in self._named else kind, read(self, value)

    def _keys(self, values: Any) -> tuple[Hashable, ...]:
        return tuple([x if type(x) in PLAIN else self._key(x) for x in values])

    def _mapping(self, mapping: Any) -> Hashable:
        self.containers.append((mapping, list(mapping.items())))
        self._views += mapping, mapping.values()
        return self._keys(mapping), self._keys(mapping.values())

    def _object(self, owner: Any) -> Hashable:
        self.met.append(type(owner))
        self.containers.append((mapping := attributes(owner), list(mapping.items())))
        self._views.append(mapping.values())
        return tuple(mapping), self._keys(mapping.values())

    def _collection(self, items: Any) -> Hashable:
        self.containers.append((items, list(items)))
        self._views.append(items)
        return frozenset(self._keys(items)) if isinstance(items, set) else self._keys(items)

    def _array(self, given: Any) -> Hashable:
        if (held := np.asarray(given)).dtype.hasobject:
            return held.shape, self._collection(held.reshape(-1))
        self._arrays.append((held, data := held.tobytes()))
        self._order.setdefault(id(held if held.base is None else held.base), -1)
        return held.shape, held.dtype, data

    def _function(self, function: Any) -> Hashable:
        if function.__globals__.get("__name__", "").startswith("bellgym."):
            return function.__code__  # type: ignore[no-any-return]
        self.met.append(function)
        return function.__code__, self._key(function.__defaults__), self._object(function)

    def _method(self, method: Any) -> Hashable:
        if isinstance(method.__self__, tuple(KINDS)):
            return self._closed(method)
        return method.__name__, self._keys([method.__self__, getattr(method, "__func__", None)])

    def _closed(self, value: Any) -> Hashable:
        self.met.append(value)
        if type(value) is StandIn:
            return StandIn
        return repr(value) if isinstance(value, Space) else Same(value)


def _refill(container: Any, items: list[Any]) -> None:
    if type(container) is dict:
        container.clear()
        container.update(items)
    elif isinstance(container, MutableMapping):
        container.clear()
        for name, item in items:
            container[name] = item
    elif isinstance(container, set | deque):
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(items)
    elif isinstance(container, list | bytearray | array.array):
        del container[:]
        container.extend(items)
    else:
        for index, item in enumerate(items):
            container[index] = item


_Reader = tuple[Callable[[Contents, Any], Any], bool]
#: How to read each kind of value, and whether it can change in place.
_READERS: list[tuple[Any, _Reader]] = [
    (float | np.floating, (lambda _, x: float(x) if x == x else "nan", False)),
    (np.generic, (lambda _, x: x.item(), False)),
    (Enum | int | str | complex | range, (lambda _, x: x, False)),
    (EnvSpec, (lambda _, x: None, False)),
    (tuple, (lambda self, x: (type(x), self._keys(x)), False)),
    (frozenset, (lambda self, x: frozenset(self._keys(x)), False)),
    (partial, (lambda self, x: self._keys([x.func, x.args, *x.keywords.items()]), False)),
    (MethodType | BuiltinFunctionType, (Contents._method, False)),
    (FunctionType, (Contents._function, True)),
    (np.ndarray, (Contents._array, True)),
    (dict, (Contents._mapping, True)),
    (list | set | deque | bytearray | array.array, (Contents._collection, True)),
    (type | io.IOBase, (Contents._closed, False)),
]


@cache
def _reader(kind: Any) -> _Reader:
    if found := next((reader for kinds, reader in _READERS if issubclass(kind, kinds)), None):
        read, can_change = found
        if can_change and kind is not FunctionType and kind.__dictoffset__:
            return lambda self, x: (read(self, x), self._object(x)), True
        return found
    if is_open(kind):
        return Contents._object, True
    if not is_ours(kind) and not issubclass(kind, Space):
        if "detach" in dir(kind) and "__array__" in dir(kind):  # A tensor shares its memory.
            return lambda self, x: self._array(x.detach().cpu().numpy()), True
        if {"__len__", "__setitem__"} <= set(dir(kind)) and not kind.__hash__:  # as pygame's Rect
            return Contents._collection, True
        if kind.__module__ in ("datetime", "decimal"):
            return lambda _, x: x, False
    return Contents._closed, False
