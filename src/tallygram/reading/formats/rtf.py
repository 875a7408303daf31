"""Rich Text Format."""

import re

from striprtf.striprtf import rtf_to_text

from tallygram.reading.files.decoding import to_utf8
from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document

_GROUP_REST = r"(?:[^{}\\]++|\\.|\{(?:[^{}\\]++|\\.|\{[^{}]*+\})*+\})*+\}"
# Most of a file is pictures and styles, which the library would pass over a character at a time.
# It would also write a link's address after its text.
_UNSEEN = re.compile(r"\{\s*\\(?:\*|pict\b|stylesheet\b)" + _GROUP_REST, re.DOTALL)
# The library drops footnotes, so they are first moved to the end of the body.
_NOTE = re.compile(r"\{\s*(?:\\\*)?\\footnote\b(" + _GROUP_REST + ")", re.DOTALL)
_CELL_END = re.compile(r"(?<!\\)\\(?:nest)?cell(?![a-z])")
_CREATED = re.compile(r"\\creatim\s*\\yr(\d{4})\s*\\mo(\d\d?)\s*\\dy(\d\d?)")


def read_rtf(file: InputFile) -> Parsed:
    # A picture may be embedded as raw bytes, which would make the file seem not to be text.
    encoding = file.options.encoding or ("latin-1" if b"\\bin" in file.data else None)
    source = to_utf8(file.data, file.name, encoding).decode()
    if not source.lstrip().startswith("{\\rtf"):
        raise damaged(file.name, "RTF", "it does not start with {\\rtf")
    if not source.rstrip("\0 \n\t").endswith("}"):
        raise damaged(file.name, "RTF", "it is cut short")
    code_page = found[0] if (found := re.search(r"\\ansicpg\d+", source)) else ""

    def property_named(key: str) -> str | None:
        found = re.search(rf"\{{\\{key} ([^{{}}]*)\}}", source)
        return found and _plain(f"{{{code_page} {found[1]}}}")

    created = _CREATED.search(source)
    if notes := _NOTE.findall(source):
        source = _NOTE.sub("{}", source).rpartition("}")[0] + "".join(f"\\par{{{note}" for note in notes) + "}"
    try:
        text = _plain(_CELL_END.sub(r"\\par", _UNSEEN.sub("{}", source)))
        fields = {"title": property_named("title"), "author": property_named("author")}
    except (LookupError, ValueError, TypeError) as error:
        raise damaged(file.name, "RTF", error) from error
    fields["date"] = created and "{}-{:0>2}-{:0>2}".format(*created.groups())
    return one_document("\n\n".join(filter(None, map(str.strip, text.split("\n")))), fields)


def _plain(source: str) -> str:
    text: str = rtf_to_text(source, errors="replace")
    # RTF spells an emoji as its two halves in UTF-16.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\xad", "")
