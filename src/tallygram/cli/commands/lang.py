"""The commands of `lang`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import tallygram as tg
from tallygram.classify.options import LetterOptions
from tallygram.cli.evaluating import Evaluating, Label, save_model
from tallygram.cli.options import Given, Inputs, Reading, SavedFile
from tallygram.cli.output import Output, Plot
from tallygram.cli.registry import command
from tallygram.core.errors import OptionError, check_choice
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes, spell
from tallygram.core.running.budget import current, notice_unused_resources
from tallygram.labelling.model import LabelModel
from tallygram.langid.names import NAMES
from tallygram.langid.options import AnswerOptions

ModelFile = Annotated[Path | None, Option("A model of your own, in place of the built-in one.", Takes.FILE, parse=Path)]
_OPTIONS_OF = {
    "default": {"order"},
    "vote": {"order", "triples", "default", "keep_case", "pattern"},
    "cross-entropy": {"order", "unseen", "keep_case", "pattern"},
}


class Answers(Given):
    panel, declaration = "Answers", AnswerOptions


class _TrainingOptions(LetterOptions, total=False):
    keep_case: Annotated[bool, Option("Vote, cross-entropy: do not lower-case.")]
    pattern: Annotated[str, Option("Vote, cross-entropy: each match is a word.", Takes.REGEX)]
    method: Annotated[Literal["default", "vote", "cross-entropy"], Option("How to decide. Default: default.")]


class Training(Given):
    panel, declaration = "Model", _TrainingOptions

    def __init__(self, method: str = "default", **options: Any) -> None:
        super().__init__(options)
        self.method = method
        check_choice("method", method, _OPTIONS_OF)
        for name in options.keys() - _OPTIONS_OF[method]:
            fitting = " or ".join(other for other, names in _OPTIONS_OF.items() if name in names)
            raise OptionError(f"{spell(name)} has no effect on this method; give {spell('method')} {fitting}.")

    @property
    def kind(self) -> Any:
        """The class whose ``train`` makes the model."""
        if self.method == "default":
            return tg.LanguageIdentifier
        return tg.VoteModel if self.method == "vote" else tg.CrossEntropyModel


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
    keep: Annotated[str | None, Option("Write only the lines or rows in these languages.", Takes.NAMES)] = None,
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

    # Plain text is judged line by line here, whatever the output. `filter` would take whole files for a table.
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


@command("lang train", example="speeches.csv --label party -o parties.model")
def train(
    inputs: Inputs,
    output: SavedFile,
    training: Training,
    reading: Reading,
    label: Label = None,
    counts: Annotated[bool, Option("INPUT is a file of letter counts for each label: cross-entropy.")] = False,
) -> None:
    """Train an identifier from a file or folder for each label, a table with a label column, or labelled lines."""
    if not counts:
        return save_model(training.kind.train(reading.corpus(inputs), label=label, **training), output)
    if training.method == "vote" or training.keys() - {"unseen"} or reading or label:
        raise OptionError(f"Letter counts make a cross-entropy model of order 1; give no option but {spell('unseen')}.")
    save_model(tg.CrossEntropyModel.from_counts(*inputs, **training), output)


@command("lang eval", example="speeches.csv --label party --folds 3")
def evaluate(
    inputs: Inputs,
    evaluating: Evaluating,
    training: Training,
    reading: Reading,
    output: Output,
    plot: Plot,
    label: Label = None,
    languages: Annotated[str | None, Option("Choose only among these.", Takes.NAMES)] = None,
) -> None:
    """Measure accuracy on labelled text: of the built-in model, unless given --model, --train or --folds."""
    if training.method != "default" and not evaluating.trains:
        raise OptionError(
            f"Nothing is trained here, so {spell('method')} has no effect; give {spell('train')} or {spell('folds')}."
        )
    numbers = _OPTIONS_OF[training.method] & {"order", "triples"}
    evaluating.run(
        inputs, reading, output, plot, label=label, kind=training.kind, options=training,
        sweepable=[parameter for parameter in Training.declared() if parameter.name in numbers],
        built_in=lambda: tg.LanguageIdentifier.built_in(),
        languages=languages,
    )  # fmt: skip
