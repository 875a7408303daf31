"""SubRip and WebVTT subtitles: what is said, without times, numbers and styles."""

import html
import re

import pysubs2

from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document
from tallygram.reading.formats.line_ends import close_up_unspaced

_CUE = re.compile(r"^.*-->.*(?:\n.+)*", re.MULTILINE)
_WORD_TIME = re.compile(r"<[\d:.]+>")
_STYLE = re.compile(r"< */? *[a-zA-Z][^<>\n]*>|\{[^{}\n]*\}")
_VOICE = re.compile(r"<v(?:\.[\w.]+)? +([^<>:!?,\n]{1,40})[^<>\n]*>")
_SPEAKER = re.compile(r"([^\W\d][^:!?,]{0,41}): +(?=\S)")
# A silence this long ends a sentence, which is all that captions without punctuation have to go by.
_PAUSE_MS = 2000


def read_srt(file: InputFile) -> Parsed:
    source = file.text()
    if source.strip() and "-->" not in source:
        raise damaged(file.name, "a subtitle file", "it has no cue times")
    return _spoken(source, "srt", rolling=False)


def read_vtt(file: InputFile) -> Parsed:
    source = file.text()
    # The library would take notes, styles, cues' names and the times of single words for speech.
    cues, timed_words = _WORD_TIME.subn("", "\n\n".join(_CUE.findall(source)))
    named, voices = _VOICE.subn(r"V\1: ", cues)
    return _spoken(named if voices == cues.count("-->") > 1 else cues, "vtt", rolling=timed_words > 0)


def _spoken(source: str, format: str, *, rolling: bool) -> Parsed:
    """In ``rolling`` captions, as video sites make them, each cue shows the line before it again."""
    # The library would go over each cue ten times to rewrite the styles that we drop.
    plain = _STYLE.sub("", source).replace("\\h", " ")
    cues = pysubs2.SSAFile.from_string(plain, format, keep_html_tags=True).events
    # Transcripts of meetings start each cue with its speaker's name.
    is_meeting = len(cues) > 1 and 5 * sum(": " in cue.text for cue in cues) >= 4 * len(cues)
    pieces: list[str] = []
    end, last, speaker = 0, "", ""
    for cue in cues:
        text, is_new = cue.text, cue.start - end >= _PAUSE_MS
        if is_meeting and (named := _SPEAKER.match(text)):
            text, is_new, speaker = text[named.end() :], is_new or named[1] != speaker, named[1]
        for line in filter(None, map(str.strip, text.split("\\N"))):
            if not (rolling and line == last):
                is_turn = line[0] in "-–—" or (is_new and not (line[0].islower() and last.endswith(",")))
                pieces += "\n\n" if is_turn else " ", line
            is_new, last = False, line
        end = cue.end
    parsed = one_document(close_up_unspaced(html.unescape("".join(pieces))).strip(), {})
    return parsed._replace(notices=("Left out the speakers' names in transcripts.",) if speaker else ())
