"""Reading tables: many rows with dates, and many columns. Targets: 2x the peer; ten times the columns in under 12x."""

import csv
import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison


def dated(books: int) -> Path:
    """A row for each paragraph of some books, with a date as Americans write it."""

    def write(path: Path) -> None:
        texts = tg.read(*sorted(inputs.books().iterdir())[:books], docs="paragraph").texts
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = ([f"{n % 12 + 1}/{n % 28 + 1}/{1900 + n % 99}", text] for n, text in enumerate(texts))
            csv.writer(file).writerows([["date", "text"], *rows])

    return inputs.prepared(f"{books}-books-dated.csv", write)


def wide(columns: int) -> Path:
    def write(path: Path) -> None:
        rows = [["tea and milk", *([row, "x", row / 4][at % 3] for at in range(columns))] for row in range(100)]
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text", *(f"c{at}" for at in range(columns))], *rows])

    return inputs.prepared(f"{columns}-columns.csv", write)


def by_decade(path: Path) -> dict[int, int]:
    return dict(tg.trends(path, "water", by="date:decade").select("date:decade", "count").rows())


def by_decade_with_pandas(path: Path) -> dict[int, int]:
    """It is told the dates' format. A rate needs each decade's number of words too."""
    import pandas as pd

    table = pd.read_csv(path, keep_default_na=False)
    decades = pd.to_datetime(table["date"], format="%m/%d/%Y").dt.year // 10 * 10
    counts: dict[Any, Counter[str]] = {
        decade: Counter(re.findall(r"[^\W_]+(?:['’-][^\W_]+)*", " ".join(texts).lower()))
        for decade, texts in table["text"].groupby(decades)
    }
    return {decade: words["water"] for decade, words in counts.items()}


COMPARISONS = [
    Comparison(
        "a word by decade, from a CSV file with dates (target 2x)",
        partial(dated, 80),
        by_decade,
        {"pandas and Counter": by_decade_with_pandas},
        lambda ours, theirs: all(abs(ours[decade] - count) <= 0.03 * count for decade, count in theirs.items()),
        partial(dated, 1),
    ),
    *(
        Comparison(name, partial(wide, columns), lambda path: tg.read(path).meta.width, warm_up=partial(wide, 9))
        for name, columns in (("read 500 columns", 500), ("read 5,000 columns (target: under 12x that time)", 5000))
    ),
]
