"""SubRip and WebVTT subtitles: what is said, without times, numbers and styles."""

import html
import re
from itertools import pairwise

import pysubs2

from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document
from tallygram.reading.formats.line_ends import close_up_unspaced
from tallygram.reading.speech.turns import Turn, as_documents

_CUE = re.compile(r"^.*-->.*(?:\n.+)*", re.MULTILINE)
_WORD_TIME = re.compile(r"<[\d:.]+>")
_STYLE = re.compile(r"< */? *[a-zA-Z][^<>\n]*>|\{[^{}\n]*\}")
_VOICE = re.compile(r"<v(?:\.[\w.]+)? +([^<>\n]+)>")
# Zoom writes "Name: " where Teams has a voice tag. That is rewritten with this mark, which no name holds.
_VOICE_END = "\x03"
_SPEAKER = re.compile(rf"([^{_VOICE_END}]+){_VOICE_END} *|\[?([^\W\d][^:!?\]]{{0,60}})\]?:\s+(?=\S)")
# A silence this long ends a sentence, which is all that captions without punctuation have to go by.
_PAUSE_MS = 2000
_JUDGED_CUES = 500


def read_srt(file: InputFile) -> Parsed:
    source = file.text()
    if source.strip() and "-->" not in source:
        raise damaged(file.name, "a subtitle file", "it has no cue times")
    return _spoken(source, "srt", has_timed_words=False)


def read_vtt(file: InputFile) -> Parsed:
    source = file.text()
    # The library would take notes, styles, cues' names and the times of single words for speech.
    cues, timed_words = _WORD_TIME.subn("", "\n\n".join(_CUE.findall(source)))
    named, voices = _VOICE.subn(rf"\n\1{_VOICE_END}", cues)
    return _spoken(named if 2 * voices > cues.count("-->") else cues, "vtt", has_timed_words=timed_words > 0)


def _spoken(source: str, format: str, *, has_timed_words: bool) -> Parsed:
    """One document; or one for each turn, if most cues start with their speaker's name."""
    # The library would go over each cue ten times to rewrite the styles that we drop.
    plain = _STYLE.sub("", source).replace("\\h", " ")
    cues = pysubs2.SSAFile.from_string(plain, format, keep_html_tags=True).events
    filled = [lines for cue in cues[:_JUDGED_CUES] if (lines := _lines(cue.text))]
    is_rolling = has_timed_words or _is_rolling(filled)
    has_voices = _VOICE_END in plain
    is_meeting = has_voices or 2 * sum(bool(_SPEAKER.match(lines[0])) for lines in filled) > max(len(filled), 2)
    turns: list[tuple[str | None, list[str]]] = [(None, [])]
    end, last = 0, ""
    for cue in cues:
        is_new = cue.start - end >= _PAUSE_MS
        for place, line in enumerate(_lines(cue.text)):
            if is_meeting and (named := _SPEAKER.match(line)) and (named[1] if has_voices else place == 0):
                line, speaker = line[named.end() :], " ".join(html.unescape(named[1] or named[2]).split())
                if speaker != turns[-1][0]:
                    turns.append((speaker, []))
            if line and not (is_rolling and line == last):
                is_break = line[0] in "-–—" or (is_new and not (line[0].islower() and last.endswith(",")))
                turns[-1][1].extend(("\n\n" if is_break else " ", line))
            is_new, last = False, line
        end = cue.end
    if not is_meeting:
        return one_document(_joined(turns[0][1]), {})
    return as_documents([Turn(speaker, _joined(pieces)) for speaker, pieces in turns if pieces])


def _lines(cue: str) -> list[str]:
    return list(filter(None, map(str.strip, cue.split("\\N"))))


def _is_rolling(cues: list[list[str]]) -> bool:
    """Whether each cue shows the line before it again and then adds one, as video sites make them."""
    longer = [(before, lines) for before, lines in pairwise(cues) if len(lines) > 1]
    return 2 * sum(before[-1] == lines[0] != lines[-1] for before, lines in longer) > max(len(longer), 2)


def _joined(pieces: list[str]) -> str:
    return close_up_unspaced(html.unescape("".join(pieces))).strip()
