"""EPUB: a book's pages in the order of its spine."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document
from tallygram.reading.formats.packages import Package, dublin_core
from tallygram.reading.formats.trees import markup_as_utf8
from tallygram.reading.formats.web_pages import page_text

_ENCRYPTION = "META-INF/encryption.xml"
# Rules that hold only for some screens, or for print.
_CONDITIONAL = re.compile(r"@media[^{}]*+\{(?:[^{}]*+\{[^{}]*+\})*+|/\*[^*]*+\*/")
_CLASS = re.compile(r"\s*\w*\.([\w-]+)\s*")


def read_epub(file: InputFile) -> Parsed:
    package = Package(file, "an EPUB book")
    rootfile = package.tree("META-INF/container.xml").find(".//{*}rootfile")
    if rootfile is None:
        raise damaged(file.name, "an EPUB book", "it names no contents")
    path = rootfile.get("full-path", "")
    contents = package.tree(path)
    # The table of contents would only count each heading again.
    pages = {
        item.get("id"): posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(item.get("href", ""))))
        for item in contents.iter("{*}item")
        if "nav" not in item.get("properties", "").split() and not item.get("media-type", "").startswith("image/")
    }
    spine = [pages[key] for reference in contents.iter("{*}itemref") if (key := reference.get("idref")) in pages]
    if _ENCRYPTION in package:
        # Books with no copy protection list their obfuscated fonts here, so only an encrypted page means a lock.
        encrypted = {unquote(cipher.get("URI", "")) for cipher in package.tree(_ENCRYPTION).iter("{*}CipherReference")}
        if encrypted.intersection(spine):
            raise package.locked()
    sheets = (package.read(sheet) for sheet in pages.values() if sheet.endswith(".css") and sheet in package)
    hidden = {name for sheet in sheets for name in _hidden_classes(sheet.decode(errors="replace"))}
    texts = (page_text(markup_as_utf8(package.read(page), file.name, None), file.name, hidden) for page in spine)
    return one_document("\n\n".join(filter(None, texts)), dublin_core(contents))


def _hidden_classes(style_sheet: str) -> Iterator[str]:
    for rule in _CONDITIONAL.sub("", style_sheet).split("}"):
        selectors, _, settings = rule.partition("{")
        if "display:none" in settings.replace(" ", ""):
            yield from (found[1] for found in map(_CLASS.fullmatch, selectors.split(",")) if found)
