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

# With twelve, 9 or 33 tags leave little unused. Without AVX-512, LLVM halves the wide register.
_WIDTHS = (8, 4)
LANES = sum(_WIDTHS)

_INDEX = ir.IntType(32)
_VALUE = ir.LiteralStructType(
    [ir.VectorType(ir.DoubleType(), width) for width in _WIDTHS], packed=True
)
_TABLE = types.float64[:, ::1]


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VALUE))


def _address(context: Any, builder: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_TABLE)(context, builder, table)
    first = cgutils.get_item_pointer(context, builder, _TABLE, array, [row, column])
    return builder.bitcast(first, _VALUE.as_pointer())


def _join(builder: Any, registers: list[Any]) -> Any:
    value = _VALUE(None)
    for index, register in enumerate(registers):
        value = builder.insert_value(value, register, index)
    return value


def _pick(builder: Any, register: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(register, register, ir.VectorType(_INDEX, len(lanes))(lanes))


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
        first = builder.insert_element(_VALUE.elements[0](None), arguments[0], _INDEX(0))
        return _join(builder, [_pick(builder, first, [0] * width) for width in _WIDTHS])

    return _lanes(types.float64), emit


def _elementwise(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (cgutils.unpack_tuple(builder, values, len(_WIDTHS)) for values in arguments)
        return _join(builder, list(map(partial(combine, builder), left, right)))

    return intrinsic(lambda typing, left, right: (_lanes(_lanes, _lanes), emit))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, narrow = cgutils.unpack_tuple(builder, arguments[0], len(_WIDTHS))
        halves = [_pick(builder, wide, [0, 1, 2, 3]), _pick(builder, wide, [4, 5, 6, 7])]
        register = reduce(partial(combine, builder), halves, narrow)
        numbers = [builder.extract_element(register, _INDEX(lane)) for lane in range(4)]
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
