"""`Predictor`: word suggestions for text as it is typed."""

from __future__ import annotations

import threading
from bisect import bisect_left
from collections.abc import Iterable
from itertools import repeat
from os import PathLike as OsPath
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from tallygram.core import container
from tallygram.core.arrays import Bools, Floats
from tallygram.core.errors import InputError
from tallygram.core.files import PathLike
from tallygram.core.progress import Reporter, reporting
from tallygram.core.strings import Strings
from tallygram.lm.prediction.evaluation import cases, simulate
from tallygram.lm.prediction.recency import NEAR_TOKENS, to_bonuses
from tallygram.lm.prediction.search import Bonuses, Candidates, Context
from tallygram.lm.prediction.typed_text import Typed, caseless
from tallygram.lm.training.smoothing import check_whole
from tallygram.reading.corpus import Corpus
from tallygram.reading.lists import read_word_list
from tallygram.tokens import forms
from tallygram.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from tallygram.lm.model import LanguageModel

PREDICTOR_KIND = "predictor"
PREDICTOR_VERSION = 1
LEARNED_CHARACTERS = 1 << 20
_LEARNED_ORDER = 3
_LEARNED_SHARE = 0.25
# With this many pairs of words learned, their words alone get half of the share.
_HALF_TRUSTED_PAIRS = 1000
_NO_BONUSES = Bonuses()


class Suggestion(NamedTuple):
    word: str
    probability: float


class Silence(Reporter):
    """For models that the user never sees, whose notices would only puzzle."""

    def notice(self, message: str) -> None:
        pass


class _Source:
    """One model's answers about a typed text."""

    def __init__(self, model: LanguageModel, block: frozenset[str], plain: bool) -> None:
        self.model, self._plain, self._caseless = model, plain, caseless(model.settings)
        self._block = {forms.fold(word.strip(), self._caseless) for word in block}
        self._lexicon, self._classes = model.lexicon, None if plain else model.word_classes
        self._context = Context(model.trie, model.rule)
        self._unigrams = model.trie.values(0)
        # The unknown word stands for the new words of the history.
        self._allowed = np.append(self._suggestible(self._lexicon.vocabulary), [False, True, False])
        class_of = self._classes.class_of if self._classes else None
        self._candidates = Candidates(model.maxima, self._allowed, self._unigrams, class_of)
        self.words, self.usual, self.index = self._lexicon.words, self._lexicon.usual, self._lexicon.index

    def _suggestible(self, words: Vocabulary) -> Bools:
        settings, strings = self.model.settings, words.strings
        allowed = np.ones(len(words), np.bool_)
        if settings.unit == "word":
            allowed = words.has_letter & (strings.data[strings.offsets[:-1]] != ord("<"))
        if self._block:
            spellings = forms.folded(strings, self._caseless).to_list()
            allowed &= ~np.fromiter(map(self._block.__contains__, spellings), np.bool_, len(words))
        return allowed

    def allows_new(self, word: str) -> bool:
        return any(map(str.isalpha, word)) and word[0] != "<" and forms.fold(word, self._caseless) not in self._block

    def enter(self, typed: Typed) -> _Place:
        history = self._lexicon.typed_ids(typed.history)
        context, (repeated, amounts, lifts), total = self._context, _NO_BONUSES, 1.0
        context.move_to(history)
        if not self._plain and len(history) > NEAR_TOKENS:
            repeated, amounts = history, context.probabilities(history)
            total += to_bonuses(history, amounts, self._unigrams, self._allowed)
        if self._classes is not None:
            lifts, share = self._classes.lifts(history, context.weights, context.depth)
            total += share
        return _Place(typed, Bonuses(repeated, amounts, lifts), 1 / total)

    def best(self, place: _Place, top: int) -> list[tuple[float, str, str]]:
        """Rows of the negated probability, the word and its usual form, sorted."""
        words, prefix = self.words, place.typed.prefix
        low, high = self._range(prefix)
        if low == high and not prefix.islower():
            low, high = self._range(prefix.lower())
        ids, scores = self._context.best(self._candidates, low, high, top, place.bonuses)
        rows = [(-score * place.scale, words[at], self.usual[at]) for at, score in zip(ids, scores, strict=True)]
        new = self._new_words(place)
        return sorted(rows + new)[:top] if new else rows

    def _range(self, prefix: str) -> tuple[int, int]:
        if not prefix:
            return 0, len(self.words)
        low = bisect_left(self.words, prefix)
        return low, bisect_left(self.words, prefix + "\U0010ffff", low)

    def _new_words(self, place: _Place) -> list[tuple[float, str, str]]:
        typed, found = place.typed, dict[str, tuple[float, str, str]]()
        for at in (place.bonuses.words == self._lexicon.unknown).nonzero()[0].tolist():
            word = typed.history[at]
            if word.startswith(typed.prefix) and place.bonuses.amounts[at] and self.allows_new(word):
                earlier = found[word][0] if word in found else 0.0
                found[word] = earlier - float(place.bonuses.amounts[at]) * place.scale, word, typed.originals[at]
        return list(found.values())

    def probabilities(self, place: _Place, words: list[str]) -> Floats:
        """Zero for a word that is neither in the vocabulary nor in the history."""
        ids = np.fromiter(map(self.index.get, words, repeat(self._lexicon.unknown)), np.uint32, len(words))
        bonuses = dict.fromkeys(words, 0.0)
        for word, bonus in zip(place.typed.history, place.bonuses.amounts.tolist(), strict=False):
            if word in bonuses:
                bonuses[word] += bonus
        known = self._context.probabilities(ids)
        if self._classes is not None:
            known += place.bonuses.lifts[self._classes.class_of[ids]] * self._unigrams[ids]
        known *= ids != self._lexicon.unknown
        return np.asarray((known + list(bonuses.values())) * place.scale)

    def unknown_probability(self, place: _Place) -> float:
        return float(self._context.probabilities(np.array([self._lexicon.unknown], np.uint32))[0]) * place.scale


