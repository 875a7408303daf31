"""A batch of records with the rules' verdicts on them, in memory or waiting in a workspace."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Array
from tallygram.core.running.threads import threads
from tallygram.core.running.workspace import Stored, Workspace
from tallygram.core.strings import Strings
from tallygram.filtering.rules import REPEATED_LINES, Edit, Rule
from tallygram.metadata.cells import CELLS
from tallygram.metadata.fields import free_name
from tallygram.reading.documents import Documents
from tallygram.reading.records import Records
from tallygram.sources.shards import StoredStrings

DROPPED_BY = "dropped_by"
_NOTHING = Strings.from_bytes([])


@dataclass(eq=False)
class Judged:
    rows: pl.DataFrame
    """A table's own rows, or else each document's fields and text."""
    records: Records | None
    scores: pl.DataFrame
    """What the rules measured, and `DROPPED_BY`: the first rule that the record failed, or null."""
    texts: Strings
    """The texts of the records that pass. They are kept only if duplicates are still to be looked for."""
    dropped: Counter[str]
    """How many records each rule dropped, whether or not they are still here."""

    @property
    def is_blank(self) -> bool:
        """Whether no record was read, so that nothing is known of the layout."""
        return not (self.scores.height or self.dropped or self.records)

    @property
    def passing(self) -> Array:
        return self.scores[DROPPED_BY].is_null().arg_true().to_numpy()

    @property
    def failing(self) -> Array:
        return self.scores[DROPPED_BY].is_not_null().arg_true().to_numpy()

    def take(self, places: Array) -> Judged:
        if len(places) == self.scores.height:
            return self
        records = None if self.records is None else self.records.take(places)
        return replace(self, rows=self.rows[places], records=records, scores=self.scores[places])

    def named_scores(self, taken: Sequence[str], *, verdict: bool) -> pl.DataFrame:
        """The scores under names that are not ``taken`` by the records' own fields."""
        scores = self.scores if verdict else self.scores.drop(DROPPED_BY)
        return scores.rename(lambda name: free_name(name, taken))

    def store(self, space: Workspace) -> StoredJudged:
        records = self.records
        return StoredJudged(
            stored_frame(self.rows, space),
            None if records is None else replace(records, items=_NOTHING),
            StoredStrings.write(_NOTHING if records is None else records.items, space),
            stored_frame(self.scores, space),
            StoredStrings.write(self.texts, space),
            self.dropped,
        )


@dataclass(frozen=True)
class StoredJudged:
    """Only references, so it is cheap to send back from a worker."""

    rows: Stored
    layout: Records | None
    items: StoredStrings
    scores: Stored
    texts: StoredStrings
    dropped: Counter[str]

    def load(self) -> Judged:
        records = None if self.layout is None else replace(self.layout, items=self.items.read())
        return Judged(loaded_frame(self.rows), records, loaded_frame(self.scores), _NOTHING, self.dropped)


def stored_frame(frame: pl.DataFrame, space: Workspace) -> Stored:
    return space.write(np.frombuffer(frame.write_ipc(None).getbuffer(), np.uint8))


def loaded_frame(stored: Stored) -> pl.DataFrame:
    return pl.read_ipc(io.BytesIO(stored.read().data))


def judge(
    documents: Documents,
    rules: Sequence[Rule],
    edit: Edit | None,
    *,
    with_texts: bool = False,
    with_dropped: bool = False,
) -> Judged:
    """Each rule sees only what the rules before it let through."""
    if edit is not None:
        documents, shares = edit(documents)
        rules = [Rule(REPEATED_LINES, lambda _: shares.to_frame("stripped"), pl.col("stripped") < 1), *rules]
    scores = pl.DataFrame(pl.Series(DROPPED_BY, dtype=pl.String).extend_constant(None, len(documents)))
    left, places = Documents(documents.texts, documents.wrapped, range(len(documents))), np.arange(len(documents))
    left.missing, left.annotation = documents.missing, documents.annotation
    dropped: Counter[str] = Counter()
    for rule in rules:
        # The batches are already spread over the threads.
        with threads(1):
            measured = rule.measure(left)
        for column in measured:
            whole = column if len(left) == len(documents) else column.clear(len(documents)).scatter(places, column)
            scores.insert_column(scores.width - 1, whole)
        if rule.passes is not None:
            passes = measured.select(rule.passes.fill_null(False)).to_series().to_numpy()
            if failed := int((~passes).sum()):
                dropped[rule.name] = failed
                scores = scores.with_columns(scores[DROPPED_BY].scatter(places[~passes], rule.name))
                left, places = _plain_subset(left, np.flatnonzero(passes)), places[passes]
    rows = documents.rows
    if rows is None:
        # Fields stay as they are spelled, since one batch cannot tell their types.
        fields = documents.frame.cast({CELLS: pl.String})
        rows = fields.with_columns(documents.texts.to_series(free_name("text", fields.columns)))
    judged = Judged(rows, documents.records, scores, left.texts if with_texts else _NOTHING, dropped)
    return judged if with_dropped else judged.take(places)


def _plain_subset(documents: Documents, rows: Array) -> Documents:
    """`Documents.take` without the fields, which no rule looks at."""
    missing = None if documents.missing is None else documents.missing[rows]
    annotation = None if documents.annotation is None else documents.annotation.take(rows)
    texts, wrapped = documents.texts.take(rows), documents.wrapped[rows]
    return Documents(texts, wrapped, range(len(rows)), missing, annotation=annotation)
