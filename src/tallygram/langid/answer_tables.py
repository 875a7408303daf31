"""The tables of `detect_languages`, made a batch at a time: answers, candidates, spans or shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats, Ints, offsets_from
from tallygram.core.errors import OptionError, check_at_least
from tallygram.core.options import spell
from tallygram.core.running.threads import slices, thread_map
from tallygram.core.strings import Strings
from tallygram.labelling.labels import Candidates
from tallygram.labelling.model import NO_LABEL, LabelModel
from tallygram.langid.identifier import LanguageIdentifier
from tallygram.langid.names import NAMES
from tallygram.langid.scoring.pieces import Pieces
from tallygram.langid.scoring.scorer import Scorer
from tallygram.metadata.row_labels import renumbered, with_rows
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents

T = TypeVar("T")

_RANKED_AT_ONCE = 1 << 12


@dataclass
class AnswerTables:
    """Makes the table that the `AnswerOptions` ask for, from one model's answers."""

    model: LabelModel
    languages: Candidates = None
    min_confidence: float = 0.0
    candidates: int | None = None
    spans: bool = False
    shares: bool = False
    names: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise OptionError(f"{spell('min_confidence')} must be from 0 to 1, not {self.min_confidence}.")
        check_at_least(spell("candidates"), self.candidates, 1)
        views = [spell(name) for name in ("candidates", "spans", "shares") if getattr(self, name)]
        if len(views) > 1:
            raise OptionError(f"{' and '.join(views)} each give a different table; give only one.")
        if views and not isinstance(self.model, LanguageIdentifier):
            raise OptionError(f"This model gives one answer only; for {views[0]}, train the default identifier.")
        if self.languages is not None:
            self.languages = self.languages if isinstance(self.languages, str) else list(self.languages)
            self.model.candidates(self.languages)

    def of(self, corpus: Corpus) -> Iterator[pl.DataFrame]:
        """The table in parts, at least one."""
        if self.candidates or self.spans:
            table = self._candidates if self.candidates else self._spans
            return renumbered(in_order(lambda batch: (table(batch), len(batch)), corpus.batches()), corpus.places)
        return renumbered(self._joined(corpus.batches(parts=isinstance(self.model, LanguageIdentifier))), corpus.places)

    @property
    def _scorer(self) -> Scorer:
        assert isinstance(self.model, LanguageIdentifier)
        return self.model.scorer(self.languages)

    def _joined(self, batches: Iterable[Documents]) -> Iterator[tuple[pl.DataFrame, int]]:
        """A document too large for memory is judged a part at a time, and the parts' shares are added up."""

        def work(documents: Documents) -> tuple[Documents, pl.DataFrame | Pieces]:
            if documents.continued or documents.unfinished:
                pieces = self._scorer.spans(documents.texts, split=self.shares or self._scorer.splits)
                return documents, (self._believed(pieces) if self.shares else pieces).summed()
            if self.shares:
                return documents, self._shares(documents, self._believed(self._scorer.spans(documents.texts)))
            return documents, self._table(documents, slice(None), *self.model.choose(documents, self.languages))

        so_far: list[Pieces] = []
        for documents, result in in_order(work, batches):
            if isinstance(result, pl.DataFrame):
                yield result, len(documents)
                continue
            so_far = [Pieces.concat([*so_far, result]).summed()]
            if not documents.unfinished:
                whole = so_far.pop()
                table = self._shares(documents, whole) if self.shares else self._table(documents, *whole.largest())
                yield table, 1

    def _believed(self, pieces: Pieces) -> Pieces:
        return pieces._replace(labels=np.where(pieces.confidences < self.min_confidence, NO_LABEL, pieces.labels))

    def _shares(self, documents: Documents, pieces: Pieces) -> pl.DataFrame:
        summed = pieces.summed()
        table = self._table(documents, summed.owners, summed.labels, summed.shares, least=0)
        return table.rename({"confidence": "share"})

    def _candidates(self, documents: Documents) -> pl.DataFrame:
        parts = []
        for rows in slices(len(documents), _RANKED_AT_ONCE) or [slice(0, 0)]:
            owners, labels, chances = self._scorer.ranked(documents.texts.part(rows.start, rows.stop), self.candidates)
            kept = (np.diff(owners, prepend=-1) > 0) | (chances >= self.min_confidence)
            owners = owners[kept]
            ranks = pl.Series("rank", np.arange(1, len(owners) + 1) - np.searchsorted(owners, owners))
            parts.append(
                self._table(documents, owners + rows.start, labels[kept], chances[kept]).insert_column(1, ranks)
            )
        return pl.concat(parts)

    def _spans(self, documents: Documents) -> pl.DataFrame:
        texts = documents.texts
        pieces = self._scorer.spans(texts)
        places = offsets_from(pieces.characters)
        origins = places[np.searchsorted(pieces.owners, pieces.owners)]
        table = self._table(documents, pieces.owners, pieces.labels, pieces.confidences)
        table.insert_column(1, pl.Series("start", places[:-1] - origins))
        table.insert_column(2, pl.Series("end", places[1:] - origins))
        return table.insert_column(5, Strings(texts.data, np.append(pieces.starts, len(texts.data))).to_series("text"))

    def _table(
        self, documents: Documents, rows: Ints | slice, labels: Ints, confidences: Floats, least: float | None = None
    ) -> pl.DataFrame:
        """``document language confidence row``, with ``und`` for what falls under the least confidence."""
        if least := self.min_confidence if least is None else least:
            labels, confidences = np.where(confidences < least, NO_LABEL, labels), confidences * (confidences >= least)
        missing = None if documents.missing is None else documents.missing[rows]
        table = self.model.answer_table(labels, confidences, missing, typed=True).rename({"label": "language"})
        table.insert_column(0, documents.frame["document"][rows])
        if self.names:
            table = table.with_columns(name=pl.col("language").cast(pl.String).replace(NAMES))
        return with_rows(table, np.arange(len(documents))[rows])


def in_order(work: Callable[[Documents], T], batches: Iterable[Documents]) -> Iterator[T]:
    """The result for each batch, made on all cores in bounded memory. No batch at all counts as an empty one."""
    is_empty = True
    for result in thread_map(work, batches):
        is_empty = False
        yield result
    if is_empty:
        yield work(Documents.concat([]))
