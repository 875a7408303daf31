"""Writing vectors in word2vec's text and binary formats."""

import re

import polars as pl

from tallygram.core.arrays import Array
from tallygram.core.errors import InputError
from tallygram.core.files import PathLike, exporting, extension_of
from tallygram.core.threads import slices

_CHUNK_ROWS = 1 << 14


def write_vectors(words: list[str], vectors: Array, path: PathLike) -> None:
    """Binary if the extension is ``bin``. A space ends a word in both formats, so it becomes an underscore."""
    names = [re.sub(r"\s", "_", word) for word in words]
    if len(set(names)) < len(names):
        raise InputError("Some words differ only in spaces and underscores, which this format cannot tell apart.")
    is_binary = extension_of(path) == "bin"
    with exporting(path, "bin" if is_binary else "vec") as file:
        file.write(f"{len(names)} {vectors.shape[1]}\n".encode())
        for rows in slices(len(names), _CHUNK_ROWS):
            if is_binary:
                pairs = zip(names[rows], vectors[rows].astype("<f4"), strict=True)
                file.write(b"".join(b"%s %s\n" % (name.encode(), vector.tobytes()) for name, vector in pairs))
            else:
                table = pl.DataFrame(vectors[rows], orient="row").insert_column(0, pl.Series("word", names[rows]))
                file.write(table.write_csv(include_header=False, separator=" ", quote_style="never").encode())
