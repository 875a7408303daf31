"""WhatsApp's exported chats, from either kind of phone: a document for each message."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import pairwise

from tallygram.core.options import spell
from tallygram.reading.files.catalogue import DATE, STAMP
from tallygram.reading.files.protocol import InputFile, Parsed
from tallygram.reading.formats.chats import Message, as_documents

# An iPhone puts this mark before whatever the app wrote itself, in every language.
_OWN = "\u200e"
_STAMP = re.compile(f"^({STAMP})", re.MULTILINE)
_SENDER = re.compile(r'([^:\n"“„«]{1,80}):(?:[^\S\n]|$)', re.MULTILINE)
_UNSEEN = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_DELETED = """
    This message was deleted|You deleted this message|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht
    |Se eliminó este mensaje|Eliminaste este mensaje|Ce message a été supprimé|Vous avez supprimé ce message
    |Mensagem apagada|Questo messaggio è stato eliminato|Dit bericht is verwijderd|Pesan ini dihapus
    |Данное сообщение удалено|Waiting for this message|Missed (?:voice|video) call|null
""".strip().replace("\n    ", "")
_NOT_SAID = re.compile(
    rf"\A(?:(?:{_DELETED})\.?|(?:image|video|audio|sticker|GIF|document|Contact card) omitted|POLL:"
    r"|<[^\W\d][^<>\n]{1,120}>|[^\n]{1,120}\.\w{2,4} \([^\W\d][^()\n]{3,30}\)(?<=attached\))"
    r"|[A-Z]{3}-\d{8}-WA\d+\.\w* \([^()\n]+\))$"
    r"| ?<(?:[^\W\d]+ ){1,5}[^\W\d]+\.?>\Z|^OPTION: | \(\d+ votes?\)$",
    re.MULTILINE,
)
_DATE = re.compile(DATE)
_TIME = re.compile(r"(\d\d?)(?:[:.]| h )(\d\d)(?:[:.](\d\d))?")
_MORNING = re.compile(
    r"(?i)\ba\.?\s?m\b|(?<=\d)am|vorm|morgen|manhã|mañana|madrug|上午|凌晨|清晨|早上|午前|오전|ص|π\.μ|öö|सुबह|पूर्वा"
)
_EVENING = re.compile(
    r"(?i)p\.?\s?m\b|nachm|abend|mittag|tarde|noite|noche|下午|中午|晚|午後|오후|م|μ\.μ|ös|शाम|दोपहर|अपरा"
)


def read_whatsapp(file: InputFile) -> Parsed | None:
    source = file.text()
    before, *pieces = _STAMP.split(source)
    stamps, bodies = pieces[::2], pieces[1::2]
    senders = list(map(_SENDER.match, bodies))
    if 3 * sum(map(bool, senders)) < len(senders) - 2 or not any(senders):
        # Few entries name a sender, so this is a diary or a log, whose entries would be dropped as the app's notices.
        return None
    messages = [Message(before.strip(), None, None)] if before.strip() else []
    notices = 0
    for stamp, moment, body, sender in zip(stamps, _moments(stamps), bodies, senders, strict=True):
        text = body[sender.end() :].strip() if sender else ""
        if not sender or (text.startswith(_OWN) and stamp.startswith("[")):
            notices += 1
        else:
            messages.append(Message(_said(text, stamp), _name(sender[1]), moment))
    told = (
        f"Read {file.name} as a WhatsApp chat, without the app's own notices ({notices:,}); "
        f"{spell('input_format', 'txt')} reads it as it is."
    )
    return as_documents(messages, (told,) if notices else ())


@lru_cache(maxsize=1024)
def _name(sender: str) -> str:
    """A tilde marks someone who is not among the phone's contacts."""
    return " ".join(_UNSEEN.sub("", sender).strip("~").split())


def _said(text: str, stamp: str) -> str:
    if stamp.startswith(f"{_OWN}["):
        # An attachment, after its caption or the name of its file.
        caption = text.partition(_OWN)[0]
        text = "" if re.search(r"\.\w{2,4} (?:• )?$", caption) else caption
    text = text if text.isascii() else _UNSEEN.sub("", text)
    return _NOT_SAID.sub("", text).strip()


def _moments(stamps: Sequence[str]) -> list[str | None]:
    """Each stamp in ISO 8601; or with day and month as they stand, where the chat does not settle their order."""
    read = list(map(_day_and_time, stamps))
    days = list(dict.fromkeys(found[0] for found in read if found))
    spelled = dict(zip(days, _settled(days) or ["{}/{}/{:02}".format(*day) for day in days], strict=True))
    return [found and f"{spelled[found[0]]} {found[1]}" for found in read]


def _settled(days: Sequence[tuple[int, ...]]) -> list[str] | None:
    """Messages come in order, so the right reading is the one with real dates that run backwards least often."""
    readings: dict[tuple[date, ...], int] = {}
    for year, month, day in [(0, 1, 2)] if days and days[0][0] > 99 else [(2, 1, 0), (2, 0, 1)]:
        with suppress(ValueError):
            dates = tuple(date(parts[year] + 2000 * (parts[year] < 100), parts[month], parts[day]) for parts in days)
            readings[dates] = sum(later < earlier for earlier, later in pairwise(dates))
    best = [dates for dates, backwards in readings.items() if backwards == min(readings.values())]
    return list(map(str, best[0])) if len(best) == 1 else None


@lru_cache(maxsize=64)
def _day_and_time(stamp: str) -> tuple[tuple[int, ...], str] | None:
    """The date's three numbers, and the time on a clock of 24 hours."""
    day = _DATE.search(stamp)
    rest = stamp.replace(day[0], " ") if day else ""
    time = _TIME.search(rest)
    if not day or not time:
        return None
    hour, minute, second = (int(part or 0) for part in time.groups())
    if hour <= 12 and _MORNING.search(rest):
        hour %= 12
    elif hour < 12 and _EVENING.search(rest):
        hour += 12
    parts = tuple(map(int, re.findall(r"\d+", day[0])))
    if "." in day[0] and parts[0] <= 31:
        # No phone puts the month first between dots.
        parts = (parts[2] + 2000 * (parts[2] < 100), parts[1], parts[0])
    return parts, f"{hour:02}:{minute:02}:{second:02}"
