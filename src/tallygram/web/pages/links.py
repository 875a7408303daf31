"""Turning the `Link` that a column declares for a cell into an address of the app."""

import re

import numpy as np

from tallygram.analyses.columns import ROW, Columns, Link, Numbered, Row, TableCell, row_columns
from tallygram.tokens.tokens import Tokens
from tallygram.web.opening import fields
from tallygram.web.pages.catalogue import Catalogue, address_of
from tallygram.web.pages.visit import Visit, address

# Latin, Greek and Cyrillic in lower case.
_PLAIN_WORDS = re.compile("(?: ?[a-z\u00df-\u00f6\u00f8-\u017f\u03ac-\u03ce\u0430-\u045f])+")


def _reads_as_itself(tokens: Tokens, phrase: str) -> bool:
    """Whether the default syntax finds just this n-gram.

    Its link then leaves out the syntax ``exact``, which would stay set and spoil the user's next search.
    """
    settings = tokens.settings
    is_plain = settings.unit == "word" and settings.layer == "word" and not (settings.stem or settings.phrases)
    return is_plain and _PLAIN_WORDS.fullmatch(phrase) is not None


class Links:
    """A `CellLink` for the table and the charts of one visit."""

    def __init__(self, visit: Visit, catalogue: Catalogue, columns: Columns) -> None:
        self._visit, self._catalogue, self._columns, self._arguments = visit, catalogue, columns, visit.arguments()
        self._group_column = next((name for name, column in columns.items() if column.kind == "group"), None)
        is_by_document = (self._arguments.get("by") or "document") == "document"
        self._row_column = next((name for name, column in columns.items() if column == ROW and is_by_document), None)
        self._numbered, self._places = row_columns(columns), visit.selection.places
        self._groups: fields.Groups | None = None

    def __call__(self, row: Row, name: str) -> str | None:
        column = self._columns[name]
        # A group may be named 0, or be that of the documents with no value.
        is_empty = row[name] in (None, 0) and column.kind not in {"name", "group"}
        if column.opens is None or is_empty:
            return None
        # The overview's row of totals belongs to no group.
        group_column = self._group_column if self._group_column in row else None
        row_column = group_column and self._row_column
        # A table gives a document's place in the input, and a link its number in the selection.
        own = {n: int(np.searchsorted(self._places, row[n])) for n in self._numbered if row.get(n) is not None}
        link = column.opens(TableCell({**row, **own}, name, self._arguments, group_column, row_column))
        return link and self.address(link)

    def address(self, link: Link) -> str | None:
        """``None`` if no filters can pick out the link's groups."""
        visit = self._visit
        arguments = {**{name: visit.given.get(name) for name in link.keeps}, **link.arguments}
        kept = {name: value for name, value in visit.token_options.items() if name != "language"}
        filters: list[str] | None = visit.filters
        if link.command == "document":
            rows = {"number": arguments.pop("row"), "other": arguments.pop("other_row", None)}
            numbers = {name: int(visit.selection.rows[row]) + 1 for name, row in rows.items() if row is not None}
            back = visit.address(page=visit.given.get("page"))
            return address("document", {**numbers, **arguments, "text": visit.corpus.mark, "back": back})
        if isinstance(link.among, Numbered):
            more = visit.corpus.filters_for(visit.selection.rows[list(link.among.rows)])
            filters = fields.added(visit.filters, more, visit.corpus.filter_fields)
            kept |= {"text": visit.corpus.mark} if visit.corpus.filters_by(visit.corpus.row_field, more) else {}
        elif link.among is not None:
            self._groups = self._groups or fields.Groups(visit.filtered, self._arguments.get("by") or "document")
            filters = self._groups.filters(link.among)
        if filters is None:
            return None
        if more := arguments.pop("where", None):
            filters = fields.added(filters, more, visit.corpus.filter_fields)
        if arguments.get("syntax") == "exact" and arguments.keys() == {"query", "syntax"}:
            arguments["syntax"] = None if _reads_as_itself(visit.selection.tokens, arguments["query"]) else "exact"
        spelled = {
            name: ",".join(map(str, value)) if isinstance(value, tuple) else value for name, value in arguments.items()
        }
        return address(address_of(self._catalogue.by_command[link.command]), {**kept, **spelled, "where": filters})
