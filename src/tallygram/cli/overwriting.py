"""Refusing, before any work, to write over a file that the command reads."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tallygram.core.errors import OptionError, TallygramError

WRITTEN = {"output", "plot", "merge", "save", "guesses", "rejected"}
# These may name folders and globs. Any other value counts only if it names a file itself.
_SEARCHED = {"inputs", "reference", "mystery", "train", "against"}


def check_outputs(values: Mapping[str, Any], may_replace: Callable[[Path], bool]) -> None:
    """``values`` are the command's arguments and options, by name."""
    written = (Path(values[name]).expanduser() for name in values.keys() & WRITTEN if values[name])
    for output in filter(os.path.isfile, written):
        if not may_replace(output) and any(map(output.samefile, _files_read(values))):
            raise OptionError(f"{output} is an input too, and would be lost; write to another file.")


def _files_read(values: Mapping[str, Any]) -> Iterator[str | Path]:
    for name in values.keys() - WRITTEN:
        for item in values[name] if isinstance(values[name], list) else [values[name]]:
            if isinstance(item, str | Path) and item:
                named = _found(Path(item)) if name in _SEARCHED else [os.path.expanduser(item)]  # noqa: PTH111
                yield from filter(os.path.isfile, named)


def _found(place: Path) -> list[Any]:
    from tallygram.reading.files.paths import find_files

    try:
        return [file.path for file in find_files([place], [])]
    except TallygramError:  # Reading it will say what is wrong.
        return []
