"""The options of a word space, and the counts that they select from tokens."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Floats, offsets_from, owners
from tallygram.core.errors import InputError, OptionError, check_at_least, check_choice
from tallygram.core.strings import Strings
from tallygram.counts.matrices.cooccurrence import stretch_counts, window_counts
from tallygram.counts.matrices.rows import RowCounts
from tallygram.counts.ranking import best_rows
from tallygram.tokens.stream import Stream, no_spans
from tallygram.tokens.tokens import Tokens
from tallygram.tokens.vocabulary import Vocabulary

WIDEST_WINDOW = 100
MOST_DIMENSIONS = 2000
_USUAL_WINDOW = 3
# Below this many tokens the sparse weights give better neighbours than any reduction of them.
_TOKENS_WORTH_REDUCING = 1_000_000
_COMMON_SHARE, _COMMON_COUNT, _LEAST_PRESENCE = 1e-4, 2500, 0.05
_WORDS_THAT_NAME_A_SENTENCE = 8


@dataclass(frozen=True)
class Recipe:
    """The keyword options of `WordSpace.train`, which describes them."""

    context: str = "window"
    window: int = _USUAL_WINDOW
    downweight: bool = True
    min_count: int = 5
    max_words: int | None = None
    min_sentence_length: int = 1
    smoothing: float = 0.9
    shift: float = 1.0
    discount: float = 1.0
    dimensions: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("context", self.context, ("window", "sentence", "document"))
        if self.context != "window" and (self.window != _USUAL_WINDOW or not self.downweight):
            raise OptionError(f"The context {self.context} has no window; leave out the window's options.")
        for name, least, most in (
            ("window", 1, WIDEST_WINDOW), ("smoothing", 0, 1), ("dimensions", 0, MOST_DIMENSIONS),
            ("shift", 1, 1e9), ("discount", 0, 1e9),
        ):  # fmt: skip
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise OptionError(f"{name} must be from {least} to {most:,.0f}, not {value}.")
        for name, least in (("min_count", 1), ("max_words", 2), ("min_sentence_length", 1), ("seed", 0)):
            check_at_least(name, getattr(self, name), least)

    def dimensions_for(self, tokens: int) -> int:
        if self.dimensions is not None:
            return self.dimensions
        return 0 if tokens < _TOKENS_WORTH_REDUCING else min(math.isqrt(tokens) // 100 * 10, 300)


class Counted(NamedTuple):
    words: Vocabulary
    contexts: Strings
    counts: RowCounts


def count_contexts(tokens: Tokens, recipe: Recipe) -> Counted:
    """Drop the rare words, then the short sentences, and count what is left."""
    if not len(tokens):
        raise InputError("There are no words to make a space of; give more text, or fewer stop words.")
    kept = _with_common_words(replace(tokens, stream=replace(tokens.stream, spans=no_spans())), recipe)
    if recipe.min_sentence_length > 1:
        kept = _with_long_sentences(kept, recipe.min_sentence_length)
    if recipe.context == "window":
        counts = window_counts(kept, recipe.window, _presence(kept, recipe))
        if not len(counts.counts):
            raise InputError("No sentence has two words left; lower the minimum count, or check --line-breaks.")
        return Counted(kept.vocabulary, kept.vocabulary.strings, counts)
    bounds = kept.sentences if recipe.context == "sentence" else kept.documents
    if np.count_nonzero(np.diff(bounds)) < 2:
        hint = "try --docs paragraph, or " * (recipe.context == "document")
        raise InputError(f"A single {recipe.context} cannot tell words apart; {hint}choose another context.")
    names = _sentence_names(kept) if recipe.context == "sentence" else Strings.from_series(kept.meta["document"])
    return Counted(kept.vocabulary, names, stretch_counts(kept, owners(bounds), len(names)))


def _with_common_words(tokens: Tokens, recipe: Recipe) -> Tokens:
    counts = tokens.frequencies
    is_kept = counts >= recipe.min_count
    if is_kept.sum() < 2:
        raise InputError(
            f"Fewer than two words occur {recipe.min_count} or more times; lower the minimum count, or add text."
        )
    if recipe.max_words is not None:
        is_kept &= np.isin(np.arange(len(counts)), best_rows(counts, recipe.max_words))
    return tokens.without(~is_kept)


def _with_long_sentences(tokens: Tokens, least: int) -> Tokens:
    lengths = np.diff(tokens.sentences)
    if lengths.max() < least:
        raise InputError(
            f"No sentence has {least} words left, as the longest has {lengths.max()}; lower the minimum length."
        )
    is_kept = np.repeat(lengths >= least, lengths)
    documents = offsets_from(lengths * (lengths >= least))[np.searchsorted(tokens.sentences, tokens.documents)]
    kept = replace(tokens, stream=Stream(tokens.ids[is_kept], tokens.breaks[is_kept], documents, no_spans()))
    return kept.without(kept.frequencies == 0)


def _presence(tokens: Tokens, recipe: Recipe) -> Floats:
    """What word2vec's subsampling does by chance, done by weight. A small corpus has no counts to spare."""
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
