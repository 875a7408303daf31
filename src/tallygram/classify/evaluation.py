"""How often a model is right: on a test set, by cross-validation, or over a range of settings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import xxhash

from tallygram.classify.count_model import UNKNOWN
from tallygram.classify.plain_lines import bad_line
from tallygram.core.errors import InputError, LimitError, OptionError, check_at_least, listing
from tallygram.core.files import PathLike, replacing
from tallygram.core.progress import notice, track
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.files.decoding import read_text
from tallygram.reading.metadata.fields import free_name
from tallygram.sources.labels import labelled, training_set

if TYPE_CHECKING:
    from tallygram.classify.models import Model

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
    """``document label guess confidence text``."""

    def __repr__(self) -> str:
        return f"<Evaluation: {self.correct:,} of {self.guesses.height:,} right ({self.accuracy:.1%})>"

    @property
    def correct(self) -> int:
        return int((self.guesses["label"] == self.guesses["guess"]).sum())

    @property
    def accuracy(self) -> float:
        """The share of documents that were guessed right."""
        return self.correct / self.guesses.height

    def by_label(self) -> pl.DataFrame:
        """``label documents correct accuracy precision f1``: first ``(all)``, then each label.

        A label's accuracy is its recall, and its precision is ``correct / the times it was guessed``.
        Those of ``(all)`` count documents, but its precision and F1 are null.
        """
        correct, documents, guessed = pl.col("correct"), pl.col("documents"), pl.col("guessed")
        times = self.guesses.group_by(label="guess").len("guessed")
        rows = (
            self.guesses.group_by("label")
            .agg(documents=pl.len().cast(pl.Int64), correct=(pl.col("label") == pl.col("guess")).sum().cast(pl.Int64))
            .join(times, on="label", how="left")
            .sort("label")
            .with_columns(precision=correct / guessed, f1=2 * correct / (documents + guessed.fill_null(0)))
        )
        overall = rows.select(pl.lit(OVERALL).alias("label"), documents.sum(), correct.sum())
        table = pl.concat([overall, rows], how="diagonal").with_columns(accuracy=correct / documents)
        return table.select("label", "documents", "correct", "accuracy", "precision", "f1")

    def confusion(self) -> pl.DataFrame:
        """A row for each true label and a column for each guess: the labels in order, then any other guesses."""
        labels = self.guesses["label"].unique().sort().to_list()
        names = labels + sorted(set(self.guesses["guess"].unique()) - set(labels))
        if len(names) > MOST_CONFUSION_LABELS:
            raise LimitError(f"{len(names):,} labels are too many for a confusion matrix; check the --label field.")
        places = self.guesses.select(pl.col("label", "guess").cast(pl.Enum(names)).to_physical()).to_numpy()
        cells = np.zeros((len(labels), len(names)), np.int64)
        np.add.at(cells, tuple(places.T), 1)
        columns = (pl.Series(*column) for column in zip(names, cells.T, strict=True))
        return pl.DataFrame([pl.Series(free_name("label", names), labels), *columns])

    def write_guesses(self, path: PathLike) -> None:
        """Write lines such as ``[E] E27: text``; documents from elsewhere get ``[guess] label 27: text``."""
        label, guess, document = pl.col("label"), pl.col("guess"), pl.col("document")
        for name in {*self.guesses["label"].unique(), *self.guesses["guess"].unique()}:
            if any(mark in name for mark in ":]\r\n"):
                raise InputError(f"The label {name!r} cannot stand on a line of guesses; rename it.")
        is_labelled_line = document.str.extract(rf"^({_PLAIN_LABEL})\d*$") == label
        name = pl.when(is_labelled_line).then(document).otherwise(pl.format("{} {}", label, pl.row_index() + 1))
        text = pl.col("text").str.replace_all(r"[\r\n]+", " ")
        lines = self.guesses.select(pl.format("[{}] {}: {}\n", guess, name, text).str.join(""))
        with replacing(path) as file:
            file.write(lines.item().encode())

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


def _beside(documents: Documents, guesses: pl.DataFrame) -> Evaluation:
    answers = guesses.select(
        pl.col("language").cast(pl.String).fill_null(UNKNOWN).alias("guess"), pl.col("confidence").cast(pl.Float64)
    )
    return Evaluation(documents.meta.select("document", "label").hstack([*answers, documents.texts.to_series("text")]))


def train_on(kind: Any, source: Any, label: str | None, options: dict[str, Any]) -> Model:
    """``kind.train`` on any form of labelled documents."""
    model: Model = kind.train(Corpus.from_documents(training_set(source, label)[0]), label="label", **options)
    return model


def evaluate(
    model: Model, source: Any, *, label: str | None = None, languages: Iterable[str] | None = None
) -> Evaluation:
    """Test a model on labelled documents, letting it choose among all its labels or only ``languages``."""
    documents = labelled(source, label)
    present = set(documents.meta["label"].unique())
    if strange := present - {*model.labels, UNKNOWN}:
        known = f"the model has {listing(model.labels)}"
        if strange == present:
            raise InputError(
                f"No label of the test set ({listing(sorted(strange))}) is known, as {known}; rename them."
            )
        notice(f"The model does not know these labels, so they count as wrong: {listing(sorted(strange))}.")
    return _beside(documents, model.detect_batch(documents, languages))


def cross_validate(kind: Any, source: Any, *, folds: int = 5, label: str | None = None, **options: Any) -> Evaluation:
    """Guess each document with a model that ``kind.train(..., **options)`` made from the other folds.

    Each label is spread evenly over the folds by a hash of the text, so the order of the documents
    plays no part, and a label's copies of one text share a fold.
    """
    check_at_least("folds", folds, 2)
    documents = training_set(source, label)[0]
    data = documents.texts.data.data
    hashes = [xxhash.xxh3_64_intdigest(data[start:end]) for start, end in pairwise(documents.texts.offsets.tolist())]
    table = documents.meta.select("label", hash=pl.Series(hashes, dtype=pl.UInt64))
    ranks = table.select("label", rank=pl.col("hash").rank("dense").over("label").cast(pl.Int64))
    sizes = ranks.group_by("label").agg(pl.max("rank")).sort("label")
    if (sizes["rank"] > 1).sum() < 2:
        raise InputError("Cross-validation needs several documents of each label; give more, or try --docs line.")
    if lone := sizes.filter(rank=1)["label"].to_list():
        notice(f"These labels have a single text, so they cannot be guessed: {listing(lone)}.")
    fold_of = ranks["rank"].to_numpy() % folds
    held_out = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    guesses = []
    with track("Cross-validating", len(held_out)) as advance:
        for rows in held_out:
            others = documents.take(np.flatnonzero(fold_of != fold_of[rows[0]]))
            model = train_on(kind, Corpus.from_documents(others), None, options)
            guesses.append(model.detect_batch(documents.take(rows)))
            advance(1)
    return _beside(documents, pl.concat(guesses)[np.argsort(np.concatenate(held_out))])


def sweep(
    kind: Any,
    option: str,
    values: Iterable[Any],
    train: Any,
    test: Any = None,
    *,
    label: str | None = None,
    folds: int = 5,
    **options: Any,
) -> pl.DataFrame:
    """Accuracy for each value of one option of ``kind.train``: on ``test``, or else by cross-validation.

    The columns are the option, ``documents``, ``correct`` and ``accuracy``.
    """
    values = list(values)
    if not values:
        raise OptionError(f"There are no values of {option} to try; give some.")
    training = Corpus.from_documents(labelled(train, label))
    testing = None if test is None else Corpus.from_documents(labelled(test, label))
    rows = []
    for value in values:
        chosen = options | {option: value}
        if testing is None:
            result = cross_validate(kind, training, folds=folds, **chosen)
        else:
            result = evaluate(train_on(kind, training, None, chosen), testing)
        shown = "-".join(map(str, value)) if isinstance(value, tuple) else value
        rows.append((shown, result.guesses.height, result.correct, result.accuracy))
    return pl.DataFrame(rows, [option, "documents", "correct", "accuracy"], orient="row", infer_schema_length=None)
