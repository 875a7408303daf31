"""The metadata as the app offers it: fields to group by, filters to choose, and the filters that pick some groups."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.analyses.columns import Picker
from tallygram.charts.wording import short_names
from tallygram.core.arrays import Bools
from tallygram.core.errors import ChoiceError
from tallygram.langid.names import language_name
from tallygram.metadata.cells import OPEN_ORDER
from tallygram.metadata.fields import (
    condition_for,
    conditions_on,
    field,
    group_names,
    groupings,
    groups,
    match_name,
    order_of_text,
    rows_where,
)
from tallygram.views.choices import usual_field
from tallygram.web.opening.corpus import OpenCorpus, Selection

MOST_LISTED_VALUES = 300
_MOST_LISTED_IN_ALL = 1000
_MOST_TIMES = 150
_MOST_CONDITIONS = 200
_TIME_NAMES = ("year", "date", "month", "decade", "time")


class FilterMenu(NamedTuple):
    listed: dict[str, dict[str, str]]
    """For each field that has few enough values: each one's condition and name."""
    ranges: dict[str, tuple[str, str]]
    """The ends of each field of numbers or dates."""
    typed: list[str]
    """The other fields, whose values must be typed."""


def filter_menu(corpus: OpenCorpus) -> FilterMenu:
    def make() -> FilterMenu:
        menu, room = FilterMenu({}, {}, []), _MOST_LISTED_IN_ALL
        if corpus.is_multilingual and len(codes := corpus.languages["language"].drop_nulls().unique().sort()) > 1:
            name = corpus.language_field
            menu.listed[name] = {f"{name}={code}": language_name(code) for code in codes}
        for values in sorted((groups(corpus.meta, name)[0] for name in corpus.group_fields), key=len):
            names = group_names(values.head(MOST_LISTED_VALUES + 1))
            if len(values) <= min(MOST_LISTED_VALUES, room) and max(map(len, names)) <= MOST_LISTED_VALUES:
                shown = short_names(names, 50)
                menu.listed[values.name] = {condition_for(values, at): text for at, text in enumerate(shown)}
                room -= len(values)
            elif values.has_nulls():
                menu.listed[values.name] = {condition_for(values, len(values) - 1): group_names(values[-1:])[0]}
            if len(ordered := _in_ranges(values)):
                low, high = group_names(ordered.gather([0, -1]))
                menu.ranges[values.name] = low, high
            elif len(menu.listed.get(values.name, ())) < values.n_unique():
                menu.typed.append(values.name)
        return menu

    return corpus.remember("filters", make)


def _in_ranges(values: pl.Series) -> pl.Series:
    """Those of a field's values that a range can take: its numbers or dates, even where odd cells keep it text."""
    keys = order_of_text(values) if values.dtype == pl.String else values
    if keys is None or not (keys.dtype.is_numeric() or keys.dtype.is_temporal()):
        return values.clear()
    # Months and weekdays have an order too, but no digits.
    return values.filter(keys.is_not_null() & values.cast(pl.String).str.contains(r"\d"))


def date_question(corpus: OpenCorpus) -> ChoiceError | None:
    """What must be asked before any view can show, if some field's dates may have the day or the month first."""

    def ask() -> ChoiceError | None:
        try:
            for name in corpus.meta.select(pl.col(pl.String)).columns:
                if corpus.meta[name].str.contains(OPEN_ORDER).any():
                    groups(corpus.meta, name)
        except ChoiceError as question:
            return question
        return None

    return corpus.remember("date question", ask)


def group_counts(selection: Selection) -> dict[str, int]:
    """The ways to group these documents, such as ``date`` and ``date:year``, with how many values each has."""

    def count() -> dict[str, int]:
        meta, fields = selection.meta, selection.corpus.group_fields
        names = [way for name in fields for way in (name, *groupings(selection.corpus.meta, name))]
        return {name: field(meta, name).drop_nulls().n_unique() for name in names}

    return selection.corpus.remember(("groupings", selection.filters), count)


def first_grouping(selection: Selection, wanted: str) -> str:
    """The field to start from, for a `View.grouping`."""
    counts, meta = {name: count for name, count in group_counts(selection).items() if count > 1}, selection.meta

    def fitness_for_time(name: str) -> tuple[object, ...]:
        kind = field(meta.head(1), name.rpartition(":")[0] if name not in meta.columns else name).dtype
        is_time = kind.is_temporal() or name not in meta.columns or name.casefold() in _TIME_NAMES
        return counts[name] <= _MOST_TIMES, is_time, counts[name] * is_time

    if wanted == "time" and counts and all(fitness_for_time(best := max(counts, key=fitness_for_time))):
        return best
    if wanted == "sides" and (plain := [name for name in counts if name in meta.columns]):
        return min(plain, key=counts.__getitem__)
    return "document" if wanted == "documents" else usual_field(meta)


def added(filters: Sequence[str], more: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Narrow ``filters`` by ``more``. Two values for one field would mean either, so a new one replaces the old."""
    named = [name for name, sign, _ in conditions_on(columns, more) if sign in {"=", "=="}]
    conditions = zip(filters, conditions_on(columns, filters), strict=True)
    kept = [text for text, (name, sign, _) in conditions if sign not in {"=", "=="} or not match_name(name, named)]
    return list(dict.fromkeys([*kept, *more]))


class Groups:
    """The groups of a table, and the filters that keep just some of them."""

    def __init__(self, selection: Selection, by: str) -> None:
        self._selection, self._meta = selection, selection.corpus.meta_for(selection.filters)
        self._values, self._group_of = groups(selection.meta, by)
        self._are_distinct = self._values.n_unique() == len(self._values)
        self._found: dict[Picker, list[str] | None] = {}

    def filters(self, among: Picker) -> list[str] | None:
        """The filters that keep just these groups; ``None`` if none can, as when two documents have one name."""
        if among not in self._found:
            chosen = among(self._values)
            tried = (added(self._selection.filters, way, self._meta.columns) for way in self._ways(chosen))
            is_sure = chosen.sum() == 1 and self._are_distinct
            self._found[among] = next((way for way in tried if is_sure or self._keeps(way, chosen)), None)
        return self._found[among]

    def _ways(self, chosen: Bools) -> Iterator[list[str]]:
        """Conditions that may keep the chosen groups, shortest first: a range, the others left out, or each named."""
        values, own, others = self._values, np.flatnonzero(chosen), np.flatnonzero(~chosen)
        if len(own) > 2 and values.dtype != pl.String:
            yield [f"{values.name}={'..'.join(group_names(values.gather(own[[0, -1]])))}"]
        if len(own) > 1 and len(others) < min(len(own), _MOST_CONDITIONS):
            yield [f"{values.name}!={name}" for name in group_names(values.gather(others))]
        if 0 < len(own) <= _MOST_CONDITIONS:
            yield [condition_for(values, at) for at in own.tolist()]

    def _keeps(self, filters: list[str], chosen: Bools) -> bool:
        wanted = self._selection.rows[chosen[self._group_of]]
        return np.array_equal(np.flatnonzero(rows_where(self._meta, filters)), wanted)
