"""Reading the syntaxes that name tokens as they are counted: wildcards, regular expressions and exact tokens."""

import re
import unicodedata
from dataclasses import replace
from itertools import product, takewhile
from math import prod
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bools
from tallygram.core.errors import LimitError, OptionError
from tallygram.core.orthography import ENGLISH_CLITICS
from tallygram.core.strings import Strings
from tallygram.query import patterns as p
from tallygram.query.conditions import fitting
from tallygram.query.forms.removed_words import counted_entries, removing_nothing, words_of_query
from tallygram.query.forms.text_forms import (
    Searched,
    as_counted,
    by_character,
    characters_apart,
    is_unspaced,
    with_layers,
)
from tallygram.query.forms.with_lemmas import counted_with_lemmas
from tallygram.query.syntax.pasted import looks_like_prose
from tallygram.query.syntax.regex_dialect import with_unicode_classes
from tallygram.tokens.layers.labels import TAG_LAYERS, WORD_LAYERS, has_tag, wildcard_pattern
from tallygram.tokens.layers.lemmas import contraction_parts
from tallygram.tokens.lists.word_lists import PHRASE_JOINER
from tallygram.tokens.scanning.character_tables import TERMINAL, character_classes
from tallygram.tokens.scanning.scanner import GAP, SENTENCE
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens

GAP_WORDS = 4
MOST_ALTERNATIVES = 500
_DOTS = re.compile(r"(?:\.{2,}|…+)(\d{0,3})")
_DOTS_IN_WORD = re.compile(r"(?<=[^\W\d])(\.{2,}|…+)(?=[^\W\d])")
_GROUP = r"\([^()|]*\|[^()]*\)"
_WIDE_GROUP = re.compile(r"\uff08([^\uff08\uff09|]*\|[^\uff08\uff09]*)\uff09")
_CHUNK = re.compile(rf"(?:{_GROUP}|\S)+")
_BRANCH = re.compile(rf"(?:{_GROUP}|[^|])+")
# Without one of these, a "?" that ends a word of a phrase is a question mark.
_SURE_OPERATOR = re.compile(r"[*|{]|\?[\w?]|_[A-Z]")
_LEMMA = re.compile(r"\{([^{}/]+)(?:/([^{}]+))?\}")
TAGGED_WORD = re.compile(r"(.*)_([^_\s]+)")
_JOINS = {GAP: p.IN_SENTENCE, SENTENCE: p.IN_DOCUMENT}
_REST_OF_WORD = p.Repeat(p.Slot(joins=p.TOUCHING), 0, None)
_WORD_END = p.Boundary(p.ANYWHERE & ~p.TOUCHING)


class _Parsed(NamedTuple):
    """The pattern for some words of a query."""

    parts: list[p.Pattern]
    joins: int
    """The breaks allowed before the next word. A comma in the query allows a gap, and a full stop a sentence end."""


def names_layers(query: str) -> bool:
    """Whether a query with wildcards may ask for a lemma or a tag."""
    return bool(_LEMMA.search(query) or re.search(r"_[^_\s]", query))


def branches_of(query: str) -> list[str]:
    """Outside brackets, ``|`` parts whole phrases, as it does in a regular expression."""
    return [branch.strip() for branch in _BRANCH.findall(query) if branch.strip()]


def read_words(tokens: Tokens, query: str, syntax: str, counted: Tokens | None = None) -> tuple[Searched, p.Query]:
    """The form of the text to search, and the query for it. Wildcards stand only for words that ``counted`` has."""
    settings, text = tokens.settings, as_counted(tokens)
    if syntax == "wildcard" and settings.unit == "word":
        if _LEMMA.search(query):
            text = counted_with_lemmas(tokens)
        elif (names_layers(query) and has_tags(tokens)) or (counted is not None and counted.settings.tags):
            text = with_layers(tokens)
        elif is_unspaced(query).any() and settings.layer == "word" and not settings.pretokenized:
            text = by_character(tokens)
        return text, _WildcardParser(text, counted).query(query)
    vocabulary = tokens.vocabulary
    if syntax == "regex":
        flags = "" if settings.keep_case or settings.pretokenized else "c"
        types = [fitting(vocabulary.series, pattern, flags) for pattern in with_unicode_classes(query).split()]
    elif syntax == "exact":
        types = _each_spelled(vocabulary, query.split(" ") if settings.separator else list(query))
    elif "*" in query:
        raise OptionError("Among characters, * has no meaning; write a ? for each character, or search words.")
    else:
        marks = list(forms.fold(query, settings))
        types = [own | (mark == "?") for own, mark in zip(_each_spelled(vocabulary, marks), marks, strict=True)]
    slots = [p.Slot(p.Among(own), p.ADJACENT) for own in types] or [p.Slot(p.AnyOf(()))]
    return text, p.Query(p.Series(tuple(slots)), within_sentence=True)


def has_tags(tokens: Tokens) -> bool:
    return any(name in TAG_LAYERS for name in tokens.layers)


