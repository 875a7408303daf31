"""Running a query's automaton over the tokens. From each start it takes the shortest match, in linear time.

The method is a backward simulation of a nondeterministic automaton (NFA), behind a bit-parallel filter.

1. Tokens are taken from last to first, in blocks of 64, and a 64-bit mask marks where in a block a match may end.
   With an inverted index, the mask starts from the positions of the query's rarest token (the *seeds*);
   without one, from every position.
2. The *sieve* clears bits: it tests the last few tokens before each such end against what any match must end with.
3. From the ends that remain, the automaton runs backwards. Each live state keeps the nearest end that it leads to,
   so overlapping attempts share their work and no token is read twice. Reaching a first state gives a match.

A plain sequence of tokens (a *chain*) is wholly tested by the sieve, and skips step 3. Where an index lists just the
positions of a chain, as it does for a word or a phrase, they are read from there and no step is needed.

A token's id is an *entry*: one distinct combination of word, lemma and tag. Each condition is worked out beforehand
as a table of true or false by entry. A *break* is what stands before a token, such as a space or a sentence end,
and a set of allowed breaks is a mask with a bit for each kind (see `query.patterns`).
"""

from math import inf
from threading import get_ident
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints, Keys
from tallygram.core.compiling.kernels import count_ones, first_above, inline, kernel, prefetch, trailing_zeros
from tallygram.core.paging import PAGE_BYTES
from tallygram.core.running.threads import thread_map
from tallygram.query.conditions import Judge
from tallygram.query.forms.text_forms import Searched
from tallygram.query.matching.automaton import Automaton, Required
from tallygram.query.matching.suffix_search import SuffixSearch
from tallygram.query.patterns import ALWAYS, DOCUMENT
from tallygram.tokens.positions.postings import Postings
from tallygram.tokens.scanning.scanner import SENTENCE

SLICE_TOKENS = 1 << 21
SCAN_SHARE = 6
"""A position from the index costs as much as scanning this many tokens, so commoner words are found by a scan."""
SORT_SHARE = 16
"""Sorting a position from the index costs as much as marking it and passing over this many tokens."""
_ONE_ID_SPEEDUP = 6
"""A scan for one id is this much quicker still, as it needs no table."""
_SCANS_BEFORE_LISTING = 10
"""Listing every position costs many scans, so it is left for the app and others that keep asking."""
_LONG_SENTENCE = 2048
_DEEPEST_SIEVE = 4
_NARROW_SHARE = 0.08
"""A condition whose range of ids holds less of the text goes first, since a range is the quickest to test."""
_BLOCK = 64
_AHEAD = 64
_NO_SEEDS = np.empty(0, np.uint64)
_NO_END = 1 << 62


class _Program(NamedTuple):
    """The automaton as arrays for the kernel. The columns of each are named in its description."""

    tables: Bytes
    """For each distinct condition, which entries meet it."""
    sieve: Ints
    """What a match must end with, the rarest first: ``table distance lowest_id id_width is_whole_range``.

    The token at ``distance`` from the end must meet ``table``. The ids that do so lie in the range given,
    and if they fill it, testing the range is enough.
    """
    states: Ints
    """``table opening_breaks first_step``, and a last row for the steps' end."""
    steps: Ints
    """The transitions, grouped by the state that they lead to: ``source breaks``."""
    last: Ints
    """The states in which a match may end: ``state closing_breaks``."""


