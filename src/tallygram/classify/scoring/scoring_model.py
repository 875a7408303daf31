"""`ScoringModel`: a model that scores each document under each label, and picks the best."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Unpack

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Floats, Ints
from tallygram.core.container import Container
from tallygram.core.running.threads import thread_map
from tallygram.labelling.labels import Candidates, LabelType, typed_labels
from tallygram.labelling.model import NO_LABEL, LabelModel
from tallygram.metadata.fields import free_name
from tallygram.reading.documents import Documents
from tallygram.reading.options import ReadingOptions
from tallygram.sources.model_input import model_corpus
from tallygram.sources.options import Source
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches
from tallygram.tokens.tokens import Tokens

_BATCH_BYTES = 1 << 20
_BATCH_CELLS = 1 << 22


class ScoringModel(LabelModel):
    settings: TokenSettings

    @abstractmethod
    def telling_features(self, top: int | None = 10) -> pl.DataFrame:
        """Each label's ``top`` features."""

    @abstractmethod
    def _judge(self, documents: Documents, columns: Ints) -> tuple[Floats, Floats]:
        """For each document and chosen label, the method's own score, and its share of the belief.

        A document that there is nothing to judge by has NaN for its shares.
        """

    def _break_ties(self, is_best: Bools, columns: Ints) -> Ints:
        """The place among ``columns`` of each document's winner, or `NO_LABEL`."""
        return np.asarray(is_best.argmax(axis=1))

    def choose(self, documents: Documents, languages: Candidates = None) -> tuple[Ints, Floats]:
        columns = self._columns(languages)

        def decide(batch: Documents) -> tuple[Ints, Floats]:
            shares = self._judge(batch, columns)[1]
            best = shares.max(axis=1)
            winners = self._break_ties(shares == best[:, None], columns)
            is_known = ~np.isnan(best) & (winners != NO_LABEL)
            return np.where(is_known, columns[winners], NO_LABEL), np.where(is_known, best, 0.0)

        places, confidences = zip(*thread_map(decide, self._batches(documents)), strict=True)
        return np.concatenate(places), np.concatenate(confidences)

    def scores(self, source: Source, **options: Unpack[ReadingOptions]) -> pl.DataFrame:
        """A row for each document and a column for each label: its probability, votes or cross-entropy."""
        documents, columns = model_corpus(source, self.settings, **options).documents, self._columns(None)
        scores = np.concatenate(list(thread_map(lambda b: self._judge(b, columns)[0], self._batches(documents))))
        names = documents.meta["document"].alias(free_name("document", self.label_names))
        named = zip(self.label_names, scores.T, strict=True)
        return pl.DataFrame([names, *(pl.Series(*column, nan_to_null=True) for column in named)])

    def _columns(self, languages: Candidates) -> Ints:
        if languages is None:
            return np.arange(len(self.label_names))
        wanted = self.candidates(languages)
        return np.flatnonzero([name in wanted for name in self.label_names])

    def _tokens(self, documents: Documents) -> Tokens:
        # What is rare in a batch of new text says nothing about the model.
        return tokenize_batches([documents], replace(self.settings, min_word_count=1))

    def _batches(self, documents: Documents) -> list[Documents]:
        step = max(_BATCH_CELLS // len(self.label_names), 1)
        parts = documents.texts.parts(_BATCH_BYTES) or [slice(0, 1)]
        return [
            documents.part(slice(start, min(start + step, part.stop, len(documents))))
            for part in parts
            for start in range(part.start, part.stop, step)
        ]


def stored_label_type(file: Container, names: list[str]) -> LabelType:
    with file.parsing():
        label_type: LabelType = file.settings["labels"]
        typed_labels(names, label_type)
    return label_type
