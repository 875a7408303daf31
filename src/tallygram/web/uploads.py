"""Receiving files and opening them. A file's name is only ever a label: on disk, each is a number."""

import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field
from python_multipart.multipart import File as Part
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from tallygram.core.container import is_container
from tallygram.core.errors import InputError, LimitError, StorageError, TallygramError, first_line
from tallygram.reading.corpus import Corpus, corpus_of_files
from tallygram.reading.documents import Documents
from tallygram.reading.files.paths import File, is_hidden, natural_order
from tallygram.reading.metadata.fields import free_name
from tallygram.reading.options import ReadOptions
from tallygram.sources.opening import tokenize
from tallygram.tokens.tokens import Tokens
from tallygram.web import limits
from tallygram.web.origin import MANY_FILES, Origin

_READING_OPTIONS = ("text", "docs", "line_breaks", "encoding")
_TOKEN_OPTIONS = ("language",)
_MOST_NAMES_IN_COMMAND = 30
_WRITE_BYTES = 1 << 22


class Upload:
    """The files and options of one form, in a private folder that lasts until `discard`."""

    def __init__(self) -> None:
        # Where a mapped index cannot be deleted, the system clears it away later.
        self._folder = tempfile.TemporaryDirectory(prefix="tallygram-", ignore_cleanup_errors=True)
        self._paths: dict[str, Path] = {}
        self._options: dict[str, str] = {}
        self._is_whole = False

    def discard(self) -> None:
        self._folder.cleanup()

    async def receive(self, request: Request) -> None:
        try:
            headers = {"Content-Type": request.headers.get("content-type", "").encode("latin-1")}
            parser = create_form_parser(headers, self._take_field, self._take_file)
            parser.on_end = self._end
            pending = bytearray()
            async for chunk in request.stream():
                pending += chunk
                if len(pending) >= _WRITE_BYTES or not chunk:
                    await run_in_threadpool(parser.write, bytes(pending))
                    pending.clear()
            parser.finalize()
        except OSError as error:
            raise StorageError(f"Cannot keep the upload: {first_line(error)}; free some disk space.") from error
        except (FormParserError, ValueError) as error:
            raise InputError(f"The upload is not a form with files ({first_line(error)}); send it again.") from error
        if not self._paths:
            raise InputError("No file came with the upload; choose at least one.")
        if not self._is_whole:
            raise InputError("The upload was cut short; send it again.")

    def _end(self) -> None:
        self._is_whole = True

    def _take_field(self, field: Field) -> None:
        name = (field.field_name or b"").decode(errors="replace")
        if name in _READING_OPTIONS + _TOKEN_OPTIONS and (value := (field.value or b"").strip()):
            self._options[name] = value.decode(errors="replace")

    def _take_file(self, part: Part) -> None:
        with part.file_object as content:
            parts = PurePosixPath((part.file_name or b"").decode(errors="replace")).parts
            if not (name := "/".join(piece for piece in parts if piece.strip("/."))):
                return
            if len(self._paths) == limits.UPLOAD_FILES:
                raise LimitError(f"An upload holds at most {limits.UPLOAD_FILES:,} files; put them in a zip file.")
            # The mark goes before the extension, which tells the format.
            stem, extension = posixpath.splitext(name)
            if name in self._paths:
                name = free_name(f"{stem} ({len(self._paths) + 1}){extension}", self._paths)
            self._paths[name] = path = Path(self._folder.name, str(len(self._paths)))
            content.seek(0)
            with path.open("xb") as file:
                shutil.copyfileobj(content, file)

    @property
    def origin(self) -> Origin:
        names = sorted(self._paths, key=natural_order)
        if len(names) > 1 and (folder := self._shared_folder()):
            names = [folder]
        return Origin(
            names if len(names) <= _MOST_NAMES_IN_COMMAND else [MANY_FILES], *self._chosen(), is_index=self._is_index
        )

    @property
    def _is_index(self) -> bool:
        return len(self._paths) == 1 and is_container(*self._paths.values())

    def _chosen(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The reading options and the token options."""
        reading = {name: value for name, value in self._options.items() if name in _READING_OPTIONS}
        return reading, {name: value for name, value in self._options.items() if name not in reading}

    def _shared_folder(self) -> str:
        return posixpath.commonpath([posixpath.dirname(name) for name in self._paths])

    def tokens(self) -> Tokens:
        reading, tokenizing = self._chosen()
        name, path = next(iter(self._paths.items()))
        if not self._is_index:
            options = ReadOptions(**reading)
            return tokenize(Corpus([partial(self._batches, options)], options), **tokenizing)
        if reading:
            raise InputError(f"{name} is an index, whose text has been read already; leave out the reading options.")
        try:
            return tokenize(path, **tokenizing)
        except TallygramError as error:
            raise type(error)(str(error).replace(str(path), name)) from error

    def _batches(self, options: ReadOptions, *_: object) -> Iterator[Documents]:
        """As in a folder, what is hidden or not text is skipped, unless it is all there is."""
        shared, alone = self._shared_folder(), len(self._paths) == 1
        files, hidden = [], []
        for name in sorted(self._paths, key=natural_order):
            path, short = self._paths[name], name.removeprefix(shared + "/")
            if not alone and any(map(is_hidden, short.split("/"))):
                hidden.append(short)
            else:
                files.append(File(str(path), short, path.stat().st_size, alone))
        size = 0
        for batch in corpus_of_files(files, hidden, options).batches(parts=True):
            if (size := size + len(batch.texts.data)) > limits.UPLOAD_BYTES:
                raise LimitError(
                    f"The upload unpacks to more than {limits.UPLOAD_BYTES / 1e6:,.0f} MB; "
                    "name the files after tallygram serve."
                )
            yield batch
