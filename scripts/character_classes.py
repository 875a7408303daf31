"""Regenerate the tokeniser's table of character classes from the `regex` package's Unicode data.

The table is shipped, so that tokens do not depend on which Unicode version a Python knows.
"""

import regex

from tallygram.tokens.scanning import character_tables as tables

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70\uff9e\uff9f\u3006"

# The first rule that matches decides.
RULES = [
    (tables.NEWLINE, r"\n"),
    (tables.BLANK, r"[\p{White_Space}\p{Cc}\u200b]"),
    (tables.INVISIBLE, r"[\p{Default_Ignorable_Code_Point}\u0640\u055b\u055c\u055e]"),
    (tables.APOSTROPHE, r"['\u2018\u2019\u00b4\u02bc\u05f3]"),
    (tables.HYPHEN, r"[\-\u2010\u2011\u05f4]"),
    (tables.MARK, r"[\p{M}\p{Emoji_Modifier}]"),
    (tables.DIGIT, r"\p{Nd}"),
    (tables.UNSPACED, rf"[[\p{{L}}\p{{Nl}}]&&[{UNSPACED_SCRIPTS}]]"),
    (tables.UPPER, r"[\p{Lu}\p{Lt}]"),
    (tables.LOWER, r"\p{Ll}"),
    (tables.CASELESS, r"[\p{L}\p{Nl}]"),
    (tables.TERMINAL, r"[.!?\u2026\u203c\u203d\u2047-\u2049\u037e]"),
    (tables.FULL_STOP, r"[\p{Sentence_Terminal}\u0f0d]"),
    (tables.CLOSER, r"[\p{Pe}\p{Pf}\p{Pi}\"_*]"),
    (tables.OPENER, r"[\p{Ps}\u00a1\u00bf]"),
]


def main() -> None:
    everything = "".join(map(chr, range(0x110000)))
    classes = [tables.SYMBOL] * len(everything)
    for kind, pattern in reversed(RULES):
        for match in regex.finditer(pattern, everything, regex.V1):
            classes[match.start()] = kind
    tables.write_table("character_classes.txt", classes)


if __name__ == "__main__":
    main()
