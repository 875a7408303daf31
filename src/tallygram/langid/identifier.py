"""`LanguageIdentifier`: the built-in model, or one that was trained in the same way on any labels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from tallygram.core.arrays import Floats, Ints, offsets_from
from tallygram.core.errors import InputError, check_at_least
from tallygram.core.files import PathLike
from tallygram.core.options import check_names, spell
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.labelling.labels import UNDETERMINED, Candidates, LabelType, resolve
from tallygram.labelling.model import NO_LABEL, LabelModel
from tallygram.langid import storage
from tallygram.langid.calibration import Calibration
from tallygram.langid.letters import letters, letters_within
from tallygram.langid.names import labels_covered, language_name
from tallygram.langid.scoring.scorer import Scorer
from tallygram.langid.tables import DEFAULT_ORDER, Tables
from tallygram.reading.options import ReadingOptions

if TYPE_CHECKING:
    from tallygram.labelling.examples import Examples
    from tallygram.reading.documents import Documents
    from tallygram.sources.labels import Labels
    from tallygram.sources.options import Source

BUILT_IN = Path(__file__).with_name("languages.model")
CHUNK_BYTES = 1 << 21


class Detection(NamedTuple):
    """A language's code, and the chance that it is right."""

    language: str
    """A BCP 47 code, a label of your own model, or ``und``."""
    confidence: float
    """The chance that the language is right, times its share of the text; 0 for ``und``."""

    @property
    def name(self) -> str:
        """The language's English name."""
        return language_name(self.language)


class Span(NamedTuple):
    """``text[start:end]`` is in one language."""

    start: int
    end: int
    language: str
    confidence: float


