"""`Evaluation`: guesses beside the true labels, and the figures that follow from them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from tallygram.classify.interval import accuracy_interval
from tallygram.classify.models.vote_lines import bad_line
from tallygram.core.arrays import Array
from tallygram.core.errors import InputError, LimitError, listing
from tallygram.core.files import PathLike, exporting
from tallygram.core.options import spell
from tallygram.labelling.labels import UNDETERMINED
from tallygram.metadata.fields import free_name
from tallygram.reading.files.decoding import read_text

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
    >>> from tallygram import VoteModel, evaluate
    >>> model = VoteModel.train({"E": "the other thing", "D": "een steen alleen"})
    >>> evaluate(model, ["E1: brother", "D2: geen", "D3: thee"]).confusion().rows()
    [('D', 1, 1), ('E', 0, 1)]
    """

    guesses: pl.DataFrame
    """``document label guess confidence text``. Labels have the type that they were given in."""
    groups: Array | None = None
    """A key for each document, equal among those that are not independent, such as the passages of a file."""
    seen: int = 0
    """How many of the texts were also training texts, as far as the model knows those."""
    held_out: dict[str, Evaluation] = field(default_factory=dict)
    """For each field that nests inside the labels, the cross-validation with its values held out whole."""

    def __repr__(self) -> str:
        others = "".join(f"; {other.accuracy:.1%} with each {name} held out" for name, other in self.held_out.items())
        seen = f"; {self.seen:,} seen in training" * bool(self.seen)
        return f"<Evaluation: {self.correct:,} of {self.guesses.height:,} right, {self.summary()}{others}{seen}>"

    def summary(self) -> str:
        """The accuracy, its interval and the baseline, in words."""
        low, high = self.interval
        return f"{self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}; majority baseline {self.baseline:.1%})"

    @property
    def correct(self) -> int:
        return int((self._spelled["label"] == self._spelled["guess"]).sum())

    @property
    def accuracy(self) -> float:
        """The share of documents that were guessed right."""
        return self.correct / self._spelled.height

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for `accuracy`, widened where the documents of a group are right or wrong together."""
        is_right = (self._spelled["label"] == self._spelled["guess"]).to_numpy()
        return accuracy_interval(is_right, np.arange(len(is_right)) if self.groups is None else self.groups)

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the commonest of these labels."""
        return float(self._spelled["label"].unique_counts().to_numpy().max() / self._spelled.height)

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the true labels' accuracies, so that a rare label counts as much as a common one."""
        return float(self.by_label()["accuracy"][1:].to_numpy().mean())

    @property
    def macro_f1(self) -> float:
        """The mean of the true labels' F1."""
        return float(self.by_label()["f1"][0])

    def by_label(self) -> pl.DataFrame:
        """``label documents correct accuracy precision f1 low high baseline``: first ``(all)``, then each label.

        A label's accuracy is its recall, and its precision is ``correct / the times it was guessed``.
        Those of ``(all)`` count documents, but its F1 is `macro_f1`, and its precision is null. It alone has the
        `interval` and the `baseline`. Each field of `held_out` adds its accuracies, as ``author_held_out``.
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
        figures = zip(("low", "high", "baseline"), (*self.interval, self.baseline), strict=True)
        return table.select(
            "label", "documents", "correct", "accuracy", "precision", "f1",
            *(pl.when(pl.row_index() == 0).then(figure).alias(name) for name, figure in figures),
            *(other.by_label()["accuracy"].alias(f"{name}_held_out") for name, other in self.held_out.items()),
        )  # fmt: skip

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


def _by_value(labels: pl.Expr) -> list[pl.Expr]:
    """Sort keys under which 2 comes before 10."""
    return [labels.cast(pl.Float64, strict=False).fill_null(float("inf")), labels]
