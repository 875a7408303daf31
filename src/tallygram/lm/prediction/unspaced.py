"""Completing words in scripts without spaces, where nothing shows how much of a word has been typed.

Each place where the last word may have started is a reading of the text, weighed by the probability of
the words that it leaves before that place.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.prediction.ranking import Row
from tallygram.lm.scoring.tokens import score_tokens, working_room
from tallygram.lm.typed_text import Typed

_LONGEST_START = 12
_WORDS_OF_A_READING = 100
# A word under way has few endings, so its best words hold nearly all of its probability; a new word's do not.
_UNDER_WAY = 0.5


def _readings(model: NgramModel, typed: Typed) -> Iterator[tuple[float, Typed]]:
    history, first, size = typed.history, len(typed.history), 0
    while size < min(typed.open_letters, _LONGEST_START) and history[first - 1]:
        first, size = first - 1, size + len(history[first - 1])
    splits = [(history, "")]
    for at in range(first, len(history)):
        for kept in range(len(history[at])):
            start = "".join(history[at:])[kept:]
            low, high = model.words.starting(start)
            if low < high and len(start) <= typed.open_letters:
                splits.append((history[:at] + [history[at][:kept]] * bool(kept), start))
    for words, start in splits:
        found = np.empty(len(words) - first)
        score_tokens(model.packed, model.words.typed_ids(words), first, found, working_room())
        weight = float(found.prod()) * (_UNDER_WAY if start else 1)
        yield weight, Typed(words, start, start, typed.originals[:first] + words[first:])


def continuations(
    model: NgramModel, typed: Typed, top: int, best: Callable[[Typed, int], list[Row]]
) -> list[tuple[Row, str]]:
    """Rows, each with the typed start that its word takes in.

    Words that go on with the same letter compete for one choice, so the best of them scores for all.
    """
    by_letter, total = defaultdict[str, list[tuple[Row, str]]](list), 0.0
    for weight, reading in _readings(model, typed):
        start = reading.prefix
        rows = [row for row in best(reading, max(top, _WORDS_OF_A_READING)) if len(row.word) > len(start)]
        total += weight * (-sum(row.negated for row in rows) if start else 1)
        for row in rows:
            by_letter[row.word[len(start)]].append((Row(row.negated * weight, row.word, row.usual), start))
    ranked = []
    for group in by_letter.values():
        (row, start), *others = sorted(group)
        ranked += [(Row(sum(other.negated for other, _ in group), row.word, row.usual), start), *others]
    return [(row._replace(negated=row.negated / (total or 1)), start) for row, start in sorted(ranked)[:top]]
