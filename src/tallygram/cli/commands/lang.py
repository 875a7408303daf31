"""The commands `lang detect` and `lang list`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tallygram as tg
from tallygram.cli.options import Inputs, Reading, command, option
from tallygram.cli.output import Output
from tallygram.core.errors import OptionError
from tallygram.langid.names import NAMES, UNDETERMINED, resolve

if TYPE_CHECKING:
    import polars as pl

    from tallygram.reading.corpus import Corpus

app = typer.Typer()
lang = typer.Typer(help="Identify languages, or train an identifier.", no_args_is_help=True)
app.add_typer(lang, name="lang")

ModelFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model of your own, in place of the built-in one.")
]


@dataclass
class Answers:
    keep: Annotated[
        str | None, option("Answers", "Write only the lines or rows in these languages.", metavar="A,B")
    ] = None
    min_confidence: Annotated[float, option("Answers", "Answer und below this, from 0 to 1.", metavar="P")] = 0.0
    candidates: Annotated[int | None, option("Answers", "Rank this many for each document.", metavar="N")] = None
    spans: Annotated[bool, option("Answers", "Cut mixed text into a row for each language.", "--spans")] = False
    names: Annotated[bool, option("Answers", "Add each language's English name.", "--names")] = False

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise OptionError(f"--min-confidence must be from 0 to 1, not {self.min_confidence}.")
        if (self.keep is not None) + (self.candidates is not None) + self.spans > 1:
            raise OptionError("--keep, --candidates and --spans each write a different table; give only one.")
        if self.keep is not None and self.names:
            raise OptionError("--keep writes the input as it came, so --names has no effect; leave it out.")

    def tables(self, model: Any, corpus: "Corpus", languages: list[str] | None) -> "Iterator[pl.DataFrame]":
        from tallygram.langid.detection import detection_tables, in_order, span_table

        if self.candidates is not None:
            return in_order(partial(model.rank_batch, languages=languages, top=self.candidates), corpus.batches())
        if self.spans:
            return in_order(partial(span_table, model, languages=languages), corpus.batches())
        return detection_tables(model, corpus, languages)

    def finished(self, table: "pl.DataFrame") -> "pl.DataFrame":
        import polars as pl

        if self.min_confidence:
            is_doubtful = pl.col("confidence") < self.min_confidence
            if self.candidates is not None:
                table = table.filter(~is_doubtful | (pl.col("rank") == 1))
            table = table.with_columns(
                language=pl.when(is_doubtful).then(pl.lit(UNDETERMINED)).otherwise("language"),
                confidence=pl.when(is_doubtful).then(0.0).otherwise("confidence"),
            )
        return table.with_columns(name=pl.col("language").replace(NAMES)) if self.names else table


def _model(path: Path | None) -> Any:
    if path is None:
        return tg.LanguageIdentifier.built_in()
    from tallygram.classify.models import load_model

    return load_model(path)


@command(lang)
def detect(
    inputs: Inputs,
    answers: Answers,
    reading: Reading,
    output: Output,
    model: ModelFile = None,
    languages: Annotated[str | None, typer.Option(metavar="A,B", help="Choose only among these.")] = None,
) -> None:
    """Say which language each document is in; und means none, or one that the model does not know."""
    from tallygram.cli.kept_records import write_kept
    from tallygram.langid.detection import reading_options

    chosen = _model(model)
    if (answers.spans or answers.candidates is not None) and not isinstance(chosen, tg.LanguageIdentifier):
        raise OptionError(f"{model} gives one answer only; for --candidates or --spans, train the default method.")
    wanted = None if languages is None else sorted(resolve(languages, chosen.labels))
    corpus = tg.read(*map(Path, inputs), **reading_options(chosen, reading))
    if answers.keep is None:
        return output.write(map(answers.finished, answers.tables(chosen, corpus, wanted)))
    kept = sorted(resolve(answers.keep, [*chosen.labels, UNDETERMINED]))
    if wanted and (never := set(kept) - {*wanted, UNDETERMINED}):
        raise OptionError(f"--keep {min(never)} would keep nothing, as it is not among --languages; add it there.")
    write_kept(
        corpus, lambda batch: answers.finished(chosen.detect_batch(batch, wanted))["language"].is_in(kept), output
    )


@command(lang, "list")
def list_languages(output: Output, model: ModelFile = None) -> None:
    """List the languages that the model knows."""
    import polars as pl

    table = pl.DataFrame({"language": _model(model).labels}).with_columns(name=pl.col("language").replace(NAMES))
    output.top = table.height if output.top is None else output.top
    output.write(table)
