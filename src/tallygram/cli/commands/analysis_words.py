"""The commands about words: `kwic`, `collocations`, `keyness`, `trends` and `dispersion`."""

import re
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

import tallygram as tg
from tallygram.cli.options import By, Inputs, MinCount, Orders, Reading, Tokenizing, command, parse_orders
from tallygram.cli.output import Output, Plot, check_folder
from tallygram.core.errors import OptionError
from tallygram.core.progress import notice

app = typer.Typer()

Syntax = Annotated[
    str, typer.Option(metavar="wildcard|regex|exact", help="How to read a query: * and ?, patterns, or bare tokens.")
]
Words = Annotated[
    list[str] | None,
    typer.Option("--word", "-w", metavar="QUERY", help="A word, phrase or wildcard; may be repeated."),
]


def _parse_window(text: str) -> int | tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?:,(\d{1,9}))?", text.replace(" ", ""))
    if not match:
        raise OptionError(f"{text!r} is not a window; give a number such as 5, or left and right such as 0,3.")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


@command(app)
def kwic(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A word or phrase; * and ? are wildcards.")],
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    window: Annotated[int, typer.Option(metavar="N", help="How many tokens to show on each side.")] = 5,
    sort: Annotated[str, typer.Option(metavar="position|left|right|match", help="The lines' order.")] = "position",
    within_sentence: Annotated[
        bool, typer.Option("--within-sentence", help="Cut the context at the sentence.")
    ] = False,
    syntax: Syntax = "wildcard",
) -> None:
    """Show each match of a query in its context."""
    import polars as pl

    from tallygram.query.concordance import Concordance

    options = {"window": window, "sort": sort, "within_sentence": within_sentence, "syntax": syntax}
    found = Concordance(reading.source(inputs), query, **options, **tokenizing)  # type: ignore[arg-type]
    plot.draw(lambda: tg.plots.dispersion(found.tokens, query, syntax=syntax))
    parts = found.parts(output.rows_needed)
    if output.format == "table":
        line = pl.col("left", "match", "right").str.replace_all(r"\s+", " ")
        parts = (part.select("document", "start", line) for part in parts)
    output.write(parts, total=len(found) if output.is_preview else None)


@command(app)
def collocations(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    n: Orders = "2",
    measure: Annotated[
        str, typer.Option(metavar="NAME", help="pmi, npmi, log-likelihood, t-score, logdice, chi-squared or lambda.")
    ] = "pmi",
    min_count: MinCount = 2,
    node: Annotated[str | None, typer.Option(metavar="WORD", help="Rank the words near this one instead.")] = None,
    window: Annotated[str, typer.Option(metavar="N|LEFT,RIGHT", help="How many tokens around the node.")] = "5",
    syntax: Syntax = "wildcard",
    merge: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save an index in which each phrase found is one token.")
    ] = None,
) -> None:
    """Rank the phrases whose words keep company, or the collocates of one word."""
    import polars as pl

    from tallygram.stats.collocation.tables import CollocationQuery, collocation_parts

    if merge is not None:
        check_folder(merge)
        if node is not None:
            raise OptionError("Only adjacent words can be merged; leave out --node.")
    top = output.rows_needed if merge is None else output.top
    query = CollocationQuery(parse_orders(n), measure, min_count, top, node, _parse_window(window), syntax)
    source = reading.source(inputs) if merge is None else tokenizing.tokens(reading.source(inputs), keep_text=True)
    with collocation_parts(source, query, **tokenizing) as (parts, rows):
        first = next(parts)
        if merge is not None:
            first = pl.concat([first, *parts])
            tg.merge_phrases(source, first).save(merge)
            notice(f"Saved the text to {merge}, with {first.height:,} phrases as single tokens.")
        plot.draw(lambda: tg.plots.collocations(first, query.measure))
        output.write(chain([first], parts), total=rows if output.is_preview else None)


@command(app)
def keyness(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    by: By = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="The group to describe; may be repeated.")
    ] = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="The group to compare with, in place of all others.")
    ] = None,
    reference: Annotated[
        list[str] | None, typer.Option(metavar="INPUT", help="Other text, or a frequency list; may be repeated.")
    ] = None,
    reference_size: Annotated[
        int | None, typer.Option(metavar="N", help="The tokens behind a list of only the commoner words.")
    ] = None,
    n: Annotated[int, typer.Option("-n", metavar="N", help="The n-gram order.")] = 1,
    min_count: MinCount = 1,
    correction: Annotated[
        str, typer.Option(metavar="holm|bonferroni|fdr|none", help="How to correct p for the many tests.")
    ] = "holm",
) -> None:
    """Find the words that set one group or text apart from another."""
    from tallygram.stats.keywords.frequency_lists import frequency_list

    other: Any = None
    if reference:
        other = frequency_list(Path(reference[0]), n) if len(reference) == 1 else None
        other = reading.unfiltered.source(reference) if other is None else other
    table = tg.keyness(
        reading.source(inputs), n, by=by, target=target, against=against, reference=other,
        reference_size=reference_size, min_count=min_count, top=None if plot else output.top,
        correction=correction, **tokenizing,
    )  # fmt: skip
    plot.draw(lambda: tg.plots.keyness(table))
    output.write(table)


@command(app)
def trends(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    words: Words = None,
    by: By = "document",
    syntax: Syntax = "wildcard",
) -> None:
    """Follow the frequency of chosen words through a field, such as the year."""
    table = tg.trends(reading.source(inputs), words or [], by=str(by), syntax=syntax, **tokenizing)
    plot.draw(lambda: tg.plots.trends(table))
    output.write(table)


@command(app)
def dispersion(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    words: Words = None,
    by: By = None,
    parts: Annotated[
        int | None, typer.Option(metavar="N", help="Cut the text into equal parts, in place of documents.")
    ] = None,
    min_count: MinCount = 1,
    syntax: Syntax = "wildcard",
) -> None:
    """Measure how evenly words are spread: range, Gries's DP and Juilland's D."""
    tokens = tokenizing.tokens(reading.source(inputs))
    table = tg.dispersion(tokens, words or None, by=by, parts=parts, min_count=min_count, top=output.top, syntax=syntax)
    if shown := words or table["ngram"].head(10).to_list():
        plot.draw(lambda: tg.plots.dispersion(tokens, shown, syntax=syntax if words else "exact"))
    elif plot:
        notice("There are no words, so no plot was drawn.")
    output.write(table)