def _each_spelled(vocabulary: Vocabulary, words: list[str]) -> list[Bools]:
    types = np.zeros((len(words), len(vocabulary)), np.bool_)
    for own, word in zip(types, words, strict=True):
        if (found := vocabulary.id_of(word)) is not None:
            own[found] = True
    return list(types)


class _WildcardParser:
    """Turns a query with wildcards into a pattern. Its words are cut and folded by the same rules as the text."""

    def __init__(self, text: Searched, counted: Tokens | None) -> None:
        assert text.spelling is not None
        self._text, self._settings, (self._vocabulary, self._types) = text, text.settings, text.spelling
        self._is_by_clitic = text.holders is not None and "lemma" in text.layers
        self._is_by_character = text.holders is not None and not self._is_by_clitic
        # What a lone star may stand for.
        self._filler = p.ALWAYS if counted is None or self._is_by_character else p.Among(counted_entries(text, counted))
        self._forms = 0

    def query(self, query: str) -> p.Query:
        # Keyboards for Chinese and Japanese type these marks at full width.
        for wide, mark in ("\uff5c", "|"), ("\uff0a", "*"):
            query = query if wide in self._vocabulary else query.replace(wide, mark)
        query = _WIDE_GROUP.sub(r"(\1)", query)
        branches = branches_of(query)
        if not branches or any("|" in word.strip("|") and word in self._vocabulary for word in query.split()):
            branches = [query]
        phrases = [_CHUNK.findall(_DOTS_IN_WORD.sub(r" \1 ", branch)) for branch in branches]
        found = [p.series(parts) for chunks in phrases if (parts := self._phrase(chunks))]
        # Each slot already says whether a sentence may end before it. Saying that none can
        # only lets the matcher cut long documents at sentence ends, to share them among threads.
        return p.Query(p.choice(found) if found else p.Slot(p.AnyOf(())), not looks_like_prose(query))

    def _phrase(self, chunks: list[str]) -> list[p.Pattern]:
        parts: list[p.Pattern] = []
        joins, is_prose = p.ADJACENT, len(chunks) > 1 and not any(map(_SURE_OPERATOR.search, chunks))
        for place, chunk in enumerate(chunks):
            if (dots := _DOTS.fullmatch(chunk)) and parts and place < len(chunks) - 1:
                joins = p.IN_SENTENCE
                parts.append(p.Repeat(self._any_word(joins), 0, int(dots[1] or GAP_WORDS)))
                continue
            if is_prose and "?" in chunk and not is_unspaced(chunk).any():
                readings = [self._cut(forms.fold(chunk, self._settings), joins)]
            else:
                readings = [self._words(words.split(), joins) for words in self._alternatives(chunk)]
            if any(reading.parts for reading in readings):
                parts.append(p.choice([p.series(reading.parts) for reading in readings]))
            joins = max(reading.joins for reading in readings)
        return parts

    def _alternatives(self, chunk: str) -> list[str]:
        """The words that a chunk stands for: ``walks`` and ``walked`` for ``walk(s|ed)``."""
        if "|" not in chunk or not re.search(r"[\w*?]", chunk) or chunk in self._vocabulary:
            return [chunk]
        branches = [re.split(f"({_GROUP})", branch) for branch in branches_of(chunk)]
        options = [[part[1:-1].split("|") if n % 2 else [part] for n, part in enumerate(own)] for own in branches]
        self._forms += sum(prod(map(len, own)) for own in options)
        if self._forms > MOST_ALTERNATIVES:
            raise LimitError(f"The query's words have over {MOST_ALTERNATIVES} forms; use a regular expression.")
        return ["".join(chosen) for own in options for chosen in product(*own)]

    def _words(self, words: list[str], joins: int) -> _Parsed:
        parts: list[p.Pattern] = []
        for word in words:
            own, joins = self._word(word, joins)
            parts += own
        return _Parsed(parts, joins)

    def _word(self, word: str, joins: int) -> _Parsed:
        folded, layers = forms.fold(word, self._settings), self._text.layers
        tagged = TAGGED_WORD.fullmatch(word) if self._text.has_tags else None
        if tagged and not self._is_one_token(folded) and (has := has_tag(layers, (tagged[2],))).any():
            parts, after = self._word(tagged[1] or "*", joins)
            return _Parsed([*parts[:-1], *(_also(last, has) for last in parts[-1:])], after)
        if lemma := _LEMMA.fullmatch(word):
            vocabulary, ids = self._text.labels("lemma")
            entries = self._fitting(vocabulary, forms.fold(lemma[1], self._settings))[ids]
            slot = p.Slot(p.Among(entries & has_tag(layers, (lemma[2],)) if lemma[2] else entries), joins)
            return _Parsed([slot], p.ADJACENT)
        if self._is_by_clitic and len(pieces := contraction_parts(Strings.from_texts([folded])).to_list()) > 1:
            return self._words(pieces, joins)
        if self._is_by_character and (word == "*" or is_unspaced(folded).any()):
            return self._characters(folded, joins)
        return self._plain(folded, joins)

    def _is_one_token(self, word: str) -> bool:
        """Whether the underscore in a word is part of a token, as in the merged ``new_york``, and marks no tag."""
        is_pair = "+" in self._settings.layer
        return bool(self._fitting(self._vocabulary, word).any()) if is_pair else word in self._vocabulary

    def _plain(self, word: str, joins: int) -> _Parsed:
        is_known = word in self._vocabulary and (not self._settings.stem or PHRASE_JOINER in word)
        if is_known or "*" in word or "?" in word or self._settings.layer not in WORD_LAYERS:
            return _Parsed(
                [self._slot(word, joins)], p.IN_DOCUMENT if is_known and _ends_sentence(word) else p.ADJACENT
            )
        return self._cut(word, joins)

    def _cut(self, word: str, joins: int) -> _Parsed:
        """The tokens that the text would have for a run of letters and marks."""
        nothing_removed = removing_nothing(self._settings)
        if any(clitic in self._vocabulary and word.endswith(clitic) for clitic in ENGLISH_CLITICS):
            # Taggers part don't into do and n't, though the concordance shows it whole.
            nothing_removed = replace(nothing_removed, split_clitics=not nothing_removed.pretokenized)
        own = words_of_query(word, nothing_removed)
        after = p.IN_DOCUMENT if _ends_sentence(word) else p.ADJACENT
        if not len(own):
            return _Parsed([], joins | after | p.IN_SENTENCE)
        opens, closes = own.stream.spans[0, 0] > 0, own.stream.spans[-1, 1] < len(own.text.texts.data)
        before = [joins | p.IN_SENTENCE if opens else joins, *(_JOINS.get(b, p.ADJACENT) for b in own.breaks[1:])]
        slots = [
            self._slot(token, allowed, literally=True) for token, allowed in zip(own.to_lists()[0], before, strict=True)
        ]
        return _Parsed([*slots], after | p.IN_SENTENCE if closes else after)

    def _characters(self, word: str, joins: int) -> _Parsed:
        """The pattern for unspaced text, a slot for each character. A star takes in the rest of its word."""
        if word == "*":
            return _Parsed([self._any_word(joins)], p.ADJACENT)
        pieces = characters_apart(Strings.from_texts([word.strip("*")])).to_list()
        parts: list[p.Pattern] = []
        for piece in (part for run in pieces for part in re.split(r"([*?])", run) if part):
            if piece == "*":
                parts.append(_REST_OF_WORD)
            elif is_unspaced(piece).any() or unicodedata.category(piece[0]).startswith("M"):
                parts.append(self._slot(piece, joins))
                joins = p.ADJACENT
            else:
                own, joins = self._plain(piece, joins)
                parts += own
        if word.startswith("*") and parts and isinstance(first := parts[0], p.Slot):
            longer = p.Series((p.Slot(joins=first.joins), _REST_OF_WORD, replace(first, joins=p.TOUCHING)))
            parts[0] = p.Choice((first, longer))
        return _Parsed([*parts, _REST_OF_WORD, _WORD_END] if word.endswith("*") else parts, joins)

    def _any_word(self, joins: int) -> p.Pattern:
        slot = p.Slot(joins=joins)
        return p.Series((slot, _REST_OF_WORD, _WORD_END)) if self._is_by_character else slot

    def _slot(self, word: str, joins: int, *, literally: bool = False) -> p.Slot:
        has_wildcard = "*" in word or "?" in word
        if has_wildcard and literally:
            return p.Slot(p.Among(_each_spelled(self._vocabulary, [word])[0].take(self._types)), joins)
        if word == "*":
            return p.Slot(self._filler, joins)
        slot = p.Slot(p.Among(self._fitting(self._vocabulary, word).take(self._types)), joins)
        return _also(slot, self._filler.entries) if has_wildcard and isinstance(self._filler, p.Among) else slot

    def _fitting(self, vocabulary: Vocabulary, word: str) -> Bools:
        if forms.has_optional_vowels(word, self._settings):
            return fitting(vocabulary.unvowelled, wildcard_pattern(forms.unvowelled(word, self._settings)))
        # Tags keep their capitals in the tables, but the query has been folded.
        is_tag = vocabulary is self._vocabulary and self._settings.layer not in WORD_LAYERS
        if "*" in word or "?" in word or is_tag:
            return fitting(vocabulary.series, wildcard_pattern(word), "c" * is_tag)
        return _each_spelled(vocabulary, [word])[0]


def _ends_sentence(word: str) -> bool:
    marks = takewhile(lambda character: not character.isalnum(), reversed(word))
    return any(character_classes()[ord(mark)] >= TERMINAL for mark in marks)


def _also(pattern: p.Pattern, entries: Bools) -> p.Slot:
    """The slot, narrowed to these entries."""
    assert isinstance(pattern, p.Slot)
    return replace(pattern, condition=p.AllOf((pattern.condition, p.Among(entries))))
