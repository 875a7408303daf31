"""Trying designs on held-out folds, and fitting the best to all the documents."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tallygram.classify.learning.designs import Design
from tallygram.classify.learning.folds import deal, in_several_folds
from tallygram.classify.learning.groups import Groups
from tallygram.classify.learning.svm import Problem
from tallygram.classify.scoring.fitted import Fitted, Patterns, Trial
from tallygram.classify.scoring.probabilities import softmax
from tallygram.core.arrays import Array, Bools, Floats, Ints
from tallygram.core.progress import tracked
from tallygram.core.running.threads import thread_map

FOLDS = 5
LEAST_HELD_OUT = 8
_ENOUGH_HELD_OUT, _ENOUGH_GROUPS = 2000, 100
_ENOUGH_TO_CHOOSE_BY = 60_000
UNCHECKED_FACTOR = 2.0
"""The `fitted_factor` of a model with too few examples to hold any out. It is low, so confidences are cautious."""
_LEAST_FACTOR, _MOST_FACTOR = 0.05, 50.0
_MOST_STEPS = 50


class Graded(NamedTuple):
    """Some held-out documents, and whether each was guessed right."""

    rows: Ints
    is_right: Bools


@dataclass(eq=False)
class _Tried:
    design: Design
    problem: Problem
    trial: Trial
    factor: float
    loss: float
    graded: Graded


def held_out_folds(groups: Groups, label_of: Ints) -> list[Ints]:
    """As many folds as it takes to judge a model, or none if the data are too few. A label's only group stays in."""
    fold_of = deal(groups, label_of, FOLDS)
    has_company = in_several_folds(fold_of, label_of)
    can_go = has_company[label_of]
    if has_company.sum() < 2 or can_go.sum() < LEAST_HELD_OUT:
        return []
    folds: list[Ints] = []
    for fold in range(1, FOLDS + 1):
        if len(rows := np.flatnonzero(can_go & (fold_of == fold % FOLDS))):
            folds.append(rows)
            keys = groups.keys[np.concatenate(folds)]
            if len(keys) >= _ENOUGH_HELD_OUT and len(np.unique(keys)) >= _ENOUGH_GROUPS:
                break
    return folds


