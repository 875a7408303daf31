"""How often a model is right: on a test set, by cross-validation, or over a range of settings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Unpack

import numpy as np
import polars as pl

from tallygram.classify.learning.folds import text_hashes, text_ranks, texts_by_label
from tallygram.classify.options import TrainingOptions
from tallygram.classify.vote_lines import bad_line
from tallygram.core.errors import InputError, LimitError, OptionError, check_at_least, listing
from tallygram.core.files import PathLike, exporting
from tallygram.core.options import spell
from tallygram.core.progress import Collector, notice, reporting, track
from tallygram.labelling.examples import Examples, other_options, read_examples
from tallygram.labelling.labels import UNDETERMINED, Candidates, typed_labels
from tallygram.labelling.model import LabelModel
from tallygram.reading.files.decoding import read_text
from tallygram.reading.metadata.fields import free_name
from tallygram.reading.options import ReadingOptions
from tallygram.sources.labels import Labels
from tallygram.sources.opening import as_corpus
from tallygram.sources.options import Source

OVERALL = "(all)"
MOST_CONFUSION_LABELS = 5000
_PLAIN_LABEL = r"\p{L}[\p{L}\p{M}_-]*"
_GUESSED_LINE = (
    r"^\s*\[\s*(?<guess>[^\]]*?)\s*\]\s*"
    rf"(?<document>(?<plain>{_PLAIN_LABEL})\d*|(?<spaced>[^:]+) \d+)\s*:[ \t]?(?<text>.*)$"
)


@dataclass(eq=False, repr=False)
class Evaluation:
    """Guesses beside the true labels. ``und`` is a wrong guess unless it is the label.

    Examples
    --------
    >>> from tallygram import VoteModel
    >>> model = VoteModel.train({"E": "the other thing", "D": "een steen alleen"})
    >>> evaluate(model, ["E1: brother", "D2: geen", "D3: thee"]).confusion().rows()
    [('D', 1, 1), ('E', 0, 1)]
    """

    guesses: pl.DataFrame
    """``document label guess confidence text``. Labels have the type that they were given in."""

    def __repr__(self) -> str:
        return f"<Evaluation: {self.correct:,} of {self.guesses.height:,} right ({self.accuracy:.1%})>"

    @property
    def correct(self) -> int:
        return int((self._spelled["label"] == self._spelled["guess"]).sum())

    @property
    def accuracy(self) -> float:
        """The share of documents that were guessed right."""
        return self.correct / self._spelled.height

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the true labels' accuracies, so that a rare label counts as much as a common one."""
        return float(self.by_label()["accuracy"][1:].to_numpy().mean())

    @property
    def macro_f1(self) -> float:
        """The mean of the true labels' F1."""
        return float(self.by_label()["f1"][0])

    def by_label(self) -> pl.DataFrame:
        """``label documents correct accuracy precision f1``: first ``(all)``, then each label.

        A label's accuracy is its recall, and its precision is ``correct / the times it was guessed``.
        Those of ``(all)`` count documents, but its F1 is `macro_f1`, and its precision is null.
        """
        correct, documents, guessed = pl.col("correct"), pl.col("documents"), pl.col("guessed")
        times = self._spelled.group_by(label="guess").len("guessed")
        rows = (
            self._spelled.group_by("label")
            .agg(documents=pl.len().cast(pl.Int64), correct=(pl.col("label") == pl.col("guess")).sum().cast(pl.Int64))
            .join(times, on="label", how="left")
            .sort(_by_value(pl.col("label")))
            .with_columns(precision=correct / guessed, f1=2 * correct / (documents + guessed.fill_null(0)))
        )
        overall = rows.select(pl.lit(OVERALL).alias("label"), documents.sum(), correct.sum(), pl.mean("f1"))
        table = pl.concat([overall, rows], how="diagonal").with_columns(accuracy=correct / documents)
        return table.select("label", "documents", "correct", "accuracy", "precision", "f1")

    def confusion(self) -> pl.DataFrame:
        """A row for each true label and a column for each guess: the labels in order, then any other guesses."""
        labels = self.by_label()["label"][1:].to_list()
        names = labels + sorted(set(self._spelled["guess"].unique()) - set(labels))
        if len(names) > MOST_CONFUSION_LABELS:
            raise LimitError(f"{len(names):,} labels are too many for a confusion matrix; check {spell('label')}.")
        places = self._spelled.select(pl.col("label", "guess").cast(pl.Enum(names)).to_physical()).to_numpy()
        cells = np.zeros((len(labels), len(names)), np.int64)
        np.add.at(cells, tuple(places.T), 1)
        columns = (pl.Series(*column) for column in zip(names, cells.T, strict=True))
        return pl.DataFrame([pl.Series(free_name("label", names), labels), *columns])

    def write_guesses(self, path: PathLike) -> None:
        """Write lines such as ``[E] E27: text``; documents from elsewhere get ``[guess] label 27: text``."""
        label, guess, document = pl.col("label"), pl.col("guess"), pl.col("document")
        for name in {*self._spelled["label"].unique(), *self._spelled["guess"].unique()}:
            if any(mark in name for mark in ":]\r\n"):
                raise InputError(f"The label {name!r} cannot stand on a line of guesses; rename it.")
        is_labelled_line = document.str.extract(rf"^({_PLAIN_LABEL})\d*$") == label
        name = pl.when(is_labelled_line).then(document).otherwise(pl.format("{} {}", label, pl.row_index() + 1))
        text = pl.col("text").str.replace_all(r"[\r\n]+", " ")
        lines = self._spelled.select(pl.format("[{}] {}: {}\n", guess, name, text).str.join(""))
        with exporting(path, "txt") as file:
            file.write(lines.item().encode())

    @cached_property
    def _spelled(self) -> pl.DataFrame:
        return self.guesses.with_columns(pl.col("label", "guess").cast(pl.String).fill_null(UNDETERMINED))

    @classmethod
    def from_guesses(cls, *paths: PathLike) -> Evaluation:
        """Read files that `write_guesses`, or any other program, wrote."""
        tables = []
        for path in paths:
            lines = pl.Series(read_text(path).split("\n"))
            cells, is_filled = lines.str.extract_groups(_GUESSED_LINE).struct.unnest(), lines.str.contains(r"\S")
            for row in (is_filled & cells["guess"].replace("", None).is_null()).arg_true()[:1]:
                raise bad_line(path, row + 1, lines[row], "is not like '[E] E27: text'")
            tables.append(cells.filter(is_filled))
        if not any(table.height for table in tables):
            raise InputError(f"There are no guesses in {listing(paths)}; give lines such as '[E] E27: text'.")
        label, guess = pl.coalesce("plain", "spaced").str.normalize("NFC"), pl.col("guess").str.normalize("NFC")
        unknown = pl.lit(None, pl.Float64).alias("confidence")
        return cls(pl.concat(tables).select("document", label.alias("label"), guess, unknown, "text"))


