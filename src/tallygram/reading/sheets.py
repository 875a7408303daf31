"""Metadata from outside the documents: a sheet that names them, and their files' names."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tallygram.core.errors import ChoiceError, InputError, LimitError, OptionError, TallygramError, listing
from tallygram.core.notes import Notes
from tallygram.core.options import spell
from tallygram.core.progress import Collector, reporting
from tallygram.metadata.cells import CELLS, spelled, stack, trimmed
from tallygram.metadata.fields import folded, free_name
from tallygram.reading.files.contents import Content, open_files
from tallygram.reading.files.kinds import TABLES, format_by_name, suffix_pattern
from tallygram.reading.files.paths import File
from tallygram.reading.options import ReadOptions
from tallygram.reading.strings import in_our_terms
from tallygram.reading.tables.reader import read_table_file, whole_table
from tallygram.reading.tables.rows import as_fields, with_safe_names

_KEY_NAMES = ("document", "doc_id", "filename", "file", "file_name", "file name", "path", "id", "xml:id", "name")
_FILE_HEADING = re.compile(r"(?<![a-z])(?:file|path|datei|fichier|archivo)")
_MOST_CANDIDATES = 5
_LARGEST_UNASKED = 1 << 25


def _keys(names: pl.Series) -> pl.Series:
    """A name as it is compared: whatever its case, slashes and extensions."""
    plain = spelled(names).str.strip_chars().str.normalize("NFC").str.to_lowercase().str.replace_all(r"\\", "/")
    return plain.str.replace(suffix_pattern(), "").str.replace(r"^\./", "").replace("", None)


def _last_part(keys: pl.Series) -> pl.Series:
    return keys.str.replace(r"^.*/", "")


def _unpadded(keys: pl.Series) -> pl.Series:
    """Without leading zeros, since a spreadsheet turns 007 into 7."""
    return _last_part(keys).str.replace(r"^0+([0-9]+)$", "${1}")


def _last_two(keys: pl.Series) -> pl.Series:
    return keys.str.extract(r"((?:[^/]*/)?[^/]*)$")


class _Lookup:
    """Finds the one row of a column that names a document: exactly, by its path, or else by the end of that."""

    def __init__(self, column: pl.Series) -> None:
        self._column, self._keys = column, _keys(column)
        self._rows: dict[int, dict[str, int]] = {}
        self.twice = set(self._keys.filter(self._keys.is_duplicated()).drop_nulls())

    def _ways(self, names: pl.Series) -> Iterator[tuple[pl.Series, Callable[[], pl.Series]]]:
        """Ever looser ways to match: the documents' names, and a function that spells the column likewise."""
        ours, theirs = _keys(names), self._keys

        def bare() -> pl.Series:
            # With folders on both sides, a/1 is not b/1.
            return theirs.set(theirs.str.contains("/").fill_null(False), None)

        yield names, lambda: spelled(self._column)
        yield ours, lambda: theirs
        yield _last_two(ours), lambda: _last_two(theirs)
        yield _last_part(ours), bare
        yield ours, lambda: _last_part(theirs)
        yield _unpadded(ours), lambda: _unpadded(bare())

    def rows_for(self, names: pl.Series) -> pl.Series:
        rows = pl.repeat(None, len(names), dtype=pl.UInt32, eager=True)
        for way, (wanted, offer) in enumerate(self._ways(names)):
            if way not in self._rows:
                lone = (offered := offer()).is_unique() & offered.is_not_null()
                self._rows[way] = dict(zip(offered.filter(lone).to_list(), lone.arg_true().to_list(), strict=True))
            rows = rows.fill_null(pl.Series(list(map(self._rows[way].get, wanted.to_list())), dtype=pl.UInt32))
            if not rows.has_nulls():
                break
        return rows


class Key(NamedTuple):
    column: str
    named: int
    """How many documents it names."""


_NO_KEY = Key("", 0)


