"""Facts about spelling that readers, the tokeniser, queries and prediction share.

The ranges go between the brackets of a regular expression, in Python or in Polars. They are whole Unicode blocks, so
they hold a script's marks and digits too; the tokeniser's table of character classes tells those from its letters.
"""

CHINESE_AND_JAPANESE = (
    "\u3005-\u3007\u3021-\u3029\u3038-\u303b"  # Marks of repetition, and numerals.
    "\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f\U0001aff0-\U0001b16f"  # Kana.
    "\u3400-\u9fff\uf900-\ufaff\U00016fe3\U00016ff2-\U00016ff6\U00020000-\U0003347f"  # Han.
)
_THAI_LAO_MYANMAR_KHMER = "\u0e00-\u0eff\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f\u1780-\u17ff"
UNSPACED_SCRIPTS = CHINESE_AND_JAPANESE + _THAI_LAO_MYANMAR_KHMER
"""The scripts that put no spaces between words."""
FULL_WIDTH_FORMS = "\u3000-\u303f\uff01-\uff65"
"""The punctuation, digits and Latin letters that are set among Chinese and Japanese, also without spaces."""

APOSTROPHES = "'\u2019\u02bc\u2018"
ENGLISH_CLITICS = ("n't", "'s", "'m", "'d", "'re", "'ve", "'ll")
"""The endings of contractions, which treebanks count as words of their own."""
CLITIC_PATTERN = f"(?i:{'|'.join(ENGLISH_CLITICS)})".replace("'", f"[{APOSTROPHES}]")
"""Matches any of them, in any case and with any apostrophe."""
