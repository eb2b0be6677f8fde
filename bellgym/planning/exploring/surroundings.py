"""The variables outside an env that its code reads: globals, class attributes and closures."""

import sys
import sysconfig
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from bellgym.core.users_code import outer_variables
from bellgym.planning.exploring.contents import Contents
from bellgym.planning.exploring.members import attributes

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_PLUMBING = {"bellgym", "numpy", "scipy", "torch", "gymnasium.core", *sys.stdlib_module_names}


class Variable(NamedTuple):
    """A name in a module's globals, in a function's closure or in a class."""

    home: Any  # a mapping, or a class
    name: str
    value: Any
    contents: Contents

    def keeps_changing(self) -> bool:
        """Whether playing the env has changed all of it, as with a count of calls."""
        if self.contents.met:
            return False
        now = vars(self.home) if isinstance(self.home, type) else self.home
        is_same_dict = isinstance(self.value, dict) and now.get(self.name) is self.value
        if is_same_dict and any(self.value.get(k) is x for k, x in self.contents.containers[0][1]):
            return False  # It may hold settings too.
        return now.get(self.name) is not self.value or self.contents.has_changed()


@cache
def is_users(module: str) -> bool:
    return not str(getattr(sys.modules.get(module), "__file__", "")).startswith(_LIBRARIES)


def _is_plumbing(module: str) -> bool:
    return module in _PLUMBING or module.partition(".")[0] in _PLUMBING


def _names_read(code: Any) -> Iterator[tuple[Any, str, Any]]:
    """The home, name and value of each variable that a class holds or a function reads."""
    if isinstance(code, type):
        for name, value in vars(code).items():
            if isinstance(value, property):
                yield code, name, value.fget
            elif isinstance(value, staticmethod | classmethod):
                yield code, name, value.__func__
            elif isinstance(value, FunctionType) or not name.startswith(("__", "_abc")):
                yield code, name, value
        return
    enclosed = attributes(code)
    for name, value in outer_variables(code).items():
        yield enclosed if name in enclosed else code.__globals__, name, value
        if isinstance(value, ModuleType) and is_users(value.__name__):
            members = sorted(vars(value).keys() & set(code.__code__.co_names))
            yield from ((vars(value), member, vars(value)[member]) for member in members)


def surroundings(
    code: Iterable[Any], sealed: dict[int, Hashable]
) -> dict[tuple[str, str], list[Variable]]:
    """The variables that these classes and functions can reach, by their module and name.

    The user's own code is followed wherever it leads, and a library's only within its module.
    """
    found: dict[tuple[str, str], list[Variable]] = {}
    queue, followed = list(code), set()
    for reader in queue:
        if not isinstance(reader, type | FunctionType) or reader in followed:
            continue
        followed.add(reader)
        if _is_plumbing(module := reader.__module__ or ""):
            continue
        queue += reader.__bases__ if isinstance(reader, type) else ()
        for home, name, value in _names_read(reader):
            namesakes = found.setdefault((module, name), [])
            if any(known.home is home for known in namesakes):
                continue
            if isinstance(value, FunctionType):  # What it encloses is listed under its own names.
                contents = Contents((value.__code__, value.__defaults__), sealed, set())
                contents.met.append(value)
            else:
                contents = Contents(value, sealed, set())
            namesakes.append(Variable(home, name, value, contents))
            reached = (x for x in contents.met if isinstance(x, type | FunctionType))
            queue += (x for x in reached if x.__module__ == module or is_users(module))
    return found
