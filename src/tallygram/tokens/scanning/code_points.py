"""Names for the characters that kernels test for. In ASCII, a character's code point is also its one byte."""

NUL, TAB, LINE_FEED, VERTICAL_TAB, CARRIAGE_RETURN, ESCAPE, SPACE = map(ord, "\0\t\n\v\r\x1b ")
QUOTE, HASH, AMPERSAND, LEFT_PARENTHESIS, COMMA, HYPHEN, DOT, SLASH = map(ord, '"#&(,-./')
ZERO, NINE, COLON, SEMICOLON, AT, LEFT_BRACKET, RIGHT_BRACKET, UNDERSCORE = map(ord, "09:;@[]_")
CAPITAL_A, CAPITAL_I, CAPITAL_K, CAPITAL_Z = map(ord, "AIKZ")
A, E, G, I, L, M, O, S, U, Y, Z = map(ord, "aegilmosuyz")  # noqa: E741
LOWER_CASE_BIT = 0x20
"""Setting it turns an ASCII capital into its small letter."""
ASCII_END, LATIN_END = 0x80, 0x180
DEVANAGARI_START, DEVANAGARI_END, EMOJI_START = 0x900, 0x980, 0x2600

MIDDLE_DOT, RIGHT_GUILLEMET, LEFT_SINGLE_QUOTE, LEFT_DOUBLE_QUOTE, ELLIPSIS = map(ord, "·»‘“…")
WIDE_HASH, WIDE_AMPERSAND, WIDE_DOT, WIDE_AT = map(ord, "＃＆．＠")
ARABIC_DECIMAL_POINT, ARABIC_THOUSANDS_MARK, ZERO_WIDTH_JOINER, REPLACEMENT = 0x66B, 0x66C, 0x200D, 0xFFFD
FIRST_DASH, LAST_QUOTE = 0x2010, 0x201F
"""Between these lie Unicode's hyphens, dashes and curly quotes."""
FLAG_A, FLAG_Z = 0x1F1E6, 0x1F1FF
"""The regional indicators, two of which make a flag."""

# Bytes of UTF-8: the first of a letter in these scripts, and the range of those that continue a character.
GREEK_LEAD, HEBREW_LEAD, FIRST_TAIL, LAST_TAIL = 0xCF, 0xD7, 0x80, 0xBF
