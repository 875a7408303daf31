"""Settling the values of token options, as users give them, into plain ones that a file can hold."""

import re
from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tallygram.core.errors import OptionError, listing
from tallygram.core.languages import parse_code
from tallygram.core.options import spell
from tallygram.reading.lists import read_word_list
from tallygram.tokens.rules.languages import stop_list, stop_list_codes


def plain_value(name: str, value: Any, default: Any) -> Any:
    """The value in the type of its default, for which ``None`` stands too."""
    if value is None:
        return default
    if isinstance(default, bool):
        if isinstance(value, Integral | np.bool_) and value in (0, 1):
            return bool(value)
        raise OptionError(f"{spell(name)} must be True or False, not {value!r}.")
    if isinstance(default, int):
        if isinstance(value, Integral) and not isinstance(value, bool):
            return int(value)
        raise OptionError(f"{spell(name)} must be a whole number, not {value!r}.")
    if isinstance(default, tuple):
        return tuple(_entries(name, entries) for entries in value) if name == "phrases" else _entries(name, value)
    if isinstance(value, re.Pattern) and value.flags == re.UNICODE:
        value = value.pattern
    return _entries(name, [value])[0]


def _entries(name: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise OptionError(f"{spell(name)} cannot be {given!r}; give a list of words.")
    entries = tuple(given)
    try:
        "".join(entries).encode()
    except (TypeError, UnicodeError):
        odd = next((repr(entry) for entry in entries if not isinstance(entry, str)), "a broken character")
        raise OptionError(f"{spell(name)} takes text, not {odd}.") from None
    return tuple(map(str, entries))


def built_in_list(given: Any) -> str | None:
    """The built-in stop list that a value names. A file that is merely called like a code, as ``fin``, is that file."""
    if not isinstance(given, str):
        return None
    if given.lower() in stop_list_codes():
        return given.lower()
    code = None if Path(given).is_file() else parse_code(given)
    return code.language if code and code.language in stop_list_codes() else None


def stop_words_of(given: Any) -> tuple[str, ...]:
    """From a language code, a file or the words."""
    if code := built_in_list(given):
        given = stop_list(code)
    elif isinstance(given, str | PathLike):
        if not Path(given).expanduser().exists():
            raise OptionError(
                f"There is no stop list {str(given)!r}; give a file, or one of {listing(stop_list_codes())}."
            )
        given = read_word_list(given)
    return () if given is None or given is False else tuple(sorted(set(_entries("stopwords", given))))


def phrases_of(given: Any) -> tuple[str, ...]:
    """From a table with the column ``ngram``, a file, one phrase or several."""
    if isinstance(given, str) and " " in given and not Path(given).expanduser().is_file():
        given = [given]
    elif isinstance(given, str | PathLike):
        given = read_word_list(given, phrases=True)
    elif hasattr(given, "columns"):
        if "ngram" not in given.columns:
            raise OptionError("A table of phrases needs the column ngram; give one from collocations, or a list.")
        given = given["ngram"]
    return () if given is None else _entries("phrases", given)
