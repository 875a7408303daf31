"""The library's messages as a page shows them: with no advice that a page cannot follow, and no temporary path."""

import re

NO_CONTROL = "the command's setting"
"""Goes in a message before the name of an option that no page has."""
UPLOADS_PREFIX = "tallygram-"
_UPLOADED = re.compile(rf"(?:[A-Z]:\\|/)[^;,'\"\n]*?{UPLOADS_PREFIX}\w+[/\\]\d+[/\\]")
_JOINT = re.compile(rf"(; |, or |, and | or (?=“|{NO_CONTROL}))")


def for_page(message: str) -> str:
    """Of the ways out that a message gives, those that need the command are left out.

    >>> for_page(f"The table is too long; give {NO_CONTROL} top, or write CSV.")
    'The table is too long; write CSV.'
    """
    if UPLOADS_PREFIX in message:
        message = _UPLOADED.sub("", message)
    if NO_CONTROL not in message:
        return message
    cause, *rest = _JOINT.split(re.sub(rf" \([^()]*{NO_CONTROL}[^()]*\)", "", message).removesuffix("."))
    kept = [(joint, way) for joint, way in zip(rest[::2], rest[1::2], strict=True) if NO_CONTROL not in way]
    if kept and "; " in rest and all(joint != "; " for joint, _ in kept):
        kept[0] = "; ", kept[0][1]
    return f"{cause}{''.join(joint + way for joint, way in kept)}."
