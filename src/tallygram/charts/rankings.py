"""Bars for the first rows of ranked tables."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from tallygram.charts.description import Bar, Bars, Cell, Panels
from tallygram.charts.wording import counted, joined, label, number, short_names
from tallygram.metadata.fields import group_names

CHANCE = 0.05
UNPROVEN = " (unproven)"
_KEY_BARS = 15
_KEY_MEASURES = {"g2_adjusted": "Evidence (adjusted G²)", "g2": "G²", "log_ratio": "Difference (log ratio)"}
_PANELS, _BARS_A_PANEL = 12, 8


def ranking(
    table: pl.DataFrame,
    name: str,
    value: str,
    title: str,
    measure: str = "",
    *,
    most: int = 20,
    spell: Callable[[float], str] = number,
    note: str = "",
) -> Bars:
    """A bar for each of the first rows, from two columns."""
    return Bars(title, _bars(table.drop_nulls(value).head(most), name, value), measure, spell, note=note)


def _bars(rows: pl.DataFrame, name: str, value: str) -> list[Bar]:
    named = zip(short_names(rows[name]), rows.iter_rows(named=True), strict=True)
    return [Bar(text, row[value], Cell(row, name)) for text, row in named]


def rankings_by(table: pl.DataFrame, group: str, name: str, value: str, measure: str = "") -> Panels:
    """A small ranking for each of the first groups, whose rows are consecutive. Scores of zero or less get no bar."""
    key = "row" if group in {"document", "group"} and "row" in table else group
    runs = table.filter(pl.col(value) > 0).with_columns(_run=pl.col(key).rle_id())
    parts = runs.filter(pl.col("_run") < _PANELS).partition_by("_run")
    titles = short_names(part[group][0] for part in parts)
    charts = [
        ranking(part, name, value, title, measure, most=_BARS_A_PANEL)
        for part, title in zip(parts, titles, strict=True)
    ]
    count = runs["_run"].n_unique()
    return Panels("", charts, 3, note=f"The first {_PANELS} of {counted(count, 'group')}." * (count > _PANELS))


def changes(table: pl.DataFrame) -> Bars:
    """The first risers and fallers that are no chance, each with its date. A bar opens the word's trend."""
    sure = table.filter(pl.col("p") < CHANCE)
    rows = pl.concat(sure.filter(side).head(_KEY_BARS) for side in (pl.col("change") > 0, pl.col("change") < 0))
    rows = rows.sort("change", descending=True, maintain_order=True)
    dated = zip(_bars(rows, "ngram", "change"), short_names(group_names(rows["when"]), 20), strict=True)
    bars = [bar._replace(name=joined(bar.name, "·", when)) for bar, when in dated]
    note = f"Only trends with p below {CHANCE} have a bar{', with its date' if bars else ', and there is none'}."
    return Bars("What rose and fell", bars, "Change (log ratio)", sides=("Rose", "Fell"), note=note)


def _keyness_by_group(table: pl.DataFrame) -> Panels:
    """What is typical of each group. Where a group has ``p``, only differences that it says are no chance."""
    sure = table.filter(pl.col("p").fill_null(0) < CHANCE, pl.col("log_ratio") > 0)
    is_by_evidence = table.select((pl.col("g2_adjusted").diff().over("group") <= 0).all()).item()
    value = "g2_adjusted" if is_by_evidence else "log_ratio"
    panels = rankings_by(sure, "group", "ngram", value, _KEY_MEASURES[value])
    untested = sure.group_by("group", maintain_order=True).agg(pl.col("p").is_null().all())["p"]
    marked = [
        replace(one, title=one.title + UNPROVEN * mark) for one, mark in zip(panels.charts, untested, strict=False)
    ]
    note = f"{panels.note} Differences with p of {CHANCE} or more have no bar{'' if marked else ', which leaves none'}."
    note += f" Groups marked{UNPROVEN} have too few documents to rule out chance." * untested.any()
    return replace(panels, charts=marked, note=note.strip())


def keyness(table: pl.DataFrame, target: object = None, reference: object = None) -> Bars | Panels:
    """What is typical of each side. If the table has ``p``, only differences that it says are no chance."""
    if "group" in table:
        return _keyness_by_group(table)
    is_tested = table["p"].is_not_null().any() or table.is_empty()
    sure = table.filter(pl.col("p") < CHANCE) if is_tested else table
    ranked_by = (name for name in ("g2_adjusted", "g2") if name in table and table[name].is_sorted(descending=True))
    value = next(ranked_by, "log_ratio")
    rows = pl.concat([sure.filter(pl.col(value) > 0).head(_KEY_BARS), sure.filter(pl.col(value) < 0).tail(_KEY_BARS)])
    bars = [
        bar._replace(cell=Cell(row, "target" if bar.value > 0 else "reference"))
        for bar, row in zip(_bars(rows, "ngram", value), rows.iter_rows(named=True), strict=True)
    ]
    one, other = ("the target" if target is None else target), ("the reference" if reference is None else reference)
    note = f"Only differences with p below {CHANCE} have a bar{'' if bars else ', and there is none'}."
    if not is_tested:
        note = "These describe the texts at hand. With a list or so few documents, chance cannot be ruled out."
    sides = f"More in {label(one, 50)}", f"More in {label(other, 50)}"
    return Bars("Keyness", bars, _KEY_MEASURES[value], sides=sides, note=note)
