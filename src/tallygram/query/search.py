"""Finding the words, phrases, wildcards and patterns that users ask for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Bytes, Ids, Ints
from tallygram.core.errors import LimitError, OptionError, check_choice
from tallygram.core.kernels import kernel, trailing_zeros
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.core.threads import slices, thread_map
from tallygram.reading.corpus import Corpus
from tallygram.reading.patterns import check_pattern
from tallygram.sources.opening import tokenize
from tallygram.tokens import forms
from tallygram.tokens.scanner import GAP, SPACE
from tallygram.tokens.tokens import Tokens

SYNTAXES = ("wildcard", "regex", "exact")
LONGEST_QUERY = 2000
MOST_QUERY_WORDS = 100
PHRASE_JOINER = "_"
SLICE_TOKENS = 1 << 21
_BLOCK = 64


class _Term(NamedTuple):
    ids: Ints
    """The types that may stand here."""
    strongest_break: int = SPACE
    """What may stand before it."""


@dataclass(eq=False)
class Search:
    """A query, resolved against the vocabulary of some tokens."""

    tokens: Tokens
    query: str
    terms: list[_Term]

    @classmethod
    def parse(cls, tokens: Tokens, query: str, syntax: str = "wildcard") -> Search:
        check_query(query, syntax)
        if syntax == "regex":
            terms = [_matching(tokens, pattern, any_case=not tokens.settings.keep_case) for pattern in query.split()]
        elif syntax == "exact":
            terms = [_spelled(tokens, word) for word in (query.split(" ") if tokens.settings.separator else query)]
        elif tokens.settings.unit == "char":
            terms = _characters(tokens, query)
        else:
            terms = _words(tokens, query)
            merged = _spelled(tokens, PHRASE_JOINER.join(forms.fold(query, tokens.settings).split()))
            if len(terms) > 1 and len(merged.ids) and not len(cls(tokens, query, terms).find()):
                terms = [merged]
        return cls(tokens, query, terms or [_Term(np.empty(0, np.int64))])

    def __len__(self) -> int:
        """How many tokens each match has."""
        return len(self.terms)

    def starts(self) -> Ints:
        """Where each match starts, ascending. Matches may overlap, as n-grams do."""
        if not len(found := self.find()):
            notice(f"Nothing matches {self.query!r}{self._cause()}.")
        return found

    def find(self) -> Ints:
        """`starts` without the notice."""
        found = np.empty(0, np.int64)
        if all(len(term.ids) for term in self.terms):
            ids, breaks = self.tokens.ids, self.tokens.breaks
            accepted = np.zeros((len(self), len(self.tokens.vocabulary)), np.bool_)
            for row, term in zip(accepted, self.terms, strict=True):
                row[term.ids] = True
            strongest = np.array([term.strongest_break for term in self.terms], np.uint8)
            ranges = np.array([(term.ids[0], term.ids[-1] - term.ids[0]) for term in self.terms], np.uint32)

            def scan(part: slice) -> Ints:
                starts = np.empty(part.stop - part.start, np.int64)
                starts.resize(_scan(ids, breaks, part.start, accepted, ranges, strongest, starts), refcheck=False)
                return starts

            found = np.concatenate([found, *thread_map(scan, slices(len(ids) - len(self) + 1, SLICE_TOKENS))])
        return found

    def _cause(self) -> str:
        settings = self.tokens.settings
        if settings.stopwords:
            words = forms.folded(Strings.from_texts(self.query.replace("\0", " ").split()), settings)
            if forms.is_stop_word(words, settings).any():
                return "; it holds a stop word, and those were removed"
        if not settings.punctuation and not any(map(str.isalnum, self.query)):
            return "; punctuation is found only with --punctuation"
        return ""


def check_query(query: str, syntax: str) -> None:
    """Refuse a bad query before any text is read."""
    check_choice("query syntax", syntax, SYNTAXES)
    if not isinstance(query, str) or not query:
        raise OptionError(f"The query is {query!r}; give a word or a phrase, after the text to search.")
    if len(query) > LONGEST_QUERY or len(query.split()) > MOST_QUERY_WORDS:
        raise LimitError(
            f"The query is too long; give at most {MOST_QUERY_WORDS} words and {LONGEST_QUERY:,} characters."
        )
    if syntax == "regex":
        for pattern in query.split():
            check_pattern(pattern)


def queries_of(words: str | Iterable[str], syntax: str) -> list[str]:
    """One query or several, checked, and each once."""
    queries = list(dict.fromkeys([words] if isinstance(words, str) else words))
    if not queries:
        raise OptionError("There are no words to look for; give at least one.")
    for query in queries:
        check_query(query, syntax)
    return queries


def _spelled(tokens: Tokens, word: str) -> _Term:
    found = tokens.vocabulary.id_of(word)
    return _Term(np.array([] if found is None else [found], np.int64))


def _matching(tokens: Tokens, pattern: str, *, any_case: bool = False) -> _Term:
    whole = f"(?s{'i' * (any_case and not tokens.settings.pretokenized)})^(?:{pattern})$"
    check_pattern(whole)
    return _Term(np.flatnonzero(tokens.vocabulary.series.str.contains(whole).to_numpy()))


def _characters(tokens: Tokens, query: str) -> list[_Term]:
    if "*" in query:
        raise OptionError("Among characters, * has no meaning; write a ? for each character, or search words.")
    anything = _Term(np.arange(len(tokens.vocabulary)))
    return [anything if mark == "?" else _spelled(tokens, mark) for mark in forms.fold(query, tokens.settings)]


def _words(tokens: Tokens, query: str) -> list[_Term]:
    """Words go through the corpus's own rules. Where the query has punctuation, the text may have a gap."""
    settings, terms = tokens.settings, []
    before = SPACE
    for word in forms.fold(query, settings).split():
        if "*" in word or "?" in word:
            parts = re.split(r"([*?])", word)
            pattern = "".join({"*": ".*", "?": "."}.get(part) or pl.escape_regex(part) for part in parts)
            found, opens, closes = [_matching(tokens, pattern)], False, False
        elif word in tokens.vocabulary and (not settings.stem or PHRASE_JOINER in word):
            found, opens, closes = [_spelled(tokens, word)], False, False
        else:
            found, opens, closes = _tokenized(tokens, word)
        if found:
            terms += [_Term(found[0].ids, GAP if opens else before), *found[1:]]
        before = GAP if closes else SPACE
    return terms