def best_of(
    designs: Iterable[Design], patterns: Patterns, label_of: Ints, folds: list[Ints], stricter: list[Ints]
) -> tuple[Fitted, list[Graded]]:
    """The method with the best balanced accuracy, in its variant with the lowest log loss; without folds, the first.

    With it comes how it did on ``folds``, and then on the ``stricter`` ones if there are any.
    """
    variants = [(design, Problem(design.rows, label_of, trainer)) for design in designs for trainer in design.trainers]
    if not folds:
        return _fitted(variants[0][0], _weights(variants[0][1]), patterns, UNCHECKED_FACTOR, ()), []

    def step(folds: list[Ints]) -> int:
        return -(-len(label_of) * len(folds) // _ENOUGH_TO_CHOOSE_BY)

    best, beaten = _winner(_tried(variants, folds, step(folds)))
    # The last fits take the most memory, and the losers' rows need not add to it.
    del variants
    winner = [(best.design, best.problem)]
    if step(folds) == 1 or len(folds) > 1:
        weights = _weights(best.problem)
    else:
        # Another core is free to take the winner's accuracy and confidence from all the documents.
        jobs: list[Callable[[], Any]] = [partial(_weights, best.problem), partial(_tried, winner, folds, 1)]
        weights, (best,) = thread_map(lambda job: job(), jobs)
    checks = [best, *(_tried(winner, stricter, step(stricter)) if stricter else [])]
    fitted = _fitted(best.design, weights, patterns, best.factor, (best.trial, *beaten))
    return fitted, [tried.graded for tried in checks]


def _winner(variants: list[_Tried]) -> tuple[_Tried, list[Trial]]:
    by_method: dict[str, _Tried] = {}
    for tried in sorted(variants, key=lambda tried: tried.loss):
        by_method.setdefault(tried.trial.method, tried)
    best, *others = sorted(by_method.values(), key=lambda tried: -tried.trial.balanced_accuracy)
    return best, [tried.trial for tried in others]


def _tried(variants: list[tuple[Design, Problem]], folds: list[Ints], step: int) -> list[_Tried]:
    """Cross-validate each variant, on every ``step``-th document of each label."""
    label_of = variants[0][1].label_of

    def thinned(rows: Ints) -> Ints:
        by_label = rows[np.argsort(label_of[rows], kind="stable")]
        places = np.arange(len(rows)) - np.searchsorted(label_of[by_label], label_of[by_label])
        return np.sort(by_label[places % step == 0])

    splits = [(thinned(fold), thinned(np.delete(np.arange(len(label_of)), fold))) for fold in folds]
    rows = np.concatenate([held_out for held_out, _ in splits])
    jobs = [(problem, split, strip) for _, problem in variants for split in splits for strip in problem.strips]
    found = []
    strips = thread_map(lambda job: job[0].margins(job[1][0], job[2], job[1][1]), jobs)
    for design, problem in tracked("Cross-validating", variants, len(variants)):
        margins = np.block([[next(strips) for _ in problem.strips] for _ in folds])
        found.append(_judged(design, problem, margins, rows))
    return found


def _judged(design: Design, problem: Problem, margins: Floats, rows: Ints) -> _Tried:
    truth = problem.label_of[rows]
    is_right, sizes = margins.argmax(axis=1) == truth, np.bincount(truth)
    recalls = np.bincount(truth, is_right)[sizes > 0] / sizes[sizes > 0]
    trial = Trial(design.method, len(truth), float(is_right.mean()), float(recalls.mean()))
    factor = fitted_factor(margins, truth)
    shares = softmax(factor * margins)[np.arange(len(truth)), truth]
    return _Tried(design, problem, trial, factor, float(-np.log2(shares + 1e-12).mean()), Graded(rows, is_right))


def _weights(problem: Problem) -> Array:
    everything = np.arange(len(problem.label_of))
    weights = np.empty((problem.rows.width + 1, problem.labels), np.float32)
    strips = thread_map(lambda first: problem.fit(everything, first), problem.strips)
    for first, strip in zip(problem.strips, tracked("Training", strips, len(problem.strips)), strict=True):
        weights[:, first : first + strip.shape[1]] = strip
    return weights


def _fitted(design: Design, weights: Array, patterns: Patterns, factor: float, trials: tuple[Trial, ...]) -> Fitted:
    weights *= factor
    scorer = design.scorer(weights[:-1], weights[-1].astype(np.float64))
    return Fitted(design.method, design.settings, design.features, patterns, design.by_label, scorer, None, trials)


def fitted_factor(margins: Floats, label_of: Ints) -> float:
    """Temperature scaling: the factor from margins to bits that makes the held-out documents' labels likeliest.

    After Platt, one document in ``n + 2`` counts as the runner-up's, so that a few right guesses give no certainty.
    """
    rows = np.arange(len(margins))
    behind = margins - margins.max(axis=1, keepdims=True)
    rivals = behind.copy()
    rivals[rows, label_of] = -np.inf
    doubt = 1 / (len(margins) + 2)
    observed = ((1 - doubt) * behind[rows, label_of] + doubt * rivals.max(axis=1)).mean()
    factor = _LEAST_FACTOR
    for _ in range(_MOST_STEPS):
        # Newton's method on the log likelihood, whose slope is the observed margin less the expected one.
        shares = np.exp(factor * behind)
        shares *= behind / shares.sum(axis=1, keepdims=True)
        expected = shares.sum(axis=1)
        variance = (np.einsum("ij,ij->i", shares, behind) - expected**2).mean()
        step = (observed - expected.mean()) / max(variance, 1e-12)
        last, factor = factor, min(max(factor + min(step, factor + 2), _LEAST_FACTOR), _MOST_FACTOR)
        if abs(factor - last) < 1e-3 * factor:
            break
    return float(factor / math.log(2))
