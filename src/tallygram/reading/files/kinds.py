"""Telling a file's format from its name."""

import re
from functools import cache, lru_cache

from tallygram.reading.files.catalogue import formats

TABLES = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")

_PACKING_SUFFIXES = {"gz", "bz2", "xz", "zst", "zstd", "zip", "tar", "tgz", "tbz2", "txz", "tzst"}
_OTHER_SUFFIXES = {"ndjson": "jsonl", "tab": "tsv", "xlsm": "xlsx", "xls": "xlsx", "ods": "xlsx", "pq": "parquet"}
# R's write.table gives a line of quoted names, then rows of quoted texts and bare numbers, parted by spaces or tabs.
_R_NAME, _R_CELL = rb'"[\w.]+"', rb'(?:"(?:[^"\\]|\\.)*"|[\d.e+-]+|NA|TRUE|FALSE)'
_R_HEADER = rb'%s(?:(?=\r?\n"1"[ \t]")|(?:[ \t]%s)+)\r?\n' % (_R_NAME, _R_NAME)
# The second line may be cut short inside a text.
_R_LAST_CELL = rb'(?<=[ \t])%s\r?(?:\n|\Z)|"(?:[^"\\]|\\.){99,}\\?\Z' % _R_CELL
_R_TABLE = re.compile(rb"%s(?:%s[ \t])*(?:%s)" % (_R_HEADER, _R_CELL, _R_LAST_CELL))


def format_names() -> list[str]:
    return ["txt", *TABLES, *formats()]


@cache
def _by_suffix() -> dict[str, str]:
    """Where two formats claim a suffix, the earlier has it."""
    claimed = {suffix: name for name, format in reversed(formats().items()) for suffix in format.suffixes}
    return {name: name for name in ("txt", *TABLES)} | _OTHER_SUFFIXES | claimed


def suffix_pattern() -> str:
    """Matches all the known suffixes at the end of a name."""
    return rf"(?:\.(?:md|text|{'|'.join(map(re.escape, [*_by_suffix(), *sorted(_PACKING_SUFFIXES)]))}))+$"


@lru_cache(maxsize=64)
def split_name(name: str) -> tuple[str, str]:
    """Part "a/b.csv.gz" into "a/b" and "csv"."""
    while True:
        stem, dot, suffix = name.rpartition(".")
        suffix = suffix.lower()
        if not dot or "/" in suffix or not stem:
            return name, ""
        if suffix not in _PACKING_SUFFIXES:
            return (stem, suffix) if suffix in _by_suffix() else (name, "")
        name = stem


def format_by_name(name: str) -> str:
    # Each of a folder's files is asked several times, and most names need no parting.
    return "txt" if name.endswith(".txt") else _by_suffix().get(split_name(name)[1], "txt")


def format_of(name: str, head: bytes) -> str:
    """Tables from R and Excel are mostly called .txt, and Twitter's archive wraps its JSON in a script."""
    if (format := format_by_name(name)) != "txt":
        return format
    if head.startswith(b"window.YTD."):
        return "json"
    if ord("\t") not in head and not head.startswith(b'"'):
        return format
    # Without NUL bytes and byte-order marks, a header in UTF-16 reads as one in UTF-8 does.
    header, second, *_ = [*head.split(b"\n", 2), b""]
    names = header.translate(None, b"\0\r\xef\xbb\xbf\xfe\xff").lower().split(b"\t")
    is_headed = b"text" in names and len(names) > 1 and b"\t" in second
    return "tsv" if is_headed or _R_TABLE.match(head) else format


def is_archive_name(name: str) -> bool:
    return bool(re.search(r"(?i)\.(zip|tar|t[gbx]z2?|tzst)\b", name))


def may_hold_table(name: str) -> bool:
    return format_by_name(name) != "txt" or is_archive_name(name)


def has_known_suffix(name: str) -> bool:
    return split_name(name)[0] != name
