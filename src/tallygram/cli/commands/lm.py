"""The commands `lm train`, `export`, `score`, `predict`, `generate`, `eval` and `tune`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tallygram as tg
from tallygram.cli.flags import argument, option
from tallygram.cli.options import Inputs, Reading, SavedFile, Tokenizing
from tallygram.cli.output import Output, Plot, check_folder
from tallygram.cli.registry import command
from tallygram.cli.reporter import printable
from tallygram.core.errors import OptionError
from tallygram.core.files import check_export_name, extension_of
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.counts.orders import parse_orders

if TYPE_CHECKING:
    from tallygram.lm.model import LanguageModel
    from tallygram.lm.prediction.predictor import Predictor


Model = Annotated[Path, argument("A saved model or an ARPA file.", metavar="MODEL")]
NoPunctuation = Annotated[bool, option("Leave out punctuation, which models keep.", "--no-punctuation", panel="Tokens")]
Sample = Annotated[int | None, option("Type only this many evenly spaced words.", metavar="N")]


def _numbers(name: str, text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,9}([, ]+\d{1,9})*", text.strip()):
        raise OptionError(f"{spell(name)} {text!r} is not a list of numbers; give one such as 2, or 1,2,3.")
    return [int(number) for number in re.findall(r"\d+", text)]


def _token_options(tokenizing: Tokenizing, no_punctuation: bool) -> dict[str, Any]:
    return tokenizing | ({"punctuation": False} if no_punctuation else {})


def _is_word_list(path: Path) -> bool:
    from tallygram.lm.options import KEYBOARD_EXTENSIONS

    return extension_of(path) in KEYBOARD_EXTENSIONS


def _is_export(path: Path) -> bool:
    """Also refuses, before any long work, a name that will not do."""
    from tallygram.lm.options import EXPORT_EXTENSIONS, check_saved_name

    check_folder(path)
    if extension_of(path) in EXPORT_EXTENSIONS:
        return True
    check_saved_name(path)
    return False


def _save(model: "LanguageModel", path: Path, block: Path | None = None, language: str | None = None) -> None:
    if _is_export(path) or block:
        model.export(path, block=block or (), language=language)
    else:
        model.save(path)
    whole = f"an order-{model.order} model of {sum(model.ngram_counts):,} n-grams"
    notice(f"Saved {'a word list for a keyboard' if _is_word_list(path) else whole} to {path}.")


@dataclass
class Suggesting:
    block: Annotated[
        Path | None, option("Never suggest the words in this file.", metavar="FILE", panel="Prediction")
    ] = None
    learn: Annotated[
        Path | None, option("Text that the user wrote, or a saved predictor.", metavar="FILE", panel="Prediction")
    ] = None
    layout: Annotated[
        str | None, option("The keys, for slips: qwerty, qwertz, azerty or jcuken.", metavar="NAME", panel="Prediction")
    ] = None
    plain: Annotated[bool, option("The model alone, for exactly what was typed.", "--plain", panel="Prediction")] = (
        False
    )

    def predictor(self, model: "LanguageModel") -> "Predictor":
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
    order: Annotated[int | None, option("4, or that of the counts.", "--order", "-n", metavar="N")] = None,
    smoothing: Annotated[str, option("kneser-ney, mle, add-k or stupid-backoff.", metavar="NAME")] = "kneser-ney",
    k: Annotated[float | None, option("What add-k adds to each count; 1 by default.", "--k", "-k")] = None,
    min_count: Annotated[
        str, option("Drop rarer n-grams; a list has a count for each order from 1.", metavar="K[,K...]")
    ] = "1",
    vocabulary_size: Annotated[int | None, option("Keep only the commonest words.", metavar="N")] = None,
    quantize: Annotated[int | None, option("Bits to a number, such as 8.", metavar="BITS")] = None,
    counts: Annotated[bool, option("INPUT is a table of n-grams and their counts.", "--counts")] = False,
    no_punctuation: NoPunctuation = False,
) -> None:
    """Train a model. A file name that ends in .arpa gets that format."""
    from tallygram.lm.options import DEFAULT_ORDER

    _is_export(output)
    least = _numbers("min_count", min_count)
    options: dict[str, Any] = _token_options(tokenizing, no_punctuation) | {
        "smoothing": smoothing,
        "k": k,
        "min_count": least if len(least) > 1 else least[0],
        "vocabulary_size": vocabulary_size,
        "quantize": quantize,
    }
    if not counts:
        model = tg.LanguageModel.train(reading.source(inputs), DEFAULT_ORDER if order is None else order, **options)
    elif len(inputs) > 1 or reading:
        raise OptionError(f"{spell('counts')} takes one file and no reading options; join the tables first.")
    else:
        model = tg.LanguageModel.from_counts(Path(inputs[0]), order, **options)
    _save(model, output)


@command("lm export", example="books.lm -o books.arpa.gz")
def export(
    model: Model,
    output: SavedFile,
    tokenizing: Tokenizing,
    quantize: Annotated[int | None, option("Bits to a number, such as 8.", metavar="BITS")] = None,
    block: Annotated[Path | None, option("Words to leave out of a keyboard's list.", metavar="FILE")] = None,
) -> None:
    """Convert a model: to ARPA (.arpa, .arpa.gz), a keyboard's word list (.combined, .tsv) or our format."""
    check_export_name(output, "arpa")
    _is_export(output)
    language = tokenizing.pop("language", None) if _is_word_list(output) else None
    loaded = tg.LanguageModel.load(model, **tokenizing)
    _save(loaded if quantize is None else loaded.quantized(quantize), output, block, language)


