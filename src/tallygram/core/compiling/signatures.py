"""Describing the types of a kernel's arguments without Numba, whose own descriptions need it imported.

The "kind" of a number is its class; of an array, its dtype, number of axes and flags; and of a tuple, its class
followed by the kinds of its members. A signature is the kinds of all the arguments.
"""

from typing import Any

import numpy as np

from tallygram.core.compiling.deferred import numba

Signature = tuple[Any, ...]
# The bits of ``array.flags.num`` that change the code which Numba makes.
_C_ORDER, _FORTRAN_ORDER, _ALIGNED, _WRITABLE = 0x1, 0x2, 0x100, 0x400
_FLAGS = _C_ORDER | _FORTRAN_ORDER | _ALIGNED | _WRITABLE


def signature_of(values: tuple[Any, ...]) -> Signature:
    """This runs at every call of a kernel, so it is one expression with no call for each argument."""
    return tuple(
        [
            (value.dtype, value.ndim, value.flags.num & _FLAGS) if isinstance(value, np.ndarray)
            else (type(value), *signature_of(value)) if isinstance(value, tuple)
            else type(value)
            for value in values
        ]
    )  # fmt: skip


def normalized(kind: Any) -> Any:
    """Make one of the kinds that Numba does not tell apart, such as int and np.int64, so that they share their code."""
    if isinstance(kind, type):
        return {np.int64: int, np.float64: float, np.bool_: bool}.get(kind, kind)
    if kind and isinstance(kind[0], np.dtype):
        dtype, dimensions, flags = kind
        return dtype, dimensions, flags & ~_FORTRAN_ORDER if flags & _C_ORDER else flags
    return tuple(map(normalized, kind))


def numba_types(signature: Signature) -> tuple[Any, ...]:
    return tuple(map(_numba_type, signature))


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, type):
        return numba.typeof(kind())
    if isinstance(kind[0], type):
        return numba.types.BaseTuple.from_types(numba_types(kind[1:]), kind[0])
    dtype, dimensions, flags = kind
    order = "C" if flags & _C_ORDER else "F" if flags & _FORTRAN_ORDER else "A"
    return numba.types.Array(
        numba.from_dtype(dtype), dimensions, order, readonly=not flags & _WRITABLE, aligned=bool(flags & _ALIGNED)
    )
