"""Which views there are, and the menu that leads to them."""

from typing import NamedTuple, get_args

from tallygram.analyses.columns import Given
from tallygram.analyses.declaration import Analysis, Purpose, analyses
from tallygram.web.pages.own_views import OWN_VIEWS

TOOLS = {"typing": "Typing box", "identify": "Identify a language", "api": "JSON API"}
# The menu starts with these commands, in this order.
_FIRST = ["stats", "documents", "ngrams", "kwic", "collocations", "trends", "keyness", "compare"]


class Tab(NamedTuple):
    title: str
    analysis: Analysis
    arguments: Given


def address_of(analysis: Analysis) -> str:
    return analysis.view.address or analysis.command


def _can_be_filled_in(analysis: Analysis) -> bool:
    """One that needs a second corpus, say, has no view."""
    return all(parameter.option.label for parameter in analysis.parameters if parameter.is_required)


class Catalogue:
    def __init__(self) -> None:
        found = [*filter(_can_be_filled_in, analyses().values()), *OWN_VIEWS]
        found.sort(key=lambda one: _FIRST.index(one.command) if one.command in _FIRST else len(_FIRST))
        self.by_command = {analysis.command: analysis for analysis in found}
        self.by_address = {address_of(analysis): analysis for analysis in found}
        self.menu = {
            purpose: [one for one in found if one.purpose == purpose and one.view.beside is None]
            for purpose in get_args(Purpose)
        }

    def entry_of(self, analysis: Analysis) -> Analysis:
        return self.by_command[analysis.view.beside or analysis.command]

    def tabs_of(self, analysis: Analysis) -> list[Tab]:
        """The views that share its entry in the menu."""
        entry = self.entry_of(analysis)
        members = [entry, *(one for one in self.by_command.values() if one.view.beside == entry.command)]
        return [
            Tab(title, one, arguments)
            for one in members
            for title, arguments in {one.title: {}, **one.view.variants}.items()
        ]
