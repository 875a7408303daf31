"""`LanguageIdentifier`: the built-in model, or one that was trained in the same way on any labels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Bools, Floats, Ints, offsets_from
from tallygram.core.errors import InputError, check_at_least
from tallygram.core.files import PathLike
from tallygram.core.kernels import version_for
from tallygram.core.strings import Strings
from tallygram.core.threads import slices, thread_each
from tallygram.langid import storage
from tallygram.langid.calibration import Calibration
from tallygram.langid.letters import letters
from tallygram.langid.names import UNDETERMINED, language_name, resolve
from tallygram.langid.scoring.decision import EVIDENCE, UNKNOWN, Rules, judge
from tallygram.langid.tables import Tables

if TYPE_CHECKING:
    import polars as pl

    from tallygram.reading.documents import Documents

BUILT_IN = Path(__file__).with_name("languages.model")
DEFAULT_ORDER = 4
CHUNK_BYTES = 1 << 21
_RANKED_AT_ONCE = 1 << 12
_NO_SHARES = np.empty((1, 0))

Languages = str | Iterable[str] | None


class Detection(NamedTuple):
    """A language's code, and the chance that it is right."""

    language: str
    """A BCP 47 code, a label of your own model, or ``und``."""
    confidence: float
    """The chance that the language is right; 0 for ``und``."""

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


