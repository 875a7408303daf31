"""Writing a file so that a failed run leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tallygram.core.errors import StorageError, first_line

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the name ``path`` only once the block has ended well."""
    given = Path(path).expanduser()
    try:
        if given.exists() and not given.is_file():
            # A device or a pipe cannot be replaced, and a folder refuses to open.
            with given.open("wb") as file:
                yield file
            return
        target = given.resolve()
        temporary = target.with_name(f".tallygram-{secrets.token_hex(6)}.tmp")
        try:
            with temporary.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {given}: {first_line(error)}; free or choose another place.") from error
