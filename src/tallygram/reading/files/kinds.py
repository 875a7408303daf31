"""Telling a file's format from its name."""

import re
from functools import lru_cache

from tallygram.reading.files import catalogue

TABLES = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
FORMAT_NAMES = ("txt", *TABLES, *catalogue.FORMATS)

_PACKING_SUFFIXES = {"gz", "bz2", "xz", "zip", "tar", "tgz", "tbz2", "txz"}
_BY_SUFFIX = {name: name for name in ("txt", *TABLES)}
_BY_SUFFIX |= {"ndjson": "jsonl", "tab": "tsv", "xlsm": "xlsx", "xls": "xlsx", "ods": "xlsx", "pq": "parquet"}
_BY_SUFFIX |= catalogue.SUFFIXES
SUFFIX_PATTERN = rf"(?:\.(?:md|text|{'|'.join([*_BY_SUFFIX, *sorted(_PACKING_SUFFIXES)])}))+$"
_R_NAME, _R_CELL = rb'"[\w.]+"', rb'(?:"(?:[^"\\]|\\.)*"|[\d.e+-]+|NA|TRUE|FALSE)'
_R_HEADER = rb'%s(?:(?=\r?\n"1"[ \t]")|(?:[ \t]%s)+)\r?\n' % (_R_NAME, _R_NAME)
# The second line may be cut short inside a text.
_R_LAST_CELL = rb'(?<=[ \t])%s\r?(?:\n|\Z)|"(?:[^"\\]|\\.){99,}\\?\Z' % _R_CELL
_R_TABLE = re.compile(rb"%s(?:%s[ \t])*(?:%s)" % (_R_HEADER, _R_CELL, _R_LAST_CELL))


@lru_cache(maxsize=64)
def split_name(name: str) -> tuple[str, str]:
    """Part "a/b.csv.gz" into "a/b" and "csv"."""
    while True:
        stem, dot, suffix = name.rpartition(".")
        suffix = suffix.lower()
        if not dot or "/" in suffix or not stem:
            return name, ""
        if suffix not in _PACKING_SUFFIXES:
            return (stem, suffix) if suffix in _BY_SUFFIX else (name, "")
        name = stem


def format_by_name(name: str) -> str:
    return _BY_SUFFIX.get(split_name(name)[1], "txt")


def format_of(name: str, head: bytes) -> str:
    """Tables from R and Excel are mostly called .txt, and Twitter's archive wraps its JSON in a script."""
    if (format := format_by_name(name)) != "txt":
        return format
    if head.startswith(b"window.YTD."):
        return "json"
    lines = head.translate(None, b"\0\r\xef\xbb\xbf\xfe\xff").split(b"\n", 2)
    is_headed = b"text" in lines[0].lower().split(b"\t") and all(b"\t" in line for line in [*lines, b""][:2])
    return "tsv" if is_headed or _R_TABLE.match(head) else format


def is_archive_name(name: str) -> bool:
    return bool(re.search(r"(?i)\.(zip|tar|t[gbx]z2?)\b", name))


def may_hold_table(name: str) -> bool:
    return format_by_name(name) != "txt" or is_archive_name(name)


def has_known_suffix(name: str) -> bool:
    return split_name(name)[0] != name
