"""The layout of the date and time that start a WhatsApp message, whatever the locale's words and separators."""

_GAP = r"[^\S\n]"
_MARKS = "[\u200e\u200f\u061c]*"
_SEPARATOR = rf"{_MARKS}[^\d\s:,]{_GAP}?"
DATE = rf"\d{{1,4}}{_SEPARATOR}\d\d?{_SEPARATOR}\d{{1,4}}(?!\d)"
_CLOCK = r"(?<!\d)\d\d?(?:[:.]| ?h ?)\d\d"
_SECONDS = r"[:.]\d\d"
# Words such as "PM", "in the evening", "à", "klo" and "下午" stand before the time or after it.
_WORDS = r"[^\d\n:\]–-]{0,24}?"
_MOMENT = rf"(?:{DATE}{_WORDS}{_CLOCK}(?:{_SECONDS})?{_WORDS}|{_CLOCK}(?:{_SECONDS})?{_WORDS}{DATE})"

# An iPhone puts the stamp in brackets, and older ones end it with seconds and a colon. Android ends it with a dash.
STAMP = (
    rf"{_MARKS}(?:\[{_MARKS}{_MOMENT}\]|{_MOMENT}{_GAP}[-–]"
    rf"|{DATE}{_WORDS}{_CLOCK}{_SECONDS}(?:{_GAP}[^\d\s:]{{1,5}}(?:{_GAP}m\.)?)?:){_GAP}"
)