class Sheet(NamedTuple):
    name: str
    table: pl.DataFrame
    """Its fields. Rows that are alike stand once."""
    found_in: tuple[str, ...] = ()
    """The names of its files, if it was found among the documents."""

    @classmethod
    def of(cls, table: pl.DataFrame, name: str, *, typed: bool) -> "Sheet":
        return cls(name, pl.DataFrame(as_fields(with_safe_names(table), typed=typed)).unique(maintain_order=True))

    def keys_for(self, names: pl.Series, *, are_files: bool) -> list[Key]:
        """The columns that name any of these documents, the likeliest key first."""
        loose, exact, found = _unpadded(_keys(names)), _last_part(names.str.to_lowercase()), []
        for column in self.table:
            if column.dtype not in (CELLS, pl.String) and not column.dtype.is_numeric():
                continue
            if count := int(loose.is_in(_unpadded(_keys(column)).implode()).sum()):
                cells, heading = trimmed(spelled(column)).str.to_lowercase(), folded(column.name)
                is_for_files = are_files and bool(_FILE_HEADING.search(heading))
                # Any column of small numbers matches 1.txt and 2.txt by chance, so its matches count for a third.
                is_by_chance = are_files and not is_for_files and cells.str.contains(r"^(?:0|[1-9][0-9]*)$").all()
                in_full = int(exact.is_in(_last_part(cells).implode()).sum())
                weight = count / 3 if is_by_chance else count
                found.append(((weight, in_full, is_for_files, heading in _KEY_NAMES), Key(column.name, count)))
        return [key for _, key in sorted(found, key=lambda pair: pair[0], reverse=True)]


def read_sheet(given: Any, sheet: str | None) -> Sheet:
    """The table that the option ``meta`` is or names. ``sheet`` counts if that is a workbook with several."""
    if isinstance(given, str | os.PathLike):
        try:
            cells = read_table_file(given, _KEY_NAMES)
        except ChoiceError:
            if sheet is None:
                raise
            cells = read_table_file(given, _KEY_NAMES, sheet)
        return Sheet.of(cells, name := Path(given).name, typed=format_by_name(name) == "parquet")
    table = pl.DataFrame(given, strict=False) if isinstance(given, dict) else in_our_terms(given)
    if not isinstance(table, pl.DataFrame):
        raise OptionError(f"{spell('meta')} must be a table or its file, not a {type(given).__name__}.")
    return Sheet.of(table, "the metadata", typed=True)


def _members(file: File) -> list[str]:
    """The names in a zip file, which cost little to list."""
    names: list[str] = []

    def note(name: str) -> bool:
        names.append(name)
        return False

    with suppress(TallygramError):
        list(open_files([file], ReadOptions(), wanted=note))
    return names


def _at_most(contents: Iterator[Content], name: str) -> Iterator[Content]:
    size = 0
    for content in contents:
        if content.name == name:
            if content.path is not None or (size := size + len(content.data)) > _LARGEST_UNASKED:
                raise LimitError(f"{name} is too large to be taken for metadata unasked.")
            yield content


def find_sheet(files: Sequence[File], text: str | None = None) -> Sheet | None:
    """The tables among some documents, or in their zip file, that name most of them or list their files, as one.

    If a column is named as the ``text``, some other table must be left to hold it.
    """
    holders = {file.name: file for file in files if file.size or not file.listed}
    zips = [file for file in holders.values() if file.name.lower().endswith(".zip")]
    for file in zips if len(zips) <= _MOST_CANDIDATES else ():
        del holders[file.name]
        holders |= dict.fromkeys(_members(file), file)
    tables = [name for name in holders if format_by_name(name) in TABLES]
    # Each of many folders may have a sheet, under one name.
    candidates = set(map(posixpath.basename, tables))
    if not tables or len(candidates) > _MOST_CANDIDATES or len(tables) == len(holders):
        return None
    documents, found = pl.Series([name for name in holders if name not in tables]), []
    are_many = len(tables) > _MOST_CANDIDATES
    for name in tables:
        if posixpath.basename(name) in candidates:
            # Trying each of many sheets on all the documents would take quadratic time.
            near = documents.filter(documents.str.starts_with(_folder_of(name))) if are_many else documents
            if described := _describing(holders[name], name, near, text):
                found.append(described)
            elif are_many and not found:
                candidates.remove(posixpath.basename(name))
    return _as_one(found) if found and (text is None or len(found) < len(tables)) else None


class _Found(NamedTuple):
    sheet: Sheet
    key: str
    documents: pl.Series
    """The names of those that it may be about."""


def _folder_of(name: str) -> str:
    return name.removesuffix(posixpath.basename(name))


