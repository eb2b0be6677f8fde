"""Compilation. Only this module, `cache`, `inlining`, `lanes` and `prefetch` know numba's corners.

* `@kernel` makes the methods of a `NamedTuple` callable from compiled code.
* `@inlined` does the same for a plain function.
* `@compiled` marks a function that Python calls, and that may allocate arrays.
* `@hot_loop` marks one that allocates nothing, and so can skip reference counting.
* `entry_point` strips the type check off a call that is made millions of times.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba

from bellgym.core import numba_versions
from bellgym.core.users_code import require_unchanged, users_functions

with numba_versions.using_internals():
    from numba.core import event
    from numba.core.errors import NumbaError

    from bellgym.core.cache import SourceKeyedCache
    from bellgym.core.inlining import teach_function, teach_method

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)
CompileError = NumbaError


def kernel(cls: Class) -> Class:
    """Let compiled code call the methods of a `NamedTuple`, which still work in plain Python.

    The methods cannot allocate arrays. Those of a user's class, and all that they call, check
    every index. A class of ours asks for the same with `checks_bounds = True`.
    """
    if not (issubclass(cls, tuple) and "_fields" in dir(cls)):
        raise TypeError(f"A kernel must be a NamedTuple, which {cls.__name__} is not.")
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and method.__module__ != "collections":
            teach_method(name)
    return cls


def inlined(function: Function) -> Function:
    """Let compiled code call a plain function that allocates no arrays."""
    teach_function(function)
    return function


def _compile(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # No folder is writable: compile in every run.
        dispatcher._cache = SourceKeyedCache(function)
    return cast(Function, dispatcher)


def compiled(function: Function) -> Function:
    """Compile a function on first use. It releases the GIL, so threads can share out work."""
    return _compile(function, nogil=True, _nrt=True)


def hot_loop(function: Function) -> Function:
    """Compile a function that allocates no arrays, without reference counting."""
    return _compile(function, _nrt=False)


def _type_key(value: Any) -> Any:
    """What decides a value's numba type; several times quicker to find than the type."""
    if isinstance(value, tuple):
        return (type(value), *map(_type_key, value))
    if flags := getattr(value, "flags", None):
        return value.dtype, value.ndim, flags.c_contiguous, flags.writeable
    return type(value)


_entry_points: dict[Any, Any] = {}


def entry_point(function: Function, *examples: Any) -> Function:
    """`function`, compiled for arguments of exactly the examples' types, which it never checks."""
    if numba.config.DISABLE_JIT:
        return function
    key = (function, _type_key(examples))
    if key not in _entry_points:
        entry = cast(Any, function).compile(tuple(map(numba.typeof, examples)))
        _entry_points[key] = entry, list(users_functions(examples))
    entry, methods = _entry_points[key]
    for method in methods:
        require_unchanged(method)
    return cast(Function, entry)


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if anything has to be compiled, not loaded, within the block."""
    pending = [announce]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@contextmanager
def timing_compilation(report: Callable[[float], None]) -> Iterator[None]:
    """If anything is compiled within the block, call `report` with the seconds that it took."""
    with event.install_timer("numba:compile", report):
        yield


if not numba_versions.is_tested():
    with numba_versions.using_internals():
        from bellgym.core.numba_trial import try_internals

        try_internals(hot_loop)
