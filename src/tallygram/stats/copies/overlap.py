"""How much of one text stands in another. One is held in memory, and the other streams past it.

A shared run counts if it has ``n`` words. A held document that is shorter counts if it is there whole, and one of
fewer than `TELLING_WORDS` only if it is all that a document of the other text says.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ids, Ints, offsets_from, owners, ranges, row_chunks
from tallygram.core.errors import LimitError
from tallygram.core.interning import ABSENT, Interner
from tallygram.core.options import spell
from tallygram.core.running.threads import thread_map, working_memory
from tallygram.core.strings import Strings, substrings
from tallygram.stats.copies.automaton import Automaton, Runs
from tallygram.tokens.tokens import Tokens

# Fewer words than this come together by chance in a large corpus (Brown et al. 2020, appendix C).
TELLING_WORDS = 8
BYTES_PER_WORD = 150
_MOST_WORDS = 1 << 27
_CHUNK_WORDS = 1 << 19
# A finding is one integer, so that the greater is the better: a run's length, then its document's row counted down.
_ROW_BITS = 36
_LAST_ROW = (1 << _ROW_BITS) - 1


class Found(NamedTuple):
    """For each word of the held text, the longest shared run that ends there."""

    lengths: Ints
    rows: Ints
    """The first document of the other text that has the run."""
    names: pl.DataFrame
    """``source_row source``, for those documents at least."""


class HeldText:
    def __init__(self, tokens: Tokens, n: int) -> None:
        if len(tokens) > (most := min(working_memory() // BYTES_PER_WORD, _MOST_WORDS)):
            raise LimitError(
                f"The text to look for has {len(tokens):,} words, and only {most:,} fit in memory; "
                f"take it in parts, or swap it with {spell('against')}."
            )
        self.tokens, self._n, self._shortest = tokens, n, min(n, TELLING_WORDS)
        self._automaton = Automaton(tokens.ids, tokens.documents, len(tokens.vocabulary), self._shortest)
        self._tiny_texts = Interner()
        self._tiny_rows, texts = self._tiny(tokens, self._own_ids)
        self._tiny_numbers = self._tiny_texts.add(texts)

    def found_in(self, groups: Iterable[tuple[Tokens, bool]]) -> Found:
        """``groups`` are the other text, as `token_groups` gives it."""
        automaton, states = self._automaton, len(self._automaton.lengths)
        # The findings for each tiny text follow those for the states.
        best, earliest = np.zeros((2, states + len(self._tiny_texts)), np.int64)
        names, first_row, carried = [], 0, None
        for tokens, goes_on in groups:
            is_named = np.zeros(tokens.document_count, np.bool_)
            for runs in self._all_runs(tokens, carried, goes_on):
                news = np.flatnonzero(runs.lengths > best[runs.states] >> _ROW_BITS)
                rows = tokens.document_of(runs.ends[news])
                is_named[rows] = True
                places, ranks = runs.states[news], _LAST_ROW - first_row - rows
                np.maximum.at(best, places, runs.lengths[news].astype(np.int64) << _ROW_BITS | ranks)
                np.maximum.at(earliest, places, ranks)
            if len(rows := np.flatnonzero(is_named)):
                names.append(pl.DataFrame({"source_row": first_row + rows, "source": tokens.meta["document"][rows]}))
            carried = self._ending(tokens, carried) if goes_on else None
            first_row += tokens.document_count - goes_on
        # Where a run was found, so were all its endings.
        automaton.hand_on(earliest, to_longer=False)
        reached = np.flatnonzero(earliest[:states])
        links = automaton.links[reached]
        np.maximum.at(best, links, automaton.lengths[links].astype(np.int64) << _ROW_BITS | earliest[reached])
        automaton.hand_on(best, to_longer=True)
        documents = self.tokens.documents
        by_word = best[np.arange(1, len(self.tokens) + 1) + owners(documents)]
        by_word[documents[self._tiny_rows + 1] - 1] = best[states + self._tiny_numbers]
        named = pl.concat([pl.DataFrame(schema={"source_row": pl.Int64, "source": pl.String}), *names])
        return Found(by_word >> _ROW_BITS, _LAST_ROW - (by_word & _LAST_ROW), named.unique("source_row"))

    def shared_words(self, other: Tokens) -> Ints:
        """How many words of each document of another text lie in runs that count."""
        held_ids = self._held_ids(other)
        ends, states, lengths = self._automaton.runs(other.ids, other.documents, held_ids)
        counts = lengths >= self._needed[states]
        shared = words_within(ends[counts], lengths[counts], other.documents)
        rows, texts = self._tiny(other, held_ids)
        rows = rows[self._tiny_texts.find(texts) != ABSENT]
        shared[rows] = np.diff(other.documents)[rows]
        return shared

    @cached_property
    def _needed(self) -> Ints:
        """For each state, the length from which its runs count: ``n``, or that of a whole document that they end in."""
        ids, documents, sizes = self.tokens.ids, self.tokens.documents, np.diff(self.tokens.documents)
        short = np.flatnonzero((sizes >= self._shortest) & (sizes < self._n))
        bounds = offsets_from(sizes[short])
        runs = self._automaton.runs(ids[ranges(documents[short], sizes[short])], bounds, self._own_ids)
        spared = np.zeros(len(self._automaton.lengths), np.int64)
        np.maximum.at(spared, runs.states[np.searchsorted(runs.ends, bounds[1:] - 1)], self._n - sizes[short])
        self._automaton.hand_on(spared, to_longer=True)
        return self._n - spared

    @property
    def _own_ids(self) -> Ids:
        return np.arange(len(self.tokens.vocabulary), dtype=np.uint32)

    def _held_ids(self, other: Tokens) -> Ids:
        return self.tokens.vocabulary.ids_of(other.vocabulary.strings)

    def _tiny(self, tokens: Tokens, held_ids: Ids) -> tuple[Ints, Strings]:
        """The rows of the documents that are too short to tell, and the ids of each as a string of bytes."""
        sizes = np.diff(tokens.documents)
        rows = np.flatnonzero((sizes > 0) & (sizes < self._shortest))
        ids = held_ids[tokens.ids[ranges(tokens.documents[rows], sizes[rows])]]
        return rows, Strings(ids.view(np.uint8), offsets_from(sizes[rows]) * ids.itemsize)

    def _all_runs(self, tokens: Tokens, carried: Ids | None, goes_on: bool) -> Iterator[Runs]:
        """In a group whose first document may follow the ``carried`` words. Tiny texts are numbered after the states."""
        held_ids, documents = self._held_ids(tokens), tokens.documents
        if carried is not None:
            ids = np.append(carried, held_ids[tokens.ids[: documents[1]]])
            runs = self._runs_in_one(ids)
            yield Runs(*(column[runs.ends >= len(carried)] for column in runs._replace(ends=runs.ends - len(carried))))
            documents = documents[1:]
        chunks = (documents[rows.start : rows.stop + 1] for rows in row_chunks(documents, _CHUNK_WORDS))
        yield from thread_map(partial(self._automaton.runs, tokens.ids, held_ids=held_ids), chunks)
        rows, texts = self._tiny(tokens, held_ids)
        numbers = self._tiny_texts.find(texts)
        is_equal = (numbers != ABSENT) & (rows >= (carried is not None)) & (rows < tokens.document_count - goes_on)
        sizes = np.diff(tokens.documents)[rows[is_equal]].astype(np.uint32)
        yield Runs(tokens.documents[rows[is_equal]], numbers[is_equal] + len(self._automaton.lengths), sizes)

    def _runs_in_one(self, held_ids: Ids) -> Runs:
        types = len(self.tokens.vocabulary)
        return self._automaton.runs(
            np.minimum(held_ids, types), np.array([0, len(held_ids)]), np.append(self._own_ids, ABSENT)
        )

    def _ending(self, tokens: Tokens, carried: Ids | None) -> Ids:
        """As many words of the last document as a run that goes on into the next group can have."""
        ids = self._held_ids(tokens)[tokens.ids[tokens.documents[-2] :]]
        if carried is not None and tokens.document_count == 1:
            ids = np.append(carried, ids)
        return ids[-1 - int(np.diff(self.tokens.documents).max(initial=0)) :]


def words_within(ends: Ints, lengths: Array, documents: Ints) -> Ints:
    """How many words of each document lie in these runs, whose ends ascend and whose starts never go back."""
    added = np.minimum(lengths, np.diff(ends, prepend=-1))
    return np.diff(offsets_from(added)[np.searchsorted(ends, documents)])


def novelty_table(tokens: Tokens, found: Found, orders: list[int]) -> pl.DataFrame:
    sizes = np.diff(tokens.documents)
    ngrams = [int(np.maximum(sizes - n + 1, 0).sum()) for n in orders]
    shared = [np.count_nonzero(found.lengths >= n) for n in orders]
    table = pl.DataFrame({"n": orders, "ngrams": ngrams, "shared": shared})
    return table.with_columns(novelty=(1 - pl.col("shared") / pl.col("ngrams")).fill_nan(None))


def document_table(tokens: Tokens, found: Found, n: int) -> pl.DataFrame:
    sizes, owner = np.diff(tokens.documents), owners(tokens.documents)
    ends: Ints = np.flatnonzero(found.lengths >= np.minimum(sizes, n)[owner])
    shared = words_within(ends, found.lengths[ends], tokens.documents)
    runs = pl.DataFrame({"row": owner[ends].astype(np.int64), "last": ends, "longest": found.lengths[ends]})
    longest = runs.sort("longest", descending=True, maintain_order=True).unique("row", keep="first").sort("row")
    rows, last, lengths = (column.to_numpy() for column in longest)
    starts, stops = tokens.byte_spans(last - lengths + 1)[0], tokens.byte_spans(last)[1]
    longest = longest.with_columns(
        source_row=found.rows[last],
        start=tokens.character_offsets(rows, starts),
        end=tokens.character_offsets(rows, stops),
        text=substrings(tokens.text.texts.data, starts, stops).to_series(),
    )
    table = pl.DataFrame(
        {"document": tokens.meta["document"], "words": sizes, "shared": shared, "row": np.arange(len(sizes))}
    )
    table = table.join(longest.join(found.names, "source_row"), "row", "left", maintain_order="left")
    share = (pl.col("shared") / pl.col("words")).fill_nan(None).alias("share")
    return table.select(
        "document",
        "words",
        share,
        pl.col("longest").fill_null(0),
        "source",
        "text",
        "start",
        "end",
        "row",
        "source_row",
    )
