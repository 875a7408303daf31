"""Compiling kernels to machine code once, and running that code later without Numba.

Importing Numba and readying its compiler takes longer than a small job, and a cached kernel needs neither.
Its own cache also watches a kernel's file alone, and so runs old code after a helper elsewhere has changed.
Here a file's name is a digest of all that the kernel reaches, so a stale one is never found.

This is the one file that uses Numba's private parts.
"""

import ctypes
import gc
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, update_wrapper
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

from tallygram.core.compiling.ahead import turn_at
from tallygram.core.errors import StorageError
from tallygram.core.files import replacing
from tallygram.core.progress import COMPILING, notice

_C_ORDER, _FORTRAN_ORDER, _ALIGNED, _WRITABLE = 0x1, 0x2, 0x100, 0x400
_FLAGS = _C_ORDER | _FORTRAN_ORDER | _ALIGNED | _WRITABLE
_OWN_FOLDER = Path(__file__).parents[2] / "__pycache__" / "kernels"
_loading, _unsaid = threading.Lock(), threading.Lock()


class Deferred:
    """A module that is imported when something in it is first used."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


numba, llvm = Deferred("numba"), Deferred("llvmlite.binding")


class Helper:
    """A function that Numba sees only when it compiles a kernel that calls it."""

    __wrapped__: FunctionType

    def __init__(self, function: Any, decorate: Callable[[Any], Any]) -> None:
        update_wrapper(self, function)
        self._for_numba = cache(lambda: decorate(function))

    def __call__(self, *arguments: Any) -> Any:
        return self.__wrapped__(*arguments)

    def __reduce__(self) -> str:
        return self.__wrapped__.__qualname__

    @property
    def _numba_type_(self) -> Any:
        context, made = import_module("numba.core.registry").cpu_target.typing_context, self._for_numba()
        context.refresh()
        return context.resolve_value_type(made)


class Kernel(Helper):
    """A function that runs as machine code, of which there is a version for each mix of argument types."""

    def __init__(self, function: Any, decorate: Callable[[Any], Any]) -> None:
        super().__init__(function, decorate)
        self._versions: dict[tuple[Any, ...], Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.version_for(arguments)(*arguments)

    def version_for(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        kinds = _kinds(arguments)
        return self._versions.get(kinds) or self._versions.setdefault(kinds, _loaded(self.machine_code(kinds)))

    def machine_code(self, kinds: tuple[Any, ...]) -> bytes:
        stem = f"{self.__module__}.{self.__wrapped__.__name__}"
        source, use = _digest(_setting(), *_reached(self, set())), _digest(_machine(), *_reached(_plain(kinds), set()))
        name = f"{stem}-{source}-{use}"
        if code := _stored(name):
            return code
        with turn_at(name), import_module("numba.core.compiler_lock").global_compiler_lock:
            if not (code := _stored(name)):  # Another thread, or a helper, may have got there first.
                if _unsaid.acquire(blocking=False):
                    notice(COMPILING)
                _store(name, code := _compiled(self, kinds))
        for outdated in set(_OWN_FOLDER.glob(f"{stem}-*")) - set(_OWN_FOLDER.glob(f"{stem}-{source}-*")):
            with suppress(OSError):
                outdated.unlink()
        return code


def _kinds(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """All that decides which version these arguments need."""
    return tuple(
        [
            (value.dtype, value.ndim, value.flags.num & _FLAGS) if isinstance(value, np.ndarray)
            else (type(value), *_kinds(value)) if isinstance(value, tuple)
            else type(value)
            for value in values
        ]
    )  # fmt: skip


def _plain(kind: Any) -> Any:
    """Kinds that Numba does not tell apart are made one, so that they are compiled once."""
    if isinstance(kind, type):
        return {np.int64: int, np.float64: float, np.bool_: bool}.get(kind, kind)
    if kind and isinstance(kind[0], np.dtype):
        return *kind[:2], kind[2] & ~_FORTRAN_ORDER if kind[2] & _C_ORDER else kind[2]
    return tuple(map(_plain, kind))


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, type):
        return numba.typeof(kind())
    if isinstance(kind[0], type):
        return numba.types.BaseTuple.from_types(list(map(_numba_type, kind[1:])), kind[0])
    dtype, dimensions, flags = kind
    order = "C" if flags & _C_ORDER else "F" if flags & _FORTRAN_ORDER else "A"
    return numba.types.Array(
        numba.from_dtype(dtype), dimensions, order, not flags & _WRITABLE, None, bool(flags & _ALIGNED)
    )


def _digest(*parts: str) -> str:
    return xxhash.xxh3_64_hexdigest("\n".join(parts).encode())


def _reached(item: Any, seen: set[int]) -> Iterator[str]:
    """Describe a function of ours by its code, and by every helper and constant that it names."""
    if isinstance(item, Helper):
        yield type(item).__name__
    item = getattr(item, "__wrapped__", item)
    if isinstance(item, FunctionType) and not str(item.__module__).startswith(("numba", "numpy", "llvmlite")):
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
    elif isinstance(item, ModuleType | Deferred | FunctionType | type):
        yield repr((item.__name__, getattr(item, "_fields", None)))
    else:
        yield repr(sorted(item) if isinstance(item, frozenset) else item)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _numba_folder() -> Path:
    return Path(str(getattr(find_spec("numba"), "origin", ""))).parent


@cache
def _setting() -> str:
    """What an upgrade may change in every kernel."""
    files = Path(__file__), Path(__file__).with_name("kernels.py"), _numba_folder() / "_version.py"
    return _digest(sys.version, np.__version__, *(file.read_text("utf-8") for file in files))


@cache
def _machine() -> str:
    variables = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_") and "CACHE" not in item[0])
    processor = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return repr((processor, llvm.llvm_version_info, variables))


def _folders() -> Iterator[Path]:
    """Where kernels may be kept, in order of preference."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "tallygram")
    else:
        yield _OWN_FOLDER
        yield import_module("platformdirs").user_cache_path("tallygram", appauthor=False)


