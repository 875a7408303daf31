"""Merging phrases into single tokens, for later analyses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Bytes, Ids, Ints, offsets_from
from tallygram.core.errors import OptionError
from tallygram.core.kernels import kernel
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.core.threads import slices, thread_each
from tallygram.counts.ngrams.lookup import NgramFinder, Stretch
from tallygram.counts.ngrams.sorting import check_order
from tallygram.query.search import PHRASE_JOINER
from tallygram.sources.opening import tokenize
from tallygram.tokens import forms
from tallygram.tokens.interning import ABSENT
from tallygram.tokens.stream import Stream, frequencies
from tallygram.tokens.tokens import Tokens
from tallygram.tokens.vocabulary import Vocabulary

SLICE_TOKENS = 1 << 17


def merge_phrases(source: Any, phrases: pl.DataFrame | str | Iterable[str], **token_options: Any) -> Tokens:
    """Make each occurrence of a phrase one token, with underscores between its words.

    ``phrases`` is a table from `collocations`, or the phrases themselves. Where two overlap, the one that
    starts first wins, and then the longer. Tokenising the result again with other options undoes the merging.

    Examples
    --------
    >>> merge_phrases(["New York is not new. York is."], ["new york"]).to_lists()
    [['new_york', 'is', 'not', 'new', 'york', 'is']]
    """
    tokens = tokenize(source, **token_options)
    if tokens.settings.unit != "word":
        raise OptionError("Phrases are made of words; leave out the unit char.")
    listed = (
        phrases["ngram"] if isinstance(phrases, pl.DataFrame) else [phrases] if isinstance(phrases, str) else phrases
    )
    by_length = _as_ids(tokens, listed)
    sizes = np.repeat([grams.shape[1] for grams in by_length], [len(grams) for grams in by_length]).astype(np.int64)
    old, words = tokens.stream, tokens.vocabulary.strings
    ids, documents = _longest_matches(tokens, by_length), old.documents.copy()
    breaks, spans = np.empty_like(old.breaks), np.empty_like(old.spans)
    size = _merge(old.ids, old.breaks, old.spans, documents, sizes, len(words), ids, breaks, spans)
    if size == len(tokens):
        notice("None of the phrases occurs, so nothing was merged.")
        return tokens
    ids = ids[:size]
    spelled = Strings.concat([words, *(words.join_rows(grams, PHRASE_JOINER) for grams in by_length)])
    used = np.flatnonzero(frequencies(ids, len(spelled)))
    new_ids = np.empty(len(spelled), np.uint32)
    vocabulary, new_ids[used] = Vocabulary.build(spelled.take(used))
    thread_each(lambda part: new_ids.take(ids[part], out=ids[part]), slices(size, SLICE_TOKENS))
    return replace(tokens, stream=Stream(ids, breaks[:size], documents, spans[:size]), vocabulary=vocabulary)


def _as_ids(tokens: Tokens, phrases: Iterable[str]) -> list[Ids]:
    """For each length, the phrases whose words all occur."""
    by_length: dict[int, list[str]] = {}
    for phrase in phrases:
        if len(words := forms.fold(phrase, tokens.settings).split()) > 1:
            check_order(len(words))
            by_length.setdefault(len(words), []).extend(words)
    found = []
    for length, words in sorted(by_length.items()):
        grams = tokens.vocabulary.ids_of(Strings.from_texts(words)).reshape(-1, length)
        found.append(grams[(grams != ABSENT).all(axis=1)])
    return found


def _longest_matches(tokens: Tokens, by_length: list[Ids]) -> Ids:
    """For each position, the number of the longest phrase that starts there, or `ABSENT`."""
    firsts = offsets_from(np.array([len(grams) for grams in by_length], np.int64))
    finders = [
        NgramFinder(grams, len(tokens.vocabulary), np.arange(first, first + len(grams), dtype=np.uint32))
        for grams, first in zip(by_length, firsts, strict=False)
    ]
    longest = np.full(len(tokens), ABSENT, np.uint32)

    def find(part: slice) -> None:
        stretch = Stretch(tokens.ids, tokens.breaks, part.start, part.stop, by_length[-1].shape[1])
        for finder in finders:
            found = finder.find(stretch)
            np.copyto(longest[part], found, where=found != ABSENT)

    thread_each(find, slices(len(tokens) if finders else 0, SLICE_TOKENS))
    return longest


@kernel
def _merge(
    ids: Ids, breaks: Bytes, spans: Ids, documents: Ints, sizes: Ints, types: int,
    out_ids: Ids, out_breaks: Bytes, out_spans: Ids,
) -> int:  # fmt: skip
    # `out_ids` comes in as the longest matches, and is written no further than it has been read.
    at = count = 0
    for document in range(len(documents)):
        while at < documents[document]:
            phrase, last = out_ids[at], at
            out_ids[count], out_breaks[count] = ids[at], breaks[at]
            if phrase != ABSENT:
                out_ids[count], last = types + phrase, at + sizes[phrase] - 1
            if len(spans):
                out_spans[count, 0], out_spans[count, 1] = spans[at, 0], spans[last, 1]
            at, count = last + 1, count + 1
        documents[document] = count
    return count
