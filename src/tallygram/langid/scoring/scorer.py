"""Running the kernels over texts: an answer for each, and for those that change language their pieces and shares."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from tallygram.core.arrays import Bools, Bytes, Floats, Ints, run_starts
from tallygram.core.compiling.kernels import version_for
from tallygram.core.strings import Strings
from tallygram.labelling.model import NO_LABEL
from tallygram.langid.letters import Letters
from tallygram.langid.scoring import decision
from tallygram.langid.scoring.decision import (
    BEST_LABEL,
    CONFIDENCE,
    LABEL,
    MIXTURE,
    WITH_EVIDENCE,
    WITHOUT_EVIDENCE,
    WORDS,
)
from tallygram.langid.scoring.pieces import Pieces
from tallygram.langid.scoring.spans import CHARACTERS, END, OWNER, START, cut
from tallygram.langid.tables import Tables

_LEAST_MIXTURE = 0.02
"""If changes of language gain fewer nats a word, they touch under a hundredth of the text, which needs no cutting."""
_LONGEST_SHORT_TEXT = 400
"""In bytes. In a longer text the lexicon pass may miss a short span, so `Scorer.spans` always decodes it in full."""
_NO_TEXT, _ZERO, _FAR = np.frombuffer(b"", np.uint8), np.array([0]), np.array([1 << 62])
_UNREAD = np.empty((1, WITHOUT_EVIDENCE))
"""Every thread's single answers go here, and are taken from what the kernel returns."""


class Scorer:
    """One model with one choice of candidates. Labels are lane numbers, or `NO_LABEL`."""

    def __init__(
        self, alphabet: Letters, tables: Tables, settings: decision.DecisionSettings, labels: int, *, splits: bool
    ) -> None:
        self._alphabet, self._tables, self._settings = alphabet, tables, settings
        self._labels, self.splits = labels, splits

    def choose(self, texts: Strings) -> tuple[Ints, Floats]:
        answers = self._answers(texts.data, texts.offsets[:-1], texts.offsets[1:])
        labels, confidences = answers[:, LABEL].astype(np.int64), answers[:, CONFIDENCE].copy()
        if self.splits and (mixed := self._mixed_pieces(texts, answers)):
            owners, largest, sure = mixed.summed().largest()
            labels[owners], confidences[owners] = largest, sure
        return labels, confidences

    def choose_one(self, text: bytes) -> tuple[int, float]:
        data = np.frombuffer(text, np.uint8)
        answer = self._identify(data, _ZERO, _FAR, self._alphabet, self._tables, self._settings, _UNREAD)
        may_be_mixed = answer[MIXTURE] > _LEAST_MIXTURE and self.splits
        if may_be_mixed and (mixed := self._pieces(data, _ZERO, np.array([len(data)]), np.array([answer]))):
            _, largest, sure = mixed.summed().largest()
            return largest.item(), sure.item()
        return answer[:2]

    def examine(self, texts: Strings) -> Floats:
        """Each text's answer as if it were in one language, its evidence, and each label's chance."""
        return self._answers(texts.data, texts.offsets[:-1], texts.offsets[1:], WITH_EVIDENCE + self._labels)

    def ranked(self, texts: Strings, top: int | None) -> tuple[Ints, Ints, Floats]:
        """For each candidate of each text, in order: the text's number, the label and the confidence."""
        answers = self.examine(texts)
        # `NO_LABEL` is the last column. The answer is put first, whatever its confidence.
        chances = np.column_stack([answers[:, WITH_EVIDENCE:], np.zeros(len(texts))])
        chosen = answers[:, LABEL].astype(np.int64)
        if self.splits and (mixed := self._mixed_pieces(texts, answers)):
            summed = mixed.summed()
            owners, largest, _ = summed.largest()
            chances[owners], chosen[owners] = 0, largest
            chances[summed.owners, summed.labels] = summed.confidences * summed.shares
            chances[chosen == NO_LABEL] = 0
        keys = -chances
        keys[np.arange(len(texts)), chosen] = -2
        order = np.argsort(keys, kind="stable")[:, :top]
        owners, places = np.take_along_axis(keys, order, 1).nonzero()
        labels = order[owners, places]
        return owners, np.where(labels == self._labels, NO_LABEL, labels), chances[owners, labels]

    def spans(self, texts: Strings, *, split: bool = True) -> Pieces:
        """Pieces that cover every text; an empty text has one too."""
        answers = self._answers(texts.data, texts.offsets[:-1], texts.offsets[1:])
        labels = answers[:, LABEL].astype(np.int64)
        whole = Pieces(np.arange(len(texts)), texts.offsets[:-1], texts.lengths(), labels, answers[:, CONFIDENCE])
        if split and (mixed := self._mixed_pieces(texts, answers, texts.sizes > _LONGEST_SHORT_TEXT)):
            return Pieces.concat([whole.take(np.bincount(mixed.owners, minlength=len(texts)) == 0), mixed])
        return whole

    def _mixed_pieces(self, texts: Strings, answers: Floats, also: Bools | bool = False) -> Pieces | None:
        rows = np.flatnonzero((answers[:, MIXTURE] > _LEAST_MIXTURE) | also)
        if not len(rows):
            return None
        pieces = self._pieces(texts.data, texts.offsets[rows], texts.offsets[rows + 1], answers[rows])
        return pieces and pieces._replace(owners=rows[pieces.owners])

    def _pieces(self, data: Bytes, starts: Ints, ends: Ints, answers: Floats) -> Pieces | None:
        """The pieces of those texts that the Viterbi path cuts, each identified afresh; ``None`` if it cuts none."""
        best_labels, words = answers[:, BEST_LABEL].astype(np.int64), answers[:, WORDS].astype(np.int64)
        path, found = np.empty((words.max(), 2), np.int64), np.empty((4, words.sum()), np.int64)
        model = self._alphabet, self._tables, self._settings
        found = found[:, self._cut(data, starts, ends, best_labels, *model, path, found) :]
        if not found.size:
            return None
        owners, starts, ends, characters = found[OWNER], found[START], found[END], found[CHARACTERS]
        answers = self._answers(data, starts, ends)
        # Identified alone, neighbours may turn out to be in one language.
        while len(runs := run_starts(owners, answers[:, LABEL])) < len(owners):
            lasts = np.append(runs[1:], len(owners)) - 1
            owners, starts, ends = owners[runs], starts[runs], ends[lasts]
            characters = np.add.reduceat(characters, runs)
            answers, joined = answers[runs], lasts > runs
            answers[joined] = self._answers(data, starts[joined], ends[joined])
        return Pieces(owners, starts, characters, answers[:, LABEL].astype(np.int64), answers[:, CONFIDENCE])

    def _answers(self, data: Bytes, starts: Ints, ends: Ints, columns: int = WITHOUT_EVIDENCE) -> Floats:
        answers = np.zeros((len(starts), columns))
        starts, ends = np.array(starts), np.array(ends)
        self._identify(data, starts, ends, self._alphabet, self._tables, self._settings, answers)
        return answers

    @cached_property
    def _identify(self) -> Callable[..., tuple[int, float, int, float, int]]:
        return version_for(
            decision.identify, _NO_TEXT, _ZERO, _ZERO, self._alphabet, self._tables, self._settings, _UNREAD
        )

    @cached_property
    def _cut(self) -> Callable[..., int]:
        model, scratch = (self._alphabet, self._tables, self._settings), np.empty((1, 1), np.int64)
        return version_for(cut, _NO_TEXT, _ZERO, _ZERO, _ZERO, *model, scratch, scratch)
