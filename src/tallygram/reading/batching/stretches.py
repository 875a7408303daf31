"""Cutting one large file into stretches that the workers of a cluster can read apart."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tallygram.core.notes import Notes
from tallygram.reading.batching.batches import noted, reader_for
from tallygram.reading.batching.plain_text import TextReader
from tallygram.reading.documents import Documents
from tallygram.reading.files.contents import Content, open_files
from tallygram.reading.files.decoding import Decoder, unreadable
from tallygram.reading.files.kinds import format_by_name
from tallygram.reading.files.parts import recut
from tallygram.reading.files.paths import File
from tallygram.reading.options import ReadOptions
from tallygram.reading.tables.reader import TableReader


@dataclass
class Stretch:
    """Some consecutive parts of one large file, and all that another process needs to read them."""

    path: str
    like: Content
    """The file's name, format and encoding."""
    reader: TextReader | TableReader
    bounds: list[int]
    is_last: bool

    def __call__(self, notes: Notes, records: bool) -> Iterator[Documents]:
        reader, decoder = copy(self.reader), Decoder(self.like.name, self.like.encoding, is_guess=True)
        for start, stop in pairwise(self.bounds):
            try:
                with Path(self.path).open("rb") as file:
                    file.seek(start)
                    raw = file.read(stop - start)
            except OSError as error:
                raise unreadable(self.like.name, error) from error
            unfinished = not self.is_last or stop < self.bounds[-1]
            part = self.like._replace(data=decoder.recode(raw), unfinished=unfinished, raw=raw if records else None)
            # These notes are dropped, since the process that cut the file has given the same ones.
            yield from reader.read(part, Notes())


def stretches_of(file: File, size: int, options: ReadOptions, notes: Notes, *, parts: bool) -> list[Stretch]:
    """Cut a file into stretches of about ``size`` bytes; none if it is packed, or cannot be read in parts."""
    with Path(file.path).open("rb") as opened:
        start = opened.read(64)
    is_cut = (options.input_format or format_by_name(file.name)) in {"txt", "csv", "tsv", "json", "jsonl"}
    contents = noted(open_files([file] if is_cut else [], options, keep_raw=True, wanted=lambda _: False), notes)
    first = next(contents, None)
    if first is None or not first.unfinished or not (first.raw or b"").startswith(start):
        return []
    if not parts and first.format == "txt" and options.docs == "file" and not options.labels:
        return []
    reader, at = reader_for(first, options), 0
    stretches: list[Stretch] = []
    for part in recut(first, contents, reader.safe_cut):
        if not stretches or at - stretches[-1].bounds[0] >= size:
            stretches.append(Stretch(file.path, part, copy(reader), [at], False))
        at += len(part.raw or b"")
        stretches[-1].bounds.append(at)
        stretches[-1].like = Content(part.name, part.format, b"", encoding=part.encoding)
        stretches[-1].is_last = not part.unfinished
        reader.pass_over(part, notes)
    return stretches
