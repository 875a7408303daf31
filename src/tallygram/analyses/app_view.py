"""What a declaration tells the app beyond its options and columns: where its view stands, and what its cells open."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import polars as pl

    from tallygram.core.arrays import Bools

Row = Mapping[str, Any]
Given = Mapping[str, Any]
"""The arguments of the call that made a table."""
Picker = Callable[["pl.Series"], "Bools"]
"""Marks some of the values of the field ``by``."""


class Link(NamedTuple):
    """Another view of the same documents, or of some groups of them."""

    command: str
    arguments: Mapping[str, Any] = {}
    among: Picker | None = None
    keeps: tuple[str, ...] = ()
    """The settings that stay as they are."""


def lines(query: str, among: Picker | None = None, syntax: str = "exact", **arguments: Any) -> Link:
    """A concordance. A count that opens one must be its number of lines."""
    return Link("kwic", {"query": query, "syntax": syntax, **arguments}, among)


def passage(row: int, start: int | None = None, end: int | None = None) -> Link:
    """A document, by its place among those analysed, with these characters marked."""
    return Link("document", {"row": row, "start": start, "end": end})


@lru_cache(maxsize=256, typed=True)
def group(value: Hashable) -> Picker:
    """The group that has this value, or this name. The app works each picker out only once."""

    def pick(values: "pl.Series") -> "Bools":
        import polars as pl

        from tallygram.metadata.fields import group_names

        if isinstance(value, str) and (values.dtype != pl.String or value not in values):
            values = pl.Series(group_names(values), dtype=pl.String)
        return values.eq_missing(value).to_numpy()

    return pick


def names_open(row: Row, column: str, given: Given) -> Link | None:
    """An n-gram opens its lines, and the name of a document or a group opens its documents."""
    if column == "ngram":
        return lines(row[column])
    if column in {"document", given.get("by")}:
        return Link("documents", among=group(row[column]))
    return None


@dataclass(frozen=True, kw_only=True)
class View:
    address: str | None = None
    """In place of the command's name."""
    beside: str | None = None
    """The command in whose entry of the menu this is a tab."""
    variants: Mapping[str, Given] = field(default_factory=dict)
    """Further tabs, each with its arguments."""
    starts: Given = field(default_factory=dict)
    """The settings to start from, where they are not the function's defaults."""
    grouping: Literal["texts", "sides", "time"] | None = None
    """What the field ``by`` should give, if the app is to choose one."""
    applies: Mapping[str, Callable[[Given], object]] = field(default_factory=dict)
    """For each option that is not always of use: whether it is, given the others."""
    filters_as: str | None = None
    """The option that takes the app's filters, in place of ``where``."""
    prompt: str = ""
    """What to say while a needed option is missing."""
    opens: Callable[[Row, str, Given], Link | None] = names_open
    """What a cell opens. It is never asked about an empty cell or a count of zero."""
    sides: Callable[[Given], Mapping[str, str | None]] = lambda given: {}
    """The names of the groups compared. That of ``target`` replaces "the target" in headings, and is exported."""
    unshown: tuple[str, ...] = ()
    """The columns that only exports have."""
    bars: str | None = None
    """The column whose cells get bars, which make a chart of the ranking needless."""
    sorts: Mapping[str, str] = field(default_factory=dict)
    """The values of its own option ``sort``, by the column that each puts in order; ``-count`` is descending."""
    charted_rows: int = 0
    """If the chart needs the whole table: the most rows for which it is drawn."""
    needs_tags: bool = False
    """Whether the menu has it only for tagged text."""
    most_texts: int | None = None
    """For work that grows faster than the number of documents or groups."""
