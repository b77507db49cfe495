"""SIMD vectors for kernels.

Rows of a few dozen tags are too short for LLVM's loop vectoriser, which also sends every partial
sum through memory. A value of this type stays in registers, and LLVM maps it to whichever
instructions the processor has.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Numba's own annotation keeps the `typing` argument, which callers do not pass.
intrinsic: Any = extending.intrinsic

# Independent registers hide an instruction's latency. With three, 9 or 33 tags leave little unused.
_REGISTERS, _WIDTH = 3, 4
LANES = _REGISTERS * _WIDTH

_INDEX = ir.IntType(32)
_REGISTER = ir.VectorType(ir.DoubleType(), _WIDTH)
_VALUE = ir.ArrayType(_REGISTER, _REGISTERS)
_TABLE = types.float64[:, ::1]


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VALUE))


def _address(context: Any, builder: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_TABLE)(context, builder, table)
    first = cgutils.get_item_pointer(context, builder, _TABLE, array, [row, column])
    return builder.bitcast(first, _VALUE.as_pointer())


@intrinsic
def get(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """table[row, column : column + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=8)

    return _lanes(_TABLE, types.intp, types.intp), emit


@intrinsic
def put(typing: Any, table: Any, row: Any, column: Any, values: Any) -> Any:
    """table[row, column : column + LANES] = values"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, *arguments[:3]), align=8)

    return types.none(_TABLE, types.intp, types.intp, _lanes), emit


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        register = _REGISTER(None)
        for lane in range(_WIDTH):
            register = builder.insert_element(register, arguments[0], _INDEX(lane))
        return cgutils.pack_array(builder, [register] * _REGISTERS)

    return _lanes(types.float64), emit


def _elementwise(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (cgutils.unpack_tuple(builder, values) for values in arguments)
        return cgutils.pack_array(builder, list(map(partial(combine, builder), left, right)))

    return intrinsic(lambda typing, left, right: (_lanes(_lanes, _lanes), emit))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        register = reduce(partial(combine, builder), cgutils.unpack_tuple(builder, arguments[0]))
        numbers = [builder.extract_element(register, _INDEX(lane)) for lane in range(_WIDTH)]
        while len(numbers) > 1:
            numbers = [*numbers[2:], combine(builder, *numbers[:2])]
        return numbers[0]

    return intrinsic(lambda typing, values: (types.float64(_lanes), emit))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


add = _elementwise(ir.IRBuilder.fadd)
multiply = _elementwise(ir.IRBuilder.fmul)
divide = _elementwise(ir.IRBuilder.fdiv)
maximum = _elementwise(_larger)
lane_sum = _reduction(ir.IRBuilder.fadd)
lane_max = _reduction(_larger)
