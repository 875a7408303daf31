"""One model's best words for a typed text, with its bonuses and its allowance for slips."""

from __future__ import annotations

from itertools import repeat
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Floats, Ids, Ints
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.prediction.learning import is_private
from tallygram.lm.prediction.maxima import Maxima
from tallygram.lm.prediction.recency import NEAR_TOKENS, to_bonuses
from tallygram.lm.prediction.reranking import POOL, Reranker
from tallygram.lm.prediction.search import Bonuses, Candidates, Search
from tallygram.lm.prediction.slips import Keys, LetterTree, Ranges, is_within_reach
from tallygram.lm.prediction.word_classes import WordClasses
from tallygram.lm.scoring.context import Place, place_after, probabilities
from tallygram.lm.typed_text import Typed, is_unspaced
from tallygram.tokens.lists.word_lists import WordList

_NO_BONUSES = Bonuses()
# A word that the model knows is taken for a slip only if it is this rare, and the other so many times as common.
_RARE = 5e-6
_COMMONER = 20


class Row(NamedTuple):
    """Rows sort best first, ties by code point."""

    negated: float
    """Minus the probability."""
    word: str
    usual: str
    """The word with the capitals that it usually has."""


class Question(NamedTuple):
    """All that a search needs to know about one typed text."""

    typed: Typed
    history: Ids
    place: Place
    bonuses: Bonuses
    scale: float
    """What makes the probabilities and the bonuses sum to one."""
    ranges: Ranges


