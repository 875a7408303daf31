"""The options of training. Nothing heavy is imported here."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from tallygram.core.files import PathLike
from tallygram.core.options import Option, Takes
from tallygram.counts.orders import Orders, parse_orders
from tallygram.sources.options import SourceOptions

Method: TypeAlias = Literal["auto", "linear", "style", "bayes"]


def parse_model_orders(text: str) -> tuple[int, int] | None:
    return None if text.strip() == "0" else parse_orders(text)


class LearningOptions(TypedDict, total=False):
    method: Annotated[Method, Option("How to learn; by default cross-validation chooses linear or style.")]
    n: Annotated[
        Orders | None,
        Option(
            "The n-gram order, or a range such as 1-2; 0 for the features alone.",
            Takes.ORDERS,
            parse=parse_model_orders,
        ),
    ]
    features: Annotated[
        PathLike | Mapping[str, Any] | None, Option("Add pattern features.", Takes.FILE, metavar="FILE|builtin")
    ]
    min_count: Annotated[int, Option("Leave out n-grams that occur less often.", Takes.COUNT, least=1)]
    smoothing: Annotated[float | None, Option("Use naive Bayes, and add this to every count.", metavar="A")]


class LetterOptions(TypedDict, total=False):
    """Those of the models that count letters."""

    order: Annotated[int, Option("The length of the character n-grams.")]
    triples: Annotated[int, Option("Vote: how many each label keeps (300).")]
    default: Annotated[str | int | None, Option("Vote: who wins a draw, in place of und.", metavar="LABEL")]
    unseen: Annotated[Literal["add-one", "skip"], Option("Cross-entropy: the rule for unseen letters.")]


class TrainingOptions(SourceOptions, LearningOptions, LetterOptions, total=False):
    """What the ``train`` of one model or another takes."""
