"""`VoteModel`: each label's commonest letter triples vote."""

from __future__ import annotations

import json
import unicodedata
from functools import cached_property
from typing import Unpack, cast

import numpy as np
import polars as pl

from tallygram.classify.models.vote_lines import bad_line, counted_lines, is_comment
from tallygram.classify.scoring.explanations import telling_table
from tallygram.classify.scoring.label_counts import (
    LabelCounts,
    document_sums,
    has_letters,
    letter_settings,
    look_up,
    occurrences,
)
from tallygram.classify.scoring.scoring_model import ScoringModel
from tallygram.core.arrays import Bools, Floats, Ints
from tallygram.core.container import kind_of
from tallygram.core.errors import InputError, StorageError, check_at_least
from tallygram.core.files import PathLike, replacing
from tallygram.core.old_formats import FIRST_RULES
from tallygram.core.options import spell
from tallygram.counts.orders import HIGHEST_ORDER, check_order
from tallygram.counts.ranking import best_rows
from tallygram.labelling.examples import other_options, read_examples
from tallygram.labelling.fingerprints import fingerprints
from tallygram.labelling.labels import LabelType, typed_labels
from tallygram.reading.documents import Documents
from tallygram.reading.files.decoding import read_text
from tallygram.sources.labels import Labels, check_labels
from tallygram.sources.opening import as_tokens, source_settings
from tallygram.sources.options import Source, SourceOptions
from tallygram.tokens.rules.settings import TokenSettings

_UNSTATED = letter_settings(TokenSettings(**FIRST_RULES))
"""The token settings of a file that names none. A file's ``# tokens:`` line holds only what differs from these."""


