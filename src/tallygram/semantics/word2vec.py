"""Writing vectors in word2vec's text and binary formats."""

import re
from pathlib import Path

import polars as pl

from tallygram.core.arrays import Array
from tallygram.core.errors import InputError
from tallygram.core.files import PathLike, replacing
from tallygram.core.threads import slices

_CHUNK_ROWS = 1 << 14


def write_vectors(words: list[str], vectors: Array, path: PathLike) -> None:
    """Binary if the name ends in ``.bin``. A space ends a word in both formats, so it becomes an underscore."""
    names = [re.sub(r"\s", "_", word) for word in words]
    if len(set(names)) < len(names):
        raise InputError("Some words differ only in spaces and underscores, which this format cannot tell apart.")
    with replacing(path) as file:
        file.write(f"{len(names)} {vectors.shape[1]}\n".encode())
        for rows in slices(len(names), _CHUNK_ROWS):
            if Path(path).suffix.lower() == ".bin":
                pairs = zip(names[rows], vectors[rows].astype("<f4"), strict=True)
                file.write(b"".join(b"%s %s\n" % (name.encode(), vector.tobytes()) for name, vector in pairs))
            else:
                table = pl.DataFrame(vectors[rows], orient="row").insert_column(0, pl.Series("word", names[rows]))
                file.write(table.write_csv(include_header=False, separator=" ", quote_style="never").encode())
