"""Saving tokens as an index, and opening one."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from tallygram.core import container
from tallygram.core.arrays import Array
from tallygram.core.container import Streamed, is_container
from tallygram.core.errors import InputError
from tallygram.core.files import PathLike
from tallygram.core.strings import Strings
from tallygram.reading.stored import (
    INDEX_KIND,
    INDEX_VERSION,
    document_arrays,
    meta_array,
    open_index,
    stored_documents,
    stored_meta,
)
from tallygram.tokens.scanner import SENTENCE
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.stream import Stream, no_spans
from tallygram.tokens.tokens import Tokens
from tallygram.tokens.vocabulary import Vocabulary


def index_arrays(tokens: Tokens) -> dict[str, Array | Strings]:
    arrays: dict[str, Array | Strings] = {
        "ids": tokens.ids,
        "breaks": tokens.breaks,
        "documents": tokens.documents,
        "spans": tokens.stream.spans,
        "vocabulary": tokens.vocabulary.strings,
        "lines": tokens.lines,
        "characters": tokens.characters,
    }
    return arrays | ({"meta": meta_array(tokens.meta)} if tokens.original is None else document_arrays(tokens.corpus))


def write_index(path: PathLike, settings: TokenSettings, arrays: Mapping[str, Array | Strings | Streamed]) -> None:
    container.save(path, INDEX_KIND, INDEX_VERSION, {"tokens": settings.to_json()}, arrays)


def index_settings(index: container.Container) -> TokenSettings:
    with index.parsing():
        return TokenSettings.from_json(index.settings["tokens"])


def are_indexes(source: object) -> bool:
    """Whether this is a list of paths to saved files."""
    return (
        isinstance(source, list)
        and bool(source)
        and all(isinstance(p, os.PathLike) and is_container(p) for p in source)
    )


def shared_settings(indexes: Sequence[PathLike]) -> TokenSettings:
    first, *others = (index_settings(open_index(index)) for index in indexes)
    for index, settings in zip(indexes[1:], others, strict=True):
        if settings != first:
            raise InputError(f"{index} was made with other token options than {indexes[0]}; make them alike.")
    return first


def load_index(path: PathLike, *, keep_text: bool = True) -> Tokens:
    """Map a saved index. Without ``keep_text``, its text and spans are never touched."""
    index = open_index(path)
    ids, breaks = index.array("ids", np.uint32), index.array("breaks", np.uint8)
    documents, vocabulary = index.offsets("documents", len(ids)), Vocabulary.stored(index)
    original = stored_documents(index) if keep_text else None
    spans = index.array("spans", np.uint32, 2) if keep_text else no_spans()
    meta = original.meta if original is not None else stored_meta(index)
    lines, characters = index.array("lines", np.int64), index.array("characters", np.int64)
    index.check(len(breaks) == len(ids) and spans.shape == (len(ids) * keep_text, 2), "its tokens disagree")
    index.check(len(documents) - 1 == meta.height == len(lines) == len(characters), "its documents disagree")
    index.check(not len(ids) or ids.max() < len(vocabulary), "a token is not in its vocabulary")
    index.check(vocabulary.strings.sizes.all(), "its vocabulary has an empty word")
    starts = documents[documents < len(ids)]
    index.check(breaks.max(initial=0) <= SENTENCE and (breaks[starts] == SENTENCE).all(), "its sentences disagree")
    kept = None if original is None else [original]
    return Tokens(
        Stream(ids, breaks, documents, spans),
        vocabulary,
        index_settings(index),
        [meta],
        lines,
        characters,
        kept,
    )
