"""The commands `stats`, `ngrams` and `index`."""

from typing import Annotated

import typer

import tallygram as tg
from tallygram.cli.options import (
    By,
    Inputs,
    MinCount,
    Orders,
    Reading,
    SavedFile,
    Tokenizing,
    command,
    parse_orders,
)
from tallygram.cli.output import Output, Plot, check_folder
from tallygram.core.progress import notice

app = typer.Typer()


@command(app)
def stats(inputs: Inputs, reading: Reading, tokenizing: Tokenizing, output: Output, plot: Plot, by: By = None) -> None:
    """Describe a corpus: its size, vocabulary, lengths and entropy."""
    tokens = tokenizing.tokens(reading.source(inputs), keep_text=bool(plot))
    table = tg.summary(tokens, by=by)
    plot.draw(lambda: tg.plots.overview(tokens, by=by))
    output.write(table)


@command(app)
def ngrams(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    n: Orders = "1",
    min_count: MinCount = 1,
    by: By = None,
    sort: Annotated[str, typer.Option(metavar="commonest|rarest|ngram", help="What comes first.")] = "commonest",
    log_probability: Annotated[bool, typer.Option("--log-probability", help="Add it as a column, in bits.")] = False,
    document_frequency: Annotated[
        bool, typer.Option("--document-frequency", help="Add how many documents hold each.")
    ] = False,
) -> None:
    """Count word or character n-grams."""
    from tallygram.counts.table import NgramQuery, ngram_table

    query = NgramQuery(parse_orders(n), output.rows_needed, min_count, sort, by, log_probability, document_frequency)
    table, rows = ngram_table(tokenizing.tokens(reading.source(inputs)), query)
    plot.draw(lambda: tg.plots.top_ngrams(table, f"{sort.capitalize() if sort != 'ngram' else 'First'} n-grams"))
    output.write(table, total=rows if output.is_preview else None)


@command(app)
def index(inputs: Inputs, output: SavedFile, reading: Reading, tokenizing: Tokenizing) -> None:
    """Save a corpus with its tokens, so that other commands open it at once."""
    check_folder(output)
    tokens = tokenizing.tokens(reading.source(inputs), keep_text=True)
    tokens.save(output)
    notice(f"Saved {len(tokens):,} tokens of {tokens.document_count:,} documents to {output}.")
