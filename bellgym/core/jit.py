"""Compilation: the only module, with its cache, that knows numba's corners.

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
from numba.core import errors, event, types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.extending import overload

from bellgym.core.cache import SourceKeyedCache
from bellgym.core.users_code import is_ours, require_unchanged, users_functions

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)
CompileError = errors.NumbaError


@register_pass(mutates_CFG=False, analysis_only=True)
class _DropReferenceCounts(FunctionPass):  # type: ignore[misc]
    """Like `_nrt=False`, but after type inference, which would forbid returning an array's row."""

    _name = "bellgym_drop_reference_counts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        return False


class _BorrowingCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_DropReferenceCounts, NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]


_INLINED = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": True,
    "pipeline_class": _BorrowingCompiler,
}
_CHECKED = _INLINED | {"boundscheck": True}  # for users' code, where a wrong index must raise
_parameters_by_method: dict[str, list[str]] = {}


def _is_checked(cls: type) -> bool:
    return getattr(cls, "checks_bounds", not is_ours(cls))


def _teach_numba(name: str, signature: inspect.Signature) -> None:
    def choose(self: Any, *args: Any, **kwargs: Any) -> Any:
        return None if _is_checked(self.instance_class) else getattr(self.instance_class, name)

    def choose_checked(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.instance_class, name) if _is_checked(self.instance_class) else None

    for chooser, options in ((choose, _INLINED), (choose_checked, _CHECKED)):
        chooser.__signature__ = signature  # type: ignore[attr-defined]
        overload(choose, strict=False, jit_options=options)(chooser)
    template = make_overload_method_template(types.BaseNamedTuple, name, choose, inline="never")

    @infer_getattr
    class OnlyMethods(template):  # type: ignore[misc, valid-type]
        """As `overload_method`, but leaves alone another tuple's field of the same name."""

        def _resolve(self, owner: Any, attribute: str) -> Any:
            is_method = inspect.isfunction(getattr(owner.instance_class, attribute, None))
            return super()._resolve(owner, attribute) if is_method else None


def kernel(cls: Class) -> Class:
    """Let compiled code call the methods of a `NamedTuple`, which still work in plain Python.

    The methods cannot allocate arrays. Methods that share a name must share their parameters.
    """
    for name, method in vars(cls).items():
        if name.startswith("_") or not inspect.isfunction(method):
            continue
        signature = inspect.signature(method)
        if name not in _parameters_by_method:
            _parameters_by_method[name] = list(signature.parameters)
            _teach_numba(name, signature)
        elif list(signature.parameters) != _parameters_by_method[name]:
            raise TypeError(
                f"{cls.__name__}.{name} must take ({', '.join(_parameters_by_method[name])}), "
                "like the other kernel methods of that name, or have another name."
            )
    return cls


def inlined(function: Function) -> Function:
    """Let compiled code call a plain function that allocates no arrays."""

    def choose(*args: Any, **kwargs: Any) -> Function:
        return function

    choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    options = _INLINED if is_ours(function) else _CHECKED
    overload(function, strict=False, jit_options=options)(choose)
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
