"""The commands `lang train` and `lang eval`."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

import tallygram as tg
from tallygram.cli.commands.lang import app, lang
from tallygram.cli.evaluating import Evaluating, Label, save_model
from tallygram.cli.options import Inputs, Reading, SavedFile, command, given, option
from tallygram.cli.output import Output, Plot, check_folder
from tallygram.core.errors import OptionError, check_choice
from tallygram.core.options import spell

__all__ = ["app"]

_OPTIONS_OF = {
    "default": {"order"},
    "vote": {"order", "triples", "default", "keep_case", "pattern"},
    "cross-entropy": {"order", "unseen", "keep_case", "pattern"},
}


@dataclass
class Training:
    method: Annotated[str, option("Model", "How to decide.", metavar="default|vote|cross-entropy")] = "default"
    order: Annotated[int | None, option("Model", "The length of the character n-grams.", metavar="N")] = None
    triples: Annotated[int | None, option("Model", "Vote: how many each label keeps (300).", metavar="N")] = None
    default: Annotated[str | None, option("Model", "Vote: who wins a draw, in place of und.", metavar="LABEL")] = None
    unseen: Annotated[
        str | None, option("Model", "Cross-entropy: the rule for unseen letters.", metavar="add-one|skip")
    ] = None
    keep_case: Annotated[bool, option("Model", "Vote, cross-entropy: do not lower-case.", "--keep-case")] = False
    pattern: Annotated[str | None, option("Model", "Vote, cross-entropy: each match is a word.", metavar="REGEX")] = (
        None
    )

    def __post_init__(self) -> None:
        check_choice("method", self.method, _OPTIONS_OF)
        for name in self.options.keys() - _OPTIONS_OF[self.method]:
            fitting = " or ".join(method for method, names in _OPTIONS_OF.items() if name in names)
            raise OptionError(f"{spell(name)} has no effect on this method; give {spell('method')} {fitting}.")

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in given(self).items() if name != "method"}

    @property
    def kind(self) -> Any:
        """The class whose ``train`` makes the model."""
        if self.method == "default":
            return tg.LanguageIdentifier
        return tg.VoteModel if self.method == "vote" else tg.CrossEntropyModel


@command(lang, example="speeches.csv --label party -o parties.model")
def train(
    inputs: Inputs,
    output: SavedFile,
    training: Training,
    reading: Reading,
    label: Label = None,
    counts: Annotated[
        bool, typer.Option("--counts", help="INPUT is a file of letter counts for each label: cross-entropy.")
    ] = False,
) -> None:
    """Train an identifier from a file or folder for each label, a table with a label column, or labelled lines."""
    check_folder(output)
    if not counts:
        return save_model(training.kind.train(reading.corpus(inputs), label=label, **training.options), output)
    if training.method == "vote" or training.options.keys() - {"unseen"} or reading or label:
        raise OptionError(f"Letter counts make a cross-entropy model of order 1; give no option but {spell('unseen')}.")
    save_model(tg.CrossEntropyModel.from_counts(*inputs, **training.options), output)


@command(lang, "eval", example="speeches.csv --label party --folds 3")
def evaluate(
    inputs: Inputs,
    evaluating: Evaluating,
    training: Training,
    reading: Reading,
    output: Output,
    plot: Plot,
    label: Label = None,
    languages: Annotated[str | None, typer.Option(metavar="A,B", help="Choose only among these.")] = None,
) -> None:
    """Measure accuracy on labelled text: of the built-in model, unless given --model, --train or --folds."""
    if training.method != "default" and not evaluating.trains:
        raise OptionError(
            f"Nothing is trained here, so {spell('method')} has no effect; give {spell('train')} or {spell('folds')}."
        )
    evaluating.run(
        inputs, reading, output, plot, label=label, kind=training.kind, options=training.options,
        sweepable={name: (name, int) for name in ("order", "triples") if name in _OPTIONS_OF[training.method]},
        built_in=lambda: tg.LanguageIdentifier.built_in(),
        languages=languages,
    )  # fmt: skip
