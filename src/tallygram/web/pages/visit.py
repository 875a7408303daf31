"""One visit to a view: what its address asks for, as arguments of its analysis and as a command."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import HIDING
from tallygram.core.errors import LimitError, OptionError, TallygramError
from tallygram.core.options import spell
from tallygram.core.table import Table
from tallygram.metadata.fields import groups, is_ordered
from tallygram.query.syntax.word_syntaxes import has_tags
from tallygram.reading.tagged.pipelines import how_to_tag
from tallygram.web.controls import Control, whole_number
from tallygram.web.opening.corpus import OpenCorpus, Selection
from tallygram.web.opening.origin import Origin
from tallygram.web.pages import forms
from tallygram.web.pages.catalogue import address_of
from tallygram.web.pages.own_views import OwnView

Parameters = Sequence[tuple[str, str]]
"""The names and values in an address's query string. A name may come several times."""
_SEARCHING = ("syntax", "near", "not_near", "span")
_NEEDS_GROUPS = "This compares documents, and only one is open. Add more, or make each paragraph one, on the Open page."


def address(path: str, parameters: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None}, doseq=True)
    return f"/{path}?{query}" if query else f"/{path}"


def filters_of(parameters: Parameters) -> list[str]:
    return list(dict.fromkeys(value for name, value in parameters if name == "where" and value))


