"""`detect_language` and `detect_languages`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

from tallygram.core.threads import thread_map
from tallygram.langid.identifier import Detection, LanguageIdentifier, Languages

if TYPE_CHECKING:
    import polars as pl

    from tallygram.reading.documents import Documents


class Detector(Protocol):
    def detect_batch(self, documents: Documents, languages: Any = None) -> pl.DataFrame: ...


def detect_language(text: str, *, languages: Languages = None) -> Detection:
    """The language of one string, which is never taken for a file name.

    Text with no letters, or in a language that the model does not know, is ``und``.

    Parameters
    ----------
    languages
        Choose only among these codes or English names.

    Examples
    --------
    >>> found = detect_language("Waar is het station?")
    >>> found.language, found.name
    ('nl', 'Dutch')
    """
    return LanguageIdentifier.built_in().detect(text, languages)


def detect_languages(
    source: Any, *, languages: Languages = None, model: Detector | None = None, **options: Any
) -> pl.DataFrame:
    """The language of each document of anything that `tallygram.read` takes, with its ``options``.

    Parameters
    ----------
    languages
        Choose only among these codes or English names.
    model
        A model of your own, in place of the built-in one.

    Returns
    -------
    DataFrame
        Columns ``document``, ``language``, ``confidence``, in input order. A null text gives nulls.

    Examples
    --------
    >>> detect_languages(["Wo ist der Bahnhof?", "12345", None])["language"].to_list()
    ['de', 'und', None]
    """
    import polars as pl

    from tallygram.reading.corpus import read

    batches = read(source, **options).batches()
    return pl.concat([table for _, table in detections(batches, model or LanguageIdentifier.built_in(), languages)])


def detections(
    batches: Iterable[Documents], model: Detector, languages: Languages
) -> Iterator[tuple[Documents, pl.DataFrame]]:
    """Each batch with its table, in order and in bounded memory. There is at least one, though it may be empty."""
    from tallygram.reading.documents import Documents

    wanted = languages if languages is None or isinstance(languages, str) else list(languages)

    def detect(documents: Documents) -> tuple[Documents, pl.DataFrame]:
        return documents, model.detect_batch(documents, wanted).insert_column(0, documents.meta["document"])

    is_empty = True
    for result in thread_map(detect, batches):
        is_empty = False
        yield result
    if is_empty:
        yield detect(Documents.concat([]))
