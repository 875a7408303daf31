"""How the start of a file shows its format. Every text file is put to these tests, so each fails fast."""

import re

# People type a title above what a program wrote.
_TITLE = r"(?:[^\n]{1,100}+\n++)??"

ZIP = r"PK\x03\x04"
XML_PROLOGUE = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*"
TELEGRAM = (
    r'\s*\{\s*(?:"about":\s*"[^"]*Telegram|(?:"(?:name|type|id)":[^\n]{1,300}?,\s*){2,3}'
    r'"messages":\s*\[\s*\{\s*"id":\s*-?\d+,\s*"type":\s*"(?:message|service)"'
    r'|(?=.*"(?:messages|chats)":)(?=.*"(?:from_id|actor_id|text_entities)":)(?=.*"type":\s*"(?:message|service)"))'
)
MESSENGER = (
    r'\s*\{(?=.*"participants":)'
    r'(?=.*"(?:sender_name|senderName)":|\s*"participants":\s*\[(?:\s*\{\s*"name":[^{}]*\},){20})'
)

# Any comments, then the columns' names, or token 1 with the ten columns of CoNLL-U or the head of CoNLL-2009.
CONLLU = (
    r"(?:[ \t]*\n|#[^\n]*\n)*(?:# *global\.columns *=|"
    r"1(?:-\d+)?(?:\t[^\t\n]+){5}(?:(?:\t[^\t\n]+){2}(?=\t\d))?\t(?:\d+|_)(?:\t[^\t\n]+){3})"
)
_TAG = r"(?:[A-Z][A-Z\d$+*-]{0,11}|[^\w\s]{1,3}|-[LR]RB-)"
_COMMON_TAG = r"(?:N[NP]\w{0,3}|NOUN|V[BV]\w{0,2}|VERB|DT|DET|AT0?|JJ|ADJ|IN|PRP)"
_CELL = r"[^\t\n]{1,60}"
VERTICAL = (
    # A tag or a tab comes soon. A first line with a tab is no title, but may be a table's header.
    rf"(?=\s*<|[^\t]{{0,200}}+\t)(?:(?![^\n]*\t){_TITLE})?(?:"
    # Lines that are XML tags, then two lines of a word and its columns.
    r"\s*(?:<[^\n]*>\s*\n)+(?:[^\s<]{1,80}\t[^\n]+\n(?:<[^\n]*>\s*\n)*){2}|"
    # Or every line is a word with its tag and perhaps its lemma, as TreeTagger writes. A table may look like that, so
    # there must be no header, and one word must be a full stop or a comma, or have a common tag and be its own lemma.
    r"(?![^\n]*\t(?i:lemma|[ux]?pos|tag)\s)"
    rf"(?=\s*+(?:(?:\d+\t)?{_CELL}\t(?:{_CELL}\t)?(?:[A-Z][\w:$+*./|-]{{0,30}}|[^\w\s]{{1,3}}|-[LR]RB-)"
    rf"(?:\t{_CELL}){{0,2}}(?:\t*\n\s*|\Z)|<[^\n]*>\s*){{3,}}+[^\n]*\Z)"
    rf".*?\n(?:\d+\t)?(?:[.,?!。]\t(?!\d)|(?P<word>[^\W\d]+)\t{_COMMON_TAG}\t(?P=word)\n)|"
    # Whatever its tags look like, a full stop that is its own lemma shows a tagger's work.
    rf"(?![^\n]*\t(?i:lemma)\s)(?:{_CELL}\t{_CELL}\t{_CELL}\n++){{2,}}?\.\t(?![\d.]+\t){_CELL}\t\.\n)"
)
# Every word has a tag. Some word in lower case has a common one, such as NN or VERB; or, where the tags are in lower
# case as in the Brown corpus, there are a noun and an article or a verb.
_ALL_TAGGED = "|".join(
    rf"{evidence}\s*(?:<[^<>\n]*>\s*|[^\s<]\S{{0,80}}{tag}(?:\s+|\Z)){{3,}}+\S*\Z"
    for evidence, tag in (
        (rf"(?=.*?(?:[a-z]|[^\0-\x7f])[_/]{_COMMON_TAG}[\s_/])", rf"[_/]{_TAG}(?:[_/]\S{{1,80}})?"),
        (r"(?=.*?\w/n(?:[np]s?)?[\s-])(?=.*?\w/(?:at|v|vb[dgnz]?)\s)", r"/[^\s/]{1,24}"),
    )
)
WORD_TAG = rf"{_TITLE}(?=\s*+(?:<[^<>\n]*>\s*)*[^\s_/]{{0,80}}+[_/])(?:{_ALL_TAGGED})"
# A header that names a document or sentence, a token, and a lemma or part of speech, in any order.
TOKEN_TABLE = "".join(
    rf'(?=(?:sep=.\s*\n)?(?:[^\n]*[,;\t])? *"? *(?i:{names})_? *"? *[,;\t\n])'
    for names in ("doc[ _]id|sent(?:ence)?[ _]id", "token|form|word", "lemma|[ux]?pos")
)