def _describing(holder: File, name: str, documents: pl.Series, text: str | None) -> _Found | None:
    """The table of this name, if it is about these documents."""
    contents = open_files([holder], ReadOptions(), wanted=name.__eq__)
    with suppress(TallygramError), reporting(Collector()):
        table = whole_table(_at_most(contents, name), _KEY_NAMES)
        if table is not None and table.height and table.width > 1:
            sheet = Sheet.of(table, name, typed=format_by_name(name) == "parquet")
            key, count = next(iter(sheet.keys_for(documents, are_files=True)), _NO_KEY)
            # A table of texts whose ids are 1, 2, 3 is not about 1.txt.
            is_texts = "text" in map(folded, table.columns) and folded(key) != "text"
            # The text column may be given by its number, or by part of its heading.
            is_texts |= text is not None and (text.isdecimal() or any(folded(text) in folded(c) for c in table.columns))
            is_most = 2 * count >= min(len(documents), table.height)
            if count and not is_texts and (is_most or (count >= 3 and "file" in folded(key))):
                return _Found(sheet._replace(found_in=(name,)), key, documents)
    return None


def _as_one(found: Sequence[_Found]) -> Sheet:
    """One sheet whose key is each document's whole name, where short names would be taken for one another."""
    tables, key = [], found[0].key
    for sheet, own_key, documents in found:
        folder = _folder_of(sheet.name)
        rows, is_beside = _Lookup(sheet.table[own_key]).rows_for(documents), documents.str.starts_with(folder)
        # The row "january" of 2023/metadata.csv is not about 2024/january.txt.
        is_namesake = ~is_beside & rows.is_in(rows.filter(is_beside).implode())
        if len(found) == 1 and not is_namesake.any():
            return sheet
        is_named = rows.is_not_null() & ~is_namesake
        unused = sheet.table.filter(~pl.int_range(pl.len()).is_in(rows.implode())).drop_nulls(own_key)
        names = pl.concat([documents.filter(is_named), folder + spelled(unused[own_key])])
        table = pl.concat([sheet.table[rows.filter(is_named)], unused])
        tables.append(table.with_columns(names.alias(key)).drop({own_key} - {key}))
    found_in = tuple(one.sheet.name for one in found)
    filled = pl.when(pl.col(CELLS) != b"").then(pl.col(CELLS))
    values = stack(tables).with_columns(filled).group_by(key, maintain_order=True).agg(pl.all().drop_nulls().unique())
    for column in values.drop(key):
        if len(disputed := values[key].filter(column.list.len() > 1)):
            raise InputError(
                f"{disputed[0]} has more than one {column.name!r} in {listing(found_in)}; mend or remove one."
            )
    name = found_in[0] + f" (with {len(found) - 1:,} more)" * (len(found) > 1)
    return Sheet(name, values.with_columns(pl.exclude(key).list.first()), found_in)


