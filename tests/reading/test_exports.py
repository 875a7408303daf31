"""Exports from databases, mail programs and crawlers. The people and papers in them are invented."""

import gzip
from datetime import date, datetime
from email.message import EmailMessage

import polars as pl
import pytest

import tallygram as tg
from tallygram.reading.files import contents


@pytest.fixture
def read(tmp_path):
    def read(content, name="export.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tg.read(tmp_path / name, **options)

    return read


RIS = """Provider: A library

TY  - JOUR
T1  - Owls of the
      north
AU  - Lund, A.
AU  - Öst, B.
Y1  - 2004/05//
N2  - They hunt by ear. © 2004 Some Press.
KW  - owls
hearing
DO  - https://doi.org/10.1234/owl.5
ER  -
TY  - BOOK
TI  - Voles
PY  - 2010
ER  -
"""
MEDLINE = """
PMID- 1
DA  - 20200101
DP  - 2004 May-Jun
TI  - Owls of the
      north
LID - S1-2 [pii]
LID - 10.1234/owl.5 [doi]
AB  - They hunt
      by ear.
FAU - Lund, Ada
AU  - Lund, A.
AU  - Öst, B.
OT  - owls
OT  - hearing

PMID- 2
DP  - 2010
TI  - Voles
"""
WEB_OF_SCIENCE = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Lund, A.
   Öst, B.
TI Owls of the
   north
DE owls; hearing
AB They hunt by ear. (C) 2004 Some Press. All rights reserved.
PY 2004
DI 10.1234/owl.5
DA 2020-01-01
ER

PT B
TI Voles
PY 2010
ER

EF"""
TABBED = (
    "PT\tAU\tTI\tDE\tAB\tPY\tDI\n"
    "J\tLund, A.; Öst, B.\tOwls of the north\towls; hearing\tThey hunt by ear.\t2004\t10.1234/owl.5\t\n"
    "B\t\tVoles\t\t\t2010\t\t\n"
)


@pytest.mark.parametrize("export", [RIS, MEDLINE, WEB_OF_SCIENCE, TABBED], ids=["ris", "medline", "wos", "tabbed"])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_list_of_references_gives_the_same_documents(read, export, encoding, line_end):
    corpus = read(export.replace("\n", line_end).encode(encoding))
    assert corpus.texts.to_list() == ["Owls of the north\n\nThey hunt by ear.", "Voles"]
    assert corpus.meta.select("year", "author", "keywords", "doi").rows() == [
        (2004, "Lund, A.; Öst, B.", "owls; hearing", "10.1234/owl.5"),
        (2010, None, None, None),
    ]


def test_records_are_whole_wherever_a_large_file_is_cut(read, monkeypatch):
    monkeypatch.setattr(contents, "PART_BYTES", 50)
    assert read(MEDLINE * 20).texts.to_list() == ["Owls of the north\n\nThey hunt by ear.", "Voles"] * 20


def test_the_text_of_a_scopus_table_is_its_abstract_without_the_publishers_words(read):
    cited = "Lund A., A long paper on owls and on voles, (2001); " * 9
    rows = f'Lund A.,Owls hunt by ear. © 2004 Some Press.,"{cited}",2-s2.0-1\nBerg B.,[No abstract available],,2-s2.0-2'
    assert read(f"Authors,Abstract,References,EID\n{rows}", "scopus.csv").texts.to_list() == ["Owls hunt by ear.", ""]


NEXIS_UNI = """Job Number: 1
Documents (2)
1. Mill closes
Narrowed by: Timeline: Jan 1, 2020
Mill closes
Valley News
May 3, 2020 Sunday
Late Edition
Copyright 2020 Valley News
Length:\xa05 words
Byline:\xa0Ada Lund
Highlight: A teaser
Body
LEEDS: The wheel has stopped.
Classification
Language: ENGLISH
Subject: MILLS (90%)
Load-Date: May 4, 2020
End of Document
March 2019
Talblatt
Dienstag 2. März 2021
Length: 3 words
Body
Das Rad steht.
Load-Date: March 3, 2021
End of Document
"""
OLD_NEXIS = """Download Request: All Documents

                1 of 2 DOCUMENTS

                  Valley News

               May 3, 2020 Sunday
                  Late Edition

Mill
closes

BYLINE: Ada Lund

LENGTH: 5 words

DATELINE: Leeds

LEEDS: The wheel has stopped.

LOAD-DATE: May 4, 2020

LANGUAGE: ENGLISH

           Copyright 2020 Valley News

                Dokument 2 von 2

                    Talblatt

              Dienstag 2. März 2021

March 2019

LÄNGE: 3 Wörter

Das Rad steht.

             Copyright 2021 Talblatt
"""
FACTIVA = """Business
Mill closes
By Ada Lund of our staff
5 words
3 May 2020
09:15
Valley News
VALNEW
English
(c) 2020 Valley News
LEEDS: The wheel has stopped.
Document VALNEW0020200503eg5300001

March 2019
3 Wörter
2 März 2021
Talblatt
Copyright 2021 Talblatt
Das Rad steht.
Dokument TALBLA0020210302eh3200002

Search Summary
"""


def factiva_page():
    first = {"HD": "Mill closes", "WC": "5 words", "PD": "3 May 2020", "SN": "Valley News", "LP": "LEEDS: The wheel"}
    second = {"HD": "March 2019", "WC": "3 Wörter", "PD": "2 März 2021", "SN": "Talblatt", "TD": "Das Rad steht."}
    first["LP"] += " has stopped."
    last = {"NS": "gcat : General", "AN": "Document VALNEW0020200503eg5300001"}
    rows = (f"<tr><td><b>{code}</b>&nbsp;<td>{text}" for one in (first, second) for code, text in (one | last).items())
    return f"<html><style>{'p {margin: 0}' * 999}</style><h1>Factiva</h1><table>{''.join(rows)}</table></html>"


@pytest.mark.parametrize("export", [NEXIS_UNI, OLD_NEXIS, FACTIVA, factiva_page()], ids=["uni", "old", "plain", "page"])
def test_every_download_of_news_gives_the_same_articles(read, export):
    corpus = read(export)
    assert corpus.texts.to_list() == ["Mill closes\n\nLEEDS: The wheel has stopped.", "March 2019\n\nDas Rad steht."]
    assert corpus.meta.select("date", "publication").rows() == [
        (date(2020, 5, 3), "Valley News"),
        (date(2021, 3, 2), "Talblatt"),
    ]


def test_articles_with_no_known_end_are_refused_and_not_lost(read):
    with pytest.raises(tg.InputError, match="no 'End of Document'"):
        tg.ngrams(read(NEXIS_UNI.replace("End of Document", "Slut")))


def letter(text, subtype="plain", **content):
    message = EmailMessage()
    message["From"], message["Subject"] = '"Öst, Bo" <bo@example.org>', "Smörgås"
    message["Date"] = "Tue, 02 Mar 2021 23:30:00 -0800"
    message.set_content(text, subtype, **content)
    return message


@pytest.mark.parametrize(
    "reply",
    [
        "Yes, señor.\n\nOn Mon, 1 Mar 2021 at 09:00, Ada Lund <ada@example.org>\nwrote:\n\n> Lunch?\n>> Hm",
        "Am 01.03.21 um 09:00 schrieb Ada Lund:\n> Lunch?\n\nYes, señor.\n-- \nBo, head of sales",
        "Yes, señor.\n\n-----Original Message-----\nFrom: Ada\n\nLunch?",
        "Yes, señor.\n\nFrom: Ada Lund\nSent: Monday\n\nLunch?",
    ],
)
@pytest.mark.parametrize("content", [{"cte": "base64"}, {"cte": "quoted-printable", "charset": "latin-1"}])
def test_a_message_is_decoded_and_holds_only_its_senders_words(read, reply, content):
    corpus = read(bytes(letter(reply, **content)), "1.eml")
    assert corpus.texts.to_list() == ["Yes, señor."]
    assert corpus.meta.select("sender", "address", "subject", "date").row(0) == (
        "Öst, Bo", "bo@example.org", "Smörgås", datetime(2021, 3, 2, 23, 30)
    )  # fmt: skip


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b"  \n"])
def test_a_mailbox_is_read_whatever_its_line_ends(read, line_end):
    text = "señor " * 30
    message = b"From bo@example.org Tue Mar  2 23:30:00 2021\n%s\n" % bytes(letter(text, cte="quoted-printable"))
    box = b"\n\n".join(block.replace(b"\n", line_end) for block in (message * 2).split(b"\n\n"))
    corpus = read(box.replace(b"\n", b"\r") if line_end == b"\r" else box)
    assert [found.split() for found in corpus.texts] == [text.split()] * 2


def test_a_mailbox_counts_each_message_once_and_no_attachment(read):
    both = letter("Bring these:\n> cups\nFrom here on, walk.")
    both.add_alternative("<p>Bring these</p>", "html")
    both.add_attachment("The minutes.", filename="minutes.txt")
    page = letter('<p>Fine.<p>Ada wrote:<blockquote type="cite">Lunch?</blockquote>Soon.', "html")
    box = b"".join(b"From 1@xxx Tue Mar 02 23:30:00 +0000 2021\n%s\n" % bytes(one) for one in (both, page))
    texts = [" ".join(text.split()) for text in read(box, "Inbox").texts]
    assert texts == ["Bring these: From here on, walk.", "Fine. Soon."]


def crawled(kind, body):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://example.org/\r\nContent-Length: {len(body)}"
    return b"%s\r\n\r\n%s\r\n\r\n" % (head.encode(), body)


def test_a_crawl_gives_its_pages_and_is_refused_if_cut_short(read):
    page = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>A <b>page</b>"
    records = [crawled("warcinfo", b"a: b"), crawled("conversion", b"WARC/1.0\nis a format"), crawled("response", page)]
    corpus = read(b"".join(map(gzip.compress, records)), "a.warc.wet.gz")
    assert corpus.texts.to_list() == ["WARC/1.0\nis a format", "A page"]
    assert corpus.meta["url"].to_list() == ["http://example.org/"] * 2
    with pytest.raises(tg.InputError, match="not as long as it says"):
        tg.ngrams(read(b"".join(records)[:-9], "cut.wet"))


def test_latex_gives_its_prose(read):
    source = r"""\documentclass{article}\newcommand{\x}{unused}\title{Caf\'e life}\author{Ada Lund}
        \begin{document}\maketitle\section*{Start}\label{sec:a}
        Half\footnote{A note.} of \textbf{us}, 50\%, % not this \begin{verbatim}
        drink \href{http://example.org}{tea}\parencite[p.~3]{lund} $x^2$ daily.
        \begin{equation}e=mc\end{equation}\begin{verbatim}code { $\end{verbatim}
        \begin{figure}[ht]\includegraphics[width=2cm]{cup.png}\caption{A cup}\end{figure}
        \begin{tabular}{ll}hot&cold\end{tabular}
        \end{document} Left over."""
    words = "Café life Start Half of us, 50%, drink tea daily. A cup hot cold A note."
    assert read(source, "paper.tex").texts[0].split() == words.split()


def test_fasttext_labels_become_a_field(read):
    corpus = read("__label__tea a green leaf\n\n__label__tea __label__milk a white cup\n", "drinks.train")
    assert corpus.texts.to_list() == ["a green leaf", "a white cup"]
    assert corpus.meta["label"].to_list() == ["tea", "milk, tea"]


@pytest.mark.parametrize(
    "text",
    [
        "From: the manager\nDate: Monday\nSubject: keys\n\nReturn them.",
        "From here we left on Mon the 3rd at 10:30\nand walked.",
        "My essay\n500 words\n3 May 2020\n\nIt begins.",
        "Body\nand soul\nBody\n",
        "Ada 1 2 3\nBo 4 5 6\n",
        "3 4\nten 0.5 and more\n",
    ],
)
def test_text_that_only_resembles_an_export_stays_whole(read, text):
    assert read(text).texts.to_list() == [text]


QUESTIONS = [f"Thinking of your last visit to our shop, what did you make of the {it}?" for it in ("tea", "cake")]


def test_the_text_column_may_be_given_by_its_number_or_its_start(read):
    table = pl.DataFrame({"id": [2], "Why not?": ["too far"], QUESTIONS[0]: ["too weak"], QUESTIONS[1]: ["too dry"]})
    for wanted, text in {"2": "too far", "4": "too dry", "why": "too far"}.items():
        assert read(table.write_csv(), "survey.csv", text=wanted).texts.to_list() == [text]
    for wanted in (None, "Thinking", "5"):
        with pytest.raises(tg.InputError, match=r"3 \(Thinking of .{1,40}tea\?\), 4 \(Thinking of .{1,40}cake\?\)"):
            tg.ngrams(read(table.write_csv(), "survey.csv", text=wanted))
