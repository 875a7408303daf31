"""Plain text files as documents: many small ones at once, or a large one part by part."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools
from tallygram.core.notes import Notes
from tallygram.core.strings import Strings
from tallygram.metadata.cells import as_cells
from tallygram.reading.cleaning.front_matter import split_front_matter
from tallygram.reading.cleaning.gutenberg import clear_of_licence, starts_book
from tallygram.reading.cleaning.line_shape import is_wrapped
from tallygram.reading.cleaning.shaping import shape, unlicensed
from tallygram.reading.documents import BATCH_BYTES, Documents
from tallygram.reading.files.contents import Content
from tallygram.reading.files.kinds import split_name
from tallygram.reading.files.parts import after_blank_line
from tallygram.reading.options import ReadOptions
from tallygram.reading.records import Opening

# The lines of a larger file are judged by this much of its start.
JUDGED_BYTES = 1 << 22
# Finds in a user's pattern whatever lets it match a line break, or tell where the text starts or ends.
_SPANS_LINES = re.compile(r"\\[^dwSbB\W]|\[[:^]|\(\?[a-zA-Z]*[sx]|[$^\x00-\x0a]")


def fields_of(names: Sequence[str]) -> pl.DataFrame:
    """The fields that files have by their names."""
    fields = {"document": names, "source": [split_name(name)[0] for name in names]}
    folders = [name.rpartition("/")[0] or None for name in names]
    return pl.DataFrame(fields | ({"folder": folders} if any(folders) else {}))


def with_fields(own: pl.DataFrame, fields: Mapping[str, Sequence[object]]) -> pl.DataFrame:
    """Add the fields that files state, read as a table's cells are."""
    if not fields:
        return own
    given = pl.DataFrame(dict(fields), strict=False)
    names = [name for name in ("document", "source") if name in fields]
    return own.with_columns(*given.select(names), *as_cells(given.drop(names)))


def from_small_files(contents: Sequence[Content], options: ReadOptions, notes: Notes) -> Documents:
    names = [content.name for content in contents]
    split = (split_front_matter(content.name, content.data, options) for content in contents)
    bodies, stated = zip(*split, strict=True)
    fields = {key: [own.get(key) for own in stated] for key in dict.fromkeys(chain.from_iterable(stated))}
    texts = unlicensed(Strings.from_bytes(bodies), names, options, notes)
    return shape(texts, with_fields(fields_of(names), fields), replace(options, gutenberg=False))


@dataclass
class TextReader:
    """Reads a large text file in parts, which are cut only where a sentence ends anyway.

    It holds all that one part needs to know of those before, so a copy can go on in another process.
    """

    options: ReadOptions
    wrapped: Bools | None = None
    opening: Opening = field(default_factory=Opening)
    before: int = 0
    """How many lines or paragraphs have been read."""
    has_begun: bool = False
    stated: dict[str, list[str]] = field(default_factory=dict)
    """The fields in the file's front matter."""

    @property
    def _is_by_line(self) -> bool:
        return self.options.docs == "line" or self.options.labels

    def _settle(self, content: Content) -> Bools:
        """Decide once, from the file's start, whether it is wrapped and whether it is from Project Gutenberg."""
        if self.wrapped is None:
            start, options = Strings.from_bytes([content.data[:JUDGED_BYTES]]), self.options
            if options.gutenberg is None:
                self.options = replace(options, gutenberg=starts_book(content.data))
            if self.options.gutenberg:
                start = unlicensed(start, [content.name], self.options, Notes())
            self.wrapped = (
                is_wrapped(start) if options.line_breaks == "auto" else np.array([options.line_breaks == "wrap"])
            )
            _, stated = split_front_matter(content.name, content.data, options)
            self.stated = {key: [value] for key, value in stated.items()}
            self.opening = Opening.of(content.raw or b"", content.encoding)
        return self.wrapped

    def safe_cut(self, content: Content) -> int:
        """The last place where this block can be cut with no effect on the result, or 0 if there is none."""
        if self.wrapped is None and len(content.data) < JUDGED_BYTES:
            return 0
        wraps, options = self._settle(content)[0], self.options
        is_one = options.docs == "file" and not options.labels
        if is_one and options.remove is not None and _SPANS_LINES.search(options.remove):
            return 0
        any_line = not options.dehyphenate and (self._is_by_line or (is_one and not wraps))
        cut = len if any_line else after_blank_line
        return clear_of_licence(cut, content.data) if options.gutenberg else cut(content.data)

    def read(self, content: Content, notes: Notes) -> Iterator[Documents]:
        wrapped, before, continued = self._settle(content), self.before, self.has_begun
        body = content.data if continued else split_front_matter(content.name, content.data, self.options)[0]
        texts = unlicensed(Strings.from_bytes([body]), [content.name], self.options, notes)
        fields = with_fields(fields_of([content.name]), self.stated)
        part = shape(texts, fields, replace(self.options, gutenberg=False), wrapped, before)
        self.has_begun = True
        if not self._is_by_line and self.options.docs == "file":
            yield replace(part, continued=continued, unfinished=content.unfinished)
            return
        self.before += texts.data.tobytes().count(b"\n") if self.options.labels else len(part)
        # Dehyphenating moves words between lines, and then no document matches the file's own bytes.
        if content.raw is not None and len(part) and not self.options.dehyphenate:
            if self._is_by_line:
                firsts = part.frame["line"].to_numpy() - before - 1
                stops = firsts + 1
            else:
                is_filled = texts.to_series().str.split("\n").explode().str.contains(r"\S").to_numpy()
                firsts, stops = np.flatnonzero(np.diff(is_filled, prepend=False, append=False)).reshape(-1, 2).T
            format = "line" if self._is_by_line else "paragraph"
            part.records = self.opening.records(format, content.raw, content.encoding, firsts, stops)
        yield from map(part.part, part.texts.parts(BATCH_BYTES))

    def pass_over(self, content: Content, notes: Notes) -> None:
        """Count what is in a part that another process will `read`."""
        self._settle(content)
        if self.options.docs == "paragraph" or self.options.dehyphenate:
            list(self.read(content._replace(raw=None), notes))
            return
        if self.options.gutenberg:
            unlicensed(Strings.from_bytes([content.data]), [content.name], self.options, notes)
        self.has_begun, self.before = True, self.before + content.data.count(b"\n") * self._is_by_line
