"""CHAT, the format of TalkBank and CHILDES: what each utterance says, without its codes and dependent tiers."""

import re

from tallygram.reading.files.protocol import InputFile, Parsed, damaged
from tallygram.reading.speech.turns import Turn, as_documents

_UTTERANCE = re.compile(r"^\*([^\s:]+):(.*(?:\n[ \t].*)*)", re.MULTILINE)
_ROLE = re.compile(r"^@ID:(?:[^|\n]*\|){2}([^|\n]*)\|(?:[^|\n]*\|){4}([^|\n]*)", re.MULTILINE)
_NOT_WORDS = re.compile(
    r"""\[[^\[\]]*\]                      # comments and codes
    | \x15[^\x15]*\x15                    # times in the recording
    | \([\d:]*\.+\d*\)                    # pauses
    | (?<![^\s<])(?:0|&(?!-))[^\s>]*      # omitted words, fragments and events, but not fillers such as &-um
    | \b(?:xxx|yyy|www)\b                 # what was not understood or not transcribed
    | (?<!\S)\+[^\s\w.?!]*(?:\.+(?=[.?]))?  # the marks of broken-off and linked utterances
    | [+_<>‡„]""",
    re.VERBOSE,
)
# The marks of special forms (doggie@c), unspoken sounds ((be)cause), lengthening, pitch and overlap.
_INSIDE_WORDS = re.compile(r"[@$][\w:$&+]+|&-|↫[^↫\s]*↫|[():^↑↓ˈˌ⌈⌉⌊⌋]")


def read_chat(file: InputFile) -> Parsed:
    source = file.text()
    turns = [Turn(speaker, _said(line)) for speaker, line in _UTTERANCE.findall(source)]
    if not turns and "@Begin" not in source:
        raise damaged(file.name, "a CHAT transcript", "it has no utterances")
    roles = dict(_ROLE.findall(source))
    return as_documents(turns, role=[roles.get(turn.speaker) or None for turn in turns])


def _said(line: str) -> str:
    return " ".join(_INSIDE_WORDS.sub("", _NOT_WORDS.sub(" ", line)).split())
