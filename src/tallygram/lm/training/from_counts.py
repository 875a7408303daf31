"""Estimating a model from a table of n-gram counts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Ids, Ints, offsets_from
from tallygram.core.errors import InputError, OptionError
from tallygram.core.strings import Strings
from tallygram.counts.ngrams.prefix_tree import Level
from tallygram.lm.options import HIGHEST_ORDER, Recipe
from tallygram.lm.storage.model_words import MARKERS, ModelWords, choose_words
from tallygram.lm.storage.trie import Trie
from tallygram.lm.training.branches import Branch, estimate, held
from tallygram.reading.tables.count_lists import frequency_list
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary


@dataclass(eq=False)
class GivenCounts:
    vocabulary: Vocabulary
    settings: TokenSettings
    ids: Ids
    """The tokens of all the n-grams in a row, numbered as in a `ModelWords` of the whole vocabulary."""
    lengths: Ints
    counts: Ints

    @property
    def order(self) -> int:
        return int(self.lengths.max())

    @property
    def has_markers(self) -> bool:
        return bool(np.isin(self.ids, len(self.vocabulary) + np.array([0, 2])).any())

    @classmethod
    def read(cls, source: Any, settings: TokenSettings) -> GivenCounts:
        table = frequency_list(source, HIGHEST_ORDER)
        if table is None:
            raise InputError("The counts are not a list of n-grams and numbers; give a table with ngram and count.")
        pieces = table["ngram"].str.extract_all(r"[^ \t\r\n\x00]+" if settings.unit == "word" else r"[^\x00]")
        table = table.with_columns(ngram=pieces).filter(pieces.list.len() > 0)
        if not table["count"].sum():
            raise InputError("The counts are empty; give at least one n-gram that occurs.")
        lengths = table["ngram"].list.len().to_numpy().astype(np.int64)
        if lengths.max() > HIGHEST_ORDER:
            raise InputError(f"The counts hold an n-gram of more than {HIGHEST_ORDER} tokens; leave it out.")
        written, places = Vocabulary.build(Strings.from_series(table["ngram"].explode()))
        markers = np.array([-1 if (at := written.id_of(marker)) is None else at for marker in MARKERS])
        rows = np.setdiff1d(np.arange(len(written)), markers)
        folded = forms.folded(written.strings.take(rows), settings)
        spelled = Strings.concat([folded, written.strings])
        # A token of nothing but invisible characters folds to nothing, so it stays as it is.
        vocabulary, ids = Vocabulary.build(spelled.take(np.where(folded.sizes, np.arange(len(rows)), len(rows) + rows)))
        new_ids = np.empty(len(written) + 1, np.uint32)
        new_ids[rows], new_ids[markers] = ids, len(vocabulary) + np.arange(len(MARKERS))
        return cls(vocabulary, _fitted(settings, vocabulary), new_ids[places], lengths, table["count"].to_numpy())

    def estimate(self, recipe: Recipe) -> tuple[ModelWords, Trie]:
        if recipe.order > self.order:
            raise OptionError(f"The counts go up to order {self.order}; give no higher order than that.")
        words = len(self.vocabulary)
        unigrams = self._levels(self.ids, words + 2)[0]
        totals = np.bincount(unigrams.words, unigrams.counts, words)[:words].astype(np.int64)
        # A word that is listed with a count of zero still belongs to the vocabulary.
        least = recipe.least[0] if recipe.least[0] > 1 else 0
        model_words, new_ids = choose_words(self.vocabulary, totals, None, self.settings, least, recipe.vocabulary_size)
        new_ids = np.append(new_ids, np.arange(model_words.end, model_words.types, dtype=np.uint32))
        levels = self._levels(new_ids[self.ids], model_words.start)[: recipe.order]
        census, branches = held([Branch.of(levels, recipe)], recipe.order)
        return model_words, estimate(census, branches, model_words, recipe, has_markers=self.has_markers)

    def _levels(self, ids: Ids, start: int) -> list[Level]:
        """The levels of the trie, with any n-gram that the table lacks but a longer one implies.

        An n-gram occurs at least as often as the sum of those that extend it to the left, or to the right. So each
        order, from the highest down, passes on rows for its suffixes (``left``, and one more of the ``kinds`` of token
        seen before them) and for its prefixes (``right``, and one more child in their ``degree``).
        """
        offsets, levels = offsets_from(self.lengths), []
        extended: list[pl.DataFrame] = []
        for order in range(self.order, 0, -1):
            names = [str(at) for at in range(order)]
            rows = np.flatnonzero((self.lengths == order) & (self.counts > 0))
            given = pl.DataFrame({name: ids[offsets[rows] + at] for at, name in enumerate(names)})
            given = given.with_columns(count=self.counts[rows], left=0, right=0, kinds=0, degree=0)
            table = pl.concat([given, *extended], how="diagonal_relaxed").group_by(names).sum().sort(names)
            table = table.with_columns(count=pl.max_horizontal("count", "left", "right"))
            # Occurrences that no given token precedes opened a sentence, which counts as one more predecessor.
            kinds = pl.col("kinds") + (pl.col("count") > pl.col("left"))
            predecessors = table.select(pl.when(pl.col("0") == start).then("count").otherwise(kinds)).to_series()
            columns = (table[names[-1]], table["count"], predecessors, table["degree"])
            types = (np.uint32, np.int64, np.int64, np.uint32)
            levels.append(Level(*(column.to_numpy().astype(kind) for column, kind in zip(columns, types, strict=True))))
            shifted = [pl.col(name).alias(earlier) for earlier, name in pairwise(names)]
            extended = [
                table.select(*shifted, left="count", kinds=1),
                table.select(*names[:-1], right="count", degree=1),
            ]
        return levels[::-1]


def _fitted(settings: TokenSettings, vocabulary: Vocabulary) -> TokenSettings:
    """New text has its punctuation, and its spaces, kept only if the counts hold any."""
    is_space = np.arange(len(vocabulary)) == vocabulary.id_of(" ")
    has_punctuation = bool((~vocabulary.has_letter & ~vocabulary.is_number & ~is_space).any())
    return replace(
        settings,
        punctuation=settings.punctuation or (has_punctuation and not settings.pretokenized and not settings.pad),
        spaces=settings.spaces and (settings.unit == "word" or bool(is_space.any())),
        min_word_count=1,
    )