def _stored(name: str) -> bytes | None:
    """A damaged file counts as missing, and is written again."""
    for folder in _folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            if stored[:16] == xxhash.xxh3_128_digest(stored[16:]):
                return stored[16:]
    return None


def _store(name: str, code: bytes) -> None:
    for folder in _folders():
        with suppress(OSError, StorageError):
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as file:
                file.write(xxhash.xxh3_128_digest(code) + code)
            return


@contextmanager
def _linking_only() -> Iterator[Any]:
    """Numba optimises every helper and turns it into machine code, which a kernel that inlines it never runs."""
    context = import_module("numba.core.registry").cpu_target.target_context
    codegen, was_collecting = context.codegen(), gc.isenabled()

    class Unfinished(codegen._library_class):  # type: ignore[misc, name-defined]
        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = codegen._data_layout

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

    codegen._library_class, codegen.set_env = Unfinished, lambda name, environment: None
    gc.disable()
    try:
        yield context
    finally:
        del codegen._library_class, codegen.set_env
        if was_collecting:
            gc.enable()


def _compiled(kernel: Kernel, kinds: tuple[Any, ...]) -> bytes:
    """A line that names the entry point and what it needs, and then an object file."""
    dispatcher, types = kernel._for_numba(), tuple(map(_numba_type, kinds))
    with _linking_only() as context:
        dispatcher.compile(types)
    result, codegen = dispatcher.overloads[types], context.codegen()
    module = result.library._final_module.clone()
    entry, environment = result.fndesc.llvm_cpython_wrapper_name, context.get_env_name(result.fndesc)
    for item in (*module.functions, *module.global_variables):
        if not item.is_declaration and item.name not in (entry, environment):
            item.linkage = "internal"
    passes, builder = codegen._module_pass_manager()
    passes.run(module, builder)
    if any(variable.name.startswith("numba.dynamic") for variable in module.global_variables):
        raise TypeError(f"{kernel.__wrapped__.__name__} holds an address; pass large arrays as arguments")
    needed = [item.name for item in (*module.functions, *module.global_variables) if item.is_declaration]
    names = entry, environment, [name for name in needed if not name.startswith("llvm.")]
    return json.dumps(names).encode() + b"\n" + bytes(codegen._tm.emit_object(module))


@cache
def _runtime() -> Any:
    """Numba's two small C modules, without the package. Returns the one that makes Python functions."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.add_symbol("_Py_NoneStruct", id(None))
    for name in ("numba._helperlib", "numba._dynfunc"):
        spec: Any = PathFinder.find_spec(name, [str(_numba_folder())])
        module = sys.modules.get(name) or module_from_spec(spec)
        for helper, address in module.c_helpers.items():
            llvm.add_symbol(f"numba_{helper}", address)
    return module


def _loaded(code: bytes) -> Callable[..., Any]:
    line, _, machine_code = code.partition(b"\n")
    entry, environment_name, needed = json.loads(line)
    with _loading:
        functions = _runtime()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine()
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        if not all(map(llvm.address_of_symbol, needed)):
            # Some platforms lack functions that only Numba itself supplies.
            import_module("numba.core.registry").cpu_target.target_context.refresh()
        engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
        engine.finalize_object()
        environment = functions.Environment({})
        ctypes.c_void_p.from_address(engine.get_global_value_address(environment_name)).value = id(environment)
        address = engine.get_function_address(entry)
    made: Callable[..., Any] = functions.make_function(sys.modules[__name__], entry, "", address, environment, engine)
    return made
