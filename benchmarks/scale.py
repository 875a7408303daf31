"""Counting under a memory budget, on synthetic text, beside DuckDB under the same limit."""

import hashlib
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import tallygram as tg
from benchmarks import inputs
from benchmarks.counting import RUN, TOP, duckdb_query, files, head, similar_counts
from benchmarks.harness import Comparison, Timed, timed
from tallygram.analyses.declaration import analyses
from tallygram.core.running import workspace

BUDGET = "2G"


def top_rows(path: Path, memory: str | None = BUDGET) -> dict[str, int]:
    return head(tg.ngrams(path, 3, top=TOP, memory=memory), TOP)


def written(write) -> Timed:
    """Time the writing of a whole table; the answer, its first rows and a digest, is read afterwards."""
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        path = Path(folder, "table.csv")
        seconds, remark = timed(partial(write, path))
        return Timed(seconds, (head(pl.read_csv(path, n_rows=TOP), TOP), digest(path), remark))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def every_row(source: Path, memory: str = BUDGET) -> Timed:
    def write(path: Path) -> str:
        sizes = []
        store = workspace.Workspace.write_parts

        def counted(space, parts):
            stored = store(space, parts)
            sizes.append(Path(stored.path).stat().st_size)
            return stored

        workspace.Workspace.write_parts = counted
        try:
            with analyses()["ngrams"].run(source, 3, memory=memory) as parts:
                tg.write_table(parts, path)
        finally:
            workspace.Workspace.write_parts = store
        return f"{parts.total:,} rows; {sum(sizes) >> 20:,} MB through temporary files"

    return written(write)


def with_duckdb(source: Path, statement: str):
    import duckdb

    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        connection = duckdb.connect(config={"memory_limit": f"{BUDGET}iB", "temp_directory": folder})
        connection.execute("SET enable_progress_bar = false")
        return connection.execute(statement, {"files": list(map(str, files(source))), "run": RUN}).fetchall()


def duckdb_top_rows(source: Path) -> dict[str, int]:
    return dict(with_duckdb(source, duckdb_query(3, "word", TOP)))


def duckdb_every_row(source: Path) -> Timed:
    query = duckdb_query(3, "word", None)
    return written(lambda path: f"{with_duckdb(source, f'COPY ({query}) TO {str(path)!r}')[0][0]:,} rows")


def agree(ours, theirs) -> bool:
    """Our own run without a budget must match to the byte."""
    return ours[1] == theirs[1] if "temporary" in theirs[2] else similar_counts(ours[0], theirs[0])


COMPARISONS = [
    Comparison(
        "scale: 100 million words, 3-grams",
        inputs.synthetic,
        top_rows,
        {"DuckDB": duckdb_top_rows},
        similar_counts,
        inputs.one_book,
    ),
    *(
        Comparison(
            f"scale: {millions} million words, every 3-gram to CSV",
            partial(inputs.synthetic, millions * 1_000_000),
            every_row,
            {"DuckDB": duckdb_every_row, "Without the budget": partial(every_row, memory="20G")},
            agree,
            inputs.one_book,
            lambda answer: answer[2],
        )
        for millions in (10, 100)
    ),
]
