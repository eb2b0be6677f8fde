"""Reading and writing the attributes of any object, as a mapping."""

from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from enum import Enum
from functools import cache
from types import BuiltinFunctionType, CellType, FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any

from gymnasium import Space
from gymnasium.envs.registration import EnvSpec

from bellgym.core.users_code import is_ours

_HEAP_TYPE = 1 << 9
_SEALED_LIBRARIES = {"logging", "matplotlib", "numba", "pathlib", "threading", "unittest"}


class Members(MutableMapping[str, Any]):
    """An object's slots and other attributes, or a function's enclosed variables, as a mapping."""

    def __init__(self, members: dict[str, tuple[Any, Any]], others: dict[str, Any]) -> None:
        self._members, self._others = members, others

    def __getitem__(self, name: str) -> Any:
        if name in self._members:
            descriptor, owner = self._members[name]
            with suppress(AttributeError, ValueError):  # It is not set.
                return descriptor.__get__(owner)
        return self._others[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._members:
            descriptor, owner = self._members[name]
            descriptor.__set__(owner, value)
        else:
            self._others[name] = value

    def __delitem__(self, name: str) -> None:
        if name in self._members:
            descriptor, owner = self._members[name]
            descriptor.__delete__(owner)
        else:
            del self._others[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*filter(self.__contains__, self._members), *self._others])

    def __len__(self) -> int:
        return sum(1 for _ in self)


@cache
def _slots(kind: Any) -> dict[str, Any]:
    members = (
        pair for cls in kind.__mro__ if "__slots__" in vars(cls) for pair in vars(cls).items()
    )
    return {name: x for name, x in members if isinstance(x, MemberDescriptorType)}


def attributes(owner: Any) -> MutableMapping[str, Any]:
    """A live mapping of an object's attributes, which no `__setattr__` stands in the way of."""
    kind: Any = type(owner)
    if kind is FunctionType:
        cells = zip(owner.__code__.co_freevars, owner.__closure__ or (), strict=True)
        return Members({name: (vars(CellType)["cell_contents"], cell) for name, cell in cells}, {})
    others = vars(owner) if kind.__dictoffset__ else {}
    if slots := _slots(kind):
        return Members({name: (slot, owner) for name, slot in slots.items()}, others)
    return others


@cache
def is_open(kind: Any) -> bool:
    """Whether all that the instances of a class hold is in their attributes, for us to read."""
    if is_ours(kind) or kind.__module__.partition(".")[0] in _SEALED_LIBRARIES:
        return False
    if kind is object or issubclass(kind, Space | Enum | EnvSpec):
        return False
    return kind is SimpleNamespace or all(
        cls.__flags__ & _HEAP_TYPE and not isinstance(vars(cls).get("__new__"), BuiltinFunctionType)
        for cls in kind.__mro__[:-1]
    )