class LanguageIdentifier:
    """Tells which language a text is in. Get one from `built_in`, `train` or `load`; threads may share it.

    Wherever it is taken, ``languages`` narrows the candidates to these codes or English names.

    Examples
    --------
    >>> model = LanguageIdentifier.train({"label": ["cat", "dog"], "text": ["purr meow hiss", "woof bark growl"]})
    >>> model.detect("meow meow").language
    'cat'
    """

    def __init__(self, lanes: Sequence[str], tables: Tables, calibration: Calibration) -> None:
        self._lanes, self._tables, self._calibration = list(lanes), tables, calibration
        self._answers = [*lanes, UNDETERMINED]
        self._letters = letters()
        self._open_rules = calibration.rules(lanes, None)
        self._narrowed_rules = lru_cache(64)(lambda wanted: calibration.rules(lanes, resolve(wanted, self.labels)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._lanes, self._tables, self._calibration)

    def __repr__(self) -> str:
        return f"<LanguageIdentifier of {len(self._lanes)} labels>"

    @classmethod
    @cache
    def built_in(cls) -> LanguageIdentifier:
        """The model that comes with the package. It is loaded once."""
        return cls.load(BUILT_IN)

    @classmethod
    def load(cls, path: PathLike) -> LanguageIdentifier:
        return cls(*storage.load(path))

    @classmethod
    def train(cls, source: Any, *, label: str | None = None, order: int = DEFAULT_ORDER) -> LanguageIdentifier:
        """Learn any labels from anything that `tallygram.read` takes.

        Parameters
        ----------
        label
            The metadata field that holds each document's label; by default it is found as for `Classifier`.
        order
            The longest letter n-grams, from 1 to 5.
        """
        from tallygram.langid.training.from_documents import train

        return train(source, label, order)

    def save(self, path: PathLike) -> None:
        storage.save(path, self._lanes, self._tables, self._calibration)

    @cached_property
    def labels(self) -> list[str]:
        """Every answer but ``und``, in code-point order."""
        return sorted(self._lanes)

    def detect(self, text: str, languages: Languages = None) -> Detection:
        """The language of one text.

        >>> LanguageIdentifier.built_in().detect("Waar is het station?").name
        'Dutch'
        """
        data = np.frombuffer(_encoded(text), np.uint8)
        answers = np.empty((1, 2))
        rules = self._rules(languages)
        self._judge(data, np.array((0, len(data))), self._letters, self._tables, rules, answers, _NO_SHARES)
        return Detection(self._answers[int(answers.item(0))], answers.item(1))

    def rank(self, text: str, languages: Languages = None, *, top: int | None = 5) -> list[Detection]:
        """The candidates for one text, likeliest first. ``und`` has no rivals."""
        _, lanes, shares = self._ranked(Strings.from_bytes([_encoded(text)]), languages, top)
        return [Detection(self._answers[lane], share) for lane, share in zip(lanes, shares.tolist(), strict=True)]

    def spans(self, text: str, languages: Languages = None) -> list[Span]:
        """Cut mixed text into stretches of one language each. Together they cover the text.

        >>> text = "I shall wait for you at the station. Je ne sais pas quand le train arrive."
        >>> [(span.start, span.language) for span in LanguageIdentifier.built_in().spans(text)]
        [(0, 'en'), (37, 'fr')]
        """
        from tallygram.langid.scoring.spans import span_bounds

        whole, rules = Strings.from_bytes([_encoded(text)]), self._rules(languages)
        bounds = span_bounds(whole, self._tables, rules.biases)
        while True:
            answers = self._judged(Strings(whole.data, bounds), rules)
            # Judged alone, neighbours may turn out to be in one language.
            runs = [len(list(run)) for _, run in groupby(answers[:, 0].tolist())]
            if len(runs) == len(answers):
                break
            bounds = bounds[offsets_from(np.array(runs))]
        places = pairwise(offsets_from(Strings(whole.data, bounds).lengths()).tolist())
        return [
            Span(start, end, self._answers[int(label)], confidence)
            for (start, end), (label, confidence) in zip(places, answers.tolist(), strict=True)
        ]

    def detect_batch(self, documents: Documents, languages: Languages = None) -> pl.DataFrame:
        """A row for each document: ``language`` and ``confidence``, both null if the document was."""
        answers = self._judged(documents.texts, self._rules(languages))
        return self._table(answers[:, 0].astype(np.int64), answers[:, 1], documents.missing, slice(None))

    def rank_batch(self, documents: Documents, languages: Languages = None, *, top: int | None = 5) -> pl.DataFrame:
        """`rank` for each document: ``document``, ``rank`` from 1, ``language`` and ``confidence``."""
        import polars as pl

        parts: list[pl.DataFrame] = []
        for part in slices(len(documents), _RANKED_AT_ONCE) or [slice(0, 0)]:
            rows, lanes, shares = self._ranked(documents.texts.part(part.start, part.stop), languages, top)
            ranks = np.arange(1, len(rows) + 1) - np.searchsorted(rows, rows)
            table = self._table(lanes, shares, documents.missing, rows := rows + part.start)
            parts.append(documents.meta.select("document")[rows].with_columns(pl.Series("rank", ranks), *table))
        return pl.concat(parts)

    def examine(self, texts: Strings, languages: Languages = None) -> tuple[Floats, Floats]:
        """For ranking and calibration: the kernel's answers with their evidence, and a probability for each label."""
        answers, shares = np.empty((len(texts), 2 + EVIDENCE)), np.zeros((len(texts), len(self._lanes)))
        judge(texts.data, texts.offsets, self._letters, self._tables, self._rules(languages), answers, shares)
        return answers, shares[:, self._label_lanes]

    @cached_property
    def _judge(self) -> Callable[..., None]:
        """The kernel for `detect`'s types. Finding those at each call would take longer than judging a sentence."""
        data, offsets = np.frombuffer(b"", np.uint8), np.array((0, 0))
        arguments = data, offsets, self._letters, self._tables, self._open_rules, _NO_SHARES, _NO_SHARES
        return version_for(judge, *arguments)

    @cached_property
    def _label_lanes(self) -> list[int]:
        return sorted(range(len(self._lanes)), key=self._lanes.__getitem__)

    @cached_property
    def _answer_series(self) -> pl.Series:
        import polars as pl

        return pl.Series("language", self._answers)

    def _table(self, lanes: Ints, confidences: Floats, missing: Bools | None, rows: Ints | slice) -> pl.DataFrame:
        import polars as pl

        table = pl.DataFrame([self._answer_series.gather(lanes), pl.Series("confidence", confidences)])
        return table if missing is None else table.select(pl.when(pl.Series(~missing[rows])).then(pl.all()))

    def _ranked(self, texts: Strings, languages: Languages, top: int | None) -> tuple[Ints, Ints, Floats]:
        """For each candidate of each text, in order: the text's number, the lane and the confidence."""
        check_at_least("top", top, 1)
        answers, shares = self.examine(texts, languages)
        rows, places = np.nonzero(shares)
        unknown = np.flatnonzero(answers[:, 0] == UNKNOWN)
        lanes = np.append(np.array(self._label_lanes)[places], np.full(len(unknown), UNKNOWN))
        confidences, rows = np.append(shares[rows, places], np.zeros(len(unknown))), np.append(rows, unknown)
        order = np.lexsort((lanes != answers[rows, 0], -confidences, rows))
        order = order[np.arange(len(order)) - np.searchsorted(rows[order], rows[order]) < (top or len(order))]
        return rows[order], lanes[order], confidences[order]

    def _rules(self, languages: Languages) -> Rules:
        if languages is None:
            return self._open_rules
        return self._narrowed_rules(languages if isinstance(languages, str) else tuple(languages))

    def _judged(self, texts: Strings, rules: Rules) -> Floats:
        answers = np.empty((len(texts), 2))

        def judge_rows(rows: slice) -> None:
            offsets, no_shares = texts.offsets[rows.start : rows.stop + 1], np.empty((rows.stop - rows.start, 0))
            judge(texts.data, offsets, self._letters, self._tables, rules, answers[rows], no_shares)

        # A corpus's batches are shared among threads already; only something larger is cut up here.
        thread_each(judge_rows, texts.parts(CHUNK_BYTES if len(texts.data) > 2 * CHUNK_BYTES else 2 * CHUNK_BYTES))
        return answers


def _encoded(text: str) -> bytes:
    if not isinstance(text, str):
        raise InputError(f"The text is of type {type(text).__name__}; give one string, or use detect_languages.")
    return text.encode("utf-8", "replace")
