"""Completing words in scripts without spaces, where nothing shows how much of a word has been typed.

Each place where the last word may have started is a reading of the text, weighed by the probability of
the words that it leaves before that place. A model of letters then has its say on the next one, since it does not
depend on where the words were cut.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from tallygram.core.arrays import Floats
from tallygram.core.progress import Collector, reporting
from tallygram.core.strings import Strings
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.options import KNESER_NEY, Recipe
from tallygram.lm.prediction.ranking import Ranker, Row
from tallygram.lm.prediction.word_classes import WordClasses
from tallygram.lm.scoring.tokens import score_tokens, working_room
from tallygram.lm.storage.model_words import MARKERS
from tallygram.lm.typed_text import Typed
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents

_LONGEST_START = 12
_WORDS_OF_A_READING = 100
# Readings with a word under way are weighted down. Their best words hold nearly all their probability, whereas the
# best words after a finished word hold only a part, so the former would win too often.
_UNDER_WAY = 0.7
_LETTER_SHARE, _LETTER_ORDER = 0.35, 4
_MOST_NGRAMS = 1 << 21


def _letter_ranker(model: NgramModel) -> Ranker:
    """Trained on the model's own n-grams, spelled out, which stand in for the text."""
    from tallygram.lm.training.from_text import train

    ngrams = model.trie.sample(int(np.argmax(model.trie.sizes[:_LETTER_ORDER])) + 1)
    spellings = Strings.concat([model.words.vocabulary.strings, Strings.from_texts([""] * len(MARKERS))])
    texts = spellings.join_rows(ngrams[:: len(ngrams) // _MOST_NGRAMS + 1].copy())
    corpus = Corpus.from_documents(Documents(texts, np.zeros(len(texts), np.bool_), range(len(texts))))
    with reporting(Collector()):
        parts = train(corpus, Recipe(_LETTER_ORDER), {"unit": "char"})
    return Ranker(NgramModel(*parts, KNESER_NEY), None, None, bonuses=True)


def _with_letter_model(model: NgramModel, typed: Typed, letters: list[str], scores: Floats) -> Floats:
    """Interpolate the words' scores for the next letter with those of a character n-gram model."""
    # A model with too few n-grams for word classes also has too few to train a model of letters on.
    if not model.is_unspaced or len(letters) < 2 or model.derived(WordClasses.of) is None:
        return scores
    ranker, history = model.derived(_letter_ranker), [letter for word in typed.history for letter in word or [word]]
    own = ranker.scores(ranker.ask(Typed(history, "", "", history)), letters)
    return np.asarray((1 - _LETTER_SHARE) * scores + _LETTER_SHARE * scores.sum() * own / (own.sum() or 1))


def _readings(model: NgramModel, typed: Typed) -> Iterator[tuple[float, Typed]]:
    """Each way to part the end of the text into finished words and the start of a known word, with its weight."""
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
    ranked, sums = [], np.array([sum(row.negated for row, _ in group) for group in by_letter.values()])
    sums = _with_letter_model(model, typed, list(by_letter), sums)
    for group, negated in zip(by_letter.values(), sums.tolist(), strict=True):
        (row, start), *others = sorted(group)
        ranked += [(Row(negated, row.word, row.usual), start), *others]
    return [(row._replace(negated=row.negated / (total or 1)), start) for row, start in sorted(ranked)[:top]]
