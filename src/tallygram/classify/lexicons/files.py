"""Lexicons as researchers have them: LIWC dictionaries, and tables of words and categories."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

import polars as pl

from tallygram.core.errors import InputError, listing
from tallygram.core.files import PathLike, extension_of
from tallygram.core.progress import notice
from tallygram.reading.files.decoding import read_text
from tallygram.reading.tables.reader import read_table_file

Matching = Literal["lists", "table", "liwc"]
Lists = dict[str, list[str]]

_LEGEND = re.compile(r"\A\s*%[^\S\n]*\n(.*?)^[^\S\n]*%[^\S\n]*$", re.DOTALL | re.MULTILINE)
_CATEGORY = re.compile(r"\s*(\d+)\s+([^\t]+?)(?:\s+\(.*\))?\s*(?:\t.*)?")
# LIWC 2007 has a few words whose category depends on a neighbour: "<of>131/125", or "(02 134)125/464".
_CONDITION = re.compile(r"(?:<[^<>]*>|\([\d ]*\)) ?\d+(?:/(\d+))?")
_WORD_COLUMNS = ("word", "words", "term", "dicterm", "token", "phrase", "entry", "pattern", "keyword", "lemma")
_CATEGORY_COLUMNS = (
    "category",
    "categories",
    "cat",
    "class",
    "label",
    "sentiment",
    "emotion",
    "polarity",
    "tag",
    "key",
)
_YES = r"(?i)^(?:x|y|yes|true|\+?0*[1-9]\d*(?:\.0+)?)$"
_MARK = r"(?i)^(?:[xyn]|yes|no|true|false|[+-]?\d+(?:\.0+)?)$"
_NUMBER = r"^[+-]?\d*[.,]?\d+$"
_MOST_SCORES = 11
_FEWEST_ROWS_TO_TELL = 8


def read_lexicon(path: PathLike) -> tuple[Lists, Matching]:
    """Each category's entries, in the file's order of categories, and the rules by which they are meant to match."""
    extension = extension_of(path)
    if extension in {"dic", "txt"}:
        text = read_text(path)
        if legend := _LEGEND.match(text):
            return _liwc_lists(legend[1], text, legend.end(), path), "liwc"
        if extension == "dic":
            raise InputError(
                f"{path} is no LIWC dictionary; it must start with its categories, between two lines of %."
            )
    table = read_table_file(path, [*_WORD_COLUMNS, *_CATEGORY_COLUMNS])
    table = table.select(pl.all().cast(pl.String).str.strip_chars().replace("", None))
    lists = _gathered(_table_pairs(table, path))
    if not lists:
        raise InputError(f"{path} puts no word in any category; give it the columns word and category.")
    return lists, "liwc" if extension == "dicx" else "table"


def _liwc_lists(legend: str, text: str, start: int, path: PathLike) -> Lists:
    names = {int(found[1]): found[2] for found in map(_CATEGORY.fullmatch, legend.split("\n")) if found}
    lists: Lists = {name: [] for name in names.values()}
    conditional = []
    for number, line in enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1):
        plain, conditions = _CONDITION.subn(r" \1 ", line)
        entry, codes = _entry_and_codes(plain)
        if unknown := [code for code in codes if not code.isdecimal() or int(code) not in names]:
            raise InputError(f"Line {number} of {path} has the category {unknown[0]}, which is not listed at the top.")
        conditional += [entry] * bool(conditions)
        for code in codes:
            lists[names[int(code)]].append(entry)
    if conditional:
        notice(f"In {path}, these count as they would with no special neighbour: {listing(conditional)}.")
    return lists


def _entry_and_codes(line: str) -> tuple[str, list[str]]:
    """The numbers follow a tab, or spaces where the file was typed."""
    entry, _, codes = line.strip().partition("\t")
    words, numbers = entry.split(), codes.replace(",", " ").split()
    while not codes and len(words) > 1 and words[-1].rstrip(",").isdecimal():
        numbers.append(words.pop().rstrip(","))
    return " ".join(words), numbers


def _gathered(pairs: Iterable[tuple[str | None, str | None]]) -> Lists:
    """A category that was typed as "joy", "Joy" and "joy." is one, under its first spelling."""
    lists: Lists = {}
    spellings: dict[str, str] = {}
    for word, category in pairs:
        if word and category:
            key = " ".join(unicodedata.normalize("NFKC", category).casefold().split()).rstrip(".")
            lists.setdefault(spellings.setdefault(key, category), []).append(word)
    return lists


def _table_pairs(table: pl.DataFrame, path: PathLike) -> Iterator[tuple[str | None, str | None]]:
    word, category = _named(table, _WORD_COLUMNS), _named(table, _CATEGORY_COLUMNS)
    if table.width < 2:
        raise InputError(f"{path} has one column; add a column of categories, or name the list in a TOML file.")
    words = table[word] if word else next(column for column in table if column.name != category)
    others = table.drop(words.name)
    marks = [column for column in others if _all(column, _MARK) and not re.match(_MARK, column.name)]
    if category is None and marks and (len(marks) > 1 or _all(marks[0], f"{_YES}|^0$")):
        # A column for each category, with a mark beside its words.
        for column in marks:
            yield from ((entry, column.name) for entry in words.filter(column.str.contains(_YES)))
    elif word or category:
        yield from _listed_pairs(words, others[category or others.columns[0]], others, path)
    elif (second := others.to_series()).drop_nulls().is_duplicated().any() or second.name in second:
        notice(f"{path} has no column named word or category, so its first row is read as an entry.")
        first_row = pl.DataFrame([table.columns], table.schema, orient="row")
        whole = pl.concat([first_row, table])
        yield from _listed_pairs(whole[words.name], whole[second.name], whole.drop(words.name), path)
    elif table.width > 2 or table.height >= _FEWEST_ROWS_TO_TELL or table.null_count().sum_horizontal().item():
        notice(f"Taking each column of {path} for the words of one category.")
        yield from ((entry, column.name) for column in table for entry in column)
    else:
        raise InputError(f"It is not clear how {path} is laid out; give it the columns word and category.")


def _listed_pairs(
    words: pl.Series, categories: pl.Series, others: pl.DataFrame, path: PathLike
) -> Iterator[tuple[str | None, str | None]]:
    """A row for each word and category. A third column of 0 and 1 says whether the word belongs, as in NRC's."""
    if _all(categories, _NUMBER) and categories.n_unique() > _MOST_SCORES:
        raise InputError(f"{path} gives its words scores, and we count categories; add a column named category.")
    rest = others.drop(categories.name)
    if rest.width == 1 and _all(flags := rest.to_series(), "^[01]$"):
        words, categories = words.filter(flags != "0"), categories.filter(flags != "0")
    return zip(words, categories, strict=True)


def _named(table: pl.DataFrame, usual: tuple[str, ...]) -> str | None:
    return next((column for name in usual for column in table.columns if column.strip().lower() == name), None)


def _all(column: pl.Series, pattern: str) -> bool:
    return column.str.contains(pattern).all()
