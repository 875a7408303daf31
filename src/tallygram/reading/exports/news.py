"""Downloads from Nexis and Factiva: each article's headline and body, with the rest as its fields."""

import re
from collections.abc import Iterator

from tallygram.core.errors import InputError
from tallygram.core.progress import notice
from tallygram.metadata.calendars import MONTHS
from tallygram.reading.files.protocol import Document, Fields, InputFile
from tallygram.reading.files.starts import FACTIVA_LENGTH, NEXIS_COUNTER

_DATE = re.compile(r"(?:\w+,? )??(?:(\d\d?)(?:\.|er)? (?:de )?)?([^\W\d]+)\.? (?:de )?(?:(\d\d?), )?(\d{4})\b")

# Only known labels are taken out of an article, since a paragraph may also start "LONDON:" or "SMITH:".
_NEXIS_FIELDS = {
    "title": "HEADLINE",
    "author": "BYLINE|AUTOR|AUTEUR",
    "section": "SECTION|RUBRIK|RUBRIQUE",
    "language": "LANGUAGE|SPRACHE|LANGUE",
}
_NEXIS_LENGTH = r"(?m)^(?:LENGTH|LÄNGE|LONGUEUR):.*"
_NEXIS_LABELLED = rf"(?m)^(?:{'|'.join(_NEXIS_FIELDS.values())}|DATELINE|HIGHLIGHT|SOURCE):.*(?:\n.+)*|^BODY:"
_NEXIS_TRAILER = (
    r"(?m)^(?:(?:LOAD-DATE|Load-Date|DATE-CHARGEMENT|LANGUAGE|SPRACHE|LANGUE|GRAPHIC|GRAFIK):\s"
    r"|UPDATE: \d.*\d{4}$|Classification\s*\n[\w-]+:|Graphic\s*$|[ \t]{4,}Copyright )"
)
_NEXIS_END = r"(?m)(?:End of Document|Ende des Dokuments|Fin du document|Fin del documento|Einde van document)[ \t]*$"

_FACTIVA_END = r"(?m)^(?:AN\s+)?(?:Do[ck]umento?) \w{10}\d{6}\w{9}[ \t]*$"
_FACTIVA_CODES = "SE HD BY CR WC PD ET SN SC NGC GC ED PG VOL LA CY LP TD ART CT RF CO IN NS RE IPC IPD PUB AN CLM"
_FACTIVA_CODE = rf"(?m)^[ \t]*({'|'.join(_FACTIVA_CODES.split())})(?:[ \t]*$|\t| {{2}})"
_FACTIVA_FIELDS = {"title": "HD", "publication": "SN", "author": "BY", "section": "SE", "language": "LA"}


def read_nexis(file: InputFile) -> Iterator[Document]:
    text = file.text().replace("\xa0", " ")
    if numbered := re.split(NEXIS_COUNTER, text)[1:]:
        return map(_numbered_article, numbered)
    return _nexis_uni_articles(text, file.name)


def _nexis_uni_articles(text: str, name: str) -> Iterator[Document]:
    """The headline, the publication and the date stand in that order. A cover page may be above the first."""
    bodiless = 0
    for article in filter(str.strip, re.split(_NEXIS_END, text)):
        if article.count("\nLoad-Date:") > 1:
            raise InputError(f"{name} has no 'End of Document' between its articles; download it again, in English.")
        head, *body = re.split(r"(?m)^Body[ \t]*$", article, maxsplit=1)
        lines = _lines(head)
        dated = max((at for at, line in enumerate(lines) if _date(line)), default=2)
        title, publication, date = ["", "", *lines, "", "", ""][dated : dated + 3]
        bodiless += not body
        yield _nexis_article(article, "".join(body), {"title": title, "date": _date(date), "publication": publication})
    if bodiless:
        notice(f"Found only a headline, with no line 'Body', for {bodiless:,} of the articles in {name}.")


def _numbered_article(article: str) -> Document:
    """Before Nexis Uni, the publication and the date came first, and the headline after them."""
    head, *rest = re.split(_NEXIS_LENGTH, article, maxsplit=1)
    blocks = re.split(r"\n\s*\n", re.sub(_NEXIS_LABELLED, "", head).strip())
    dated = next((at for at, block in enumerate(blocks) if any(map(_date, _lines(block)))), 0)
    fields: Fields = {
        "title": " ".join("".join(blocks[dated + 1 : dated + 2]).split()),
        "date": next(filter(None, map(_date, _lines(blocks[dated]))), None),
        "publication": next(iter(_lines(head)), None),
    }
    return _nexis_article(article, re.sub(_NEXIS_LABELLED, "", "\n\n".join(blocks[dated + 2 :] + rest)), fields)


def _nexis_article(article: str, body: str, fields: Fields) -> Document:
    for name, labels in _NEXIS_FIELDS.items():
        if found := re.search(rf"(?m)^(?:{labels}|{labels.title()}): +(.+)", article):
            fields[name] = found[1]
    return _article(re.split(_NEXIS_TRAILER, body, maxsplit=1)[0], fields)


def read_factiva(file: InputFile) -> Iterator[Document] | None:
    *articles, rest = re.split(_FACTIVA_END, file.text().replace("\xa0", " "))
    if not articles:
        return None
    # What follows the last article is a summary of the search, unless the file was cut short.
    found = (article for article in [*articles, rest] if article is not rest or re.search(FACTIVA_LENGTH, rest))
    return (_coded_article(one) if re.search(r"(?m)^ *WC\s+\d", one) else _uncoded_article(one) for one in found)


def _coded_article(article: str) -> Document:
    _, *pieces = re.split(_FACTIVA_CODE, article)
    parts: dict[str, str] = {}
    for code, value in zip(pieces[::2], pieces[1::2], strict=True):
        parts.setdefault(code, value.strip())
    fields: Fields = {name: parts.get(code) for name, code in _FACTIVA_FIELDS.items()}
    return _article(f"{parts.get('LP', '')}\n\n{parts.get('TD', '')}", fields | {"date": _date(parts.get("PD", ""))})


def _uncoded_article(article: str) -> Document:
    """Section, headline and byline; the length; date, time and publication; and after the copyright, the body."""
    *above, below = re.split(FACTIVA_LENGTH, article, maxsplit=1)
    head, lines = (
        _lines("".join(above))[-3:],
        [line for line in _lines(below) if not re.fullmatch(r"\d\d:\d\d.*", line)],
    )
    author = next((line for line in head[1:] if line.startswith("By ")), None)
    title = max((line for line in head if line != author), key=len, default=None)
    copyright = next((at for at, line in enumerate(lines[:12]) if re.search(r"(?i)copyright|©|\(c\)", line)), 1)
    date, publication = [*lines, "", ""][:2]
    fields = {"title": title, "date": _date(date), "publication": publication, "author": author}
    return _article("\n\n".join(lines[copyright + 1 :]), fields)


def _article(body: str, fields: Fields) -> Document:
    return f"{fields['title'] or ''}\n\n{body.strip()}".strip(), fields


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("\n"))))


def _date(line: str) -> str | None:
    """The date that a line starts with. A monthly's is the first of its month."""
    if (found := _DATE.match(line)) and (month := MONTHS.get(found[2].lower())):
        return f"{found[4]}-{month:02}-{found[1] or found[3] or '1':0>2}"
    return None
