"""Ranking documents for a query by BM25, each with a snippet.

One pass over the ids finds the query's words, so there is no inverted index to build or keep.
"""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ints, owners, ranges, run_starts
from tallygram.core.errors import listing
from tallygram.core.interning import ABSENT
from tallygram.core.progress import notice
from tallygram.core.running.threads import slices, thread_map
from tallygram.core.table import Table
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import count_rows
from tallygram.query.conditions import fitting
from tallygram.query.forms.removed_words import words_of_query
from tallygram.stats.keywords.weighting import Weighting
from tallygram.tokens.layers.labels import wildcard_pattern
from tallygram.tokens.quotations import ON_ONE_LINE, quotations
from tallygram.tokens.spellings import forms
from tallygram.tokens.tokens import Tokens

SNIPPET_WORDS = 24
_LEAD = 4
_CHUNK_TOKENS = 1 << 20
_WILDCARD = re.compile(r"[\w'’*-]*\*[\w'’*-]*")


def ranked_documents(tokens: Tokens, query: str, top: int | None) -> Table:
    words, term_of = _types_of_words(tokens, query), np.full(len(tokens.vocabulary), ABSENT, np.uint32)
    for term, types in enumerate(words.values()):
        term_of[types] = term
    is_wanted = term_of != ABSENT
    found = thread_map(
        lambda part: part.start + np.flatnonzero(is_wanted.take(tokens.ids[part])), slices(len(tokens), _CHUNK_TOKENS)
    )
    positions = np.concatenate([np.zeros(0, np.int64), *found])
    terms, bounds = term_of[tokens.ids[positions]], np.searchsorted(positions, tokens.documents)
    counts, lengths = count_rows(terms, bounds, len(words)), np.diff(tokens.documents)
    if not len(positions):
        notice(f"Nothing matches {query!r}.")
    elif missing := [word for word, types in words.items() if not len(types)]:
        notice(f"No document has {listing(missing)}.")
    weighting = Weighting.learned("bm25", counts.spread(), lengths)
    scores = np.bincount(owners(counts.offsets), weighting.tfidf(counts, lengths), len(lengths))
    matching = np.flatnonzero(scores)
    rows = matching[ranked_rows(scores[matching], top)]
    shown = np.sort(rows)
    hits = ranges(bounds[shown], np.diff(bounds)[shown])
    centres = _best_places(tokens, positions[hits], terms[hits], weighting.idf)[np.searchsorted(shown, rows)]
    firsts = np.maximum(np.minimum(centres - _LEAD, tokens.documents[rows + 1] - SNIPPET_WORDS), tokens.documents[rows])
    quoted = quotations(tokens, firsts, np.minimum(firsts + SNIPPET_WORDS, tokens.documents[rows + 1]))
    table = quoted.with_columns(score=pl.Series(scores[rows], dtype=pl.Float64), snippet=ON_ONE_LINE)
    return Table.whole(table.select("document", "row", "score", "snippet", "start", "end"), len(matching))


def _types_of_words(tokens: Tokens, query: str) -> dict[str, Ints]:
    """The types that each word of the query stands for, the wildcards first."""
    settings, vocabulary = tokens.settings, tokens.vocabulary
    found = {
        word: np.flatnonzero(fitting(vocabulary.series, wildcard_pattern(forms.fold(word, settings))))
        for word in _WILDCARD.findall(query)
        if word.strip("*")
    }
    for word in words_of_query(_WILDCARD.sub(" ", query), replace(settings, min_word_count=1)).vocabulary:
        if forms.has_optional_vowels(word, settings):
            found[word] = np.flatnonzero((vocabulary.unvowelled == forms.unvowelled(word, settings)).to_numpy())
        else:
            found[word] = np.array([] if (number := vocabulary.id_of(word)) is None else [number], np.int64)
    return found


def _best_places(tokens: Tokens, positions: Ints, terms: Array, idf: Floats) -> Ints:
    """For each document among these matches, the one that is closely followed by the rarest choice of the words."""
    documents = tokens.document_of(positions)
    ends = np.minimum(positions + SNIPPET_WORDS - _LEAD, tokens.documents[documents + 1])
    worth = np.zeros(len(positions))
    for term in np.unique(terms):
        own = np.append(positions[terms == term], len(tokens))
        worth += idf[term] * (own[np.searchsorted(own, positions)] < ends)
    return positions[np.lexsort((-worth, documents))[run_starts(documents)]]
