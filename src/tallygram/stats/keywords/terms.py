"""Whole terms: the n-grams of several lengths that can stand alone, as ``secretary of war`` can.

A neighbouring word is *bound* to an n-gram if it stands there three times in four. An n-gram is a fragment if it has a
bound neighbour, as ``left behind act`` has, or if the word at its end is mostly cut off from its own, as in ``attack
the united``. So is a phrase that *runs on* into a content word, whichever that is, three times in four, if its last
word mostly does so anywhere: ``close of the last``. A term is no fragment, and has a function word at an end only if
that is bound to the rest, as in ``no child left behind``. The very commonest function words are never bound, since
``the`` stands before most names. Groups and dates play no part in this choice, so it cannot bias a test.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ids, Ints
from tallygram.core.errors import LimitError, OptionError
from tallygram.core.interning import ABSENT
from tallygram.counts.ngrams.counting import NgramCounts, number_ngrams
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.stats.hiding import likely_function_words
from tallygram.tokens.scanning.scanner import GAP
from tallygram.tokens.tokens import Tokens

LONGEST_TERM = 10
_LEAST_PHRASE_COUNT = 3
_BOUND = 0.75
# A phrase that is too long to be listed cannot stand for its parts, so they give way to it less readily.
_BOUND_PAST_LONGEST = 0.9
_COMMONEST_SHARE = 1 / 200


class _Order(NamedTuple):
    found: NgramCounts
    numbers: Ids
    """For each position, the row of the n-gram that starts there, or `ABSENT`."""
    starts: Ints
    """The positions at which one does."""
    rows: Ids
    """The `numbers` at those."""


def counts_by_document(tokens: Tokens, orders: list[int], min_count: int) -> tuple[pl.Series, RowCounts]:
    """The n-grams of one order, or the whole terms of several, in code-point order; and each document's counts."""
    if len(orders) == 1:
        found, numbers = number_ngrams(tokens, orders[0], min_count=min_count)
        return found.strings(), count_rows(numbers, tokens.documents, len(found))
    if tokens.settings.unit != "word":
        raise OptionError("Terms are made of words; give one order to count characters.")
    if orders[-1] > LONGEST_TERM:
        raise LimitError(f"Terms have up to {LONGEST_TERM} words; give a lower order.")
    counted, whole = _whole_terms(tokens, orders[-1])
    rows = [np.flatnonzero(whole[n - 1] & (counted[n - 1].found.counts >= min_count)) for n in orders]
    names = pl.concat(counted[n - 1].found.strings(own) for n, own in zip(orders, rows, strict=True))
    places, first = names.arg_sort().arg_sort().to_numpy(), 0
    # Each position has a slot for the term of each length that starts there.
    slots = np.full((len(tokens), len(orders)), ABSENT, np.uint32)
    for slot, (n, own) in enumerate(zip(orders, rows, strict=True)):
        order = counted[n - 1]
        place_of = np.full(len(order.found), ABSENT, np.uint32)
        place_of[own], first = places[first : first + len(own)], first + len(own)
        slots[order.starts, slot] = place_of[order.rows]
    return names.sort(), count_rows(slots.ravel(), tokens.documents * len(orders), len(names))


def _whole_terms(tokens: Tokens, longest: int) -> tuple[list[_Order], list[Bools]]:
    """For each length from 1, its n-grams and which of them are terms."""
    is_function = likely_function_words(tokens)
    may_bind = ~is_function | (tokens.frequencies < _COMMONEST_SHARE * len(tokens))
    counted = [_count(tokens, n) for n in range(1, longest + 2)]
    whole = [np.asarray(~is_function[order.found.grams].all(axis=1)) for order in counted]
    for is_before in True, False:
        # The positions of the words that are bound to the single word beside them; the spare last stays false.
        attached = np.zeros(len(tokens) + 1, np.bool_)
        for n, (shorter, longer) in enumerate(pairwise(counted), 1):
            example = np.empty(len(longer.found), np.int64)
            example[longer.rows] = longer.starts
            words, rest = longer.found.grams[:, 0 if is_before else n], shorter.numbers[example + is_before]
            share = _BOUND if n < longest else _BOUND_PAST_LONGEST
            is_bound = may_bind[words] & (longer.found.counts >= share * shorter.found.counts[rest])
            whole[n - 1][rest[is_bound]] = False
            whole[n] &= is_bound | ~is_function[words]
            if n == 1:
                attached[longer.starts[is_bound[longer.rows]] + (not is_before)] = True
            else:
                cut = shorter.rows[attached[shorter.starts + (-1 if is_before else n)]]
                whole[n - 1] &= 2 * np.bincount(cut, minlength=len(shorter.found)) < shorter.found.counts
    for is_whole, is_cut_short in zip(whole[1:], _running_on(tokens, counted[1:longest], is_function), strict=False):
        is_whole &= ~is_cut_short
    return counted, whole


def _running_on(tokens: Tokens, orders: list[_Order], is_function: Bools) -> Iterator[Bools]:
    """For each order, which of its n-grams run on."""
    runs_on = (tokens.breaks[1:] < GAP) & ~is_function[tokens.ids[1:]]
    is_modifier = 2 * np.bincount(tokens.ids[:-1][runs_on], minlength=len(is_function)) > tokens.frequencies
    runs_on = np.append(runs_on, False)
    for found, _, starts, rows in orders:
        lasts = found.grams[:, -1]
        running = np.bincount(rows[runs_on[starts + found.grams.shape[1] - 1]], minlength=len(found))
        # A word that is seldom seen outside the phrase, as in "de facto", tells nothing of its own.
        is_free = 2 * found.counts < tokens.frequencies[lasts]
        yield (running >= _BOUND * found.counts) & is_modifier[lasts] & is_free


def _count(tokens: Tokens, n: int) -> _Order:
    found, numbers = number_ngrams(tokens, n, min_count=1 if n == 1 else _LEAST_PHRASE_COUNT)
    starts = np.flatnonzero(numbers != ABSENT)
    return _Order(found, numbers, starts, numbers[starts])
