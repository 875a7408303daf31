"""The commands `features` and `classify`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import tallygram as tg
from tallygram.cli.evaluating import Evaluating, Label, save_model
from tallygram.cli.options import By, Inputs, Reading, SavedFile, Tokenizing, command, given, option, parse_orders
from tallygram.cli.output import Output, Plot, check_folder

app = typer.Typer()
classify = typer.Typer(help="Learn labels with naive Bayes, predict them and evaluate.", no_args_is_help=True)
app.add_typer(classify, name="classify")

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="What classify train saved.", show_default=False)]


def _orders(text: str) -> tuple[int, int] | None:
    return None if text.strip() == "0" else parse_orders(text)


@dataclass
class Learning:
    n: Annotated[str, option("Model", "The n-gram order (1), a range such as 1-2, or 0.", "-n", metavar="N")] = "1"
    features: Annotated[str | None, option("Model", "Add pattern features.", metavar="FILE|builtin")] = None
    min_count: Annotated[int, option("Model", "Leave out n-grams that occur less often.", metavar="K")] = 1
    smoothing: Annotated[float, option("Model", "What is added to every count (1).", metavar="A")] = 1.0

    @property
    def options(self) -> dict[str, Any]:
        return {name: _orders(value) if name == "n" else value for name, value in given(self).items()}


@command(app)
def features(
    inputs: Inputs,
    reading: Reading,
    output: Output,
    features: Annotated[
        str | None, typer.Option(metavar="FILE", help="A TOML file, in place of capitals and blog words.")
    ] = None,
    by: By = None,
) -> None:
    """Count named patterns and word lists in each document."""
    output.write(tg.features(reading.corpus(inputs), features, by=by))


@command(classify)
def train(
    inputs: Inputs, output: SavedFile, learning: Learning, reading: Reading, tokenizing: Tokenizing, label: Label = None
) -> None:
    """Learn from a table with a label column, labelled lines, or a file or folder for each label."""
    check_folder(output)
    save_model(tg.Classifier.train(reading.source(inputs), label=label, **learning.options, **tokenizing), output)


@command(classify)
def predict(
    model: ModelFile,
    inputs: Inputs,
    reading: Reading,
    output: Output,
    scores: Annotated[bool, typer.Option("--scores", help="Show every label's score instead.")] = False,
) -> None:
    """Give each document its likeliest label."""
    from tallygram.classify.count_model import LinearModel
    from tallygram.classify.models import load_model

    loaded = load_model(model)
    chosen = loaded if isinstance(loaded, LinearModel) else tg.Classifier.load(model)
    output.write((chosen.scores if scores else chosen.predict)(reading.corpus(inputs)))


@command(classify)
def explain(model: ModelFile, output: Output) -> None:
    """Show each label's most telling features; --top (10) is per label."""
    output.write(tg.Classifier.load(model).telling_features(10 if output.top is None else output.top), cut=False)


@command(classify, "eval")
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
    evaluating.run(
        inputs, reading, output, plot, label=label, kind=tg.Classifier, options=learning.options | tokenizing,
        sweepable={"n": ("n", _orders), "min-count": ("min_count", int), "smoothing": ("smoothing", float)},
    )  # fmt: skip
