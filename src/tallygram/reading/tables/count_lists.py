"""Frequency lists as people save them, told apart from texts."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import polars as pl

from tallygram.core.container import is_container
from tallygram.core.errors import InputError, listing
from tallygram.reading.files.contents import Content, open_files
from tallygram.reading.files.paths import find_files
from tallygram.reading.options import ReadOptions
from tallygram.reading.strings import in_our_terms
from tallygram.reading.tables.layouts import NUMBER, SAMPLE_ROWS, TOTAL, headed, heading_of
from tallygram.reading.tables.reader import whole_table

_WORD_NAMES = ("ngram", "word", "words", "type", "token", "term", "feature", "lemma", "item", "form")
_COUNT_NAMES = ("count", "counts", "frequency", "freq", "n", "occurrences", "freqcount", "total")
_NAMES = (*_WORD_NAMES, *_COUNT_NAMES, "text")
_TAG = r"[A-Z][A-Z\d$]{1,4}|[a-z]{2}\d|v[bdhmv][bdginz]|pr[fp]|pn[ipqx]|cj[cst]"
_GROUPED = r"^[1-9]\d{0,2}(?:[.,'\u2019\u00a0\u202f ]\d{3})+$"
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 14, 2000
_LONGEST_ENTRY, _MOST_WORDS = 40, 5


def frequency_list(source: Any, n: int) -> pl.DataFrame | None:
    """The ``ngram`` and ``count`` of each entry if ``source`` is a list of ``n``-grams, or ``None`` if it is text."""
    if isinstance(source, Mapping):
        if not source or not all(isinstance(count, Real) for count in source.values()):
            return None
        cells = {"ngram": list(map(str, source)), "count": list(map(str, source.values()))}
        return _entries(pl.DataFrame(cells), "The frequency list", n)
    if getattr(source, "ndim", None) == 2 or hasattr(source, "column_names"):
        source = in_our_terms(source)
    if isinstance(source, pl.DataFrame):
        return _entries(_flat(source).cast(pl.String), "The frequency list", n)
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(Path(source).expanduser()):  # noqa: PTH113
        return None
    if is_container(source):
        return None
    contents = open_files(find_files([source], []), ReadOptions())
    first = next(contents, None)
    if first is None or first.format is None or first.parsed or (table := _table(first, contents)) is None:
        return None
    return _entries(table.cast(pl.String), first.name, n)


def _table(first: Content, rest: Iterator[Content]) -> pl.DataFrame | None:
    if first.format in {"txt", "csv", "tsv"}:
        sample = first.data[:_SAMPLE_BYTES].decode(errors="ignore")
        lines = [line for line in sample.split("\n") if re.search(r"[^\s,;]", line)]

        def share(pattern: str) -> float:
            return sum(bool(re.search(pattern, line)) for line in lines) / max(len(lines), 1)

        is_spaced = share(r"^\s*\d+ +\S[^\t]*$|^[^\t]*[^\s,;|] +\d[\d.,]*\s*$") >= 0.5
        if is_spaced and (first.format == "txt" or share("[,;\t]") < 0.5):
            parts = [first, *rest]
            if parts[-1].name != first.name:
                return None
            whole = first._replace(data=b"".join(part.data for part in parts))
            return _spaced(whole, count_first=share(r"^\s*\d+ ") > share(r" \d[\d.,]*\s*$"))
        if first.format == "txt" and share(r'(^|[\t,;|])[ "]*\d[\d.,]*[ "]*($|[\t,;|])') < 0.5:
            return None
    if first.unfinished and first.format != "txt":
        # A large table of texts is not read to its end just to find that out.
        start = first.data[: first.data.rfind(b"\n", 0, 64 * _SAMPLE_BYTES) + 1]
        with suppress(InputError):
            opening = whole_table(iter([first._replace(data=start, unfinished=False)]), _NAMES, "if any")
            if opening is not None and _entries(_flat(opening).cast(pl.String), first.name, _MOST_WORDS) is None:
                return None
    table = whole_table(chain([first], rest), _NAMES, "if any")
    if table is None or first.format not in {"json", "jsonl"}:
        return table if table is None else _flat(table)
    table = _flat(table)
    is_mapping = table.height == 1 and all(re.fullmatch(f"-?{NUMBER}", cell or "") for cell in table.row(0))
    return pl.DataFrame({"ngram": table.columns, "count": table.row(0)}) if is_mapping else table


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column for column in table if not column.dtype.is_nested()])


def _spaced(content: Content, *, count_first: bool) -> pl.DataFrame:
    """Lines with only spaces between a word and its count, as `uniq -c` writes them, or with a tag too."""
    lines = pl.Series("line", content.data.decode().split("\n")).str.strip_chars()
    if (cells := _in_columns(lines.filter(lines != ""))) is not None:
        return _headed(cells)
    pattern = r"^(?<count>\S+) +(?<ngram>.+)$" if count_first else r"^(?<ngram>.+?) +(?<count>\S+)$"
    cells = lines.str.extract_groups(pattern).struct.unnest()
    # Above the list, a line of one word is a title; inside it, a lost count.
    is_entry = cells["ngram"].is_not_null()
    if (is_lone := ~is_entry & is_entry.cum_max() & lines.str.contains(r"\w")).any():
        raise InputError(f"Line {is_lone.arg_true()[0] + 1} of {content.name} lacks a word or its count; mend it.")
    return _headed(cells.drop_nulls())


def _headed(cells: pl.DataFrame) -> pl.DataFrame:
    heading = heading_of(cells.head(SAMPLE_ROWS).rows(), _NAMES, "if any")
    return headed(cells.slice(heading.first_data), heading) if heading.names else cells


def _in_columns(lines: pl.Series) -> pl.DataFrame | None:
    """The cells of a list that has a second number or a tag on each line, which would pass for more of the word."""
    rows = lines.str.extract_all(r"\S+")
    width = rows.list.len().mode().max()
    if not isinstance(width, int) or width < 3 or (rows.list.len()[1:] != width).any():
        return None
    cells = pl.DataFrame({f"column_{at + 1}": rows.list.get(at, null_on_oob=True) for at in range(width)})
    is_aside = [column[1:].str.contains(rf"^(?:{NUMBER}|{_TAG})$").sum() >= 0.8 * (len(rows) - 1) for column in cells]
    numbers = sum(column[1:].str.contains(f"^{NUMBER}$").all() for column in cells)
    return cells if numbers > 1 or (numbers and is_aside.count(False) == 1) else None


def _entries(table: pl.DataFrame, name: str, n: int) -> pl.DataFrame | None:
    """A list has a column of numbers, and no column of anything longer than an n-gram."""
    sample = [column.drop_nulls().str.strip_chars() for column in table.head(_SAMPLE_ROWS)]
    sample = [column for column in sample if len(column)]
    numbers = [column.name for column in sample if 2 * column.str.contains(f"^-?{NUMBER}$").sum() > len(column)]
    texts = [column for column in sample if column.name not in numbers]
    words, counts = _named([column.name for column in sample], _WORD_NAMES), _named(numbers, _COUNT_NAMES)
    if _named([column.name for column in texts], ("text",)) and not (words and counts):
        return None
    if not (words and counts):
        is_long = (
            (column.str.count_matches(r"\S+") > n) | (column.str.len_chars() > _LONGEST_ENTRY * n) for column in texts
        )
        if not numbers or not texts or any(2 * long.sum() > len(long) for long in is_long):
            return None
    words = words or max(texts, key=pl.Series.n_unique).name
    if counts is None:
        ranks = [str(rank) for rank in range(1, min(table.height, 4) + 1)]
        numbers = [column for column in numbers if table[column].head(4).to_list() != ranks] or numbers
        if len(texts) == 2 and numbers == table.columns[::3]:
            # As in the lists of the British National Corpus: count, word, tag, and the number of files.
            numbers, words = numbers[:1], texts[0].name
        if len(numbers) > 1:
            raise InputError(f"{name} has several columns of numbers ({listing(numbers)}); head one of them 'count'.")
        counts = numbers[0]
    entries = table.select(ngram=pl.nth(table.columns.index(words)), count=pl.nth(table.columns.index(counts)))
    entries = entries.filter(pl.col("ngram").is_not_null())
    entries = entries.with_columns(count=_whole_numbers(entries, name))
    entries = entries.filter(pl.col("ngram") != "!!WHOLE_CORPUS")
    return entries.filter(~(pl.col("ngram").str.contains(TOTAL) & (2 * pl.col("count") == pl.sum("count"))))


def _named(columns: list[str], names: tuple[str, ...]) -> str | None:
    return next((column for name in names for column in columns if column.strip().casefold() == name), None)


def _whole_numbers(entries: pl.DataFrame, name: str) -> pl.Series:
    spelled = entries["count"].fill_null("").str.strip_chars()
    is_grouped = spelled.str.contains(_GROUPED)
    # Where every number has three digits after one mark, those may as well be decimals.
    if not spelled.str.contains(r"^\d+[.,]\d{3}$").all() or spelled.str.contains(",").all():
        spelled = spelled.str.replace_all(r"\D", "").zip_with(is_grouped, spelled)
    counts = spelled.str.replace(",", ".").cast(pl.Float64, strict=False)
    if (is_bad := ~(counts.is_between(0, 1 << 48) & (counts == counts.round())).fill_null(False)).any():
        word, count = entries.filter(is_bad).row(0)
        raise InputError(f"{name} gives {word!r} the count {count or ''!r}; give whole counts, not rates or blanks.")
    return counts.cast(pl.Int64)
