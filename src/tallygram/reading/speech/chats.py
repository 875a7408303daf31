"""The exports of Telegram, Messenger, Instagram and Zoom: a document for each message."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from tallygram.core.errors import first_line
from tallygram.reading.files.protocol import InputFile, Parsed, damaged
from tallygram.reading.files.starts import ZOOM_LABEL
from tallygram.reading.formats.flow import text_of
from tallygram.reading.formats.line_ends import joined_surrogates
from tallygram.reading.formats.trees import Element, first_text, html_tree
from tallygram.reading.formats.web_pages import html_role

_EPOCH = datetime(1970, 1, 1)
# Messenger writes these as if the sender had, after the sender's name.
_NOT_SAID = re.compile(r"(?:(.{1,60}) )?(?:sent an attachment\.|[rR]eacted \S{1,12} to your message ?|Liked a message)")
_EVENTS = ("Call", "Subscribe", "Unsubscribe")


class Message(NamedTuple):
    text: str
    """Empty for a picture or a deleted message."""
    sender: str | None
    date: datetime | str | None
    chat: str | None = None


def as_documents(messages: Sequence[Message], notices: tuple[str, ...] = ()) -> Parsed:
    texts, senders, dates, chats = map(list, zip(*messages, strict=True)) if messages else ([], [], [], [])
    fields = {"sender": senders, "date": dates} | ({"chat": chats} if any(chats) else {})
    return Parsed(texts, fields, numbered=True, notices=notices)


def read_telegram(file: InputFile) -> Parsed:
    return _read(file, "Telegram", _telegram_messages)


def read_telegram_page(file: InputFile) -> Parsed | None:
    """Telegram exports a web page unless it is asked for JSON."""
    messages = list(_page_messages(html_tree(file.utf8(), file.name)))
    return as_documents(messages) if messages and not (file.options.select or file.options.each) else None


def read_messenger(file: InputFile) -> Parsed:
    return _read(file, "Messenger", _messenger_messages)


def read_zoom(file: InputFile) -> Parsed:
    _, *pieces = re.split(f"(?m)^{ZOOM_LABEL}", file.text())
    labelled = zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    return as_documents([Message(text.strip(), sender or name, None) for sender, name, text in labelled])


def _read(file: InputFile, app: str, messages: Callable[[Any], Iterator[Message]]) -> Parsed:
    source, kind = file.utf8(), f"an export from {app}"
    try:
        return as_documents(list(messages(json.loads(source, strict=False))))
    except KeyError as error:
        raise damaged(file.name, kind, f"it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise damaged(file.name, kind, first_line(error)) from error


def _telegram_messages(export: Any) -> Iterator[Message]:
    """Of one chat, or of a whole account. Joins, pins and calls are no messages."""
    lists = (export.get(part, {}).get("list", []) for part in ("chats", "left_chats"))
    for chat in [export] if "messages" in export else [chat for chats in lists for chat in chats]:
        for message in chat["messages"]:
            if message.get("type") != "service":
                text = message.get("text", "")
                if not isinstance(text, str):
                    text = "".join(piece if isinstance(piece, str) else piece["text"] for piece in text)
                date = datetime.fromisoformat(message["date"]).replace(tzinfo=None)
                yield Message(joined_surrogates(text), message.get("from"), date, chat.get("name"))


def _page_messages(root: Element) -> Iterator[Message]:
    """A run of messages names its sender once."""
    sender = None
    for body in root.iterfind(".//div[@class='history']/div/div[@class='body']"):
        sender = first_text(body, "div[@class='from_name']") or sender
        stamp = body.find("div[@class='pull_right date details']")
        day = None if stamp is None else re.match(r"(\d\d)\.(\d\d)\.(\d{4}) ([\d:]+)", stamp.get("title", ""))
        texts = (text_of(text, html_role) for text in body.iterfind(".//div[@class='text']"))
        yield Message("\n\n".join(texts), sender, day and day.expand(r"\3-\2-\1 \4"))


def _messenger_messages(export: Any) -> Iterator[Message]:
    """Oldest first, and with times in UTC. Encrypted chats are exported under other names."""
    chat = _repaired(export.get("title") or export.get("threadName") or "") or None
    # The newest come first, so those of one instant must be turned round too.
    for message in sorted(export["messages"], key=_milliseconds, reverse=True)[::-1]:
        if message.get("type") in _EVENTS or "call_duration" in message:
            continue
        text = _repaired(message.get("content") or message.get("text") or "")
        sender = _repaired(message.get("sender_name") or message.get("senderName") or "") or None
        date = _EPOCH + timedelta(seconds=_milliseconds(message) // 1000)
        yield Message("" if _is_placeholder(text, sender or "") else text, sender, date, chat)


def _is_placeholder(text: str, sender: str) -> bool:
    found = _NOT_SAID.fullmatch(text)
    return found is not None and found[1] in (None, "You", sender, sender.partition(" ")[0])


def _milliseconds(message: Any) -> int:
    return int(message.get("timestamp") or message["timestamp_ms"])


def _repaired(text: str) -> str:
    """Messenger writes each byte of UTF-8 as a character of its own, and so turns "é" into "Ã©"."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return joined_surrogates(text)
