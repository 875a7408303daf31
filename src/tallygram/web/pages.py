"""Turning a visit to a view into a page, or into a file of its whole table."""

import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, BinaryIO, NamedTuple, cast
from urllib.parse import urlencode

from tallygram.core.errors import TallygramError, check_choice
from tallygram.export.tables import FORMATS, format_of, write_to
from tallygram.views.markup import environment
from tallygram.web import limits
from tallygram.web.corpus import OpenCorpus
from tallygram.web.document import document_context
from tallygram.web.screens import counting, meanings, texts, words
from tallygram.web.screens.screen import PAGE_ROWS, Parameters, Screen

_MENU: dict[str, list[type[Screen]]] = {
    "Text": [counting.Overview, counting.Documents, words.Concordance, texts.Languages],
    "Words": [counting.Ngrams, words.Collocations, words.Keyness, words.Trends, texts.Distinctive],
    "Likeness": [meanings.SimilarWords, meanings.WordMap, texts.Similarity],
}
SCREENS = {screen.name: screen for screens in _MENU.values() for screen in screens}
TOOLS = {"typing": "Typing box", "identify": "Identify a language", "api": "JSON API"}
_OFFERED_FORMATS = {"csv": "CSV", "xlsx": "Excel", "json": "JSON", "parquet": "Parquet"}
if not find_spec("xlsxwriter"):
    del _OFFERED_FORMATS["xlsx"]
_EXPORT_BYTES_IN_MEMORY = 1 << 25


class Page(NamedTuple):
    body: bytes
    status: int = 200


def render(
    template: str, here: str, corpus: OpenCorpus | None, *, filters: list[str] | None = None, **context: Any
) -> Page:
    """A page with the menu around it. The menu's links keep the ``filters``."""
    query = f"?{urlencode({'where': filters}, doseq=True)}" if filters else ""
    menu = [
        (group, [(screen.name, screen.title, corpus and f"/{screen.name}{query}") for screen in screens])
        for group, screens in _MENU.items()
    ]
    menu.append(("Tools", [(name, title, f"/{name}") for name, title in TOOLS.items()]))
    context = {"title": TOOLS.get(here), "error": None, **context}
    found = environment("tallygram.web").get_template(template)
    text = found.render(context, here=here, corpus=corpus, menu=menu, limits=limits)
    return Page(text.encode(errors="replace"), 400 if context["error"] else 200)


def screen_page(name: str, corpus: OpenCorpus, parameters: Parameters) -> Page:
    """A bad setting gets its message under the form, where it can be mended."""
    screen = SCREENS[name](corpus, parameters)
    page = partial(render, screen.template, name, corpus, title=screen.title, screen=screen, found=None)
    try:
        if not screen.is_ready():
            return page(filters=screen.filters)
        found = screen.shown()
        return page(
            filters=screen.filters,
            found=found,
            figure=screen.figure() if found.total and screen.page == 1 else None,
            table=screen.table(found.table) if found.table.height else None,
            first_row=(screen.page - 1) * PAGE_ROWS,
            pages=max(-(-found.total // PAGE_ROWS), 1),
            formats=_OFFERED_FORMATS,
        )
    except TallygramError as error:
        return page(error=str(error))


def document_page(corpus: OpenCorpus, parameters: Parameters) -> Page:
    return render("document.html", "documents", corpus, **document_context(corpus.tokens, dict(parameters)))


def export(name: str, format: str, corpus: OpenCorpus, parameters: Parameters) -> Iterator[bytes]:
    """The whole table is written before any of it is sent, so that a failure never leaves half a file."""
    check_choice("view", name, SCREENS)
    check_choice("format", format, FORMATS)
    screen = SCREENS[name](corpus, parameters)
    if not screen.is_ready():
        raise TallygramError(screen.prompt)
    file = tempfile.SpooledTemporaryFile(_EXPORT_BYTES_IN_MEMORY)  # noqa: SIM115 (closed once it has been sent)
    write_to(screen.exported(), cast(BinaryIO, file), format_of(name, format))
    file.seek(0)

    def blocks() -> Iterator[bytes]:
        with file:
            yield from iter(partial(file.read, 1 << 20), b"")

    return blocks()
