"""How text becomes tokens. Indexes and models store these, so that new text is treated alike."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from tallygram.core.errors import OptionError, check_at_least, check_choice, listing
from tallygram.reading.lists import read_word_list
from tallygram.reading.patterns import check_pattern
from tallygram.tokens.languages import stop_lists

MOST_PADDING = 100


@dataclass(frozen=True)
class TokenSettings:
    """`TokenOptions`, checked, and with their defaults."""

    unit: str = "word"
    language: str | None = None
    keep_case: bool = False
    punctuation: bool = False
    stopwords: tuple[str, ...] = ()
    stem: bool = False
    gaps: bool = True
    pattern: str | None = None
    pretokenized: bool = False
    letters_only: bool = False
    split_clitics: bool = False
    numbers: bool = True
    min_word_count: int = 1
    sentence_pattern: str | None = None
    pad: int = 0
    within_words: bool = False
    spaces: bool = True

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, ("word", "char"))
        check_at_least("min_word_count", self.min_word_count, 1)
        if not 0 <= self.pad <= MOST_PADDING:
            raise OptionError(f"pad must be from 0 to {MOST_PADDING}, not {self.pad}.")
        if self.language is not None and not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", self.language):
            raise OptionError(f"{self.language!r} is not a language code; give one such as en, fr or tr.")
        if self.unit == "word" and (self.pad or self.within_words or not self.spaces):
            raise OptionError("Padding, counting within words and dropping spaces need the unit char.")
        if self.pretokenized and (self.pattern or self.sentence_pattern or self.letters_only or self.split_clitics):
            raise OptionError("Pretokenized text is not cut again; leave out the patterns and word rules.")
        if self.pattern is not None and self.letters_only:
            raise OptionError("A pattern replaces the letters-only rule; give one of the two.")
        for pattern in (self.pattern, self.sentence_pattern):
            if pattern is not None:
                check_pattern(pattern)

    @property
    def primary_language(self) -> str:
        """``pt`` for ``pt-BR``; empty if no language was given."""
        return re.split("[-_]", self.language or "")[0].lower()

    @property
    def separator(self) -> str:
        """What stands between the tokens of a written n-gram."""
        return " " if self.unit == "word" else ""

    def changed(self, **options: Any) -> TokenSettings:
        """These settings with some replaced. ``stopwords`` may be a language code, a file or the words."""
        if not options:
            return self
        for name in options:
            check_choice("token option", name, _NAMES)
        if "stopwords" in options:
            given = options["stopwords"]
            if isinstance(given, str) and given.lower() in stop_lists() and not options.get("language"):
                # A built-in list assumes its language's elision and case rules.
                options["language"] = self.language or given.lower()
            options["stopwords"] = _stop_words(given)
        return replace(self, **options)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> TokenSettings:
        """Raises `TypeError` or `ValueError` for anything but what `to_json` gave."""
        values = {**stored, "stopwords": tuple(stored["stopwords"])}
        for field in fields(cls):
            if type(values[field.name]) not in ((str, type(None)) if field.default is None else (type(field.default),)):
                raise TypeError(f"{field.name} is ill-typed")
        # Fails unless all the text is valid.
        "".join([*values["stopwords"], *(value for value in values.values() if isinstance(value, str))]).encode()
        return cls(**values)


_NAMES = [field.name for field in fields(TokenSettings)]


def _stop_words(given: str | PathLike[str] | Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(given, str) and given.lower() in stop_lists():
        given = stop_lists()[given.lower()]
    elif isinstance(given, str | PathLike):
        if not Path(given).expanduser().exists():
            raise OptionError(f"There is no stop list {str(given)!r}; give a file, or one of {listing(stop_lists())}.")
        given = read_word_list(given)
    return tuple(sorted(set(given or ())))
