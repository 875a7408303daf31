"""Keeping compiled kernels between runs.

Numba's own cache watches a kernel's file alone, and so runs old code after a helper elsewhere has changed.
Here a file's name is a digest of all that the kernel reaches, so a stale one is never found.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import xxhash
from numba.core import caching, compiler, serialize
from numba.misc.appdirs import AppDirs

from tallygram.core.errors import StorageError
from tallygram.core.files import replacing


def _folders() -> list[Path]:
    """Where kernels may be kept, in order of preference."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "tallygram")]
    own = Path(__file__).parents[1] / "__pycache__" / "kernels"
    return [own, Path(AppDirs("tallygram", appauthor=False).user_cache_dir)]


def _reached(item: Any, seen: set[int]) -> Iterator[str]:
    """Describe a function of ours by its code, and by every helper and constant that it names."""
    item = getattr(item, "py_func", None) or getattr(item, "_defn", item)
    if isinstance(item, FunctionType) and item.__module__.startswith("tallygram."):
        yield item.__qualname__
        if id(item) not in seen:
            seen.add(id(item))
            names = sorted(set(_names(item.__code__)))
            named = [item.__globals__[name] for name in names if name in item.__globals__]
            modules = [vars(m) for m in named if isinstance(m, ModuleType) and m.__name__.startswith("tallygram.")]
            named += [module[name] for module in modules for name in names if name in module]
            closed = [cell.cell_contents for cell in item.__closure__ or ()]
            yield from _reached((item.__code__, item.__defaults__, *named, *closed), seen)
    elif isinstance(item, CodeType):
        yield repr((item.co_code, item.co_names, item.co_varnames))
        yield from _reached(item.co_consts, seen)
    elif isinstance(item, tuple | list):
        yield f"({len(item)}"
        for member in item:
            yield from _reached(member, seen)
    elif isinstance(item, np.ndarray):
        yield repr((item.dtype, item.shape, xxhash.xxh3_128_hexdigest(item.tobytes())))
    elif isinstance(item, ModuleType | FunctionType | type):
        yield repr((item.__name__, getattr(item, "_fields", None)))
    else:
        yield repr(sorted(item) if isinstance(item, frozenset) else str(item) if callable(item) else item)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One file for each kernel and mix of argument types. A damaged file counts as missing, and is written again."""

    def __init__(self, function: Any) -> None:
        self._function = function

    @cached_property
    def _source(self) -> str:
        return "\n".join(_reached(self._function, set()))

    def _name(self, signature: Any, codegen: Any) -> str:
        machine = sys.version, numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        key = repr((self._function.__module__, self._source, [str(kind) for kind in signature], machine))
        return f"{self._function.__name__}-{xxhash.xxh3_128_hexdigest(key.encode())}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for folder in _folders():
            with suppress(OSError):
                stored = (folder / self._name(signature, context.codegen())).read_bytes()
                if stored[:16] == xxhash.xxh3_128_digest(stored[16:]):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(stored[16:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        stored = serialize.dumps(compiled._reduce())
        for folder in _folders():
            with suppress(OSError, StorageError):
                folder.mkdir(parents=True, exist_ok=True)
                with replacing(folder / self._name(signature, compiled.codegen)) as file:
                    file.write(xxhash.xxh3_128_digest(stored) + stored)
                return
