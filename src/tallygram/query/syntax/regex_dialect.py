"""Regular expressions as corpus linguists write them, put in the dialect that Polars runs."""

import re

import polars as pl

# As in PCRE with Unicode properties. Polars would take these for ASCII alone.
_POSIX_CLASSES = {
    "alnum": r"\pL\pN",
    "alpha": r"\pL",
    "blank": r"\t\p{Zs}",
    "cntrl": r"\p{Cc}",
    "digit": r"\p{Nd}",
    "graph": r"\pL\pM\pN\pP\pS\p{Cf}",
    "lower": r"\p{Ll}",
    "print": r"\pL\pM\pN\pP\pS\p{Cf}\p{Zs}",
    "punct": r"\pP[:punct:]",
    "space": r"\s",
    "upper": r"\p{Lu}",
    "word": r"\w",
}
_POSIX_CLASS = r"\[:(\^?)(\w+):\]"
_ESCAPE_OR_SET = re.compile(rf"\\.|\[\^?+\]?+(?:\\.|{_POSIX_CLASS}|[^\]])*+\]", re.DOTALL)
_PART_OF_SET = re.compile(rf"\\.|{_POSIX_CLASS}|[\[&~]", re.DOTALL)


def with_unicode_classes(pattern: str) -> str:
    """``[[:lower:]]`` then holds é too."""

    def widened(found: re.Match[str]) -> str:
        return f"[{found[1]}{_POSIX_CLASSES[found[2]]}]" if found[2] in _POSIX_CLASSES else found[0]

    return re.sub(rf"\\.|{_POSIX_CLASS}", widened, pattern)


def from_pcre(pattern: str) -> str:
    """In the Corpus Workbench's dialect, an escaped mark is always itself, and sets neither nest nor combine."""

    def rewritten(found: re.Match[str]) -> str:
        part = found[0]
        return _as_itself(found) if part[0] == "\\" else "[" + _PART_OF_SET.sub(_as_itself, part[1:])

    return with_unicode_classes(_ESCAPE_OR_SET.sub(rewritten, pattern))


def _as_itself(found: re.Match[str]) -> str:
    is_class = found[0].startswith("[:") or found[0][-1].isalnum()
    return found[0] if is_class else pl.escape_regex(found[0][-1])
