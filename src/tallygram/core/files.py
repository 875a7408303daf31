"""Paths, telling our own files from others, and writing a file so that a failed run leaves the earlier one whole."""

import bz2
import gzip
import lzma
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

from tallygram.core.errors import OptionError, StorageError, first_line

PathLike = str | os.PathLike[str]
# Every index and model has this after its first eight bytes, which give the length of its JSON header.
OPENING = b'{"__metadata__":{"tallygram":"'
# The names of the files that we keep for ourselves beside an output start with this.
OWN_PREFIX = ".tallygram-"


def check_not_folder(path: PathLike) -> None:
    """Refuse a folder as the name of a file to write. Ask before making a `Path`, which drops a last slash."""
    name = os.fspath(path)
    if os.path.basename(name) in {"", ".", ".."} or Path(name).expanduser().is_dir():  # noqa: PTH119
        raise OptionError(f"Cannot write {name or 'to an empty name'}: it names a folder; add the name of a file.")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the name ``path`` only once the block has ended well."""
    check_not_folder(path)
    given = Path(path).expanduser()
    try:
        if given.exists() and not given.is_file():
            # A device or a pipe cannot be replaced.
            with given.open("wb") as file:
                yield file
            return
        target = given.resolve()
        temporary = target.with_name(f"{OWN_PREFIX}{secrets.token_hex(6)}.tmp")
        try:
            with temporary.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield file
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {given}: {first_line(error)}; free or choose another place.") from error


def input_paths(inputs: Iterable[str]) -> list[Path]:
    if "" in inputs:
        raise OptionError("An input's name is empty; give a file, a folder or -.")
    return list(map(Path, inputs))


COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_BINARY_FORMATS = "bin ftz kv npy npz pkl pickle joblib pt safetensors onnx h5 parquet arrow feather rds"
# Extensions that promise a format which our exported text files are not, each with its name for a message.
_OTHER_TOOLS = {
    **dict.fromkeys(("binary", "klm", "trie", "probing"), "KenLM's binary format"),
    **dict.fromkeys(("zip", "7z", "rar", "tar", "tgz"), "an archive"),
    **dict.fromkeys(("lz4", "br", "lzma"), "a compression that we do not write"),
    **dict.fromkeys(("doc", "docx", "odt", "pdf", "rtf", "epub"), "a document"),
    **dict.fromkeys(("xls", "xlsx", "ods"), "a workbook"),
    **dict.fromkeys(_BINARY_FORMATS.split(), "another program's binary format"),
}
# The same for indexes and models. They may end in .bin, which is no one tool's, and are laid out as safetensors are.
_NOT_SAVED = {
    **{extension: what for extension, what in _OTHER_TOOLS.items() if extension not in {"bin", "safetensors"}},
    **dict.fromkeys(("csv", "tsv", "json", "jsonl"), "a table"),
    "vec": "exported word vectors",
}


def extension_of(path: PathLike) -> str:
    """The extension that names the format, in lower case: "csv" for "a.CSV.gz"."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix.removeprefix(".")


def check_export_name(path: PathLike, extension: str) -> None:
    """Refuse a name that promises another tool's format, for a file whose usual extension is ``extension``."""
    check_not_folder(path)
    if (given := extension_of(path)) != extension and given in _OTHER_TOOLS:
        raise OptionError(
            f"The name {path} stands for {_OTHER_TOOLS[given]}, which this file would not be; "
            f"end it in .{extension} or .{extension}.gz."
        )


def check_saved_name(path: PathLike) -> None:
    """Refuse a name that promises another format for an index or a model. They are mapped, so never compressed."""
    check_not_folder(path)
    if (suffix := Path(path).suffix.lower()) in (*COMPRESSIONS, ".zip"):
        raise OptionError(f"The name {path} stands for a compressed file, which ours are not; leave out {suffix}.")
    if other := _NOT_SAVED.get(suffix.removeprefix(".")):
        raise OptionError(f"The name {path} stands for {other}, which this file would not be; leave out {suffix}.")


@contextmanager
def exporting(path: PathLike, extension: str) -> Iterator[BinaryIO]:
    """`replacing` for a file that other programs read: a name in .gz, .bz2, .xz or .zst compresses it."""
    check_export_name(path, extension)
    with replacing(path) as file, _compressing(file, Path(path).suffix.lower()) as stream:
        yield cast(BinaryIO, stream)


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[object]:
    if suffix == ".gz":
        # With no name or time inside, the same data gives the same file.
        return gzip.GzipFile("", "wb", 5, file, mtime=0)
    if suffix == ".bz2":
        return bz2.BZ2File(file, "wb")
    if suffix == ".zst":
        from tallygram.core import zstandard

        return zstandard.writer(file)
    return lzma.LZMAFile(file, "wb", preset=2) if suffix == ".xz" else nullcontext(file)


def starts_container(head: bytes) -> bool:
    """Whether a file that begins with these bytes is one of ours."""
    return head[8:].startswith(OPENING)
