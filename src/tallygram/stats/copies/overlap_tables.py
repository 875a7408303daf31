"""The tables of `overlap`, from the longest shared run that ends at each word."""

from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ints, owners
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import spell
from tallygram.core.progress import tracked
from tallygram.core.running.threads import thread_count, thread_map, working_memory
from tallygram.metadata.fields import group_names, groups, matches
from tallygram.reading.corpus import Corpus
from tallygram.stats.copies.overlap import BYTES_PER_WORD, Found, find_overlap, words_within
from tallygram.tokens.quotations import quotations
from tallygram.tokens.stream import Stream, no_spans
from tallygram.tokens.tokens import Tokens

_MOST_GROUPS = 200
_BYTES_PER_COPIED_WORD = 12
_NOVELTY = (1 - pl.col("shared") / pl.col("ngrams")).fill_nan(None).alias("novelty")


def table_against(tokens: Tokens, other: Tokens | Corpus, orders: list[int]) -> pl.DataFrame:
    found = find_overlap(tokens, other, orders[0])
    return _novelty_table(tokens, found, orders) if len(orders) > 1 else _document_table(tokens, found, orders[0])


def table_by_group(tokens: Tokens, by: str, target: object, orders: list[int]) -> pl.DataFrame:
    """The ``target`` against the other documents; with none, each group in turn."""
    values, group_of = groups(tokens.meta, by)
    if target is None and len(values) > _MOST_GROUPS:
        raise OptionError(f"Over {_MOST_GROUPS} groups are too many to take in turn; choose one as {spell('target')}.")
    sides = np.eye(len(values), dtype=np.bool_) if target is None else matches(values, target)[None]
    if sides.all() or not sides.any():
        known = listing(group_names(values))
        raise OptionError(f"One side would have no documents; the values of {by} are {known}.")
    stream = Stream(tokens.ids, tokens.breaks, tokens.documents, no_spans())
    without_text = replace(tokens, stream=stream, fields=[tokens.meta], original=None)

    def against_rest(side: Bools) -> pl.DataFrame:
        is_own = side[group_of]
        table = table_against(tokens.select(is_own), without_text.select(~is_own), orders)
        rows = {"row": np.flatnonzero(is_own), "source_row": np.flatnonzero(~is_own)} if len(orders) == 1 else {}
        return table.with_columns(pl.Series(name, rows[name]).gather(table[name]) for name in rows)

    # A group's automaton is built on one thread, so groups go side by side if there is room for them all.
    has_room = len(tokens) * (BYTES_PER_WORD + _BYTES_PER_COPIED_WORD * thread_count()) <= working_memory()
    tables = thread_map(against_rest, sides) if has_room else map(against_rest, sides)
    table = pl.concat(tracked("Groups", tables, len(sides)))
    return table.sort("row") if len(orders) == 1 else table.group_by("n").sum().sort("n").with_columns(_NOVELTY)


def _novelty_table(tokens: Tokens, found: Found, orders: list[int]) -> pl.DataFrame:
    sizes = np.diff(tokens.documents)
    ngrams = [int(np.maximum(sizes - n + 1, 0).sum()) for n in orders]
    shared = [np.count_nonzero(found.lengths >= n) for n in orders]
    table = pl.DataFrame({"n": orders, "ngrams": ngrams, "shared": shared})
    return table.with_columns(_NOVELTY)


def _document_table(tokens: Tokens, found: Found, n: int) -> pl.DataFrame:
    sizes, owner = np.diff(tokens.documents), owners(tokens.documents)
    ends: Ints = np.flatnonzero(found.lengths >= np.minimum(sizes, n)[owner])
    shared = words_within(ends, found.lengths[ends], tokens.documents)
    runs = pl.DataFrame({"row": owner[ends].astype(np.int64), "last": ends, "longest": found.lengths[ends]})
    longest = runs.sort("longest", descending=True, maintain_order=True).unique("row", keep="first").sort("row")
    _, last, lengths = (column.to_numpy() for column in longest)
    quoted = quotations(tokens, last - lengths + 1, last + 1)
    longest = longest.with_columns(*found.sources(last), *quoted["start", "end", "text"])
    table = pl.DataFrame(
        {"document": tokens.meta["document"], "words": sizes, "shared": shared, "row": np.arange(len(sizes))}
    )
    table = table.join(longest, "row", "left", maintain_order="left")
    share = (pl.col("shared") / pl.col("words")).fill_nan(None).alias("share")
    return table.select(
        "document",
        "words",
        share,
        pl.col("longest").fill_null(0),
        "source",
        "text",
        "start",
        "end",
        "row",
        "source_row",
    )
