"""Values as the cells of a flat table hold them."""

import json

import polars as pl

from tallygram.reading.tables.layouts import FORMULA_START


def flat(column: pl.Series) -> pl.Series:
    """Lists and records become their JSON, and other values that no cell can hold become text."""
    if column.dtype.is_nested():
        spelled = [None if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in column.to_list()]
        return pl.Series(column.name, spelled, pl.String)
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def spelled_time(column: pl.Series) -> pl.Series:
    """As spreadsheets read it: with no "T", and a fraction of a second only where there is one."""
    zone = "%:z" if getattr(column.dtype, "time_zone", None) else ""
    return column.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")


def as_cells(part: pl.DataFrame) -> pl.DataFrame:
    """As CSV and TSV hold it, with an apostrophe before any text that a spreadsheet would run."""
    columns = []
    for column in map(flat, part):
        if column.dtype == pl.Datetime:
            column = spelled_time(column)
        elif column.dtype == pl.String and (risky := column.str.contains(f"^{FORMULA_START}")).any():
            rows = risky.arg_true()
            column = column.clone().scatter(rows, "'" + column.gather(rows))
        columns.append(column)
    return pl.DataFrame(columns)
