"""spaCy's documents, as objects or in a ``.spacy`` file."""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import offsets_from
from tallygram.core.errors import InputError, require
from tallygram.reading.files.protocol import InputFile, Parsed, damaged
from tallygram.reading.strings import is_empty_cell
from tallygram.reading.tagged.token_rows import from_rows

_LAYERS = {"word": "ORTH", "lemma": "LEMMA", "pos": "POS", "tag": "TAG", "features": "MORPH", "dependency": "DEP"}
_ATTRIBUTES = [*_LAYERS.values(), "HEAD", "SPACY", "SENT_START"]


def is_spacy(source: object) -> bool:
    return type(source).__module__.startswith("spacy.tokens")


def read_doc_bin(file: InputFile) -> Parsed:
    doc_bin = require("spacy.tokens", "tagging").DocBin()
    try:
        return from_docs(docs_in(doc_bin.from_bytes(file.data)))
    except (ValueError, KeyError, zlib.error) as error:
        raise damaged(file.name, "a DocBin of spaCy", error) from error


def docs_in(source: Any) -> Iterable[Any]:
    """Those of a ``DocBin``, or one ``Doc`` or ``Span``."""
    return source.get_docs(require("spacy.vocab", "tagging").Vocab()) if hasattr(source, "get_docs") else [source]


def from_docs(docs: Iterable[Any]) -> Parsed:
    """A document for each ``Doc`` or ``Span``, and an empty one for each empty cell."""
    nothing = np.empty((0, len(_ATTRIBUTES)), np.uint64)
    arrays, has_sentences = [nothing], False
    spellings: dict[int, str] = {}
    for number, given in enumerate(docs, 1):
        if is_empty_cell(given):
            arrays.append(nothing)
            continue
        if not (is_spacy(given) and hasattr(given, "to_array")):
            raise InputError(f"Document {number} is of type {type(given).__name__}; give only spaCy's documents.")
        doc = given.as_doc() if hasattr(given, "as_doc") else given
        arrays.append(doc.to_array(_ATTRIBUTES))
        has_sentences |= len(doc) > 1 and doc.has_annotation("SENT_START")
        # spaCy gives a hash for each string, and only the document's own vocabulary can spell it.
        hashes = set(arrays[-1][:, : len(_LAYERS)].ravel().tolist())
        spellings |= {key: doc.vocab.strings[key] for key in hashes if key not in spellings}
    *layers, heads, spaces, opens = np.concatenate(arrays).T
    keys, values = pl.Series(list(spellings), dtype=pl.UInt64), pl.Series(list(spellings.values()), dtype=pl.String)
    rows = pl.DataFrame(dict(zip(_LAYERS, layers, strict=True))).select(pl.all().replace_strict(keys, values))
    rows = rows.cast(pl.String).with_columns(
        head=heads.astype(np.int32),
        sentence=np.cumsum(opens == 1),
        # A token of white space is dropped, and so stands for a space.
        whitespace=pl.lit(spaces != 0) | ~pl.col("word").shift(-1, fill_value="").str.contains(r"\S"),
    )
    starts = offsets_from(np.array([len(array) for array in arrays[1:]], np.int64))[:-1]
    return from_rows(rows if has_sentences else rows.drop("sentence"), starts if len(starts) else np.zeros(1, np.int64))
