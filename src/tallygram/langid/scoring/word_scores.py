"""Kernels that score one word for every label, by the lexicon and by letter n-gram models.

A word's *spelling* score is the sum, over its letters and its end, of the log probability of each given the letters
before it. Smoothing is done in training, so each letter takes one row of costs: that of the longest stored n-gram that
ends there. A label that lists the word gets the better of its listed and its spelling score.
"""

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints
from tallygram.core.compiling.kernels import count_ones, inline, kernel, prefetch, trailing_zeros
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
from tallygram.langid.vector_operations import (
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

MOST_ROWS = LONGEST_WORD + 1
_Keys = tuple[int, int, int, int, int]


@inline
def row_start(tables: Tables, base: int, number: int, width: int) -> int:
    # Clamped, since a false match or a forged file may name a row that is not there.
    return min(base + number * width, len(tables.rows) - width)


@inline
def label_and_cost(entry: int) -> tuple[int, int]:
    return (entry & IS_ROW - 1) >> COST_BITS, (entry & (1 << COST_BITS) - 1) * COST_STEP


@inline
def _longer(spellings: Ids, key: int, shorter: int) -> int:
    # The row of this n-gram if it has one, or else `shorter`, which is that of its suffix.
    bucket, mark = locate(spellings, key)
    found = marked(spellings, bucket, mark, PAYLOAD_BITS)
    row = first_marked(spellings, bucket, found) & (1 << PAYLOAD_BITS) - 1
    return shorter + (row - shorter) * signed(found != 0)


@inline
def _keys(words: Words, word: int, index: int, before: _Keys) -> _Keys:
    # The hashes of the 1- to 5-grams that end at a letter, rolled on from those that end before it. The script's number
    # marks both ends of the word. Near the start, the higher orders repeat the longest n-gram that there is.
    at, script = words.bounds[word] + index, unsigned(words.scripts[word])
    symbol = unsigned(words.symbols[unsigned(at)]) if at < words.bounds[word + 1] else script
    one, two, three, four, _ = before
    return (
        symbol,
        one * HASH_FACTOR + symbol,
        two * HASH_FACTOR + symbol,
        three * HASH_FACTOR + symbol,
        four * HASH_FACTOR + symbol,
    )


@inline
def _opening_keys(words: Words, word: int) -> _Keys:
    script = unsigned(words.scripts[word])
    return script, script, script, script, script


@inline
def _find_rows(tables: Tables, words: Words, word: int, rows: Ints, at: int) -> None:
    # Writes where the row of each letter starts, and that of the word's end.
    script, keys = words.scripts[word], _opening_keys(words, word)
    width, base = width_of(tables, script), tables.scripts[script, SPELLING_ROWS]
    for index in range(words.bounds[word + 1] - words.bounds[word] + 1):
        one, two, three, four, five = keys = _keys(words, word, index, keys)
        row = _longer(tables.spellings, four, _longer(tables.spellings, three, UNSEEN_ROW))
        if row == UNSEEN_ROW:
            row = _longer(tables.spellings, two, _longer(tables.spellings, one, UNSEEN_ROW))
        if tables.order == MOST_ORDER:
            row = _longer(tables.spellings, five, row)
        rows[unsigned(at + index)] = row = row_start(tables, base, row, width)
        prefetch(tables.rows, row)
        prefetch(tables.rows, row + width - 1)


@inline
def _spell(tables: Tables, words: Words, word: int, rows: Ints, first: int, scores: Array, at: int) -> None:
    # Writes each label's log probability of the spelling, from the rows that start at `rows[first]`.
    script = words.scripts[word]
    width, length = width_of(tables, script), words.bounds[word + 1] - words.bounds[word]
    opening = row_start(tables, tables.scripts[script, SPELLING_ROWS], OPENING_ROW, width)
    for lane in range(0, width, LANES):
        cost = load(tables.rows, opening + lane)
        for index in range(first, first + length + 1):
            cost = add(cost, load(tables.rows, rows[unsigned(index)] + lane))
        store(scores, at + lane, subtract(spread(0), cost))


@kernel
def spell_all(tables: Tables, words: Words, first: int, stop: int, scores: Array) -> None:
    # The words are all of one script, and `scores` has a row of its width for each.
    rows = on_stack(MOST_ROWS, np.int64)
    for word in range(first, stop):
        _find_rows(tables, words, word, rows, 0)
        _spell(tables, words, word, rows, 0, scores, (word - first) * width_of(tables, words.scripts[word]))


@inline
def _entries_of(tables: Tables, key: int) -> tuple[int, int]:
    # Where a word's entries start, and how many there are.
    bucket, mark = locate(tables.words, key)
    found = marked(tables.words, bucket, mark, PAYLOAD_BITS)
    return bucket + trailing_zeros(found), count_ones(found)


@kernel
def fetch_spellings(tables: Tables, words: Words, first: int, stop: int, rows: Ints) -> None:
    # Prepares `score_word` for many words at once, so that their waits for memory overlap. Each has `MOST_ROWS` rows.
    for word in range(first, stop):
        entry, count = _entries_of(tables, words.hashes[word])
        is_spelled = tables.scripts[words.scripts[word], LABELS] > 1 and not (count and tables.words[entry] & IS_ROW)
        rows[(word - first) * MOST_ROWS], keys = is_spelled, _opening_keys(words, word)
        for index in range(is_spelled * (words.bounds[word + 1] - words.bounds[word] + 1)):
            keys = _keys(words, word, index, keys)
            prefetch(tables.spellings, locate(tables.spellings, keys[2])[0])
            prefetch(tables.spellings, locate(tables.spellings, keys[3])[0])
    for word in range(first, stop):
        if rows[(word - first) * MOST_ROWS]:
            _find_rows(tables, words, word, rows, (word - first) * MOST_ROWS)


@kernel
def score_word(tables: Tables, words: Words, word: int, rows: Ints, at: int, gains: Array) -> tuple[int, int, int]:
    # Writes a gain for each label of the word's script: CAP for the best, and down to 0. Returns the first of those
    # labels, how many lanes were written, and the least cost if the word was spelled. `gains` has room for MOST_LABELS.
    script = words.scripts[word]
    first, width = tables.scripts[script, FIRST], width_of(tables, script)
    if tables.scripts[script, LABELS] <= 1:
        store(gains, 0, spread(0))
        gains[0] = CAP
        return first, width, 0
    entry, count = _entries_of(tables, words.hashes[word])
    if count and tables.words[entry] & IS_ROW:
        row = row_start(tables, tables.scripts[script, WORD_ROWS], tables.words[entry] & IS_ROW - 1, width)
        for lane in range(0, width, LANES):
            store(gains, lane, load(tables.rows, row + lane))
        return first, width, 0
    _spell(tables, words, word, rows, at, gains, 0)
    for index in range(entry, entry + count):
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
