"""Evaluating a query's conditions, once for each entry (a distinct word with its lemma and tags), not each token."""

import operator
import re
import unicodedata
from collections.abc import Mapping
from functools import reduce

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Ids, Ints
from tallygram.core.patterns import explaining
from tallygram.metadata.fields import field, rows_where
from tallygram.query import patterns as p
from tallygram.query.forms.text_forms import Searched
from tallygram.reading.tagged.layers import Layer

UNBOUND = -1
_FEW_WORDS = 16
_NUMBER_OR_DATE = re.compile(r"[\w :/-]+")
_ACCENT = "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff]"


class Judge:
    """Decides conditions on one text, and keeps what it has worked out."""

    def __init__(self, text: Searched, meta: pl.DataFrame | None = None) -> None:
        self._text, self._meta = text, meta
        self._verdicts: dict[p.Condition, Bools] = {}
        self._numbers: dict[p.Same, tuple[Ids, Ids]] = {}

    def entries(self, condition: p.Condition) -> Bools:
        """Which entries meet a condition on one token."""
        if isinstance(condition, p.Among):
            return condition.entries
        if condition not in self._verdicts:
            if isinstance(condition, p.Spelled):
                layer = self._text.layer(condition.attribute.layer)
                verdict = _spelled(layer, condition.pattern, condition.flags)
            elif isinstance(condition, p.Same):
                verdict = np.equal(*self._numbered(condition))
            elif isinstance(condition, p.Not):
                verdict = ~self.entries(condition.part)
            else:
                assert isinstance(condition, p.AllOf | p.AnyOf)
                verdict = _combined(condition, list(map(self.entries, condition.parts)), self._text.entry_count)
            self._verdicts[condition] = verdict
        return self._verdicts[condition]

    def matches(self, condition: p.Condition, labelled: Mapping[str | None, Ints], rows: Ints) -> Bools:
        """Which matches meet a constraint, given their labels' entries and their documents."""
        if isinstance(condition, p.Field):
            if condition not in self._verdicts:
                self._verdicts[condition] = self._documents(condition)
            return self._verdicts[condition][rows]
        if isinstance(condition, p.Bound):
            return np.not_equal(labelled[condition.label], UNBOUND)
        if isinstance(condition, p.Spelled):
            entries = labelled[condition.attribute.label]
            return np.asarray(self.entries(condition)[entries] & (entries != UNBOUND))
        if isinstance(condition, p.Same):
            one, other = labelled[condition.one.label], labelled[condition.other.label]
            ones, others = self._numbered(condition)
            return np.asarray((ones[one] == others[other]) & (one != UNBOUND) & (other != UNBOUND))
        if isinstance(condition, p.Not):
            return ~self.matches(condition.part, labelled, rows)
        assert isinstance(condition, p.AllOf | p.AnyOf)
        return _combined(condition, [self.matches(part, labelled, rows) for part in condition.parts], len(rows))

    def _numbered(self, same: p.Same) -> tuple[Ids, Ids]:
        """For each entry, numbers for its values in two layers that are equal where the values are."""
        if same not in self._numbers:
            one, other = self._text.layer(same.one.layer), self._text.layer(same.other.layer)
            if one is other and not same.flags:
                self._numbers[same] = one.codes, one.codes
            else:
                values = _plain(pl.concat([one.series, other.series]), same.flags)
                ranks = (values.str.to_lowercase() if "c" in same.flags else values).rank("dense").to_numpy()
                self._numbers[same] = ranks[one.codes], ranks[len(one.values) :][other.codes]
        return self._numbers[same]

    def _documents(self, condition: p.Field) -> Bools:
        assert self._meta is not None
        column = field(self._meta, condition.name)
        is_value = column.dtype != pl.String and _NUMBER_OR_DATE.fullmatch(condition.value)
        if condition.operator == "=" and not is_value:
            return fitting(column.cast(pl.String), condition.value, condition.flags)
        return rows_where(self._meta, f"{column.name}{condition.operator}{condition.value}")


def _spelled(layer: Layer, pattern: str, flags: str) -> Bools:
    words = pattern.split("|")
    if flags or len(words) > _FEW_WORDS or not all(map(str.isalnum, words)):
        return fitting(layer.series, pattern, flags).take(layer.codes)
    # A few plain words are compared byte by byte, which spares the first query from building a Polars column.
    values, sizes, found = layer.values, layer.values.sizes, np.zeros(len(layer.codes), np.bool_)
    for word in map(str.encode, words):
        codes = np.flatnonzero(sizes == len(word))
        for place, byte in enumerate(word):
            codes = codes[values.data[values.offsets[codes] + place] == byte]
        for code in codes.tolist():
            found |= layer.codes == code
    return found


def fitting(values: pl.Series, pattern: str, flags: str = "") -> Bools:
    """Which values fit a regular expression from end to end."""
    if "d" in flags:
        pattern = unicodedata.normalize("NFC", re.sub(_ACCENT, "", unicodedata.normalize("NFD", pattern)))
    values = _plain(values, flags)
    with explaining(pattern):
        found = values.str.contains(f"(?s{'i' * ('c' in flags)})^(?:{pattern})$")
    return np.asarray((found.fill_null(False) if found.has_nulls() else found).to_numpy())


def _plain(values: pl.Series, flags: str) -> pl.Series:
    return values.str.normalize("NFD").str.replace_all(_ACCENT, "").str.normalize("NFC") if "d" in flags else values


def _combined(condition: p.AllOf | p.AnyOf, verdicts: list[Array], size: int) -> Bools:
    is_all = isinstance(condition, p.AllOf)
    return reduce(operator.and_ if is_all else operator.or_, verdicts) if verdicts else np.full(size, is_all)
