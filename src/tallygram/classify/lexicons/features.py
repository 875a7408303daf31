"""Named patterns, word lists and lexicons, and their counts in each document."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

import numpy as np
import polars as pl

from tallygram.classify.lexicons.categories import Categories
from tallygram.classify.lexicons.files import Matching, read_lexicon
from tallygram.core.arrays import Bools, Ints
from tallygram.core.errors import InputError, OptionError, check_choice, first_line
from tallygram.core.files import extension_of
from tallygram.core.patterns import check_pattern
from tallygram.core.running.threads import thread_map
from tallygram.metadata.fields import free_name, groups
from tallygram.metadata.row_labels import with_groups, with_rows
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents, as_frame
from tallygram.reading.files.decoding import read_text
from tallygram.reading.lists import read_word_list
from tallygram.tokens.lists.word_lists import WordList
from tallygram.tokens.rules.settings import WORD_RULES, TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokenizer import tokenize_batches

if TYPE_CHECKING:
    from tallygram.query.concordance import Concordance

BUILT_IN = ("capitals", "blog_words")
# "i", "u" and the like count only as small letters: "I" and the "U" of "U.S." are standard.
BLOG_WORDS = """
    afaik bday bff brb btw coz cuz dunno fav fave ftw fyi gimme gonna gotta gr8 haha hahaha hehe i idk im imho imo irl
    ive jk kinda l8r lemme lmao lmfao lol lolz luv ngl noob np nvm omfg omg pls plz ppl rofl roflmao smh sorta sry tbh
    tho thx ttyl u ur wanna wassup wtf wut xoxo ya yay yep yup
