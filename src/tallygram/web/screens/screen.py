"""What all views do alike: read their settings from the address, filter, sort, page, link and export."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlencode

import polars as pl
from markupsafe import Markup

from tallygram.core.errors import OptionError, check_choice
from tallygram.export.tables import Tables
from tallygram.tokens.tokens import Tokens
from tallygram.tokens.word_lists import PHRASE_JOINER
from tallygram.views import tables
from tallygram.views.tables import RowLink
from tallygram.web.activity import listening
from tallygram.web.corpus import OpenCorpus, changes_words
from tallygram.web.screens.controls import Control, choice

PAGE_ROWS = 50
# Most visits end within these rows, and finding only the first is far cheaper than spelling out millions.
_FIRST_ROWS = 1000
_KEEP = "keep"
_PAGE = Control("page", "The page", "number", 1)
Parameters = Sequence[tuple[str, str]]


class Found(NamedTuple):
    table: pl.DataFrame
    total: int
    """How many rows the whole table has."""
    notices: Sequence[str] = ()


class Screen:
    """One visit to a view."""

    name: ClassVar[str]
    title: ClassVar[str]
    guide: ClassVar[str]
    """How to read it."""
    command_name: ClassVar[str]
    template: ClassVar[str] = "table.html"
    prompt: ClassVar[str] = ""
    """What to say while there is nothing to show."""
    hides_stop_words: ClassVar[bool] = True
    """Whether it offers to."""
    hides_stop_words_at_first: ClassVar[bool] = False
    needs_text: ClassVar[bool] = False
    measured_column: ClassVar[str | None] = None
    """The column whose cells get a bar."""
    ranked_by: ClassVar[str | None] = None
    """The column from whose highest value the library's rows descend."""
    hidden_columns: ClassVar[tuple[str, ...]] = ()
    own_sorts: ClassVar[Mapping[tuple[str, bool], str]] = {}
    """For a column and whether it descends, the value of ``--sort`` by which the library gives that order."""

    def __init__(self, corpus: OpenCorpus, parameters: Parameters) -> None:
        self.corpus = corpus
        self.given = dict(parameters)
        self.filters = list(dict.fromkeys(value for name, value in parameters if name == "where" and value))
        self.sort = self.given.get("sort") or self.ranked_by
        self.descending = self.given.get("order") == "descending" if self.given.get("sort") else bool(self.ranked_by)
        self._tokens: Tokens | None = None

    # What each view fills in.

    def own_controls(self) -> list[Control]:
        return []

    def is_ready(self) -> bool:
        """Whether the settings are enough to give a table."""
        return True

    def find(self, top: int | None) -> Found:
        """The table. It may stop after ``top`` rows."""
        raise NotImplementedError

    def arguments(self) -> list[str]:
        """What stands before INPUT in the command."""
        return []

    def options(self) -> dict[str, Any]:
        """The command's options."""
        return {**self.settings, "sort": self.own_sort}

    def links(self) -> Mapping[str, RowLink]:
        return {}

    def figure(self) -> Markup | None:
        return None

    # Settings.

    @cached_property
    def controls(self) -> list[Control]:
        if (
            not self.hides_stop_words
            or self.corpus.tokens.settings.stopwords
            or self.corpus.tokens.settings.unit != "word"
        ):
            return self.own_controls()
        lists = {code: f"Hide {name}" for code, name in self.corpus.stop_lists.items()}
        usual = self.corpus.language if self.hides_stop_words_at_first and self.corpus.language in lists else None
        return [*self.own_controls(), choice("stopwords", "Function words", {_KEEP: "Keep", **lists}, usual)]

    @cached_property
    def settings(self) -> dict[str, Any]:
        parsed = {control.name: control.parse(self.given.get(control.name, "")) for control in self.controls}
        return parsed | ({"stopwords": None} if parsed.get("stopwords") == _KEEP else {})

    @property
    def analysis_settings(self) -> dict[str, Any]:
        """The settings, less those that `tokens` has taken care of."""
        return {name: value for name, value in self.settings.items() if name != "stopwords"}

    @property
    def valid_filters(self) -> dict[str, list[str]]:
        """For the form, which must show even when a filter is at fault."""
        with suppress(OptionError):
            self.corpus.rows(self.where)
            return self.where
        return {}

    @cached_property
    def where(self) -> dict[str, list[str]]:
        conditions: dict[str, list[str]] = {}
        for condition in self.filters:
            name, equals, value = condition.partition("=")
            if not equals:
                raise OptionError(f"The filter {condition!r} has no value; write it as field=value.")
            conditions.setdefault(name.strip(), []).append(value)
        return conditions

    @property
    def token_options(self) -> dict[str, str]:
        options = {"stopwords": self.settings.get("stopwords"), "language": self.given.get("language")}
        return {name: value for name, value in options.items() if value}

    @property
    def tokens(self) -> Tokens:
        # Python 3.11's cached_property has one lock for all instances, so a slow visit would hold up the others.
        if self._tokens is None:
            self._tokens = self.corpus.narrowed(self.where, self.token_options, keep_text=self.needs_text)
        return self._tokens

    @property
    def own_sort(self) -> str | None:
        return self.own_sorts.get((self.sort or "", self.descending))

    @property
    def is_resorted(self) -> bool:
        is_usual = self.sort is None or (self.sort == self.ranked_by and self.descending)
        return not is_usual and self.own_sort is None

    @property
    def page(self) -> int:
        return int(_PAGE.parse(self.given.get("page", "")))

    @property
    def command(self) -> str:
        options = self.options() | self.token_options
        return self.corpus.origin.command(self.command_name, self.arguments(), options, self.where)

    # Addresses.

    def address(self, path: str | None = None, **changes: object) -> str:
        """This view's address with some parameters changed, on its first page unless one is given."""
        return _address(path or self.name, {**self.given, "page": None, "where": self.filters, **changes})

    def address_of(self, name: str, *filters: str, **parameters: object) -> str:
        """Another view of the same documents, or of those that also pass ``filters``."""
        replaced = tuple(condition.partition("=")[0] + "=" for condition in filters)
        kept = [condition for condition in self.filters if not condition.startswith(replaced)]
        return _address(name, {**parameters, "where": [*kept, *filters]})

    def concordance(self, phrase: str, *filters: str) -> str:
        """Where a word or phrase of this view occurs."""
        language = self.token_options.get("language") or self.token_options.get("stopwords")
        language = language if language and changes_words(language) else None
        syntax = None if reads_as_itself(self.corpus.tokens, phrase) else "exact"
        return self.address_of("concordance", *filters, query=phrase, syntax=syntax, language=language)

    def filter_for(self, field: str, value: object) -> list[str] | None:
        """The filter that picks one group, if there is one: none picks the documents that lack a value."""
        return (
            None
            if value is None
            else [f"{field}={pl.Series([value], dtype=self.corpus.meta.schema[field]).cast(pl.String)[0]}"]
        )

    def sort_address(self, column: str, *, descending_first: bool = False) -> str:
        descending = not self.descending if column == self.sort else descending_first
        return self.address(sort=column, order="descending" if descending else None)

    # Rows.

    def found(self, rows: int | None = None) -> Found:
        """At least the first ``rows`` rows, or all, in the library's order."""
        top = _FIRST_ROWS if rows is not None and rows <= _FIRST_ROWS else None
        first = self._remembered(_FIRST_ROWS, self.find) if top else self.corpus.results.peek(self.key(_FIRST_ROWS))
        return first if first and (top or first.total == first.table.height) else self._remembered(None, self.find)

    def sorted(self, rows: int | None = None) -> Found:
        """At least the first ``rows`` rows, or all, in the order on the screen. Ties keep the library's order."""
        if not self.is_resorted:
            return self.found(rows)

        def resort(_: object) -> Found:
            whole = self.found()
            check_choice("column", self.sort, whole.table.drop(self.hidden_columns).columns)
            table = whole.table.sort(
                pl.nth(whole.table.columns.index(str(self.sort))),
                descending=self.descending,
                nulls_last=True,
                maintain_order=True,
            )
            return whole._replace(table=table)

        return self._remembered((self.sort, self.descending), resort)

    def key(self, variant: object) -> tuple[object, ...]:
        settings = (*self.settings.values(), *self.token_options.items())
        return self.name, settings, tuple(self.filters), self.own_sort, variant

    def _remembered(self, variant: Any, find: Any) -> Found:
        def compute() -> Found:
            with listening() as notices:
                found: Found = find(variant)
            return found._replace(notices=[*found.notices, *notices])

        return self.corpus.results.get(
            self.key(variant), compute, lambda found: 4096 + int(found.table.estimated_size())
        )

    def shown(self) -> Found:
        """The rows of this page."""
        found = self.sorted(self.page * PAGE_ROWS)
        return found._replace(table=found.table.slice((self.page - 1) * PAGE_ROWS, PAGE_ROWS))

    def exported(self) -> Tables:
        return self.sorted().table.drop(self.hidden_columns)

    def fields(self) -> list[str]:
        """The columns of the table that are users' metadata."""
        return []

    def is_one_record(self) -> bool:
        return False

    def table(self, rows: pl.DataFrame) -> Markup:
        fields = self.fields()
        heads = tables.headings(
            rows.drop(self.hidden_columns),
            fields,
            lambda name: self.sort_address(name, descending_first=rows.schema[name].is_numeric()),
            {self.sort or "": "descending" if self.descending else "ascending"},
        )
        return tables.table(
            rows, links=self.links(), heads=heads, measured=self.measured_column, as_record=self.is_one_record()
        )


def reads_as_itself(tokens: Tokens, phrase: str) -> bool:
    """Whether an ordinary search for a table's n-gram finds just that n-gram."""
    is_merged = " " in phrase and phrase.replace(" ", PHRASE_JOINER) in tokens.vocabulary
    return tokens.settings.unit == "word" and not (tokens.settings.stem or is_merged or "*" in phrase or "?" in phrase)


def whole(table: pl.DataFrame) -> Found:
    return Found(table, table.height)


def _address(path: str, parameters: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")}, doseq=True)
    return f"/{path}?{query}" if query else f"/{path}"
