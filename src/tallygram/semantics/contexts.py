"""Counting each word's contexts."""

from dataclasses import replace

import numpy as np

from tallygram.core.arrays import Floats, offsets_from, owners
from tallygram.core.errors import InputError
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.counts.matrices.cooccurrence import stretch_counts, window_counts
from tallygram.counts.ranking import best_rows
from tallygram.counts.rows import RowCounts
from tallygram.semantics.options import Recipe
from tallygram.tokens.stream import Stream, no_spans
from tallygram.tokens.tokens import Tokens

_COMMON_SHARE, _COMMON_COUNT, _LEAST_PRESENCE = 1e-4, 2500, 0.05
_WORDS_THAT_NAME_A_SENTENCE = 8
Contexts = tuple[Strings, RowCounts]
"""The names of the contexts, and each word's counts in them."""


def counted_tokens(tokens: Tokens, recipe: Recipe) -> Tokens:
    """Drop the rare words, then the short sentences."""
    if not len(tokens):
        raise InputError("There are no words to make a space of; give more text, or fewer stop words.")
    kept = _with_common_words(replace(tokens, stream=replace(tokens.stream, spans=no_spans())), recipe)
    return _with_long_sentences(kept, recipe.min_sentence_length) if recipe.min_sentence_length > 1 else kept


def count_contexts(kept: Tokens, recipe: Recipe) -> Contexts:
    if recipe.context == "window":
        counts = window_counts(kept, recipe.window, presence(kept, recipe))
        if not len(counts.counts):
            way_out = f"lower {spell('min_count')}, or check {spell('line_breaks')}"
            raise InputError(f"No sentence has two words left; {way_out}.")
        return kept.vocabulary.strings, counts
    bounds = kept.sentences if recipe.context == "sentence" else kept.documents
    if np.count_nonzero(np.diff(bounds)) < 2:
        hint = f"try {spell('docs', 'paragraph')}, or " * (recipe.context == "document")
        raise InputError(f"A single {recipe.context} cannot tell words apart; {hint}choose another {spell('context')}.")
    names = _sentence_names(kept) if recipe.context == "sentence" else Strings.from_series(kept.meta["document"])
    return names, stretch_counts(kept, owners(bounds), len(names))


def _with_common_words(tokens: Tokens, recipe: Recipe) -> Tokens:
    counts = tokens.frequencies
    is_kept = counts >= recipe.min_count
    if is_kept.sum() < 2:
        raise InputError(
            f"Fewer than two words occur {recipe.min_count} or more times; lower {spell('min_count')}, or add text."
        )
    if recipe.max_words is not None:
        is_kept &= np.isin(np.arange(len(counts)), best_rows(counts, recipe.max_words))
    return tokens.without(~is_kept)


def _with_long_sentences(tokens: Tokens, least: int) -> Tokens:
    lengths = np.diff(tokens.sentences)
    if lengths.max() < least:
        way_out = f"lower {spell('min_sentence_length')}"
        raise InputError(f"No sentence has {least} words left, as the longest has {lengths.max()}; {way_out}.")
    is_kept = np.repeat(lengths >= least, lengths)
    documents = offsets_from(lengths * (lengths >= least))[np.searchsorted(tokens.sentences, tokens.documents)]
    kept = replace(tokens, stream=Stream(tokens.ids[is_kept], tokens.breaks[is_kept], documents, no_spans()))
    return kept.without(kept.frequencies == 0)


def presence(tokens: Tokens, recipe: Recipe) -> Floats:
    """How much an occurrence of each word counts, from 1 down for very common words.

    word2vec's subsampling drops such words at random; weighting them has the same effect without the noise. A word
    must also pass a fixed count, since a small corpus has no counts to spare.
    """
    common = max(_COMMON_COUNT, _COMMON_SHARE * len(tokens)) if recipe.downweight else np.inf
    return np.asarray(np.clip(np.sqrt(common / tokens.frequencies), _LEAST_PRESENCE, 1))


def _sentence_names(tokens: Tokens) -> Strings:
    """Each sentence's first counted words."""
    spaced = tokens.vocabulary.strings.join_rows(np.arange(len(tokens.vocabulary)).reshape(-1, 1), end=" ")
    pieces = Strings.concat([tokens.vocabulary.strings, spaced, Strings.from_texts([""])])
    lengths = np.minimum(np.diff(tokens.sentences), _WORDS_THAT_NAME_A_SENTENCE)
    rows = np.empty((len(lengths), _WORDS_THAT_NAME_A_SENTENCE), np.uint32)
    for place in range(rows.shape[1]):
        ids = tokens.ids.take(tokens.sentences[:-1] + place, mode="clip")
        rows[:, place] = np.where(place < lengths, ids + len(spaced) * (place + 1 < lengths), len(pieces) - 1)
    return pieces.join_rows(rows)
