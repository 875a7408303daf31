"""Finding what a query matches, in any syntax."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ids, Ints, offsets_from, ranges
from tallygram.core.errors import LimitError, OptionError, check_choice, listing
from tallygram.core.interning import distinct
from tallygram.core.options import spell
from tallygram.core.patterns import check_pattern
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.query.conditions import Judge, fitting
from tallygram.query.forms.removed_words import (
    REMOVING_OPTIONS,
    may_name_removed,
    removing_nothing,
    with_every_word,
    words_of_query,
)
from tallygram.query.forms.text_forms import Searched, as_written, is_unspaced, overlapped, with_layers
from tallygram.query.forms.with_lemmas import counted_with_lemmas, written_with_lemmas
from tallygram.query.matching.automaton import Automaton
from tallygram.query.matching.constraints import constrained_matches
from tallygram.query.patterns import ALWAYS, Query, Spelled, leaves
from tallygram.query.syntax.cql import parse_cql
from tallygram.query.syntax.pasted import has_operator, looks_like_prose, may_be_pasted, with_passages
from tallygram.query.syntax.word_syntaxes import branches_of, has_tags, names_layers, read_words
from tallygram.sources.opening import source_settings, tokenize
from tallygram.sources.options import Source
from tallygram.tokens.layers.labels import TAG_LAYERS
from tallygram.tokens.lists.word_lists import PHRASE_JOINER, stop_list_of
from tallygram.tokens.spellings import forms
from tallygram.tokens.tokens import Tokens, byte_spans

SYNTAXES = ("wildcard", "cql", "regex", "exact")
LONGEST_QUERY = 2000
MOST_QUERY_WORDS = 100
MOST_SPELLED = 1 << 27
_LIKE_CQL = re.compile(r"""(?<!\w)\[(?:[\s(!]*[\w.]+(?:\s*!?=|\s+\w+\s*")|\s*\])|</?s>\s*["\[]|["\]]\s*</s>|"%[cd]""")
_OPENS_CQL = re.compile(r"""[\s(@]*(?:[\w-]+\s*:\s*)?["'“\[<]""")
_LIKE_REGEX = re.compile(r"\\[dwp]|(?<![\w.])\.[*+]|\[\^?\w-\w")
_NAMES_LEMMA = re.compile(r"""(?<!["'\w])lemma\b""")
_SIGN = re.compile("[%&+=$£¥€§°]")
_MAYBE_REGEX = re.compile(r"\.[*+]|\w\[|\]\w|[)\]][?+*]|\\|^\^|\$$")


@dataclass(eq=False, repr=False)
class Matches:
    """Stretches of a searched text, by ascending start. `starts` and `ends` place them among the counted tokens."""

    tokens: Tokens
    text: Searched
    firsts: Array
    sizes: Array
    """Both in as little memory as they came, since a page needs few of them."""
    found_in: Tokens | None = None
    """The tokens that `text` is a form of, if these are others of the same text."""

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, chosen: Array | slice) -> Matches:
        return replace(self, firsts=self.firsts[chosen], sizes=self.sizes[chosen])

    def among(self, tokens: Tokens) -> Matches:
        """The same stretches, placed among tokens that keep more or fewer of the words."""
        found_in = self.tokens if self.found_in is None else self.found_in
        return replace(self, tokens=tokens, found_in=None if found_in is tokens else found_in)

    @property
    def are_counted(self) -> bool:
        """Whether all that they hold is among the counted tokens."""
        return self.text.spelling is not None and self.found_in is None

    @cached_property
    def lows(self) -> Ints:
        return self.firsts.astype(np.int64, copy=False)

    @cached_property
    def highs(self) -> Ints:
        return np.add(self.lows, self.sizes)

    @property
    def starts(self) -> Ints:
        return self._counted[0]

    @property
    def ends(self) -> Ints:
        """Equal to the start, where a match holds nothing that is counted."""
        return self._counted[1]

    @property
    def positions(self) -> Ints:
        """For each match, a counted token that stands for it."""
        if self.are_counted:
            return self.starts
        return np.maximum(np.minimum(self.starts, self.tokens.documents[self.rows + 1] - 1), 0)

    @cached_property
    def rows(self) -> Ints:
        """The document of each."""
        documents = self.text.stream.documents
        if len(self) > len(documents) and (self.firsts[1:] >= self.firsts[:-1]).all():
            return np.repeat(np.arange(len(documents) - 1), np.diff(np.searchsorted(self.lows, documents)))
        return np.searchsorted(documents, self.lows, "right") - 1

    @cached_property
    def _counted(self) -> tuple[Ints, Ints]:
        if not self.are_counted:
            return overlapped(self.tokens.stream, self.text.stream, self.rows, self.lows, self.highs)
        if self.text.holders is not None:
            return self.text.holders[self.lows].astype(np.int64), self.text.holders[self.highs - 1].astype(np.int64) + 1
        return self.lows, self.highs

    def byte_spans(self) -> tuple[Ints, Ints]:
        stream, texts = self.text.stream, self.tokens.text.texts
        return byte_spans(stream, texts, self.lows)[0], byte_spans(stream, texts, self.highs - 1)[1]

    def sentences(self) -> Matches:
        """For each match, the whole of the sentences that it touches."""
        bounds = self.text.sentences
        after = np.searchsorted(bounds, self.lows, "right")
        highs = bounds[after]
        longer = np.flatnonzero(self.highs > highs)
        highs[longer] = bounds[np.searchsorted(bounds, self.highs[longer])]
        return replace(self, firsts=bounds[after - 1], sizes=highs - bounds[after - 1])

    def spellings(self, layer: str | None = None) -> tuple[pl.Series, Ids]:
        """The distinct matches, on a layer or as the tokens are counted, and each match's place among them."""
        if self.found_in is not None:
            return self.among(self.found_in).spellings(layer)
        text, lows, highs = self.text, self.lows, self.highs
        if layer is not None and text.spelling is not None:
            text = (counted_with_lemmas if "lemma" in layer.split("+") else with_layers)(self.tokens)
            if text is not self.text:
                lows, highs = self.starts, self.ends
                if text.holders is not None:
                    lows, highs = np.searchsorted(text.holders, lows), np.searchsorted(text.holders, highs)
        own = text.spelling if layer is None else None
        vocabulary, ids = own or text.labels(layer or text.settings.layer)
        bounds = offsets_from(highs - lows)
        if bounds[-1] > max(MOST_SPELLED, 5 * len(text.stream.ids)):
            raise LimitError(f"The matches hold {bounds[-1]:,} tokens in all, too many to list; narrow the query.")
        runs, places = distinct(Strings(ids[text.stream.ids[ranges(lows, highs - lows)]].view(np.uint8), 4 * bounds))
        words = vocabulary.strings.take(runs.data.view(np.uint32))
        separator = text.settings.separator if own else " "
        spaced = np.full(len(words), bool(separator))
        if text.holders is not None:
            is_word = ~np.array([is_unspaced(word[0])[0] for word in vocabulary], np.bool_)[runs.data.view(np.uint32)]
            is_word &= words.to_series().str.contains(r"^\PM").to_numpy()
            spaced = is_word & np.roll(is_word, 1)
        spaced[runs.offsets[:-1] // 4] = False
        pieces = Strings.concat([Strings.from_texts(["", separator]), words])
        joined = pieces.join_rows(np.column_stack([spaced, np.arange(len(words)) + 2]))
        return Strings(joined.data, joined.offsets[runs.offsets // 4]).to_series("match"), places


def find(tokens: Tokens, query: str, syntax: str = "wildcard", *, quietly: bool = False) -> Matches:
    """Matches may overlap, as n-grams do, but none lies inside another. Says why, if there is none."""
    check_query(query, syntax)
    read_as = syntax_of(query, syntax)
    found = _find(tokens, query, syntax)
    if read_as == "wildcard" and tokens.original is not None and may_name_removed(query, tokens.settings):
        # Tags say which uses of a lone word are meant, and without gaps a phrase passes over what was removed.
        stands = not tokens.settings.gaps or (tokens.settings.tags and max(map(len, _phrases(query)), default=0) == 1)
        if not (found and stands):
            found = _find(with_every_word(tokens), query, syntax, tokens).among(tokens)
    if quietly:
        return found
    if read_as == "wildcard":
        _notice_loose_bar(query)
    if found and read_as == "wildcard" and not _is_passage(tokens, query) and (lost := _lost_signs(tokens, query)):
        notice(f"A pattern passes over signs such as {lost[0]!r}; give {spell('punctuation', True)}, or use CQL.")
    if not found:
        cause = _cql_cause(found.text, parse_cql(query)) if read_as == "cql" else _cause(tokens, query, read_as)
        notice(f"Nothing matches {query!r}{cause and '; '}{cause}.")
    return found


def _find(tokens: Tokens, query: str, syntax: str, counted: Tokens | None = None) -> Matches:
    read_as = syntax_of(query, syntax)
    if read_as == "cql":
        written = written_with_lemmas if _NAMES_LEMMA.search(query) else as_written
        return _matches(tokens, written(tokens), parse_cql(query))
    found = _matches(tokens, *read_words(tokens, query, read_as, counted))
    if syntax != "wildcard" or tokens.settings.unit != "word":
        return found
    if not found and read_as == "wildcard":
        merged = PHRASE_JOINER.join(forms.fold(query, tokens.settings).split())
        if merged != query and merged in tokens.vocabulary:
            return _matches(tokens, *read_words(tokens, merged, "exact"))
    if _is_passage(tokens, query) and _lost_signs(tokens, query):
        # Only the text tells 50% from 50.
        found = found[:0]
    if tokens.original is not None and may_be_pasted(query, has_matches=bool(found)):
        return Matches(tokens, found.text, *with_passages(tokens, found.text, query, found.firsts, found.sizes))
    return found


def _is_passage(tokens: Tokens, query: str) -> bool:
    """Whether the query can be looked for in the text with no loss of meaning."""
    return tokens.original is not None and not has_operator(query)


def _phrases(query: str) -> list[list[str]]:
    return [branch.split() for branch in branches_of(query)]


def _notice_loose_bar(query: str) -> None:
    """Some tools read ``give|gave up`` as two forms before ``up``."""
    if len(set(map(len, _phrases(query)))) > 1 and not re.search(r"\s\||\|\s", query):
        either = " or ".join(map(repr, branches_of(query)))
        notice(f"Looked for {either}; for a choice within a phrase, write it in brackets, as in (give|gave) up.")


def _lost_signs(tokens: Tokens, query: str) -> list[str]:
    """Those that, unlike the signs of ``C++``, are part of no token."""
    if tokens.settings.punctuation or tokens.settings.unit != "word" or not (signs := _SIGN.findall(query)):
        return []
    kept = "".join(words_of_query(query, removing_nothing(tokens.settings)).vocabulary)
    return [sign for sign in signs if sign not in kept]


def _matches(tokens: Tokens, text: Searched, query: Query) -> Matches:
    judge = Judge(text, None if query.constraint == ALWAYS else tokens.meta)
    return Matches(tokens, text, *constrained_matches(text, Automaton(query), judge))


def syntax_of(query: str, syntax: str) -> str:
    """Under the default, a query that can only be of another syntax is taken as that."""
    if syntax != "wildcard":
        return syntax
    if _OPENS_CQL.match(query) and _LIKE_CQL.search(query):
        return "cql"
    if _LIKE_REGEX.search(query):
        with suppress(OptionError):
            _check_patterns(query)
            return "regex"
    return syntax


def _check_patterns(query: str) -> None:
    for pattern in query.split():
        check_pattern(pattern)


def needs_text(source: Source, queries: Iterable[str], syntax: str, options: Mapping[str, Any]) -> bool:
    """Whether the tokens must keep their text, which holds the layers and what is not counted."""
    for query in queries:
        if syntax_of(query, syntax) == "cql" or (
            syntax == "wildcard" and (names_layers(query) or looks_like_prose(query))
        ):
            return True
        removing = {name: options[name] for name in (*REMOVING_OPTIONS, "language") if name in options}
        if may_name_removed(query, (options.get("settings") or source_settings(source)).changed(**removing)):
            return True
    return False


def tokens_for(
    source: Source, queries: Iterable[str], syntax: str, options: Mapping[str, Any], *, keep_text: bool = False
) -> Tokens:
    """The tokens in which to look for these queries."""
    return tokenize(source, keep_text=keep_text or needs_text(source, queries, syntax, options), **options)


def check_query(query: str, syntax: str) -> None:
    """Refuse a bad query before any text is read."""
    check_choice("query syntax", syntax, SYNTAXES)
    if not isinstance(query, str) or not query:
        raise OptionError(f"The query is {query!r}; give a word or a phrase, after the text to search.")
    if re.search("[\ud800-\udfff]", query):
        raise OptionError("The query holds a broken character; type it again, in a terminal that uses UTF-8.")
    syntax = syntax_of(query[:LONGEST_QUERY], syntax)
    if len(query) > LONGEST_QUERY or (syntax != "cql" and len(query.split()) > MOST_QUERY_WORDS):
        raise LimitError(
            f"The query is too long; give at most {MOST_QUERY_WORDS} words and {LONGEST_QUERY:,} characters."
        )
    if syntax == "cql":
        Automaton(parse_cql(query))
    elif syntax == "regex":
        _check_patterns(query)


def queries_of(words: str | Iterable[str], syntax: str) -> list[str]:
    """One query or several, checked, and each once."""
    queries = list(dict.fromkeys([words] if isinstance(words, str) else words))
    if not queries:
        raise OptionError("There are no words to look for; give at least one.")
    for query in queries:
        check_query(query, syntax)
    return queries


def _cause(tokens: Tokens, query: str, syntax: str) -> str:
    settings = tokens.settings
    is_as_counted = syntax != "wildcard" or tokens.original is None or settings.unit != "word"
    if (
        is_as_counted
        and settings.stopwords
        and any(word in stop_list_of(settings) for word in query.replace("\0", " ").split())
    ):
        return "it holds a stop word, and those were removed"
    if not settings.punctuation and not re.search(r"[\w*]", query):
        return f"punctuation is found only with {spell('punctuation', True)}, or in CQL"
    if syntax != "wildcard":
        return ""
    if re.search(r"_[A-Z]", query):
        return _tags_of(as_written(tokens)) if has_tags(tokens) else "the text has no tags"
    if _MAYBE_REGEX.search(query):
        return f"if it is a regular expression, give {spell('syntax', 'regex')}"
    if re.search(r" (?:OR|AND|NOT|NEAR(?:/\d+)?) ", query):
        return f"write a|b for either word, and give {spell('near')} for words that stand together"
    if settings.layer != "word":
        return f"it was looked for on the layer {settings.layer}"
    if len(query) < 3 or not query.replace(" ", "").isalnum():
        return ""
    holders = np.flatnonzero(fitting(tokens.vocabulary.series, f".*{'.?'.join(query.split())}.*", "cd"))
    words = sorted(tokens.vocabulary.strings.take(holders).to_list(), key=len)[:3]
    return f"the text has {listing(words)}" if words else ""


def _cql_cause(text: Searched, query: Query) -> str:
    judge = Judge(text)
    for slot in Automaton(query).slots:
        for leaf in () if judge.entries(slot.condition).any() else leaves(slot.condition):
            if isinstance(leaf, Spelled) and not judge.entries(leaf).any():
                if judge.entries(replace(leaf, flags="cd")).any():
                    return f"add %cd after {leaf.pattern!r} to ignore case and accents"
                if leaf.attribute.layer in TAG_LAYERS:
                    return _tags_of(text)
                return f"no token has the {leaf.attribute.layer} {leaf.pattern!r}"
    return ""


def _tags_of(text: Searched) -> str:
    return ", and ".join(
        f"{n} is one of {listing(sorted(text.layers[n].series))}" for n in TAG_LAYERS if n in text.layers
    )