class Visit:
    """A bad setting is kept as ``failure``, since the form must still show for it to be mended."""

    def __init__(self, analysis: Analysis, corpus: OpenCorpus, parameters: Parameters, files: Mapping[str, Path]):
        self.analysis, self.view, self.corpus, self._files = analysis, analysis.view, corpus, files
        self.given, self.filters = dict(parameters), filters_of(parameters)
        # Released manuals gave addresses with ``stopwords``, which users may have bookmarked.
        if "stopwords" in self.given and any(parameter.name == "hide" for parameter in analysis.parameters):
            self.given["hide"] = self.given.pop("stopwords")
        self.failure: TallygramError | None = None
        self.filtered = self._filtered()
        declared = forms.controls_of(analysis, self._analysed, self.given)
        token_controls = forms.token_controls(analysis, corpus)
        values = {control.name: self._value(control) for control in declared}
        known = {parameter.name: parameter.default for parameter in analysis.parameters} | values
        applies = self.view.applies
        own = [control for control in declared if control.name not in applies or applies[control.name](known)]
        self.controls = [*forms.with_resets(own, self.view, known), *token_controls]
        self.settings = {control.name: values[control.name] for control in own}
        self.token_options = {c.name: value for c in token_controls if (value := self._value(c)) != c.start}
        if (
            self.token_options
            and not corpus.tokens.settings.language
            and len(corpus.layers) == 2
            and self.filtered.language
        ):
            # The lemmas of plain text come from its language's dictionary.
            self.token_options["language"] = self.filtered.language
        self.selection = replace(self._analysed, token_options=tuple(self.token_options.items()))

    def _filtered(self) -> Selection:
        try:
            self.corpus.check_mark(self.given)
            if not len((selection := Selection(self.corpus, tuple(self.filters))).rows):
                raise OptionError("No document passes these filters; remove one.")
        except TallygramError as error:
            self.failure, selection = error, Selection(self.corpus)
        return selection

    @property
    def _analysed(self) -> Selection:
        """An analysis that takes the filters as an option is handed all the documents."""
        return Selection(self.corpus) if self.view.filters_as else self.filtered

    def _value(self, control: Control) -> Any:
        try:
            value = control.parse(self.given.get(control.name))
            if control.parameter.option is HIDING and value == forms.OWN_LANGUAGE:
                return self.filtered.function_words
            is_file = control.kind == "file" and value is not None
            if is_file and not (value in self._files and self._files[value].exists()):
                raise OptionError(f"The file {value} is no longer open; choose it again as {spell(control.name)}.")
        except TallygramError as error:
            self.failure, value = self.failure or error, control.start
        return value

    def shown_value(self, control: Control) -> str:
        """What was typed, even if it is at fault."""
        given = self.given.get(control.name)
        return given if given is not None and (given or given in control.choices) else control.text_of(control.start)

    @property
    def prompt(self) -> str | None:
        """What to say in place of a table, if the settings are not yet enough for one."""
        if self.view.needs_tags and not has_tags(self.corpus.tokens):
            return f"This text has no parts of speech yet; {how_to_tag()}."
        if self.analysis.purpose == "Compare texts" and self.view.grouping and len(self.selection.rows) == 1:
            return _NEEDS_GROUPS if self.corpus.meta.height == 1 else "This compares documents; remove a filter."
        if self.view.grouping == "time" and not self.settings.get("words") and not self._has_times:
            return self.view.prompt
        missing = [c.label for c in self.controls if c.parameter.is_required and self.settings[c.name] is None]
        return self.view.prompt or f"Fill in “{missing[0]}”." if missing else None

    @property
    def _has_times(self) -> bool:
        """A field that does not exist is left for the analysis to refuse."""
        try:
            values = groups(self.selection.meta, self.settings["by"])[0]
        except TallygramError:
            return True
        return values.count() > 1 and is_ordered(values)

    @property
    def page(self) -> int:
        return whole_number(self.given, "page", least=1)

    @property
    def is_paged_by_top(self) -> bool:
        return "top" not in self.settings and any(parameter.name == "top" for parameter in self.analysis.parameters)

    def _options(self) -> dict[str, Any]:
        """The analysis's own options, with files still under the names that they were uploaded by."""
        names = {parameter.name for parameter in self.analysis.parameters}
        options = {
            name: value for name, value in self.corpus.origin.tokenizing.items() if name in names
        } | self.settings
        return options | ({self.view.filters_as: self.filters} if self.view.filters_as and self.filters else {})

    def _call(self) -> tuple[Any, dict[str, Any]]:
        """The source and the options to call the analysis with."""
        options = {name: value for name, value in self._options().items() if value is not None}
        options |= {
            c.name: self._files[options[c.name]] for c in self.controls if c.kind == "file" and c.name in options
        }
        if isinstance(self.analysis, OwnView):
            return self.selection, options
        tokens = self.selection.tokens
        if self.view.filters_as and self.filters:
            tokens = replace(tokens, fields=[self.corpus.meta_for(self.filters)])
        return tokens, options

    def arguments(self) -> dict[str, Any]:
        source, options = self._call()
        return self.analysis.arguments(source, **options)

    def run(self, top: int | None = None) -> Table:
        most, by = self.view.most_texts, self.settings.get("by") or "document"
        if most and (count := len(groups(self.selection.meta, by)[0])) > most:
            raise LimitError(f"{count:,} texts are more than the {most:,} that this view takes; group or filter them.")
        source, options = self._call()
        return self.analysis.run(source, **options, **({"top": top} if self.is_paged_by_top else {}))

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for visits that have the same table."""
        files = [self._files.get(self.settings[control.name]) for control in self.controls if control.kind == "file"]
        return self.analysis.command, repr(self._options()), self.selection.key, *files

    def command(self, recorded: Origin | None = None) -> str | None:
        """What to type for the same table, leaving out the options that are at their defaults.

        A record gives the origin as it may be shown to others, and gets the defaults too.
        """
        origin, has_defaults = recorded or self.corpus.origin, recorded or isinstance(self.analysis, OwnView)
        if self.corpus.filters_by(self.corpus.row_field, self.filters):
            return None
        detects = self.corpus.filters_by(self.corpus.language_field, self.filters)
        analysis, options, placed = self.analysis, self._options(), []
        # The command takes what was typed, which may not be how the value prints.
        options |= {c.name: self.shown_value(c) or None for c in self.controls if c.parameter.option.parse}
        for parameter in analysis.parameters:
            if parameter.option.positional:
                placed.append(options.pop(parameter.name))
            elif str(options.get(parameter.name)) == str(parameter.default) and not has_defaults:
                options.pop(parameter.name, None)
        name = analysis.command
        if isinstance(analysis, OwnView):
            if (flags := analysis.flags(self.arguments())) is None:
                return None
            name, options = analysis.typed_as or name, {**options, **flags}
        takes_tokens = "unit" in analysis.shared_options.__annotations__
        return origin.command(
            name,
            placed,
            options | self.token_options,
            self.selection.filters,
            origin.tokenizing if takes_tokens else {},
            declared=analysis.parameters,
            detects=self.corpus.language_field if detects else None,
        )

    def search_in(self, other: Analysis) -> dict[str, str]:
        """What is searched for here, and how, as the settings of a related view."""
        own, theirs = map(forms.searched_for, (self.analysis, other))
        if own is None or theirs is None or not self.given.get(own.name):
            return {}
        shared = {parameter.name for parameter in other.parameters} & self.given.keys()
        return {theirs.name: self.given[own.name]} | {name: self.given[name] for name in _SEARCHING if name in shared}

    def address(self, path: str | None = None, **changes: object) -> str:
        """This view's address with some parameters changed, on its first page unless one is given."""
        return address(
            path or address_of(self.analysis), {**self.given, "page": None, "where": self.filters, **changes}
        )
