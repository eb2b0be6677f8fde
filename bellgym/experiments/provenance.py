"""What a study takes from its user's program: code, data and registered envs.

One walk through them gives a digest, by which a folder notices a change, and all that another
process needs in order to build the same envs.
"""

import dataclasses
import hashlib
import inspect
import pkgutil
import site
import sys
import sysconfig
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from enum import Enum
from functools import cache, cached_property, partial
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, NoneType, SimpleNamespace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, WrapperSpec
from scipy import sparse

from bellgym.core.users_code import outer_variables
from bellgym.planning import Model

_SHOWN_BY_REPR = (Number, bytes, range, PurePath, Enum, gym.Space, np.generic, date, NoneType)
_CONTAINERS = (list, dict, set, deque)


class Provenance(NamedTuple):
    """What `trace` found.

    Attributes:
        digest: Changes when the user's code, its data or an env's registration does.
        specs: The registrations of the envs that were named.
        from_script: What they name as "__main__:Name".
        modules: The user's modules that another process has to import.
    """

    digest: str
    specs: dict[str, EnvSpec]
    from_script: dict[str, Any]
    modules: frozenset[str]

    def install(self) -> None:
        """Register the envs in this process, which may never have run the user's script."""
        gym.registry.update(self.specs)
        vars(sys.modules["__main__"]).update(self.from_script)


@cache
def _is_users_module(name: str | None) -> bool:
    if name is None or name.partition(".")[0] in ("bellgym", "gymnasium"):
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    libraries = sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()
    return name == "__main__" or (file is not None and not file.startswith(libraries))


def is_users(code: Any) -> bool:
    """Whether a class or a function is neither ours nor an installed library's."""
    return _is_users_module(code.__module__)


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*map(_names_in, filter(inspect.iscode, code.co_consts)))


class _Walk:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.specs: dict[str, EnvSpec] = {}
        self.from_script: dict[str, Any] = {}
        self.modules: set[str] = set()
        self.reads_containers = True
        self._seen: dict[int, tuple[int, Any]] = {}

    def visit(self, root: Any) -> None:
        waiting = [root]
        while waiting:
            value = waiting.pop()
            if isinstance(value, (str, *_SHOWN_BY_REPR)):
                self.hash.update(f"{value!r},".encode())
                if isinstance(value, str) and (spec := gym.registry.get(value.split(":")[-1])):
                    waiting.append(spec)
            elif id(value) in self._seen and not isinstance(value, tuple):
                self.hash.update(f"#{self._seen[id(value)][0]},".encode())
            else:
                if not isinstance(value, tuple):  # Equal tuples may or may not be one object.
                    self._seen[id(value)] = len(self._seen), value
                parts = list(self._parts(value))
                self.hash.update(f"{type(value).__name__}[{len(parts)}],".encode())
                waiting += parts

    def _parts(self, value: Any) -> Iterable[Any]:
        """All that a value's behaviour depends on, as far as it is the user's."""
        if isinstance(value, _CONTAINERS) and not self.reads_containers:
            return []
        match value:
            case np.ndarray() if value.dtype != object:
                return value.shape, hashlib.sha256(value.tobytes()).digest()
            case np.ndarray():
                return value.flat
            case Mapping():
                return value.items()
            case set() | frozenset():
                return sorted(value, key=repr)
            case list() | tuple() | deque():
                return [*value, *[type(value)] * is_users(type(value))]
            case Model():
                return value.table, value.start, value.action_mask, value.max_steps
            case EnvSpec():
                return self._registration(value)
            case WrapperSpec():
                return self._entry_point(value.entry_point), value.kwargs
            case CodeType():
                return value.co_code, value.co_names, value.co_consts
            case partial():
                return value.func, value.args, tuple(value.keywords.items())
            case property():
                return value.fget, value.fset
            case cached_property():
                return [value.func]
        if inspect.isclass(value) or inspect.isfunction(value):
            return self._code(value) if is_users(value) else [value.__name__]
        if inspect.ismethod(value):
            return value.__func__, value.__self__
        if sparse.issparse(value):
            return value.shape, *sparse.find(value)
        if "__array__" in dir(type(value)):  # such as a pandas table
            with suppress(RuntimeError, TypeError, ValueError):
                return [np.asarray(value)]
        attributes = getattr(value, "__dict__", {})
        if isinstance(value, staticmethod | classmethod) or "__wrapped__" in attributes:
            return [value.__wrapped__]
        is_record = isinstance(value, Namespace | SimpleNamespace) or dataclasses.is_dataclass(
            value
        )
        if is_record or is_users(type(value)):
            return type(value), *attributes.items()
        return []

    def _registration(self, spec: EnvSpec) -> Iterable[Any]:
        self.specs[spec.id] = spec
        files = []
        for option in spec.kwargs.values():
            with suppress(OSError, TypeError, ValueError):  # Few options name a file.
                files += [Path(option).read_bytes()] if Path(option).is_file() else []
        entry = self._entry_point(spec.entry_point)
        options = spec.kwargs, spec.max_episode_steps, spec.additional_wrappers
        return entry, *options, *files

    def _entry_point(self, entry: Any) -> Any:
        if not isinstance(entry, str):
            return entry
        try:
            creator = pkgutil.resolve_name(entry)
        except (ImportError, gym.error.Error):  # The code may name an env that it never makes.
            return entry
        module, _, name = entry.partition(":")
        if module == "__main__":
            self.from_script[name] = creator
        return creator

    def _code(self, code: Any) -> Iterable[Any]:
        if "<" not in code.__qualname__:  # A lambda or a local class travels whole.
            self.modules.add(code.__module__)
        if inspect.isclass(code):
            members = [
                (name, member)
                for name, member in sorted(vars(code).items())
                if inspect.isfunction(member) or not name.startswith("__")
            ]
            return *members, code.__bases__
        outer = list(outer_variables(code).values())
        for module in filter(inspect.ismodule, list(outer)):
            if _is_users_module(module.__name__):
                self.modules.add(module.__name__)
                used = sorted(_names_in(code.__code__) & vars(module).keys())
                outer += [vars(module)[name] for name in used]
        return code.__code__, code.__defaults__, *(code.__kwdefaults__ or {}).items(), *outer


def trace(env: Any, classes: Iterable[type], measure: Any) -> Provenance:
    """Follow an env's id, model or function, the user's classes and a measure to all they name."""
    walk = _Walk()
    walk.visit((env, *classes))
    walk.reads_containers = False  # A measure's lists are where it keeps notes.
    walk.visit(measure)
    modules = frozenset(walk.modules - {"__main__"})
    return Provenance(walk.hash.hexdigest()[:16], walk.specs, walk.from_script, modules)
