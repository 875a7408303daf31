"""What the three kinds of model share: n-gram counts by label, and scores that add up over a document."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Floats, Ids, Ints
from tallygram.core.container import Container
from tallygram.core.errors import InputError, LimitError, OptionError, check_choice
from tallygram.core.kernels import kernel, prefetch
from tallygram.core.strings import Strings
from tallygram.core.threads import thread_map
from tallygram.counts.ngrams.counting import number_ngrams
from tallygram.reading.documents import Documents
from tallygram.reading.metadata.fields import free_name
from tallygram.sources.opening import as_corpus
from tallygram.tokens.interning import ABSENT
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches
from tallygram.tokens.tokens import Tokens
from tallygram.tokens.vocabulary import Vocabulary

UNKNOWN = "und"
MOST_CELLS = 1 << 28
_BATCH_BYTES = 1 << 21
_BATCH_CELLS = 1 << 22


def check_cells(ngrams: int, labels: int) -> None:
    if ngrams * labels > MOST_CELLS:
        raise LimitError(
            f"{ngrams:,} n-grams by {labels:,} labels are too many; check the --label field, or keep fewer n-grams."
        )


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

    def check_filled(self, what: str) -> None:
        for label, total in zip(self.labels, self.counts.sum(axis=0), strict=True):
            if not total:
                raise InputError(f"The label {label!r} has no {what}; give it more text, or leave it out.")


def letter_settings(**token_options: Any) -> TokenSettings:
    """Settings that count the letters inside words."""
    if token_options.pop("unit", "char") != "char":
        raise OptionError("This method counts letters, so leave out the unit.")
    own_words = token_options.get("pattern") or token_options.get("pretokenized")
    return TokenSettings(unit="char", within_words=True, letters_only=not own_words).changed(**token_options)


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


def softmax(bits: Floats) -> Floats:
    """Each row of log2 likelihoods as probabilities that sum to 1."""
    powers = np.exp2(bits - bits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


class LinearModel(ABC):
    """Scores each document under each label, and picks the best."""

    labels: list[str]
    settings: TokenSettings

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.labels):,} labels>"

    @abstractmethod
    def _judge(self, documents: Documents, columns: Ints) -> tuple[Floats, Floats]:
        """For each document and chosen label, the method's own score, and its share of the belief.

        A document that there is nothing to judge by has NaN for its shares.
        """

    def _break_ties(self, is_best: Bools, columns: Ints) -> Ints:
        """The place among ``columns`` of each document's winner, or -1."""
        return np.asarray(is_best.argmax(axis=1))

    def _tokens(self, documents: Documents) -> Tokens:
        # What is rare in a batch of new text says nothing about the model.
        return tokenize_batches([documents], replace(self.settings, min_word_count=1))

    def _batches(self, documents: Documents) -> list[Documents]:
        step = max(_BATCH_CELLS // len(self.labels), 1)
        parts = documents.texts.parts(_BATCH_BYTES) or [slice(0, 1)]
        return [
            documents.part(slice(start, min(start + step, part.stop, len(documents))))
            for part in parts
            for start in range(part.start, part.stop, step)
        ]

    def detect_batch(self, documents: Documents, languages: Iterable[str] | None = None) -> pl.DataFrame:
        """``language`` (the label) and ``confidence`` for each document, choosing only among ``languages``."""
        names = self.labels if languages is None else [languages] if isinstance(languages, str) else list(languages)
        if not names:
            raise OptionError("The list of candidates is empty; name one or more, or leave it out.")
        if languages is not None:
            for name in names:
                check_choice("label", name, self.labels)
        columns = np.flatnonzero(np.isin(self.labels, names))
        choices = pl.Series("language", [*(self.labels[column] for column in columns), UNKNOWN])

        def decide(batch: Documents) -> pl.DataFrame:
            shares = self._judge(batch, columns)[1]
            best = shares.max(axis=1)
            winners = np.where(np.isnan(best), -1, self._break_ties(shares == best[:, None], columns))
            confidence = pl.Series("confidence", np.where(winners < 0, np.nan, best), nan_to_null=True)
            return pl.DataFrame([choices.gather(winners % len(choices)), confidence])

        table = pl.concat(thread_map(decide, self._batches(documents)))
        return (
            table if documents.missing is None else table.select(pl.when(pl.Series(~documents.missing)).then(pl.all()))
        )

    def predict(self, source: Any) -> pl.DataFrame:
        """``document label confidence``, in input order. Text with nothing to judge by is ``und``."""
        documents = as_corpus(source).documents
        guesses = self.detect_batch(documents).rename({"language": "label"})
        return guesses.insert_column(0, documents.meta["document"])

    def scores(self, source: Any) -> pl.DataFrame:
        """A row for each document and a column for each label: its votes, cross-entropy or probability."""
        documents, columns = as_corpus(source).documents, np.arange(len(self.labels))
        scores = np.concatenate(list(thread_map(lambda b: self._judge(b, columns)[0], self._batches(documents))))
        names = documents.meta["document"].alias(free_name("document", self.labels))
        return pl.DataFrame(
            [names, *(pl.Series(*column, nan_to_null=True) for column in zip(self.labels, scores.T, strict=True))]
        )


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
