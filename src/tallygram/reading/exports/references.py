"""RIS, PubMed's MEDLINE and Web of Science: records whose fields have short tags, and much the same ones."""

import re
from collections.abc import Iterator
from itertools import chain

from tallygram.reading.files.contents import text_lines
from tallygram.reading.files.protocol import Document, InputFile
from tallygram.reading.files.starts import PUBLISHERS_WORDS

Record = dict[str, list[str]]
"""The values of each tag."""

# Each field has the values of the first of its tags that the record has.
_TAGS = {
    "title": ("TI", "T1", "BTI"),
    "abstract": ("AB", "N2"),
    "author": ("AU", "A1"),
    "year": ("PY", "Y1", "EA", "DA", "DP"),
    "publication": ("JT", "JF", "T2", "JO", "SO"),
    "keywords": ("KW", "DE", "OT", "MH"),
    "type": ("TY", "DT", "PT"),
    "language": ("LA",),
    "doi": ("DO", "DI", "LID", "AID"),
}
_DASHED_TAG = re.compile(r"([A-Z][A-Z\d]{1,3})\s{0,2}(?<=...)[-–—](?:\s|$)")
_BARE_TAG = re.compile(r"([A-Z][A-Z\d])(?:\s|$)")
_PUBLISHERS_WORDS = re.compile(PUBLISHERS_WORDS)


def read_references(file: InputFile) -> Iterator[Document]:
    lines = filter(str.strip, text_lines(file))
    first = next(lines, "")
    if first.startswith("PT\t"):
        tags = first.split()
        records = (_tabbed_record(tags, line) for line in lines)
        return map(_document, records)
    return map(_document, _tagged_records(chain([first], lines), is_dashed=not first.startswith(("FN ", "PT "))))


def _tabbed_record(tags: list[str], line: str) -> Record:
    return {tag: [cell.strip()] for tag, cell in zip(tags, line.split("\t"), strict=False) if cell.strip()}


def _tagged_records(lines: Iterator[str], *, is_dashed: bool) -> Iterator[Record]:
    """Web of Science has no dash after a tag, and gives each further author a line without one."""
    tagged, openers = (_DASHED_TAG, {"TY", "PMID"}) if is_dashed else (_BARE_TAG, {"PT"})
    record: Record = {}
    tag = ""
    for line in lines:
        if found := tagged.match(line):
            if (tag := found[1]) in openers and record:
                yield record
                record = {}
            if record or tag in openers:
                record.setdefault(tag, []).append(line[found.end() :].strip())
        elif tag == "KW" or (tag == "AU" and not is_dashed):
            record.get(tag, []).append(line.strip())
        elif tag in record:
            record[tag][-1] += " " + line.strip()
    if record:
        yield record


def _document(record: Record) -> Document:
    if "PMID" in record:
        # In MEDLINE this is the day when the record was made.
        record.pop("DA", None)
    fields = {name: next(("; ".join(record[tag]) for tag in tags if tag in record), "") for name, tags in _TAGS.items()}
    year, doi = re.search(r"\d{4}", fields["year"]), re.search(r"10\.\d{4,}/\S*[^\s;]", fields["doi"])
    text = f"{fields['title']}\n\n{_PUBLISHERS_WORDS.sub('', fields.pop('abstract'))}".strip()
    return text, fields | {"year": year and year[0], "doi": doi and doi[0]}
