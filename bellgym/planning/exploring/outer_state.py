"""Globals and class attributes that an env's steps write to. They are no part of a snapshot."""

from collections.abc import Hashable
from types import FunctionType, ModuleType
from typing import Any

from bellgym.planning.exploring.contents import Contents
from bellgym.planning.exploring.surroundings import Variable, is_users

_LARGEST, _MOST_VALUES, _MOST_CHANGES = 1000, 4, 32


class _Watched:
    """One variable, with the first few values that it has had."""

    def __init__(self, variable: Variable, sealed: dict[int, Hashable]) -> None:
        self.name, self._home, self._sealed = variable.name, variable.home, sealed
        self._names = vars(self._home) if isinstance(self._home, type) else self._home
        self.values: dict[Hashable, tuple[Any, Contents]] = {}
        self.n_changes = 0
        self.note()

    def has_changed(self) -> bool:
        value, contents = self._latest
        return self._names.get(self.name) is not value or contents.has_changed()

    def note(self) -> None:
        value = self._names.get(self.name)
        self._latest = value, Contents(value, self._sealed, set())
        self.n_changes += 1
        if len(self.values) < _MOST_VALUES:
            self.values.setdefault(self._latest[1].key, self._latest)

    def assume(self, number: int) -> None:
        value, contents = list(self.values.values())[number % len(self.values)]
        contents.put_back()
        if isinstance(self._home, type):
            setattr(self._home, self.name, value)
        else:
            self._home[self.name] = value


class OuterState:
    """Watches the small variables of the user's own code during a search.

    One that changes at nearly every step is left to the search's other checks. If it matters they
    fail at once, and mostly it just counts or logs the calls.
    """

    def __init__(self, variables: dict[tuple[str, str], list[Variable]], sealed: Any) -> None:
        self._watched = [
            _Watched(one, sealed)
            for (module, _), namesakes in variables.items()
            for one in namesakes
            if is_users(module) and one.contents.weight <= _LARGEST
            if not isinstance(one.value, type | FunctionType | ModuleType)
        ]
        self._changed: dict[_Watched, None] = {}
        self._n_steps = 0

    def note(self) -> None:
        """Call this after each step."""
        self._n_steps += 1
        for one in [one for one in self._watched if one.has_changed()]:
            one.note()
            if len(one.values) > 1:
                self._changed[one] = None
            if one.n_changes == _MOST_CHANGES:
                self._watched.remove(one)
                if self._n_steps < 2 * _MOST_CHANGES:
                    self._changed.pop(one, None)

    def trials(self) -> range:
        """Stop watching, and give the numbers that `assume` takes."""
        self._watched = []
        return range(max((len(one.values) for one in self._changed), default=0))

    def assume(self, number: int) -> None:
        """Give each variable that has changed one of its values again."""
        for one in self._changed:
            one.assume(number)

    @property
    def names(self) -> str:
        return " or ".join(dict.fromkeys(one.name for one in self._changed))
