"""A folder that gets a shard for each input file, and the log by which a stopped run goes on.

A shard counts as finished only if all that it was made from is as it was: the options, the files that they name, the
input, and the shard itself. Files are compared by size and time of change.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tallygram import __version__
from tallygram.core.errors import OptionError, StorageError, TallygramError, first_line, listing
from tallygram.core.files import COMPRESSIONS, OWN_PREFIX, PathLike
from tallygram.core.progress import notice
from tallygram.export.tables import named_format
from tallygram.filtering.destinations import STANDARD_OUTPUT, Destination
from tallygram.reading.files.kinds import TABLES, format_by_name, is_archive_name, split_name
from tallygram.reading.files.paths import STANDARD_INPUT, File, find_files

LOG_NAME = f"{OWN_PREFIX}filter"
_NAMING_FILES = {"identifier", "lm", "classifier", "against", "meta", "inputs"}


class Counts(NamedTuple):
    kept: int
    dropped: Counter[str]


def names_folder(path: PathLike, source: Any) -> bool:
    """Whether it is a folder, ends in a slash, or is a new name with no extension for what comes from a folder."""
    name, place = os.fspath(path), Path(path).expanduser()
    # A folder that is named like a table is more likely a slip, and is refused as the name of a file.
    if name in {"", STANDARD_OUTPUT} or named_format(place):
        return False
    is_new = not (place.suffix or place.exists())
    return place.is_dir() or name.endswith(("/", os.sep)) or (is_new and bool(_folders_of(source)))


def _folders_of(source: Any) -> list[Path]:
    """In a list, only paths name files; strings are documents."""
    given = [item for item in source if isinstance(item, os.PathLike)] if isinstance(source, list) else [source]
    return [Path(item).resolve() for item in given if isinstance(item, str | os.PathLike) and os.path.isdir(item)]  # noqa: PTH112


def check_outside(folder: PathLike, source: Any) -> None:
    """Shards within the input would be read with it next time, so a stopped run could not go on."""
    if any(own in Path(folder).expanduser().resolve().parents for own in _folders_of(source)):
        raise OptionError(f"The folder {folder} lies within the input; write the shards to one outside it.")


def shards_in(folder: PathLike, files: Sequence[File], format: str | None, *, as_text: bool) -> list[Destination]:
    """Where each file's records go. A table keeps its name, as may text ``as_text``; the rest is JSON Lines."""
    if not files or any(file.path == STANDARD_INPUT for file in files):
        raise OptionError(
            f"Cannot write {folder}: it names a folder, which only files can fill; add the name of a file."
        )
    if any(Path(file.path).resolve().is_relative_to(Path(folder).expanduser().resolve()) for file in files):
        raise OptionError(f"The folder {folder} holds the input; write the shards to one outside it.")
    shards: dict[str, Destination] = {}
    for file in files:
        name, own = file.name, format_by_name(file.name)
        keeps_name = (own in TABLES or (own == "txt" and as_text)) and not is_archive_name(name)
        wanted = format or (None if keeps_name else "jsonl")
        if wanted not in {None, own} or is_archive_name(name):
            suffix = Path(name).suffix
            is_compressed = suffix.lower() in COMPRESSIONS and wanted not in {"parquet", "xlsx"}
            name = f"{split_name(name)[0]}.{wanted}{suffix * is_compressed}"
        if name in shards:
            raise OptionError(f"Two input files would both go to {Path(folder, name)}; rename one, or write one file.")
        path = Path(folder, name).expanduser()
        shards[name] = Destination.of(path, wanted) if wanted or own in {"parquet", "xlsx"} else Destination(path, None)
    return list(shards.values())


def notice_strays(folder: PathLike, written: Collection[Path]) -> None:
    """Whoever reads the folder would take them for part of this run."""
    own = {os.path.abspath(path) for path in written}  # noqa: PTH100 (as `find_files` names them)
    if strays := [file.name for file in find_files([folder], []) if file.path not in own]:
        notice(f"{folder} also holds files that are not from this run: {listing(strays)}.")


class Log:
    """A line for each finished shard, in the folder of the kept records."""

    def __init__(self, folder: PathLike, options: Mapping[str, Any]) -> None:
        self._path = Path(folder, LOG_NAME).expanduser()
        described = {name: _described(value, name in _NAMING_FILES) for name, value in options.items()}
        self._recipe = json.dumps([__version__, described], sort_keys=True)
        self._finished: dict[str, Counts] = {}
        with suppress(FileNotFoundError):
            for line in self._path.read_bytes().splitlines():
                # A run may have been stopped in the middle of a line.
                with suppress(ValueError, TypeError):
                    stamp, kept, dropped = json.loads(line)
                    self._finished[stamp] = Counts(kept, Counter(dropped))

    def finished(self, file: File, shards: Sequence[Path]) -> Counts | None:
        return self._finished.get(self._stamp(file, shards))

    def clear(self, shards: Sequence[Path]) -> None:
        """Make way for shards that are to be written, so that a stopped run leaves no mixture of old and new."""
        for shard in shards:
            try:
                shard.parent.mkdir(parents=True, exist_ok=True)
                if self._finished:
                    shard.unlink(missing_ok=True)
            except OSError as error:
                raise StorageError(f"Cannot write {shard}: {first_line(error)}; choose another place.") from error

    def add(self, file: File, shards: Sequence[Path], counts: Counts) -> None:
        with self._path.open("a", encoding="utf-8") as log:
            log.write("\n" + json.dumps([self._stamp(file, shards), *counts]))

    def _stamp(self, file: File, shards: Sequence[Path]) -> str:
        state = [self._recipe, file.name, *map(_state, [Path(file.path), *shards])]
        return hashlib.sha256(json.dumps(state).encode()).hexdigest()


def _state(path: PathLike) -> object:
    """A pipe, or a file that is missing, never has the same one twice."""
    if not Path(path).is_file():
        return os.urandom(16).hex()
    status = Path(path).stat()
    return status.st_size, status.st_mtime_ns


def _described(value: Any, may_name_files: bool) -> Any:
    """An option's value as JSON, with the state of the files that it names. An object is never the same twice."""
    if isinstance(value, Mapping | list | tuple):
        return [_described(item, may_name_files) for item in (value.items() if isinstance(value, Mapping) else value)]
    if may_name_files and isinstance(value, str | os.PathLike):
        with suppress(TallygramError, ValueError):
            return [(file.path, _state(file.path)) for file in find_files([value], [])]
    return value if value is None or isinstance(value, str | int | float) else os.urandom(16).hex()
