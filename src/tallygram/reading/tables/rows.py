"""A table's rows as documents: choosing the text column, and naming each row."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, asking, listing
from tallygram.core.notes import Notes
from tallygram.core.options import spell
from tallygram.core.orthography import UNSPACED_SCRIPTS
from tallygram.core.strings import Strings
from tallygram.metadata.cells import CELLS
from tallygram.metadata.fields import column_behind, folded, free_name, match_name
from tallygram.reading.cleaning.shaping import shape
from tallygram.reading.documents import BATCH_BYTES, STRINGS_SOURCE, Documents
from tallygram.reading.files.starts import PUBLISHERS_WORDS
from tallygram.reading.options import ReadOptions
from tallygram.reading.records import Records

USUAL_TEXT_COLUMNS = (
    "text", "content", "body", "message", "tweet", "sentence", "review", "comment", "speech", "transcript",
    "full_text",
)  # fmt: skip
_NAME_COLUMNS = ("document", "doc_id", "id")
_SAMPLE_ROWS = 1000
_HEADING_END = 24
# A column with this many times the words of another is plainly the text.
_CLEAR_LEAD = 3
# A word has a letter; in scripts without spaces, two characters make one.
_WORD = rf"[{UNSPACED_SCRIPTS}]{{1,2}}|\p{{L}}[^\s{UNSPACED_SCRIPTS}]*"
# The letters in a time stamp, such as T, PM or GMT, which are no words.
_IN_TIMES = r"\d(?:[TZ]|(?:\s?(?:[AP]M|[ap]m|GMT|UTC|[A-Z]{1,2}[SD]T)\b)+)"


class TextColumn(NamedTuple):
    name: str
    alternatives: list[str]
    """The columns that hold words, the wordiest first."""
    is_guess: bool = False


def _words_by_column(table: pl.DataFrame) -> dict[str, float]:
    """The mean number of words in each column that has any, the wordiest first."""
    sample = table.head(_SAMPLE_ROWS).select(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String))
    if not sample.width:
        return {}
    # One long column, since a pattern is compiled anew for each.
    cells = pl.concat(sample.get_columns(), rechunk=True).fill_null("")
    starts = cells.str.head(200)
    scale = cells.str.len_bytes() / starts.str.len_bytes().clip(1)
    counts = starts.str.replace_all(_IN_TIMES, "").str.count_matches(_WORD) * scale
    means = counts.to_numpy().reshape(sample.width, -1).mean(axis=1)
    names = sample.columns
    return {names[at]: float(means[at]) for at in np.argsort(-means, kind="stable") if means[at]}


def choose_text(table: pl.DataFrame, wanted: str | None, name: str) -> TextColumn:
    """The ``wanted`` column; else ``text``; else one with a usual name, or with far the most words. Otherwise, ask."""
    words = _words_by_column(table)
    if wanted is not None:
        if found := match_name(wanted, table.columns) or ("." not in wanted and column_behind(wanted, table.columns)):
            return TextColumn(found, list(words))
        if wanted.isdecimal() and 1 <= int(wanted) <= table.width:
            return TextColumn(table.columns[int(wanted) - 1], list(words), is_guess=True)
        begun = [column for column in words if folded(column).startswith(folded(wanted))]
        if len(begun) == 1:
            return TextColumn(begun[0], list(words), is_guess=True)
        cause = f"several columns that start with {wanted!r}" if begun else f"no column {wanted!r}"
        raise asking(f"{name} has {cause}; {_choose_from(begun or table.columns, table)}.", text=list(words))
    if found := match_name("text", table.columns):
        return TextColumn(
            found, list(words), any(count > _CLEAR_LEAD * (words.get(found, 0) + 1) for count in words.values())
        )
    # In a list of publications, the references or the authors' addresses often have more words than the abstract.
    if (found := match_name("abstract", list(words))) and not set(map(folded, words)) & set(USUAL_TEXT_COLUMNS):
        return TextColumn(found, list(words), is_guess=True)
    ranked = list(words) or [column for column, kind in table.schema.items() if kind == pl.String and table.width == 1]
    usual = [column for column in ranked if folded(column.rpartition(".")[2]) in USUAL_TEXT_COLUMNS]

    def leads(column: str, others: list[str]) -> bool:
        rivals = [words[other] for other in others if other != column]
        return not rivals or (words[column] >= 2 and words[column] >= _CLEAR_LEAD * max(rivals))

    if usual and leads(usual[0], usual) and (ranked[0] == usual[0] or not leads(ranked[0], usual)):
        found = usual[0]
    elif ranked and (leads(ranked[0], ranked) or (words[ranked[0]] >= 2 and words[ranked[1]] <= 1.1)):
        found = ranked[0]
    else:
        choices = ranked or table.columns
        message = f"It is not clear which column of {name} holds the text; {_choose_from(choices, table)}."
        raise asking(message, text=choices)
    is_unnamed = re.fullmatch(r"column_\d+", found)
    looks_like_data = any(column.isdigit() for column in table.columns if column != found) or (
        len(found.split()) > 2 and len(ranked) == 1 and not found.endswith("?")
    )
    if found not in usual and not is_unnamed and looks_like_data:
        ways = f"{spell('text', found)}, or {spell('header', False)}"
        raise asking(f"The first row of {name} may be a header or data; give {ways}.", text=[found])
    has_rival = any(count >= min(2, words[found]) for column, count in words.items() if column != found)
    return TextColumn(found, ranked, has_rival or not (found in usual or is_unnamed))


def _choose_from(columns: list[str], table: pl.DataFrame) -> str:
    """A heading that is too long to type, such as a survey's question, is offered by its column's number."""
    offers = (
        column if _shortened(column) == column else f"{table.get_column_index(column) + 1} ({_shortened(column)})"
        for column in columns
    )
    return f"choose {spell('text')} from {listing(offers)}"


def _shortened(heading: str) -> str:
    """Both ends are kept, since a survey's questions often start alike."""
    line = " ".join(heading.split())
    return line if len(line) <= 2 * _HEADING_END else f"{line[:_HEADING_END]}…{line[-_HEADING_END:]}"


