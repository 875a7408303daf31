"""Checking a query, telling which syntax it is in, and running it on the form of the text that it needs."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from tallygram.core.errors import LimitError, OptionError, check_choice
from tallygram.core.options import spell
from tallygram.core.patterns import check_pattern
from tallygram.core.progress import notice
from tallygram.query.conditions import Judge
from tallygram.query.forms.removed_words import (
    REMOVING_OPTIONS,
    may_name_removed,
    removing_nothing,
    with_every_word,
    words_of_query,
)
from tallygram.query.forms.text_forms import Searched, as_written
from tallygram.query.forms.with_lemmas import written_with_lemmas
from tallygram.query.matches import Matches
from tallygram.query.matching.automaton import Automaton
from tallygram.query.matching.constraints import constrained_matches
from tallygram.query.no_matches import cql_cause, words_cause
from tallygram.query.patterns import ALWAYS, Query
from tallygram.query.syntax.cql import parse_cql
from tallygram.query.syntax.pasted import has_operator, may_be_pasted, with_passages
from tallygram.query.syntax.word_syntaxes import branches_of, names_layers, read_words
from tallygram.sources.opening import source_settings, tokenize
from tallygram.sources.options import Source
from tallygram.tokens.lists.word_lists import PHRASE_JOINER
from tallygram.tokens.spellings import forms
from tallygram.tokens.tokens import Tokens

SYNTAXES = ("wildcard", "cql", "regex", "exact")
LONGEST_QUERY = 2000
MOST_QUERY_WORDS = 100
_LIKE_CQL = re.compile(r"""(?<!\w)\[(?:[\s(!]*[\w.]+(?:\s*!?=|\s+\w+\s*")|\s*\])|</?s>\s*["\[]|["\]]\s*</s>|"%[cd]""")
_OPENS_CQL = re.compile(r"""[\s(@]*(?:[\w-]+\s*:\s*)?["'“\[<]""")
# Outside its quotes, brackets and tags, and before its constraint or scope, CQL never has two words in a row.
_WORDS_OF_CQL = re.compile(r"""(["'])(?:\\.|.)*?\1|\[.*?\]|<.*?>|%\w+|(?:::|\bwithin\b).*""", re.DOTALL)
_TWO_WORDS = re.compile(r"\w\s+\w")
_LIKE_REGEX = re.compile(r"\\[dwp]|(?<![\w.])\.[*+]|\[\^?\w-\w")
_NAMES_LEMMA = re.compile(r"""(?<!["'\w])lemma\b""")
_SIGN = re.compile("[%&+=$£¥€§°]")
# A sign may be part of a tag's name, as in _PRP$.
_TAG = re.compile(r"_[A-Z]\S*")


def find(tokens: Tokens, query: str, syntax: str = "wildcard", *, quietly: bool = False) -> Matches:
    """Matches may overlap, as n-grams do, but none lies inside another. Says why, if there is none."""
    check_query(query, syntax)
    read_as = syntax_of(query, syntax)
    found = _find(tokens, query, syntax)
    if read_as == "wildcard" and tokens.original is not None and may_name_removed(query, tokens.settings):
        # A word that the query names must be found even if it is a stop word, so we search again with none removed.
        # Two first answers stand: without gaps a phrase is meant to pass over removed words,
        # and with `tags` a lone word is meant only in its uses with those tags.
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
        cause = cql_cause(found.text, parse_cql(query)) if read_as == "cql" else words_cause(tokens, query, read_as)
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
        # The phrase may have been merged into one token, as new_york.
        merged = PHRASE_JOINER.join(forms.fold(query, tokens.settings).split())
        if merged != query and merged in tokens.vocabulary:
            return _matches(tokens, *read_words(tokens, merged, "exact"))
    if _is_passage(tokens, query) and _lost_signs(tokens, query):
        # The tokens lack the sign, so "50%" would match every "50". Only the search of the original text can tell.
        found = found[:0]
    if tokens.original is not None and may_be_pasted(query, has_matches=bool(found)):
        return Matches(tokens, found.text, *with_passages(tokens, found.text, query, found.firsts, found.sizes))
    return found


def _is_passage(tokens: Tokens, query: str) -> bool:
    """Whether the query has no operator, and so can be looked for letter by letter in the original text."""
    return tokens.original is not None and not has_operator(query)


def _phrases(query: str) -> list[list[str]]:
    return [branch.split() for branch in branches_of(query)]


def _notice_loose_bar(query: str) -> None:
    """Say how ``give|gave up`` was read: we take it as two phrases, and some tools as two forms before ``up``."""
    if len(set(map(len, _phrases(query)))) > 1 and not re.search(r"\s\||\|\s", query):
        either = " or ".join(map(repr, branches_of(query)))
        notice(f"Looked for {either}; for a choice within a phrase, write it in brackets, as in (give|gave) up.")


def _lost_signs(tokens: Tokens, query: str) -> list[str]:
    """The signs in a query that tokenising drops, as the % of ``50%``. Those of ``C++`` stay, and are not listed."""
    signs = _SIGN.findall(_TAG.sub("", query))
    if tokens.settings.punctuation or tokens.settings.unit != "word" or not signs:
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
    if _OPENS_CQL.match(query) and _LIKE_CQL.search(query) and not _TWO_WORDS.search(_WORDS_OF_CQL.sub("#", query)):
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
            syntax == "wildcard" and (names_layers(query) or may_be_pasted(query, has_matches=False))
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
