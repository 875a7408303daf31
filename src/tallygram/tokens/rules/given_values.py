"""Stop words and phrases as users give them (a code, a file, a table or a list), made into the words themselves."""

from os import PathLike
from pathlib import Path
from typing import Any

from tallygram.core.errors import OptionError, listing
from tallygram.core.languages import parse_code
from tallygram.core.options import texts_of
from tallygram.reading.lists import read_word_list
from tallygram.tokens.rules.languages import stop_list, stop_list_codes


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
    return () if given is None or given is False else tuple(sorted(set(texts_of("stopwords", given))))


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
    return () if given is None else texts_of("phrases", given)
