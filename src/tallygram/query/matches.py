"""The stretches of text that a query matched, and where they stand among the counted tokens."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ids, Ints, offsets_from, ranges
from tallygram.core.errors import LimitError
from tallygram.core.interning import distinct
from tallygram.core.strings import Strings
from tallygram.query.forms.text_forms import Searched, is_unspaced, overlapped, with_layers
from tallygram.query.forms.with_lemmas import counted_with_lemmas
from tallygram.tokens.tokens import Tokens, byte_spans

MOST_SPELLED = 1 << 27


@dataclass(eq=False, repr=False)
class Matches:
    """Stretches of a searched text, by ascending start. `starts` and `ends` place them among the counted tokens."""

    tokens: Tokens
    text: Searched
    """The form of the text that was searched. Its tokens may differ from the counted ones, as by punctuation."""
    firsts: Array
    sizes: Array
    """Each match's first token in `text`, and its length. They stay narrow integers, since a page needs only a few."""
    found_in: Tokens | None = None
    """The tokens that `text` was made from, if not `tokens`: the same text with more or fewer words removed."""

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, chosen: Array | slice) -> Matches:
        return replace(self, firsts=self.firsts[chosen], sizes=self.sizes[chosen])

    def among(self, tokens: Tokens) -> Matches:
        """The same stretches, placed among tokens that keep more or fewer of the words."""
        found_in = self.tokens if self.found_in is None else self.found_in
        return replace(self, tokens=tokens, found_in=None if found_in is tokens else found_in)

    @property
    def are_counted(self) -> bool:
        """Whether the searched tokens are the counted ones, or pieces of those."""
        return self.text.spelling is not None and self.found_in is None

    @cached_property
    def lows(self) -> Ints:
        """Where each match starts in `text`; `highs` has where it ends."""
        return self.firsts.astype(np.int64, copy=False)

    @cached_property
    def highs(self) -> Ints:
        return np.add(self.lows, self.sizes)

    @property
    def starts(self) -> Ints:
        return self._counted[0]

    @property
    def ends(self) -> Ints:
        """Equal to the start, where a match holds nothing that is counted."""
        return self._counted[1]

    @property
    def positions(self) -> Ints:
        """For each match, a counted token that stands for it."""
        if self.are_counted:
            return self.starts
        return np.maximum(np.minimum(self.starts, self.tokens.documents[self.rows + 1] - 1), 0)

    @cached_property
    def rows(self) -> Ints:
        """The document of each."""
        documents = self.text.stream.documents
        if len(self) > len(documents) and (self.firsts[1:] >= self.firsts[:-1]).all():
            return np.repeat(np.arange(len(documents) - 1), np.diff(np.searchsorted(self.lows, documents)))
        return np.searchsorted(documents, self.lows, "right") - 1

    @cached_property
    def _counted(self) -> tuple[Ints, Ints]:
        if not self.are_counted:
            return overlapped(self.tokens.stream, self.text.stream, self.rows, self.lows, self.highs)
        if self.text.holders is not None:
            return self.text.holders[self.lows].astype(np.int64), self.text.holders[self.highs - 1].astype(np.int64) + 1
        return self.lows, self.highs

    def byte_spans(self) -> tuple[Ints, Ints]:
        stream, texts = self.text.stream, self.tokens.text.texts
        return byte_spans(stream, texts, self.lows)[0], byte_spans(stream, texts, self.highs - 1)[1]

    def sentences(self) -> Matches:
        """For each match, the whole of the sentences that it touches."""
        bounds = self.text.sentences
        after = np.searchsorted(bounds, self.lows, "right")
        highs = bounds[after]
        longer = np.flatnonzero(self.highs > highs)
        highs[longer] = bounds[np.searchsorted(bounds, self.highs[longer])]
        return replace(self, firsts=bounds[after - 1], sizes=highs - bounds[after - 1])

    def spellings(self, layer: str | None = None) -> tuple[pl.Series, Ids]:
        """The distinct matches, on a layer or as the tokens are counted, and each match's place among them."""
        if self.found_in is not None:
            return self.among(self.found_in).spellings(layer)
        text, lows, highs = self.text, self.lows, self.highs
        if layer is not None and text.spelling is not None:
            text = (counted_with_lemmas if "lemma" in layer.split("+") else with_layers)(self.tokens)
            if text is not self.text:
                lows, highs = self.starts, self.ends
                if text.holders is not None:
                    lows, highs = np.searchsorted(text.holders, lows), np.searchsorted(text.holders, highs)
        own = text.spelling if layer is None else None
        vocabulary, ids = own or text.labels(layer or text.settings.layer)
        bounds = offsets_from(highs - lows)
        if bounds[-1] > max(MOST_SPELLED, 5 * text.stream.documents[-1]):
            raise LimitError(f"The matches hold {bounds[-1]:,} tokens in all, too many to list; narrow the query.")
        # Each match's ids, as a string of bytes, so that equal matches are spelled out only once.
        entries = text.stream.partly("ids")[ranges(lows, highs - lows)]
        runs, places = distinct(Strings(ids[entries].view(np.uint8), 4 * bounds))
        words = vocabulary.strings.take(runs.data.view(np.uint32))
        separator = text.settings.separator if own else " "
        spaced = np.full(len(words), bool(separator))
        if text.holders is not None:
            # No space goes beside a character of an unspaced script, or before a combining mark.
            is_word = ~np.array([is_unspaced(word[0])[0] for word in vocabulary], np.bool_)[runs.data.view(np.uint32)]
            is_word &= words.to_series().str.contains(r"^\PM").to_numpy()
            spaced = is_word & np.roll(is_word, 1)
        spaced[runs.offsets[:-1] // 4] = False
        pieces = Strings.concat([Strings.from_texts(["", separator]), words])
        joined = pieces.join_rows(np.column_stack([spaced, np.arange(len(words)) + 2]))
        return Strings(joined.data, joined.offsets[runs.offsets // 4]).to_series("match"), places
