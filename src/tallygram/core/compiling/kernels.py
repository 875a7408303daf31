"""The decorators that compile hot loops, and the machine operations that Numba lacks."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from tallygram.core.arrays import Array
from tallygram.core.compiling.deferred import Deferred, DeferredFunction, numba
from tallygram.core.compiling.kernel_cache import Kernel

F = TypeVar("F", bound=Callable[..., Any])

# For use inside operations only, since a run whose kernels are cached never imports them.
ir, types = Deferred("llvmlite.ir"), Deferred("numba.core.types")
cgutils, extending = Deferred("numba.core.cgutils"), Deferred("numba.extending")
# No reference counting, no check for division by zero, and no entry point for callers in C.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _as_kernel(function: Any) -> Any:
    return numba.njit(nogil=True, **_OPTIONS)(function)


def _as_inline(function: Any) -> Any:
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def _as_intrinsic(typer: Any) -> Any:
    return extending.intrinsic(typer)


def kernel(function: F) -> F:
    """Compile a loop over arrays that the caller owns. It takes arrays, numbers and tuples of them, by position.

    It cannot create or return arrays, which spares it Numba's reference counting.
    """
    return cast(F, Kernel(function, _as_kernel))


def inline(function: F) -> F:
    """Compile a helper that only kernels call."""
    return cast(F, DeferredFunction(function, _as_inline))


def operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Give kernels a machine operation, written as Numba's ``intrinsic`` takes it.

    ``typer`` is given the types of the arguments, and returns a signature and a function that writes the LLVM code.
    """
    return DeferredFunction(typer, _as_intrinsic)


def version_for(function: F, *arguments: Any) -> F:
    """A kernel for exactly the types of these arguments. It checks none, which makes a call far cheaper."""
    return cast(F, cast(Kernel, function).version_for(arguments))


def element_address(
    context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any, *, checked: bool = True
) -> Any:
    """Where element ``arguments[1]`` of the array ``arguments[0]`` is, as a pointer to a ``pointee``."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if checked and context.enable_boundscheck:
        elements = -(-context.get_abi_sizeof(pointee) // (signature.args[0].dtype.bitwidth // 8))
        for index in (arguments[1], builder.add(arguments[1], arguments[1].type(elements - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


def accumulating(lanes: int) -> Callable[..., Any]:
    """The code of an operation that takes spans of ``lanes`` 32-bit floats, each as an array and a start, and a factor.

    It adds to the first span the product of the others and the factor. The arrays are of one type.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, index = ir.VectorType(ir.FloatType(), lanes), ir.IntType(32)
        places = range(0, len(arguments) - 1, 2)
        sums, *spans = (element_address(context, builder, signature, arguments[at:], vector) for at in places)
        one = builder.insert_element(ir.Constant(vector, ir.Undefined), arguments[-1], index(0))
        product = builder.shuffle_vector(one, one, ir.Constant(ir.VectorType(index, lanes), None))
        for span in spans:
            product = builder.fmul(product, builder.load(span, align=4))
        builder.store(builder.fadd(builder.load(sums, align=4), product), sums, align=4)
        return context.get_dummy_value()

    return build


@operation
def load_u64(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes at element ``index`` of a contiguous array. All eight must be inside it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(element_address(context, builder, signature, arguments, ir.IntType(64)), align=1)

    return types.uint64(array, types.int64), build


@operation
def store_u64(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write eight bytes at element ``index`` of a contiguous array. All eight must be inside it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], element_address(context, builder, signature, arguments, ir.IntType(64)), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, types.uint64), build


@operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching element ``index`` of a contiguous array, counted flat. Any index is safe."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = element_address(context, builder, signature, arguments, ir.IntType(8), checked=False)
        i32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # The three constants mean: for reading, into every level of the cache, as data.
        builder.call(function, [address, i32(0), i32(3), i32(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), build


@operation
def trailing_zeros(_: Any, value: Any) -> Any:
    """The number of zero bits below the lowest one of a 64-bit value; 64 for zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), build


@operation
def count_ones(_: Any, value: Any) -> Any:
    """The number of one bits in a 64-bit value."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), build


@operation
def bytes_between(_: Any, text: Any, index: Any, low: Any, high: Any) -> Any:
    """A mask with bit k set where ``low <= text[index + k] <= high``. All 64 bytes must be inside."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)

        def spread(byte: Any) -> Any:
            one = builder.insert_element(ir.Constant(vector, ir.Undefined), byte, ir.IntType(32)(0))
            return builder.shuffle_vector(one, one, ir.Constant(ir.VectorType(ir.IntType(32), 64), None))

        block = builder.load(element_address(context, builder, signature, arguments, vector), align=1)
        # Bytes below `low` wrap round to large values, so one comparison tests both ends.
        above = builder.sub(block, spread(arguments[2]))
        inside = builder.icmp_unsigned("<=", above, spread(builder.sub(arguments[3], arguments[2])))
        return builder.bitcast(inside, ir.IntType(64))

    return types.uint64(text, types.int64, types.uint8, types.uint8), build


@operation
def choose(typing: Any, condition: Any, first: Any, second: Any) -> Any:
    """``first if condition else second``, for a condition that no processor can guess.

    LLVM turns an ordinary one into a branch when it depends on a load, which slows a search several times.
    """
    kind = typing.unify_types(first, second)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(condition, kind, kind), build


@inline
def first_above(values: Array, low: int, high: int, wanted: int) -> int:
    """Among the ascending values from ``low`` up to ``high``, the place of the first above ``wanted``; or ``high``."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] <= wanted else (low, middle)
    return low
