"""How much of one text stands in another. One is held in memory, and the other streams past it or is an index.

A shared run counts if it has ``n`` words. A held document that is shorter counts if it is there whole, and one of
fewer than `TELLING_WORDS` only if it is all that a document of the other text says.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ids, Ints, look_up, offsets_from, owners, ranges, row_chunks
from tallygram.core.errors import LimitError
from tallygram.core.interning import ABSENT, Interner
from tallygram.core.running.threads import thread_map, working_memory
from tallygram.core.strings import Strings
from tallygram.query.phrase_index import PhraseIndex
from tallygram.reading.corpus import Corpus
from tallygram.sources.token_groups import token_groups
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
    sources: Callable[[Ints], pl.DataFrame]
    """``source source_row``: for the runs that end at these places, the first document of the other text with each."""


class _TinyTexts:
    """The held documents that are too short to tell, which are compared whole with those of another text."""

    def __init__(self, tokens: Tokens, shortest: int) -> None:
        self._shortest, self._known = shortest, Interner()
        rows, texts = self._of(tokens, np.arange(len(tokens.vocabulary), dtype=np.uint32))
        self.last_words, self.numbers = tokens.documents[rows + 1] - 1, self._known.add(texts)

    def __len__(self) -> int:
        return len(self._known)

    def equal_in(self, other: Tokens, held_ids: Ids) -> tuple[Ints, Ids]:
        """The rows of the documents that are one of these texts, and its number."""
        rows, texts = self._of(other, held_ids)
        numbers = self._known.find(texts)
        return rows[numbers != ABSENT], numbers[numbers != ABSENT]

    def _of(self, tokens: Tokens, held_ids: Ids) -> tuple[Ints, Strings]:
        sizes = np.diff(tokens.documents)
        rows = np.flatnonzero((sizes > 0) & (sizes < self._shortest))
        ids = held_ids[tokens.ids[ranges(tokens.documents[rows], sizes[rows])]]
        return rows, Strings(ids.view(np.uint8), offsets_from(sizes[rows]) * ids.itemsize)


def find_overlap(tokens: Tokens, other: Tokens | Corpus, n: int) -> Found:
    if isinstance(other, Tokens) and other.postings is not None:
        return _asking_index(tokens, PhraseIndex(other), n)
    return HeldText(tokens, n).found_in(token_groups(other, tokens.settings))


def _asking_index(tokens: Tokens, index: PhraseIndex, n: int) -> Found:
    other, places = index.tokens, np.arange(len(tokens))
    ids = other.vocabulary.ids_of(tokens.vocabulary.strings)[tokens.ids]
    # The longest run that ends at a word starts at the first word whose own longest run reaches that far.
    lengths = places + 1 - np.searchsorted(places + index._longest_runs(ids, tokens.documents), places, "right")
    tiny = _TinyTexts(tokens, min(n, TELLING_WORDS))
    first_equal = np.full(len(tiny), other.document_count)
    if len(tiny):
        rows, numbers = tiny.equal_in(other, tokens.vocabulary.ids_of(other.vocabulary.strings))
        np.minimum.at(first_equal, numbers, rows)
    equal_rows = first_equal[tiny.numbers]
    lengths[tiny.last_words[equal_rows == other.document_count]] = 0

    def sources(ends: Ints) -> pl.DataFrame:
        rows = look_up(tiny.last_words, equal_rows, ends, -1)
        ends = ends[rows < 0]
        rows[rows < 0] = other.document_of(index._first_positions(ids, ends + 1 - lengths[ends], lengths[ends]))
        return pl.DataFrame({"source": other.meta["document"][rows], "source_row": rows})

    return Found(lengths, sources)


class HeldText:
    def __init__(self, tokens: Tokens, n: int) -> None:
        if len(tokens) > (most := min(working_memory() // BYTES_PER_WORD, _MOST_WORDS)):
            raise LimitError(
                f"The text to look for has {len(tokens):,} words, and only {most:,} fit in memory; "
                "take it in parts, or have overlap look for the smaller text in it."
            )
        self.tokens, self._n, self._shortest = tokens, n, min(n, TELLING_WORDS)
        self._automaton = Automaton(tokens.ids, tokens.documents, len(tokens.vocabulary), self._shortest)
        self._tiny = _TinyTexts(tokens, self._shortest)

    def found_in(self, groups: Iterable[tuple[Tokens, bool]]) -> Found:
        """``groups`` are the other text, as `token_groups` gives it."""
        automaton, states = self._automaton, len(self._automaton.lengths)
        # The findings for each tiny text follow those for the states.
        best, earliest = np.zeros((2, states + len(self._tiny)), np.int64)
        names, first_row, carried = [pl.DataFrame(schema={"source_row": pl.Int64, "source": pl.String})], 0, None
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
            del tokens
        # Where a run was found, so were all its endings.
        automaton.hand_on(earliest, to_longer=False)
        reached = np.flatnonzero(earliest[:states])
        links = automaton.links[reached]
        np.maximum.at(best, links, automaton.lengths[links].astype(np.int64) << _ROW_BITS | earliest[reached])
        automaton.hand_on(best, to_longer=True)
        documents = self.tokens.documents
        by_word = best[np.arange(1, len(self.tokens) + 1) + owners(documents)]
        by_word[self._tiny.last_words] = best[states + self._tiny.numbers]

        def sources(ends: Ints) -> pl.DataFrame:
            rows = pl.DataFrame({"source_row": _LAST_ROW - (by_word[ends] & _LAST_ROW)})
            return rows.join(pl.concat(names).unique("source_row"), "source_row", maintain_order="left")

        return Found(by_word >> _ROW_BITS, sources)

    def shared_words(self, other: Tokens) -> Ints:
        """How many words of each document of another text lie in runs that count."""
        held_ids = self._held_ids(other)
        ends, states, lengths = self._automaton.runs(other.ids, other.documents, held_ids)
        counts = lengths >= self._needed[states]
        shared = words_within(ends[counts], lengths[counts], other.documents)
        rows = self._tiny.equal_in(other, held_ids)[0]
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

    def _all_runs(self, tokens: Tokens, carried: Ids | None, goes_on: bool) -> Iterator[Runs]:
        """In a group whose first document may follow the ``carried`` words. Tiny texts count as further states."""
        held_ids, documents = self._held_ids(tokens), tokens.documents
        if carried is not None:
            ids = np.append(carried, held_ids[tokens.ids[: documents[1]]])
            ends, states, lengths = self._runs_in_one(ids)
            first = np.searchsorted(ends, len(carried))
            yield Runs(ends[first:] - len(carried), states[first:], lengths[first:])
            documents = documents[1:]
        chunks = (documents[rows.start : rows.stop + 1] for rows in row_chunks(documents, _CHUNK_WORDS))
        yield from thread_map(partial(self._automaton.runs, tokens.ids, held_ids=held_ids), chunks)
        rows, numbers = self._tiny.equal_in(tokens, held_ids)
        is_whole = (rows >= (carried is not None)) & (rows < tokens.document_count - goes_on)
        sizes = np.diff(tokens.documents)[rows[is_whole]].astype(np.uint32)
        yield Runs(tokens.documents[rows[is_whole]], numbers[is_whole] + len(self._automaton.lengths), sizes)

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
