"""Detecting the layout of a table as people save it: the separator, the quoting and where the header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.metadata.fields import folded, free_name

# A file's layout is judged by this much of its start.
SAMPLE_BYTES = 1 << 16
SAMPLE_ROWS = 50
TITLE_ROWS = 8
NUMBER = r"\d[\d.,'\u2019\u00a0\u202f ]*(?:[eE][+-]?\d+)?"
TOTAL = r"(?i)^\W*(?:grand )?(?:totals?|sum|summe|gesamt|totale|totaal|all)\W*$"
_UNIT = r"^\s*(?:[-–%]|[(\[].{1,20}[)\]])\s*$"
# A spreadsheet runs a cell that starts like this as a formula, so we write an apostrophe before it. A cell that
# already has apostrophes there gets one more, so that reading can always take exactly one off.
FORMULA_START = r"'*(?:[\t\r]|\s*[=+\-@])"
# A number, or what stands where one is missing (NaN, #DIV/0!). Such a row is data to report, not a header.
_NUMBER_CELL = rf"(?i)^(?:-?{NUMBER}|nan|n/?a|-?inf(?:inity)?|#\S+[!?]|#n/a)$"
# Qualtrics and SurveyMonkey write a second header row. It is known by these headings and the cell below each.
_SURVEY_COLUMNS = {"responseid": "response id", "startdate": "start date", "recordeddate": "recorded date"}
_SURVEY_COLUMNS |= {"collector id": ""}

Rows = Sequence[Sequence[str | None]]
Header = bool | Literal["if any"]
"""Whether a table has a header. A list of counts may not, and then its data starts at the first number."""


class ParsedRows(NamedTuple):
    table: pl.DataFrame
    lines: tuple[Ints, Ints] | None = None
    """Each row's first line and the line after its last, from 0, where they were asked for and rows are lines."""
    broken: Sequence[tuple[int, str]] = ()
    """The first line of each row that was left out, and what is wrong with it."""


class Heading(NamedTuple):
    names: tuple[str, ...]
    """As written, so they may be blank or alike."""
    row: int | None
    """Which of the rows the header is."""
    first_data: int


class Layout(NamedTuple):
    separator: str
    quoted: bool | None
    """Whether quotation marks enclose cells. ``None`` in a TSV file that has shown none yet."""
    is_by_hand: bool
    """Whether a space may stand before an opening quotation mark."""
    is_from_r: bool
    """Whether a backslash escapes a quotation mark, and NA is a blank."""
    heading: Heading
    head_lines: int
    """How many lines stand above the data."""


def filled(row: Sequence[str | None]) -> list[str]:
    return [cell.strip() for cell in row if cell and cell.strip()]


def named_row(rows: Rows, expected: Sequence[str]) -> int | None:
    """The first row that names an expected column."""
    wanted = set(map(folded, expected))
    return next((at for at, row in enumerate(rows) if wanted & {folded(c) for c in filled(row) if len(c) < 999}), None)


