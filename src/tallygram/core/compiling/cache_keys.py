"""Naming a kernel's file in the cache by hashes of all that its machine code depends on.

Numba's own cache watches only the file that a kernel is in, and so runs old code after a function that it calls from
another file has changed. Here any such change gives a new name, so a stale file is never found. It is bytecode that
is hashed, so rewording a comment or a docstring recompiles nothing.
"""

import os
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

from tallygram.core.compiling.deferred import Deferred, DeferredFunction, llvm
from tallygram.core.compiling.machine_code import compile_kernel, numba_folder
from tallygram.core.compiling.signatures import Signature, normalized


def code_key(kernel: DeferredFunction) -> str:
    """Changes with an edit or an upgrade, after which files with the earlier key are of no use."""
    return _digest(_compiler_key(), *_describe(kernel, set()))


def variant_key(signature: Signature) -> str:
    """Tells apart the files of the same code, for other argument types or another processor."""
    return _digest(_machine(), *_describe(normalized(signature), set()))


def _digest(*parts: str) -> str:
    return xxhash.xxh3_64_hexdigest("\n".join(parts).encode())


@cache
def _compiler_key() -> str:
    # Reading the file is far quicker than asking importlib.metadata for the version.
    numba_version = (numba_folder() / "_version.py").read_text("utf-8")
    return _digest(sys.version, np.__version__, numba_version, *_describe(compile_kernel, set()))


@cache
def _machine() -> str:
    variables = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_") and "CACHE" not in item[0])
    processor = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return repr((processor, llvm.llvm_version_info, variables))


def _describe(item: Any, seen: set[int], docstring: str | None = None) -> Iterator[str]:
    """Strings that change whenever ``item`` does: for a function, its bytecode and everything that it refers to."""
    if isinstance(item, DeferredFunction):
        yield from _describe(item.decorate, seen)
    item = getattr(item, "__wrapped__", item)
    if isinstance(item, FunctionType) and not str(item.__module__).startswith(("numba", "numpy", "llvmlite")):
        yield item.__qualname__
        if id(item) not in seen:
            seen.add(id(item))
            yield from _describe(item.__code__, seen, item.__doc__)
            yield from _describe((item.__defaults__, *_referred_to(item)), seen)
    elif isinstance(item, CodeType):
        yield repr((item.co_code, item.co_names, item.co_varnames))
        yield from _describe([None if constant is docstring else constant for constant in item.co_consts], seen)
    elif isinstance(item, tuple | list):
        yield f"({len(item)}"
        for member in item:
            yield from _describe(member, seen)
    elif isinstance(item, np.ndarray):
        yield repr((item.dtype, item.shape, xxhash.xxh3_128_hexdigest(item.tobytes())))
    elif isinstance(item, ModuleType | Deferred | FunctionType | type):
        yield repr((item.__name__, getattr(item, "_fields", None)))
    else:
        yield repr(sorted(item) if isinstance(item, frozenset) else item)


def _referred_to(function: FunctionType) -> list[Any]:
    """The globals that a function names, what it names inside modules of ours, and the values in its closure."""
    names = sorted(set(_names(function.__code__)))
    named = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(item) for item in named if isinstance(item, ModuleType) and item.__name__.startswith("tallygram.")]
    named += [module[name] for module in modules for name in names if name in module]
    return named + [cell.cell_contents for cell in function.__closure__ or ()]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
