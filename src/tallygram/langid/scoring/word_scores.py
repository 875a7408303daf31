"""Kernels that score one word for every label, by its spelling and by the word table."""

import numpy as np

from tallygram.core.arrays import Array, Ids
from tallygram.core.kernels import count_ones, inline, kernel, prefetch, trailing_zeros
from tallygram.langid.scoring.vector_operations import (
    HASH_FACTOR,
    LANES,
    add,
    larger,
    largest,
    load,
    marked,
    on_stack,
    signed,
    spread,
    store,
    subtract,
    unsigned,
)
from tallygram.langid.scoring.words import LONGEST_WORD, Words
from tallygram.langid.tables import (
    CAP,
    COST_BITS,
    COST_STEP,
    FIRST,
    IS_ROW,
    LABELS,
    MOST_ORDER,
    OPENING_ROW,
    PAYLOAD_BITS,
    SPELLING_ROWS,
    UNSEEN_ROW,
    WORD_ROWS,
    Tables,
    first_marked,
    locate,
    width_of,
)

_MOST_ROWS = LONGEST_WORD + 1


@inline
def row_start(tables: Tables, base: int, number: int, width: int) -> int:
    # Clamped, since a false match or a forged file may name a row that is not there.
    return min(base + number * width, len(tables.rows) - width)


@inline
def label_and_cost(entry: int) -> tuple[int, int]:
    return (entry & IS_ROW - 1) >> COST_BITS, (entry & (1 << COST_BITS) - 1) * COST_STEP


@inline
def _longer(spellings: Ids, key: int, shorter: int) -> int:
    # The row of this n-gram if it has one.
    bucket, mark = locate(spellings, key)
    found = marked(spellings, bucket, mark, PAYLOAD_BITS)
    row = first_marked(spellings, bucket, found) & (1 << PAYLOAD_BITS) - 1
    return shorter + (row - shorter) * signed(found != 0)


@inline
def _spell(tables: Tables, words: Words, word: int, scores: Array, at: int) -> None:
    # Writes each label's log probability of the spelling. The script's number stands for both ends of the word.
    script = words.scripts[word]
    width, base = width_of(tables, script), tables.scripts[script, SPELLING_ROWS]
    start, length = words.bounds[word], words.bounds[word + 1] - words.bounds[word]
    rows = on_stack(_MOST_ROWS, np.int64)
    # Near the start, a key repeats that of the longest n-gram there is.
    one = two = three = four = unsigned(script)
    for index in range(length + 1):
        symbol = unsigned(words.symbols[unsigned(start + index)] if index < length else script)
        five = four * HASH_FACTOR + symbol
        four = three * HASH_FACTOR + symbol
        three = two * HASH_FACTOR + symbol
        two = one * HASH_FACTOR + symbol
        one = symbol
        row = _longer(tables.spellings, four, _longer(tables.spellings, three, UNSEEN_ROW))
        if row == UNSEEN_ROW:
            row = _longer(tables.spellings, two, _longer(tables.spellings, one, UNSEEN_ROW))
        if tables.order == MOST_ORDER:
            row = _longer(tables.spellings, five, row)
        rows[index] = row = row_start(tables, base, row, width)
        prefetch(tables.rows, row)
        prefetch(tables.rows, row + width // 2)
        prefetch(tables.rows, row + width - 1)
    for lane in range(0, width, LANES):
        cost = load(tables.rows, row_start(tables, base, OPENING_ROW, width) + lane)
        for index in range(length + 1):
            cost = add(cost, load(tables.rows, rows[index] + lane))
        store(scores, at + lane, subtract(spread(0), cost))


@kernel
def spell_all(tables: Tables, words: Words, first: int, stop: int, scores: Array) -> None:
    # The words are all of one script, and `scores` has a row of its width for each.
    for word in range(first, stop):
        _spell(tables, words, word, scores, (word - first) * width_of(tables, words.scripts[word]))


@kernel
def weigh(tables: Tables, words: Words, word: int, gains: Array) -> tuple[int, int, int]:
    # Writes gains from 0 to CAP, the best label's, for the labels of the word's script. Returns the first of those
    # labels, how many lanes were written, and the least cost if the word was spelled. `gains` has room for MOST_LABELS.
    script = words.scripts[word]
    first, width = tables.scripts[script, FIRST], width_of(tables, script)
    if tables.scripts[script, LABELS] <= 1:
        store(gains, 0, spread(0))
        gains[0] = CAP
        return first, width, 0
    bucket, mark = locate(tables.words, words.hashes[word])
    found = marked(tables.words, bucket, mark, PAYLOAD_BITS)
    entry = bucket + trailing_zeros(found)
    if found and tables.words[entry] & IS_ROW:
        row = row_start(tables, tables.scripts[script, WORD_ROWS], tables.words[entry] & IS_ROW - 1, width)
        for lane in range(0, width, LANES):
            store(gains, lane, load(tables.rows, row + lane))
        return first, width, 0
    _spell(tables, words, word, gains, 0)
    for index in range(entry, entry + count_ones(found)):
        label, cost = label_and_cost(tables.words[index])
        if first <= label < first + width:
            gains[label - first] = max(gains[label - first], -cost)
    best = load(gains, 0)
    for lane in range(LANES, width, LANES):
        best = larger(best, load(gains, lane))
    top = largest(best)
    floor = spread(top - CAP)
    for lane in range(0, width, LANES):
        store(gains, lane, larger(subtract(load(gains, lane), floor), spread(0)))
    return first, width, -top
