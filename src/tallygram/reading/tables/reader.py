"""Reading one table file part by part. All that is settled about it is settled once, by its start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, asking, first_line, listing
from tallygram.core.files import PathLike
from tallygram.core.notes import Notes
from tallygram.core.options import spell
from tallygram.reading.documents import Documents
from tallygram.reading.files.contents import Content, malformed, open_files
from tallygram.reading.files.kinds import split_name
from tallygram.reading.files.parts import recut
from tallygram.reading.files.paths import find_files
from tallygram.reading.options import ReadOptions
from tallygram.reading.records import Opening, Records
from tallygram.reading.tables import json_records, layouts
from tallygram.reading.tables.delimited import read_rows, whole_rows
from tallygram.reading.tables.json_paths import crosses_list, inner_text, text_paths
from tallygram.reading.tables.layouts import FORMULA_START, Header, Heading, Layout, ParsedRows
from tallygram.reading.tables.rows import (
    USUAL_TEXT_COLUMNS,
    Origin,
    choose_text,
    documents_of,
    note_choice,
    with_safe_names,
)
from tallygram.reading.tables.workbooks import read_sheet

_JSON = ("json", "jsonl")
_ALL_LINES = (np.array([0]), np.array([1 << 62]))


@dataclass
class TableReader:
    """It holds all that one part needs to know of those before, so a copy can go on in another process."""

    options: ReadOptions
    expected: Sequence[str]
    """The names by which the header is known."""
    header: Header = True
    has_text: bool = True
    """Whether the rows are documents."""
    layout: Layout | None = None
    is_by_line: bool | None = None
    path: str | None = None
    """The text's path in nested JSON, such as ``messages.text``, if that leads through a list of records."""
    text: str | None = None
    opening: Opening = field(default_factory=Opening)
    lines_before: int = 0
    rows_before: int = 0

    @classmethod
    def of_documents(cls, options: ReadOptions) -> "TableReader":
        return cls(
            options,
            [options.text] if options.text and not options.text.isdecimal() else USUAL_TEXT_COLUMNS,
            options.header,
        )

    def safe_cut(self, content: Content) -> int:
        """The end of the last row in this block that is sure to be whole, or 0 if there is none."""
        data = content.data
        if not self.lines_before and len(data) < 2 * layouts.SAMPLE_BYTES:
            return 0
        if content.format in _JSON:
            return len(data) if self.is_by_line or json_records.is_by_line(content) else 0
        layout, start = self._layout_for(content)
        if layout.quoted is None and (at := data.find(b'"')) >= 0:
            if len(data) <= at + layouts.SAMPLE_BYTES:
                return cut if (cut := data.rfind(b"\n", 0, at) + 1) > start else 0
            layout = layout._replace(quoted=layouts.tsv_is_quoted(data))
        return (whole := whole_rows(data[start:], layout)) and start + whole

    def _layout_for(self, content: Content) -> tuple[Layout, int]:
        """The layout, and where the rows start in this part."""
        if self.layout is not None:
            return self.layout, 0
        layout, start = layouts.layout_of(content.data, str(content.format), self.expected, self.header), 0
        for _ in range(layout.head_lines):
            start = content.data.find(b"\n", start) + 1 or len(content.data)
        return layout, start

    def read(self, content: Content, notes: Notes) -> Iterator[Documents]:
        for table, records in self.tables(content, notes):
            if table.height:
                rows_before = self.rows_before - table.height
                origin = Origin(content.name, split_name(content.name)[0], content.format == "parquet", rows_before)
                yield from documents_of(table, str(self.text), self.options, origin, records)
            elif records is not None:
                # A header with no rows is still a table to write.
                yield replace(Documents.concat([]), rows=table, records=records)

    def pass_over(self, content: Content, notes: Notes) -> None:
        """Count the rows of a part that another process will `read`."""
        for _ in self.tables(content._replace(raw=None if self.lines_before else content.raw), notes):
            pass

    def tables(self, content: Content, notes: Notes) -> Iterator[tuple[pl.DataFrame, Records | None]]:
        try:
            for table, records in self._parsed(content, notes):
                table = with_safe_names(table)
                self._choose_text(table, content.name, notes)
                if content.format in {"csv", "tsv", "xlsx"} and self.text in table.columns:
                    table, records = self._without_asides(table, records, content.name, notes)
                self.rows_before += table.height
                yield table, records
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, RecursionError) as error:
            raise malformed(content, first_line(error)) from error
        self.lines_before += content.data.count(b"\n") if content.unfinished else 0

    def _without_asides(
        self, table: pl.DataFrame, records: Records | None, name: str, notes: Notes
    ) -> tuple[pl.DataFrame, Records | None]:
        text = str(self.text)
        if (
            not table[text].has_nulls()
            or not (found := layouts.asides(table, text, is_start=not self.rows_before)).any()
        ):
            return table, records
        notes.add("Passed over a row of totals or units in {}.", name)
        return table.filter(~found), records and records.take(np.flatnonzero(~found.to_numpy()))

    def _choose_text(self, table: pl.DataFrame, name: str, notes: Notes) -> None:
        if self.has_text and self.text is None and table.height:
            chosen = choose_text(with_safe_names(table), self.path or self.options.text, name)
            self.text = chosen.name
            note_choice(chosen, name, notes)

    def _parsed(self, content: Content, notes: Notes) -> Iterator[tuple[pl.DataFrame, Records | None]]:
        if content.path is not None:
            yield from ((part, None) for part in pl.scan_parquet(content.path, glob=False).collect_batches())
        elif content.format == "parquet":
            yield pl.read_parquet(content.data), None
        elif content.format == "xlsx":
            yield self._sheet(content, notes), None
        elif content.format in _JSON:
            yield self._json(content, notes)
        else:
            yield self._delimited(content, notes)

    def _sheet(self, content: Content, notes: Notes) -> pl.DataFrame:
        sheet = read_sheet(content, self.expected, self.options.sheet)
        notes.decide("sheet", sheet.name, content.name, sheet.others)
        if sheet.others and self.options.sheet is None:
            notes.add(f"Reading only the sheet {sheet.name!r} ({spell('sheet')} names another) of {{}}.", content.name)
        heading = layouts.heading_of(sheet.cells.head(layouts.SAMPLE_ROWS).rows(), self.expected, self.header)
        self._note_heading(heading, content.name, notes)
        return layouts.headed(sheet.cells.slice(heading.first_data), heading) if heading.names else pl.DataFrame()

    def _note_heading(self, heading: Heading, name: str, notes: Notes) -> None:
        notes.decide("header", "none" if heading.row is None else f"row {heading.row + 1}", name)
        if heading.row is not None and heading.first_data > heading.row + 1:
            notes.add("Passed over the survey's questions below the header in {}.", name)

    def _delimited(self, content: Content, notes: Notes) -> tuple[pl.DataFrame, Records | None]:
        layout, start = self._layout_for(content)
        data, above = content.data[start:], 0
        if layout.quoted is None:
            layout = layout._replace(quoted=layouts.tsv_is_quoted(data))
        if self.layout is None:
            above = layout.head_lines
            self._note_heading(layout.heading, content.name, notes)
            self.opening = Opening.of(content.raw or b"", content.encoding, above)
        self.layout, with_lines = layout, content.raw is not None
        if self.has_text and self.text is None:
            start_rows = data[: data.find(b"\n", 16 * layouts.SAMPLE_BYTES) + 1 or None]
            found = read_rows(start_rows, layout, None, with_lines=False)
            self._choose_text(found.table, content.name, notes)
        names = layout.heading.names
        text_at = names.index(self.text) if self.text in names else None
        return self._checked(read_rows(data, layout, text_at, with_lines=with_lines), content, notes, above)

    def _json(self, content: Content, notes: Notes) -> tuple[pl.DataFrame, Records | None]:
        if self.is_by_line is None:
            self.is_by_line = json_records.is_by_line(content)
            self.opening = Opening.of(content.raw or b"", content.encoding)
            if not self.is_by_line:
                values = json_records.whole_values(content)
                self._find_path(values, content.name, notes)
                table = json_records.table_of(values, self.path)
                is_one_list = content.raw is not None and (self.path is None or len(values) == 1)
                items = (
                    json_records.list_items(content.raw or b"", content.encoding, self.path) if is_one_list else None
                )
                if items is None and content.raw is not None and table.height == 1 and self.path is None:
                    items = self.opening.records("jsonl", content.raw, content.encoding, *_ALL_LINES)
                return table, items if items and len(items.items) == table.height else None
            start = content.data[: content.data.find(b"\n", layouts.SAMPLE_BYTES) + 1 or None]
            self._find_path(json_records.line_values(start)[0], content.name, notes)
        found = json_records.read_lines(content.data, self.path, with_lines=content.raw is not None)
        return self._checked(found, content._replace(format="jsonl"), notes)

    def _find_path(self, values: list[object], name: str, notes: Notes) -> None:
        wanted = self.options.text
        if wanted is not None and crosses_list(values, wanted):
            self.path = wanted
        else:
            self.path = inner_text(values, self.expected if wanted is None else [wanted.casefold()])
        if self.path is None or not self.has_text:
            return
        paths = [".".join(path) for path, words in text_paths(values)[0].most_common() if words]
        is_found = any(path == self.path or "*" in self.path for path in paths)
        if wanted is not None and not (is_found and f".{self.path}".casefold().endswith(f".{wanted}".casefold())):
            if wanted in paths:
                self.path = None
                return
            raise asking(f"{name} has no text at {wanted!r}; choose {spell('text')} from {listing(paths)}.", text=paths)
        self.text = self.path
        notes.decide("text", self.path, name, paths)
        if wanted is None and (len(values) > 1 or self.path.rpartition(".")[2] != "text"):
            notes.add(f"Taking {self.path!r} for the text ({spell('text')} names another path) in {{}}.", name)

    def _checked(
        self, found: ParsedRows, content: Content, notes: Notes, above: int = 0
    ) -> tuple[pl.DataFrame, Records | None]:
        """Refuse or count the broken rows, and find the others' bytes. ``above`` lines of the part are not rows."""
        if found.broken:
            line, cause = found.broken[0]
            place = f"line {self.lines_before + above + line + 1:,}"
            if not self.options.skip_broken:
                way_out = f"give {spell('skip_broken', True)}" if self.has_text else None
                raise malformed(content, f"{place} {cause}", way_out)
            notes.count("broken row", len(found.broken), f"{place} of {content.name}")
        if content.raw is None or found.lines is None:
            return found.table, None
        firsts, stops = (lines + above for lines in found.lines)
        records = self.opening.records(str(content.format), content.raw, content.encoding, firsts, stops)
        return found.table, replace(records, separator=self.layout.separator if self.layout else "")