class _Place(NamedTuple):
    typed: Typed
    bonuses: Bonuses
    scale: float
    """What makes the probabilities and the bonuses sum to one."""


class Predictor:
    """Suggests the next word, or completions of the word under way. Safe to use from several threads.

    Parameters
    ----------
    block
        Words never to suggest, in any case: a file, or the words themselves.
    plain
        Give exactly the model's probabilities. Otherwise words that occur earlier in the text are
        favoured, and a large model is mixed with a model of word classes.

    Examples
    --------
    >>> from tallygram import LanguageModel
    >>> predictor = Predictor(LanguageModel.train(["We drink tea in London.", "We drink milk."]), block=["milk"])
    >>> [word for word, _ in predictor.predict("we drink ", top=1) + predictor.predict("tea in lo")]
    ['tea', 'London']
    """

    def __init__(self, model: LanguageModel, *, block: PathLike | Iterable[str] = (), plain: bool = False) -> None:
        self.model = model
        self._block = frozenset(read_word_list(block) if isinstance(block, str | OsPath) else block)
        self._main = _Source(model, self._block, plain)
        self._learned: _Source | None = None
        self._texts: list[str] = []
        self._learning = threading.Lock()

    def predict(self, text: str, top: int = 3) -> list[Suggestion]:
        """The ``top`` likeliest words, best first, ties by code point.

        After a space or a punctuation mark these are next words; otherwise they complete the last word,
        and follow the capitals typed. If no known word starts so, the answer is the word as typed.
        """
        if type(top) is not int or top < 0:
            check_whole("top", top, 0)
        typed = self.model.typing.read(text)
        place, learned = self._main.enter(typed), self._learned
        rows = self._main.best(place, top) if learned is None else self._mixed(place, learned, top)
        written = typed.written
        if not rows and top and self._main.allows_new(typed.prefix):
            return [Suggestion(written, self._main.unknown_probability(place))]
        if written == typed.prefix:
            return [Suggestion(usual, -negated) for negated, _, usual in rows]
        return [Suggestion(_as_typed(usual, written), -negated) for negated, _, usual in rows]

    def _mixed(self, place: _Place, learned: _Source, top: int) -> list[tuple[float, str, str]]:
        """Ask both for more and more words, until no word that neither has named can be among the best."""
        if not top:
            return []
        share = _LEARNED_SHARE
        if learned.index.get(place.typed.history[-1], len(learned.words)) >= len(learned.words):
            pairs = learned.model.trie.sizes[1]
            share *= pairs / (pairs + _HALF_TRUSTED_PAIRS)
        sources = ((self._main, place, 1 - share), (learned, learned.enter(place.typed), share))
        asked = 2 * top
        while True:
            bound, usual = 0.0, dict[str, str]()
            for source, at, weight in sources:
                rows = source.best(at, asked)
                bound -= weight * rows[-1][0] if len(rows) == asked else 0
                usual |= {word: form for _, word, form in rows if form != word or word not in usual}
            words = list(usual)
            negated = np.sum([-weight * source.probabilities(at, words) for source, at, weight in sources], axis=0)
            best = sorted(zip(negated.tolist(), words, map(self._usual, words, usual.values()), strict=True))[:top]
            if not bound or -best[-1][0] > bound:
                return best
            asked *= 4

    def _usual(self, word: str, form: str) -> str:
        """A learned word may not yet have been seen where its case is its own."""
        at = self._main.index.get(word)
        return form if at is None or form != word else self._main.usual[at]

    def evaluate(self, source: Any, *, sample: int | None = None) -> pl.DataFrame:
        """Type a held-out text, or an evenly spaced ``sample`` of its words, and measure the suggestions.

        ``top1`` and ``top3`` are the shares of ``words`` that are suggested before their first letter.
        ``keystroke_savings`` is the share of keys spared when three suggestions are shown, one key accepts
        a word with its space, and a word that was passed over is not offered again. Case is ignored.
        ``median_us`` and ``p99_us`` are microseconds for one call of `predict`.
        """
        return simulate(self.predict, *cases(source, self.model.settings, sample), self.model.settings)

    def learn(self, text: str | Iterable[str]) -> None:
        """Take in what the user wrote: one text or several. The latest million characters are kept."""
        with self._learning:
            texts, room = [], LEARNED_CHARACTERS
            for written in reversed([*self._texts, *([text] if isinstance(text, str) else text)]):
                if room > 0 and written:
                    texts.append(written[-room:])
                    room -= len(written)
            texts.reverse()
            try:
                with reporting(Silence()):
                    corpus = Corpus.from_texts(texts)
                    model = self.model.train(corpus, _LEARNED_ORDER, **self.model.settings.to_json())
            except InputError:  # There is no word yet.
                return
            self._texts, self._learned = texts, _Source(model, self._block, plain=True)

    def save(self, path: PathLike) -> None:
        """Write the block list and the learned text, which anyone with the file can read. The model is left out."""
        arrays = {"texts": Strings.from_texts(self._texts), "block": Strings.from_texts(sorted(self._block))}
        container.save(path, PREDICTOR_KIND, PREDICTOR_VERSION, {}, arrays)

    @classmethod
    def load(
        cls, path: PathLike, model: LanguageModel, *, block: PathLike | Iterable[str] = (), plain: bool = False
    ) -> Predictor:
        """Open what `save` wrote, for use with any model. ``block`` adds to the saved list."""
        file = container.load(path, PREDICTOR_KIND, PREDICTOR_VERSION)
        more = read_word_list(block) if isinstance(block, str | OsPath) else block
        predictor = cls(model, block=[*file.strings("block").to_list(), *more], plain=plain)
        predictor.learn(file.strings("texts").to_list())
        return predictor


def _as_typed(word: str, written: str) -> str:
    if len(written) > 1 and written.isupper() and written[1].isalpha():
        return word.upper()
    return written[0] + word[1:] if written[0].isupper() and word[0].islower() else word