def _beside(examples: Examples, guesses: pl.DataFrame) -> Evaluation:
    documents = examples.documents
    answers = guesses.select(
        pl.col("language").cast(pl.String).fill_null(UNDETERMINED).alias("guess"), pl.col("confidence").cast(pl.Float64)
    )
    table = documents.meta.select("document", "label").hstack([*answers, documents.texts.to_series("text")])
    if examples.label_type == "text":
        return Evaluation(table)
    names = list({*examples.names, *answers["guess"].unique()} - {UNDETERMINED})
    try:
        values = pl.Series(typed_labels(names, examples.label_type))
    except ValueError:
        return Evaluation(table)
    if values.cast(pl.String).to_list() != names:
        # The model has labels of another type, such as 007 beside 7.
        return Evaluation(table)
    return Evaluation(table.with_columns(pl.col("label", "guess").replace_strict(names, values, default=None)))


def _by_value(labels: pl.Expr) -> list[pl.Expr]:
    """Sort keys under which 2 comes before 10."""
    return [labels.cast(pl.Float64, strict=False).fill_null(float("inf")), labels]


class Trainable(Protocol):
    """The class of a model, such as `Classifier`."""

    @property
    def train(self) -> Callable[..., LabelModel]: ...


def evaluate(
    model: LabelModel,
    source: Source,
    *,
    label: Labels = None,
    languages: Candidates = None,
    **options: Unpack[ReadingOptions],
) -> Evaluation:
    """Test a model on labelled documents, letting it choose among all its labels or only ``languages``."""
    return _tested(model, read_examples(as_corpus(source, **options) if options else source, label, least=1), languages)


