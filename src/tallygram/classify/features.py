"""`features`: counts of named patterns and word lists in each document."""

from __future__ import annotations

import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ids, Ints
from tallygram.core.errors import InputError, OptionError, check_choice, first_line
from tallygram.core.threads import thread_map
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents, as_frame
from tallygram.reading.files.decoding import read_text
from tallygram.reading.lists import read_word_list
from tallygram.reading.metadata.fields import free_name, groups
from tallygram.reading.patterns import check_pattern
from tallygram.sources.opening import as_corpus, as_tokens
from tallygram.tokens import forms
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches
from tallygram.tokens.tokens import Tokens
from tallygram.tokens.vocabulary import Vocabulary

BUILT_IN = ("capitals", "blog_words")
# "i", "u" and the like count only as small letters: "I" and the "U" of "U.S." are standard.
BLOG_WORDS = """
    afaik bday bff brb btw coz cuz dunno fav fave ftw fyi gimme gonna gotta gr8 haha hahaha hehe i idk im imho imo irl
    ive jk kinda l8r lemme lmao lmfao lol lolz luv ngl noob np nvm omfg omg pls plz ppl rofl roflmao smh sorta sry tbh
    tho thx ttyl u ur wanna wassup wtf wut xoxo ya yay yep yup
""".split()
_RESERVED = ("document", "label", "words")
# Punctuation is kept, so that a list may hold ":)" or "c++".
_AS_WRITTEN = TokenSettings(keep_case=True, punctuation=True)
_FOLDED = TokenSettings(punctuation=True)

FeatureSource = str | PathLike[str] | Mapping[str, Any]


@dataclass
class FeatureSet:
    """The contents of a feature file, checked, with its word lists read."""

    builtin: list[str] = field(default_factory=list)
    patterns: dict[str, str] = field(default_factory=dict)
    words: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, given: FeatureSource | None) -> FeatureSet:
        """From a TOML file or a dictionary of the same shape; ``None`` and ``"builtin"`` are the built-in ones."""
        if given is None or given == "builtin":
            return cls(list(BUILT_IN))
        if isinstance(given, Mapping):
            return cls.parsed(given, Path())
        try:
            return cls.parsed(tomllib.loads(read_text(given)), Path(given).expanduser().parent)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            cause = f"{given} is not valid TOML: {first_line(error)}"
            raise InputError(f"{cause}; put each pattern between straight single quotes.") from error
        except OptionError as error:
            raise InputError(f"In {given}: {error}") from error

    @classmethod
    def parsed(cls, sections: Mapping[str, Any], folder: Path | None) -> FeatureSet:
        """Word lists may name files in ``folder``, if there is one."""
        sections = {str(name).lower(): content for name, content in sections.items()}
        for name in sections:
            check_choice("section", name, ("builtin", "patterns", "words"))
        builtin, patterns, words = sections.get("builtin", []), sections.get("patterns", {}), sections.get("words", {})
        if not isinstance(builtin, list) or not isinstance(patterns, Mapping) or not isinstance(words, Mapping):
            raise OptionError("builtin must be a list of names, and [patterns] and [words] must be sections.")
        for name in builtin:
            check_choice("built-in feature", name, BUILT_IN)
        chosen = cls(
            builtin,
            {name: _pattern(name, pattern) for name, pattern in patterns.items()},
            {name: _word_list(name, listed, folder) for name, listed in words.items()},
        )
        if not chosen.names:
            raise OptionError("There are no features; add [patterns], [words] or builtin.")
        taken = set(_RESERVED)
        for name in chosen.names:
            if name in taken:
                raise OptionError(f"The feature name {name!r} is taken; choose another.")
            taken.add(name)
        return chosen

    @property
    def names(self) -> list[str]:
        return [*self.builtin, *self.patterns, *self.words]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def count(self, documents: Documents) -> Ints:
        """A row for each document: its number of words, then its count of each feature."""
        tokens = tokenize_batches([documents], _AS_WRITTEN)
        vocabulary = tokens.vocabulary
        folded, folded_ids = Vocabulary.build(forms.folded(vocabulary.strings, _FOLDED))

        def of_types(marked: Bools) -> Ints:
            return _by_document(tokens, np.flatnonzero(marked[tokens.ids]))

        columns = [of_types(vocabulary.has_letter | vocabulary.is_number)]
        for name in self.builtin:
            if name == "capitals":
                marked = vocabulary.series.str.contains(r"^[\p{Lu}\p{Lt}]")
            else:
                is_lone_capital = vocabulary.series.str.contains(r"^\p{Lu}$")
                marked = folded.series.is_in(BLOG_WORDS).gather(folded_ids) & ~is_lone_capital
            columns.append(of_types(marked.to_numpy()))
        if self.patterns:
            texts = documents.texts.to_series()
            texts = texts.str.normalize("NFC") if documents.texts.data.max(initial=0) > 0x7F else texts
            columns += [texts.str.count_matches(pattern).to_numpy() for pattern in self.patterns.values()]
        if self.words:
            ids = folded_ids[tokens.ids]
            columns += [_by_document(tokens, _starts(entries, tokens, ids, folded)) for entries in self.words.values()]
        return np.column_stack(columns).astype(np.int64)


