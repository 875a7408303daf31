"""`write_report`: the report's sections in their order, and the settings that it states at its end."""

import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Unpack

from markupsafe import Markup

from tallygram.charts.wording import counted
from tallygram.core.errors import InputError, OptionError, listing
from tallygram.core.files import PathLike, replacing
from tallygram.core.progress import Collector, reporting, track
from tallygram.metadata.conditions import described
from tallygram.reading.corpus import Corpus
from tallygram.reading.options import ReadingOptions, ReadOptions
from tallygram.report import texts, words
from tallygram.report.subject import Subject
from tallygram.report.topics import topics
from tallygram.sources.opening import tokenize
from tallygram.sources.options import Source, TextOptions
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.views import shape
from tallygram.views.languages import shares
from tallygram.views.markup import environment, stylesheet, title_of

Maker = Callable[[Subject], shape.Section | None]


def _lengths(subject: Subject) -> shape.Section | None:
    return shape.lengths(subject.tokens, subject.totals, subject.by)


def _vocabulary(subject: Subject) -> shape.Section | None:
    return shape.vocabulary(subject.tokens, subject.totals)


_SECTIONS: list[Maker] = [
    words.languages, texts.sizes, _lengths, _vocabulary, words.commonest, words.grammar, words.phrases,
    words.dispersion, topics, texts.distinctive, texts.similarity, texts.style, texts.copies, words.word_map,
    words.predictions,
]  # fmt: skip
_NEED_TEXT: list[Maker] = [_lengths, words.grammar, topics, texts.copies]


def write_report(
    source: Source, path: PathLike, *, by: str | None = None, title: str | None = None, **options: Unpack[TextOptions]
) -> None:
    """Describe a corpus in one HTML file that needs no network and runs no script.

    Sections that the text cannot support are left out. A failure leaves any earlier file whole.

    Parameters
    ----------
    by
        The metadata field whose groups are summarised and compared. By default they are the sources or the
        documents or, if those are more than 100, the values of the first field that has at most 30.
    title
        The heading; the input's name by default.
    """
    # This also keeps a slip such as `report a.txt -o b.txt` from replacing a text.
    if Path(path).suffix.lower() not in {".html", ".htm"}:
        raise OptionError(f"A report is a web page, so {path} cannot hold it; end the name in .html.")
    named = [source] if isinstance(source, str | os.PathLike) and os.path.lexists(source) else []
    reading = _changed(source.options, ReadOptions()) if isinstance(source, Corpus) else {}
    reading |= {name: value for name, value in options.items() if name in ReadingOptions.__annotations__}
    tokens = tokenize(source, **options)
    subject = Subject(tokens, shares(tokens), by)
    del tokens  # Or the text would stay in memory after the sections that need it.
    text = report_html(subject, title or title_of(named), reading)
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def _sections(subject: Subject) -> list[shape.Section]:
    """Those that need the text are made first, so that it can go before the others take memory."""
    made = {}
    with track("Writing the report", len(_SECTIONS)) as advance, reporting(Collector()):
        for make in dict.fromkeys([*_NEED_TEXT, *_SECTIONS]):
            if make not in _NEED_TEXT and subject.tokens.original is not None:
                subject.tokens = shape.without_text(subject.tokens)
            made[make] = make(subject)
            advance(1)
    return [section for make in _SECTIONS if (section := made[make])]


def report_html(subject: Subject, title: str, reading: Mapping[str, object]) -> str:
    if not len(subject.tokens):
        raise InputError("The input holds no words, so there is nothing to report; check the files and the options.")
    sections, settings = _sections(subject), subject.tokens.settings
    chosen = {**reading, **_changed(settings, TokenSettings())}
    # What was taken out may be just what the page's readers should not see, such as names.
    withheld = {"remove": "matches of a pattern", "stopwords": counted(len(settings.stopwords), "word")}
    chosen |= {name: text for name, text in (withheld | {"meta": "a table of fields"}).items() if name in chosen}
    methods = [(section.title, section.method) for section in sections if section.method]
    page = environment("tallygram.report").get_template("report.html")
    return page.render(
        title=title,
        language=subject.language,
        style=Markup(stylesheet()),
        tiles=shape.tiles(subject.totals, subject.unit),
        sections=sections,
        settings=[*_described(settings), ("Groups", f"By {subject.by}."), *methods],
        options={name.replace("_", " "): _spelled(name, value) for name, value in chosen.items()},
    )


def _changed(settings: Any, usual: Any) -> dict[str, object]:
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    return {name: value for name, value in values.items() if value != getattr(usual, name)}


def _spelled(name: str, value: Any) -> str:
    if name == "where":
        return described(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return listing(value) if isinstance(value, list | tuple | set) else str(value)


def _described(settings: TokenSettings) -> list[tuple[str, str]]:
    if settings.pretokenized:
        return [("Counted", "Tokens as they stand between spaces, with nothing changed.")]
    case = "with their capitals" if settings.keep_case else "in lower case"
    marks = "and punctuation" if settings.punctuation else "without punctuation"
    return [("Counted", f"{'Words' if settings.unit == 'word' else 'Characters'} {case}, {marks}.")]
