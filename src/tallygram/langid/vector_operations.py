"""Machine operations for the identifier's kernels: 32 scores at a time, bucket search and stack arrays.

LLVM lowers the vectors to whatever the processor has.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np

from tallygram.core.compiling.kernels import cgutils, element_address, extending, ir, operation, types

LANES = 32
BUCKET = 16
"""Entries of 32 bits in a cache line."""
RUN = 16
"""Letters that are read or hashed at once."""
HASH_FACTOR = cast(int, np.uint64(0x9E3779B97F4A7C15))

# Casts for kernels, typed as the plain integers that they are there. An unsigned index spares Numba's test for a
# negative one, which is much of a tight loop.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def _scores() -> Any:
    return ir.VectorType(ir.IntType(16), LANES)


@cache
def _lanes() -> Any:
    """Numba's type for `_scores`. It is made on first use, since a run with cached kernels never imports Numba."""
    kind = type("LanesType", (types.Type,), {})
    extending.register_model(kind)(lambda manager, lanes: extending.models.PrimitiveModel(manager, lanes, _scores()))
    return kind("tallygram_lanes")


def _repeated(builder: Any, value: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    one = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.Constant(ir.VectorType(ir.IntType(32), count), None))


@operation
def load(_: Any, array: Any, index: Any) -> Any:
    """The 32 elements from ``index`` of an array of uint8 or int16. All must be inside it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES)
        values = builder.load(element_address(context, builder, signature, arguments, stored), align=1)
        return values if stored == _scores() else builder.zext(values, _scores())

    return _lanes()(array, types.int64), build


@operation
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Write 32 elements from ``index`` of an array of int16. All must be inside it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], element_address(context, builder, signature, arguments, _scores()), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, _lanes()), build


@operation
def spread(_: Any, value: Any) -> Any:
    """One value in every lane."""
    return _lanes()(types.int16), lambda context, builder, signature, arguments: _repeated(builder, arguments[0], LANES)


def _call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _lane_by_lane(name: str) -> Callable[..., Any]:
    def typer(_: Any, left: Any, right: Any) -> Any:
        return _lanes()(_lanes(), _lanes()), lambda context, builder, signature, pair: _call(
            builder, name, _scores(), pair
        )

    return operation(typer)


# Sums and differences stop at the ends of the range, and do not wrap.
add, subtract, larger = map(_lane_by_lane, ("sadd.sat.v32i16", "ssub.sat.v32i16", "smax.v32i16"))


@operation
def largest(_: Any, values: Any) -> Any:
    """The largest value in any lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(_call(builder, "vector.reduce.smax.v32i16", ir.IntType(16), arguments), ir.IntType(64))

    return types.int64(_lanes()), build


