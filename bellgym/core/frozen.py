"""A guard for users' kernels: compiling turns the outer variables they read into constants."""

import inspect
from collections.abc import Iterator
from copy import copy
from numbers import Number
from typing import Any

import numpy as np

_when_compiled: dict[tuple[Any, str], Any] = {}


def is_ours(owner: Any) -> bool:
    """Whether a class or function belongs to this package."""
    return bool(owner.__module__.startswith("bellgym."))


def users_methods(value: Any) -> Iterator[Any]:
    """The methods of the users' kernels within a nest of tuples."""
    if isinstance(value, tuple):
        if type(value) is not tuple and not is_ours(type(value)):
            yield from filter(inspect.isfunction, vars(type(value)).values())
        for member in value:
            yield from users_methods(member)


def require_unchanged(method: Any) -> None:
    """Note the numbers that a method reads from outside, and refuse any later change to them."""
    outer = inspect.getclosurevars(method)
    for name, value in {**outer.globals, **outer.nonlocals}.items():
        if isinstance(value, Number | np.ndarray):
            compiled = _when_compiled.setdefault((method, name), copy(value))
            if not np.array_equal(value, compiled, equal_nan=True):  # type: ignore[arg-type]
                raise ValueError(
                    f"{method.__qualname__} was compiled with {name} = {compiled}, and would "
                    f"ignore the change to {value}. Make {name} a field of the kernel."
                )
