"""SubRip and WebVTT subtitles: what is said, without times, numbers and styles."""

import html
import re
from collections.abc import Iterator

import pysubs2

from tallygram.reading.files.decoding import to_utf8
from tallygram.reading.files.parsed import Parsed, damaged, one_document
from tallygram.reading.formats.line_ends import close_up_unspaced
from tallygram.reading.options import ReadOptions

_CUE = re.compile(r"^.*-->.*(?:\n.+)*", re.MULTILINE)
_WORD_TIME = re.compile(r"<[\d:.]+>")
_STYLE = re.compile(r"< */? *[a-zA-Z][^<>\n]*>|\{[^{}\n]*\}")
# A silence this long ends a sentence, which is all that captions without punctuation have to go by.
_PAUSE_MS = 2000


def read_srt(data: bytes, name: str, options: ReadOptions) -> Parsed:
    source = to_utf8(data, name, options.encoding).decode()
    if source.strip() and "-->" not in source:
        raise damaged(name, "a subtitle file", "it has no cue times")
    return _spoken(source, "srt", rolling=False)


def read_vtt(data: bytes, name: str, options: ReadOptions) -> Parsed:
    source = to_utf8(data, name, options.encoding).decode()
    # The library would take notes, styles, cues' names and the times of single words for speech.
    cues, timed_words = _WORD_TIME.subn("", "\n\n".join(_CUE.findall(source)))
    return _spoken(cues, "vtt", rolling=timed_words > 0)


def _spoken(source: str, format: str, *, rolling: bool) -> Parsed:
    """In ``rolling`` captions, as video sites make them, each cue shows the line before it again."""

    def pieces() -> Iterator[str]:
        end, last = 0, ""
        # The library would go over each cue ten times to rewrite the styles that we drop.
        for cue in pysubs2.SSAFile.from_string(_STYLE.sub("", source).replace("\\h", " "), format, keep_html_tags=True):
            is_new = cue.start - end >= _PAUSE_MS
            for line in filter(None, map(str.strip, cue.text.split("\\N"))):
                if not (rolling and line == last):
                    is_turn = line[0] in "-–—" or (is_new and not (line[0].islower() and last.endswith(",")))
                    yield "\n\n" if is_turn else " "
                    yield line
                is_new, last = False, line
            end = cue.end

    return one_document(close_up_unspaced(html.unescape("".join(pieces()))).strip(), {})
