"""Reading the files that the app holds: uploaded ones, with more added, or the same in another way."""

import filecmp
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tallygram.core.errors import InputError, LimitError, TallygramError, asking, check_choice, listing
from tallygram.langid.names import language_name
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.files.kinds import TABLES, format_by_name
from tallygram.reading.files.paths import File, is_hidden
from tallygram.reading.options import ReadOptions
from tallygram.reading.source_kinds import corpus_of_files
from tallygram.reading.tagged.pipelines import installed_pipelines
from tallygram.sources.opening import tokenize
from tallygram.tokens.rules.options import TokenOptions
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.opening.origin import Origin
from tallygram.web.opening.preview import LABELS, NO_SHEET, SAME_NAME, WITHOUT_FILES, chosen_options, language_tagged_by
from tallygram.web.opening.uploads import below_their_folder, numbered_name
from tallygram.web.serving import limits
from tallygram.web.serving.activity import listening


def with_options(origin: Origin, form: Mapping[str, str], *, keeps_others: bool = False) -> Origin:
    """Set the options that the Open page has. Those that the form leaves out become automatic, unless it keeps them.

    A metadata sheet must be one of the open files.
    """
    chosen, before = chosen_options(form), {**origin.reading, **origin.tokenizing}
    if "meta" in chosen and chosen["meta"] != str(before.get("meta")):
        check_choice("metadata sheet", chosen["meta"], [NO_SHEET, *(file.name for file in origin.files)])
    if "tagger" in chosen and chosen["tagger"] != before.get("tagger"):
        # A tagger may be a folder, and no request may name a path.
        check_choice("installed tagger", chosen["tagger"], installed_pipelines())
    shown = () if keeps_others else LABELS if origin.files else WITHOUT_FILES
    options = {name: value for name, value in before.items() if name not in shown} | chosen
    tokenizing = {name: options.pop(name) for name in TokenOptions.__annotations__ if name in options}
    return replace(origin, reading=options, tokenizing=tokenizing)


def _by_whole_names(origin: Origin) -> dict[str, File]:
    """The files with the name of their folder in front, which tells 2023/january.txt from 2024/january.txt."""
    is_named_folder = len(origin.inputs) == 1 and not origin.files[0].listed
    folder = origin.folder or (origin.title if is_named_folder and Path(origin.inputs[0]).is_dir() else "")
    return {posixpath.join(folder, file.name): file for file in origin.files}


def joined(origin: Origin, more: Origin, same_name: str | None) -> Origin:
    """No file is lost unless ``same_name``, the answer to a question, says to replace it. A mere copy is not added."""
    if not origin.files or origin.is_index or more.is_index:
        raise InputError("Files cannot be added to an index or a pipe, nor an index to files; open them on their own.")
    files, added = _by_whole_names(origin), _by_whole_names(more)
    changed = {name for name in added if name in files and not filecmp.cmp(files[name].path, added[name].path, False)}
    if changed and same_name not in SAME_NAME:
        message = f"The open text has a different {listing(sorted(changed))}; keep both, or replace the open one."
        raise asking(message, same_name=list(SAME_NAME))
    files |= {name: file for name, file in added.items() if name not in files}
    for name in sorted(changed):
        files[name if same_name == "replace" else numbered_name(name, files)] = added[name]
    folder, named = below_their_folder([file._replace(name=name) for name, file in files.items()])
    # The open files keep their places, though perhaps not their names.
    renamed = {old.name: new.name for old, new in zip(origin.files, named, strict=False)}
    sheet = {"meta": renamed[meta]} if (meta := str(origin.reading.get("meta"))) in renamed else {}
    inputs = list(dict.fromkeys([*origin.inputs, *more.inputs]))
    return replace(origin, inputs=inputs, reading={**origin.reading, **sheet}, files=named, folder=folder)


def read(origin: Origin, *, is_limited: bool, again: OpenCorpus | None = None) -> OpenCorpus:
    """Text that came from a pipe or an index has no files to read; it is then taken from the open corpus, ``again``."""
    with listening() as notices:
        try:
            corpus = _read(origin, is_limited) if origin.files or again is None else _retokenized(again, origin)
        except TallygramError as error:
            # With no table among the files, the tables are in an archive.
            is_one_table = sum(format_by_name(file.name) in TABLES for file in origin.files) == 1
            if "text" in origin.reading and "text" in getattr(error, "choices", ()) and not is_one_table:
                # To ask for this table's column would only have the next table ask again.
                cause = _by_names(str(error).partition("; choose ")[0], origin)
                raise InputError(f"{cause}; give the text the same heading in each table, or open one.") from error
            error.args = (_by_names(" ".join([str(error), *notices]), origin),)
            raise
    tagger, language = origin.reading.get("tagger"), corpus.language
    if tagger in installed_pipelines() and language and language.partition("-")[0] != language_tagged_by(tagger):
        notices.append(f"{tagger} is not made for {language_name(language)}, so these words and tags will be wrong.")
    corpus.notices = [_by_names(message, origin) for message in notices]
    return corpus


def _retokenized(corpus: OpenCorpus, origin: Origin) -> OpenCorpus:
    reading = {name: value for name, value in origin.reading.items() if name in WITHOUT_FILES}
    made = OpenCorpus(tokenize(corpus.as_opened, **reading), origin)
    made.as_opened = corpus.as_opened
    return made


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
