"""The options of `detect_languages` and `lang detect`. Nothing heavy is imported here."""

from collections.abc import Iterable
from typing import Annotated, Any, TypedDict

from tallygram.core.options import Option, Takes
from tallygram.reading.options import ReadingOptions


class AnswerOptions(TypedDict, total=False):
    languages: Annotated[
        str | Iterable[Any] | None, Option("Choose only among these codes or English names.", Takes.NAMES)
    ]
    min_confidence: Annotated[float, Option("Answer und below this, from 0 to 1.", Takes.SHARE)]
    candidates: Annotated[int | None, Option("Rank this many for each document.", least=1)]
    spans: Annotated[bool, Option("Give a row for each stretch of one language.")]
    shares: Annotated[bool, Option("Give a row for each language of a document, with its share.")]
    names: Annotated[bool, Option("Add each language's English name.")]


class DetectionOptions(AnswerOptions, ReadingOptions, total=False):
    """How to read a source, and what to answer."""
