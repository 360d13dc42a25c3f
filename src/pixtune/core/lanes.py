"""Sixteen float32 or int32 values as one Numba value, for kernels that LLVM cannot vectorise unaided.

LLVM splits the vector to fit the processor, so the same kernel runs on AVX-512, AVX2 and NEON.
Indices are flat positions in a C-contiguous array, and are checked under NUMBA_BOUNDSCHECK=1.
Numba's cache does not notice edits to this file: delete the `__pycache__` folders after one.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from pixtune.core.types import Array

LANES = 16
_FLAGS = ("contract", "nsz", "arcp")
_INT = ir.IntType(32)

intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic  # callers do not pass the first argument


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


_FLOATS, _INTS = _Lanes(types.float32), _Lanes(types.int32)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def whole_lanes(count: int) -> int:
    """The next multiple of LANES."""
    return -(-count // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
    """Zeros that start on a cache line. A load that straddles two lines costs twice as much."""
    size = math.prod(shape)
    spare = np.zeros(size + LANES, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    array = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    vector = context.get_value_type(_Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _is_plain(array: Any) -> bool:
    return array.layout == "C" and array.dtype in (types.float32, types.int32)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index : index + 16]"""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=4)

    return (_Lanes(array.dtype)(array, types.intp), build) if _is_plain(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """array.flat[index : index + 16] = lanes"""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=4)

    return (types.void(array, types.intp, _Lanes(array.dtype)), build) if _is_plain(array) else None


def _splat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INT(0)), empty, [0] * LANES)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane: float32 from any float, int32 from any integer."""
    lanes = _FLOATS if isinstance(value, types.Float) else _INTS
    return lanes(lanes.dtype), lambda context, builder, signature, values: _splat(builder, values[0])


@intrinsic
def spread(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index] in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, values[1], source.nitems)
        return _splat(builder, builder.load(builder.gep(source.data, [values[1]])))

    return (_Lanes(array.dtype)(array, types.intp), build) if _is_plain(array) else None


@intrinsic
def transpose(_: Any, source: Any, start: Any, stride: Any, out: Any, out_start: Any, out_stride: Any) -> Any:
    """Copy a 16×16 block, turned about its diagonal. A stride is the distance between a block's rows."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def row(array_type: Any, array: Any, first: Any, step: Any, number: int) -> Any:
            index = builder.add(first, builder.mul(step, step.type(number)))
            return _pointer(context, builder, array_type, array, index)

        rows = [builder.load(row(source, values[0], values[1], values[2], number), align=4) for number in range(LANES)]
        half = LANES // 2
        zipped = [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
        for _round in range(4):  # four perfect shuffles swap the four bits of row and column
            rows = [
                _shuffle(builder, rows[number], rows[number + half], [lane + part for lane in zipped])
                for number in range(half)
                for part in (0, half)
            ]
        for number, lanes in enumerate(rows):
            builder.store(lanes, row(out, values[3], values[4], values[5], number), align=4)

    signature = types.void(source, types.intp, types.intp, out, types.intp, types.intp)
    return (signature, build) if _is_plain(source) and _is_plain(out) else None


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of sixteen floats."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = values[0]
        for half in (8, 4, 2, 1):
            low, high = (_shuffle(builder, value, value, list(range(at, at + half))) for at in (0, half))
            value = builder.fadd(low, high)
        return builder.extract_element(value, _INT(0))

    return types.float32(_FLOATS), build


def _conversion(instruction: str, source: _Lanes, result: _Lanes) -> Any:
    def convert(_: Any, lanes: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(values[0], context.get_value_type(result))

        return result(source), build

    return intrinsic(convert)


to_ints = _conversion("fptosi", _FLOATS, _INTS)
to_floats = _conversion("sitofp", _INTS, _FLOATS)
float_bits = _conversion("bitcast", _FLOATS, _INTS)


def _extreme(comparison: str) -> Any:
    def choose(_: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = builder.fcmp_ordered if first == _FLOATS else builder.icmp_signed
            return builder.select(compare(comparison, *values), *values)

        return first(first, first), build

    return intrinsic(choose)


lower = _extreme("<")
higher = _extreme(">")


def _define(operation: Callable[..., Any], on_floats: str | None, on_ints: str | None) -> None:
    instructions = {_FLOATS: on_floats, _INTS: on_ints}

    @type_callable(operation)
    def _typer(_: Any) -> Any:
        return lambda first, second: first if first == second and instructions.get(first) else None

    @lower_builtin(operation, _Lanes, _Lanes)
    def _build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        instruction = getattr(builder, str(instructions[signature.return_type]))
        return instruction(*values, flags=_FLAGS if signature.return_type == _FLOATS else ())


for _operations, _on_floats, _on_ints in (
    ((operator.add, operator.iadd), "fadd", "add"),
    ((operator.sub, operator.isub), "fsub", "sub"),
    ((operator.mul, operator.imul), "fmul", "mul"),
    ((operator.truediv,), "fdiv", None),
    ((operator.and_,), None, "and_"),
    ((operator.or_,), None, "or_"),
):
    for _operation in _operations:
        _define(_operation, _on_floats, _on_ints)
