"""The commands `lang detect` and `lang list`."""

from pathlib import Path
from typing import Annotated

import tallygram as tg
from tallygram.cli.flags import option
from tallygram.cli.options import DeclaredGroup, Inputs, Reading
from tallygram.cli.output import Output
from tallygram.cli.registry import command
from tallygram.core.errors import OptionError
from tallygram.core.files import input_paths
from tallygram.core.options import parameters, spell
from tallygram.core.running.budget import current, notice_unused_resources
from tallygram.labelling.model import LabelModel
from tallygram.langid.names import NAMES
from tallygram.langid.options import AnswerOptions

ModelFile = Annotated[Path | None, option("A model of your own, in place of the built-in one.", metavar="FILE")]


class Answers(DeclaredGroup):
    panel, declared = "Answers", parameters(AnswerOptions)


def _model(path: Path | None) -> LabelModel:
    if path is None:
        return tg.LanguageIdentifier.built_in()
    from tallygram.classify.models.loading import load_model

    return load_model(path)


@command("lang detect", example="notes.txt --docs line", scales=True)
def detect(
    inputs: Inputs,
    answers: Answers,
    reading: Reading,
    output: Output,
    model: ModelFile = None,
    keep: Annotated[
        str | None, option("Write only the lines or rows in these languages.", metavar="A,B", panel="Answers")
    ] = None,
) -> None:
    """Say which language each document is in; und means none, or one that the model does not know."""
    from tallygram.langid.detection import detection_parts

    notice_unused_resources({"executor": current().executor}, "this command")
    if keep is None:
        return output.write(detection_parts(input_paths(inputs), _model(model), **answers, **reading))
    if unused := answers.keys() - {"languages", "min_confidence"}:
        raise OptionError(
            f"{spell('keep')} writes the input as it came, so {spell(min(unused))} has no effect; give only one."
        )
    from tallygram.filtering.record_sources import is_plain_text

    # Here even files that go into a table are judged by the line.
    if "docs" not in reading and is_plain_text(reading.corpus(inputs)):
        reading["docs"] = "line"
    format = None if output.asked_format == "table" else output.asked_format
    rule = {"language": keep, "identifier": model, **answers}
    tg.filter(input_paths(inputs), output.output or "-", format=format, top=output.top, **rule, **reading)


@command("lang list", example="--format csv")
def list_languages(output: Output, model: ModelFile = None) -> None:
    """List the languages that the model knows."""
    import polars as pl

    table = pl.DataFrame({"language": sorted(_model(model).label_names)}).with_columns(
        name=pl.col("language").replace(NAMES)
    )
    output.top = table.height if output.top is None else output.top
    output.write(table)
