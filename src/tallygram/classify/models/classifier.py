"""`Classifier`: a linear model, a style model or naive Bayes, behind one class."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args

import numpy as np
import polars as pl

from tallygram.classify.models.classifier_file import load_classifier, save_classifier
from tallygram.classify.options import Method
from tallygram.classify.scoring.explanations import pull_table, strengths, telling_table
from tallygram.classify.scoring.fitted import Fitted, Patterns, Trial
from tallygram.classify.scoring.probabilities import softmax
from tallygram.classify.scoring.scoring_model import ScoringModel
from tallygram.classify.scoring.token_line import Spelled
from tallygram.core.arrays import Floats, Ints
from tallygram.core.errors import OptionError, check_at_least, check_choice
from tallygram.core.files import PathLike
from tallygram.core.options import spell
from tallygram.core.running.threads import thread_map
from tallygram.counts.orders import Orders, orders_of
from tallygram.labelling.fingerprints import fingerprints
from tallygram.labelling.labels import Candidates, LabelType
from tallygram.labelling.model import NO_LABEL
from tallygram.metadata.row_labels import renumbered
from tallygram.reading.documents import Documents
from tallygram.reading.options import ReadingOptions
from tallygram.sources.model_input import model_corpus
from tallygram.sources.options import Source, SourceOptions
from tallygram.tokens.short_text import ShortTextScanner

if TYPE_CHECKING:
    from tallygram.classify.lexicons.features import FeatureSource
    from tallygram.sources.labels import Labels

_NO_PATTERNS = np.empty((1, 0), np.int64)


class Classifier(ScoringModel):
    """Learns any labels from examples, by one of three methods.

    ``linear`` is a support vector machine over the TF-IDF of words, word pairs and runs of 2 to 5 characters
    within words. ``style`` is one over the z-scores of the commonest words' shares of a text. Both turn their
    margins into probabilities by a factor that is fitted on held-out folds. ``bayes`` is scikit-learn's
    ``MultinomialNB``: ``p(f | label) = (c(f, label) + smoothing) / (c(label) + smoothing * F)`` for F features.

    Examples
    --------
    >>> model = Classifier.train(["fine tea", "cold tea", "fine cake"], label=[1, 0, 1])
    >>> model.guess("A fine day").label
    1
    """

    def __init__(self, fitted: Fitted, label_names: list[str], label_type: LabelType) -> None:
        self._fitted, self.label_names, self.label_type = fitted, label_names, label_type
        self.method, self.settings, self.trained_on = fitted.method, fitted.settings, fitted.trained_on
        self.orders, self.smoothing = list(fitted.features.orders), fitted.smoothing

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitted, self.label_names, self.label_type)

    def __repr__(self) -> str:
        checked = "".join(f", {trial.balanced_accuracy:.1%} balanced accuracy" for trial in self._fitted.trials[:1])
        return f"{super().__repr__()[:-1]}; {self.method}{checked}>"

    @classmethod
    def train(
        cls,
        source: Source,
        *,
        label: Labels = None,
        group: str | None = None,
        method: Method = "auto",
        n: Orders | Literal["auto"] | None = "auto",
        features: FeatureSource | None = None,
        min_count: int = 1,
        smoothing: float | None = None,
        **options: Unpack[SourceOptions],
    ) -> Classifier:
        """Learn from labelled documents: a table, labelled lines, or a file or folder for each label.

        Parameters
        ----------
        label
            The field that holds the labels, if it is not obvious; or a list or column of labels.
        group
            A field, such as the author, whose values are held out whole to choose a method and calibrate it.
        method
            By default ``linear`` or ``style``, whichever has the better balanced accuracy on held-out folds.
        n
            An n-gram order or a range such as ``(1, 2)``. ``None`` uses the features alone, with naive Bayes.
        features
            ``"builtin"``, or definitions as for `tallygram.features`.
        min_count
            Leave out n-grams that occur less often.
        smoothing
            What naive Bayes adds to every count (1). Giving it chooses that method.
        """
        from tallygram.classify.learning.training import Training
        from tallygram.labelling.examples import other_options, read_examples

        method = _settled_method(method, smoothing, has_ngrams=n is not None)
        orders = [] if n is None else None if isinstance(n, str) and n == "auto" else orders_of(n)
        check_at_least(spell("min_count"), min_count, 1)
        if n is None and features is None:
            raise OptionError(f"There is nothing to learn from; give {spell('n')}, {spell('features')} or both.")
        patterns = Patterns.of(features, alone=n is None)
        examples = read_examples(source, label, options).grouped_by(group)
        training = Training(examples, orders, patterns, min_count, other_options(options))
        if method == "bayes":
            fitted = training.bayes(1.0 if smoothing is None else float(smoothing))
        else:
            fitted = training.validated(method)
        fitted.trained_on = np.sort(fingerprints(examples.documents.texts))
        return cls(fitted, examples.names, examples.label_type)

    @property
    def trials(self) -> pl.DataFrame:
        """How each method that was tried did, the chosen one first: ``method documents accuracy balanced_accuracy``."""
        return pl.DataFrame(list(self._fitted.trials), Trial.__annotations__, orient="row")

    def telling_features(self, top: int | None = 10) -> pl.DataFrame:
        """Each label's ``top`` features: ``label feature count log_ratio``, and but for naive Bayes ``weight``.

        They are ranked by the last column. ``log_ratio = log2(p(f | label) / p(f | the other labels))``. A linear
        model's ``weight`` is what a word alone adds to the label's score, in bits, with its parts; a style model's
        is what one standard deviation of the word's share adds. A pattern feature is written as ``<name>``.
        """
        fitted = self._fitted
        return telling_table(
            self._label_series, fitted.whole_names, fitted.by_label, top,
            smoothing=fitted.smoothing or 1.0, weights=strengths(fitted),
        )  # fmt: skip

    def explain(
        self, source: Source, top: int | None = 10, *, toward: object = None, **options: Unpack[ReadingOptions]
    ) -> pl.DataFrame:
        """The ``top`` words that weigh most in each text: ``document label rival feature count pull``.

        ``label`` is the guess, or the label that ``toward`` names, and ``rival`` the likeliest other. A pull is what
        the feature adds to ``log2(p(label) / p(rival))``, so a negative one favours the rival. A word's pull includes
        that of its parts. For the style method it measures the word's distance from its usual share, so a count
        of 0 can pull too.

        Examples
        --------
        >>> model = Classifier.train(["fine tea", "cold tea", "fine cake"], label=["good", "bad", "good"])
        >>> model.explain("So cold a day", top=1).select("label", "rival", "feature").row(0)
        ('bad', 'good', 'cold')
        """
        check_at_least(spell("top"), top, 0)
        place = None if toward is None else self.label_names.index(min(self.candidates([toward])))

        def explain_batch(batch: Documents) -> tuple[pl.DataFrame, int]:
            table = pull_table(self._fitted, self._tokens(batch), self._fitted.patterns.count(batch), place, top)
            labels = (self._label_series.gather(table[name]).alias(name) for name in ("label", "rival"))
            names = batch.meta["document"].gather(table["row"])
            return table.select(names, *labels, "feature", "count", "pull", "row"), len(batch)

        corpus = model_corpus(source, self.settings, **options)
        return pl.concat(renumbered(thread_map(explain_batch, self._batches(corpus.documents)), corpus.places))

    def save(self, path: PathLike) -> None:
        save_classifier(path, self._fitted, self.label_names, self.label_type)

    @classmethod
    def load(cls, path: PathLike) -> Classifier:
        return cls(*load_classifier(path))

    def choose_one(self, text: str, languages: Candidates = None) -> tuple[int, float]:
        is_plain = languages is None and self._fitted.patterns.chosen is None and self.settings.gaps
        if (spelled := Spelled.of_short_text(text, self._scanner) if is_plain else None) is None:
            return super().choose_one(text, languages)
        shares = softmax(self._fitted.scorer.scores(self._fitted.features.count(spelled, _NO_PATTERNS)))
        place = int(shares.argmax())
        return (place, share) if (share := shares.item(place)) > 0 else (NO_LABEL, 0.0)

    @cached_property
    def _scanner(self) -> ShortTextScanner:
        return ShortTextScanner(replace(self.settings, min_word_count=1))

    def _judge(self, documents: Documents, columns: Ints) -> tuple[Floats, Floats]:
        tokens, patterns = self._tokens(documents), self._fitted.patterns.count(documents)
        bits = self._fitted.scorer.scores(self._fitted.features.count(Spelled.of(tokens), patterns))
        bits[(np.diff(tokens.documents) == 0) & ~patterns.any(axis=1)] = np.nan
        probabilities = softmax(bits.take(columns, axis=1))
        return probabilities, probabilities


def _settled_method(method: Method, smoothing: float | None, *, has_ngrams: bool) -> Method:
    check_choice("method", method, get_args(Method))
    if smoothing is None and has_ngrams:
        return method
    if method not in ("auto", "bayes"):
        cause = spell("smoothing") if has_ngrams else "Leaving out the n-grams"
        raise OptionError(f"{cause} is for naive Bayes, so it cannot go with {spell('method', method)}; drop one.")
    return "bayes"
