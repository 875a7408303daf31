"""How a result was made: the record that its files carry, and the same as a paragraph for a paper.

Every command imports this file, so the rest is imported only when a record is made.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallygram._version import __version__
from tallygram.core.errors import TallygramError
from tallygram.core.options import Parameter, Takes

if TYPE_CHECKING:
    import polars as pl

    from tallygram.export.fingerprints import Input
    from tallygram.tokens.rules.settings import TokenSettings

Settings = Mapping[str, Any]
Method = str | Callable[[Settings], str]
"""Whole sentences that name an analysis's formulas and their sources. They may depend on its settings."""
WITHHELD = "WITHHELD"
# In place of a file, an option may take a language's code or "none".
_CODE = re.compile(r"none|(?:[a-z]{2}|fil)(?:[-_][A-Z]\w{1,3})?")
# A URL's user and password, and its query, which wget keeps in a file's name.
_URL_SECRET = re.compile(r"""(?<=://)(?:[^\s/]*:\S*|[^\s/]+)(?=@)|(?<=[^\s(][?#])[\w.%-]+=[^\s'"]*""")
_current: ContextVar[Provenance | None] = ContextVar("provenance", default=None)


class Provenance:
    def __init__(
        self,
        declared: Sequence[Parameter],
        values: Settings,
        spell: Callable[[Settings], str | None],
        method: Method | None = None,
        token_settings: TokenSettings | None = None,
    ) -> None:
        """``values`` are by name, and ``spell`` makes a command of them. Only a declared analysis has a ``method``.

        ``token_settings`` are those of a source that is tokens already.
        """
        self._declared, self._values = {one.name: one for one in declared}, values
        self._spell, self._method, self._token_settings = spell, method, token_settings
        self.read_at = time.time_ns()
        self._listings: dict[tuple[str, ...], Any] = {}
        self.inputs: dict[str, Input] = {}
        """The files that options name. Those that are not set here are looked for when the record is made."""

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Files that are written inside the block carry this record."""
        from tallygram.reading.files.paths import listings

        mine, listed = _current.set(self), listings.set(self._listings)
        try:
            yield
        finally:
            _current.reset(mine)
            listings.reset(listed)

    def attach(self, table: pl.DataFrame) -> pl.DataFrame:
        """Keep the record with a result, but not the arguments, which may be large or may change."""
        self._given, self._values = self._given, {}
        vars(table)["_provenance"] = self, table.clone()
        return table

    @cached_property
    def _given(self) -> dict[str, Any]:
        return {name: _plain(self._shown(name, one)) for name, one in self._values.items() if name in self._declared}

    @cached_property
    def record(self) -> dict[str, Any]:
        """Fingerprints read the input again, so this is left until a file or the paragraph needs it."""
        given = self._given
        # A short stop list, such as one name, could be guessed from its fingerprint.
        named = {name: one for name, one in self.inputs.items() if one.files and name != "stopwords"}
        fingerprints = {name: one.fingerprint() for name, one in named.items()}
        settings = given | {name: self._shown(name, value) for name, value in self._defaults(fingerprints).items()}
        return {
            "version": __version__,
            "command": _plain(self._spell(given)),
            "method": self._method(settings) if callable(self._method) else self._method,
            "fingerprints": fingerprints,
            "settings": settings,
        }

    def _defaults(self, fingerprints: Mapping[str, str | None]) -> dict[str, Any]:
        """The reading and token options that nobody gave. Models have their own, and so have indexes and tokens."""
        from tallygram.core.container import is_container
        from tallygram.reading.options import ReadOptions
        from tallygram.sources.opening import source_settings
        from tallygram.tokens.rules.settings import TokenSettings

        held: list[Any] = [self._token_settings] if self._token_settings else []
        name = "source" if "source" in self.inputs else "inputs"
        if self._method is not None and fingerprints.get(name):
            paths = [file.path for file in self.inputs[name].files]
            is_index = is_container(paths[0])
            held = held or [source_settings(list(map(Path, paths))) if is_index else TokenSettings()]
            held += [] if is_index else [ReadOptions()]
        names = [name for name in self._declared if name not in self._given]
        return {name: getattr(one, name) for one in held for name in names if hasattr(one, name)}

    def _shown(self, name: str, value: Any) -> Any:
        """A setting as JSON holds it, with nothing private."""
        from tallygram.export.fingerprints import last_name
        from tallygram.tokens.rules.given_values import built_in_list

        parameter = self._declared[name]
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, tuple | list) and not value:
            return None
        # What was taken out of the text may be just what readers should not see, such as names.
        if name in {"remove", "stopwords"}:
            return (name == "stopwords" and built_in_list(value)) or WITHHELD
        if parameter.option.takes is Takes.OUTPUT or name == "tagger":
            return last_name(value) if isinstance(value, str | os.PathLike) else WITHHELD
        if parameter.option.takes not in {Takes.INPUT, Takes.FILE}:
            return _plain(parameter.check(value) if parameter.choices else value)
        if found := self.inputs.get(name) or self._input(value):
            self.inputs[name] = found
            return found.names[0] if len(found.names) == 1 else found.names
        return value if isinstance(value, str) and _CODE.fullmatch(value) else WITHHELD

    def _input(self, value: Any) -> Input | None:
        """``None`` for text or a table that is given as it is, and not by a path."""
        from tallygram.export.fingerprints import Input
        from tallygram.reading.files.paths import find_files

        items = value if isinstance(value, list | tuple) else [value]
        is_named = isinstance(value, str) and ((value,) in self._listings or os.path.lexists(os.path.expanduser(value)))  # noqa: PTH111
        if not is_named and not all(isinstance(item, os.PathLike) for item in items):
            return None
        paths = tuple(map(os.fspath, items))
        with suppress(TallygramError):
            return Input(paths, self._listings.get(paths) or find_files(paths, []), self.read_at)
        return Input(paths, [], self.read_at)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | range):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    return value if isinstance(value, int | float | None) else _URL_SECRET.sub(WITHHELD, str(value))


def current_record(table: object = None) -> dict[str, Any]:
    """The record for a file that is being written. A table that has been changed since it was made has lost its own."""
    provenance, as_made = getattr(table, "__dict__", {}).get("_provenance", (None, None))
    if provenance is None or not as_made.equals(table):
        provenance = _current.get()
    return provenance.record if provenance else {"version": __version__}


def paragraph(record: Mapping[str, Any]) -> str:
    sentences = [f"The analysis was made with Tallygram {record['version']}.", record["method"]]
    for name, fingerprint in record["fingerprints"].items():
        names = record["settings"][name]
        subject = f"The input ({names if isinstance(names, str) else ', '.join(names)})"
        unknown = f"{subject} has no fingerprint, since it came through a pipe or has changed."
        sentences.append(f"{subject} had the fingerprint {fingerprint}." if fingerprint else unknown)
    sentences.append(f"The command was `{record['command']}`, with all other settings at their defaults.")
    if WITHHELD in record["command"]:
        sentences.append(f"{WITHHELD} stands for a pattern, a list or part of an address that is kept private.")
    return " ".join(filter(None, sentences))
