"""The commands of `classify`."""

from typing import TYPE_CHECKING, Annotated

import tallygram as tg
from tallygram.classify.options import LearningOptions
from tallygram.cli.evaluating import Evaluating, Group, Label, save_model
from tallygram.cli.options import Given, Inputs, Reading, SavedFile, Tokenizing, sources
from tallygram.cli.output import Output, Plot
from tallygram.cli.registry import command
from tallygram.core.errors import OptionError
from tallygram.core.options import Option, Takes, spell

if TYPE_CHECKING:
    from tallygram.classify.scoring.scoring_model import ScoringModel


ModelFile = Annotated[str, Option("What classify train saved.", Takes.FILE, positional=True, metavar="MODEL")]


class Learning(Given):
    panel, declaration = "Model", LearningOptions


def _scoring_model(path: str) -> "ScoringModel":
    from tallygram.classify.models.loading import load_model
    from tallygram.classify.scoring.scoring_model import ScoringModel

    if not isinstance(model := load_model(path), ScoringModel):
        raise OptionError(f"{path} is a language identifier, which keeps no features; try lang detect --candidates.")
    return model


@command("classify train", example="speeches.csv --label period -o period.model")
def train(
    inputs: Inputs,
    output: SavedFile,
    learning: Learning,
    reading: Reading,
    tokenizing: Tokenizing,
    label: Label = None,
    group: Group = None,
) -> None:
    """Learn from a table with a label column, labelled lines, or a file or folder for each label."""
    save_model(tg.Classifier.train(reading.source(inputs), label=label, group=group, **learning, **tokenizing), output)


@command("classify predict", example="period.model notes.txt")
def predict(
    model: ModelFile,
    inputs: Inputs,
    reading: Reading,
    output: Output,
    scores: Annotated[bool, Option("Show every label's score instead.")] = False,
) -> None:
    """Give each document its likeliest label."""
    from tallygram.classify.models.loading import load_model

    label = _scoring_model(model).scores if scores else load_model(model).predict
    output.write(label(reading.corpus(inputs)))


@command("classify explain", example="period.model notes.txt --top 5")
def explain(
    model: ModelFile,
    reading: Reading,
    output: Output,
    inputs: Annotated[list[str] | None, sources("Texts to explain.", "[INPUT...]")] = None,
    toward: Annotated[str | None, Option("Explain this label in place of each text's guess.", metavar="LABEL")] = None,
) -> None:
    """Show the --top (10) words that pull each text toward its label; without INPUT, each label's own."""
    loaded, top = _scoring_model(model), 10 if output.top is None else output.top
    if not inputs:
        if unused := [*reading, *["toward"] * (toward is not None)]:
            raise OptionError(f"{spell(unused[0])} is for explaining texts; name some after the model.")
        output.write(loaded.telling_features(top), cut=False)
    elif isinstance(loaded, tg.Classifier):
        output.write(loaded.explain(reading.corpus(inputs), top, toward=toward), cut=False)
    else:
        raise OptionError(f"{model} counts letters, so it has no words to show for a text; leave out the text.")


@command("classify eval", example="speeches.csv --label period")
def evaluate(
    inputs: Inputs,
    evaluating: Evaluating,
    learning: Learning,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    label: Label = None,
) -> None:
    """Measure accuracy on labelled documents: by 5-fold cross-validation, unless given --model or --train."""
    sweepable = [parameter for parameter in Learning.declared() if parameter.name != "features"]
    options = learning | tokenizing
    evaluating.run(inputs, reading, output, plot, label=label, kind=tg.Classifier, options=options, sweepable=sweepable)