@operation
def at_least(_: Any, values: Any, floors: Any) -> Any:
    """A mask with bit k set where lane k reaches its floor."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(builder.icmp_signed(">=", *arguments), ir.IntType(32)), ir.IntType(64))

    return types.uint64(_lanes(), _lanes()), build


@operation
def halvings(_: Any, values: Any, rate: Any, array: Any, index: Any) -> Any:
    """Write ``2 ** -(value * rate)`` for each lane from ``index`` of an array of float32, and return their sum.

    No value is negative. Results are right to five digits, and none is below ``2 ** -120``.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = ir.FloatType()
        floats, wholes = ir.VectorType(single, LANES), ir.VectorType(ir.IntType(32), LANES)
        powers = builder.fmul(builder.sitofp(arguments[0], floats), _repeated(builder, arguments[1], LANES))
        most = floats([120.0] * LANES)
        powers = builder.select(builder.fcmp_ordered("<", powers, most), powers, most)
        whole = builder.fptosi(powers, wholes)
        fraction = builder.fsub(powers, builder.sitofp(whole, floats))
        result = floats([0.0] * LANES)
        for term in range(7, -1, -1):
            coefficient = float(np.float32((-math.log(2)) ** term / math.factorial(term)))
            result = builder.fadd(builder.fmul(result, fraction), floats([coefficient] * LANES))
        exponents = builder.shl(whole, wholes([23] * LANES))
        result = builder.bitcast(builder.sub(builder.bitcast(result, wholes), exponents), floats)
        builder.store(result, element_address(context, builder, types.none(array), arguments[2:], floats), align=1)
        # Adding half to half fixes the order of the sum, so every processor gives the same one.
        while (count := result.type.count // 2) >= 1:
            sides = (ir.VectorType(ir.IntType(32), count)(list(range(start, start + count))) for start in (0, count))
            result = builder.fadd(*(builder.shuffle_vector(result, result, side) for side in sides))
        return builder.extract_element(result, ir.IntType(32)(0))

    return types.float32(_lanes(), types.float32, array, types.int64), build


@operation
def marked(_: Any, table: Any, index: Any, mark: Any, shift: Any) -> Any:
    """A mask with bit k set where ``table[index + k] >> shift == mark``, for a whole bucket of uint32."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries = builder.load(
            element_address(context, builder, signature, arguments, ir.VectorType(ir.IntType(32), BUCKET)), align=1
        )
        marks, shifts = (_repeated(builder, value, BUCKET) for value in arguments[2:])
        found = builder.icmp_unsigned("==", builder.lshr(entries, shifts), marks)
        return builder.zext(builder.bitcast(found, ir.IntType(16)), ir.IntType(64))

    return types.uint64(table, types.int64, types.uint32, types.uint32), build


@operation
def copy_marked(_: Any, table: Any, index: Any, mask: Any, target: Any, place: Any) -> Any:
    """Copy the entries of a bucket that ``mask`` marks, next to each other. ``target`` has room for a whole bucket."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bucket, flags = ir.VectorType(ir.IntType(32), BUCKET), ir.VectorType(ir.IntType(1), BUCKET)
        entries = builder.load(element_address(context, builder, signature, arguments, bucket), align=1)
        chosen = builder.bitcast(builder.trunc(arguments[2], ir.IntType(16)), flags)
        packed = _call(builder, "experimental.vector.compress.v16i32", bucket, [entries, chosen, bucket(None)])
        builder.store(packed, element_address(context, builder, types.none(target), arguments[3:], bucket), align=1)
        return context.get_dummy_value()

    return types.none(table, types.int64, types.uint64, target, types.int64), build


@operation
def copy_lowered(_: Any, text: Any, index: Any, symbols: Any, place: Any) -> Any:
    """Copy `RUN` bytes to uint32 as if all were ASCII letters to lower-case; a mask of those that are not."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow, wide = ir.VectorType(ir.IntType(8), RUN), ir.VectorType(ir.IntType(32), RUN)
        block = builder.load(element_address(context, builder, signature, arguments, narrow), align=1)
        lowered = builder.or_(block, narrow([32] * RUN))
        target = element_address(context, builder, types.none(symbols), arguments[2:], wide)
        builder.store(builder.zext(lowered, wide), target, align=1)
        others = builder.icmp_unsigned(">=", builder.sub(lowered, narrow([97] * RUN)), narrow([26] * RUN))
        return builder.zext(builder.bitcast(others, ir.IntType(16)), ir.IntType(64))

    return types.uint64(text, types.int64, symbols, types.int64), build


@operation
def weighted_sum(_: Any, symbols: Any, index: Any, count: Any) -> Any:
    """A hash of at most `RUN` uint32: each times its own power of `HASH_FACTOR`. All `RUN` must be inside."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow, wide = ir.VectorType(ir.IntType(32), RUN), ir.VectorType(ir.IntType(64), RUN)
        values = builder.load(element_address(context, builder, signature, arguments, narrow), align=1)
        inside = builder.icmp_signed("<", narrow(list(range(RUN))), _repeated(builder, arguments[2], RUN))
        values = builder.zext(builder.select(inside, values, narrow(None)), wide)
        products = builder.mul(values, wide([pow(int(HASH_FACTOR), place + 1, 1 << 64) for place in range(RUN)]))
        return _call(builder, "vector.reduce.add.v16i64", ir.IntType(64), [products])

    return types.uint64(symbols, types.int64, types.int32), build


@operation
def on_stack(_: Any, size: Any, dtype: Any) -> Any:
    """An unset array of constant size, which lasts until the calling kernel returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.instance_type, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from numba.np.arrayobj import populate_array

        element = context.get_data_type(kind.dtype)
        with builder.goto_entry_block():
            memory = builder.alloca(element, size.literal_value)
            memory.align = 64
        array = context.make_array(kind)(context, builder)
        step = ir.IntType(64)(context.get_abi_sizeof(element))
        populate_array(array, memory, [ir.IntType(64)(size.literal_value)], [step], step, None)
        return array._getvalue()

    return kind(size, dtype), build
