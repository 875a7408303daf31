"""Turning a visit to a view into a page, or into a file of its whole table."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast
from urllib.parse import parse_qsl

from tallygram.analyses.declaration import Analysis
from tallygram.core.errors import TallygramError, check_choice
from tallygram.core.options import spelling
from tallygram.export.tables import FORMATS, format_of, write_to
from tallygram.metadata.fields import conditions_on
from tallygram.reading.tagged.pipelines import how_to_tag
from tallygram.views.markup import environment
from tallygram.web.opening import fields
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.pages import chart_files, forms, results, rows
from tallygram.web.pages.catalogue import TOOLS, Catalogue, Tab, address_of
from tallygram.web.pages.document import document_context, pair_context
from tallygram.web.pages.links import Links
from tallygram.web.pages.query_examples import examples
from tallygram.web.pages.recording import provenance_of
from tallygram.web.pages.visit import Parameters, Visit, address, filters_of
from tallygram.web.serving import limits
from tallygram.web.serving.messages import for_page

_OFFERED_FORMATS = {"csv": "CSV", "xlsx": "Excel", "json": "JSON", "parquet": "Parquet"}
if not find_spec("xlsxwriter"):
    del _OFFERED_FORMATS["xlsx"]
_EXPORT_BYTES_IN_MEMORY = 1 << 25
_SIGNS = {"=": "is", "==": "is", "!=": "is not", ">=": "from", "<=": "up to", ">": "above", "<": "below"}


class Page(NamedTuple):
    body: bytes
    status: int = 200


def _kept(parameters: Parameters) -> dict[str, object]:
    """What the menu and the tabs carry from one view to the next."""
    counted = {name: value or None for name, value in parameters if name in {"layer", "tags"}}
    return counted | {"where": filters_of(parameters)}


class Pages:
    def __init__(self, files: Mapping[str, Path]) -> None:
        """``files`` are those that were uploaded for views' options, by name."""
        self.catalogue, self._files = Catalogue(), files

    def render(
        self, template: str, here: str, corpus: OpenCorpus | None, parameters: Parameters = (), **context: Any
    ) -> Page:
        """A page with the menu around it. The menu's links keep the filters among the ``parameters``."""
        kept, returns = _kept(parameters), context.get("returns", {})

        def entry(analysis: Analysis) -> tuple[str, str, str | None]:
            name = address_of(analysis)
            return name, analysis.title, (returns.get(name) or address(name, kept)) if corpus else None

        menu = [(purpose, list(map(entry, found))) for purpose, found in self.catalogue.menu.items()]
        menu.append(("Tools", [(name, title, f"/{name}") for name, title in TOOLS.items()]))
        context = {"title": TOOLS.get(here), "error": None, **context}
        found = environment("tallygram.web").get_template(template)
        text = found.render(context, here=here, corpus=corpus, menu=menu, limits=limits)
        return Page(text.encode(errors="replace"), 400 if context["error"] else 200)

    def view(self, analysis: Analysis, corpus: OpenCorpus, parameters: Parameters) -> Page:
        """A bad setting gets its message under the form, where it can be mended."""
        with spelling(forms.speller(analysis)):
            visit = Visit(analysis, corpus, parameters, self._files)
            context: dict[str, Any] = {"found": None, "error": visit.failure and for_page(str(visit.failure))}
            try:
                context |= {} if visit.failure or visit.prompt else self._results(visit)
                has_rows = context["found"] and context["found"].total
                if not has_rows and {"query", "syntax"} <= visit.settings.keys():
                    context |= {"examples": examples(visit.selection), "how_to_tag": how_to_tag()}
            except TallygramError as error:
                context["error"] = for_page(str(error))
        tabs = self.catalogue.tabs_of(analysis)
        tabs = [tab for tab in tabs if corpus.is_tagged or not tab.analysis.view.needs_tags or tab.analysis is analysis]
        # A variant's tab comes after its view's plain one, which every visit matches.
        *_, current = (
            tab for tab in tabs if tab.analysis is analysis and tab.arguments.items() <= visit.settings.items()
        )

        def tab_address(tab: Tab) -> str:
            return address(
                address_of(tab.analysis), {**visit.search_in(tab.analysis), **tab.arguments, **_kept(parameters)}
            )

        return self.render(
            "view.html",
            address_of(self.catalogue.entry_of(analysis)),
            corpus,
            parameters,
            title=current.title,
            visit=visit,
            tucked=forms.tucked_away(visit.controls, {one.name: visit.shown_value(one) for one in visit.controls}),
            action=address_of(analysis),
            tabs=[(tab.title, tab_address(tab)) for tab in tabs],
            filter_menu=fields.filter_menu(corpus),
            chips=list(_chips(visit)),
            charts={name: results.CHART_NAMES.get(name, name) for name in analysis.other_charts},
            **context,
        )

    def _results(self, visit: Visit) -> dict[str, Any]:
        found, page = rows.shown(visit), visit.page
        columns = results.columns_of(visit, found.table)
        link = Links(visit, self.catalogue, columns)
        if visit.analysis.command == "stats":
            pictures = results.overview_of(visit, link)
        else:
            pictures = results.figure_of(visit, link) if found.total and page == 1 else {}
        differences = [getattr(visit.analysis, "difference", ""), "in its first order" * bool(rows.order_of(visit))]
        return {
            **{"figure": "", "has_chart": False, "sections": [], "leads": [], **pictures},
            "saving": chart_files,
            "found": found,
            "table": results.table_of(visit, found.table, columns, link) if found.table.height else None,
            "page": page,
            "first_row": (page - 1) * rows.PAGE_ROWS,
            "pages": max(-(-found.total // rows.PAGE_ROWS), 1),
            "formats": {**_OFFERED_FORMATS, **visit.view.exports},
            "command": visit.command(),
            "difference": " and ".join(filter(None, differences)),
        }

    def document(self, corpus: OpenCorpus, parameters: Parameters) -> Page:
        """The view that led here is one click away, with its search, and the menu keeps its filters."""
        given = dict(parameters)
        name, _, query = given.get("back", "").removeprefix("/").partition("?")
        earlier = parse_qsl(query, keep_blank_values=True)
        analysis = self.catalogue.by_address.get(name)
        back = analysis and (analysis.title, f"/{name}?{query}")
        context = (pair_context if "other" in given else document_context)(corpus, given)
        context |= {"back": back, "returns": {name: back[1]} if back else {}}
        return self.render("document.html", "documents", corpus, earlier, **context)

    def chart(self, name: str, format: str, corpus: OpenCorpus, parameters: Parameters) -> bytes:
        with self._visiting(name, corpus, parameters) as visit:
            link = Links(visit, self.catalogue, results.columns_of(visit, rows.shown(visit).table))
            return chart_files.glimpse(visit, link) if format == "html" else chart_files.chart_file(visit, link, format)

    @contextmanager
    def _visiting(self, name: str, corpus: OpenCorpus, parameters: Parameters) -> Iterator[Visit]:
        """A visit for a file, which has no form under which to show a bad setting."""
        check_choice("view", name, self.catalogue.by_address)
        analysis = self.catalogue.by_address[name]
        with spelling(forms.speller(analysis)):
            visit = Visit(analysis, corpus, parameters, self._files)
            if visit.failure or visit.prompt:
                raise visit.failure or TallygramError(visit.prompt)
            with provenance_of(visit).recording():
                yield visit

    def export(self, name: str, format: str, corpus: OpenCorpus, parameters: Parameters) -> Iterator[bytes]:
        """The whole table is written before any of it is sent, so that a failure never leaves half a file."""
        check_choice("format", format, FORMATS)
        with self._visiting(name, corpus, parameters) as visit:
            file = tempfile.SpooledTemporaryFile(_EXPORT_BYTES_IN_MEMORY)  # noqa: SIM115 (closed once it is sent)
            write_to(rows.exported(visit), cast(BinaryIO, file), format_of(name, format), for_excel=True)
        file.seek(0)

        def blocks() -> Iterator[bytes]:
            with file:
                yield from iter(partial(file.read, 1 << 20), b"")

        return blocks()


def _chips(visit: Visit) -> Iterator[tuple[str, str, str, str, str]]:
    """Each filter as typed, its field, sign and value in words, and the address without it."""
    for text in visit.filters:
        try:
            ((name, sign, value),) = conditions_on(visit.corpus.meta.columns, [text])
        except TallygramError:
            name, sign, value = text, "", " "
        rest = [other for other in visit.filters if other != text]
        yield text, name, _SIGNS.get(sign, sign), value or "blank", visit.address(where=rest)
