"""A local folder for the writers that cannot stream."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tallygram.core.running.budget import current
from tallygram.core.running.workspace import unusable


@contextmanager
def local_scratch() -> Iterator[Path]:
    """Inside the scratch folder, unless that is remote."""
    given = current().scratch
    parent = Path(given).expanduser() if given and "://" not in given else Path(tempfile.gettempdir())
    with blaming(parent):
        folder = tempfile.TemporaryDirectory(prefix="tallygram-", dir=parent, ignore_cleanup_errors=True)
    with folder:
        yield Path(folder.name)


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """So that a full scratch folder is not taken for a full disk under the output."""
    try:
        yield
    except OSError as error:
        raise unusable(str(folder), error) from error
