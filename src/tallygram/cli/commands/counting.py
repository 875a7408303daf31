"""The commands `stats`, `ngrams` and `index`."""

from itertools import chain
from pathlib import Path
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
    source = reading.source(inputs)
    if plot:
        source = tokenizing.tokens(source, keep_text=True)
    table = tg.summary(source, by=by, **tokenizing)
    plot.draw(lambda: tg.plots.overview(source, by=by))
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
    from tallygram.counts.tables.ngram_table import NgramQuery, ngram_table

    query = NgramQuery(parse_orders(n), output.rows_needed, min_count, sort, by, log_probability, document_frequency)
    with ngram_table(reading.source(inputs), query, **tokenizing) as (parts, rows):
        first = next(parts)
        plot.draw(lambda: tg.plots.top_ngrams(first, f"{sort.capitalize() if sort != 'ngram' else 'First'} n-grams"))
        output.write(chain([first], parts), total=rows if output.is_preview else None)


@command(app)
def index(inputs: Inputs, output: SavedFile, reading: Reading, tokenizing: Tokenizing) -> None:
    """Save a corpus with its tokens, so that other commands open it at once."""
    check_folder(output)
    tokens, documents = tg.build_index(reading.source(inputs), output, **tokenizing)
    notice(f"Saved {tokens:,} tokens of {documents:,} documents to {output}.")


@command(app)
def merge(
    inputs: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Saved indexes, or tables from ngrams.")],
    output: SavedFile,
) -> None:
    """Add together indexes, or count tables, that were made apart."""
    from tallygram.core.container import is_container

    check_folder(output)
    if all(map(is_container, inputs)):
        index(list(map(str, inputs)), output, Reading(), Tokenizing())
    else:
        Output(output=output).write(tg.merge_counts(*inputs))
