"""Arithmetic on rows with a 32-bit float for each topic, eight floats at a time.

Numba vectorises only loops that are far longer than such a row, and never a sum. So these operations are written for
LLVM. Rows are padded with zeros to a multiple of `LANES`; the order of additions is fixed, and so is the result.
"""

from collections.abc import Callable
from typing import Any

from tallygram.core.arrays import Array, aligned_zeros
from tallygram.core.compiling.kernels import operation

LANES = 8


def zero_rows(height: int, topics: int) -> Array:
    width = -(-topics // LANES) * LANES
    return aligned_zeros(height * width).reshape(height, width)


def padded(table: Array) -> Array:
    """A copy that these operations can work on."""
    rows = zero_rows(*table.shape)
    rows[:, : table.shape[1]] = table
    return rows


def _by_lanes(kinds: tuple[Any, ...], formula: Callable[..., Any]) -> Any:
    """An operation on rows and numbers, which writes ``formula`` of them to the first row and returns its sum."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    lanes = ir.VectorType(ir.FloatType(), LANES)

    def shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
        return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), LANES), order))

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def place(index: int, block: Any) -> Any:
            row = context.make_array(kinds[index])(context, builder, values[index])
            return builder.gep(builder.bitcast(row.data, lanes.as_pointer()), [block])

        def loaded(index: int, block: Any) -> Any:
            if isinstance(kinds[index], types.Array):
                return builder.load(place(index, block), align=4)
            number = context.cast(builder, values[index], kinds[index], types.float32)
            return shuffled(builder, builder.insert_element(lanes(None), number, ir.IntType(32)(0)), [0] * LANES)

        size = context.make_array(kinds[0])(context, builder, values[0]).nitems
        total = cgutils.alloca_once(builder, lanes)
        builder.store(lanes(None), total)
        with cgutils.for_range(builder, builder.udiv(size, size.type(LANES))) as loop:
            result = formula(builder, *(loaded(index, loop.index) for index in range(len(kinds))))
            builder.store(result, place(0, loop.index), align=4)
            builder.store(builder.fadd(builder.load(total), result), total)
        sums = builder.load(total)
        for step in (4, 2, 1):
            sums = builder.fadd(sums, shuffled(builder, sums, [lane ^ step for lane in range(LANES)]))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(*kinds), write


@operation
def add_scaled(_: Any, row: Any, other: Any, scale: Any) -> Any:
    """``row += other * scale``"""
    return _by_lanes((row, other, scale), lambda b, row, other, scale: b.fadd(row, b.fmul(other, scale)))


@operation
def multiply(_: Any, row: Any, one: Any, other: Any) -> Any:
    """``row = one * other``"""
    return _by_lanes((row, one, other), lambda b, _, one, other: b.fmul(one, other))


@operation
def multiply_without(_: Any, row: Any, scale: Any, one: Any, floor: Any, other: Any, least: Any, factor: Any) -> Any:
    """``row = max(one - row * scale, floor) * max(other - row * scale, least) * factor``"""

    def formula(b: Any, row: Any, scale: Any, one: Any, floor: Any, other: Any, least: Any, factor: Any) -> Any:
        def less(value: Any, lowest: Any) -> Any:
            rest = b.fsub(value, b.fmul(row, scale))
            return b.select(b.fcmp_ordered(">", rest, lowest), rest, lowest)

        return b.fmul(b.fmul(less(one, floor), less(other, least)), factor)

    return _by_lanes((row, scale, one, floor, other, least, factor), formula)
