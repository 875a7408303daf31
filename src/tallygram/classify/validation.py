"""How often a model is right: on a test set, by cross-validation, or over a range of settings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Protocol, Unpack

import numpy as np
import polars as pl

from tallygram.classify.evaluation import Evaluation
from tallygram.classify.learning.folds import deal, in_several_folds, split_by_time
from tallygram.classify.learning.groups import Groups, groups_of, is_constant, nested_fields
from tallygram.classify.models.classifier import Classifier
from tallygram.classify.options import TrainingOptions
from tallygram.core.arrays import Ints
from tallygram.core.errors import InputError, OptionError, check_at_least, listing
from tallygram.core.options import spell
from tallygram.core.progress import Collector, notice, reporting, track
from tallygram.labelling.examples import Examples, other_options, read_examples
from tallygram.labelling.fingerprints import fingerprints
from tallygram.labelling.labels import UNDETERMINED, Candidates, typed_labels
from tallygram.labelling.model import LabelModel
from tallygram.reading.options import ReadingOptions
from tallygram.sources.labels import Labels
from tallygram.sources.opening import as_corpus
from tallygram.sources.options import Source

_MOST_NESTED_FIELDS = 3


class Trainable(Protocol):
    """The class of a model, such as `Classifier`."""

    @property
    def train(self) -> Callable[..., LabelModel]: ...


def evaluate(
    model: LabelModel,
    source: Source,
    *,
    label: Labels = None,
    group: str | None = None,
    languages: Candidates = None,
    **options: Unpack[ReadingOptions],
) -> Evaluation:
    """Test a model on labelled documents, letting it choose among all its labels or only ``languages``.

    The interval allows for passages of one file being alike, or for the documents of one value of ``group``.
    """
    examples = read_examples(as_corpus(source, **options) if options else source, label, least=1)
    return _reported(_tested(model, examples.grouped_by(group), languages))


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
    table = _guess_table(examples, guesses.with_columns(pl.col("language").cast(pl.String).replace(renamed)))
    seen = (
        0 if model.trained_on is None else int(np.isin(fingerprints(examples.documents.texts), model.trained_on).sum())
    )
    return Evaluation(table, groups_of(examples).keys, seen)


def _reported(result: Evaluation, opening: str = "The accuracy is") -> Evaluation:
    if result.seen:
        notice(
            f"{result.seen:,} of the {result.guesses.height:,} test texts are also training texts, "
            "which a model can get right from memory."
        )
    checks = {f"With each {name} held out whole, it is": other for name, other in result.held_out.items()}
    for words, check in ({opening: result} | checks).items():
        doubt = ", so it may be no better than the baseline" * (check.interval[0] <= check.baseline)
        notice(f"{words} {check.summary()}{doubt}.")
    return result


def cross_validate(
    kind: Trainable,
    source: Source,
    *,
    folds: int = 5,
    label: Labels = None,
    group: str | None = None,
    time: str | None = None,
    **options: Unpack[TrainingOptions],
) -> Evaluation:
    """Guess each document with a model that ``kind.train(..., **options)`` made from the other folds.

    Each label is spread evenly over the folds by a hash of the text, so the order of the documents plays no part.
    Passages of one file share a fold if their label has several files; other texts share one with their copies.
    Where a field nests inside the labels, as an author does, `Evaluation.held_out` has the result for new authors.

    Parameters
    ----------
    group
        A field, no value of which may be on both sides of a fold.
    time
        A field of dates or numbers. Only the latest fold is guessed, by a model of the earlier documents.
    """
    examples, chosen = read_examples(source, label, options).grouped_by(group), other_options(options)
    if time is not None:
        return _reported(_tested_on_later(kind, examples, time, folds, chosen))
    groups = groups_of(examples)
    result = _cross_validated(kind, examples, groups, _checked_folds(examples, groups, folds), chosen)
    for name in nested_fields(examples, groups)[:_MOST_NESTED_FIELDS]:
        grouped = examples.grouped_by(name)
        groups = groups_of(grouped)
        fold_of = deal(groups, examples.places, folds)
        if in_several_folds(fold_of, examples.places).sum() > 1:
            result.held_out[name] = _cross_validated(kind, grouped, groups, fold_of, chosen)
    return _reported(result)


def _tested_on_later(kind: Trainable, examples: Examples, time: str, folds: int, options: dict[str, Any]) -> Evaluation:
    earlier, later = _earlier_and_later(examples, time, folds)
    result = _tested(trained(kind, earlier, options), later)
    for name in nested_fields(examples, groups_of(examples))[:_MOST_NESTED_FIELDS]:
        try:
            with reporting(Collector()):
                earlier, later = _earlier_and_later(examples.grouped_by(name), time, folds)
                result.held_out[name] = _tested(trained(kind, earlier, options), later)
        except InputError:
            notice(f"The {name} tells the label, and too few come only earlier to tell how a new one would do.")
    return result


def _earlier_and_later(examples: Examples, time: str, folds: int) -> tuple[Examples, Examples]:
    check_at_least(spell("folds"), folds, 2)
    earlier, later = split_by_time(examples.documents.meta, time, folds)
    if examples.group is not None:
        keys = groups_of(examples).keys
        earlier = earlier[~np.isin(keys[earlier], keys[later])]
    known = np.unique(examples.places[earlier])
    if len(known) < 2 or not np.isin(examples.places[later], known).any():
        way_out = f"leave out {spell('time' if examples.group is None else 'group')}"
        raise InputError(f"The earlier documents have too few of the labels to learn from; {way_out}.")
    return examples.take(earlier), examples.take(later)


def _checked_folds(examples: Examples, groups: Groups, folds: int) -> Ints:
    check_at_least(spell("folds"), folds, 2)
    fold_of = deal(groups, examples.places, folds)
    has_company = in_several_folds(fold_of, examples.places)
    if has_company.sum() < 2:
        if examples.group is not None:
            way_out = f"choose another {spell('group')}"
            raise InputError(f"Cross-validation needs several values of {groups.name} for each label; {way_out}.")
        way_out = f"give more, or try {spell('docs', 'line')}"
        raise InputError(f"Cross-validation needs several documents of each label; {way_out}.")
    if groups.name is not None:
        notice(f"Each {groups.name} is held out whole.")
    if lone := [examples.names[place] for place in np.flatnonzero(~has_company)]:
        cause = "have a single text" if examples.group is None else f"lie in one fold, with their {groups.name}"
        notice(f"These labels {cause}, so they cannot be guessed: {listing(lone)}.")
    groups.tell_of_parted_files()
    return fold_of


def _cross_validated(
    kind: Trainable, examples: Examples, groups: Groups, fold_of: Ints, options: dict[str, Any]
) -> Evaluation:
    held_out = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    guesses = []
    with track("Cross-validating", len(held_out)) as advance:
        for rows in held_out:
            others = examples.take(np.flatnonzero(fold_of != fold_of[rows[0]]))
            guesses.append(trained(kind, others, options).detect_batch(examples.documents.take(rows)))
            advance(1)
    # Count the texts that have a copy in another fold. The label is part of the key, since a copy under another
    # label does not give the answer away.
    seen = int((~is_constant(fold_of, examples.hashes + examples.places.astype(np.uint64))).sum())
    return Evaluation(
        _guess_table(examples, pl.concat(guesses)[np.argsort(np.concatenate(held_out))]), groups.keys, seen
    )


def trained(kind: Trainable, examples: Examples, options: dict[str, Any]) -> LabelModel:
    """Train without notices, and record the training texts so that a test can report any that it shares."""
    with reporting(Collector()):
        # A classifier has folds of its own, which must hold out the same groups.
        source = examples if kind.train == Classifier.train else examples.corpus
        model = kind.train(source, label="label", **options)
    model.trained_on = fingerprints(examples.documents.texts)
    return model


def sweep(
    kind: Trainable,
    option: str,
    values: Iterable[Any],
    train: Source,
    test: Source | None = None,
    *,
    label: Labels = None,
    folds: int = 5,
    group: str | None = None,
    time: str | None = None,
    **options: Unpack[TrainingOptions],
) -> pl.DataFrame:
    """Accuracy for each value of one option of ``kind.train``: on ``test``, or else by cross-validation.

    The columns are the option, ``documents``, ``correct`` and ``accuracy``.
    ``group`` and ``time`` are as for `cross_validate`.
    """
    values = list(values)
    if not values:
        raise OptionError(f"There are no values of {option} to try; give some.")
    if test is not None and not isinstance(label, str | None):
        raise OptionError(f"One list of labels cannot serve two sources; let {spell('label')} name a field of both.")
    if test is not None and time is not None:
        raise OptionError(f"{spell('time')} makes its own test set; leave it out, or give one source.")
    training = read_examples(train, label, options).grouped_by(group)
    testing = None if test is None else read_examples(test, label, options, least=1).grouped_by(group)
    if testing is None:
        for name in nested_fields(training, groups_of(training))[:1]:
            notice(f"The {name} tells the label; for figures that hold for a new one, give {spell('group', name)}.")
    if time is not None:
        training, testing = _earlier_and_later(training, time, folds)
    each = (other_options(options) | {option: value} for value in values)
    if testing is None:
        groups = groups_of(training)
        fold_of = _checked_folds(training, groups, folds)
        results = (_cross_validated(kind, training, groups, fold_of, chosen) for chosen in each)
    else:
        results = (_tested(trained(kind, training, chosen), testing) for chosen in each)
    rows, best = [], None
    for value, result in zip(values, results, strict=True):
        shown = "-".join(map(str, value)) if isinstance(value, tuple) else value
        rows.append((shown, result.guesses.height, result.correct, result.accuracy))
        best = result if best is None or result.correct > best.correct else best
    _reported(best or result, "The best accuracy is")
    return pl.DataFrame(rows, [option, "documents", "correct", "accuracy"], orient="row", infer_schema_length=None)


def _guess_table(examples: Examples, guesses: pl.DataFrame) -> pl.DataFrame:
    """``document label guess confidence text``, with labels and guesses back in the type of the examples' labels."""
    documents = examples.documents
    answers = guesses.select(
        pl.col("language").cast(pl.String).fill_null(UNDETERMINED).alias("guess"), pl.col("confidence").cast(pl.Float64)
    )
    table = documents.meta.select("document", "label").hstack([*answers, documents.texts.to_series("text")])
    if examples.label_type == "text":
        return table
    names = list({*examples.names, *answers["guess"].unique()} - {UNDETERMINED})
    try:
        values = pl.Series(typed_labels(names, examples.label_type))
    except ValueError:
        return table
    if values.cast(pl.String).to_list() != names:
        # The model has labels of another type, such as 007 beside 7.
        return table
    return table.with_columns(pl.col("label", "guess").replace_strict(names, values, default=None))
