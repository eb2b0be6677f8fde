"""How numba compiles a call to a kernel's method or to an `@inlined` function.

Each is compiled once for each set of argument types, without reference counting, and is then
inlined. Users' code, and whatever it calls, is compiled with bounds checks.
"""

import inspect
import random
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.imputils import lower_builtin
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NopythonTypeInference
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)

from bellgym.core.users_code import is_ours

_GLOBAL_GENERATORS = random.Random, np.random.RandomState


@register_pass(mutates_CFG=False, analysis_only=True)
class DropReferenceCounts(FunctionPass):  # type: ignore[misc]
    """Like `_nrt=False`, but after type inference, which would forbid returning an array's row."""

    _name = "bellgym_drop_reference_counts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        return False


def _draws_globally(used: Any) -> bool:
    if isinstance(used, types.Module):
        return used.pymod in (random, np.random)
    owner = getattr(used.typing_key, "__self__", None) if isinstance(used, types.Function) else None
    return isinstance(owner, _GLOBAL_GENERATORS)


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseHazards(FunctionPass):  # type: ignore[misc]
    """Stops what would compile in a user's kernel, and then ignore the seed or crash."""

    _name = "bellgym_refuse_hazards"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function = state.func_id.func
        for used in () if is_ours(function) else state.typemap.values():
            if _draws_globally(used):
                raise ValueError(
                    f"{function.__qualname__} draws from np.random or random, which no seed "
                    "reaches in compiled code. Draw with bellgym.core.random.uniform(rng), where "
                    'rng is the argument of that name, or an agent\'s self.memory.random("name").'
                )
            if isinstance(used, types.Dispatcher) and not is_ours(used.dispatcher.py_func):
                raise ValueError(
                    f"{function.__qualname__} calls {used.dispatcher.__name__}, whose indices "
                    "would go unchecked. Mark it with bellgym.core.jit.inlined in place of njit."
                )
        return False


class _BorrowingCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(DropReferenceCounts, NopythonTypeInference)
        pipeline.add_pass_after(_RefuseHazards, NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]


@cache
def dispatcher_of(function: Any, checks_bounds: bool) -> Any:
    """What compiles a function for inlining, and keeps the results."""
    return numba.njit(
        function,
        boundscheck=checks_bounds,
        error_model="numpy",
        forceinline=True,
        no_cfunc_wrapper=True,
        no_cpython_wrapper=True,
        pipeline_class=_BorrowingCompiler,
        _nrt=True,
    )


def _callee(function: Any, asks_for_checks: bool = False) -> Any:
    """The numba type of `function`, as the code that is now being compiled has to call it."""
    caller = ConfigStack.top_or_none()
    checked = asks_for_checks or not is_ours(function) or bool(caller and caller.boundscheck)
    return types.Dispatcher(dispatcher_of(function, checked))


def _lowering(callee_for: Callable[[Any], Any]) -> Callable[..., Any]:
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compiled = callee_for(signature.args).dispatcher.overloads[tuple(signature.args)]
        if len(arguments) < len(signature.args):  # numba leaves out a `self` that has no fields.
            arguments = [context.get_constant_null(signature.args[0]), *arguments]
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, arguments)

    return call


def keep_branch() -> None:
    """Does nothing, but the compiler cannot turn the `if` around it into arithmetic.

    The processor then guesses the branch and runs ahead, where it would have waited for the data.
    """


@infer_global(keep_branch)
class _KeepBranch(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, keywords: Any) -> Any:
        return types.none()


@lower_builtin(keep_branch)  # type: ignore[untyped-decorator]
def _empty_assembly(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    return context.get_dummy_value()


def teach_function(function: Any) -> None:
    """Make a plain function callable from compiled code."""

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return _callee(function).get_call_type(self.context, arguments, keywords)

    infer_global(function, types.Function(Call))
    lower_builtin(function, types.VarArg(types.Any))(_lowering(lambda _: _callee(function)))


@cache
def teach_method(name: str) -> None:
    """Make the methods of this name callable from compiled code, whatever their parameters."""
    call_key = types.BaseNamedTuple, name

    def callee_on(owner: Any) -> Any:
        cls = owner.instance_class
        return _callee(getattr(cls, name), getattr(cls, "checks_bounds", not is_ours(cls)))

    @cache
    def bound_to(owner: Any) -> Any:
        class Call(AbstractTemplate):  # type: ignore[misc]
            key = call_key

            def generic(self, arguments: Any, keywords: Any) -> Any:
                found = callee_on(owner).get_call_type(self.context, (owner, *arguments), keywords)
                return found.as_method()

        return types.BoundFunction(Call, owner)

    @infer_getattr
    class Method(AttributeTemplate):  # type: ignore[misc]
        key = types.BaseNamedTuple

        def resolve(self, owner: Any, attribute: str) -> Any:
            # Another tuple may have a field of the same name.
            if attribute == name and inspect.isfunction(getattr(owner.instance_class, name, None)):
                return bound_to(owner)
            return None

    lowering = _lowering(lambda arguments: callee_on(arguments[0]))
    lower_builtin(call_key, types.BaseNamedTuple, types.VarArg(types.Any))(lowering)
