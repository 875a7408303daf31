"""Reading the files that the app holds: uploaded ones, with more added, or the same in another way."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tallygram.core.errors import InputError, LimitError, TallygramError, check_choice
from tallygram.core.options import spelling
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.files.paths import is_hidden
from tallygram.reading.options import ReadOptions
from tallygram.reading.source_kinds import corpus_of_files
from tallygram.tokens.rules.options import TokenOptions
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.opening.origin import Origin
from tallygram.web.opening.preview import LABELS, NO_SHEET, by_label, chosen_options
from tallygram.web.serving import limits
from tallygram.web.serving.activity import listening


def with_options(origin: Origin, form: Mapping[str, str]) -> Origin:
    """Set the options that the Open page has, and keep the rest. A metadata sheet must be one of the open files."""
    chosen, before = chosen_options(form), {**origin.reading, **origin.tokenizing}
    if "meta" in chosen and chosen["meta"] != str(before.get("meta")):
        check_choice("metadata sheet", chosen["meta"], [NO_SHEET, *(file.name for file in origin.files)])
    shown = LABELS if origin.files else ["language"]
    options = {name: value for name, value in before.items() if name not in shown} | chosen
    tokenizing = {name: options.pop(name) for name in TokenOptions.__annotations__ if name in options}
    return replace(origin, reading=options, tokenizing=tokenizing)


def joined(origin: Origin, more: Origin) -> Origin:
    """A file with the name of an open one replaces it."""
    if not origin.files or origin.is_index or more.is_index:
        raise InputError("Files cannot be added to an index or a pipe, nor an index to files; open them on their own.")
    files = {file.name: file for file in [*origin.files, *more.files]}
    inputs = list(dict.fromkeys([*origin.inputs, *more.inputs]))
    return replace(origin, inputs=inputs, files=list(files.values()))


def read(origin: Origin, *, is_limited: bool, again: OpenCorpus | None = None) -> OpenCorpus:
    """Text that came from a pipe or an index has no files to read; it is then taken from the open corpus, ``again``."""
    with spelling(by_label(is_opening=True)), listening() as notices:
        try:
            corpus = _read(origin, is_limited) if origin.files or again is None else OpenCorpus(again.tokens, origin)
        except TallygramError as error:
            error.args = (_by_names(" ".join([str(error), *notices]), origin),)
            raise
    corpus.notices = [_by_names(message, origin) for message in notices]
    return corpus


def _by_names(message: str, origin: Origin) -> str:
    """A message with the uploads' own names in place of the temporary paths that they are kept under."""
    for file in reversed(origin.files):
        message = message.replace(file.path, file.name)
    return message


def _read(origin: Origin, is_limited: bool) -> OpenCorpus:
    if origin.is_index:
        if origin.reading:
            raise InputError(f"{origin.title} is an index, whose text has been read; leave the options automatic.")
        return OpenCorpus(Path(origin.files[0].path), replace(origin, files=()))
    reading: dict[str, Any] = dict(origin.reading)
    if "meta" in reading:
        reading["meta"] = next((file.path for file in origin.files if file.name == reading["meta"]), reading["meta"])
    # As in a folder, what is hidden is skipped, unless it is all there is.
    hidden = {file.name for file in origin.files if not file.listed and any(map(is_hidden, file.name.split("/")))}
    files = corpus_of_files(
        [file for file in origin.files if file.name not in hidden], sorted(hidden), ReadOptions(**reading)
    )

    def limited(*_: object) -> Iterator[Documents]:
        size = 0
        for batch in files.batches(parts=True):
            if (size := size + len(batch.texts.data)) > limits.UPLOAD_BYTES and is_limited:
                most = f"{limits.UPLOAD_BYTES / 1e6:,.0f} MB"
                raise LimitError(f"The upload unpacks to more than {most}; name the files after tallygram serve.")
            yield batch

    corpus = OpenCorpus(Corpus([limited], ReadOptions()), origin)
    corpus.decisions = files.decisions
    return corpus
