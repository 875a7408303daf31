"""Values as the cells of a flat table hold them."""

import json

import polars as pl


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