class LanguageIdentifier(LabelModel):
    """Tells which language a text is in. Get one from `built_in`, `train` or `load`; threads may share it.

    Wherever it is taken, ``languages`` narrows the candidates to these BCP 47 codes or English names.

    Examples
    --------
    >>> model = LanguageIdentifier.train({"label": ["cat", "dog"], "text": ["purr meow hiss", "woof bark growl"]})
    >>> model.detect("meow meow").language
    'cat'
    """

    _is_built_in = False

    def __init__(
        self, labels: Sequence[str], tables: Tables, calibration: Calibration, label_type: LabelType = "text"
    ) -> None:
        self.label_names, self.label_type = list(labels), label_type
        self._contents = storage.Contents(self.label_names, tables, calibration, label_type)
        self._letters = letters_within(*calibration.other_letters) if calibration.other_letters else letters()
        self._open_scorer = self._new_scorer(None)
        self._narrowed_scorer = lru_cache(64)(self._new_scorer)

    def __reduce__(self) -> tuple[Any, ...]:
        return (LanguageIdentifier.built_in, ()) if self._is_built_in else (type(self), tuple(self._contents))

    @classmethod
    @cache
    def built_in(cls) -> LanguageIdentifier:
        """The model that comes with the package. It is loaded once."""
        model = cls.load(BUILT_IN)
        model._is_built_in = True
        return model

    @classmethod
    def load(cls, path: PathLike) -> LanguageIdentifier:
        return cls(*storage.load(path))

    @classmethod
    def train(
        cls,
        source: Source | Examples,
        *,
        label: Labels = None,
        order: int = DEFAULT_ORDER,
        **options: Unpack[ReadingOptions],
    ) -> LanguageIdentifier:
        """Learn any labels from anything that `tallygram.read` takes.

        Parameters
        ----------
        label
            The field that holds each document's label, or the labels; by default it is found as for `Classifier`.
        order
            The longest letter n-grams, from 1 to 5.
        """
        from tallygram.langid.training.from_documents import train

        check_names("reading option", options, ReadingOptions.__annotations__)
        return cls(*train(source, label, order, options))

    def save(self, path: PathLike) -> None:
        storage.save(path, self._contents)

    def candidates(self, languages: str | Any) -> frozenset[str]:
        return resolve(languages, sorted(self.label_names), labels_covered)

    def spelled_as(self, names: list[str]) -> dict[str, str]:
        covered = {name: labels_covered(name, self.label_names) for name in names}
        # The narrowest name comes last and so wins: `zh-TW` over `zho`.
        widest_first = sorted(names, key=lambda name: -len(covered[name]))
        return {label: name for name in widest_first for label in covered[name] if label not in covered}

    def detect(self, text: str, languages: Candidates = None) -> Detection:
        """The language of one text; of mixed text, the largest.

        >>> LanguageIdentifier.built_in().detect("Waar is het station?").name
        'Dutch'
        """
        label, confidence = self.scorer(languages).choose_one(_encoded(text))
        return Detection(self._answers[label], confidence)

    def rank(self, text: str, languages: Candidates = None, *, top: int | None = 5) -> list[Detection]:
        """The candidates for one text, likeliest first; for mixed text, its languages. ``und`` has no rivals."""
        check_at_least(spell("top"), top, 1)
        _, labels, confidences = self.scorer(languages).ranked(_alone(text), top)
        return list(map(Detection, self._named(labels), confidences.tolist()))

    def spans(self, text: str, languages: Candidates = None) -> list[Span]:
        """Cut mixed text into stretches of one language each. Together they cover the text.

        >>> text = "I shall wait for you at the station. Je ne sais pas quand le train arrive."
        >>> [(span.start, span.language) for span in LanguageIdentifier.built_in().spans(text)]
        [(0, 'en'), (37, 'fr')]
        """
        pieces = self.scorer(languages).spans(_alone(text))
        bounds = pairwise(offsets_from(pieces.characters).tolist())
        answers = zip(bounds, self._named(pieces.labels), pieces.confidences.tolist(), strict=True)
        return [Span(start, end, language, confidence) for (start, end), language, confidence in answers]

    def shares(self, text: str, languages: Candidates = None) -> dict[str, float]:
        """How much of a text's characters lies in the spans of each language, the largest first.

        >>> text = "I shall be waiting at the station. Je ne sais pas quand le train part."
        >>> LanguageIdentifier.built_in().shares(text)
        {'en': 0.5, 'fr': 0.5}
        """
        found = self.scorer(languages).spans(_alone(text)).summed()
        return dict(zip(self._named(found.labels), found.shares.tolist(), strict=True))

    def choose(self, documents: Documents, languages: Candidates = None) -> tuple[Ints, Floats]:
        texts, scorer = documents.texts, self.scorer(languages)
        # A corpus's batches are shared among threads already; only something larger is cut up here.
        if len(texts.data) <= 2 * CHUNK_BYTES:
            return scorer.choose(texts)
        parts = thread_map(lambda rows: scorer.choose(texts.part(rows.start, rows.stop)), texts.parts(CHUNK_BYTES))
        labels, confidences = zip(*parts, strict=True)
        return np.concatenate(labels), np.concatenate(confidences)

    def choose_one(self, text: str, languages: Candidates = None) -> tuple[int, float]:
        return self.scorer(languages).choose_one(_encoded(text))

    def scorer(self, languages: Candidates = None) -> Scorer:
        """What gives the answers for these candidates, as places in `label_names`."""
        if languages is None:
            return self._open_scorer
        return self._narrowed_scorer(languages if isinstance(languages, str) else tuple(languages))

    def _new_scorer(self, languages: str | tuple[Any, ...] | None) -> Scorer:
        labels, tables, calibration, _ = self._contents
        candidates, implied = None, set()
        if languages is not None:
            candidates = self.candidates(languages)
            nearest = resolve(languages, labels, lambda name, names: labels_covered(name, names)[:1])
            implied = {label for label in candidates - nearest if "-" in label}
        settings = calibration.settings(labels, candidates, implied)
        return Scorer(self._letters, tables, settings, len(labels), splits=calibration.splits)

    @cached_property
    def _answers(self) -> list[Any]:
        return [*self._typed_answers[:NO_LABEL], UNDETERMINED]

    def _named(self, labels: Ints) -> list[Any]:
        return [self._answers[label] for label in labels.tolist()]


def _encoded(text: str) -> bytes:
    if not isinstance(text, str):
        raise InputError(f"The text is of type {type(text).__name__}; give one string, or use detect_languages.")
    return text.encode("utf-8", "replace")


def _alone(text: str) -> Strings:
    return Strings.from_bytes([_encoded(text)])
