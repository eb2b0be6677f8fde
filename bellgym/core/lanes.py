"""Sixteen floats that compiled code treats as one number, and the processor as one register.

numba does not vectorise loops with early exits, so this gives it LLVM's vector type. A processor
with narrower registers takes two or four instructions for each operation. Lanes support + − * /
with each other and with numbers. In plain Python they are NumPy arrays.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 16
Function = TypeVar("Function", bound=Callable[..., Any])
Lanes: TypeAlias = Any
Singles: TypeAlias = NDArray[np.float32]
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_LANES = _LanesType()


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Lanes as they are, or a number in every lane."""
    if kind == _LANES:
        return value
    single = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = zip(signature.args, values, strict=True)
        return emit(builder, *(_vector(context, builder, *one) for one in arguments))

    return lower


def _compiled_as(lower: Callable[..., Any], result: Any = _LANES) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        typers = [lambda a: result, lambda a, b: result, lambda a, b, c: result]
        type_callable(function)(lambda _: typers[function.__code__.co_argcount - 1])
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _teach_operator(operation: Any, instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b, flags=["contract"])  # Allows fused multiply-add.

    type_callable(operation)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
    for operands in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        lower_builtin(operation, *operands)(_lanewise(emit))


_teach_operator(operator.add, "fadd")
_teach_operator(operator.sub, "fsub")
_teach_operator(operator.mul, "fmul")
_teach_operator(operator.truediv, "fdiv")


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any) -> Any:
        kind, full_name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), [a])

    return _lanewise(emit)


def _choice(comparison: str) -> Callable[..., Any]:
    return _lanewise(lambda code, a, b: code.select(code.fcmp_ordered(comparison, a, b), a, b))


def _bits_below(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row], source_etype=_VECTOR)


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4, typ=_VECTOR)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=4)
    return context.get_dummy_value()


def new_rows(count: int) -> Singles:
    """(count, WIDTH) Zeros to `load` and `store`, with each row on a cache line of its own."""
    room = np.zeros((count + 1) * WIDTH, np.float32)
    first = -room.ctypes.data // room.itemsize % WIDTH
    return room[first : first + count * WIDTH].reshape(count, WIDTH)


@_compiled_as(_load)
def load(rows: Singles, row: int) -> Lanes:
    return rows[row].copy()


@_compiled_as(_store, types.none)
def store(rows: Singles, row: int, lanes: Lanes) -> None:
    rows[row] = lanes


@_compiled_as(_lanewise(lambda _, a: a))
def in_every_lane(number: float) -> Lanes:
    return np.full(WIDTH, number, np.float32)


@_compiled_as(_choice("<"))
def lesser(a: Lanes, b: Lanes) -> Lanes:
    return np.minimum(a, b)


@_compiled_as(_choice(">"))
def greater(a: Lanes, b: Lanes) -> Lanes:
    return np.maximum(a, b)


@_compiled_as(_llvm("fabs"))
def absolute(a: Lanes) -> Lanes:
    return np.abs(a)


@_compiled_as(_llvm("sqrt"))
def root(a: Lanes) -> Lanes:
    return np.sqrt(a)


@_compiled_as(_llvm("rint"))
def rounded(a: Lanes) -> Lanes:
    return np.rint(a)


@_compiled_as(_lanewise(_bits_below), types.int64)
def lanes_below(a: Lanes, b: Lanes) -> int:
    """A number whose bit k is set if a < b in lane k."""
    return int((a < b) @ (1 << np.arange(WIDTH)))
