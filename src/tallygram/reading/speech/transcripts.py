"""Interviews and meetings as they are typed or exported, in plain text or inside a document."""

import re

from tallygram.core.errors import InputError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.reading.files.kinds import format_by_name
from tallygram.reading.files.protocol import InputFile, Parsed
from tallygram.reading.files.turn_labels import TIME, texts_after, turn_labels
from tallygram.reading.speech.turns import Turn, as_documents

# Times on their own line, in square brackets or as f4 writes them, and the last lines of Otter and Teams.
_NOT_SAID = re.compile(
    rf"^[ \t]*{TIME}[ \t]*$|(?=\[){TIME}(?<=\])|\(\d\d:\d\d:\d\d\)|#\d\d:\d\d:\d\d-\d#"
    r"|^(?:Transcribed by https://otter\.ai|.{1,60} stopped transcription)\s*\Z",
    re.MULTILINE,
)
# Before the first turn: all that Teams and Otter write there, or a title in Markdown.
_TITLE = re.compile(r"\A(?:(?s:.{0,400}(?: started transcription|SUMMARY KEYWORDS).{0,600})\Z|\s*# .*)")


def read_transcript(file: InputFile) -> Parsed | None:
    is_sure = file.options.input_format == "transcript"
    if file.options.cuts_files and not is_sure:
        return None
    text = "\n" + file.text().replace("\xa0", " ") + "\n"
    if not (labels := turn_labels(text, is_sure=is_sure)):
        if is_sure:
            raise InputError(f"No line of {file.name} names a speaker; start each turn as in 'Ann: Hello'.")
        return None
    said = map(_said, texts_after(labels, text))
    turns = [Turn(label["name"], words) for label, words in zip(labels, said, strict=True)]
    if preface := _said(_TITLE.sub("", text[: labels[0].start()])):
        turns.insert(0, Turn(None, preface))
    if not is_sure:
        as_it_is = spell("input_format", format_by_name(file.name))
        notice(f"Read as a transcript, in turns with a speaker ({as_it_is} reads it whole): {file.name}.")
    return as_documents(turns)


def _said(text: str) -> str:
    return _NOT_SAID.sub("", text).strip()