def _tokenized(tokens: Tokens, word: str) -> tuple[list[_Term], bool, bool]:
    """The terms of one written word, and whether something uncounted stands before and after them."""
    nothing_removed = replace(tokens.settings, stopwords=(), numbers=True, min_word_count=1, sentence_pattern=None)
    own = tokenize(Corpus.from_texts([word]), nothing_removed)
    if not len(own):
        return [], True, True
    terms = [
        _Term(_spelled(tokens, own.vocabulary[token]).ids, GAP if before >= GAP else SPACE)
        for token, before in zip(own.ids.tolist(), own.breaks.tolist(), strict=True)
    ]
    return terms, own.stream.spans[0, 0] > 0, own.stream.spans[-1, 1] < len(own.text.texts.data)


@kernel
def _scan(ids: Ids, breaks: Bytes, start: int, accepted: Bools, ranges: Ids, strongest: Bytes, starts: Ints) -> int:
    # Tests a block at a time against each term's range of ids, which vectorises; only what is left is looked up.
    count = 0
    for block in range(start, start + len(starts), _BLOCK):
        size = min(_BLOCK, start + len(starts) - block)
        candidates = ~np.uint64(0) >> np.uint64(_BLOCK - size)
        for term in range(len(strongest)):
            if candidates and size == _BLOCK:
                low, width, inside = ranges[term, 0], ranges[term, 1], np.uint64(0)
                for step in range(_BLOCK):
                    is_inside = np.uint32(ids[np.uint64(block + term + step)] - low) <= width
                    inside |= np.uint64(is_inside) << np.uint64(step)
                candidates &= inside
        while candidates:
            at = block + trailing_zeros(candidates)
            candidates &= candidates - np.uint64(1)
            is_match = accepted[0, ids[np.uint64(at)]]
            for term in range(1, len(strongest)):
                place = np.uint64(at + term)
                is_match &= accepted[term, ids[place]] & (breaks[place] <= strongest[term])
            starts[np.uint64(count)] = at
            count += int(is_match)
    return count