def _pattern(name: str, pattern: Any) -> str:
    if not isinstance(pattern, str):
        raise OptionError(f"The pattern {name!r} must be a string.")
    if "\b" in pattern:
        raise OptionError(f"The pattern {name!r} holds a backspace where \\b was meant; put it in single quotes.")
    check_pattern(pattern)
    if pl.Series([""]).str.contains(pattern).item():
        raise OptionError(f"The pattern {name!r} matches empty text, and so everywhere; use + in place of *.")
    return unicodedata.normalize("NFC", pattern)


def _word_list(name: str, listed: Any, folder: Path | None) -> list[str]:
    if isinstance(listed, str | PathLike) and folder is not None:
        return read_word_list(folder / Path(listed).expanduser())
    if not isinstance(listed, list | tuple | set) or not all(isinstance(word, str) for word in listed):
        raise OptionError(f"The word list {name!r} must be a list of strings, or the name of a file.")
    return sorted(listed)


def _by_document(tokens: Tokens, positions: Ints) -> Ints:
    """How many of these ascending positions each document holds."""
    return np.diff(np.searchsorted(positions, tokens.documents))


def _starts(entries: list[str], tokens: Tokens, ids: Ids, vocabulary: Vocabulary) -> Ints:
    """The positions where any of these words or phrases starts."""
    listed = as_tokens(Corpus.from_texts(entries), settings=_FOLDED)
    wanted, lengths = vocabulary.ids_of(listed.vocabulary.strings)[listed.ids], np.diff(listed.documents)
    found = [np.empty(0, np.int64)]
    for length in np.unique(lengths[lengths > 0]).tolist():
        phrases = wanted[listed.documents[:-1][lengths == length, None] + np.arange(length)]
        starts = np.flatnonzero(np.isin(ids, phrases[:, 0]))
        if length > 1:
            starts = starts[starts + length <= tokens.documents[tokens.document_of(starts) + 1]]
            rows = ids[starts[:, None] + np.arange(length)]
            starts = starts[np.isin(rows.view(f"V{4 * length}"), phrases.view(f"V{4 * length}")).ravel()]
        found.append(starts)
    return np.unique(np.concatenate(found))


def features(source: Any, definitions: FeatureSource | None = None, *, by: str | None = None) -> pl.DataFrame:
    """Count named regular expressions and word lists: ``document``, any ``label``, ``words``, then each feature.

    Parameters
    ----------
    definitions
        A TOML file, or a dictionary, with any of ``builtin`` (a list of names), ``patterns`` (name to regular
        expression) and ``words`` (name to a list of words and phrases, or to a file). By default ``capitals``,
        the words that start with one, and ``blog_words``, informal ones such as "lol".
    by
        A metadata field, to get a row of sums for each of its values.

    Examples
    --------
    >>> features(["omg i met Ada Lovelace!!"]).row(0)
    ('1', 5, 2, 2)
    >>> features(["Thank you!! Bye!"], {"patterns": {"shouts": "!+"}, "words": {"polite": ["thank you"]}}).row(0)
    ('1', 3, 2, 1)
    """
    chosen = FeatureSet.of(definitions)
    names = ["words", *chosen.names]
    batches = list(thread_map(lambda batch: (batch.fields, chosen.count(batch)), as_corpus(source).batches()))
    meta = as_frame([fields for fields, _ in batches])
    counts = np.concatenate([np.empty((0, len(names)), np.int64), *(counts for _, counts in batches)])
    keys = [meta[name] for name in ("document", "label") if name in meta.columns]
    if by is not None:
        values, group_of = groups(meta, by)
        sums = np.zeros((len(values), len(names)), np.int64)
        np.add.at(sums, group_of, counts)
        keys, counts = [values.alias(free_name(values.name, names))], sums
    return pl.DataFrame([*keys, *(pl.Series(*column) for column in zip(names, counts.T, strict=True))])
