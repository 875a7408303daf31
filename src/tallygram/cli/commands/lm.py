"""The commands of `lm` that do more than call a method. Their options are declared in `models/lm.py`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tallygram as tg
from tallygram.cli.options import Given, Inputs, OptionGroup, Reading, SavedFile, Tokenizing
from tallygram.cli.output import Output, Plot
from tallygram.cli.registry import command
from tallygram.core.errors import OptionError
from tallygram.core.files import check_export_name, extension_of
from tallygram.core.options import Option, Takes, spell
from tallygram.core.progress import notice
from tallygram.lm.options import EXPORT_EXTENSIONS, KEYBOARD_EXTENSIONS, check_saved_name
from tallygram.models.lm import LanguageModel, Quantize, Sample, ScoreBy

if TYPE_CHECKING:
    from tallygram.lm.prediction.predictor import Predictor

ModelFile = Annotated[str, Option("A saved model or an ARPA file.", Takes.FILE, positional=True, metavar="MODEL")]
KeepMarks = Annotated[bool, Option("Leave out punctuation, which models keep.", flags=("--no-punctuation",))]


class Estimating(Given):
    declaration = LanguageModel.train


class Tuning(Given):
    declaration = LanguageModel.tune


def _check_name(path: Path) -> None:
    """Refuse, before any long work, a name that is neither for an export nor fit for our own format."""
    if extension_of(path) not in EXPORT_EXTENSIONS:
        check_saved_name(path)


def _save(model: LanguageModel, path: Path, block: Path | None = None, language: str | None = None) -> None:
    if extension_of(path) in EXPORT_EXTENSIONS or block:
        model.export(path, block=block or (), language=language)
    else:
        model.save(path)
    whole = f"an order-{model.order} model of {sum(model.ngram_counts):,} n-grams"
    notice(f"Saved {'a word list for a keyboard' if extension_of(path) in KEYBOARD_EXTENSIONS else whole} to {path}.")


@dataclass
class Suggesting(OptionGroup):
    panel = "Prediction"
    block: Annotated[Path | None, Option("Never suggest the words in this file.", Takes.FILE, parse=Path)] = None
    learn: Annotated[Path | None, Option("Text that the user wrote, or a saved predictor.", Takes.FILE, parse=Path)] = (
        None
    )
    layout: Annotated[str | None, Option("The keys, for slips: qwerty, qwertz, azerty or jcuken.")] = None
    plain: Annotated[bool, Option("The model alone, for exactly what was typed.")] = False

    def predictor(self, model: LanguageModel) -> "Predictor":
        from tallygram.core.container import is_container

        options: dict[str, Any] = {"block": self.block or (), "layout": self.layout, "plain": self.plain}
        if self.learn is not None and is_container(self.learn):
            return tg.Predictor.load(self.learn, model, **options)
        predictor = tg.Predictor(model, **options)
        if self.learn is not None:
            predictor.learn(tg.read(self.learn).texts)
        return predictor


@command("lm train", example="books/ --order 4 -o books.lm", scales=True)
def train(
    inputs: Inputs,
    output: SavedFile,
    reading: Reading,
    tokenizing: Tokenizing,
    estimating: Estimating,
    counts: Annotated[bool, Option("INPUT is a table of n-grams and their counts.")] = False,
    keep_marks: KeepMarks = True,
) -> None:
    """Train a model. A file name that ends in .arpa gets that format."""
    _check_name(output)
    options: dict[str, Any] = estimating | tokenizing | ({} if keep_marks else {"punctuation": False})
    if not counts:
        model = LanguageModel.train(reading.source(inputs), **options)
    elif len(inputs) > 1 or reading:
        raise OptionError(f"{spell('counts')} takes one file and no reading options; join the tables first.")
    else:
        model = LanguageModel.from_counts(Path(inputs[0]), **options)
    _save(model, output)


@command("lm export", example="books.lm -o books.arpa.gz")
def export(
    model: ModelFile,
    output: SavedFile,
    tokenizing: Tokenizing,
    quantize: Quantize = None,
    block: Annotated[Path | None, Option("Words to leave out of a keyboard's list.", Takes.FILE, parse=Path)] = None,
) -> None:
    """Convert a model: to ARPA (.arpa, .arpa.gz), a keyboard's word list (.combined, .tsv) or our format."""
    check_export_name(output, "arpa")
    _check_name(output)
    language = tokenizing.pop("language", None) if extension_of(output) in KEYBOARD_EXTENSIONS else None
    loaded = LanguageModel.load(model, **tokenizing)
    _save(loaded if quantize is None else loaded.quantized(quantize), output, block, language)


@command("lm score", example="books.lm speeches.csv --by party")
def score(
    model: ModelFile, inputs: Inputs, reading: Reading, tokenizing: Tokenizing, output: Output, by: ScoreBy = None
) -> None:
    """Give the log probability, cross-entropy and perplexity of text."""
    output.write(LanguageModel.load(model, **tokenizing).score_batches(reading.corpus(inputs), by=by))


@command("lm predict", example='books.lm "I know "')
def predict(
    model: ModelFile,
    suggesting: Suggesting,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    text: Annotated[str, Option("What has been typed.", positional=True, metavar="TEXT")] = "",
) -> None:
    """Suggest the next word if TEXT ends in a space, and otherwise complete its last word."""
    import polars as pl

    predictor = suggesting.predictor(LanguageModel.load(model, **tokenizing))
    rows = predictor.predict(text, 3 if output.top is None else output.top)
    plot.draw(lambda: tg.plots.suggestions(rows))
    output.write(pl.DataFrame(list(map(tuple, rows)), {"word": pl.String, "probability": pl.Float64}, orient="row"))


@command("lm eval", example="books.lm notes.txt --sample 500")
def evaluate(
    model: ModelFile,
    inputs: Inputs,
    suggesting: Suggesting,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    sample: Sample = None,
) -> None:
    """Measure prediction on held-out text: top-1, top-3, keystrokes saved and latency."""
    predictor = suggesting.predictor(LanguageModel.load(model, **tokenizing))
    output.write(predictor.evaluate(reading.corpus(inputs), sample=sample))


@command("lm tune", example="books/ --orders 2-3 --max-size 10MB --save best.lm")
def tune(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    tuning: Tuning,
    save: Annotated[Path | None, Option("Write the chosen model here.", Takes.OUTPUT, metavar="MODEL")] = None,
    keep_marks: KeepMarks = True,
) -> None:
    """Try orders and cut-offs on held-out text, and choose the best model under a size limit."""
    if save is not None:
        _check_name(save)
    options: dict[str, Any] = tuning | tokenizing | ({} if keep_marks else {"punctuation": False})
    table, model = LanguageModel.tune(reading.source(inputs), **options)
    if save is not None:
        _save(model, save)
    plot.draw(lambda: tg.plots.tuning(table))
    output.write(table)
