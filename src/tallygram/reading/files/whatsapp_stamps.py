"""How a message starts in a WhatsApp export: its date and time, as the phone's language writes them."""

_GAP = r"[^\S\n]"
_MARKS = "[\u200e\u200f\u061c]*"
_PART = rf"{_MARKS}[./-]{_GAP}?"
DATE = rf"\d{{1,4}}(?:{_PART}\d\d?{_PART}\d{{1,4}}\.?(?:{_GAP}г\.)?|년 \d\d?월 \d\d?일|年\d\d?月\d\d?日)"
# Words such as "PM", "p. m.", "nachm.", "à", "klo" and "下午" stand before the time or after it.
WORDS = rf"(?:[^\W\d]|[.'\u0300-\u036f\u0900-\u0dff]|{_GAP}){{0,16}}?"
CLOCK = r"\d\d?(?:[:.]| h )\d\d"
SECONDS = r"[:.]\d\d"
JOINT = rf"{_MARKS}[,،]?{_GAP}"

# An iPhone puts the stamp in brackets. Android ends it with a dash, and gives no seconds.
STAMP = (
    rf"{_MARKS}(?:\[{_MARKS}(?:{DATE}{JOINT}{WORDS}{CLOCK}(?:{SECONDS})?{WORDS}|{CLOCK}{WORDS}, {DATE})\]"
    rf"|{DATE}{JOINT}{WORDS}{CLOCK}{WORDS}{_GAP}[-–]){_GAP}"
)