""".split()
_RESERVED = ("document", "label", "words")
_LEXICON_EXTENSIONS = {"dic", "dicx", "csv", "tsv", "tab", "txt", "xlsx", "xls", "ods", "parquet"}
_GROUP_BYTES = 1 << 25
_TODAYS_RULES = {name: getattr(TokenSettings(), name) for name in WORD_RULES}

FeatureSource = str | PathLike[str] | Mapping[str, Any]


@dataclass
class FeatureSet:
    """The contents of a feature file, checked, with its word lists read."""

    builtin: list[str] = field(default_factory=list)
    patterns: dict[str, str] = field(default_factory=dict)
    words: dict[str, list[str]] = field(default_factory=dict)
    matching: Matching = "lists"
    word_rules: dict[str, Any] = field(default_factory=_TODAYS_RULES.copy)
    """Token settings, which are saved so that a classifier goes on counting as it did."""

    @classmethod
    def of(cls, given: FeatureSource | None) -> FeatureSet:
        """From a lexicon, a TOML file or a dictionary like one; ``None`` and ``"builtin"`` are the built-in ones."""
        if given is None or given == "builtin":
            return cls(list(BUILT_IN))
        if isinstance(given, Mapping):
            return cls.parsed(given, Path())
        if extension_of(given) in _LEXICON_EXTENSIONS and not _is_toml(given):
            lists, matching = read_lexicon(given)
            words: dict[str, list[str]] = {}
            for name, entries in lists.items():
                words[free_name(name, [*_RESERVED, *words])] = entries
            return cls(words=words, matching=matching)
        try:
            return cls.parsed(tomllib.loads(read_text(given)), Path(given).expanduser().parent)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            cause = f"{given} is not valid TOML: {first_line(error)}"
            raise InputError(f"{cause}; put each pattern between straight single quotes.") from error
        except OptionError as error:
            raise InputError(f"In {given}: {error}") from error

    @classmethod
    def parsed(cls, sections: Mapping[str, Any], folder: Path | None) -> FeatureSet:
        """Word lists may name files in ``folder``. With none, the sections are what `to_json` gave."""
        sections = {str(name).lower(): content for name, content in sections.items()}
        matching, rules = "lists", _TODAYS_RULES
        if folder is None:
            matching, rules = sections.pop("matching"), sections.pop("word_rules")
            check_choice("way of matching", matching, get_args(Matching))
            TokenSettings.from_json(TokenSettings().to_json() | rules)  # Refuses a damaged rule.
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
            cast(Matching, matching),
            dict(rules),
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

    @cached_property
    def _categories(self) -> Categories:
        return Categories(self.words, self.matching, self._settings)

    @cached_property
    def _settings(self) -> TokenSettings:
        options = dict(self.word_rules)
        rules = {name: options.pop(name) for name in WORD_RULES}
        # Punctuation is kept, so that a list may hold ":)" or "c++".
        return TokenSettings(keep_case=True, punctuation=True, **rules).changed(**options)

    def count(self, *batches: Documents) -> Ints:
        """A row for each document: its number of words, then its count of each feature."""
        tokens = tokenize_batches(batches, self._settings)
        vocabulary = tokens.vocabulary

        def of_types(marked: Bools) -> Ints:
            return np.diff(np.searchsorted(np.flatnonzero(marked[tokens.ids]), tokens.documents))

        columns = [of_types(vocabulary.has_letter | vocabulary.is_number)]
        columns += [of_types(self._built_in(name, vocabulary)) for name in self.builtin]
        if self.patterns:
            columns.append(np.concatenate(list(thread_map(self._count_patterns, batches))))
        if self.words:
            columns.append(self._categories.count(tokens))
        return np.column_stack(columns).astype(np.int64, copy=False)

    def _built_in(self, name: str, vocabulary: Vocabulary) -> Bools:
        if name == "capitals":
            return vocabulary.series.str.contains(r"^[\p{Lu}\p{Lt}]").to_numpy()
        is_lone_capital = vocabulary.series.str.contains(r"^\p{Lu}$").to_numpy()
        is_listed = WordList(BLOG_WORDS, self._settings, literal=True).holds(vocabulary.strings)
        return np.asarray(is_listed & ~is_lone_capital)

    def uses(self, corpus: Corpus, name: str, window: int) -> Concordance:
        """A line for each use of a built-in feature or a list that `count` counts."""
        from tallygram.query.concordance import Concordance
        from tallygram.query.forms.text_forms import as_counted
        from tallygram.query.matches import Matches

        check_choice("list of words", name, [*self.builtin, *self.words])
        tokens = tokenize_batches(corpus.batches(), self._settings, keep_text=True)
        if name in self.words:
            starts, sizes = self._categories.places(tokens, list(self.words).index(name))
        else:
            starts = np.flatnonzero(self._built_in(name, tokens.vocabulary)[tokens.ids])
            sizes = np.ones_like(starts)
        return Concordance.of_matches(Matches(tokens, as_counted(tokens), starts, sizes), name, window)

    def _count_patterns(self, documents: Documents) -> Ints:
        texts = documents.texts.to_series()
        texts = texts.str.normalize("NFC") if documents.texts.data.max(initial=0) > 0x7F else texts
        return np.column_stack([texts.str.count_matches(pattern).to_numpy() for pattern in self.patterns.values()])


def _is_toml(path: str | PathLike[str]) -> bool:
    """Some editors add ".txt" to whatever they save."""
    return extension_of(path) == "txt" and bool(
        re.search(r"(?im)^\s*(?:\[(?:patterns|words)]|builtin *=)", read_text(path))
    )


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


def feature_table(corpus: Corpus, chosen: FeatureSet, by: str | None, *, rates: bool) -> pl.DataFrame:
    names = ["words", *chosen.names]
    fields: list[pl.DataFrame | range] = []
    parts = [np.empty((0, len(names)), np.int64)]
    for group in _grouped(corpus.batches()):
        fields += [batch.fields for batch in group]
        parts.append(chosen.count(*group))
    meta, counts = as_frame(fields), np.concatenate(parts)
    if by is not None:
        values, group_of = groups(meta, by)
        sums = np.zeros((len(values), len(names)), np.int64)
        np.add.at(sums, group_of, counts)
        counts = sums
    words, *columns = (pl.Series(*column) for column in zip(names, counts.T, strict=True))
    if rates:
        total = words.replace(0, None)
        columns = [(100 * column / total).alias(column.name) for column in columns]
    if by is not None:
        return with_groups(pl.DataFrame([words, *columns]), values)
    keys = [meta[name] for name in ("document", "label") if name in meta.columns]
    return with_rows(pl.DataFrame([*keys, words, *columns]))


def _grouped(batches: Iterable[Documents]) -> Iterator[list[Documents]]:
    """Each group's vocabulary is matched against the lists anew, so groups are large."""
    group: list[Documents] = []
    size = 0
    for batch in batches:
        group.append(batch)
        if (size := size + len(batch.texts.data)) >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
