"""Noticing a plain text that is really records of some kind for which there is no reader."""

import re
from collections import Counter
from itertools import groupby

from tallygram.core.errors import listing
from tallygram.core.options import spell

# "Title:", "year =", a tag in capitals such as "TI", or a word after a sign such as "%" or "\".
_LABEL = rb"\n[ \t]*+((?:[\w\x80-\xff-]++ ?){1,3}+[:=](?!\S)|[A-Z][A-Z\d]{1,3}(?=[ \t])|[%@\\.][A-Za-z]++)"
# Every small file is asked, so four lines from its middle are tried before all are counted.
_PROBE = re.compile(rb"(?:.*+\n*(?=\n)){1,4}?" + _LABEL)
_SAMPLE_BYTES, _FEWEST_LINES, _MOST_LABELS = 4096, 10, 20


def structure_notices(text: bytes) -> list[str]:
    """A notice with a ``{}`` for the file's name, if most lines start with a few labels that recur."""
    end = min(len(text), _SAMPLE_BYTES)
    if not _PROBE.match(text, end // 2, end):
        return []
    sample = b"\n" + text[:end]
    lines = sum(bool(line.strip()) for line in sample.split(b"\n"))
    found = re.findall(_LABEL, sample)
    labels = [label for label, count in Counter(found).most_common(_MOST_LABELS) if count > 1]
    # In a sorted list, lines that start alike stand together, and so make one run.
    runs = [label for label, _ in groupby(found) if label in labels]
    if lines < _FEWEST_LINES or 2 * len(runs) <= lines:
        return []
    examples = listing(repr(label.decode(errors="replace")) for label in labels[:3])
    way_out = f"{spell('remove')} can leave them out"
    return [f"Labels such as {examples} start most lines of {{}}, and are counted as words; {way_out}."]
