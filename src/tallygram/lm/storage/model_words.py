"""A model's words and markers, their usual case, and turning tokens into its ids."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Ids, Ints
from tallygram.core.compiling.kernels import kernel
from tallygram.core.container import Container
from tallygram.core.strings import Strings
from tallygram.counts.ranking import best_rows
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.scanner import GAP, SENTENCE
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary

MARKERS = ("</s>", "<unk>", "<s>")
"""Their ids follow those of the words, so a word that is spelled like one is still just a word."""
SENTENCE_START = ""
"""Stands for the start marker among tokens, as no token is empty."""

# Capitals that do not come from opening a sentence.
_OWN_CAPITALS = re.compile(r"I(?:'|\Z)|.+[A-Z].*[a-z]|.*[a-z].*[A-Z]").match


@dataclass(eq=False)
class ModelWords:
    vocabulary: Vocabulary
    settings: TokenSettings
    cased: Strings
    """Each word as it is usually written, or an empty string if that is as the vocabulary has it."""

    @classmethod
    def plain(cls, vocabulary: Vocabulary, settings: TokenSettings) -> ModelWords:
        return cls(vocabulary, settings, Strings(np.empty(0, np.uint8), np.zeros(len(vocabulary) + 1, np.int64)))

    def __reduce__(self) -> tuple[type[ModelWords], tuple[Vocabulary, TokenSettings, Strings]]:
        return ModelWords, (self.vocabulary, self.settings, self.cased)

    @cached_property
    def end(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def unknown(self) -> int:
        return len(self.vocabulary) + 1

    @property
    def start(self) -> int:
        return len(self.vocabulary) + 2

    @property
    def types(self) -> int:
        return len(self.vocabulary) + len(MARKERS)

    @cached_property
    def spellings(self) -> Strings:
        """The text of every id: the words, then the markers."""
        return Strings.concat([self.vocabulary.strings, Strings.from_texts(MARKERS)])

    @cached_property
    def texts(self) -> list[str]:
        return _split(_joined(self.vocabulary.strings))

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.texts, range(self.end), strict=True)) | {SENTENCE_START: self.start}

    @cached_property
    def usual(self) -> list[str]:
        """Each word in its usual case."""
        return [cased or word for cased, word in zip(_split(_joined(self.cased)), self.texts, strict=True)]

    def starting(self, prefix: str) -> tuple[int, int]:
        """The range of ids of the words that start so."""
        if not prefix:
            return 0, len(self.texts)
        low = bisect_left(self.texts, prefix)
        return low, bisect_left(self.texts, prefix + "\U0010ffff", low)

    @cached_property
    def suggestible(self) -> Bools:
        """Which are worth offering to someone who types: any character, or a word with a letter that is no tag."""
        if self.settings.unit != "word":
            return np.ones(self.end, np.bool_)
        strings = self.vocabulary.strings
        return np.asarray(self.vocabulary.has_letter & (strings.data[strings.offsets[:-1]] != ord("<")) & ~self.is_link)

    @cached_property
    def is_link(self) -> Bools:
        """Links and mail addresses, which are scored but never written."""
        strings, found = self.vocabulary.strings, np.zeros(self.end, np.bool_)
        rows = np.flatnonzero(strings.count_bytes(ord("."), ord("/")))
        found[rows] = list(map(forms.is_link, strings.take(rows).to_list()))
        return found

    def ids_of(self, strings: Strings) -> Ids:
        """The id of each string, or that of the unknown word."""
        return np.minimum(self.vocabulary.ids_of(strings), np.uint32(self.unknown))

    def typed_ids(self, tokens: list[str]) -> Ids:
        """The ids of a `Typed` history. Where the model keeps capitals, a word unknown with them is tried without."""
        index, unknown = self.index, self.unknown
        ids = list(map(index.get, tokens, repeat(unknown)))
        if (self.settings.keep_case or self.settings.pretokenized) and unknown in ids:
            ids = [index.get(token.lower(), at) if at == unknown else at for token, at in zip(tokens, ids, strict=True)]
        return np.array(ids, np.uint32)

    def marked(self, ids: Ids, breaks: Bytes, new_ids: Ids, spare: int = 0) -> Ids:
        """Tokens renumbered by ``new_ids``, with markers around each sentence; see `mark_sentences`."""
        return mark_sentences(ids, sentence_starts(breaks, self.settings), new_ids, self.end, spare)

    def arrays(self) -> dict[str, Array]:
        return {"words": _joined(self.vocabulary.strings), "cased": _joined(self.cased)}

    @classmethod
    def stored(cls, file: Container) -> ModelWords:
        with file.parsing():
            settings = TokenSettings.from_json(file.settings["tokens"])
            words, cased = (_parted(file.array(name, np.uint8)) for name in ("words", "cased"))
        file.check(len(words) == len(cased) and words.sizes.all(), "its words disagree")
        return cls(Vocabulary(words), settings, cased)


def sentence_break(settings: TokenSettings) -> int:
    """A model reads across gaps, except that with ``within_words`` each word is a sentence."""
    return GAP if settings.within_words else SENTENCE


def sentence_starts(breaks: Bytes, settings: TokenSettings) -> Bools:
    return breaks >= sentence_break(settings)


def mark_sentences(ids: Ids, opens: Bools, new_ids: Ids, end: int, spare: int) -> Ids:
    """Whole sentences in a model's ids, each between its markers, and then ``spare`` more end markers."""
    # The kernel writes an end marker before every sentence, so the first is cut off.
    marked = np.empty(len(ids) + 2 * np.count_nonzero(opens) + 3 + spare, np.uint32)
    size = _mark(ids, opens, new_ids, end + MARKERS.index("<s>"), end, marked)
    marked[size:] = end
    return marked[1 : size + 1 + spare]


