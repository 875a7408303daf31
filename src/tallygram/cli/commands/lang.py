"""The commands `lang detect` and `lang list`."""

from pathlib import Path
from typing import Annotated

import typer

import tallygram as tg
from tallygram.cli.options import DeclaredGroup, Inputs, Reading, command, option
from tallygram.cli.output import Output
from tallygram.core.errors import OptionError
from tallygram.core.files import input_paths
from tallygram.core.options import parameters
from tallygram.labelling.labels import UNDETERMINED, resolve
from tallygram.labelling.model import LabelModel
from tallygram.langid.names import NAMES, labels_covered
from tallygram.langid.options import AnswerOptions

app = typer.Typer()
lang = typer.Typer(help="Identify languages, or train an identifier.", no_args_is_help=True)
app.add_typer(lang, name="lang")

ModelFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model of your own, in place of the built-in one.")
]


class Answers(DeclaredGroup):
    panel, declared = "Answers", parameters(AnswerOptions)


def _model(path: Path | None) -> LabelModel:
    if path is None:
        return tg.LanguageIdentifier.built_in()
    from tallygram.classify.models import load_model

    return load_model(path)


@command(lang, example="notes.txt --docs line")
def detect(
    inputs: Inputs,
    answers: Answers,
    reading: Reading,
    output: Output,
    model: ModelFile = None,
    keep: Annotated[
        str | None, option("Answers", "Write only the lines or rows in these languages.", metavar="A,B")
    ] = None,
) -> None:
    """Say which language each document is in; und means none, or one that the model does not know."""
    from tallygram.langid.detection import detection_parts

    if keep is None:
        return output.write(detection_parts(input_paths(inputs), _model(model), **answers, **reading))
    if unused := answers.keys() - {"languages", "min_confidence"}:
        raise OptionError(f"--keep writes the input as it came, so --{min(unused)} has no effect; give only one.")
    _keep(keep, inputs, _model(model), answers, reading, output)


def _keep(keep: str, inputs: list[str], model: LabelModel, answers: Answers, reading: Reading, output: Output) -> None:
    import polars as pl

    from tallygram.cli.kept_records import write_kept

    languages, least = answers.get("languages"), answers.get("min_confidence", 0)
    kept = resolve(keep, [*model.label_names, UNDETERMINED], labels_covered)
    if languages and not kept & {*model.candidates(languages), UNDETERMINED}:
        raise OptionError(f"--keep {keep} would keep nothing, as it is not among --languages; add it there.")
    answer = pl.when(pl.col("confidence") < least).then(pl.lit(UNDETERMINED)).otherwise("language").is_in(kept)
    write_kept(
        reading.corpus(inputs), lambda batch: model.detect_batch(batch, languages).select(answer).to_series(), output
    )


@command(lang, "list", example="--format csv")
def list_languages(output: Output, model: ModelFile = None) -> None:
    """List the languages that the model knows."""
    import polars as pl

    table = pl.DataFrame({"language": sorted(_model(model).label_names)}).with_columns(
        name=pl.col("language").replace(NAMES)
    )
    output.top = table.height if output.top is None else output.top
    output.write(table)
