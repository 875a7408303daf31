"""Telling whether paths, folders and globs stand for saved indexes."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tallygram.core.container import is_container
from tallygram.reading.files.paths import find_files, is_hidden

_LONGEST_PATH = 4096


def index_paths(source: Any) -> list[Path]:
    """The saved indexes that a source names. There are none if it names any other file too."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(given, list | tuple) or not given:
        return []
    if given is source and not all(isinstance(item, os.PathLike) for item in given):
        return []
    if not all(map(_holds_only_indexes, given)):
        return []
    return [
        path
        for item in given
        for path in ([Path(item)] if is_container(item) else (Path(file.path) for file in find_files([item], [])))
    ]


def _holds_only_indexes(given: str | os.PathLike[str]) -> bool:
    name = os.fspath(given)
    if len(name) > _LONGEST_PATH or "\n" in name or "\0" in name:
        return False
    name = os.path.expanduser(name)  # noqa: PTH111 (a Path would turn "" into ".")
    matches = [name] if os.path.lexists(name) else glob.iglob(name, recursive=True)  # noqa: PTH207
    # The first file that is anything else settles it, so a folder of texts is not listed twice.
    verdicts = (is_container(path) for match in matches for path in _files(match))
    try:
        return next(verdicts, False) and all(verdicts)
    except OSError:
        return False


def _files(path: str) -> Iterator[str]:
    if not Path(path).is_dir():
        yield path
        return
    with os.scandir(path) as entries:
        for entry in entries:
            if not is_hidden(entry.name):
                yield from _files(entry.path) if entry.is_dir(follow_symlinks=False) else [entry.path]
