"""Where the language changes in a text: the best path through the labels, with a price on each switch."""

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ints
from tallygram.core.kernels import inline, kernel
from tallygram.core.strings import Strings
from tallygram.langid.scoring.decision import EXCLUDED
from tallygram.langid.scoring.vector_operations import LANES
from tallygram.langid.scoring.word_scores import weigh
from tallygram.langid.scoring.words import Words, split_words
from tallygram.langid.tables import CAP, MOST_LABELS, UNIT, Tables

# Both are above what one word can gain, so a name or a loan word makes no span.
_SWITCH_AT_PUNCTUATION = 12 * UNIT
_SWITCH_IN_SENTENCE = 24 * UNIT


def span_bounds(text: Strings, tables: Tables, biases: Array) -> Ints:
    """The byte positions that cut one text into stretches of one label, from 0 to its length."""
    words = split_words(text)
    opened = np.zeros(len(words.hashes), np.int64)
    lanes = np.zeros((2, len(biases)), np.int64)
    _trace(text.data, words, tables, biases, np.empty(MOST_LABELS + LANES, np.int16), lanes[0], lanes[1], opened)
    cuts, word = [len(text.data)], len(opened)
    while word and (word := int(opened[word - 1])):
        cuts.append(_cut_between(text.data, int(words.positions[word - 1]), int(words.positions[word])))
    return np.array([0, *reversed(cuts)])


def _cut_between(data: Bytes, previous: int, word: int) -> int:
    """After the last white space before a word, so that it keeps its opening quotation mark."""
    spaces = np.flatnonzero(data[previous:word] <= 32)
    return previous + int(spaces[-1]) + 1 if len(spaces) else word


@inline
def _has_punctuation(text: Bytes, start: int, stop: int) -> bool:
    for at in range(start, stop):
        # A line break, or one of ! " ( ) . : ; ?
        if text[at] in (10, 33, 34, 40, 41, 46, 58, 59, 63):
            return True
        # Curly double quotes and the ellipsis, or Chinese and Japanese stops.
        is_general = at + 2 < stop and text[at] == 0xE2 and text[at + 2] >= 0x9C
        if at + 2 < stop and text[at + 1] == 0x80 and (is_general or text[at] == 0xE3):
            return True
    return False


@kernel
def _trace(
    text: Bytes, words: Words, tables: Tables, biases: Array, gains: Array, paths: Ints, starts: Ints, opened: Ints
) -> None:
    # `opened[word]` is where the last stretch starts, on the best path that ends with `word`.
    top = 0
    for word in range(len(opened)):
        first, width = weigh(tables, words, word, gains)
        at_break = word > 0 and _has_punctuation(text, words.positions[word - 1], words.positions[word])
        switched = top - (_SWITCH_AT_PUNCTUATION if at_break else _SWITCH_IN_SENTENCE)
        top -= CAP
        for label in range(len(biases)):
            if biases[label] != EXCLUDED:
                if paths[label] < switched:
                    paths[label], starts[label] = switched, word
                paths[label] += gains[label - first] if first <= label < first + width else 0
                if paths[label] > top:
                    top, opened[word] = paths[label], starts[label]
