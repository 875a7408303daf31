"""Tagged text that comes as Python objects: a data frame with a row for each token, or spaCy's documents."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import offsets_from
from tallygram.core.strings import Strings
from tallygram.reading.documents import STRINGS_SOURCE, Documents
from tallygram.reading.files.protocol import Parsed
from tallygram.reading.tagged.token_rows import from_rows, read_frame, token_columns

_SPACY_COLUMNS = {
    **dict.fromkeys(("word", "lemma", "pos", "tag", "features", "dependency"), pl.String),
    **{"head": pl.Int32, "whitespace": pl.Boolean, "sentence": pl.Boolean},
}


def from_token_frame(table: pl.DataFrame) -> Documents | None:
    """The documents of a frame, if it has a row for each token."""
    roles = token_columns(table) if table.height else None
    return None if roles is None else _documents(read_frame(table, roles))


def with_spacy_read(source: Any) -> Any:
    """The documents of a spaCy ``Doc`` or of several, and any other source as it is."""
    if _is_spacy(source):
        return _from_spacy([source])
    if isinstance(source, Iterator):
        first = next(source, ...)
        source = iter(()) if first is ... else chain([first], source)
    else:
        first = source[0] if isinstance(source, list | tuple) and source else None
    return _from_spacy(source) if _is_spacy(first) else source


def _is_spacy(source: object) -> bool:
    return type(source).__module__.startswith("spacy.tokens")


def _from_spacy(docs: Iterable[Any]) -> Documents:
    rows, sizes, has_sentences = [], [], False
    for doc in docs:
        sizes.append(len(doc))
        has_sentences |= getattr(doc, "doc", doc).has_annotation("SENT_START") and len(doc) > 1
        rows += [
            (
                t.text,
                t.lemma_,
                t.pos_,
                t.tag_,
                str(t.morph),
                t.dep_,
                t.head.i - t.i,
                bool(t.whitespace_),
                t.is_sent_start,
            )
            for t in doc
        ]
    table = pl.DataFrame(rows, _SPACY_COLUMNS, orient="row").with_columns(
        pl.col("sentence").fill_null(False).cum_sum(),
        # A token of white space is dropped, and so stands for a space.
        pl.col("whitespace") | ~pl.col("word").shift(-1, fill_value="").str.contains(r"\S"),
    )
    return _documents(from_rows(table if has_sentences else table.drop("sentence"), offsets_from(np.array(sizes))[:-1]))


def _documents(parsed: Parsed) -> Documents:
    texts = parsed.texts if isinstance(parsed.texts, Strings) else Strings.from_texts(parsed.texts)
    names = {"document": [str(n + 1) for n in range(len(texts))], "source": [STRINGS_SOURCE] * len(texts)}
    fields = pl.DataFrame(names | dict(parsed.fields), strict=False)
    return Documents(texts, np.zeros(len(texts), np.bool_), fields, annotation=parsed.annotation)
