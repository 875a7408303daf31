"""The options that several analyses have."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from tallygram.core.errors import OptionError
from tallygram.core.options import Option, Takes
from tallygram.counts.orders import Orders, parse_orders


def parse_window(text: str) -> int | tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?:,(\d{1,9}))?", text.replace(" ", ""))
    if not match:
        raise OptionError(f"{text!r} is not a window; give a number such as 5, or left and right such as 0,3.")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


GROUPING = Option("A metadata field to group by, such as source or date:decade.", Takes.FIELD, "Group by")
_SYNTAX_NAMES = {"wildcard": "Words, * and ?", "cql": "CQL", "regex": "Regular expression", "exact": "Exact tokens"}
SCHEME_NAMES = {
    "textbook": "Share of the text",
    "quanteda": "Counts, as in quanteda",
    "sklearn": "Counts, as in scikit-learn",
    "sklearn-sublinear": "Damped counts",
    "bm25": "BM25, as in search engines",
}

By = Annotated[str | None, GROUPING]
N = Annotated[Orders, Option("The n-gram order, or a range such as 1-3.", Takes.ORDERS, "Length", parse=parse_orders)]
MinCount = Annotated[int, Option("Leave out what occurs less often.", Takes.COUNT, "Least count", least=1)]
HIDING = Option("Leave out rows that hold this language's function words.", Takes.LANGUAGE, "Function words")
Hide = Annotated[str | None, HIDING]
Top = Annotated[int | None, Option("Keep only the first rows.", least=0)]
Syntax = Annotated[
    Literal["wildcard", "cql", "regex", "exact"], Option("How to read a query.", label="As", names=_SYNTAX_NAMES)
]
Query = Annotated[
    str, Option("Words, with * ? (a|b) ... {lemma} or _TAG; or CQL.", Takes.QUERY, "Search for", positional=True)
]
Near = Annotated[str | None, Option("Keep the matches that stand near this query.", Takes.QUERY, "Near")]
NotNear = Annotated[str | None, Option("Leave out the matches that stand near this query.", Takes.QUERY, "Not near")]
Span = Annotated[
    int | tuple[int, int], Option("How many tokens away is near.", Takes.WINDOW, "Within", parse=parse_window)
]
SPAN = 5
Show = Annotated[str | None, Option("Spell matches on this layer, such as lemma or pos.", Takes.LAYER, "Spelled by")]
WORDS = Option("A word, phrase or wildcard.", Takes.QUERY, "Words", flags=("--word", "-w"), repeated=True)
Words = Annotated[str | Iterable[str], WORDS]
Scheme = Literal["textbook", "quanteda", "sklearn", "sklearn-sublinear", "bm25"]
