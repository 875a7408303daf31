"""Stand-ins that put off importing Numba until something has to be compiled."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, update_wrapper
from importlib import import_module
from types import FunctionType
from typing import Any


class Deferred:
    """A module that is imported when something in it is first used."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


numba, llvm, registry = Deferred("numba"), Deferred("llvmlite.binding"), Deferred("numba.core.registry")
_compiling = threading.RLock()


class DeferredFunction:
    """A function that gets its Numba decorator, ``decorate``, only when a kernel that calls it is compiled."""

    __wrapped__: FunctionType

    def __init__(self, function: Any, decorate: Callable[[Any], Any]) -> None:
        update_wrapper(self, function)
        self.decorate = decorate
        self.decorated = cache(lambda: decorate(function))

    def __call__(self, *arguments: Any) -> Any:
        return self.__wrapped__(*arguments)

    def __reduce__(self) -> str:
        """Pickle by name, as a plain function does."""
        return self.__wrapped__.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this of any object that a kernel names, and so takes us for the decorated function."""
        context, decorated = registry.cpu_target.typing_context, self.decorated()
        context.refresh()
        return context.resolve_value_type(decorated)


@contextmanager
def compiler() -> Iterator[None]:
    """Give one thread at a time Numba's compiler, switched on.

    People set NUMBA_DISABLE_JIT to debug their own functions. Ours use machine operations that cannot run as Python,
    so the setting is lifted for the block alone.
    """
    with _compiling:
        was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = was_disabled