@command("lm score", example="books.lm speeches.csv --by party")
def score(
    model: Model,
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    by: Annotated[
        str | None, option("A row for each document, sentence, token or value of a field.", metavar="FIELD")
    ] = None,
) -> None:
    """Give the log probability, cross-entropy and perplexity of text."""
    output.write(tg.LanguageModel.load(model, **tokenizing).score_batches(reading.corpus(inputs), by=by))


@command("lm predict", example='books.lm "I know "')
def predict(
    model: Model,
    suggesting: Suggesting,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    text: Annotated[str, argument("What has been typed.", metavar="TEXT")] = "",
) -> None:
    """Suggest the next word if TEXT ends in a space, and otherwise complete its last word."""
    import polars as pl

    predictor = suggesting.predictor(tg.LanguageModel.load(model, **tokenizing))
    rows = predictor.predict(text, 3 if output.top is None else output.top)
    plot.draw(lambda: tg.plots.suggestions(rows))
    output.write(pl.DataFrame(list(map(tuple, rows)), {"word": pl.String, "probability": pl.Float64}, orient="row"))


@command("lm generate", example='books.lm "It was" --seed 1')
def generate(
    model: Model,
    prompt: Annotated[str, argument("How each sentence starts.", metavar="PROMPT")] = "",
    sentences: Annotated[int, option("How many to write.", metavar="N")] = 1,
    seed: Annotated[int | None, option("The same seed gives the same text.", metavar="N")] = None,
    temperature: Annotated[float, option("Lower is tamer; 0 always takes the likeliest token.")] = 1.0,
    max_tokens: Annotated[int, option("The most tokens in a sentence.", metavar="N")] = 100,
) -> None:
    """Write random sentences, one to a line."""
    loaded = tg.LanguageModel.load(model)
    for line in loaded.generate(prompt, sentences=sentences, seed=seed, temperature=temperature, max_tokens=max_tokens):
        print(printable(line))


@command("lm eval", example="books.lm notes.txt --sample 500")
def evaluate(
    model: Model,
    inputs: Inputs,
    suggesting: Suggesting,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    sample: Sample = None,
) -> None:
    """Measure prediction on held-out text: top-1, top-3, keystrokes saved and latency."""
    predictor = suggesting.predictor(tg.LanguageModel.load(model, **tokenizing))
    output.write(predictor.evaluate(reading.corpus(inputs), sample=sample))


@command("lm tune", example="books/ --orders 2-3 --max-size 10MB --save best.lm")
def tune(
    inputs: Inputs,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    save: Annotated[Path | None, option("Write the chosen model here.", metavar="MODEL")] = None,
    max_size: Annotated[str | None, option("The largest file, such as 10MB.", metavar="SIZE")] = None,
    orders: Annotated[str, option("The orders to try.", metavar="N-M")] = "2-5",
    min_counts: Annotated[str, option("The cut-offs to try.", metavar="K,K...")] = "1,2,3,5",
    sample: Annotated[int, option("How many held-out words each model is tried on.", metavar="N")] = 5000,
    no_punctuation: NoPunctuation = False,
) -> None:
    """Try orders and cut-offs on held-out text, and choose the best model under a size limit."""
    if save is not None:
        _is_export(save)
    lowest, highest = parse_orders(orders)
    table, model = tg.LanguageModel.tune(
        reading.source(inputs),
        orders=range(lowest, min(highest, lowest + 100) + 1),
        min_counts=_numbers("min_counts", min_counts),
        max_size=max_size,
        sample=sample,
        **_token_options(tokenizing, no_punctuation),
    )
    if save is not None:
        _save(model, save)
    plot.draw(lambda: tg.plots.tuning(table))
    output.write(table)
