"""The rules of `filter`, as users give them. Nothing heavy is imported here."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypedDict, Union

from tallygram.core.options import Option, Takes
from tallygram.core.running.budget import ResourceOptions
from tallygram.reading.options import ReadingOptions

if TYPE_CHECKING:
    from tallygram.labelling.model import LabelModel
    from tallygram.models.lm import LanguageModel

USUAL_THRESHOLD = 0.8

_Names: TypeAlias = str | int | Iterable[Any] | None
_Labeller: TypeAlias = Union[str, os.PathLike[str], "LabelModel", None]


class RuleOptions(TypedDict, total=False):
    min_characters: Annotated[int | None, Option("Keep texts of at least this many characters.", least=0)]
    max_characters: Annotated[int | None, Option("Keep texts of at most this many characters.", least=0)]
    min_words: Annotated[int | None, Option("Keep texts of at least this many words.", least=0)]
    max_words: Annotated[int | None, Option("Keep texts of at most this many words.", least=0)]
    language: Annotated[
        _Names, Option("Keep these languages: codes or English names.", Takes.NAMES, flags=("--language", "--keep"))
    ]
    min_confidence: Annotated[
        float | None, Option("Below this, from 0 to 1, the language counts as und.", Takes.SHARE, least=0, most=1)
    ]
    languages: Annotated[_Names, Option("Take every text to be in one of these languages.", Takes.NAMES)]
    identifier: Annotated[_Labeller, Option("A language identifier of your own.", Takes.FILE)]
    lm: Annotated[
        Union[str, os.PathLike[str], "LanguageModel", None],
        Option("The language model that gives perplexity.", Takes.FILE),
    ]
    min_perplexity: Annotated[float | None, Option("Keep texts of at least this perplexity.", least=0)]
    max_perplexity: Annotated[float | None, Option("Keep texts of at most this perplexity.", least=0)]
    classifier: Annotated[_Labeller, Option("The classifier that gives labels.", Takes.FILE)]
    label: Annotated[_Names, Option("Keep the texts that get these labels.", Takes.NAMES)]
    drop_label: Annotated[_Names, Option("Drop the texts that get these labels.", Takes.NAMES)]
    label_confidence: Annotated[
        float | None, Option("Below this, from 0 to 1, a text has no label.", Takes.SHARE, least=0, most=1)
    ]
    dedupe: Annotated[bool, Option("Keep only the first of texts that are the same, or nearly so.")]
    threshold: Annotated[
        float | None,
        Option(
            f"The similarity from which texts are duplicates. Default: {USUAL_THRESHOLD}.",
            Takes.SHARE,
            least=0.01,
            most=1,
        ),
    ]
    scores: Annotated[bool, Option("Add to each record its words, language and what else the rules measured.")]


class FilterOptions(RuleOptions, ReadingOptions, ResourceOptions, total=False):
    """The rules, how to read the source, and what the job may use."""
