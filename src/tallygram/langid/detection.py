"""`detect_language` and `detect_languages`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Unpack

from tallygram.labelling.labels import Candidates
from tallygram.labelling.model import LabelModel
from tallygram.langid.identifier import Detection, LanguageIdentifier
from tallygram.langid.options import AnswerOptions, DetectionOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.sources.options import Source


def detect_language(text: str, *, languages: Candidates = None) -> Detection:
    """The language of one string, which is never taken for a file name.

    Text with no letters, or in a language that the model does not know, is ``und``. Mixed text gets its
    largest language, at a confidence no higher than that language's share.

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
    source: Source, *, model: LabelModel | None = None, **options: Unpack[DetectionOptions]
) -> pl.DataFrame:
    """The language of each document of anything that `tallygram.read` takes.

    Parameters
    ----------
    model
        A model of your own, in place of the built-in one.
    options
        Those of `tallygram.read`, and ``languages``, ``min_confidence``, ``candidates``, ``spans``, ``shares`` and
        ``names``, as for ``tallygram lang detect``.

    Returns
    -------
    DataFrame
        Columns ``document``, ``language``, ``confidence``, ``row``, in input order. A null text gives nulls.

    Examples
    --------
    >>> detect_languages(["Wo ist der Bahnhof?", "12345", None])["language"].to_list()
    ['de', 'und', None]
    """
    import polars as pl

    return pl.concat(detection_parts(source, model or LanguageIdentifier.built_in(), **options))


def detection_parts(source: Source, model: LabelModel, **options: Unpack[DetectionOptions]) -> Iterator[pl.DataFrame]:
    """The table of `detect_languages` in parts, at least one, in bounded memory."""
    from tallygram.langid.answer_tables import AnswerTables
    from tallygram.sources.opening import read

    # An identifier knows no sentences, so it is spared the judging of line breaks.
    reading: dict[str, Any] = {"line_breaks": "end"} if isinstance(model, LanguageIdentifier) else {}
    reading |= options
    answers = {name: reading.pop(name) for name in AnswerOptions.__annotations__ if name in reading}
    return AnswerTables(model, **answers).of(read(source, **reading))
