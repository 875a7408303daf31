"""Finding the lines that many records share, such as banners and menus, and taking them out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, LimitError, listing
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.threads import working_memory
from tallygram.core.strings import Strings
from tallygram.filtering.options import USUAL_LINE_RECORDS
from tallygram.filtering.own_format import own_texts, with_texts
from tallygram.langid.answer_tables import in_order
from tallygram.reading.cleaning.shaping import shape
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.options import ReadOptions
from tallygram.stats.copies.repetition import lines_of

BYTES_PER_LINE = 60
_FEWEST_RECORDS, _EXAMPLES = 3, 3
# A record with less text of its own is taken for a copy of another, and no proof that their lines are boilerplate.
_LEAST_OWN_SHARE = 0.1
_FULL_LINE_CHARACTERS = 50


def repeated_lines(corpus: Corpus, least: int | None) -> pl.Series:
    """The hashes of the lines that at least ``least`` records hold, each beside text of its own."""
    if not all(Path(file.path).is_file() for file in corpus.files):
        raise InputError(f"{spell('strip_repeated_lines')} reads the input twice, so it needs a file and not a pipe.")
    # Lines and paragraphs have no other text beside them, so each counts for its file, unless there is only one.
    is_cut = corpus.options.docs != "file"
    by_file = is_cut and len(corpus.files) > 1
    lines, examples = _all_lines(corpus, by_file)
    rows, sizes = lines["row"].rank("dense").to_numpy(), lines["size"]
    least = least or min(max(int(rows.max(initial=0)) // 2, _FEWEST_RECORDS), USUAL_LINE_RECORDS)
    repeated = _at_least(lines["key"], least)
    if by_file or not is_cut:
        is_repeated = lines["key"].is_in(repeated.implode())
        has_own = np.bincount(rows, sizes * ~is_repeated) >= _LEAST_OWN_SHARE * np.bincount(rows, sizes)
        repeated = _at_least(lines["key"].filter(is_repeated & pl.Series(has_own[rows])), least)
    shown = examples.filter(pl.col("key").is_in(repeated.implode())).sort("len", "bare", descending=True)
    shown_lines = shown["bare"].unique(maintain_order=True).head(_EXAMPLES).str.head(_FULL_LINE_CHARACTERS)
    such_as = f", such as {listing(map(repr, shown_lines))}" * bool(shown.height)
    notice(f"Lines to strip, as {least:,} or more records hold them: {len(repeated):,}{such_as}.")
    return repeated


def _all_lines(corpus: Corpus, by_file: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """``row key size`` for each record's distinct lines, and ``key bare len`` for each batch's commonest."""

    def distinct_lines(batch: Documents) -> tuple[pl.DataFrame, pl.DataFrame, int]:
        lines = _lines(_written(batch), batch).drop_nulls("key")
        owners = batch.frame["source"].hash()[lines["row"]] if by_file else lines["row"].cast(pl.UInt64)
        lines = lines.with_columns(row=owners, size=pl.col("bare").str.len_chars()).unique(["row", "key"])
        commonest = lines.group_by("key").agg(pl.col("bare").first(), pl.len()).top_k(_EXAMPLES, by=["len", "bare"])
        # The examples are copied, or they would keep the batch's whole text in memory.
        return (
            lines["row", "key", "size"],
            pl.DataFrame(commonest.to_dict(as_series=False), commonest.schema),
            len(batch),
        )

    parts, examples, records, count, room = [], [], 0, 0, working_memory() // BYTES_PER_LINE
    for lines, commonest, height in in_order(distinct_lines, corpus.batches(records=True)):
        parts.append(lines if by_file else lines.with_columns(pl.col("row") + records))
        examples.append(commonest)
        records, count = records + height, count + lines.height
        if count > room:
            raise LimitError(
                f"Finding repeated lines takes {BYTES_PER_LINE} bytes for each line, and only {room:,} fit; "
                f"give a larger {spell('memory')}, or filter the input in parts."
            )
    lines = pl.concat(parts)
    return lines.unique(["row", "key"]) if by_file else lines, pl.concat(examples)


def _at_least(keys: pl.Series, least: int) -> pl.Series:
    ordered = keys.sort()
    return ordered.filter(ordered == ordered.shift(least - 1)).unique(maintain_order=True)


def stripped(repeated: pl.Series, options: ReadOptions, documents: Documents) -> tuple[Documents, pl.Series]:
    """An `Edit` that takes out these lines. A record that would have nothing left stays as it was."""
    written = _written(documents)
    lines = _lines(written, documents)
    places = np.searchsorted(repeated.to_numpy(), lines["key"].fill_null(0).to_numpy())
    lines = lines.with_columns(is_repeated=lines["key"].eq_missing(repeated.extend_constant(0, 1).gather(places)))
    kept = pl.col("line").filter(~pl.col("is_repeated")).str.join("")
    edited = lines.filter(pl.col("is_repeated").any().over("row")).group_by("row", maintain_order=True).agg(kept)
    if edited.is_empty():
        return documents, pl.zeros(len(documents), eager=True)
    # The blank lines that stood around a first or last line go with it.
    rows, texts = edited["row"], edited["line"].str.replace_all(r"^\s*(\n|$)|\r?\n\s*$", "")
    shares = pl.zeros(len(documents), eager=True).scatter(
        rows, 1 - texts.str.len_chars() / written[rows].str.len_chars()
    )
    rows, texts = rows.filter(texts != ""), texts.filter(texts != "")
    judged = Strings.from_series(written_now := written.clone().scatter(rows, texts))
    if documents.rows is not None or documents.records is not None:
        judged = shape(judged, documents.fields, replace(options, docs="file", labels=False)).texts
    table, column = documents.rows, documents.text_column
    if table is not None:
        table = table.with_columns(written_now.alias(column))
    records = documents.records and with_texts(documents.records, rows, written[rows], texts, table, column)
    return replace(documents, texts=judged, rows=table, records=records, annotation=None), shares


def _written(documents: Documents) -> pl.Series:
    """The texts as they will be written, and not as they were cleaned for judging."""
    if documents.rows is not None and documents.text_column in documents.rows.columns:
        return documents.rows[documents.text_column].cast(pl.String)
    if documents.rows is None and documents.records is not None:
        return own_texts(documents.records)
    return documents.texts.to_series()


def _lines(texts: pl.Series, documents: Documents) -> pl.DataFrame:
    """`lines_of` with a ``key`` for those that can be boilerplate: not a rule or a brace, nor the end of a sentence."""
    lines, bare = lines_of(texts), pl.col("bare")
    is_unfinished = (bare.str.len_chars() >= _FULL_LINE_CHARACTERS) & bare.str.contains(r"[\w,;]$")
    runs_on = is_unfinished.shift(1, fill_value=False) & ~pl.col("row").is_first_distinct()
    is_wrap = runs_on & pl.Series(documents.wrapped[lines["row"].to_numpy()])
    return lines.with_columns(key=pl.when(bare.str.contains(r"\p{L}") & ~is_wrap).then(bare.hash()))
