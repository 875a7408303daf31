"""A word space as a file: in the shared container, or in word2vec's text and binary formats."""

import re
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import polars as pl

from tallygram.core import container
from tallygram.core.arrays import Array
from tallygram.core.errors import InputError
from tallygram.core.files import PathLike, exporting, extension_of
from tallygram.core.running.threads import slices
from tallygram.core.strings import Strings
from tallygram.counts.rows import RowCounts
from tallygram.semantics.contexts import Contexts
from tallygram.semantics.options import KIND, MOST_DIMENSIONS, Recipe
from tallygram.semantics.word_lookup import WordLookup
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary

VERSION = 2
_CHUNK_ROWS = 1 << 14


def save_space(path: PathLike, lookup: WordLookup, contexts: Contexts, vectors: Array | None) -> None:
    names, counts = contexts
    arrays: dict[str, Array | Strings] = {
        "vocabulary": lookup.seen.strings,
        "frequencies": lookup.counts,
        "words": lookup.kept,
        "contexts": names,
        "offsets": counts.offsets,
        "columns": counts.columns,
        "counts": counts.counts,
    }
    settings = {"tokens": lookup.settings.to_json(), "space": asdict(lookup.recipe)}
    container.save(path, KIND, VERSION, settings, arrays | ({} if vectors is None else {"vectors": vectors}))


def open_space(path: PathLike) -> tuple[WordLookup, Callable[[], Contexts], Array | None]:
    """The counts are most of the file and few queries need them, so they are checked when first used."""
    file = container.load(path, KIND, VERSION)
    seen, frequencies, kept = (
        Vocabulary.stored(file),
        file.array("frequencies", np.int64),
        file.array("words", np.int64),
    )
    file.check(len(frequencies) == len(seen) and frequencies.min(initial=0) >= 0, "its words disagree")
    file.check(len(kept) and 0 <= kept.min() <= kept.max() < len(seen), "a word is not in its vocabulary")
    with file.parsing():
        recipe = Recipe(**file.settings["space"])
        lookup = WordLookup(seen, frequencies, kept, TokenSettings.from_json(file.settings["tokens"]), recipe)
    vectors = file.array("vectors", np.float32, 2) if "vectors" in file else None
    if vectors is not None:
        file.check(len(vectors) == len(kept) and 0 < vectors.shape[1] <= MOST_DIMENSIONS, "its vectors are misshapen")
        file.check(-1.001 < vectors.min() <= vectors.max() < 1.001, "its vectors are too long")

    def contexts() -> Contexts:
        names, columns, counts = file.strings("contexts"), file.array("columns", np.int32), file.array("counts", "f4")
        offsets = file.offsets("offsets", len(columns))
        file.check(len(offsets) == len(kept) + 1 and len(counts) == len(columns) > 0, "its counts disagree")
        file.check(0 <= columns.min() <= columns.max() < len(names), "a context has no name")
        file.check(np.isin(np.flatnonzero(columns[1:] <= columns[:-1]) + 1, offsets).all(), "a row is out of order")
        file.check(0 < counts.min() <= counts.max() < np.inf, "a count is not positive")
        return names, RowCounts(offsets, columns, counts, len(names))

    return lookup, contexts, vectors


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
