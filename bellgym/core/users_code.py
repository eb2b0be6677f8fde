"""Noticing when users' code changes under what was compiled from it, or stored for it."""

import dis
import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from numbers import Number
from types import CodeType
from typing import Any

import numpy as np

_when_compiled: dict[tuple[Any, str], bytes | None] = {}


def is_ours(owner: Any) -> bool:
    """Whether a class or function belongs to this package."""
    return bool(owner.__module__.startswith("bellgym."))


def _code_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _code_within(inner)


@cache
def _global_names(code: CodeType) -> list[str]:
    """`inspect.getclosurevars` would take the attribute in `self.gamma` for a global."""
    steps = [step for part in _code_within(code) for step in dis.get_instructions(part)]
    return sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})


def outer_variables(function: Any) -> dict[str, Any]:
    """The globals and enclosed variables that a function reads, by name."""
    known = function.__globals__
    found = {name: known[name] for name in _global_names(function.__code__) if name in known}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It may not be set yet.
            found[name] = cell.cell_contents
    return found


def _as_written(member: Any) -> Any:
    """A class's member without the wrapper that our base classes put around constructors."""
    while inspect.isfunction(member) and "__wrapped__" in vars(member):
        if not member.__globals__.get("__name__", "").startswith("bellgym."):
            break
        member = vars(member)["__wrapped__"]
    return member


def _functions_behind(root: Any) -> list[Any]:
    """A function or a class's methods, and all that they name in the same module."""
    reached = [root]
    for item in reached:
        if inspect.isclass(item):
            named = [*map(_as_written, vars(item).values()), *item.__bases__]
        else:
            named = list(outer_variables(item).values())
        for one in named:
            is_code = inspect.isclass(one) or inspect.isfunction(one)
            if is_code and one.__module__ == root.__module__ and one not in reached:
                reached.append(one)
    return list(filter(inspect.isfunction, reached))


def _content(value: Any) -> bytes | None:
    """The bytes of a number, a text, an array or a tuple of them; None for anything else."""
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return repr(list(map(_content, value))).encode()
    return repr(value).encode() if isinstance(value, Number | str) else None


def fingerprint(given: Any) -> str:
    """A name for a class or a function that changes when its code or its constants do."""
    root = given if inspect.isclass(given) or inspect.isfunction(given) else type(given)
    digest = hashlib.sha256()
    for function in _functions_behind(root):
        constants = [function.__defaults__, *(function.__kwdefaults__ or {}).values()]
        for code in _code_within(function.__code__):
            digest.update(code.co_code)
            constants += [code.co_names, code.co_consts]
        digest.update(_content((*constants, *outer_variables(function).values())) or b"")
    return f"{root.__name__} {digest.hexdigest()[:12]}"


def users_functions(kernels: Any) -> Iterator[Any]:
    """The methods of the users' kernels within a nest of tuples, and their helpers."""
    if isinstance(kernels, tuple):
        if type(kernels) is not tuple and not is_ours(type(kernels)):
            yield from _functions_behind(type(kernels))
        for member in kernels:
            yield from users_functions(member)


def require_unchanged(function: Any) -> None:
    """Compiling turns the outer variables that a function reads into constants. Refuse a change."""
    for name, value in outer_variables(function).items():
        content = _content(value)
        if _when_compiled.setdefault((function, name), content) != content:
            raise ValueError(
                f"{function.__qualname__} was compiled with another value of {name}, and would "
                f"ignore the change to {value}. Make {name} a field of the kernel."
            )
