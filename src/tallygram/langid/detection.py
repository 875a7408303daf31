"""`detect_language` and `detect_languages`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from tallygram.core.threads import thread_map
from tallygram.langid.identifier import Detection, LanguageIdentifier, Languages
from tallygram.langid.names import UNDETERMINED

if TYPE_CHECKING:
    import polars as pl

    from tallygram.reading.corpus import Corpus
    from tallygram.reading.documents import Documents

T = TypeVar("T")


class Detector(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...

    def detect_batch(self, documents: Documents, languages: Any = None) -> pl.DataFrame: ...


def detect_language(text: str, *, languages: Languages = None) -> Detection:
    """The language of one string, which is never taken for a file name.

    Text with no letters, or in a language that the model does not know, is ``und``.

    Parameters
    ----------
    languages
        Choose only among these codes or English names.

    Examples
    --------
    >>> found = detect_language("Waar is het station?")
    >>> found.language, found.name
    ('nl', 'Dutch')
    """
    return LanguageIdentifier.built_in().detect(text, languages)


def detect_languages(
    source: Any, *, languages: Languages = None, model: Detector | None = None, **options: Any
) -> pl.DataFrame:
    """The language of each document of anything that `tallygram.read` takes, with its ``options``.

    Parameters
    ----------
    languages
        Choose only among these codes or English names.
    model
        A model of your own, in place of the built-in one.

    Returns
    -------
    DataFrame
        Columns ``document``, ``language``, ``confidence``, in input order. A null text gives nulls.

    Examples
    --------
    >>> detect_languages(["Wo ist der Bahnhof?", "12345", None])["language"].to_list()
    ['de', 'und', None]
    """
    import polars as pl

    from tallygram.sources.opening import read

    model = model or LanguageIdentifier.built_in()
    corpus = read(source, **reading_options(model, options))
    wanted = languages if languages is None or isinstance(languages, str) else list(languages)
    return pl.concat(detection_tables(model, corpus, wanted))


def reading_options(model: Detector, options: dict[str, Any]) -> dict[str, Any]:
    """An identifier knows no sentences, so it is spared the judging of line breaks."""
    return ({"line_breaks": "end"} if isinstance(model, LanguageIdentifier) else {}) | options


def detection_table(model: Detector, documents: Documents, languages: Languages) -> pl.DataFrame:
    return model.detect_batch(documents, languages).insert_column(0, documents.meta["document"])


def detection_tables(model: Detector, corpus: Corpus, languages: Languages) -> Iterator[pl.DataFrame]:
    """The table in parts. A document too large for memory is judged a part at a time, and the parts vote."""
    import polars as pl

    votes: defaultdict[str, float] = defaultdict(float)
    length = 0
    batches = corpus.batches(parts=isinstance(model, LanguageIdentifier))
    for documents, table in in_order(lambda batch: (batch, detection_table(model, batch, languages)), batches):
        if not (documents.continued or documents.unfinished):
            yield table
            continue
        _, language, confidence = table.row(0)
        characters = int(documents.texts.lengths()[0])
        votes[language] += characters * (1 if language == UNDETERMINED else confidence)
        length += characters
        if not documents.unfinished:
            winner = max(votes, key=votes.__getitem__)
            share = 0.0 if winner == UNDETERMINED else votes[winner] / max(length, 1)
            yield table.with_columns(language=pl.lit(winner), confidence=pl.lit(share, pl.Float64))
            votes, length = defaultdict(float), 0


def span_table(model: LanguageIdentifier, documents: Documents, languages: Languages) -> pl.DataFrame:
    """A row for each span of each document, with its text."""
    import polars as pl

    rows = [
        (name, *span, text[span.start : span.end])
        for name, text in zip(documents.meta["document"], documents.texts.to_list(), strict=True)
        for span in model.spans(text, languages)
    ]
    schema = {"document": str, "start": int, "end": int, "language": str, "confidence": float, "text": str}
    return pl.DataFrame(rows, schema, orient="row")


def in_order(work: Callable[[Documents], T], batches: Iterable[Documents]) -> Iterator[T]:
    """The result for each batch, made on all cores in bounded memory. No batch at all counts as an empty one."""
    from tallygram.reading.documents import Documents

    is_empty = True
    for result in thread_map(work, batches):
        is_empty = False
        yield result
    if is_empty:
        yield work(Documents.concat([]))