class Ranker:
    def __init__(self, model: NgramModel, block: WordList | None, keys: Keys | None, *, bonuses: bool) -> None:
        """Without ``keys``, what is typed is taken exactly."""
        self.model, self._words, self._block, self._keys, self._has_bonuses = model, model.words, block, keys, bonuses
        self._classes = model.derived(WordClasses.of) if bonuses else None
        self._reranker = model.derived(Reranker.of) if bonuses else None
        self._unigrams = model.trie.values(0)
        allowed = self._words.suggestible
        if block is not None:
            allowed = allowed & ~block.holds(self._words.vocabulary.strings)
        # Of the three markers only the unknown word is allowed, since it stands for the history's new words.
        self._allowed = np.append(allowed, [False, True, False])
        by_class = np.empty(0, np.uint8), np.empty(0, np.int64)
        if self._classes is not None:
            by_class = self._classes.class_of, np.argsort(-self._unigrams)
        candidates = Candidates(self._allowed, self._unigrams, *by_class)
        self._search = Search(model.packed, model.derived(Maxima.of), candidates)
        self._everything = Ranges.exactly(0, self._words.end)

    def allows_new(self, word: str) -> bool:
        return any(map(str.isalpha, word)) and word[0] != "<" and (self._block is None or word not in self._block)

    def ask(self, typed: Typed, *, exactly: bool = False) -> Question:
        history = self._words.typed_ids(typed.history)
        place, (repeated, amounts, lifts), total = place_after(self.model.packed, history), _NO_BONUSES, 1.0
        if self._has_bonuses and len(history) > NEAR_TOKENS:
            repeated, amounts = history, probabilities(self.model.packed, place, history)
            total += to_bonuses(history, amounts, self._unigrams, self._allowed)
        if self._classes is not None:
            lifts, share = self._classes.lifts(history, place)
            total += share
        ranges = self._ranges(typed.prefix, exactly) if typed.prefix else self._everything
        return Question(typed, history, place, Bonuses(repeated, amounts, lifts), 1 / total, ranges)

    def _ranges(self, prefix: str, exactly: bool) -> Ranges:
        low, high = self._words.starting(prefix)
        if low == high and not prefix.islower():
            low, high = self._words.starting(prefix := prefix.lower())
        if self._keys is None or exactly or not is_within_reach(prefix) or is_unspaced(prefix[0]):
            return Ranges.exactly(low, high)
        return self.model.derived(LetterTree.of).ranges(prefix, self._keys)

    def best(self, question: Question, top: int) -> list[Row]:
        """At least the ``top`` best, sorted."""
        if self._reranker is None:
            ids, scores = self._search.best(question.place, question.bonuses, question.ranges, top)
        else:
            ids, scores, features = self.pool(question, top)
            self._reranker.reorder(features, ids, scores)
            ids, scores = ids[:top], scores[:top]
        texts, usual, scale = self._words.texts, self._words.usual, -question.scale
        rows = [
            Row(score * scale, texts[at], usual[at]) for at, score in zip(ids.tolist(), scores.tolist(), strict=True)
        ]
        new = self._new_words(question)
        return sorted(rows + new) if new else rows

    def pool(self, question: Question, top: int = POOL) -> tuple[Ints, Floats, Array]:
        """The best ids and their scores before reranking, and the features of those that take part."""
        assert self._reranker is not None
        _, history, place, bonuses, _, ranges = question
        ids, scores = self._search.best(place, bonuses, ranges, max(top, POOL))
        return ids, scores, self._reranker.features(self.model.packed, place, bonuses, history, ids[:POOL])

    def _new_words(self, question: Question) -> list[Row]:
        """The words of the history that the model lacks, scored by their recency bonuses alone."""
        typed, bonuses, found = question.typed, question.bonuses, dict[str, Row]()
        for at in (bonuses.words == self._words.unknown).nonzero()[0].tolist():
            word = typed.history[at]
            if word.startswith(typed.prefix) and bonuses.amounts[at] and self.allows_new(word) and not is_private(word):
                earlier = found[word].negated if word in found else 0.0
                found[word] = Row(earlier - float(bonuses.amounts[at]) * question.scale, word, typed.originals[at])
        return list(found.values())

    def scores(self, question: Question, words: list[str]) -> Floats:
        """Before reranking. Zero for a word that is neither in the vocabulary nor in the history."""
        ids = np.fromiter(map(self._words.index.get, words, repeat(self._words.unknown)), np.uint32, len(words))
        bonuses = dict.fromkeys(words, 0.0)
        for word, bonus in zip(question.typed.history, question.bonuses.amounts.tolist(), strict=False):
            if word in bonuses:
                bonuses[word] += bonus
        known, is_new = probabilities(self.model.packed, question.place, ids), ids == self._words.unknown
        if self._classes is not None:
            known += question.bonuses.lifts[self._classes.class_of[ids]] * self._unigrams[ids]
        fits = np.where(
            is_new, [word.startswith(question.typed.prefix) for word in words], question.ranges.weights_of(ids)
        )
        return np.asarray((known * ~is_new + list(bonuses.values())) * fits * question.scale)

    def as_unknown(self, question: Question) -> Row:
        """What was typed, as a word that the model lacks."""
        found = probabilities(self.model.packed, question.place, np.array([self._words.unknown], np.uint32))
        return Row(-float(found[0]) * question.scale, question.typed.prefix, question.typed.written)

    def meant_by(self, word: str, *, is_name: bool) -> int | None:
        """The id of the known word that this one is likeliest to be a slip of, if any."""
        own = self._unigrams[self._words.index[word]] if word in self._words.index else 0.0
        if self._keys is None or own > _RARE or not is_within_reach(word) or is_unspaced(word[0]):
            return None
        bounds, weights = self.model.derived(LetterTree.of).ranges(word, self._keys, whole=True)
        unigrams = self._unigrams[bounds[:, 0]]
        merits = weights * unigrams * (unigrams > _COMMONER * own) * self._allowed[bounds[:, 0]]
        if is_name:
            # Most names are new to a model, and near some word by chance. Only a common name is likely to be meant.
            texts, usual = self._words.texts, self._words.usual
            merits *= (unigrams > _COMMONER * _RARE) * [usual[at] != texts[at] for at in bounds[:, 0]]
        return int(bounds[merits.argmax(), 0]) if merits.any() else None
