"""`Analysis`: the decorator that makes a function known to the command, the app and the reference."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, wraps
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, ParamSpec, get_args

from tallygram.analyses.app_view import View
from tallygram.core.errors import check_choice
from tallygram.core.options import Parameter, parameters
from tallygram.core.running.budget import ResourceOptions, notice_unused_resources, resources
from tallygram.core.table import Table
from tallygram.sources.options import ScalableOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.charts.description import Chart

P = ParamSpec("P")
Purpose = Literal["Describe a corpus", "Study words", "Compare texts"]
ChartMaker = Callable[["pl.DataFrame", Mapping[str, Any]], "Chart | None"]
"""From the table's first part, and the call's arguments."""


class Column(NamedTuple):
    label: str
    """Its plain name."""
    meaning: str


@dataclass(frozen=True, kw_only=True)
class Analysis:
    command: str
    title: str
    purpose: Purpose
    summary: str
    """One sentence, for people who do not know the method."""
    example: str
    """What follows the command's name."""
    columns: Mapping[str, Column]
    chart: ChartMaker | None = None
    other_charts: Mapping[str, ChartMaker] = field(default_factory=dict)
    """Those that a user may ask for by name."""
    chart_needs: Literal["first rows", "every part", "all rows", "tokens"] = "first rows"
    """``all rows`` are those past ``top`` too. With ``tokens``, ``source`` is `Tokens` that have their text."""
    screen_top: int = 20
    """The ``top`` that fills a terminal's screen."""
    on_screen: Callable[["pl.DataFrame"], "pl.DataFrame"] = lambda rows: rows
    """Makes rows fit to read on a terminal."""
    view: View = field(default_factory=View)
    as_frame: Callable[["pl.DataFrame"], "pl.DataFrame"] = lambda rows: rows
    """Makes what the public function returns."""
    function: Callable[..., Table] = field(init=False)

    def __call__(self, function: Callable[P, Table]) -> Callable[P, "pl.DataFrame"]:
        """Declare ``function``, whose ``Annotated`` parameters are the options. The public one gives a data frame."""
        _DECLARED[self.command] = self.of(function)

        @wraps(function)
        def whole(*arguments: P.args, **options: P.kwargs) -> "pl.DataFrame":
            return self.as_frame(self.run(*arguments, **options).collect())

        whole.__signature__ = self._signature.replace(return_annotation="pl.DataFrame")  # type: ignore[attr-defined]
        return whole

    def of(self, function: Callable[..., Table]) -> "Analysis":
        """Take ``function`` without declaring it, for a view of the app whose command is written by hand."""
        object.__setattr__(self, "function", function)
        return self

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters(self.function)

    @cached_property
    def shared_options(self) -> Any:
        """The `TypedDict` of the options that it shares with others."""
        return get_args(self._signature.parameters["options"].annotation)[0]

    @property
    def is_scalable(self) -> bool:
        return self.shared_options is ScalableOptions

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
        return Table.over(resources(**budget), lambda _: self.function(**named))


_DECLARED: dict[str, Analysis] = {}


def analyses(wanted: str | None = None) -> dict[str, Analysis]:
    """All that this package's files declare, by their commands. A file named for the ``wanted`` one spares the rest."""
    files = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    for name in [wanted] if wanted in files else files:
        import_module(f"{__package__}.{name}")
    return dict(sorted(_DECLARED.items()))
