"""The benchmarks' inputs: the reference data, unpacked once into a scratch folder."""

import lzma
import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

SCRATCH = Path(os.environ.get("TALLYGRAM_SCRATCH", Path(tempfile.gettempdir(), "tallygram-benchmarks")))


def data() -> Path:
    if "TALLYGRAM_DATA" not in os.environ:
        sys.exit("Set TALLYGRAM_DATA to the folder of reference data.")
    return Path(os.environ["TALLYGRAM_DATA"])


def prepared(name: str, make: Callable[[Path], object]) -> Path:
    """A file or folder in the scratch folder, which ``make`` writes the first time."""
    path = SCRATCH / name
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            make(Path(folder, name))
            shutil.move(Path(folder, name), path)
    return path


def books() -> Path:
    """A folder of 239 English books: 138 MB, 24 million words."""

    def unpack(folder: Path) -> None:
        for archive in sorted(data().glob("books/books-*.tar.xz")):
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")

    return prepared("books", unpack)


def one_book() -> Path:
    """A folder with a single book, to warm up on."""

    def copy(folder: Path) -> None:
        folder.mkdir()
        shutil.copy(min(books().iterdir()), folder)

    return prepared("one-book", copy)


def unpacked(relative: str) -> Path:
    """One of the reference data's xz files, as plain text."""
    source = data() / relative
    return prepared(source.stem, lambda path: path.write_bytes(lzma.decompress(source.read_bytes())))


def prose(language: str) -> Path:
    """Prose in ru, de, zh or hi."""
    return unpacked(f"books/multilingual/{language}.txt.xz")
