"""WhatsApp's exported chats, from either kind of phone: a document for each message."""

import re
from functools import lru_cache

from tallygram.core.options import spell
from tallygram.reading.files.protocol import InputFile, Parsed
from tallygram.reading.files.starts import STAMP
from tallygram.reading.speech.chats import Message, as_documents
from tallygram.reading.speech.moments import moments

# An iPhone puts this mark before whatever the app wrote itself, in every language.
_OWN = "\u200e"
_STAMP = re.compile(f"^({STAMP})", re.MULTILINE)
# A name may have a nickname in quotation marks. A colon between them is in a notice, such as of a new subject.
_QUOTES = '"“”„«»'
_SENDER = re.compile(
    rf"(?=[^:\n]{{1,80}}:)((?:[^:\n{_QUOTES}]++|[{_QUOTES}][^:\n{_QUOTES}]*+[{_QUOTES}]|[{_QUOTES}](?!.*[{_QUOTES}]))++)"
    r":(?:[^\S\n]|$)",
    re.MULTILINE,
)
_UNSEEN = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")

# Android does not mark its own words, so they are known by their wording. Each of these is a pattern's alternatives.
_EVENTS = (
    "This message was deleted|You deleted this message|Waiting for this message|Missed (?:voice|video) call|null"
    "|live location shared|<?(?:image|video|audio|sticker|GIF|document|Contact card) omitted>?"
    "|<(?:Video note|View once voice message) omitted>"
    "|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Verpasster (?:Sprach|Video)anruf"
    "|Se eliminó este mensaje|Eliminaste este mensaje|(?:Llamada|Videollamada) perdida|<Archivo omitido>"
    "|Ce message a été supprimé|Vous avez supprimé ce message|Appel (?:vocal|vidéo) manqué|<Fichier omis>"
    "|Mensagem apagada|Esta mensagem foi apagada|Você apagou esta mensagem|Chamada de (?:voz|vídeo) perdida"
    "|Questo messaggio è stato eliminato|Hai eliminato questo messaggio|(?:Chiamata vocale|Videochiamata) persa"
    "|Dit bericht is verwijderd|Pesan ini dihapus|Данное сообщение удалено|Bu mesaj silindi|Bu mesajı sildiniz"
)
_MEDIA = "(?i:m[eéií]di|medya|меди|меді|وسائط|מדיה|मीडिया|สื่อ|미디어|メディア|媒体|媒體|影音)"
_ATTACHED = (
    "file attached|Datei angehängt|archivo adjunto|fichier joint|arquivo anexado|ficheiro anexado|file allegato"
    "|bestand bijgevoegd|file terlampir|файл добавлен|dosya ekli"
)
_LOCATION = "(?i:location|Standort|ubicación|position|localisation|localização|posizione|locatie|lokasi|konum)"
_EDITED = (
    "This message was edited|Diese Nachricht wurde bearbeitet|Se editó este mensaje|Ce message a été modifié"
    "|Mensagem editada|Esta mensagem foi editada|Questo messaggio è stato modificato|Dit bericht is bewerkt"
    "|Pesan ini diedit|Сообщение изменено|Bu mesaj düzenlendi"
)
# A caption may follow a placeholder, on the next line.
_PLACEHOLDER = re.compile(
    rf"(?:{_EVENTS})\.?\Z|(?:<(?![a-z])[^<>\n]{{0,24}}{_MEDIA}[^<>\n]{{0,24}}>"
    rf"|[^\n]{{1,120}}\.\w{{2,4}} \((?:{_ATTACHED})\)|[A-Z]{{3}}-\d{{8}}-WA\d+\.\w* \([^()\n]+\)"
    rf"|{_LOCATION} ?: https://maps\.google\.com/\?q=[-\d.,]+)(?:\n|\Z)"
)
_EDIT_MARK = re.compile(rf"<(?:{_EDITED})\.?>\Z|{_OWN}<[^<>\n]+>\Z")
_POLL_OPTION = re.compile(r"^OPTION: (.*) \(\d+ votes?\)$", re.MULTILINE)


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
    for stamp, moment, body, sender in zip(stamps, moments(stamps), bodies, senders, strict=True):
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
    text = _EDIT_MARK.sub("", text) if text.endswith(">") else text
    text = text if text.isascii() else _UNSEEN.sub("", text)
    if text.startswith("POLL:\n"):
        text = _POLL_OPTION.sub(r"\1", text.removeprefix("POLL:"))
    placeholder = _PLACEHOLDER.match(text)
    return text[placeholder.end() if placeholder else 0 :].strip()
