"""Settings that are derived from a constructor's signature, as in scikit-learn.

Nothing is ever changed in place. Assigning a setting runs the constructor again, so every check
is made again, and whatever is computed from the setting follows it.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from functools import wraps
from typing import Any, ClassVar

import numpy as np

from bellgym.core import checks
from bellgym.core.frozen import Unchangeable
from bellgym.core.users_code import is_ours


class Arguments:
    """What a chain of constructors was called with.

    Attributes:
        first: The first argument of the outermost, which is no setting.
        values: Each setting as it was passed, or its default.
        chosen: The names of those that differ from their defaults.
        resolved: The names of those that one of our constructors checks and stores as attributes.
        users: The names of those that a user's constructor names.
        implied: The names that a subclass passed to its base of its own accord.
    """

    def __init__(self) -> None:
        self.first: Any = None
        self.users: set[str] = set()
        self.values: dict[str, Any] = {}
        self.chosen: set[str] = set()
        self.resolved: set[str] = set()
        self.implied: set[str] = set()
        self.is_complete = False
        self._is_open = self._are_callers = True

    def record(self, bound: inspect.BoundArguments, ours: bool) -> None:
        """Take note of the next constructor's call, from the outermost inward."""
        if self.first is None:
            self.first = next(iter(bound.args[1:]), None)
        is_open = forwards_positions = False
        for parameter in list(bound.signature.parameters.values())[2:]:  # after self and env
            name, was_passed = parameter.name, parameter.name in bound.arguments
            value = bound.arguments.get(name, parameter.default)
            if parameter.kind is parameter.VAR_POSITIONAL:
                is_open, forwards_positions = True, was_passed
            elif parameter.kind is parameter.VAR_KEYWORD:
                is_open = True
                for key, item in bound.arguments.get(name, {}).items():
                    self._note(key, item, parameter.empty, True)
            else:
                self._note(name, value, parameter.default, was_passed)
                if not ours:
                    self.users.add(name)
                elif self.values.get(name, self) is value:
                    self.resolved.add(name)
        self._is_open &= is_open
        self._are_callers &= forwards_positions
        self.is_complete = ours

    def _note(self, name: str, value: Any, default: Any, was_passed: bool) -> None:
        if name in self.values or name in self.implied or not self._is_open:
            return
        if was_passed and not self._are_callers:
            self.implied.add(name)
            return
        self.values[name] = value
        if not (value is default or (isinstance(value, int | float | str) and value == default)):
            self.chosen.add(name)


def _recording(constructor: Callable[..., None]) -> Callable[..., None]:
    signature, ours = inspect.signature(constructor), is_ours(constructor)
    names = list(signature.parameters)[1:]

    @wraps(constructor)
    def construct(self: "Configurable", /, *args: Any, **kwargs: Any) -> None:
        is_outermost = "_arguments" not in vars(self)
        arguments = vars(self).setdefault("_arguments", Arguments())
        if not arguments.is_complete:
            if ours:  # Python's own error would suggest nothing.
                self.require_sensible(kwargs.keys() - names)
                checks.known_keys(type(self).__name__, kwargs, names)
            arguments.record(signature.bind(self, *args, **kwargs), ours)
        constructor(self, *args, **kwargs)
        if is_outermost:
            self._finish()
            vars(self)["_is_built"] = True

    _recorders.add(construct)
    return construct


_recorders: set[Callable[..., None]] = set()


class Settings(MutableMapping[str, Any]):
    """The keyword arguments that rebuild an agent. Setting one assigns it to the agent."""

    def __init__(self, owner: "Configurable") -> None:
        self._owner, self._arguments = owner, owner._arguments

    def __getitem__(self, name: str) -> Any:
        passed = self._arguments.values[name]
        return vars(self._owner).get(name, passed) if name in self._arguments.resolved else passed

    def __setitem__(self, name: str, value: Any) -> None:
        if self._owner._is_built or name in self._arguments.resolved:
            setattr(self._owner, name, value)
        else:
            self._arguments.values[name] = value

    def __delitem__(self, name: str) -> None:
        raise Unchangeable(f"The setting {name} cannot be removed. Assign it another value.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._arguments.values)

    def __len__(self) -> int:
        return len(self._arguments.values)

    def __or__(self, changes: dict[str, Any]) -> dict[str, Any]:
        return dict(self) | changes

    def __repr__(self) -> str:
        return repr(dict(self))


class Configurable(ABC):
    """An object whose settings are its constructor's arguments after the first."""

    #: The settings that only matter at the start, and so cannot be assigned later.
    fixed_settings: ClassVar[tuple[str, ...]] = ()
    #: Settings of other methods that make no sense for this one, each with the reason.
    refused_settings: ClassVar[dict[str, str]] = {}
    _arguments: Arguments
    _is_built = False

    def __init_subclass__(cls) -> None:
        if cls.__init__ not in _recorders:
            cls.__init__ = _recording(cls.__init__)  # type: ignore[method-assign]

    @classmethod
    def require_sensible(cls, names: Iterable[str]) -> None:
        """Refuse any of these settings that is among the `refused_settings`."""
        for name in names:
            if reason := cls.refused_settings.get(name):
                raise ValueError(f"{cls.__name__} cannot use {name}: {reason}.")

    @abstractmethod
    def _finish(self) -> None:
        """Called when the outermost constructor has returned."""

    @abstractmethod
    def _change(self, changes: dict[str, Any]) -> None:
        """Take on other settings, or another env."""

    @property
    def settings(self) -> Settings:
        """The constructor's arguments, with the defaults filled in."""
        return Settings(self)

    @settings.setter
    def settings(self, changes: dict[str, Any]) -> None:
        settings = self.settings
        settings.update({k: v for k, v in changes.items() if settings.get(k, self) is not v})

    def __setattr__(self, name: str, value: Any) -> None:
        if not self._is_built or name.startswith("_"):
            return super().__setattr__(name, value)
        kind, descriptor = type(self).__name__, getattr(type(self), name, None)
        settings = ["env", *self._arguments.values, *self._arguments.implied]
        if name in self.fixed_settings:
            raise Unchangeable(f"{name} is fixed when a {kind} is made. Make a new one.")
        if name in settings:
            return self._change({name: value})
        if isinstance(descriptor, property) and descriptor.fset:
            return super().__setattr__(name, value)
        self.require_sensible([name])
        free = [setting for setting in settings if setting not in self.fixed_settings]
        hint = "" if name in dir(self) else checks.suggestion(name, settings)
        raise Unchangeable(
            f"{name!r} is not a setting of {kind}, so assigning it would have no effect."
            + (hint or f" You can assign: {', '.join(free)}.")
        )

    def __delattr__(self, name: str) -> None:
        if self._is_built and not name.startswith("_"):
            raise Unchangeable(f"{name} cannot be removed from a {type(self).__name__}.")
        super().__delattr__(name)

    def __repr__(self) -> str:
        shown = [
            f"{name}=<array {value.shape}>" if type(value) is np.ndarray else f"{name}={value!r}"
            for name, value in self.settings.items()
            if name in self._arguments.chosen
        ]
        return f"{type(self).__name__}({', '.join(shown)})"
