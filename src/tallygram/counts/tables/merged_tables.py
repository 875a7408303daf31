"""Adding up count tables that were made apart."""

import os
from typing import Any

import polars as pl

from tallygram.core.errors import InputError
from tallygram.core.options import spell
from tallygram.core.running.threads import refuse_if_forked
from tallygram.counts.tables.ngram_table import with_probabilities
from tallygram.reading.tables.reader import read_table_file

_DERIVED = ("probability", "log_probability")


def merge_counts(*tables: Any) -> pl.DataFrame:
    """Add up tables from `ngrams`, given as data frames or as the files that they were written to.

    The result is what counting all the text at once would give. A table that was cut short by ``top``
    or ``min_count`` is refused, since its missing rows would make the sums wrong.

    Examples
    --------
    >>> from tallygram import ngrams
    >>> merge_counts(ngrams(["a b"]), ngrams(["b c"])).row(0)
    ('b', 2, 0.5)
    """
    refuse_if_forked()
    if not tables:
        raise InputError("There are no tables to merge; give at least one.")
    frames = [_checked(table, number) for number, table in enumerate(tables, 1)]
    for column in ("n", "documents"):
        if len({column in frame.columns for frame in frames}) > 1:
            raise InputError(f"Only some of the tables have the column {column}; make them with the same options.")
    orders = {order for frame in frames if "n" not in frame.columns and (order := _order(frame["ngram"]))}
    if len(orders) > 1:
        raise InputError("The tables hold n-grams of different orders; make them with the same -n.")
    stacked = pl.concat([frame.drop(_DERIVED, strict=False) for frame in frames], how="diagonal")
    keys = [key for key in ("ngram", "n") if key in stacked.columns]
    table = stacked.group_by(keys).sum().sort("count", "ngram", descending=[True, False])
    total = pl.sum("count").over("n") if "n" in keys else pl.sum("count")
    logs = any("log_probability" in frame.columns for frame in frames)
    first = with_probabilities(table.select(*keys, "count"), total, logs=logs)
    return first.hstack(table.drop(*keys, "count"))


def _order(ngrams: pl.Series) -> int | None:
    """The order of word or of character n-grams, where it shows."""
    lengths, words = ngrams.str.len_chars().unique(), ngrams.str.count_matches(" ").unique() + 1
    if len(lengths) == 1 and (len(words) > 1 or len(ngrams) > 20):
        return int(lengths.item())
    return int(words.item()) if len(words) == 1 and len(lengths) > 1 else None


def _checked(table: Any, number: int) -> pl.DataFrame:
    is_file = isinstance(table, str | os.PathLike)
    name = table if is_file else f"Table {number}"
    frame: pl.DataFrame = read_table_file(table, ["ngram"]) if is_file else table
    if not frame.width:
        return pl.DataFrame(schema={"ngram": pl.String, "count": pl.Int64})
    if not {"ngram", "count"} <= set(frame.columns):
        raise InputError(f"{name} lacks the columns ngram and count; give indexes, or tables from ngrams.")
    try:
        types = {column: pl.Float64 if column in _DERIVED else pl.Int64 for column in frame.columns}
        frame = frame.cast(pl.Schema(types | {"ngram": pl.String}))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} has a column that is not counts; give tables as ngrams wrote them.") from error
    if "probability" in frame.columns and frame.height:
        # Spreadsheets round the probabilities, so the commonest row's, with the most digits, gives the total.
        implied = (pl.col("count") / pl.col("probability")).get(pl.col("count").arg_max())
        is_cut = implied - pl.sum("count") > 0.5 + 1e-6 * implied
        if frame.select((is_cut.over("n") if "n" in frame.columns else is_cut).any()).item():
            raise InputError(
                f"{name} lacks some of its rows; count again without {spell('top')} or {spell('min_count')}."
            )
    return frame