def note_choice(chosen: TextColumn, name: str, notes: Notes) -> None:
    notes.decide("text", chosen.name, name, chosen.alternatives)
    if chosen.is_guess:
        others = [_shortened(other) for other in chosen.alternatives if other != chosen.name][:3]
        such_as = f", such as {listing(map(repr, others))}" if others else ""
        taken = _shortened(chosen.name)
        notes.add(f"Taking the column {taken!r} for the text ({spell('text')} names another{such_as}) in {{}}.", name)


def _plain(column: pl.Series) -> pl.Series:
    """Metadata must be fit to group by and to write to CSV."""
    if column.dtype == pl.List(pl.String):
        return column.list.join(", ")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, [None if v is None else str(v) for v in column.to_list()], pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def with_safe_names(table: pl.DataFrame) -> pl.DataFrame:
    """Rename any column called ``*`` or ``^...$``, which Polars would take for a pattern of names."""
    names = table.columns
    risky = {name: free_name(name, names) for name in names if free_name(name, ()) != name}
    return pl.DataFrame([column.alias(risky.get(column.name, column.name)) for column in table]) if risky else table


def as_fields(table: pl.DataFrame, *, typed: bool) -> list[pl.Series]:
    """Unless ``typed``, strings are cells, which may yet turn out to be numbers or dates."""
    columns = map(_plain, table)
    return [column.cast(CELLS) if not typed and column.dtype == pl.String else column for column in columns]


class Origin(NamedTuple):
    """Where some rows come from."""

    name: str = STRINGS_SOURCE
    source: str = STRINGS_SOURCE
    typed: bool = True
    rows_before: int = 0


def _metadata(others: pl.DataFrame, height: int, origin: Origin) -> pl.DataFrame:
    numbers = (pl.int_range(height, eager=True) + origin.rows_before + 1).cast(pl.String)
    names = (f"{origin.name}:" + numbers) if origin.name != origin.source else numbers
    if naming := next((found for usual in _NAME_COLUMNS if (found := match_name(usual, others.columns))), None):
        names = _plain(others[naming]).cast(pl.String).str.strip_chars().replace("", None).fill_null(names)
    meta = {"document": names, "source": pl.repeat(origin.source, height, eager=True)}
    for column in as_fields(others, typed=origin.typed):
        if column.name.casefold() == "source":
            meta["source"] = column.cast(pl.String).str.strip_chars()
        elif column.name.casefold() != "document":
            meta[column.name] = column
    return pl.DataFrame(meta)


def documents_of(
    table: pl.DataFrame, text: str, options: ReadOptions, origin: Origin, records: Records | None = None
) -> Iterator[Documents]:
    """A batch at a time. If the table lacks the column ``text``, as some lines of JSON may, its documents are empty."""
    column = table.get_column(text, default=pl.repeat(None, table.height, dtype=pl.String, eager=True))
    if column.dtype.is_nested():
        raise InputError(
            f"The column {text!r} of {origin.name} holds lists or records; choose another {spell('text')}."
        )
    try:
        texts = column.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"The column {text!r} of {origin.name} is not text in UTF-8; mend it, or choose another {spell('text')}."
        ) from error
    # Scopus and Web of Science, by the columns that identify their records.
    if text == "Abstract" and {"EID", "UT (Unique WOS ID)"} & set(table.columns):
        texts = texts.str.replace(PUBLISHERS_WORDS, "")
    meta = _metadata(table.drop(text, strict=False), table.height, origin)
    batch_numbers = texts.str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum() // BATCH_BYTES
    start = 0
    for length in batch_numbers.rle().struct.field("len"):
        cells, rows = texts.slice(start, length), slice(start, start + length)
        missing = cells.is_null().to_numpy() if cells.has_nulls() else None
        batch = shape(Strings.from_series(cells), meta[rows], options, missing=missing)
        if options.docs == "file" and not options.labels:
            batch = replace(batch, rows=table[rows], records=records and records.take(rows), text_column=text)
        yield batch
        start += length


def from_frame(table: pl.DataFrame, options: ReadOptions, notes: Notes, _records: bool) -> Iterator[Documents]:
    if table.height:
        table = with_safe_names(table)
        chosen = choose_text(table, options.text, "the table") if table.columns != ["text"] or options.text else None
        if chosen:
            note_choice(chosen, "the table", notes)
        yield from documents_of(table, chosen.name if chosen else "text", options, Origin())
