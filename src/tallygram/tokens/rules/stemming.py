"""Snowball stems. Its releases stem some words differently, so whatever holds stems records the version."""

from typing import Any

from tallygram.core.errors import OptionError, StorageError
from tallygram.core.languages import parse_code
from tallygram.core.options import spell
from tallygram.core.progress import notice

UNRECORDED = ""
"""The version of stems in a file that does not say which release made them. It agrees with every release."""
_SNOWBALL_CODES = {"": "en", "nb": "no", "nn": "no"}


def installed_version() -> str:
    """Without the last number, which changes no algorithm."""
    import Stemmer

    return ".".join(Stemmer.version().split(".")[:2])


def has_stemmer(code: str) -> bool:
    parts = parse_code(code)
    return parts is not None and _stemmer(parts.language) is not None


def stems_of(words: list[str], language: str, version: str | None) -> list[str]:
    """In English unless a language is named. Refuses to mix the stems of two versions."""
    if mismatch := _mismatch(version):
        raise StorageError(f"{mismatch}.")
    if (stemmer := _stemmer(language)) is None:
        raise OptionError(f"There is no stemmer for the language {language!r}; leave out {spell('stem', True)}.")
    return [stem or word for stem, word in zip(stemmer.stemWords(words), words, strict=True)]


def notice_other_version(version: str | None) -> None:
    """On opening a file. Its counts hold, so only stemming more text is refused."""
    if mismatch := _mismatch(version):
        notice(f"{mismatch}.")


def _mismatch(version: str | None) -> str | None:
    if not version or version == installed_version():
        return None
    return (
        f"These stems were made by PyStemmer {version}, but this computer has {installed_version()}, so new text and "
        f"queries would not match them; install pystemmer=={version}.*, or make them again with {spell('stem', True)}"
    )


def _stemmer(language: str) -> Any:
    import Stemmer

    try:
        return Stemmer.Stemmer(_SNOWBALL_CODES.get(language, language), 0)
    except KeyError:
        return None
