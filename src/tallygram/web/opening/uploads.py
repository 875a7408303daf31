"""Receiving files. A file's name is only ever a label: on disk, each is a number."""

import posixpath
import re
import shutil
import tempfile
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path, PurePosixPath

from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field
from python_multipart.multipart import File as Part
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from tallygram.core.container import is_container
from tallygram.core.errors import InputError, LimitError, StorageError, first_line
from tallygram.reading.files.kinds import TABLES, format_by_name, split_name
from tallygram.reading.files.paths import File, natural_order
from tallygram.web.opening.origin import MANY_FILES, Origin
from tallygram.web.serving import limits
from tallygram.web.serving.messages import UPLOADS_PREFIX

# A lexicon with any other ending may be read as TOML, which can name other files of this computer to read.
LEXICON_ENDINGS = (".dic", ".dicx", ".csv", ".tsv", ".xlsx")
_MOST_OPTIONS, _LONGEST_OPTION = 50, 10_000
_MOST_NAMES_IN_COMMAND = 30
_WRITE_BYTES = 1 << 22


def numbered_name(name: str, taken: Collection[str]) -> str:
    """A repeated name gets a number, before the extensions, which must still tell the format."""
    if name not in taken:
        return name
    stem = split_name(name)[0]
    # Counting on from the number of names keeps many files of one name from each trying every number.
    numbered = (f"{stem} ({number}){name.removeprefix(stem)}" for number in count(len(taken) + 1))
    return next(new for new in numbered if new not in taken)


def below_their_folder(files: Sequence[File]) -> tuple[str, list[File]]:
    """The folder that holds all these files, and the files as they are named within it, as the command names them."""
    folder = posixpath.commonpath([posixpath.dirname(file.name) for file in files])
    return folder, [file._replace(name=file.name.removeprefix(folder + "/")) for file in files]


class Upload:
    """The files and options of one form, in a private folder that lasts until `discard`."""

    def __init__(self) -> None:
        # Windows cannot delete an index that is still mapped; it is then left among the temporary files.
        self._folder = tempfile.TemporaryDirectory(prefix=UPLOADS_PREFIX, ignore_cleanup_errors=True)
        self.paths: dict[str, Path] = {}
        self.options: dict[str, str] = {}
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
        if not self._is_whole:
            raise InputError("The upload was cut short; send it again.")

    def _end(self) -> None:
        self._is_whole = True

    def _take_field(self, field: Field) -> None:
        if field.value and len(self.options) < _MOST_OPTIONS:
            name, value = field.field_name or b"", field.value[:_LONGEST_OPTION]
            # Forms send every line break as CRLF.
            self.options[name[:100].decode(errors="replace")] = value.decode(errors="replace").replace("\r\n", "\n")

    def _take_file(self, part: Part) -> None:
        with part.file_object as content:
            parts = PurePosixPath((part.file_name or b"").decode(errors="replace")).parts
            if not (name := "/".join(piece for piece in parts if piece.strip("/."))):
                return
            if len(self.paths) == limits.UPLOAD_FILES:
                raise LimitError(f"An upload holds at most {limits.UPLOAD_FILES:,} files; put them in a zip file.")
            name = numbered_name(name, self.paths)
            path = Path(self._folder.name, str(len(self.paths)))
            if format_by_name(name) in TABLES or name.lower().endswith(LEXICON_ENDINGS):
                # A metadata sheet or a lexicon is opened by its path, which must then tell its name and format.
                path.mkdir()
                path /= re.sub(r"[^\w.() -]", "_", posixpath.basename(name))[-60:]
            self.paths[name] = path
            content.seek(0)
            with path.open("xb") as file:
                shutil.copyfileobj(content, file)

    @property
    def origin(self) -> Origin:
        if not self.paths:
            raise InputError("No file came with the upload; choose at least one.")
        names, is_alone = sorted(self.paths, key=natural_order), len(self.paths) == 1
        folder, files = below_their_folder(
            [File(str(self.paths[name]), name, self.paths[name].stat().st_size, is_alone) for name in names]
        )
        inputs = (
            [folder] if folder and not is_alone else names if len(names) <= _MOST_NAMES_IN_COMMAND else [MANY_FILES]
        )
        return Origin(inputs, files=files, is_index=is_alone and is_container(files[0].path), folder=folder)
