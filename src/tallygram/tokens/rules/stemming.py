"""Snowball stems. Its releases stem some words differently, so whatever holds stems records the version.

PyStemmer makes them, in C. Where it cannot be installed, snowballstemmer runs the same algorithms in Python.
"""

from importlib.util import find_spec
from typing import Any

from tallygram.core.errors import OptionError, StorageError
from tallygram.core.languages import parse_code
from tallygram.core.options import spell
from tallygram.core.progress import notice

UNRECORDED = ""
"""The version of stems in a file that does not say which release made them. It agrees with every release."""
_ALGORITHMS = {
    "": "english", "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "lt": "lithuanian", "nb": "norwegian", "ne": "nepali", "nl": "dutch",
    "nn": "norwegian", "no": "norwegian", "pl": "polish", "pt": "portuguese", "ro": "romanian", "ru": "russian",
    "sr": "serbian", "st": "sesotho", "sv": "swedish", "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip


def installed_version() -> str:
    """Without the last number, which changes no algorithm."""
    if find_spec("Stemmer"):
        from Stemmer import version

        release = version()
    else:
        from importlib import metadata

        release = metadata.version("snowballstemmer")
    return ".".join(release.split(".")[:2])


def has_stemmer(code: str) -> bool:
    parts = parse_code(code)
    return parts is not None and parts.language in _ALGORITHMS


def stems_of(words: list[str], language: str, version: str | None) -> list[str]:
    """In English unless a language is named. Refuses to mix the stems of two versions."""
    if mismatch := _mismatch(version):
        raise StorageError(f"{mismatch}.")
    if language not in _ALGORITHMS:
        raise OptionError(f"There is no stemmer for the language {language!r}; leave out {spell('stem', True)}.")
    stems = _stemmer(_ALGORITHMS[language]).stemWords(words)
    return [stem or word for stem, word in zip(stems, words, strict=True)]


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


def _stemmer(algorithm: str) -> Any:
    if find_spec("Stemmer"):
        import Stemmer

        # No cache, since each word is stemmed only once.
        return Stemmer.Stemmer(algorithm, 0)
    import snowballstemmer

    return snowballstemmer.stemmer(algorithm)