def shortest_matches(text: Searched, automaton: Automaton, judge: Judge, *, nested: bool = False) -> tuple[Ids, Ids]:
    """Ascending starts, and their lengths. Unless ``nested``, a match inside an earlier one is dropped."""
    documents, length = text.stream.documents, int(text.stream.documents[-1])

    def rarest_first(required: list[Required]) -> list[Required]:
        real = (one for one in required if one.condition != ALWAYS)
        return sorted(real, key=lambda one: np.count_nonzero(judge.entries(one.condition).take(text.sample)))

    chain = len(automaton.slots) * automaton.is_chain
    sieve = rarest_first(automaton.endings(chain or _DEEPEST_SIEVE))
    required = rarest_first(sieve + automaton.required())
    # Judging every slot first refuses a misspelt layer even where nothing could match.
    for slot in automaton.slots:
        judge.entries(slot.condition)
    if not length or not all(judge.entries(one.condition).any() for one in required):
        return np.empty(0, np.uint32), np.empty(0, np.uint32)
    text.query_count += 1
    if text.postings is None and text.query_count > _SCANS_BEFORE_LISTING and length >= SLICE_TOKENS:
        text.postings = Postings.of(text.stream.ids, documents, text.entry_count, by_suffix=False)
    if chain and (listed := _listed_chain(text, automaton, judge)) is not None:
        return listed, np.broadcast_to(np.uint32(chain), len(listed))
    seeds, most_ends = _seeds(text, automaton, required[0], judge) if required else (_NO_SEEDS, length)
    ids, breaks = _tokens_near(text, seeds, automaton.longest)
    program = _compiled(automaton, [one for one in sieve if not len(seeds) or one != required[0]], judge, text.sample)
    buffers: dict[int, Ids] = {}
    # Touching fresh memory takes longer than the search, so lengths are copied out only if they can differ.
    rows = 1 if chain or automaton.shortest == automaton.longest else 2

    def run(part: slice) -> Ids:
        # Unless they nest, no two matches share an end.
        size = min(part.stop - part.start, len(ids) if nested else most_ends)
        if (found := buffers.get(get_ident())) is None or found.shape[1] < size:
            found = buffers[get_ident()] = np.empty((2, size), np.min_scalar_type(max(len(ids), 1 << 31)))
        nearest, waiting = np.full((2, len(automaton.slots)), _NO_END), np.empty((2, len(automaton.slots)), np.int64)
        document = int(np.searchsorted(documents, part.stop)) - 1
        free = _match(
            ids, breaks, documents, document, part.start, part.stop, seeds, *program,
            automaton.shortest, chain, nested, nearest, waiting, found,
        )  # fmt: skip
        return found[:rows, free + 1 :].copy()

    # Few candidates are not worth waking a thread for.
    is_few = not nested and most_ends < min(len(ids), SLICE_TOKENS) // _BLOCK
    step = len(ids) if is_few else SLICE_TOKENS * (1 + bool(len(seeds)))
    found = np.hstack(list(thread_map(run, _slices(text, automaton.query.within_sentence, step))))
    return found[0], found[1] if rows == 2 else np.broadcast_to(np.uint32(automaton.shortest), found.shape[1])


def _listed_chain(text: Searched, automaton: Automaton, judge: Judge) -> Ids | None:
    """The starts of a chain, if an index lists them: those of one token that is not too common, or of a phrase."""
    if (postings := text.postings) is None:
        return None
    choices = [np.flatnonzero(judge.entries(slot.condition)) for slot in automaton.slots]
    if len(choices) == 1:
        firsts, stops = postings.ranges_of(choices[0])
        is_rare = (stops - firsts).sum() * SORT_SHARE <= postings.sections[-1]
        return postings.ascending(firsts, stops) if is_rare or len(choices[0]) == 1 else None
    if not postings.by_suffix or any(len(entries) != 1 for entries in choices):
        return None
    firsts, stops, _ = SuffixSearch(text.stream, postings).locate_one(np.concatenate(choices).astype(np.uint32))
    starts = postings.ascending(firsts, stops, len(choices))
    for (_, step), allowed in automaton.steps.items():
        starts = starts[allowed >> text.stream.partly("breaks")[starts + step] & 1 == 1]
    return starts


