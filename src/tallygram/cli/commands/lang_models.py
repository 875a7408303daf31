"""The commands `lang train` and `lang eval`."""

from dataclasses import dataclass
from typing import Annotated, Any

import tallygram as tg
from tallygram.cli.evaluating import Evaluating, Label, save_model
from tallygram.cli.flags import option
from tallygram.cli.options import Inputs, Reading, SavedFile, given
from tallygram.cli.output import Output, Plot, check_folder
from tallygram.cli.registry import command
from tallygram.core.errors import OptionError, check_choice
from tallygram.core.options import spell

_OPTIONS_OF = {
    "default": {"order"},
    "vote": {"order", "triples", "default", "keep_case", "pattern"},
    "cross-entropy": {"order", "unseen", "keep_case", "pattern"},
}


@dataclass
class Training:
    method: Annotated[str, option("How to decide.", metavar="default|vote|cross-entropy", panel="Model")] = "default"
    order: Annotated[int | None, option("The length of the character n-grams.", metavar="N", panel="Model")] = None
    triples: Annotated[int | None, option("Vote: how many each label keeps (300).", metavar="N", panel="Model")] = None
    default: Annotated[
        str | None, option("Vote: who wins a draw, in place of und.", metavar="LABEL", panel="Model")
    ] = None
    unseen: Annotated[
        str | None, option("Cross-entropy: the rule for unseen letters.", metavar="add-one|skip", panel="Model")
    ] = None
    keep_case: Annotated[bool, option("Vote, cross-entropy: do not lower-case.", "--keep-case", panel="Model")] = False
    pattern: Annotated[
        str | None, option("Vote, cross-entropy: each match is a word.", metavar="REGEX", panel="Model")
    ] = None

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


@command("lang train", example="speeches.csv --label party -o parties.model")
def train(
    inputs: Inputs,
    output: SavedFile,
    training: Training,
    reading: Reading,
    label: Label = None,
    counts: Annotated[
        bool, option("INPUT is a file of letter counts for each label: cross-entropy.", "--counts")
    ] = False,
) -> None:
    """Train an identifier from a file or folder for each label, a table with a label column, or labelled lines."""
    check_folder(output)
    if not counts:
        return save_model(training.kind.train(reading.corpus(inputs), label=label, **training.options), output)
    if training.method == "vote" or training.options.keys() - {"unseen"} or reading or label:
        raise OptionError(f"Letter counts make a cross-entropy model of order 1; give no option but {spell('unseen')}.")
    save_model(tg.CrossEntropyModel.from_counts(*inputs, **training.options), output)


@command("lang eval", example="speeches.csv --label party --folds 3")
def evaluate(
    inputs: Inputs,
    evaluating: Evaluating,
    training: Training,
    reading: Reading,
    output: Output,
    plot: Plot,
    label: Label = None,
    languages: Annotated[str | None, option("Choose only among these.", metavar="A,B")] = None,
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
