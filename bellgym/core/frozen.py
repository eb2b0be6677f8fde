"""Refusing changes that could not take effect, because compiled code has read the old values."""

import inspect
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, ClassVar, TypeVar

import numpy as np

from bellgym.core.users_code import is_ours
from bellgym.core.world import is_known

Value = TypeVar("Value")
_MAY_HOLD_ARRAYS = np.ndarray, tuple


class Unchangeable(AttributeError, ValueError):
    """An assignment would have been ignored."""


@cache
def _may_look_into(kind: Any) -> bool:
    """A user's kernel is left alone, since its arrays may be its working space."""
    return kind is tuple or is_ours(kind)


def _map_arrays(change: Callable[[Any], Any], value: Value) -> Value:
    """An array, or one of our nests of tuples, with each array changed. Anything else is kept."""
    given: Any = value
    if isinstance(given, np.ndarray):
        given = change(given)
    elif isinstance(given, tuple) and _may_look_into(type(given)):
        parts = [_map_arrays(change, part) for part in given]
        if any(new is not old for new, old in zip(parts, given, strict=True)):
            given = tuple.__new__(type(given), parts)
    changed: Value = given
    return changed


def read_only(value: Value) -> Value:
    """Lock an array that nobody else holds, or each one in our nests of tuples, without a copy."""
    if isinstance(value, np.ndarray):
        value.setflags(write=False)
    elif isinstance(value, tuple) and _may_look_into(type(value)):
        _lock_each(value)
    return value


def _lock_each(parts: Iterable[Any]) -> None:
    for part in parts:
        if isinstance(part, _MAY_HOLD_ARRAYS):
            read_only(part)


def _snapshot(array: Any) -> Any:
    owner = array.base if isinstance(array.base, np.ndarray) else array
    return read_only(array.copy()) if array.flags.writeable or owner.flags.writeable else array


def snapshot(value: Value) -> Value:
    """As `read_only`, for arrays that someone else may hold. Writable ones are copied."""
    return _map_arrays(_snapshot, value)


def writable(value: Value) -> Value:
    """The same with arrays of its own, in place of joblib's read-only memory maps."""
    return _map_arrays(np.array, value)


@cache
def arguments_of(cls: Any) -> frozenset[str]:
    """The names that a class's constructor takes."""
    return frozenset(inspect.signature(cls.__init__).parameters) - {"self", "args", "kwargs"}


class FixedSettings:
    """Once an env or a wrapper is built, refuses assignments to its constructor's arguments.

    Other names are free, and so is whatever a user's own subclass keeps for its Python code.

    Attributes:
        also_fixed: The other attributes that compiled code depends on.
        changeable: The arguments that are read afresh at each use.
    """

    also_fixed: ClassVar[tuple[str, ...]] = ()
    changeable: ClassVar[tuple[str, ...]] = ()
    _fixed: frozenset[str] = frozenset()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if (build := vars(cls).get("__init__")) is None:
            return

        @wraps(build)
        def build_and_fix(self: FixedSettings, /, *args: Any, **kwargs: Any) -> None:
            build(self, *args, **kwargs)
            if type(self).__init__ is build_and_fix:  # A subclass may still have work to do.
                self._fixed = self._fixed_names()

        cls.__init__ = build_and_fix  # type: ignore[method-assign, assignment]

    def _fixed_names(self) -> frozenset[str]:
        names = frozenset[str]().union(*map(arguments_of, type(self).__mro__))
        if not is_ours(type(self)) and not is_known(self):
            inherited = (arguments_of(cls) for cls in type(self).__mro__ if is_ours(cls))
            names = frozenset[str]().union(*inherited).difference(vars(self))
        return names.union(self.also_fixed).difference(self.changeable)

    def refuse_if_fixed(self, name: str) -> None:
        """Raise `Unchangeable` if assigning to `name` could not take effect."""
        if name in self._fixed:
            wanted = "other arguments" if name in self.also_fixed else f"{name}=..."
            raise Unchangeable(
                f"{name} cannot be changed once a {type(self).__name__} is built. Make a new one "
                f"with {wanted}, and let an agent go on there with agent.env = new_env."
            )

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fixed:
            self.refuse_if_fixed(name)
        object.__setattr__(self, name, value)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """As Gymnasium's, which would put a fixed setting on the outermost wrapper, unread."""
        self.refuse_if_fixed(name)
        return bool(super().set_wrapper_attr(name, value, force=force))  # type: ignore[misc]


class Sealable:
    """A part of an env that is built step by step, then sealed. A copy can be built on."""

    _sealed = False
    _settings: frozenset[str] | None = None  # None stands for every public name.

    def seal(self) -> None:
        """Refuse changes from now on. A user's subclass may still add working space."""
        if not self._sealed and is_ours(type(self)):
            _lock_each(vars(self).values())
        elif not self._sealed:
            self._settings = frozenset(name for name, x in vars(self).items() if x is not None)
        self._sealed = True

    def __setattr__(self, name: str, value: Any) -> None:
        if self._sealed and name[0] != "_" and (self._settings is None or name in self._settings):
            raise Unchangeable(
                f"{name} cannot be changed, since this {type(self).__name__} is in use. Make a "
                "new env or wrapper with the arguments that you want."
            )
        object.__setattr__(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sealed": False}