def _tokens_near(text: Searched, seeds: Keys, longest: float) -> tuple[Ids, Bytes]:
    """The ids and the breaks. Of an index, only those are read that a match which ends at a seed may touch."""
    stream = text.stream
    if not len(seeds) or longest == inf or isinstance(stream.partly("ids"), np.ndarray):
        return stream.ids, stream.breaks
    size = PAGE_BYTES // 4
    starts = size * np.flatnonzero(np.maximum.reduceat(seeds, np.arange(0, len(seeds), size // _BLOCK)))
    reached = starts - int(longest) - 1, starts + size + 1
    return stream.within("ids", *reached), stream.within("breaks", *reached)


def _compiled(automaton: Automaton, sieve: list[Required], judge: Judge, sample: Ints) -> _Program:
    conditions = dict.fromkeys([*(slot.condition for slot in automaton.slots), *(one.condition for one in sieve)])
    table_of = {condition: number for number, condition in enumerate(conditions)}
    tables = np.stack([judge.entries(condition) for condition in conditions])
    rows, shares = [], []
    for one in sieve:
        table = tables[table_of[one.condition]]
        lowest, highest = table.argmax(), table.tobytes().rfind(1)
        rows.append((table_of[one.condition], one.least, lowest, highest - lowest, table[lowest:highest].all()))
        shares.append(np.mean((lowest <= sample) & (sample <= highest)))
    if shares and min(shares) < _NARROW_SHARE:
        rows.insert(0, rows.pop(int(np.argmin(shares))))
    steps = sorted((target, source, breaks) for (source, target), breaks in automaton.steps.items())
    firsts = np.searchsorted([step[0] for step in steps], np.arange(len(automaton.slots) + 1))
    states = [
        (table_of[slot.condition], automaton.first.get(n, 0), firsts[n]) for n, slot in enumerate(automaton.slots)
    ]
    return _Program(
        tables.view(np.uint8),
        np.array(rows, np.int64).reshape(-1, 5),
        np.array([*states, (0, 0, len(steps))], np.int64),
        np.array([step[1:] for step in steps], np.int64).reshape(-1, 2),
        np.array(list(automaton.last.items()), np.int64).reshape(-1, 2),
    )


def _seeds(text: Searched, automaton: Automaton, rarest: Required, judge: Judge) -> tuple[Keys, int]:
    """A bit for each token at which a match may end, going by the index, and an upper bound on their number.

    There are no bits if the text has no index, or if even the rarest condition is too common to gain by it.
    """
    size = int(text.stream.documents[-1])
    if (postings := text.postings) is None:
        return _NO_SEEDS, size
    firsts, stops = postings.ranges_of(np.flatnonzero(judge.entries(rarest.condition)))
    count, is_one_id = int((stops - firsts).sum()), firsts.shape[1] == 1
    if count * SCAN_SHARE * (_ONE_ID_SPEEDUP if is_one_id else 1) > size:
        return _NO_SEEDS, size
    is_open = rarest.most == inf
    bounds = text.sentences if is_open and automaton.query.within_sentence else text.stream.documents
    least, most, seeds = int(rarest.least), -1 if is_open else int(rarest.most), np.zeros(-(-size // _BLOCK), np.uint64)
    listed = postings.positions.within(firsts.ravel(), stops.ravel())
    for origin, own_firsts, own_stops in zip(postings.sections.tolist(), firsts, stops, strict=False):
        _mark(listed, origin, own_firsts, own_stops, least, most, bounds, seeds)
    return seeds, size if is_open else count * (most - least + 1)


def _slices(text: Searched, within_sentence: bool, size: int) -> list[slice]:
    """Runs of about this size, cut where no match can cross."""
    documents, cuts = text.stream.documents, [0]
    while cuts[-1] < documents[-1]:
        wanted = min(cuts[-1] + size, documents[-1])
        cut = documents[np.searchsorted(documents, wanted)]
        if within_sentence and len(
            opens := np.flatnonzero(
                text.stream.partly("breaks")[wanted : min(cut, wanted + _LONG_SENTENCE)] == SENTENCE
            )
        ):
            cut = wanted + opens[0]
        cuts.append(int(cut))
    return list(map(slice, cuts, cuts[1:]))


# In a block's mask the lowest bit stands for the last token, so taking the lowest bit first walks backwards.


@inline
def _bits(low: int, high: int) -> np.uint64:
    # The mask of a block's tokens from `low` up to `high`.
    low, high = max(low, 0), min(high, _BLOCK)
    return ~np.uint64(0) >> np.uint64(_BLOCK - high + low) << np.uint64(_BLOCK - high) if low < high else np.uint64(0)


@kernel
def _mark(
    listed: Ids, origin: int, firsts: Ints, stops: Ints, least: int, most: int, bounds: Ints, seeds: Keys
) -> None:
    # Sets the bits from `least` to `most` after each position; with a negative `most`, up to the next of the bounds.
    size = bounds[len(bounds) - 1]
    for entry in range(len(firsts)):
        for index in range(firsts[entry], stops[entry]):
            at = origin + int(listed[np.uint64(index)])
            start, stop = at + least, min(at + most + 1, size)
            if least == most and start < size:
                seeds[np.uint64(start >> 6)] |= np.uint64(1) << np.uint64(63 - (start & 63))
                continue
            if most < 0:
                stop = bounds[first_above(bounds, 0, len(bounds) - 1, at)]
            for block in range(start >> 6, (stop + _BLOCK - 1) >> 6):
                bits = _bits(start - block * _BLOCK, stop - block * _BLOCK)
                if most < 0 and bits & seeds[block] == ~np.uint64(0):
                    break
                seeds[block] |= bits


@inline
def _sifted(ids: Ids, base: int, candidates: np.uint64, tables: Bytes, sieve: Ints) -> np.uint64:
    # Clears the candidate ends that fail a row of the sieve, in the block that starts at `base`.
    done = 0
    if len(sieve) and candidates == ~np.uint64(0):
        # Testing a whole block against a range of ids vectorises, and words that begin alike have ids close together.
        start, lowest, width, inside = base - sieve[0, 1], np.uint32(sieve[0, 2]), np.uint32(sieve[0, 3]), np.uint64(0)
        for step in range(_BLOCK):
            inside |= np.uint64(np.uint32(ids[np.uint64(start + step)] - lowest) <= width) << np.uint64(63 - step)
        candidates, done = inside, sieve[0, 4]
        if not done and count_ones(inside) > _BLOCK // 4:
            table, candidates, done = tables[sieve[0, 0]], np.uint64(0), 1
            for step in range(_BLOCK):
                candidates = candidates + candidates + np.uint64(table[ids[np.uint64(start + step)]])
    while candidates and done < len(sieve):
        table, top, rest = tables[sieve[done, 0]], base + 63 - sieve[done, 1], candidates
        candidates, done = np.uint64(0), done + 1
        while rest:
            bit = trailing_zeros(rest)
            rest &= rest - np.uint64(1)
            candidates |= np.uint64(table[ids[np.uint64(top - bit)]]) << np.uint64(bit)
    return candidates


@inline
def _wait(state: int, end: int, nearest: Ints, waiting: Ints, count: int) -> int:
    # Adds a state to the live ones, keeping the nearer end if it is live already. Returns their new number.
    if nearest[state] == _NO_END:
        waiting[np.uint64(count)] = state
        count += 1
    nearest[state] = min(nearest[state], end)
    return count


@kernel
def _match(
    ids: Ids, breaks: Bytes, documents: Ints, document: int, low: int, high: int, seeds: Keys,
    tables: Bytes, sieve: Ints, states: Ints, steps: Ints, last: Ints,
    shortest: int, chain: int, nested: bool, nearest: Array, waiting: Array, found: Ids,
) -> int:  # fmt: skip
    # Fills `found` from its last column towards its first, and returns the last column that is still free.
    # `waiting[side]` lists the `alive` states that may take the current token, and `nearest[side]` has their ends;
    # the other side collects the states for the token before it. `chain` is the length of a chain, or else 0.
    starts, sizes, free, alive, side = found[0], found[1], found.shape[1] - 1, 0, 0
    for block in range((high - 1) // _BLOCK, low // _BLOCK - 1, -1):
        base = block * _BLOCK
        candidates = seeds[np.uint64(block)] if len(seeds) else ~np.uint64(0)
        ahead = seeds[np.uint64(block - _AHEAD)] if len(seeds) and block >= _AHEAD else np.uint64(0)
        if not (candidates | ahead | np.uint64(alive)):
            continue
        if ahead:
            prefetch(ids, base - _AHEAD * _BLOCK + 63 - trailing_zeros(ahead))
            prefetch(breaks, base - _AHEAD * _BLOCK + 63 - trailing_zeros(ahead))
        if candidates:
            candidates = _sifted(ids, base, candidates & _bits(low + shortest - 1 - base, high - base), tables, sieve)
        # A chain's tokens have all passed the sieve, so only the breaks between them remain to be tested.
        while chain and candidates:
            start, fits = base + 64 - trailing_zeros(candidates) - chain, 1
            candidates &= candidates - np.uint64(1)
            if chain > 1:
                while documents[np.uint64(document)] >= start + chain:
                    document -= 1
                fits = int(start >= documents[np.uint64(document)])
                for step in range(chain - 1):
                    fits &= steps[step, 1] >> breaks[np.uint64(start + step + 1)]
            starts[np.uint64(free)] = start
            free -= fits
        at = min(base + _BLOCK, high)
        while candidates or (alive and at > max(base, low)):
            next_end = base + 63 - trailing_zeros(candidates)
            at = at - 1 if alive else next_end
            while documents[np.uint64(document)] > at:
                document -= 1
            start, end = at, _NO_END
            if candidates and at == next_end:
                candidates &= candidates - np.uint64(1)
                after = DOCUMENT if documents[np.uint64(document + 1)] == at + 1 else int(breaks[np.uint64(at + 1)])
                for row in range(len(last)):
                    if last[row, 1] >> after & 1:
                        alive = _wait(last[row, 0], at + 1, nearest[side], waiting[side], alive)
            before = DOCUMENT if documents[np.uint64(document)] == at else int(breaks[np.uint64(at)])
            entry, taking, alive = ids[np.uint64(at)], alive, 0
            for index in range(taking):
                state = np.uint64(waiting[side, index])
                reach, nearest[side, state] = nearest[side, state], _NO_END
                if tables[np.uint64(states[state, 0]), entry]:
                    if states[state, 1] >> before & 1:
                        end = min(end, reach)
                    for step in range(states[state, 2], states[state + np.uint64(1), 2]):
                        if steps[step, 1] >> before & 1:
                            alive = _wait(steps[step, 0], reach, nearest[1 - side], waiting[1 - side], alive)
            side = 1 - side
            if end != _NO_END:
                # A match starts here. Those found before start later, and are dropped if they lie inside it.
                while free + 1 < len(starts) and not nested and starts[free + 1] + sizes[free + 1] <= end:
                    free += 1
                starts[np.uint64(free)], sizes[np.uint64(free)] = start, end - start
                free -= 1
    return int(free)
