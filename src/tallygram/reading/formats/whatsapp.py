"""WhatsApp's exported chats, from either kind of phone: a document for each message."""

import re
from functools import lru_cache

from tallygram.core.options import spell
from tallygram.reading.files.decoding import to_utf8
from tallygram.reading.formats.chats import Message, as_documents
from tallygram.reading.formats.parsed import Parsed
from tallygram.reading.formats.whatsapp_stamps import DATE, STAMP
from tallygram.reading.options import ReadOptions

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


def read_whatsapp(data: bytes, name: str, options: ReadOptions) -> Parsed:
    source = to_utf8(data, name, options.encoding).decode()
    before, *pieces = _STAMP.split(source)
    stamps, bodies = pieces[::2], pieces[1::2]
    senders = list(map(_SENDER.match, bodies))
    if 3 * sum(map(bool, senders)) < len(senders) - 2 or not any(senders):
        # A diary or a log, whose entries would be lost as notices.
        return Parsed([source], {})
    messages = [Message(before.strip(), None, None)] if before.strip() else []
    notices = 0
    for stamp, body, sender in zip(stamps, bodies, senders, strict=True):
        text = body[sender.end() :].strip() if sender else ""
        if not sender or (text.startswith(_OWN) and stamp.startswith("[")):
            notices += 1
        else:
            messages.append(Message(_said(text, stamp), _UNSEEN.sub("", sender[1]).strip("~ \u202f"), _moment(stamp)))
    told = (
        f"Read {name} as a WhatsApp chat, without the app's own notices ({notices:,}); "
        f"{spell('input_format', 'txt')} reads it as it is."
    )
    return as_documents(messages, (told,) if notices else ())


def _said(text: str, stamp: str) -> str:
    if stamp.startswith(f"{_OWN}["):
        # An attachment, after its caption or the name of its file.
        caption = text.partition(_OWN)[0]
        text = "" if re.search(r"\.\w{2,4} (?:• )?$", caption) else caption
    text = text if text.isascii() else _UNSEEN.sub("", text)
    return _NOT_SAID.sub("", text).strip()


@lru_cache(maxsize=64)
def _moment(stamp: str) -> str | None:
    """With plain digits and a clock of 24 hours. The order of day and month is left as it is."""
    date = _DATE.search(stamp)
    rest = stamp.replace(date[0], " ") if date else ""
    time = _TIME.search(rest)
    if not date or not time:
        return None
    hour, minute, second = (int(part or 0) for part in time.groups())
    if hour <= 12 and _MORNING.search(rest):
        hour %= 12
    elif hour < 12 and _EVENING.search(rest):
        hour += 12
    parts = list(map(int, re.findall(r"\d+", date[0])))
    day = "{}-{:02}-{:02}" if parts[0] > 99 else "{:02}.{:02}.{:02}" if "." in date[0] else "{}/{}/{:02}"
    return f"{day.format(*parts)} {hour:02}:{minute:02}:{second:02}"