# The date and time that start a WhatsApp message, whatever the locale's words and separators.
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
# A program's log has the layout of a chat, with a level where the sender is.
_NO_LEVEL = r"(?![^:\n]*\b(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE|FATAL|CRITICAL)\b)"
WHATSAPP = rf"{_TITLE}(?={STAMP})(?:[^\n]*\n){{0,30}}?{STAMP}{_NO_LEVEL}[^:\n]{{1,80}}:\s"
# Zoom saves a chat with "From Ann to Everyone:" above each message, and a recording's with the name between tabs.
ZOOM_LABEL = r"\d\d:\d\d:\d\d(?:[\t ]+From +([^\n]{1,80}?)(?: +[Tt]o [^\n:]{1,80})? ?:\s|\t([^\t\n]{1,80}):\t)"
ZOOM = rf"(?=\d\d:\d\d:\d\d\s{_NO_LEVEL}){ZOOM_LABEL}"

NEXIS_COUNTER = r"(?m)^[ \t]*(?:\d+ of \d+ DOCUMENTS?|Dokument \d+ von \d+|Document \d+ de \d+)[ \t]*$"
# The article's length, and on the next line its date. Either may follow a field code.
_LENGTH = r"(?:WC\s+)?\d[\d,. ]* (?:words|mots|Wörter|palabras|parole|palavras)\s*\n(?=(?:PD\s+)?\d[^\n]*\d{4})"
FACTIVA_LENGTH = f"(?m)^{_LENGTH}"
# The headline and byline are all that stands above the first article's length.
FACTIVA = rf"(?:[^\n]{{0,400}}+\n++){{1,20}}?{_LENGTH}"
MBOX_SEPARATOR = r"From [^\n]{1,300} (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [^\n]{6,12} \d\d?:\d\d[^\n]{0,30}"
# Scopus's stand-in for a missing abstract, or a closing notice of copyright. Both `re` and Polars read this.
PUBLISHERS_WORDS = r"^\[No abstract available\]$|\s(?:Copyright:? )?(?:©|\([Cc]\) (?:19|20)\d\d\b).{0,250}$"

# A memo also starts with "From:" and "Date:", but only programs write these headers.
MAIL = (
    rf"\s*{MBOX_SEPARATOR}\s*\n[\w-]+:|(?=[\w-]+:)(?:[\w-]+:[^\n]*\n|[ \t][^\n]*\n)*?"
    r"(?i:Message-ID: *<|Received: +(?:from|by) |MIME-Version: *1|Newsgroups: |Lines: \d+\n)"
)
REFERENCES = r"\s*(?:(?:[^\n]{0,200}\n){0,6}?TY  ?- [A-Z]|PMID- ?\d|FN [^\n]*\nVR \d|PT [A-Z]\s*\n[A-Z]{2} |PT\tAU\t)"
_NUMBER = r" -?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
# word2vec's header, then a word and either fractions or bytes that no text has.
_WORD2VEC = rf"\d+ \d+ *\n\S++(?:(?=[^\n]*\d\.\d)(?:{_NUMBER}){{2,}}+(?: *\n| ?\S*\Z)| .{{0,400}}?[\0-\x08\x0e-\x1a])"
# Two lines of a word and its numbers, or one very long line. Unlike most tables, vectors have negative fractions.
_GLOVE = rf"(?=(?:\S++(?:{_NUMBER}){{3,}}+ *\n){{2}}|\S++(?:{_NUMBER}){{100}}).*? -0\.\d"
VECTORS = f"{_WORD2VEC}|{_GLOVE}"


def is_nexis(start: str) -> object:
    """Every download has a year near its start, and one character is found far more quickly than a word."""
    if "1" not in start and "2" not in start:
        return False
    if "Job Number:" in start or "\nLength:" in start:
        return re.search(r"(?ms)^Job Number:.*^Documents? \(\d+\)|^Length:\s\d+ words\s*$.*^Body\s*$", start)
    return (" DOCUMENT" in start or "ument 1 " in start) and re.search(NEXIS_COUNTER, start)
