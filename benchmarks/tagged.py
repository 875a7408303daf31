"""Corpus queries beside polars-corpus, and indexing a treebank beside Polars' reading of it.

Set POLARS_CORPUS_PYTHON to the Python of an environment that has polars-corpus.
"""

import json
import lzma
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, UnavailableError, timed

TOKENS = 22_000_000
QUERIES = 20
COLUMNS = ["id", "word", "lemma", "pos", "tag", "features", "head", "dependency", "enhanced", "misc"]


def columns_of(path: Path) -> pl.DataFrame:
    schema = dict.fromkeys(COLUMNS, pl.String)
    return pl.read_csv(path, separator="\t", has_header=False, schema=schema, comment_prefix="#", quote_char=None)


def small_treebank() -> Path:
    return inputs.unpacked("annotated/ewt.conllu.xz")


def token_rows() -> Path:
    """The books' first tokens, each with the lemma and tags that its word most often has in the treebank."""

    def write(path: Path) -> None:
        gold = columns_of(small_treebank()).filter(pl.col("id").str.contains(r"^\d+$"))
        readings = gold.group_by("word", "lemma", "pos", "tag").len().sort("len", "lemma", "pos", "tag")
        tokens = tg.tokenize(inputs.books(), keep_text=False, keep_case=True, punctuation=True, split_clitics=True)
        types = tokens.vocabulary.series.to_frame("word").join(
            readings.unique("word", keep="last").drop("len"), "word", "left", maintain_order="left"
        )
        types = types.with_columns(
            pl.col("lemma").fill_null(pl.col("word").str.to_lowercase()),
            pl.col("pos").fill_null("NOUN"),
            pl.col("tag").fill_null("NN"),
        )
        at = np.arange(TOKENS)
        types[tokens.ids[:TOKENS]].with_columns(
            document=tokens.document_of(at).astype(np.uint32),
            sentence=np.searchsorted(tokens.sentences, at, "right").astype(np.uint32),
        ).write_parquet(path)

    return inputs.prepared("tagged-books.parquet", write)


def treebank() -> Path:
    def write(path: Path) -> None:
        def opens(unit: str, text: pl.Expr) -> pl.Expr:
            return pl.when(pl.col(unit).ne_missing(pl.col(unit).shift())).then(text).otherwise(pl.lit(""))

        number = pl.int_range(1, pl.len() + 1).over("sentence")
        line = pl.format(
            "{}{}{}\t{}\t{}\t{}\t{}\t_\t_\t_\t_\t_",
            opens("sentence", pl.lit("\n").str.head(pl.col("sentence").gt(1).cast(pl.Int8))),
            opens("document", pl.format("# newdoc id = {}\n", "document")),
            number, "word", "lemma", "pos", "tag",
        )  # fmt: skip
        pl.scan_parquet(token_rows()).select(line).sink_csv(path, include_header=False, quote_style="never")

    return inputs.prepared("tagged-books.conllu", write)


def index() -> Path:
    return inputs.prepared("tagged-books.index", lambda path: tg.build_index(treebank(), path))


def queries() -> list[str]:
    with lzma.open(inputs.data() / "annotated/cwb-matches.jsonl.xz") as lines:
        return [json.loads(line)["query"] for line in lines][:QUERIES]


def counted(tokens: tg.Tokens, query: str) -> Timed:
    return timed(lambda: len(tg.Concordance(tokens, query, syntax="cql")))


def mean_of(runs: list[Timed]) -> Timed:
    return Timed(geometric_mean(run.seconds for run in runs), [run.answer for run in runs])


def later_queries(path: Path) -> Timed:
    """The second round on one opened index. No answer is kept from one query to the next."""
    tokens = tg.tokenize(path)
    return mean_of([counted(tokens, query) for query in queries() * 2][QUERIES:])


def first_queries(path: Path) -> Timed:
    """As for a command, each query is the first on a newly opened index. Opening it is not timed."""
    return mean_of([counted(tg.tokenize(path), query) for query in queries()])


def with_polars_corpus(_: Path) -> Timed:
    if not (python := os.environ.get("POLARS_CORPUS_PYTHON")):
        raise UnavailableError("set POLARS_CORPUS_PYTHON")
    command = [python, "-I", Path(__file__).with_name("tagged_peer.py"), token_rows(), json.dumps(queries())]
    seconds, counts = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return Timed(geometric_mean(seconds), counts)


def same_counts(ours: list[int], theirs: list[int]) -> bool:
    """It takes the longest match, and lets none overlap, so only a few queries must give the same count."""
    return ours[:8] == theirs[:8]


def our_index(path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        tg.build_index(path, Path(folder, "built.index"))


def polars_read(path: Path) -> None:
    columns_of(path)


COMPARISONS = [
    *(
        Comparison(f"tagged: {name} (target 45x)", index, ours, {"polars-corpus": with_polars_corpus}, same_counts)
        for name, ours in [("first queries", first_queries), ("later queries", later_queries)]
    ),
    Comparison(
        "tagged: indexing (target 0.25x)", treebank, our_index, {"Polars, reading only": polars_read},
        warm_up=small_treebank,
    ),
]  # fmt: skip
