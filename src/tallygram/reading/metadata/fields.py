"""Metadata fields: finding them by name, filtering by them and grouping by them."""

from collections.abc import Container, Iterable, Sequence

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ids
from tallygram.core.errors import OptionError, listing
from tallygram.reading.options import Where

MISSING_GROUP = "(none)"


def match_name(name: str, names: Sequence[str]) -> str | None:
    """The one of ``names`` that a user means by ``name``: itself, or the same in another case."""
    if name in names:
        return name
    alike = [other for other in names if other.strip().casefold() == name.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def field(meta: pl.DataFrame, name: str) -> pl.Series:
    """A metadata column, or an error that lists the columns there are."""
    found = match_name(name, meta.columns)
    if found is None:
        raise OptionError(f"There is no field {name!r}; choose from {listing(meta.columns)}.")
    return meta[found]


def matches(column: pl.Series, wanted: object) -> Bools:
    """Which rows equal ``wanted``, or any item of it. A number equals its spelling, so "1945" finds 1945."""
    values = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    spelled = pl.Series([str(value) for value in values], dtype=pl.String)
    if column.dtype.is_numeric():
        found = column.cast(pl.Float64).is_in(spelled.cast(pl.Float64, strict=False).implode())
        if column.dtype.is_integer():
            # Floats cannot tell long identifiers apart.
            found &= (column.abs() < 2**53) | column.cast(pl.String).is_in(spelled.implode())
    else:
        spelled = spelled.str.to_lowercase() if column.dtype == pl.Boolean else spelled
        found = column.cast(pl.String).is_in(spelled.implode())
    return (found.fill_null(False) | (column.is_null() & (MISSING_GROUP in spelled))).to_numpy()


def rows_where(meta: pl.DataFrame, where: Where) -> Bools:
    """Which rows meet every condition."""
    keep = np.ones(meta.height, np.bool_)
    for name, wanted in where.items():
        keep &= matches(field(meta, name), wanted)
    return keep


def groups(meta: pl.DataFrame, by: str) -> tuple[pl.Series, Ids]:
    """The values of a field in sorted order, a null last, and each document's place among them.

    By ``document``, each document is its own group, in input order.
    """
    column = field(meta, by) if meta.height else pl.Series(by, [], pl.String)
    if column.name == "document":
        return column, np.arange(meta.height, dtype=np.uint32)
    values = column.unique().sort(nulls_last=True)
    places = column.rank("dense").fill_null(len(values)) - 1
    return values, places.to_numpy().astype(np.uint32)


def group_names(values: pl.Series) -> list[str]:
    """Group values as text, for column names and labels."""
    return values.cast(pl.String).fill_null(MISSING_GROUP).to_list()


def free_name(name: str, taken: Container[str]) -> str:
    """``name``, with underscores added until it is not among ``taken`` and Polars cannot take it for a pattern."""
    while name in taken or name == "*" or (name.startswith("^") and name.endswith("$")):
        name += "_"
    return name


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Join the metadata of several sources, whose fields may differ in number, type and case."""
    if len(frames) == 1:
        return frames[0]
    if not frames:
        return pl.DataFrame(schema={"document": pl.String, "source": pl.String})
    types: dict[str, set[pl.DataType]] = {}
    aligned = []
    for frame in frames:
        known = [name for name in types if name not in frame.columns]
        renames = {match: name for name in frame.columns if name not in types and (match := match_name(name, known))}
        aligned.append(frame.rename({name: match for match, name in renames.items()}))
        for name, dtype in aligned[-1].schema.items():
            types.setdefault(name, set()).update([] if dtype == pl.Null else [dtype])
    mixed = {name for name, kinds in types.items() if len(kinds) > 1 and not all(k.is_numeric() for k in kinds)}
    aligned = [frame.cast(dict.fromkeys(mixed & set(frame.columns), pl.String)) for frame in aligned]
    return pl.concat(aligned, how="diagonal_relaxed", rechunk=True)
