"""Refusing, before any work, to write over a file that the command reads, or to write two things to one file."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tallygram.core.errors import OptionError, TallygramError

WRITTEN = {"output", "plot", "merge", "save", "guesses", "rejected"}
# These may name folders and globs. Any other value counts only if it names a file itself.
_SEARCHED = {"inputs", "reference", "mystery", "train", "against"}
_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def check_outputs(values: Mapping[str, Any], may_replace: Callable[[Path], bool]) -> None:
    """``values`` are the command's arguments and options, by name."""
    outputs = [Path(values[name]).expanduser() for name in sorted(values.keys() & WRITTEN) if values[name]]
    files = [output for output in outputs if output.is_file() or not output.exists()]
    for place, output in enumerate(files):
        if output.resolve() in map(Path.resolve, files[:place]):
            raise OptionError(f"{output} is named for two outputs, and one would be lost; name two files.")
        if (status := _status(output)) and not may_replace(output) and _is_read(status, values):
            raise OptionError(f"{output} is an input too, and would be lost; write to another file.")
    # After `>` the shell has already emptied the file, but after `>>` it can still be saved.
    printed = None if values.get("output") else _status(_STANDARD_OUTPUT)
    if printed and printed.st_size and _is_read(printed, values):
        raise OptionError("The output is added to a file that is an input too, and would spoil it; write to another.")


def _status(file: str | Path | int) -> os.stat_result | None:
    """That of an ordinary file, by its name or its descriptor."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):  # noqa: PTH116
            return status
    return None


def _is_read(output: os.stat_result, values: Mapping[str, Any]) -> bool:
    return any(os.path.samestat(output, status) for status in map(_status, _files_read(values)) if status)


def _files_read(values: Mapping[str, Any]) -> Iterator[str | int]:
    yield _STANDARD_INPUT
    for name in values.keys() - WRITTEN:
        for item in values[name] if isinstance(values[name], list | tuple) else [values[name]]:
            if isinstance(item, str | Path) and item:
                yield from _found(Path(item)) if name in _SEARCHED else [os.path.expanduser(item)]  # noqa: PTH111


def _found(place: Path) -> list[str]:
    from tallygram.reading.files.paths import find_files

    try:
        return [file.path for file in find_files([place], [])]
    except TallygramError:  # Reading it will say what is wrong.
        return []
