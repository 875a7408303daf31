"""The commands about whole texts: `tfidf`, `compare` and `diversity`."""

from dataclasses import replace
from typing import Annotated

import typer

import tallygram as tg
from tallygram.cli.options import By, Inputs, MinCount, Orders, Reading, Tokenizing, command, parse_orders
from tallygram.cli.output import SCREEN_ROWS, Output, Plot
from tallygram.core.errors import OptionError

app = typer.Typer()

_SCHEMES = "textbook, quanteda, sklearn, sklearn-sublinear or bm25"


def _parse_documents(text: str) -> int | float:
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
        return float(text) if "." in text else int(text)
    except ValueError:
        raise OptionError(
            f"{text!r} is not a number of documents; give one such as 5, or a share such as 90%."
        ) from None


@command(app)
def tfidf(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    n: Orders = "1",
    scheme: Annotated[str, typer.Option(metavar="NAME", help=f"{_SCHEMES}.")] = "textbook",
    by: By = None,
    min_count: MinCount = 1,
    min_documents: Annotated[str, typer.Option(metavar="K|P%", help="Leave out what fewer documents hold.")] = "1",
    max_documents: Annotated[str, typer.Option(metavar="K|P%", help="Leave out what more documents hold.")] = "100%",
    max_terms: Annotated[int | None, typer.Option(metavar="N", help="Keep only the commonest n-grams.")] = None,
) -> None:
    """Find the most distinctive n-grams of each document. --top is per document."""
    from tallygram.stats.keywords.weighting import check_scheme, tfidf_size, tfidf_table

    check_scheme(scheme)
    matrix = tg.document_term_matrix(
        reading.source(inputs), parse_orders(n), by=by, min_count=min_count, max_terms=max_terms,
        min_documents=_parse_documents(min_documents), max_documents=_parse_documents(max_documents),
        **tokenizing,
    )  # fmt: skip
    # A screen is better spent on a few rows of several documents than on the first alone.
    top = max(SCREEN_ROWS // max(matrix.shape[0], 1), 5) if output.is_preview else output.top
    table = tfidf_table(matrix, scheme, top)
    plot.draw(lambda: tg.plots.tfidf(table))
    output.write(table, total=tfidf_size(matrix) if output.is_preview else None, cut=False)


@command(app)
def compare(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    n: Orders = "1",
    measure: Annotated[str, typer.Option(metavar="cosine|overlap", help="How to measure likeness.")] = "cosine",
    scheme: Annotated[str | None, typer.Option(metavar="NAME", help=f"Cosine: weigh by {_SCHEMES}.")] = None,
    profile: Annotated[int, typer.Option(metavar="N", help="Overlap: how many n-grams describe a text.")] = 1000,
    rarest: Annotated[bool, typer.Option("--rarest", help="Overlap: take the rarest, not the commonest.")] = False,
    mystery: Annotated[
        list[str] | None, typer.Option(metavar="INPUT", help="Compare this with each text; may be repeated.")
    ] = None,
    nearest: Annotated[int | None, typer.Option(metavar="K", help="Give each text only its nearest.")] = None,
    by: By = None,
) -> None:
    """Measure how alike texts are. With a range of orders, --top is per order."""
    from tallygram.stats.likeness.comparison import ComparisonQuery, check_pairs, comparison_table

    query = ComparisonQuery(parse_orders(n), measure, scheme, profile, rarest, nearest, output.top, by)
    tokens, unknown, total = tokenizing.tokens(reading.source(inputs)), None, None
    if mystery:
        unknown = reading.unfiltered.source(mystery)
    elif output.is_preview and nearest is None and not plot:
        total, query = check_pairs(tokens, query), replace(query, top=SCREEN_ROWS)
    table = comparison_table(tokens, query, unknown)
    plot.draw(lambda: tg.plots.similarity(table))
    output.write(table, total=total, cut=False)


@command(app)
def diversity(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    by: By = "document",
    window: Annotated[int, typer.Option(metavar="N", help="The number of tokens in MATTR's window.")] = 100,
) -> None:
    """Measure each document's lexical diversity: TTR, MATTR, MTLD and Yule's K."""
    output.write(tg.diversity(reading.source(inputs), by=str(by), window=window, **tokenizing))
