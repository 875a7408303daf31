"""Writing Parquet."""

import io
import json
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import polars as pl

from tallygram.core.running.workspace import blaming, local_scratch


class _Watched(io.RawIOBase):
    """A file that remembers its error, such as a full disk, which Polars would hide behind one of its own."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            self._file.write(data)
        except OSError as error:
            self.error = error
            raise
        return len(data)


def write_parquet(table: pl.DataFrame | Iterable[pl.DataFrame], file: BinaryIO, record: Mapping[str, Any]) -> None:
    if isinstance(table, pl.DataFrame):
        _sink(table.lazy(), file, record)
        return
    # Polars cannot append to a Parquet file, so the parts wait on disk and not in memory.
    with local_scratch() as folder:
        paths, schemas = [], []
        for number, part in enumerate(table):
            paths.append(folder / f"{number}.parquet")
            schemas.append(part.schema)
            part.write_parquet(buffer := io.BytesIO(), compression="lz4")
            with blaming(folder.parent):
                paths[-1].write_bytes(buffer.getbuffer())
        if all(schema == schemas[0] for schema in schemas):
            whole = pl.scan_parquet(paths, glob=False)
        else:
            whole = pl.concat([pl.scan_parquet(path, glob=False) for path in paths], how="diagonal_relaxed")
        _sink(whole, file, record)


def _sink(table: pl.LazyFrame, file: BinaryIO, record: Mapping[str, Any]) -> None:
    watched: Any = _Watched(file)
    try:
        table.sink_parquet(watched, metadata={"tallygram": json.dumps(record)})
    finally:
        if watched.error:
            raise watched.error
