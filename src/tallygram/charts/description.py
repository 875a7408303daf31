"""The kinds of chart. Each holds all that is to be shown, so that the two renderers cannot disagree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from tallygram.charts.axes import Axis
from tallygram.charts.wording import number
from tallygram.core.arrays import Floats, Ints

MOST_SERIES = 8


class Cell(NamedTuple):
    """The place in a table that a mark stands for. In the app, the mark opens what that cell opens."""

    row: Mapping[str, Any]
    column: str


@dataclass(frozen=True)
class _Titled:
    title: str
    note: str = field(default="", kw_only=True)


class Bar(NamedTuple):
    name: str
    value: float
    cell: Cell | None = None


@dataclass(frozen=True)
class Bars(_Titled):
    """A ranking, the first on top."""

    bars: Sequence[Bar]
    measure: str = ""
    spell: Callable[[float], str] = number
    longest: float | None = None
    """The value of a full bar, if not the largest."""
    sides: tuple[str, str] | None = None
    """What positive and negative values mean."""


class Point(NamedTuple):
    x: float
    y: float
    tip: str = ""
    cell: Cell | None = None
    label: str = ""


class Series(NamedTuple):
    name: str
    points: Sequence[Point]
    style: Literal["line", "dashed", "area", "columns", "dots", "rings"] = "line"


class Band(NamedTuple):
    """A series' intervals. With a smoothed ``middle`` they join into a band; without, each is an upright line."""

    x: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]
    middle: Sequence[float] = ()


@dataclass(frozen=True)
class Graph(_Titled):
    x: Axis
    y: Axis
    series: Sequence[Series]
    step: float = 1
    """The width on the x axis that the columns of all series share."""
    bands: Sequence[Band] = ()
    """One for each series, or none."""


class Branch(NamedTuple):
    """Two clusters joined: each one's place among the leaves and its height, and the height at which they meet."""

    places: tuple[float, float]
    heights: tuple[float, float]
    height: float


@dataclass(frozen=True)
class Tree(_Titled):
    leaves: Sequence[str]
    branches: Sequence[Branch]
    distance: Axis
    colours: Sequence[int | None]
    cells: Sequence[Cell]


@dataclass(frozen=True)
class HeatMap(_Titled):
    rows: Sequence[str]
    columns: Sequence[str]
    values: Floats
    """NaN is a blank."""
    spell: Callable[[float], str]
    shades: Floats | None = None
    """Each cell's shade, from 0 to 1, if it is not to follow the cell's value."""
    axis_titles: tuple[str, str] = ("", "")
    tree: Tree | None = None
    """The clustering that gave the order."""


@dataclass(frozen=True)
class Map(_Titled):
    """Named points, of which only the distances matter. The first have the first claim on room for a label."""

    names: Sequence[str]
    points: Floats
    colours: Sequence[int | None]
    cells: Sequence[Cell]
    is_ranked: bool = False
    """Whether the first points matter most, so that a page gives them larger labels."""
    edges: Sequence[tuple[int, int, float]] = ()
    """Lines between points: the places of the two, and a thickness from 0 to 1."""


@dataclass(frozen=True)
class Stripes(_Titled):
    """Where in the text each of some queries occurs."""

    names: Sequence[str]
    counts: Ints
    """For each query, its matches in each of many equal stretches."""
    bounds: Sequence[float] = ()
    """Where documents meet, from 0 to 1."""
    documents: Sequence[tuple[float, str]] = ()
    """The middles and names of as many as have room."""

    @property
    def heights(self) -> Floats:
        """From 0 to 1. A single match stays easy to see."""
        heights: Floats = (self.counts > 0) * (0.4 + 0.6 * self.counts / self.counts.max(1, keepdims=True, initial=1))
        return heights


@dataclass(frozen=True)
class Panels(_Titled):
    charts: Sequence["Chart"]
    columns: int = 2


Chart: TypeAlias = Bars | Graph | Tree | HeatMap | Map | Stripes | Panels
