"""How each export is recognised. Every text file is put to these tests, so each fails fast."""

import re
from typing import NoReturn

from tallygram.core.options import spell
from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.files.protocol import FileFormat, InputFile

NEXIS_COUNTER = r"(?m)^[ \t]*(?:\d+ of \d+ DOCUMENTS?|Dokument \d+ von \d+|Document \d+ de \d+)[ \t]*$"
# The article's length, and on the next line its date. Either may follow a field code.
FACTIVA_LENGTH = r"(?m)^(?:WC\s+)?\d[\d,. ]* (?:words|mots|Wörter|palabras|parole|palavras)\s*\n(?=(?:PD\s+)?\d.*\d{4})"
MBOX_SEPARATOR = r"From [^\n]{1,300} (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [^\n]{6,12} \d\d?:\d\d[^\n]{0,30}"

# A memo also starts with "From:" and "Date:", but only programs write these headers.
_MAIL = (
    rf"\s*{MBOX_SEPARATOR}\s*\n[\w-]+:|(?=[\w-]+:)(?:[\w-]+:[^\n]*\n|[ \t][^\n]*\n)*?"
    r"(?i:Message-ID: *<|Received: +(?:from|by) |MIME-Version: *1|Newsgroups: |Lines: \d+\n)"
)
_REFERENCES = r"\s*(?:(?:[^\n]{0,200}\n){0,6}?TY  ?- [A-Z]|PMID- ?\d|FN [^\n]*\nVR \d|PT [A-Z]\s*\n[A-Z]{2} |PT\tAU\t)"
_NUMBER = r" -?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
# word2vec's header, then a word and either fractions or bytes that no text has.
_WORD2VEC = rf"\d+ \d+ *\n\S++(?:(?=[^\n]*\d\.\d)(?:{_NUMBER}){{2,}}+(?: *\n| ?\S*\Z)| .{{0,400}}?[\0-\x08\x0e-\x1a])"
# Two lines of a word and its numbers, or one very long line. Unlike most tables, vectors have negative fractions.
_GLOVE = rf"(?=(?:\S++(?:{_NUMBER}){{3,}}+ *\n){{2}}|\S++(?:{_NUMBER}){{100}}).*? -0\.\d"


def _is_nexis(start: str) -> object:
    if "Job Number:" in start or "\nBody" in start:
        return re.search(r"(?ms)^Job Number:.*^Documents? \(\d+\)|^Length:\s\d+ words\s*$.*^Body\s*$", start)
    return (" DOCUMENT" in start or "ument 1 " in start) and re.search(NEXIS_COUNTER, start)


def _is_factiva(start: str) -> object:
    # The headline and byline are all that stands above the first article's length.
    return re.match(rf"(?:[^\n]*+\n){{1,40}}?{FACTIVA_LENGTH.removeprefix('(?m)^')}", start)


def _refuse_vectors(file: InputFile) -> NoReturn:
    raise NotTextError(
        f"{file.name} holds word vectors; give it alone where a word space is wanted, "
        f"or give {spell('input_format', 'txt')} if it is text."
    )


EXPORTS = {
    "warc": FileFormat(".exports.crawls:read_warc", ("wet", "warc"), r"WARC/\d\.\d+\n"),
    "mail": FileFormat(".exports.mail:read_mail", ("mbox", "eml"), _MAIL),
    "references": FileFormat(".exports.references:read_references", ("ris", "nbib", "ciw"), _REFERENCES),
    "nexis": FileFormat(".exports.news:read_nexis", (), _is_nexis, ("txt", "docx", "rtf")),
    "factiva": FileFormat(".exports.news:read_factiva", (), _is_factiva, ("txt", "html", "docx", "rtf")),
    "latex": FileFormat(
        ".exports.latex:read_latex", ("tex",), r"(?:\s*%[^\n]*\n)*+\s*\\document(?:class|style)\s*[\[{]"
    ),
    "fasttext": FileFormat(".exports.fasttext:read_fasttext", (), r"\s*__label__\S"),
    "vectors": FileFormat(_refuse_vectors, (), f"{_WORD2VEC}|{_GLOVE}"),
}
