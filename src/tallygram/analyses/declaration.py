"""`Analysis`: the decorator that makes a function known to the command, the app and the reference."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, get_args

import tallygram.analyses
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import Column, Columns, Given, row_columns
from tallygram.core.errors import check_choice
from tallygram.core.options import Option, Parameter, Takes, parameters
from tallygram.core.running.budget import ResourceOptions, notice_unused_resources, resources
from tallygram.core.table import Table
from tallygram.export.command_lines import called
from tallygram.export.provenance import Method, Provenance
from tallygram.sources.options import ScalableOptions, SourceOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.charts.description import Chart

P = ParamSpec("P")
Purpose = Literal["Describe a corpus", "Study words", "Compare texts"]
ChartMaker = Callable[["pl.DataFrame", Given], "Chart | None"]
"""Describes a chart, from the rows that `Analysis.chart_needs` asks for and the call's arguments."""
# The app never lets an address name a path, and has its own controls for conditions.
_NEVER_IN_THE_APP = {Takes.INPUT, Takes.OUTPUT, Takes.CONDITION}
# The options that give a second source, and the columns that then number its documents.
_SECOND_SOURCES = {"mystery": ["a_row"], "against": ["b_row", "source_row"]}


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """Decorates ``function(source, ..., **options)``, whose ``Annotated`` parameters are its own options."""

    command: str
    title: str
    """Its name in the app."""
    purpose: Purpose
    """The heading that it stands under, in ``--help`` and in the app's menu."""
    summary: str
    """One sentence, for people who do not know the method."""
    example: str
    """What follows the command's name."""
    columns: Columns
    """All the columns that we name, whichever options give them."""
    method: Method = ""
    """For the methods of a paper: sentences that name its formulas and their sources, or a function of its settings."""
    users_columns: Callable[[Sequence[str], Given], Columns] = lambda names, given: {}
    """Finds, among a table's columns, those named by the user's data: a field, its values, a lexicon's categories.
    It goes by their places, since their names may be any of ours."""
    chart: ChartMaker | None = None
    other_charts: Mapping[str, ChartMaker] = field(default_factory=dict)
    """Those that a user may ask for by name."""
    chart_needs: Literal["first rows", "every part", "all rows", "tokens"] = "first rows"
    """A table comes in parts, of which a chart usually needs the first. ``all rows`` includes those past ``top``.
    With ``tokens``, the argument ``source`` is `Tokens` that have their text."""
    screen_top: int | None = 20
    """The ``top`` that fills a terminal's screen; ``None`` if the whole table is as cheap to make."""
    on_screen: Callable[["pl.DataFrame"], "pl.DataFrame"] = lambda rows: rows
    """Makes rows fit to read on a terminal."""
    view: View = field(default_factory=View)
    as_frame: Callable[["pl.DataFrame"], "pl.DataFrame"] = lambda rows: rows
    """Makes what the public function returns."""
    function: Callable[..., "Table | pl.DataFrame"] = field(init=False)

    def __call__(self, function: Callable[P, "Table | pl.DataFrame"]) -> Callable[P, "pl.DataFrame"]:
        """Declare ``function``, and return the public one, which checks the options and gives a data frame."""
        self.of(function)._check()
        _DECLARED[self.command] = self

        @wraps(function)
        def whole(*arguments: P.args, **options: P.kwargs) -> "pl.DataFrame":
            given = self.arguments(*arguments, **options)
            brought = given.get("settings") or getattr(given["source"], "__dict__", {}).get("settings")
            provenance = Provenance(self.recorded, given, partial(called, function.__name__), self.method, brought)
            with provenance.recording():
                return provenance.attach(self.as_frame(self.run(*arguments, **options).collect()))

        whole.__signature__ = self._signature.replace(return_annotation="pl.DataFrame")  # type: ignore[attr-defined]
        return whole

    def of(self, function: Callable[..., "Table | pl.DataFrame"]) -> "Analysis":
        """Take ``function`` without declaring it, for a view of the app whose command is written by hand."""
        object.__setattr__(self, "function", function)
        return self

    def _check(self) -> None:
        """Tell an author what is missing now, as the command and the app would fail or stay silent later."""
        check_choice("purpose", self.purpose, get_args(Purpose))
        names = list(self._signature.parameters)
        if names[:1] != ["source"] or names[-1] != "options":
            raise TypeError(f"{self.command} must take source first and **options last.")
        if undeclared := set(names[1:-1]) - {parameter.name for parameter in self.parameters}:
            raise TypeError(
                f'In {self.command}, declare {min(undeclared)} as Annotated[its type, Option("Its help.")].'
            )

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Its own options. Those that get a control in the app have a label."""
        return list(map(self._labelled, parameters(self.function)))

    def _labelled(self, parameter: Parameter) -> Parameter:
        name, option = parameter.name, parameter.option
        # The app sets ``top`` itself, to fetch a page of rows.
        if option.label or option.takes in _NEVER_IN_THE_APP or name in {"top", *self.view.without_control}:
            return parameter
        if parameter.kind is str and not parameter.choices and option.takes is None:
            raise TypeError(
                f"In {self.command}, {name} could be a path, which the app must not take; "
                "say what its Option takes, give it a label, or name it in the View's without_control."
            )
        return replace(parameter, option=replace(option, label=name.replace("_", " ").capitalize()))

    @cached_property
    def shared_options(self) -> Any:
        """The `TypedDict` that ``**options`` unpacks: the reading and token options, unless it says otherwise."""
        return next(iter(get_args(self._signature.parameters["options"].annotation)), SourceOptions)

    @cached_property
    def recorded(self) -> list[Parameter]:
        """The options that can change its result, and its source."""
        source = Parameter("source", Option("The text.", Takes.INPUT), str, (), None, is_required=True)
        shared = [one for one in parameters(self.shared_options) if one.name not in ResourceOptions.__annotations__]
        return [source, *shared, *self.parameters]

    @property
    def is_scalable(self) -> bool:
        return self.shared_options is ScalableOptions

    def columns_of(self, names: Sequence[str], given: Given) -> Columns:
        """A `Column` for each of a table's, in their order."""
        known = {**self.columns, **self.users_columns(names, given)}
        return {name: known.get(name) or Column(name) for name in names}

    def chart_of(self, kind: str | None) -> ChartMaker | None:
        if kind is not None:
            check_choice("kind of chart", kind, self.other_charts)
        return self.other_charts.get(kind or "", self.chart)

    def arguments(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        """Every argument of a call by its name, checked, and with the defaults filled in."""
        bound = self._signature.bind(*arguments, **options)
        bound.apply_defaults()
        named: dict[str, Any] = bound.arguments | bound.arguments["options"]
        named.pop("options")
        return named | {p.name: p.check(named[p.name]) for p in self.parameters}

    def run(self, *arguments: Any, **options: Any) -> Table:
        """Check the options before any text is read, and start on the table."""
        named = self.arguments(*arguments, **options)
        budget = {name: named.pop(name) for name in ResourceOptions.__annotations__ if name in named}
        if not self.is_scalable:
            notice_unused_resources(budget, self.function.__name__)

        return Table.over(resources(**budget), lambda _: self._table(named))

    def _table(self, named: dict[str, Any]) -> Table:
        """The function's table, with its documents numbered by their places in the input, whatever was left out."""
        from tallygram.metadata.row_labels import in_input
        from tallygram.sources.opening import places_in, second_source, with_places

        source, named, own = with_places(named["source"], named)
        named["source"], places = source, dict[str, Any]()
        for parameter in self.parameters:
            name = parameter.name
            if name in _SECOND_SOURCES and parameter.option.takes is Takes.INPUT and named[name] is not None:
                if places_in(named[name]):
                    named[name] = second_source(named[name], named)
                places |= dict.fromkeys(_SECOND_SOURCES[name], places_in(named[name]))
        made = self.function(**named)
        table = made if isinstance(made, Table) else Table.whole(made)
        if not own and not any(places.values()):
            return table

        def placed(part: "pl.DataFrame") -> "pl.DataFrame":
            for name in row_columns(self.columns_of(part.columns, named)):
                part = in_input(part, places.get(name, own), name)
            return part

        return Table.over(table, lambda parts: Table(map(placed, parts), parts.total))


_DECLARED: dict[str, Analysis] = {}


def analyses(wanted: str | None = None) -> dict[str, Analysis]:
    """The declared analyses, by their commands. If a file is named for the ``wanted`` one, only that is imported."""
    files = [module.name for module in pkgutil.iter_modules(tallygram.analyses.__path__)]
    for name in [wanted] if wanted in files else files:
        import_module(f"{__package__}.{name}")
    return dict(sorted(_DECLARED.items()))