class VoteModel(ScoringModel):
    """Every occurrence of a listed triple is one vote for each label that lists it.

    The confidence is the winner's share of the votes. A draw goes to ``default`` if that is among
    the leaders, and is ``und`` otherwise.

    Examples
    --------
    >>> model = VoteModel.train({"en": "the other thing", "nl": "een steen alleen"}, triples=1)
    >>> model.table().rows()
    [('en', 'the', 2), ('nl', 'een', 3)]
    >>> model.predict(["geen been, brother"])["label"].item()
    'nl'
    """

    def __init__(self, counts: LabelCounts, settings: TokenSettings, default: object, label_type: LabelType) -> None:
        self._counts, self.settings = counts, settings
        self.label_names, self.label_type = counts.labels, label_type
        self.default = None if default is None else min(self.candidates([default]))
        self.order = len(counts.ngrams[0])

    @classmethod
    def train(
        cls,
        source: Source,
        *,
        label: Labels = None,
        triples: int = 300,
        order: int = 3,
        default: str | int | None = None,
        **options: Unpack[SourceOptions],
    ) -> VoteModel:
        """Keep the ``triples`` commonest runs of ``order`` letters under each label, ties by code point."""
        check_at_least(spell("triples"), triples, 1)
        check_order(order)
        examples = read_examples(source, label, options)
        settings = letter_settings(source_settings(examples.corpus), **other_options(options))
        found = LabelCounts.of(as_tokens(examples.corpus, settings=settings), [order], examples.names, examples.places)
        found.check_filled(f"run of {order} letters")
        for column in found.counts.T:
            column[np.isin(np.arange(len(column)), best_rows(column, triples), invert=True)] = 0
        model = cls(found.take(np.asarray(found.counts.any(axis=1))), settings, default, examples.label_type)
        model.trained_on = fingerprints(examples.documents.texts)
        return model

    def table(self) -> pl.DataFrame:
        """The model itself: ``label ngram count``, each label's commonest first."""
        rows, columns = np.nonzero(self._counts.counts)
        cells = {
            "label": self._label_series.gather(columns),
            "ngram": self._counts.ngrams.series.gather(rows),
            "count": self._counts.counts[rows, columns],
        }
        return pl.DataFrame(cells).sort("label", "count", "ngram", descending=[False, True, False])

    def telling_features(self, top: int | None = 10) -> pl.DataFrame:
        """Each label's ``top`` n-grams by how much commoner they are there: ``label feature count log_ratio``."""
        return telling_table(self._label_series, self._counts.ngrams.series, self._counts.by_label(), top)

    def save(self, path: PathLike) -> None:
        """Write plain lines such as ``D een 167``, after any settings."""
        usual = _UNSTATED.to_json()
        options = {name: value for name, value in self.settings.to_json().items() if value != usual[name]}
        lines = [f"# tokens: {json.dumps(options, ensure_ascii=False)}"] * bool(options)
        lines += [f"# default: {self.default}"] * (self.default is not None)
        lines += [f"# labels: {self.label_type}"] * (self.label_type != "text")
        rows = self.table().cast({"label": pl.String}).rows()
        # A comma in a label would otherwise pass for a separator.
        separator = " " if all(f"{label}{ngram}".replace("-", "").isalnum() for label, ngram, _ in rows) else "\t"
        entries = [separator.join(map(str, row)) for row in rows]
        for (label, ngram, _), entry in zip(rows, entries, strict=True):
            if is_comment(entry) or any(mark in label + ngram for mark in "\t\n\r") or label[0] == '"' == label[-1]:
                raise InputError(f"The label {label!r} cannot stand on a plain line; rename it.")
        with replacing(path) as file:
            file.write("".join(f"{line}\n" for line in lines + entries).encode())

    @classmethod
    def load(cls, path: PathLike) -> VoteModel:
        """Read what `save` wrote, or such lines typed by hand.

        Without a ``# tokens:`` line, case is kept if any listed triple has a capital.
        """
        if kind := kind_of(path):
            raise StorageError(f"{path} is a saved {kind}; give a vote model here.")
        text = unicodedata.normalize("NFC", read_text(path))
        entries: list[tuple[str, str, int]] = []
        for number, line, (label, ngram), count in counted_lines(text, path):
            if not (label and count and 0 < len(ngram) <= HIGHEST_ORDER) or "\0" in ngram or " " in ngram:
                raise bad_line(path, number, line, "needs a label, some letters and a count above 0")
            if entries and len(ngram) != len(entries[0][1]):
                raise bad_line(path, number, line, f"does not have {len(entries[0][1])} letters, as the others do")
            entries.append((label, ngram, count))
        counts = LabelCounts.from_entries(entries)
        check_labels(counts.labels, path)
        settings = _UNSTATED.changed(keep_case=any(ngram != ngram.lower() for ngram in counts.ngrams))
        default = None
        label_type: LabelType = "text"
        for number, line in enumerate(text.split("\n"), 1):
            name, _, value = (part.strip() for part in line.strip().removeprefix("#").partition(":"))
            if is_comment(line) and name.lower() == "default":
                if (default := value) not in counts.labels:
                    raise bad_line(path, number, line, "names a label that has no triples")
            elif is_comment(line) and name.lower() == "labels" and value in ("integer", "float", "boolean"):
                try:
                    typed_labels(counts.labels, label_type := cast(LabelType, value))
                except ValueError as error:
                    raise bad_line(path, number, line, "does not fit the labels") from error
            elif is_comment(line) and name.lower() == "tokens":
                try:
                    stored = {**_UNSTATED.to_json(), **json.loads(value), "unit": "char", "within_words": True}
                    settings = TokenSettings.from_json(stored)
                except (TypeError, ValueError, RecursionError) as error:
                    raise bad_line(path, number, line, "does not hold token options") from error
        return cls(counts, settings, default, label_type)

    @cached_property
    def _ballots(self) -> Bools:
        return self._counts.counts > 0

    def _judge(self, documents: Documents, columns: Ints) -> tuple[Floats, Floats]:
        tokens = self._tokens(documents)
        ngrams, numbers = occurrences(tokens, self.order)
        ballots = look_up(self._ballots, self._counts.ngrams, ngrams)[:, columns]
        votes = document_sums(numbers, tokens.documents, ballots)
        cast = votes.sum(axis=1, keepdims=True)
        shares = np.where(cast > 0, votes / np.maximum(cast, 1), 1 / len(columns))
        shares[~has_letters(documents)] = np.nan
        return votes.astype(np.int64), shares

    def _break_ties(self, is_best: Bools, columns: Ints) -> Ints:
        winners = np.where(is_best.sum(axis=1) == 1, is_best.argmax(axis=1), -1)
        for place, column in enumerate(columns):
            if self.label_names[column] == self.default:
                winners[is_best[:, place]] = place
        return winners