def _header_row(rows: Rows, expected: Sequence[str]) -> int:
    """The first row that names an expected column or is about as wide as the table. Titles above it are narrower."""
    # pandas leaves the cell above its index empty.
    widths = [len(filled(row)) + (len(filled(row)) == len(row) - 1 and not row[0]) for row in rows]
    usual = Counter(widths[len(widths) // 2 :]).most_common(1)[0][0]
    wide = next(at for at, width in enumerate(widths) if width >= min(usual, 2) and 2 * width >= usual)
    named = named_row(rows[: wide + TITLE_ROWS], expected if usual > 1 else expected[:1])
    if named is None or named <= wide:
        return named if named is not None and 2 * widths[named] >= usual else wide
    # Below a row that could be the header, a name such as "text" or "comment" is only a cell.
    is_title = usual == 1 or _has_number(rows[wide]) or widths[wide] < widths[named]
    return named if (is_title or len(rows[wide]) != len(rows[named])) and not _has_number(rows[named]) else wide


def _has_number(row: Sequence[str | None], pattern: str = rf"-?{NUMBER}$") -> bool:
    return any(re.match(pattern, cell) for cell in filled(row))


def _survey_rows(header: Sequence[str | None], below: Rows) -> int:
    """Qualtrics puts the questions, and in CSV a row of its own ids, between the header and the responses."""
    for at, row in enumerate(below[:2]):
        if all(re.match(r"""\{\s*["']ImportId["']""", cell) for cell in filled(row)):
            return at + 1
    pairs = zip(header, below[0] if below else (), strict=False)
    return int(any(_SURVEY_COLUMNS.get(folded(name or "")) == folded(cell or "") for name, cell in pairs))


def heading_of(rows: Rows, expected: Sequence[str], header: Header) -> Heading:
    """The heading of a table that starts with these rows, none of them blank.

    A row that holds one of the ``expected`` column names is the header, whatever is above it.
    """
    at, first = None, 0
    if header == "if any":
        wide = [at for at, row in enumerate(rows) if len(filled(row)) > 1]
        first = next((at for at in wide if _has_number(rows[at], _NUMBER_CELL)), len(rows))
        above = [at for at in wide if at < first]
        at = next((at for at in above if named_row([rows[at]], expected) is not None), above[-1] if above else None)
    elif header and rows:
        at = _header_row(rows, expected)
    if at is None:
        widths = Counter(map(len, rows[first:] or rows)).most_common(1)
        return Heading(("",) * (widths[0][0] if widths else 0), None, first)
    first = at + 1 + _survey_rows(rows[at], rows[at + 1 :])
    # A survey's column may be named by its question.
    at += (len(expected) == 1 and named_row(rows[at:first], expected)) or 0
    return Heading(tuple((name or "").strip() for name in rows[at]), at, first)


def headed(cells: pl.DataFrame, heading: Heading) -> pl.DataFrame:
    """Give the columns their names. One with neither a name nor a value is dropped."""
    columns: dict[str, pl.Series] = {}
    for number, (name, column) in enumerate(zip(heading.names, cells, strict=True), 1):
        if name or column.null_count() < len(column):
            columns[free_name(name or f"column_{number}", columns)] = column
    return pl.DataFrame(columns)


def asides(table: pl.DataFrame, text: str, *, is_start: bool) -> pl.Series:
    """Which rows have no text because they hold totals, or the units below the header."""
    first = table.select(pl.coalesce(pl.all())).to_series()
    is_aside = first.str.contains(TOTAL) & ~first.str.contains(r"(?i)^all$")
    if is_start and all(re.match(_UNIT, cell) for cell in filled(table.row(0))):
        is_aside = is_aside.scatter(0, True)
    return is_aside & table[text].is_null()


def numbered_rows(
    text: str, separator: str, *, quoted: bool = True, is_by_hand: bool = True, strict: bool = False
) -> Iterator[tuple[list[str] | None, int]]:
    """Each row, or ``None`` if a quotation mark is out of place in it, and how many lines have been read with it."""
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    lines, start, quote = io.StringIO(text).readlines(), 0, '"' if quoted else None
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        rows = csv.reader(rest, delimiter=separator, quotechar=quote, skipinitialspace=is_by_hand, strict=strict)
        done = start
        try:
            for row in rows:
                yield row, (done := start + rows.line_num)
            return
        except csv.Error:
            # An unclosed mark has swallowed later rows, so they are read again.
            yield None, (start := done + 1)


def _sample_rows(sample: str, separator: str, *, quoted: bool = True) -> tuple[list[list[str]], list[int]]:
    """The first rows that are not blank, and the line that each ends on."""
    found = ((row, line) for row, line in numbered_rows(sample, separator, quoted=quoted) if row and filled(row))
    pairs = list(islice(found, SAMPLE_ROWS))
    return [row for row, _ in pairs], [line for _, line in pairs]


def _separator(sample: str, default: str, expected: Sequence[str]) -> str:
    """The separator that isolates an expected name, or else cuts most rows into equally many cells."""
    if re.match(r'"[^"\n]*"(?:(?: "[^"\n]*")+\n|\n"1" ")', sample):
        return " "

    def fit(separator: str) -> tuple[bool, bool, float, bool]:
        rows = _sample_rows(sample, separator)[0] or [[""]]
        named = named_row(rows[:10], expected)
        width = len(rows[named]) if named is not None else Counter(map(len, rows)).most_common(1)[0][0]
        # R gives its column of row names no heading.
        share = max(sum(len(row) == width + more for row in rows) for more in range(1 + sample.startswith('"')))
        return named is not None, width > 1, share / len(rows), separator == default

    return max(",\t;|", key=fit)


def regular_quotes(data: bytes, separator: str, *, may_be_cut: bool = True) -> Ints | None:
    """The places of the quotation marks, or ``None`` unless they stand only around whole cells, as RFC 4180 asks.

    Marks open and close in turn, and a doubled one closes and opens again. So what precedes each opening mark, and
    what follows each closing one, must be a separator, a line end or another mark. If the data ``may_be_cut``, its
    last cell may be left open.
    """
    text = np.frombuffer(data, np.uint8)
    marks, is_edge = np.flatnonzero(text == ord('"')), np.isin(np.arange(256), list(f'"\n{separator}'.encode()))
    # Past either end of the text, the mark itself stands in for its neighbour.
    neighbours = text.take(marks[::2] - 1, mode="clip"), text.take(marks[1::2] + 1, mode="clip")
    is_closed = len(marks) % 2 == 0
    return marks if (is_closed or may_be_cut) and all(is_edge[side].all() for side in neighbours) else None


def tsv_is_quoted(data: bytes) -> bool | None:
    """Whether quotation marks enclose cells, judged by the lines from the first mark on; ``None`` if there is none.

    In most TSV files they are ordinary characters.
    """
    if (at := data.find(b'"')) < 0:
        return None
    start = data.rfind(b"\n", 0, at) + 1
    is_cut = len(data) > start + SAMPLE_BYTES
    text = data[start : start + SAMPLE_BYTES].decode(errors="ignore")
    lines = [line for line in text.split("\n")[: -1 if is_cut else None] if line]
    is_regular = regular_quotes(text.encode(), "\t", may_be_cut=is_cut) is not None
    tabs = {line.count("\t") for line in lines[TITLE_ROWS * (len(lines) > 99) :]}
    if len(tabs) == 1 and tabs != {0}:
        # Every line is a whole row, so no quotation mark can open a cell of several lines.
        return is_regular and all(line.count('"') % 2 == 0 for line in lines)
    has_long_cell = re.search('(?:^|[\t\n])"[^"\t\n]*\n[^"\t]*"(?:[\t\n]|$)', text)
    return is_regular or bool(has_long_cell)


def layout_of(data: bytes, format: str, expected: Sequence[str], header: Header) -> Layout:
    """The layout of a CSV or TSV file that starts with ``data``."""
    # A wide table's header alone may be longer than the usual sample.
    size = SAMPLE_BYTES + (8 * data.find(b"\n") if data.find(b"\n") > SAMPLE_BYTES // 8 else 0)
    sample = data[:size].decode(errors="ignore").replace("\0", " ")
    sample = re.sub(r"\A(?:sep=.|```\w*)\n", "\n", sample)
    is_escaped = sample.startswith('"') and '\\"' in sample
    separator = _separator(
        sample.replace('\\"', '""') if is_escaped else sample, "\t" if format == "tsv" else ",", expected
    )
    is_from_r = separator == " " or (is_escaped and regular_quotes(sample.encode(), separator) is None)
    sample = sample.replace('\\"', '""') if is_from_r else sample
    quoted = tsv_is_quoted(sample.encode()) if separator == "\t" else True
    rows, ends = _sample_rows(sample, separator, quoted=bool(quoted))
    if len(data) > size and len(rows) > 2 and ends[-1] > sample.count("\n"):
        rows.pop()
    if header and _has_row_names(rows, sample):
        rows[0].insert(0, "row")
    heading = heading_of(rows, expected, header)
    above = ends[heading.first_data - 1] if heading.first_data else int(data.startswith((b"sep=", b"```")))
    is_by_hand = bool(quoted) and f'{separator} "' in sample and regular_quotes(sample.encode(), separator) is None
    return Layout(separator, quoted, is_by_hand, is_from_r, heading, above)


def _has_row_names(rows: Rows, sample: str) -> bool:
    """Whether each row starts with a quoted name that has no heading, as R writes them."""
    is_wider = len(rows) > 1 and all(len(row) == len(rows[0]) + 1 for row in rows[1:])
    return is_wider and bool(re.match(r'"[^\n]*"\n"', sample)) and len({row[0] for row in rows[1:]}) == len(rows) - 1
