"""`write_report`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from markupsafe import Markup

from tallygram.core.errors import InputError, OptionError, listing
from tallygram.core.files import PathLike, replacing
from tallygram.core.progress import track
from tallygram.reading.corpus import Corpus
from tallygram.reading.options import ReadOptions
from tallygram.report.sections import Sections
from tallygram.sources.opening import tokenize
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.tokens import Tokens
from tallygram.views import shape
from tallygram.views.markup import counted, environment, stylesheet, title_of


def write_report(
    source: Any, path: PathLike, *, by: str | None = None, title: str | None = None, **token_options: Any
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
    is_file = isinstance(source, str | os.PathLike) and os.path.lexists(source)
    reading = _changed(source.options, ReadOptions()) if isinstance(source, Corpus) else {}
    check_name(path)
    tokens = tokenize(source, **token_options)
    save(report_html(tokens, title or title_of([source] if is_file else []), by=by, reading=reading), path)


def check_name(path: PathLike) -> None:
    # This also keeps a slip such as `report a.txt -o b.txt` from replacing a text.
    if Path(path).suffix.lower() not in {".html", ".htm"}:
        raise OptionError(f"A report is a web page, so {path} cannot hold it; end the name in .html.")


def save(text: str, path: PathLike) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def report_html(
    tokens: Tokens, title: str, *, by: str | None = None, reading: Mapping[str, object], notices: Sequence[str] = ()
) -> str:
    if not len(tokens):
        raise InputError("The input holds no words, so there is nothing to report; check the files and the options.")
    sections, made = Sections(tokens, by), []
    with track("Writing the report", len(sections.makers)) as advance:
        for make in sections.makers:
            if section := make():
                made.append(section)
            advance(1)
    chosen = {**reading, **_changed(tokens.settings, TokenSettings())}
    # What was taken out may be just what the page's readers should not see, such as names.
    withheld = {"remove": "matches of a pattern", "stopwords": counted(len(tokens.settings.stopwords), "word")}
    chosen |= {name: text for name, text in withheld.items() if name in chosen}
    return (
        environment("tallygram.report")
        .get_template("report.html")
        .render(
            title=title,
            language=sections.language,
            style=Markup(stylesheet()),
            tiles=shape.tiles(sections.totals, shape.unit_of(tokens)),
            sections=made,
            notices=notices,
            settings=[*_described(tokens.settings), *sections.settings],
            options={name.replace("_", " "): _spelled(value) for name, value in chosen.items()},
        )
    )


def _changed(settings: Any, usual: Any) -> dict[str, object]:
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    return {name: value for name, value in values.items() if value != getattr(usual, name)}


def _spelled(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name} is {_spelled(wanted)}" for name, wanted in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return listing(value) if isinstance(value, list | tuple | set) else str(value)


def _described(settings: TokenSettings) -> list[tuple[str, str]]:
    if settings.pretokenized:
        return [("Counted", "Tokens as they stand between spaces, with nothing changed.")]
    case = "with their capitals" if settings.keep_case else "in lower case"
    marks = "and punctuation" if settings.punctuation else "without punctuation"
    return [("Counted", f"{'Words' if settings.unit == 'word' else 'Characters'} {case}, {marks}.")]
