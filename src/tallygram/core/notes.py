"""Saying once what was guessed or left out, however many files it concerns."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tallygram.core.errors import listing
from tallygram.core.progress import notice

_MOST_REMARKS, _MOST_NAMES = 8, 10


class Decision(NamedTuple):
    """One thing that was settled about some files, so that a page can show it and offer another."""

    option: str
    """``text``, ``sheet``, ``header``, ``meta`` or ``encoding``."""
    value: str
    alternatives: tuple[str, ...]
    files: tuple[str, ...]


class Notes:
    """What one pass over some inputs has to tell. Several threads may add to it."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = {}
        self._counts: list[tuple[str, int, str]] = []
        self._remarks: dict[str, None] = {}
        self._skipped: set[str] = set()
        self._decided: dict[tuple[str, str, tuple[str, ...]], dict[str, None]] = {}

    def decide(self, option: str, value: str, file: str, alternatives: Iterable[str] = ()) -> None:
        others = tuple(other for other in alternatives if other != value)
        self._decided.setdefault((option, value, others), {})[file] = None

    @property
    def decisions(self) -> list[Decision]:
        return [Decision(*key, tuple(sorted(files))) for key, files in sorted(self._decided.items())]

    def add(self, message: str, *names: str) -> None:
        """``message`` has a ``{}`` where the names go."""
        if names:
            self._names.setdefault(message, []).extend(names)

    def count(self, what: str, count: int, first: str) -> None:
        """``count`` more of ``what`` were left out; ``first`` tells where the first of them is."""
        self._counts.append((what, count, first))

    def remark(self, messages: Iterable[str]) -> None:
        self._remarks.update(dict.fromkeys(messages))

    def skip(self, reasons: Iterable[str]) -> None:
        """Each reason names a file that could not be read. Remarks never crowd these out."""
        self._skipped.update(f"Skipped: {reason}" for reason in reasons)

    def tell(self) -> None:
        for message, names in sorted(self._names.items()):
            before, _, after = message.rpartition("{}")
            distinct = sorted(set(names))
            more = f" and {len(distinct) - _MOST_NAMES:,} more" if len(distinct) > _MOST_NAMES else ""
            notice(before + listing(distinct[:_MOST_NAMES]) + more + after)
        totals: Counter[str] = Counter()
        for what, count, _ in self._counts:
            totals[what] += count
        for what, total in totals.items():
            first = next(place for kind, _, place in self._counts if kind == what)
            notice(f"Skipped {total:,} {what}{'s' * (total > 1)}; the first is {first}.")
        for messages, kind in (self._remarks, "notices about single files"), (self._skipped, "skipped files"):
            for message in sorted(messages)[:_MOST_REMARKS]:
                notice(message)
            if len(messages) > _MOST_REMARKS:
                notice(f"There are {len(messages) - _MOST_REMARKS:,} more {kind}.")
