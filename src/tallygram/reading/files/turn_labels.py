"""Telling a transcript by the labels that open its turns. Every plain text is asked, so most are turned away early."""

import re
from collections import Counter
from itertools import groupby

Label = re.Match[str]
"""The opening of a turn, with the groups ``name`` and ``time``."""

_CLOCK = r"\d\d?:\d\d?(?::\d\d?)?(?:[.,]\d+)?"
TIME = rf"[\[(]?{_CLOCK}(?: *(?:-->|[-–]) *{_CLOCK})?[\])]?"
_BOLD = r"[*_]{0,2}"
_WORD = r"[\w.'’\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e-]{1,24}"
_NAME = rf"{_BOLD}\[?(?P<name>(?=[^\W\d_]){_WORD}?(?:,? {_WORD}?){{0,3}}?(?: \([^()\n\d]{{1,24}}\))?)\]?{_BOLD}"
_LINE_START = r"\n[ \t]*+(?:#+ )?"
_LINE_END = rf"{_BOLD}[ \t]*(?=\n)"
_COLON = rf"[ \xa0]?(?::{_BOLD}(?=\s)|：{_BOLD})"
# Each pattern starts at the line break before its label, which is much faster to search for than "^".
_NAME_THEN_TIME = rf"{_LINE_START}(?=[^\n]{{0,70}}\d:\d){_NAME}:?[ \t]+{_BOLD}(?P<time>{TIME}):?{_LINE_END}"
_TIME_THEN_NAME = rf"{_LINE_START}(?P<time>{TIME})\s+(?:[-|] )?{_NAME}(?<![.]){_LINE_END}"
_NAME_AND_COLON = (
    rf"{_LINE_START}(?=[^\n:：]{{0,70}}+[:：])(?:(?P<time>{TIME})[ \t]+(?:- )?)?{_NAME}(?: +{TIME}{_BOLD})?{_COLON}"
)
_HEADING = rf"{_LINE_START}(?=[^\n]{{1,50}}+\n)(?P<time>){_NAME}(?<![.]){_LINE_END}"

_ROLE = re.compile(
    r"(?i)interview(?:e[re]|erin|eur)|intervistat|entrevista(?:dor|do|da)|enquêt|respondent|befragte|participant"
    r"|unknown speaker|moderat|facilitator|researcher|(?:speaker|sprecher)[ _]?\d|интервьюер|респондент|访谈者|受访者"
)
# These open the lines of records, mail, logs and manuals.
_FIELDS = frozenset(
    """abstract address author category date debug description duration email error example from headline id info
    keywords location name note notes participants place source status summary tags text time title to topic type url
    warning""".split()
)
_PARTICLES = frozenset("al bin da de del der di du el la le van von".split())
_QUESTION = r"\w ?[?؟](?!\S)|？"
# On average. A longer "turn" is a chapter that happens to follow a label.
_LONGEST_TURN = 5000
_TOP_CHARACTERS, _MOST_COLONS = 1000, 24


def starts_transcript(start: str) -> bool:
    """A first answer may fill all of the start, so there two labels will do if one is a role such as "Interviewer"."""
    for shape in _likely_shapes(start):
        text = f"\n{start}\n"
        if (labels := _labels(shape, text)) and (_opens_interview(labels) or _is_talk(text, labels, shape)):
            return True
    return False


def turn_labels(text: str, *, is_sure: bool) -> list[Label]:
    """The labels of a text that starts and ends with a line break; none if it is no transcript, unless ``is_sure``."""
    found = []
    for shape in (_NAME_THEN_TIME, _NAME_AND_COLON, _TIME_THEN_NAME, _HEADING):
        labels = _labels(shape, text)
        if _is_talk(text, labels, shape) or (is_sure and labels):
            found.append(labels)
    return max(found, key=len, default=[])


def texts_after(labels: list[Label], text: str) -> list[str]:
    ends = [label.start() for label in labels[1:]] + [len(text)]
    return [text[label.end() : end].strip() for label, end in zip(labels, ends, strict=False)]


def _likely_shapes(start: str) -> list[str]:
    """Those worth searching for, by tests that take a small part of a search's time."""
    shapes = []
    if ":" in start or "：" in start:
        # Prose has colons too, but seldom the same few words between the start of a line and one of them.
        pieces = start.replace("：", ":").split(":", _MOST_COLONS)[:-1]
        short = [opening for piece in pieces if len(opening := piece[piece.rfind("\n") + 1 :]) < 60]
        names = [name for opening in short if (name := opening.strip("0123456789[]()*#- "))]
        if len(set(names)) < len(names) or (len(names) > 1 and any(map(_ROLE.match, names))):
            shapes += [_NAME_AND_COLON, _NAME_THEN_TIME]
        if {"0", "00", "[00"}.intersection(short):
            shapes += [_TIME_THEN_NAME]
    top = start[:_TOP_CHARACTERS]
    if ("#" in top and "\n#" in top) or ("*" in top and "*\n" in top) or "Interviewer" in top or "INTERVIEWER" in top:
        shapes += [_HEADING]
    return shapes


def _labels(shape: str, text: str) -> list[Label]:
    """Those of this shape that name someone."""
    found = list(re.finditer(shape, text))
    counts = Counter(label["name"] for label in found)
    # Any short line looks like a heading, so a speaker's must recur.
    names = {name for name, count in counts.items() if _is_name(name) and (count > 1 or shape != _HEADING)}
    if shape == _NAME_THEN_TIME:
        # Programs write a name as its owner typed it, which may be in small letters.
        names |= {name for name, count in counts.items() if count > 1}
    return [label for label in found if label["name"] in names]


def _is_name(name: str) -> bool:
    words = name.partition("(")[0].split()
    is_capitalised = not any(word[0].islower() for word in words if word not in _PARTICLES)
    return (is_capitalised or bool(_ROLE.match(name))) and name.casefold() not in _FIELDS


def _opens_interview(labels: list[Label]) -> bool:
    return len(labels) > 1 and any(_ROLE.match(label["name"]) for label in labels)


def _is_talk(text: str, labels: list[Label], shape: str) -> bool:
    """Whether turns fill the text, and are timed from zero, or else alternate and have roles or questions."""
    voices = [name for name, _ in groupby(label["name"] for label in labels)]
    distinct, turns = len(set(voices)), texts_after(labels, text)
    # A list of chapters or songs has names and times too, but nothing after them.
    if len(turns) < 2 or len(text) > _LONGEST_TURN * len(turns) or 3 * sum(map(bool, turns)) < 2 * len(turns):
        return False
    if re.match(r"\W?00?:0", labels[0]["time"] or "") and (distinct < len(labels) or _opens_interview(labels)):
        return True
    if len(voices) == distinct:
        return False
    if _opens_interview(labels):
        return True
    # Records give the same fields in the same order, and a novel puts speech in quotation marks.
    is_records = distinct > 2 and voices[distinct:] == voices[:-distinct]
    is_narrated = 2 * sum(turn.startswith(tuple('"“„«「‘—')) for turn in turns) > len(turns)
    # In a script without capitals, "she said" looks like a name, so there nearly every line must be a turn.
    lines_per_turn = 1.5 if voices[0].upper() == voices[0].lower() else 8
    is_dense = lines_per_turn * len(labels) >= sum(map(bool, text.split("\n")))
    questions = sum(bool(re.search(_QUESTION, turn)) for turn in turns)
    is_asking = questions * (10 if shape == _NAME_AND_COLON else 3) >= len(turns)
    return is_dense and is_asking and 3 * distinct <= 2 * len(voices) + 1 and not (is_records or is_narrated)
