"""Frequency lists as people save them, told apart from texts and recounted under our token rules."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import polars as pl

from tallygram.core.container import is_container
from tallygram.core.errors import InputError, listing
from tallygram.core.progress import notice
from tallygram.counts.matrices.document_term import count_matrix
from tallygram.reading.corpus import Corpus
from tallygram.reading.files.contents import Content, open_files
from tallygram.reading.files.paths import find_files
from tallygram.reading.metadata.fields import free_name
from tallygram.reading.options import ReadOptions
from tallygram.reading.tables.layouts import read_table
from tallygram.sources.opening import tokenize
from tallygram.tokens import forms
from tallygram.tokens.settings import TokenSettings

_WORD_NAMES = ("ngram", "word", "words", "type", "token", "term", "feature", "lemma", "item", "form")
_COUNT_NAMES = ("count", "counts", "frequency", "freq", "n", "occurrences", "freqcount", "total")
_NUMBER = r"\d[\d.,'\u2019\u00a0\u202f ]*(?:[eE][+-]?\d+)?"
# A failed number counts too, so that its row is reported and not taken for a header.
_NUMBER_CELL = rf"(?i)^(?:-?{_NUMBER}|nan|n/?a|-?inf(?:inity)?|#\S+[!?]|#n/a)$"
_TOTAL = r"(?i)^\W*(?:grand )?(?:totals?|sum|summe|gesamt|totale|totaal|all)\W*$"
_GROUPED = r"^[1-9]\d{0,2}(?:[.,'\u2019\u00a0\u202f ]\d{3})+$"
_TAG = r"[A-Z][A-Z\d$]{1,4}|[a-z]{2}\d"
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 14, 2000
_LONGEST_ENTRY = 40


def frequency_list(source: Any, n: int) -> pl.DataFrame | None:
    """The ``ngram`` and ``count`` of each entry if ``source`` is a list of ``n``-grams, or ``None`` if it is text."""
    if isinstance(source, Mapping):
        if not source or not all(isinstance(count, Real) for count in source.values()):
            return None
        cells = {"ngram": list(map(str, source)), "count": list(map(str, source.values()))}
        return _entries(pl.DataFrame(cells), "The frequency list", n)
    if type(source).__module__.startswith("pandas") and source.ndim == 2:
        source = pl.DataFrame({str(name): list(map(str, column)) for name, column in source.items()})
    if isinstance(source, pl.DataFrame):
        plain = [name for name, kind in source.schema.items() if not kind.is_nested()]
        return _entries(source.select(plain).cast(pl.String), "The frequency list", n)
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(Path(source).expanduser()):  # noqa: PTH113
        return None
    if is_container(source):
        return None
    contents = list(islice(open_files(find_files([source], []), ReadOptions()), 2))
    if len(contents) != 1 or contents[0].format is None or (table := _table(contents[0])) is None:
        return None
    return _entries(table.cast(pl.String), contents[0].name, n)


def _table(content: Content) -> pl.DataFrame | None:
    if content.format in {"parquet", "json", "jsonl"}:
        table = read_table(content)
        is_mapping = table.height == 1 and all(kind.is_numeric() for kind in table.dtypes)
        if is_mapping:
            return pl.DataFrame({"ngram": table.columns, "count": list(map(str, table.row(0)))})
        return table.select(name for name, kind in table.schema.items() if not kind.is_nested())
    if content.format != "xlsx":
        sample = content.data[:_SAMPLE_BYTES].decode(errors="ignore")
        lines = [line for line in sample.split("\n") if re.search(r"[^\s,;]", line)]

        def share(pattern: str) -> float:
            return sum(bool(re.search(pattern, line)) for line in lines) / max(len(lines), 1)

        is_spaced = share(r"^\s*\d+ +\S[^\t]*$|^[^\t]*[^\s,;|] +\d[\d.,]*\s*$") >= 0.5
        if is_spaced and (content.format == "txt" or share("[,;\t]") < 0.5):
            return _spaced(content, count_first=share(r"^\s*\d+ ") > share(r" \d[\d.,]*\s*$"))
        if content.format == "txt":
            if share(r'(^|[\t,;|])[ "]*\d[\d.,]*[ "]*($|[\t,;|])') < 0.5:
                return None
            content = content._replace(format="tsv")
    return _with_header(read_table(content, (*_WORD_NAMES, *_COUNT_NAMES), header=False))


def _spaced(content: Content, *, count_first: bool) -> pl.DataFrame:
    """Lines of a word and its count with only spaces between, as `uniq -c` writes them."""
    lines = pl.Series("line", content.data.decode().split("\n")).str.strip_chars()
    if (columns := _in_columns(lines)) is not None:
        return _with_header(columns)
    pattern = r"^(?<count>\S+) +(?<ngram>.+)$" if count_first else r"^(?<ngram>.+?) +(?<count>\S+)$"
    cells = lines.str.extract_groups(pattern).struct.unnest()
    # Above the list, a line of one word is a title; inside it, a lost count.
    is_entry = cells["ngram"].is_not_null()
    if (is_lone := ~is_entry & is_entry.cum_max() & lines.str.contains(r"\w")).any():
        raise InputError(f"Line {is_lone.arg_true()[0] + 1} of {content.name} lacks a word or its count; mend it.")
    return _with_header(cells.drop_nulls().rename({"ngram": "column_1", "count": "column_2"}))


def _in_columns(lines: pl.Series) -> pl.DataFrame | None:
    """The cells of a list that has a second number or a tag on each line, which would pass for more of the word."""
    rows = lines.filter(lines != "").str.extract_all(r"\S+")
    width = rows.list.len().mode().max()
    if not isinstance(width, int) or width < 3 or (rows.list.len()[1:] != width).any():
        return None
    cells = pl.DataFrame({f"column_{at + 1}": rows.list.get(at, null_on_oob=True) for at in range(width)})
    is_aside = [column[1:].str.contains(rf"^(?:{_NUMBER}|{_TAG})$").sum() >= 0.8 * (len(rows) - 1) for column in cells]
    numbers = sum(column[1:].str.contains(f"^{_NUMBER}$").all() for column in cells)
    return cells if numbers > 1 or (numbers and is_aside.count(False) == 1) else None


def _with_header(cells: pl.DataFrame) -> pl.DataFrame:
    """The data starts at the first row with a number beside something else, or below a row of usual names."""
    head = [[(cell or "").strip() for cell in row] for row in cells.head(50).rows()]
    wide = [at for at, row in enumerate(head) if sum(map(bool, row)) > 1]
    first = next((at for at in wide if any(re.search(_NUMBER_CELL, cell) for cell in head[at])), len(head))
    above = [at for at in wide if at < first]
    named = [at for at in above if _named(head[at], (*_WORD_NAMES, *_COUNT_NAMES, "text"))]
    if not (candidates := named[:1] or above[-1:]):
        return cells.slice(first)
    names: list[str] = []
    for number, name in enumerate(head[candidates[0]], 1):
        names.append(free_name(name or f"column_{number}", names))
    return cells.rename(dict(zip(cells.columns, names, strict=True))).slice(candidates[0] + 1)


def _entries(table: pl.DataFrame, name: str, n: int) -> pl.DataFrame | None:
    """A list has a column of numbers, and no column of anything longer than an n-gram."""
    sample = [column.drop_nulls().str.strip_chars() for column in table.head(_SAMPLE_ROWS)]
    sample = [column for column in sample if len(column)]
    numbers = [column.name for column in sample if 2 * column.str.contains(f"^-?{_NUMBER}$").sum() > len(column)]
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
            table = table.filter(pl.col(words) != "!!WHOLE_CORPUS")
        if len(numbers) > 1:
            raise InputError(f"{name} has several columns of numbers ({listing(numbers)}); head one of them 'count'.")
        counts = numbers[0]
    entries = table.select(ngram=pl.nth(table.columns.index(words)), count=pl.nth(table.columns.index(counts)))
    entries = entries.filter(pl.col("ngram").is_not_null())
    entries = entries.with_columns(count=_whole_numbers(entries, name))
    return entries.filter(~(pl.col("ngram").str.contains(_TOTAL) & (2 * pl.col("count") == pl.sum("count"))))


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


def counts_in_list(entries: pl.DataFrame, n: int, settings: TokenSettings) -> pl.DataFrame:
    """The ``ngram count`` of a list under our rules, so that "The" joins "the" and punctuation goes."""
    if settings.unit == "char":
        spelled = pl.Series([forms.fold(entry, settings) for entry in entries["ngram"]], dtype=pl.String)
        lengths = spelled.str.len_chars()
        table = entries.with_columns(ngram=spelled).filter(lengths == n).group_by("ngram").agg(pl.sum("count"))
    else:
        lengths = entries["ngram"].str.count_matches(r"\S+")
        entries = entries.filter(lengths <= n)
        corpus = Corpus.from_texts(entries["ngram"].to_list())
        tokens = tokenize(corpus, replace(settings, min_word_count=1, sentence_pattern=None), keep_text=False)
        matrix = count_matrix(tokens, [n])
        table = pl.DataFrame({"ngram": matrix.terms, "count": entries["count"].to_numpy() @ matrix.counts})
    if len(lengths) and not (lengths == n).any():
        raise InputError(f"The frequency list holds {lengths.mode().min()!s}-grams, not {n}-grams; give that order.")
    if others := (lengths != n).sum():
        notice(f"Left out {others:,} of the frequency list's entries, which are not {n}-grams.")
    return table.filter(pl.col("count") > 0)
