"""Finding the files that paths, folders and globs stand for, and naming them."""

import glob
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from tallygram.core.errors import InputError
from tallygram.core.files import OWN_PREFIX, PathLike
from tallygram.reading.files.decoding import unreadable

STANDARD_INPUT = "-"
# The last four are left by Spark and Hadoop.
_SYSTEM_NAMES = {"__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS", "_temporary", "_metadata", "_common_metadata"}


class File(NamedTuple):
    path: str
    name: str
    """The path below the folder that all the files share."""
    size: int
    listed: bool
    """Whether the user named this very file, so that it may not be skipped."""


listings: ContextVar[dict[tuple[str, ...], list[File]]] = ContextVar("listings")
"""Where `find_files` notes what it found for some paths, so that a result can say which files it was made from."""


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that a system or an office program keeps for itself."""
    return name.startswith((".", "~$", "_committed_", "_started_")) or name in _SYSTEM_NAMES


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Sorts "2.txt" before "10.txt"."""
    parts = re.split(r"([0-9]+)", unicodedata.normalize("NFC", name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _walk(folder: str, skipped: list[str], seen: set[str]) -> Iterator[tuple[str, int]]:
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    with os.scandir(folder) as entries:
        ordered = sorted(entries, key=lambda entry: natural_order(entry.name))
    for entry in ordered:
        if entry.name.startswith(OWN_PREFIX):
            continue
        if is_hidden(entry.name):
            skipped.append(entry.name)
        elif entry.is_dir():
            yield from _walk(entry.path, skipped, seen)
        elif entry.is_file():
            yield entry.path, entry.stat().st_size
        else:
            skipped.append(entry.name)


def find_files(paths: Sequence[PathLike], skipped: list[str]) -> list[File]:
    """List each file once, in the order given. Hidden ones are added to ``skipped``."""
    found: dict[str, tuple[int, bool]] = {}
    folders: list[str] = []
    seen: set[str] = set()
    for given in (os.fspath(path) for path in paths):
        if given == STANDARD_INPUT:
            found[given] = (0, True)
            continue
        expanded = os.path.expanduser(given)  # noqa: PTH111 (a Path would turn "" into ".")
        listed = os.path.lexists(expanded)
        matches = [expanded] if listed else sorted(glob.glob(expanded, recursive=True), key=natural_order)  # noqa: PTH207
        if not matches:
            raise InputError(f"No file or folder matches {given!r}; check the name.")
        try:
            for match in (Path(os.path.abspath(match)) for match in matches):  # noqa: PTH100 (links keep their names)
                if match.is_dir():
                    folders.append(str(match))
                    for path, size in _walk(str(match), skipped, seen):
                        found.setdefault(path, (size, False))
                elif not listed and len(matches) > 1 and is_hidden(match.name):
                    skipped.append(match.name)
                else:
                    folders.append(str(match.parent))
                    found[str(match)] = (match.stat().st_size, listed)
        except OSError as error:
            raise unreadable(error.filename or given, error) from error
    shared = shared_length(folders)
    files = [
        File(path, "stdin" if path == STANDARD_INPUT else printable(path[shared:]), size, listed)
        for path, (size, listed) in found.items()
    ]
    listings.get({})[tuple(os.fspath(path) for path in paths)] = files
    return files


def shared_length(folders: Sequence[str]) -> int:
    """How many characters the folder that holds all of these takes, with its slash. Two drives share none."""
    try:
        return len(os.path.commonpath(folders).rstrip(os.sep)) + 1
    except ValueError:
        return 0


def printable(name: str) -> str:
    """A file name as valid, composed text with forward slashes, whatever bytes the file system holds."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode()).replace(os.sep, "/")