class Joiner:
    """Adds a sheet's fields to batches of documents, and keeps track of what did not match."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._key: tuple[str, str] | None = None
        self._rivals: list[str] = []
        """Columns that name as many documents as the key does, but by other rows."""
        self._lookup = cache(lambda name: _Lookup(sheet.table[name]))
        self._used: set[int] = set()
        self._unmatched: list[str] = []

    def _settle_key(self, fields: pl.DataFrame) -> tuple[str, str] | None:
        """The documents' field and the sheet's column to join by: the pair that matches most documents.

        The field is ``document``, ``source``, or any that the sheet has under the same name.
        """
        shared = [name for name in fields.columns[2:] if name != "folder" and name in self._sheet.table.columns]
        own = [(name, name) for name in shared if self._sheet.table[name].is_unique().all()]
        counts = {pair: self._lookup(pair[1]).rows_for(spelled(fields[pair[0]])).count() for pair in own}
        are_files, rivals = (_keys(fields["document"]) == _keys(fields["source"])).all(), {}
        for name in ("document", "source"):
            keys = self._sheet.keys_for(fields[name], are_files=are_files or name == "source")
            column, count = keys[0] if keys else _NO_KEY
            rivals[name, column] = [key.column for key in keys[1:] if key.named >= count]
            # Row numbers would match any column of small numbers.
            is_by_chance = fields[name].str.contains(r"^[0-9]+$").all() and folded(column) not in _KEY_NAMES
            counts[name, column] = 0 if is_by_chance and own else count
        best = max(counts, key=lambda pair: (counts[pair], pair[0] == "document"))
        if others := rivals.get(best):
            chosen = self._lookup(best[1]).rows_for(names := fields[best[0]])
            self._rivals = [other for other in others if (self._lookup(other).rows_for(names) != chosen).any()]
        return best if counts[best] else None

    def joined(self, fields: pl.DataFrame) -> pl.DataFrame:
        """The sheet's fields win over those that documents bring, such as a title."""
        self._key = self._key or self._settle_key(fields)
        if self._key is None or self._key[0] not in fields.columns:
            self._unmatched += fields["document"].to_list()
            return fields
        names, lookup = spelled(fields[self._key[0]]), self._lookup(self._key[1])
        rows = lookup.rows_for(names)
        if lookup.twice and rows.has_nulls():
            lost = names.filter(rows.is_null())
            for name, key in zip(lost, _keys(lost), strict=True):
                if {key, str(key).rpartition("/")[2]} & lookup.twice:
                    raise InputError(f"{self._sheet.name} has several rows for {name}; keep one of them.")
        self._used.update(rows.drop_nulls().unique())
        self._unmatched += fields["document"].filter(rows.is_null()).to_list()
        own = {folded(name): name for name in fields.columns}
        added = []
        for column in self._sheet.table[rows]:
            name = own.get(folded(column.name))
            if name == "source" and column.name != self._key[1]:
                added.append(spelled(column).str.strip_chars().fill_null(fields["source"]).alias("source"))
            elif name not in {"document", "source", self._key[0]}:
                fields = fields.drop(name) if name else fields
                added.append(column.alias(free_name(column.name, ())))
        return fields.with_columns(added)

    def finish(self, notes: Notes, *, is_unasked: bool) -> None:
        name, table, found_in = self._sheet
        for file in found_in or [name]:
            notes.decide("meta", file, file)
        if is_unasked:
            notes.add(f"Taking {{}} for the other files' metadata ({spell('meta', 'none')} reads it as text).", name)
        if self._key is None and self._unmatched:
            raise InputError(
                f"No column of {name} names a document such as {self._unmatched[0]}; add a column of file names or ids."
            )
        if self._key is not None:
            way_out = "if that is wrong, remove that column"
            notes.add(f"Joined {name} by its column {self._key[1]}, not by {{}}; {way_out}.", *self._rivals)
            notes.add(f"{name} has no row for {{}}.", *self._unmatched)
            keys = spelled(table[self._key[1]])
            unused = keys.filter(~pl.int_range(table.height, eager=True).is_in(self._used)).drop_nulls()
            notes.add(f"{name} has rows that match no document: {{}}.", *unused)


def check_name_fields(pattern: str) -> None:
    if not re.search(r"\(\?P?<\w+>", pattern):
        raise OptionError(f"{spell('name_fields')} needs a named group for each field, such as (?P<year>\\d{{4}}).")


def with_name_fields(fields: pl.DataFrame, pattern: str, notes: Notes) -> pl.DataFrame:
    """The pattern is tried on the file's own name, then on that without its extension, then on its path."""
    # A row or a line is named like "a.csv:3"; where it has an id instead, its source is the file.
    is_own = fields.select(pl.col("document").str.starts_with(pl.col("source")).fill_null(False)).to_series()
    paths = fields["document"].str.replace(r"(?::[0-9]+)+$", "").zip_with(is_own, fields["source"].fill_null(""))
    distinct = paths.unique(maintain_order=True)
    tried = [_last_part(distinct), _last_part(distinct).str.replace(f"(?i){suffix_pattern()}", ""), distinct]
    chosen = pl.select(pl.coalesce(names.set(~names.str.contains(pattern), None) for names in tried)).to_series()
    notes.add(f"{spell('name_fields')} does not match {{}}.", *distinct.filter(chosen.is_null()))
    found = paths.replace_strict(distinct, chosen, return_dtype=pl.String).str.extract_groups(pattern).struct.unnest()
    named = [column for column in found if not column.name.isdigit()]
    return fields.with_columns(
        column.fill_null(fields[column.name]) if column.name in {"document", "source"} else column.cast(CELLS)
        for column in named
    )
