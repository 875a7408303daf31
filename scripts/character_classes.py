"""Regenerate the tokeniser's table of character classes from the `regex` package's Unicode data.

The table is shipped, so that tokens do not depend on which Unicode version a Python knows.
"""

from itertools import groupby
from pathlib import Path

import regex

from tallygram.tokens import scanner

TABLE = Path(scanner.__file__).with_name("character_classes.txt")
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70\uff9e\uff9f\u3006"

# The first rule that matches decides.
RULES = [
    (scanner.NEWLINE, r"\n"),
    (scanner.BLANK, r"[\p{White_Space}\p{Cc}\u200b]"),
    (scanner.INVISIBLE, r"[\p{Default_Ignorable_Code_Point}\u0640\u055b\u055c\u055e]"),
    (scanner.APOSTROPHE, r"['\u2018\u2019\u00b4\u02bc\u05f3]"),
    (scanner.HYPHEN, r"[\-\u2010\u2011\u05f4]"),
    (scanner.MARK, r"[\p{M}\p{Emoji_Modifier}]"),
    (scanner.DIGIT, r"\p{Nd}"),
    (scanner.UNSPACED, rf"[[\p{{L}}\p{{Nl}}]&&[{UNSPACED_SCRIPTS}]]"),
    (scanner.UPPER, r"[\p{Lu}\p{Lt}]"),
    (scanner.LOWER, r"\p{Ll}"),
    (scanner.CASELESS, r"[\p{L}\p{Nl}]"),
    (scanner.TERMINAL, r"[.!?\u2026\u203c\u203d\u2047-\u2049\u037e]"),
    (scanner.FULL_STOP, r"[\p{Sentence_Terminal}\u0f0d]"),
    (scanner.CLOSER, r"[\p{Pe}\p{Pf}\p{Pi}\"_*]"),
    (scanner.OPENER, r"[\p{Ps}\u00a1\u00bf]"),
]


def main() -> None:
    everything = "".join(map(chr, range(0x110000)))
    classes = [scanner.SYMBOL] * len(everything)
    for kind, pattern in reversed(RULES):
        for match in regex.finditer(pattern, everything, regex.V1):
            classes[match.start()] = kind
    runs = (f"{kind} {len(list(run))}\n" for kind, run in groupby(classes))
    TABLE.write_text("".join(runs))


if __name__ == "__main__":
    main()
