"""The rules of `filter`, as users give them. Nothing heavy is imported here."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypedDict, Union

from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes
from tallygram.core.running.budget import ResourceOptions
from tallygram.counts.orders import HIGHEST_ORDER
from tallygram.reading.options import ReadingOptions
from tallygram.sources.options import Source

if TYPE_CHECKING:
    from tallygram.labelling.model import LabelModel
    from tallygram.models.lm import LanguageModel

USUAL_THRESHOLD = 0.8
USUAL_RUN = 13
USUAL_LINE_RECORDS = 10

_Names: TypeAlias = str | int | Iterable[Any] | None
_Labeller: TypeAlias = Union[str, os.PathLike[str], "LabelModel", None]


class RuleOptions(TypedDict, total=False):
    strip_repeated_lines: Annotated[bool, Option("Take out lines that many records hold, such as banners and menus.")]
    line_records: Annotated[
        int | None,
        Option(f"How many are many. Default: {USUAL_LINE_RECORDS}, or half of a few.", Takes.COUNT, least=2),
    ]
    min_characters: Annotated[int | None, Option("Keep texts of at least this many characters.", least=0)]
    max_characters: Annotated[int | None, Option("Keep texts of at most this many characters.", least=0)]
    min_words: Annotated[int | None, Option("Keep texts of at least this many words.", least=0)]
    max_words: Annotated[int | None, Option("Keep texts of at most this many words.", least=0)]
    drop_repetitive: Annotated[bool, Option("Drop texts that repeat themselves, by Gopher's rules.")]
    against: Annotated[
        Source | None,
        Option("Drop what overlaps with this, such as a test set.", Takes.INPUT, parse=input_paths, repeated=True),
    ]
    n: Annotated[
        int | None,
        Option(f"How many shared words in a row overlap. Default: {USUAL_RUN}.", least=1, most=HIGHEST_ORDER),
    ]
    max_overlap: Annotated[
        float | None,
        Option(
            "Keep texts with up to this share of their words in such runs. Default: 0.", Takes.SHARE, least=0, most=1
        ),
    ]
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
