"""Keeping each kernel's machine code on disk, so that later runs need not even import Numba.

Importing Numba and readying its compiler takes longer than a small job. So the first call of a kernel with some
argument types looks for a file (named by `cache_keys.py`), and compiles one (`machine_code.py`) only if there is none.
Should that fail, Numba's own dispatcher compiles the kernel, for this run alone.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from tallygram.core.compiling.ahead import claiming
from tallygram.core.compiling.cache_keys import code_key, variant_key
from tallygram.core.compiling.deferred import DeferredFunction, compiler
from tallygram.core.compiling.machine_code import HeldAddressError, compile_kernel, load_kernel
from tallygram.core.compiling.signatures import Signature, numba_types, signature_of
from tallygram.core.errors import StorageError
from tallygram.core.files import replacing
from tallygram.core.progress import COMPILING, notice

_OWN_FOLDER = Path(__file__).parents[2] / "__pycache__" / "kernels"
_CHECKSUM_BYTES = 16
_NO_FOLDER = "Compiling for this run, as no cache can be written; set NUMBA_CACHE_DIR to a folder that can be."


class Kernel(DeferredFunction):
    """A function that runs as machine code, of which there is a version for each mix of argument types."""

    def __init__(self, function: Any, decorate: Callable[[Any], Any]) -> None:
        super().__init__(function, decorate)
        self._versions: dict[Signature, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.version_for(arguments)(*arguments)

    def version_for(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        signature = signature_of(arguments)
        return self._versions.get(signature) or self._versions.setdefault(signature, self._new_version(signature))

    def _new_version(self, signature: Signature) -> Callable[..., Any]:
        try:
            return load_kernel(self.machine_code(signature))
        except HeldAddressError:
            raise
        except Exception:
            # A change in Numba's private parts may raise anything. A fault in the kernel itself is raised again here.
            return self._from_dispatcher(signature)

    def _from_dispatcher(self, signature: Signature) -> Callable[..., Any]:
        with compiler():
            if signature in self._versions:  # Another thread got here first.
                return self._versions[signature]
            # A new dispatcher, since `compile_kernel` may have left unfinished code in the one that it used.
            self._versions[signature] = self.decorate(self.__wrapped__).compile(numba_types(signature))
            _notice_once(
                "Every run has to compile, as the cache does not work with this release of Numba; "
                "upgrade Tallygram, or install an earlier Numba."
            )
            return self._versions[signature]

    def machine_code(self, signature: Signature) -> bytes:
        """From the cache, or else compiled and put there."""
        stem = f"{self.__module__}.{self.__wrapped__.__name__}"
        current = f"{stem}-{code_key(self)}"
        name = f"{current}-{variant_key(signature)}"
        if code := _stored(name):
            return code
        # Other processes can help only by way of the cache.
        with claiming(name) if _can_store() else nullcontext(), compiler():
            if not (code := _stored(name)):  # Another thread or process may have got there first.
                _notice_once(COMPILING if _can_store() else _NO_FOLDER)
                _store(name, code := compile_kernel(self, signature))
        # The other folders may serve several installs, so only our own is cleared of outdated code.
        for outdated in set(_OWN_FOLDER.glob(f"{stem}-*")) - set(_OWN_FOLDER.glob(f"{current}-*")):
            with suppress(OSError):
                outdated.unlink()
        return code


@cache
def _notice_once(message: str) -> None:
    notice(message)


def _folders() -> Iterator[Path]:
    """Where kernels may be kept, in order of preference."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "tallygram")
    else:
        yield _OWN_FOLDER
        from platformdirs import user_cache_path

        yield user_cache_path("tallygram", appauthor=False)


@cache
def _can_store() -> bool:
    """Found by writing, since permissions do not tell of full disks, or of much on Windows."""
    probe = _store(f"probe-{os.getpid()}-{threading.get_ident()}", b"")
    if probe:
        with suppress(OSError):
            probe.unlink()
    return probe is not None


def _stored(name: str) -> bytes | None:
    """A damaged file counts as missing, and is written again."""
    for folder in _folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == xxhash.xxh3_128_digest(code):
                return code
    return None


def _store(name: str, code: bytes) -> Path | None:
    """Write to the first folder that allows it, if any does."""
    for folder in _folders():
        with suppress(OSError, StorageError):
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as file:
                file.write(xxhash.xxh3_128_digest(code) + code)
            return folder / name
    return None
