"""`View`: what a declaration tells the app, beyond its options and columns. All of it is optional."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tallygram.analyses.columns import Given


@dataclass(frozen=True, kw_only=True)
class View:
    address: str | None = None
    """The page's path, if it is not the command's name."""
    beside: str | None = None
    """A command whose entry in the menu gets this view as a tab. Without it, the view has an entry of its own."""
    variants: Mapping[str, Given] = field(default_factory=dict)
    """The titles of further tabs, each of which is this view with some arguments set."""
    needs_tags: bool = False
    """Whether the tab appears only for tagged text."""

    starts: Given = field(default_factory=dict)
    """The settings to start from, where they are not the function's defaults."""
    grouping: Literal["documents", "texts", "sides", "time"] | None = None
    """Has the app choose a field for ``by``: one that gives single documents, whole texts, few sides, or times."""
    applies: Mapping[str, Callable[[Given], object]] = field(default_factory=dict)
    """For each option whose control shows only at times: whether it does, given all the settings."""
    without_control: tuple[str, ...] = ()
    """The options that the form leaves out. An address can still set those that are not free text."""
    filters_as: str | None = None
    """An option that is handed the app's filters, for an analysis that must see the other documents too."""
    prompt: str = ""
    """What to say while a required option is missing."""
    most_texts: int | None = None
    """The most documents or groups that the view accepts, for work that grows faster than their number."""

    layout: Callable[[Given], Literal["table", "lines", "passages"]] = lambda given: "table"
    """How rows are shown. ``lines`` needs the columns of `kwic`, and ``passages`` those of `reuse`."""
    sides: Callable[[Given], Mapping[str, str | None]] = lambda given: {}
    """The groups that are compared. With ``{"target": "1990"}``, headings say 1990 where they had "the target"."""
    bars: str | None = None
    """The column whose cells get bars, which then take the place of a bar chart."""
    sorts: Mapping[str, str] = field(default_factory=dict)
    """The orders that its own option ``sort`` can give: ``{"-count": "commonest"}`` is by falling ``count``."""
    exports: Mapping[str, str] = field(default_factory=dict)
    """Formats to offer beside the usual ones, each with its label."""
    charted_rows: int = 0
    """If the chart needs the whole table: the most rows for which it is drawn."""