def _tested(model: LabelModel, examples: Examples, languages: Candidates = None) -> Evaluation:
    if (model.label_type, examples.label_type) == ("float", "integer"):
        examples = examples.as_floats()
    renamed = model.spelled_as(examples.names)
    if strange := sorted(set(examples.names) - {*model.label_names, *renamed.values(), UNDETERMINED}):
        if len(strange) == len(examples.names):
            known = f"the model has {listing(model.labels)}"
            raise InputError(f"No label of the test set ({listing(strange)}) is known, as {known}; rename them.")
        notice(f"The model does not know these labels, so they count as wrong: {listing(strange)}.")
    guesses = model.detect_batch(examples.documents, languages)
    return _beside(examples, guesses.with_columns(pl.col("language").cast(pl.String).replace(renamed)))


def cross_validate(
    kind: Trainable, source: Source, *, folds: int = 5, label: Labels = None, **options: Unpack[TrainingOptions]
) -> Evaluation:
    """Guess each document with a model that ``kind.train(..., **options)`` made from the other folds.

    Each label is spread evenly over the folds by a hash of the text, so the order of the documents
    plays no part, and a label's copies of one text share a fold.
    """
    return _cross_validated(kind, read_examples(source, label, options), folds, other_options(options))


def _cross_validated(kind: Trainable, examples: Examples, folds: int, options: dict[str, Any]) -> Evaluation:
    check_at_least(spell("folds"), folds, 2)
    ranks = text_ranks(text_hashes(examples), examples.places)
    sizes = texts_by_label(ranks, examples.places)
    if (sizes > 1).sum() < 2:
        way_out = f"give more, or try {spell('docs', 'line')}"
        raise InputError(f"Cross-validation needs several documents of each label; {way_out}.")
    if lone := [name for name, size in zip(examples.names, sizes, strict=True) if size == 1]:
        notice(f"These labels have a single text, so they cannot be guessed: {listing(lone)}.")
    fold_of = ranks % folds
    held_out = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    guesses = []
    with track("Cross-validating", len(held_out)) as advance:
        for rows in held_out:
            model = _trained(kind, examples.take(np.flatnonzero(fold_of != fold_of[rows[0]])), options)
            guesses.append(model.detect_batch(examples.documents.take(rows)))
            advance(1)
    return _beside(examples, pl.concat(guesses)[np.argsort(np.concatenate(held_out))])


def _trained(kind: Trainable, examples: Examples, options: dict[str, Any]) -> LabelModel:
    with reporting(Collector()):
        return kind.train(examples.corpus, label="label", **options)


def sweep(
    kind: Trainable,
    option: str,
    values: Iterable[Any],
    train: Source,
    test: Source | None = None,
    *,
    label: Labels = None,
    folds: int = 5,
    **options: Unpack[TrainingOptions],
) -> pl.DataFrame:
    """Accuracy for each value of one option of ``kind.train``: on ``test``, or else by cross-validation.

    The columns are the option, ``documents``, ``correct`` and ``accuracy``.
    """
    values = list(values)
    if not values:
        raise OptionError(f"There are no values of {option} to try; give some.")
    if test is not None and not isinstance(label, str | None):
        raise OptionError(f"One list of labels cannot serve two sources; let {spell('label')} name a field of both.")
    training = read_examples(train, label, options)
    testing = None if test is None else read_examples(test, label, options, least=1)
    rows = []
    for value in values:
        chosen = other_options(options) | {option: value}
        if testing is None:
            result = _cross_validated(kind, training, folds, chosen)
        else:
            result = _tested(_trained(kind, training, chosen), testing)
        shown = "-".join(map(str, value)) if isinstance(value, tuple) else value
        rows.append((shown, result.guesses.height, result.correct, result.accuracy))
    return pl.DataFrame(rows, [option, "documents", "correct", "accuracy"], orient="row", infer_schema_length=None)
