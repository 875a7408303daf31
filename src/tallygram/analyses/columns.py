"""Declaring the columns of a table: their plain names, their kinds, and what their cells open in the app."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import polars as pl

    from tallygram.core.arrays import Bools

Row = Mapping[str, Any]
Given = Mapping[str, Any]
"""The arguments of the call that made a table, with the defaults filled in."""
Picker = Callable[["pl.Series"], "Bools"]
"""Given the values of the field ``by``, marks the groups that a link keeps."""


class Numbered(NamedTuple):
    """Picks documents by their places among those analysed, since their names may repeat."""

    rows: tuple[int, ...]


class Link(NamedTuple):
    """The view of another command, with these arguments, on the same documents."""

    command: str
    arguments: Mapping[str, Any] = {}
    among: Picker | Numbered | None = None
    """Narrows the documents to some of the groups, or of themselves."""
    keeps: tuple[str, ...] = ()
    """The options that keep their present values."""


class TableCell(NamedTuple):
    """What a column is told when it is asked what one of its cells opens."""

    row: Row
    column: str
    given: Given
    group_column: str | None
    row_column: str | None = None
    """The column that numbers the documents, if the groups are those."""

    @property
    def value(self) -> Any:
        return self.row[self.column]

    @property
    def among(self) -> Picker | Numbered | None:
        """The row's group, if the table has a column of groups."""
        if self.group_column is None:
            return None
        return Numbered((self.row[self.row_column],)) if self.row_column else group(self.row[self.group_column])


Opener = Callable[[TableCell], Link | None]


class Column(NamedTuple):
    label: str
    """Its heading in the app and the report."""
    meaning: str = ""
    kind: Literal["value", "share", "name", "group", "detail"] = "value"
    """A ``value`` is a number or some words, and a ``share`` is shown as a percentage. A ``name``, of a document or
    from the metadata, is shown as it was written; a ``group`` is the name of the group that the row describes.
    A ``detail``, such as an offset, is only exported."""
    opens: Opener | None = None
    """It is not asked about an empty value or a count of zero."""

    def opening(self, opens: Opener | None) -> "Column":
        return self._replace(opens=opens)


Columns = Mapping[str, Column]


def lines(query: str, among: Picker | Numbered | None = None, syntax: str = "exact", **arguments: Any) -> Link:
    """A concordance. A count that opens one must be its number of lines."""
    return Link("kwic", {"query": query, "syntax": syntax, **arguments}, among)


def documents_holding(ngram: str, among: Picker | Numbered | None = None) -> Link:
    """A row for each document that has the n-gram, with a count that opens its lines there."""
    return Link("matches", {"query": ngram, "syntax": "exact", "by": "document"}, among)


def passage(row: int, start: int | None = None, end: int | None = None) -> Link:
    """A document, by its place among those analysed, with these characters marked."""
    return Link("document", {"row": row, "start": start, "end": end})


# The app remembers the filter that it found for each picker, so equal values must give the same function.
@lru_cache(maxsize=256, typed=True)
def group(value: Hashable) -> Picker:
    """Picks the group that has this value, or whose value is written in this way."""

    def pick(values: "pl.Series") -> "Bools":
        import polars as pl

        from tallygram.metadata.fields import group_names

        if isinstance(value, str) and (values.dtype != pl.String or value not in values):
            values = pl.Series(group_names(values), dtype=pl.String)
        return values.eq_missing(value).to_numpy()

    return pick


@lru_cache(maxsize=256)
def nth(place: int) -> Picker:
    """Picks a group by its place, where a table may have renamed it."""

    def pick(values: "pl.Series") -> "Bools":
        import numpy as np

        return np.equal(np.arange(len(values)), place)

    return pick


def ngram_lines(cell: TableCell) -> Link:
    """Opens the concordance of the row's ``ngram``, within the row's group."""
    return lines(cell.row["ngram"], cell.among)


def row_passage(cell: TableCell) -> Link:
    """Opens the document that the column ``row`` numbers, with any ``start`` and ``end`` marked."""
    return passage(cell.row["row"], cell.row.get("start"), cell.row.get("end"))


def pair_passage(cell: TableCell) -> Link:
    """The same for the document ``a`` or ``b`` of a pair, whose columns are ``a_row``, ``a_start`` and so on."""
    row, side = cell.row, cell.column
    return passage(row[f"{side}_row"], row.get(f"{side}_start"), row.get(f"{side}_end"))


def side_by_side(cell: TableCell) -> Link | None:
    """Opens both documents of a pair, with their differences marked."""
    if cell.row.get("a_row") is None or cell.row.get("b_row") is None:
        return None
    places = {f"other_{end}": cell.row.get(f"b_{end}") for end in ("row", "start", "end")}
    return Link("document", {**pair_passage(cell._replace(column="a")).arguments, **places})


def named_documents(cell: TableCell) -> Link:
    """Opens the list of the documents in the group that the cell names, or the document itself."""
    if cell.row_column:
        return passage(cell.row[cell.row_column])
    return Link("documents", among=group(cell.value))


NGRAM = Column("Words", "The word, or the run of words.", opens=ngram_lines)
ORDER = Column("Length", "Its number of tokens, where there are several orders.")
COUNT = Column("Count", "How often it occurs.")
DOCUMENT = Column("Document", "The document's name, or the group's.", "group", named_documents)
DOCUMENTS = Column("Documents", "How many documents hold it.")
ROW = Column("Row", "The document's place in the input, from 0.", "detail")
PAIR_ROWS = {
    "a_row": Column("Row", "The first document's place in the input, from 0.", "detail"),
    "b_row": Column("Other row", "The other's.", "detail"),
}
TOKENS = Column("Words in all", "How many tokens the text has.")
TYPES = Column("Different words", "How many distinct tokens it has.")
CONCORDANCE = {
    "document": DOCUMENT._replace(kind="name", opens=row_passage),
    "start": Column("Start", "Where the match starts in its document, in characters.", "detail"),
    "end": Column("End", "Where it ends.", "detail"),
    "left": Column("Before", "The text before it."),
    "match": Column("Match", "The match, as it was written.", opens=row_passage),
    "right": Column("After", "The text after it."),
    "row": ROW,
}


def field_column(name: str) -> Column:
    """The column that holds the values of the field ``by``."""
    return DOCUMENT if name == "document" else Column(name, kind="group", opens=named_documents)


def row_columns(columns: Columns) -> list[str]:
    """Those that number documents. A user's field or group may have the same name, but is no detail."""
    ours = {"row", "a_row", "b_row", "source_row"}
    return [name for name, column in columns.items() if name.rstrip("_") in ours and column.kind == "detail"]


def field_first(names: Sequence[str], given: Given) -> Columns:
    """The `Analysis.users_columns` of a table that starts with the field ``by``, when that is given.

    One that starts with documents ends with their numbers.
    """
    if names[0] == "document":
        return {"document": DOCUMENT, names[-1]: ROW} if names[-1].rstrip("_") == "row" else {"document": DOCUMENT}
    return {names[0]: field_column(names[0])} if given["by"] else {}
