"""N-gram counts by label, and adding up their rows over a document."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Bools, Floats, Ids, Ints
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.container import Container
from tallygram.core.errors import InputError, LimitError, OptionError
from tallygram.core.interning import ABSENT
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.counts.ngrams.counting import number_ngrams
from tallygram.counts.rows import RowCounts
from tallygram.reading.documents import Documents
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens

MOST_CELLS = 1 << 28


def check_cells(ngrams: int, labels: int) -> None:
    if ngrams * labels > MOST_CELLS:
        way_out = f"check {spell('label')}, or keep fewer n-grams"
        raise LimitError(f"{ngrams:,} n-grams by {labels:,} labels are too many; {way_out}.")


@dataclass(eq=False)
class LabelCounts:
    """``counts[g, l]`` is how often n-gram ``g`` occurs under label ``l``."""

    ngrams: Vocabulary
    labels: list[str]
    counts: Ints

    @classmethod
    def of(
        cls, tokens: Tokens, orders: Iterable[int], labels: list[str], label_of: Ints, min_count: int = 1
    ) -> LabelCounts:
        spellings: list[Strings] = []
        tables = [np.empty((0, len(labels)), np.int64)]
        for n in orders:
            ngrams, numbers = occurrences(tokens, n, min_count)
            check_cells(sum(map(len, spellings)) + len(ngrams), len(labels))
            spellings.append(ngrams)
            tables.append(np.zeros((len(ngrams), len(labels)), np.int64))
            _tally(numbers, tokens.documents, label_of, tables[-1])
        return cls.summed(Strings.concat(spellings), labels, np.concatenate(tables))

    @classmethod
    def summed(cls, spellings: Strings, labels: list[str], counts: Ints) -> LabelCounts:
        """Rows with the same spelling become one."""
        ngrams, ids = Vocabulary.build(spellings)
        sums = np.zeros((len(ngrams), len(labels)), np.int64)
        _add_rows(ids, counts, sums)
        return cls(ngrams, labels, sums)

    @classmethod
    def from_entries(cls, entries: Sequence[tuple[str, str, int]]) -> LabelCounts:
        """From a label, an n-gram and its count in each entry."""
        labels = sorted({label for label, _, _ in entries})
        places = {label: place for place, label in enumerate(labels)}
        ngrams, ids = Vocabulary.build(Strings.from_texts(ngram for _, ngram, _ in entries))
        check_cells(len(ngrams), len(labels))
        counts = np.zeros((len(ngrams), len(labels)), np.int64)
        for row, (label, _, count) in zip(ids.tolist(), entries, strict=True):
            counts[row, places[label]] += count
        return cls(ngrams, labels, counts)

    @classmethod
    def stored(cls, file: Container) -> LabelCounts:
        ngrams, counts = Vocabulary.stored(file, "ngrams"), file.array("counts", np.int64, 2)
        labels = list(Vocabulary.stored(file, "labels"))
        file.check(counts.shape == (len(ngrams), len(labels)) and counts.min(initial=0) >= 0, "its counts disagree")
        file.check(len(set(labels)) == len(labels) > 1, "its labels make no sense")
        return cls(ngrams, labels, counts)

    def arrays(self) -> dict[str, Array | Strings]:
        return {"ngrams": self.ngrams.strings, "labels": Strings.from_texts(self.labels), "counts": self.counts}

    def take(self, kept: Bools) -> LabelCounts:
        return replace(self, ngrams=self.ngrams.take(np.flatnonzero(kept)), counts=self.counts[kept])

    def by_label(self) -> RowCounts:
        return sparse_by_label(self.counts)

    def check_filled(self, what: str) -> None:
        for label, total in zip(self.labels, self.counts.sum(axis=0), strict=True):
            if not total:
                raise InputError(f"The label {label!r} has no {what}; give it more text, or leave it out.")


def sparse_by_label(counts: Ints) -> RowCounts:
    """Counts of features by labels, as a sparse row for each label."""
    labels, features = np.nonzero(counts.T)
    offsets = np.searchsorted(labels, np.arange(counts.shape[1] + 1))
    return RowCounts(
        offsets, features.astype(np.int32), counts[features, labels].astype(np.int64, copy=False), len(counts)
    )


def letter_settings(start: TokenSettings, **token_options: Any) -> TokenSettings:
    """These settings, changed so that they count the letters inside words."""
    if token_options.pop("unit", "char") != "char":
        raise OptionError(f"This method counts letters, so leave out {spell('unit')}.")
    start = token_options.pop("settings", None) or start
    own_words = token_options.get("pattern", start.pattern) or token_options.get("pretokenized", start.pretokenized)
    letters = replace(start, unit="char", within_words=True, phrases=(), letters_only=False)
    return letters.changed(**{"letters_only": not own_words, **token_options})


def has_letters(documents: Documents) -> Bools:
    return documents.texts.to_series().str.contains(r"\p{L}").to_numpy()


def occurrences(tokens: Tokens, n: int, min_count: int = 1) -> tuple[Strings, Ids]:
    """The distinct n-grams, and for each position the one that starts there, or `ABSENT`."""
    found, numbers = number_ngrams(tokens, n, min_count=min_count)
    return tokens.vocabulary.strings.join_rows(found.grams, found.separator), numbers


def look_up(table: Array, known: Vocabulary, spellings: Strings) -> Floats:
    """The row of ``table`` for each spelling; zeros for those that are not ``known``."""
    ids = known.ids_of(spellings)
    rows = np.zeros((len(ids), table.shape[1]))
    rows[ids != ABSENT] = table[ids[ids != ABSENT]]
    return rows


def document_sums(numbers: Ids, documents: Ints, weights: Floats) -> Floats:
    """For each document, the sum of the rows of ``weights`` that its numbers name."""
    sums = np.zeros((len(documents) - 1, weights.shape[1]))
    _sum_rows(numbers, documents, np.ascontiguousarray(weights, np.float64), sums)
    return sums


@kernel
def _tally(numbers: Ids, documents: Ints, label_of: Ints, counts: Ints) -> None:
    for document in range(len(label_of)):
        label = np.uint64(label_of[document])
        for at in range(documents[document], documents[document + 1]):
            prefetch(counts, np.int64(numbers[min(at + 16, len(numbers) - 1)]) * counts.shape[1] + label_of[document])
            if numbers[at] != ABSENT:
                counts[numbers[at], label] += 1


@kernel
def _add_rows(ids: Ids, rows: Ints, sums: Ints) -> None:
    for row in range(len(ids)):
        for column in range(rows.shape[1]):
            sums[ids[row], column] += rows[row, column]


@kernel
def _sum_rows(numbers: Ids, documents: Ints, weights: Floats, sums: Floats) -> None:
    for document in range(len(sums)):
        for at in range(documents[document], documents[document + 1]):
            number = numbers[np.uint64(at)]
            if number != ABSENT:
                for column in range(weights.shape[1]):
                    sums[document, column] += weights[number, column]