def whole_table(
    contents: Iterator[Content], expected: Sequence[str], header: Header = True, sheet: str | None = None
) -> pl.DataFrame | None:
    """The table that ``contents`` are, less our guard against formulas; ``None`` if they are anything else.

    Plain text is taken for TSV. Except in Parquet, the cells are strings.
    """
    following = (content._replace(format="tsv") if content.format == "txt" else content for content in contents)
    first = next(following, None)
    if first is None or first.format is None or first.parsed is not None:
        return None
    reader, notes = TableReader(ReadOptions(sheet=sheet), expected, header, has_text=False), Notes()
    parts = [table for part in recut(first, following, reader.safe_cut) for table, _ in reader.tables(part, notes)]
    if next(following, None) is not None:
        return None
    table = pl.concat(parts, how="diagonal_relaxed") if parts else pl.DataFrame()
    if first.format not in {"csv", "tsv"}:
        return table
    unguarded = table.with_columns(pl.col(pl.String).str.replace(f"^'({FORMULA_START})", "${1}"))
    names = pl.Series(table.columns, dtype=pl.String).str.replace(f"^'({FORMULA_START})", "${1}")
    return unguarded.rename(dict(zip(table.columns, names, strict=True))) if names.is_unique().all() else unguarded


def read_table_file(path: PathLike, expected: Sequence[str], sheet: str | None = None) -> pl.DataFrame:
    """`whole_table` for a file that must be one."""
    table = whole_table(open_files(find_files([Path(path)], []), ReadOptions()), expected, sheet=sheet)
    if table is None:
        raise InputError(f"{path} is not a single table; name one file.")
    return table
