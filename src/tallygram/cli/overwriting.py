"""Refusing, before any work, an output that has nowhere to go, or that would replace an input or another output."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tallygram.core.errors import OptionError, StorageError, TallygramError
from tallygram.core.files import check_not_folder
from tallygram.core.options import Parameter, Takes

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def check_outputs(
    declared: Sequence[Parameter], values: Mapping[str, Any], may_replace: Callable[[Path], bool]
) -> None:
    """``values`` are what the user typed for the ``declared`` options, by name."""
    written = [(values[one.name], one.option.or_folder) for one in declared if one.option.takes is Takes.OUTPUT]
    outputs = [_writable(name, or_folder) for name, or_folder in written if name is not None]

    def is_read(output: os.stat_result) -> bool:
        statuses = map(_status, _files_read(declared, values))
        return any(os.path.samestat(output, status) for status in statuses if status)

    files = [output for output in outputs if output.is_file() or not output.exists()]
    for place, output in enumerate(files):
        if output.resolve() in map(Path.resolve, files[:place]):
            raise OptionError(f"{output} is named for two outputs, and one would be lost; name two files.")
        if (status := _status(output)) and not may_replace(output) and is_read(status):
            raise OptionError(f"{output} is an input too, and would be lost; write to another file.")
    # After `>` the shell has already emptied the file, but after `>>` it can still be saved.
    printed = None if values.get("output") else _status(_STANDARD_OUTPUT)
    if printed and printed.st_size and is_read(printed):
        raise OptionError("The output is added to a file that is an input too, and would spoil it; write to another.")


def _writable(name: str, or_folder: bool) -> Path:
    if not (name and or_folder):
        check_not_folder(name)
    if not (path := Path(name).expanduser()).parent.is_dir():
        raise StorageError(f"Cannot write {name}: there is no folder {Path(name).parent}; make it first.")
    return path


def _status(file: str | Path | int) -> os.stat_result | None:
    """That of an ordinary file, by its name or its descriptor."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):  # noqa: PTH116
            return status
    return None


def _files_read(declared: Sequence[Parameter], values: Mapping[str, Any]) -> Iterator[str | int]:
    """An input may be a folder or a glob. Any other text counts too, since --stopwords, say, may name a file."""
    yield _STANDARD_INPUT
    for parameter in declared:
        value, takes = values[parameter.name], parameter.option.takes
        for item in value if parameter.option.repeated else [value]:
            if isinstance(item, str) and item and takes is not Takes.OUTPUT:
                yield from _found(Path(item)) if takes is Takes.INPUT else [os.path.expanduser(item)]  # noqa: PTH111


def _found(place: Path) -> list[str]:
    from tallygram.reading.files.paths import find_files

    try:
        return [file.path for file in find_files([place], [])]
    except TallygramError:  # Reading it will say what is wrong.
        return []
