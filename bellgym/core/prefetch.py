"""Asking the processor for memory ahead of time, so that a loop need not wait for it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from bellgym.core.arrays import Array

_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA = 0, 3, 1


def prefetch(array: Array, index: int) -> None:
    """Say that `array[index]` will soon be read. It changes nothing, and any index is safe."""


@type_callable(prefetch)  # type: ignore[untyped-decorator]
def _typed(_: Any) -> Any:
    return lambda array, index: types.none


@lower_builtin(prefetch, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    address = builder.bitcast(builder.gep(array.data, [index]), cgutils.voidptr_t)
    options = [cgutils.int32_t(x) for x in (_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA)]
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, *options])
    return context.get_dummy_value()