def _joined(strings: Strings) -> Bytes:
    return strings.join_rows(np.arange(len(strings)).reshape(-1, 1), end="\0").data


def _split(joined: Bytes) -> list[str]:
    return joined.tobytes().decode().split("\0")[:-1]


def _parted(joined: Bytes) -> Strings:
    """Raises `ValueError` for anything but UTF-8."""
    joined.tobytes().decode()
    ends = np.flatnonzero(joined == 0)
    offsets = np.append(0, ends - np.arange(len(ends)))
    return Strings(joined[joined != 0][: offsets[-1]], offsets)


def cased_settings(settings: TokenSettings) -> TokenSettings:
    """The settings to read training text with: capitals are kept at first, to learn each word's usual case."""
    # Tags keep their capitals, so they must not be folded afterwards.
    is_of_words = settings.unit == "word" and settings.layer in ("word", "lemma")
    learns_case = is_of_words and not (settings.pretokenized or settings.stem)
    return replace(settings, keep_case=settings.keep_case or learns_case)


def shows_case(vocabulary: Vocabulary) -> Bools:
    """The types after which a capital inside a sentence is the next word's own: words, and the stop of ``Mr.``"""
    return np.asarray(vocabulary.has_letter | (np.arange(len(vocabulary)) == vocabulary.id_of(".")))


def count_after_words(ids: Ids, breaks: Bytes, leads: Bools) -> Ints:
    """How often each type follows one of ``leads`` in its sentence."""
    counts = np.zeros(len(leads), np.int64)
    _count_after_words(ids, breaks, leads, counts)
    return counts


def choose_words(
    read: Vocabulary, counts: Ints, after_words: Ints | None, settings: TokenSettings, least: int, most: int | None
) -> tuple[ModelWords, Ids]:
    """The ``most`` commonest words that occur ``least`` times, and the id among them of each type read.

    With ``after_words``, the types were read with their capitals, and are folded here.
    """
    vocabulary, folded = read, np.arange(len(read), dtype=np.uint32)
    if after_words is not None:
        vocabulary, folded = Vocabulary.build(forms.folded(read.strings, settings))
    totals = np.bincount(folded, counts, len(vocabulary)).astype(np.int64)
    kept = np.flatnonzero(totals >= least)
    kept = kept if most is None else kept[best_rows(totals[kept], most)]
    words = ModelWords.plain(vocabulary if len(kept) == len(vocabulary) else vocabulary.take(kept), settings)
    if after_words is not None:
        words.cased = _usual_forms(read, folded, counts, after_words, vocabulary).take(kept)
    new_ids = np.full(len(vocabulary), words.unknown, np.uint32)
    new_ids[kept] = np.arange(len(kept))
    return words, new_ids[folded]


def _usual_forms(read: Vocabulary, folded: Ids, counts: Ints, after_words: Ints, words: Vocabulary) -> Strings:
    """Each word's usual case: the form seen most often after a word, where no sentence start explains a capital."""
    is_plain = words.ids_of(read.strings) == folded
    # Ties go to the plain form, then to the commoner one.
    merit = (2 * after_words + is_plain) * float(counts.max() + 1) + counts
    best = np.zeros(len(words))
    np.maximum.at(best, folded, merit)
    rows = np.flatnonzero(merit == best[folded])
    chosen = np.zeros(len(words), np.int64)
    np.maximum.at(chosen, folded[rows], rows)
    shown = ~is_plain[chosen]
    # A form never seen after a word keeps its capitals only if their pattern shows them to be its own, as in "iPhone".
    unproven = np.flatnonzero(shown & (after_words[chosen] == 0))
    shown[unproven] = [bool(_OWN_CAPITALS(form)) for form in _split(_joined(read.strings.take(chosen[unproven])))]
    return Strings.concat([read.strings, Strings.from_texts([""])]).take(np.where(shown, chosen, len(read)))


@kernel
def _mark(ids: Ids, opens: Bools, new_ids: Ids, start: int, end: int, marked: Ids) -> int:
    at, one = np.uint64(0), np.uint64(1)
    for index in range(len(ids)):
        marked[at], marked[at + one] = end, start
        at += np.uint64(2) * np.uint64(opens[index])
        marked[at] = new_ids[ids[index]]
        at += one
    return int(np.int64(at))


@kernel
def _count_after_words(ids: Ids, breaks: Bytes, leads: Bools, counts: Ints) -> None:
    for index in range(1, len(ids)):
        counts[ids[index]] += int(leads[ids[np.uint64(index - 1)]]) & int(breaks[index] < GAP)
