"""Compiling a kernel to an object file, and turning that file into a Python function without importing Numba.

To compile, Numba translates the kernel and all that it calls into one LLVM module, which we optimise once and emit.
To load, LLVM links the object file into this process, against the C helpers that come with Numba.

Both stand on Numba's private parts. If a release changes those, `kernel_cache.py` does without this file.
"""

import ctypes
import gc
import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

from tallygram.core.compiling.deferred import Deferred, DeferredFunction, llvm, registry
from tallygram.core.compiling.signatures import Signature, numba_types

_compiler_lock = Deferred("numba.core.compiler_lock")
_loading = threading.Lock()


class HeldAddressError(TypeError):
    """A mistake in a kernel: it names a large global array, whose address would be wrong in any other process."""


@cache
def numba_folder() -> Path:
    return Path(str(getattr(find_spec("numba"), "origin", ""))).parent


def compile_kernel(kernel: DeferredFunction, signature: Signature) -> bytes:
    """A line of JSON with the symbols that `load_kernel` needs, and then an object file."""
    with _compiler_lock.global_compiler_lock:
        dispatcher, types = kernel.decorated(), numba_types(signature)
        context = registry.cpu_target.target_context
        codegen = context.codegen()
        with _translating_only(codegen):
            dispatcher.compile(types)
        result = dispatcher.overloads[types]
        module = result.library._final_module.clone()
        entry, environment = result.fndesc.llvm_cpython_wrapper_name, context.get_env_name(result.fndesc)
        # LLVM may inline and then drop whatever is marked internal.
        for item in (*module.functions, *module.global_variables):
            if not item.is_declaration and item.name not in (entry, environment):
                item.linkage = "internal"
        passes, builder = codegen._module_pass_manager()
        passes.run(module, builder)
        if any(variable.name.startswith("numba.dynamic") for variable in module.global_variables):
            raise HeldAddressError(f"{kernel.__wrapped__.__name__} holds an address; pass large arrays as arguments")
        undefined = [item.name for item in (*module.functions, *module.global_variables) if item.is_declaration]
        symbols = entry, environment, [name for name in undefined if not name.startswith("llvm.")]
        return json.dumps(symbols).encode() + b"\n" + bytes(codegen._tm.emit_object(module))


@contextmanager
def _translating_only(codegen: Any) -> Iterator[None]:
    """Stop Numba at LLVM's unoptimised code.

    Left alone, it optimises and emits each function that a kernel calls, though only the inlined copy ever runs.
    """
    was_collecting = gc.isenabled()

    class Unfinished(codegen._library_class):  # type: ignore[misc]
        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = codegen._data_layout

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

    codegen._library_class, codegen.set_env = Unfinished, lambda name, environment: None
    # The compiler makes a great many objects, which the garbage collector would scan again and again.
    gc.disable()
    try:
        yield
    finally:
        del codegen._library_class, codegen.set_env
        if was_collecting:
            gc.enable()


def load_kernel(code: bytes) -> Callable[..., Any]:
    """The function that `compile_kernel` made. It does not check the types of its arguments."""
    line, _, object_file = code.partition(b"\n")
    entry, environment_name, undefined = json.loads(line)
    with _loading:
        dynfunc = _load_runtime()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine()
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        if not all(map(llvm.address_of_symbol, undefined)):
            # Some platforms lack functions that only Numba itself supplies.
            registry.cpu_target.target_context.refresh()
        engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
        engine.finalize_object()
        # Numba's entry point refuses to run until this variable points to an Environment, even an empty one.
        environment = dynfunc.Environment({})
        ctypes.c_void_p.from_address(engine.get_global_value_address(environment_name)).value = id(environment)
        address = engine.get_function_address(entry)
    made: Callable[..., Any] = dynfunc.make_function(sys.modules[__name__], entry, "", address, environment, engine)
    return made


@cache
def _load_runtime() -> Any:
    """Show LLVM the functions in Numba's two small C modules, without importing the package. Returns ``_dynfunc``."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.add_symbol("_Py_NoneStruct", id(None))
    for name in ("numba._helperlib", "numba._dynfunc"):
        spec: Any = PathFinder.find_spec(name, [str(numba_folder())])
        module = sys.modules.get(name) or module_from_spec(spec)
        for helper, address in module.c_helpers.items():
            llvm.add_symbol(f"numba_{helper}", address)
    return module
