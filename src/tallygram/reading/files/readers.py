"""Choosing a file's reader and running it. Whatever goes wrong in a reader is told in one sentence."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from itertools import chain, islice
from typing import Any

from tallygram.core.errors import InputError, TallygramError, first_line
from tallygram.core.options import spell
from tallygram.reading.files.archives import DAMAGE
from tallygram.reading.files.catalogue import HEAD_BYTES, StartTests, formats, start_tests
from tallygram.reading.files.kinds import format_by_name, format_of, split_name
from tallygram.reading.files.protocol import Document, InputFile, Parsed, many_documents, one_document

_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 1 << 21, 1 << 14
# A treebank spends some fifty bytes on each word.
_MOST_TAGGED_BYTES = 8 << 30


def recognise(name: str, head: bytes, declined: tuple[str, ...]) -> str:
    """The format of a file that starts with ``head``. Content counts for more than the name."""
    named = format_by_name(name)
    format = formats().get(named)
    # A drawing in SVG starts as any XML does, and so may a format that is known only by its suffix.
    if format and (format.start is None or split_name(name)[1] == "svg") and named not in declined:
        return named
    utf8 = head.decode("utf-16", "ignore").encode() if head.startswith((b"\xff\xfe", b"\xfe\xff")) else head
    start = utf8.decode(errors="surrogateescape").removeprefix("\ufeff")
    if "\r" in start:
        start = start.replace("\r", "" if "\n" in start else "\n")
    found = _by_start(name, start, start_tests(named, declined, misnamed=format is not None)) or format_of(name, head)
    return "txt" if found in declined else found


def _by_start(name: str, start: str, tests: StartTests) -> str | None:
    for kind, test in tests:
        try:
            if found := test(start):
                return kind or str(found.lastgroup)
        except Exception as error:
            raise _failure(kind, name, error) from error
    return None


def read_as(kind: str, file: InputFile) -> Iterator[Parsed]:
    """The batches of a file in the format ``kind``: at least one, unless the reader declines the file."""
    for parsed in _run(kind, file):
        inner, options = None, file.options
        # The text of a Word document, say, may itself be in a format, such as a transcript.
        if not (parsed.numbered or parsed.annotation or options.input_format):
            inner = _by_start(file.name, parsed.texts[0][:HEAD_BYTES], start_tests(kind))
        if inner is not None:
            stream: Any = io.BufferedReader(io.BytesIO(parsed.texts[0].encode()))
            text = InputFile(file.name, stream, replace(options, encoding="utf-8"))
            batches = _run(inner, text)
            first = next(batches, parsed._replace(notices=()))
            yield first._replace(notices=parsed.notices + first.notices)
            yield from batches
        else:
            yield parsed


def _run(kind: str, file: InputFile) -> Iterator[Parsed]:
    format = formats()[kind]
    if format.is_tagged:
        file.most_bytes = _MOST_TAGGED_BYTES
    try:
        read = format.read
        if isinstance(read, str):
            module, _, function = read.partition(":")
            read = getattr(import_module(module, "tallygram.reading"), function)
        if isinstance(found := read(file), Parsed):
            # The file's bytes need not stay in memory while its documents are counted.
            vars(file).pop("data", None)
            yield found
        elif found is not None:
            yield from _in_batches(iter(found))
    except (TallygramError, MemoryError, *DAMAGE):
        raise
    except Exception as error:
        raise _failure(kind, file.name, error) from error


def _in_batches(documents: Iterator[Document]) -> Iterator[Parsed]:
    """A lone document is named as its file is; several are numbered like a table's rows."""
    first = list(islice(documents, 2))
    texts: list[str] = []
    fields: list[Mapping[str, object]] = []
    size = 0
    for text, own in chain(first, documents):
        if not isinstance(text, str):
            raise TypeError(f"it gave {type(text).__name__} for a text")
        if size >= _BATCH_CHARACTERS or len(texts) >= _BATCH_DOCUMENTS:
            yield many_documents(texts, fields)
            texts, fields, size = [], [], 0
        texts.append(text)
        fields.append(own)
        size += len(text)
    yield one_document(*first[0]) if len(first) == 1 else many_documents(texts, fields)


def _failure(kind: str, name: str, error: Exception) -> InputError:
    return InputError(
        f"The reader {kind!r} failed on {name} ({type(error).__name__}: {first_line(error)}); "
        f"tell its author, or give another {spell('input_format')}."
    )
