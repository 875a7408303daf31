"""PDF: the text of each page, less running heads and page numbers, with its lines unwrapped."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing
from itertools import chain

import pypdfium2

from tallygram.core.errors import listing
from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document
from tallygram.reading.formats.line_ends import close_up_unspaced, mend_words, unwrap
from tallygram.reading.formats.pdf_glyphs import COMPLEX_SCRIPT, rebuilt_text
from tallygram.reading.formats.pdf_notes import without_note_marks

# PDFium crashes if two threads call it at once, even on different files.
_PDFIUM = threading.Lock()
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_LIGATURES = re.compile("[\ufb00-\ufb06\ufb50-\ufdff\ufe70-\ufefc]+")
_MARGIN_LINES = 2
_FEWEST_REPEATS = 3
_LONGEST_NAME, _MOST_NAMES = 40, 20
_NUMBER = re.compile(r"\d+")


def read_pdf(file: InputFile) -> Parsed:
    try:
        with _PDFIUM:
            texts, pictured, properties = _extract(file.data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise NotTextError(
                f"{file.name} is a PDF that is locked with a password; save a copy without one."
            ) from error
        raise damaged(file.name, "a PDF", error) from error
    if not any(text.strip() for text in texts):
        raise NotTextError(f"{file.name} is a PDF with no text, such as a scan; run it through an OCR program first.")
    pages = [[" ".join(line.split()) for line in text.strip().split("\r\n")] for text in texts]
    notices = ["Left out the page numbers and running heads of PDF files."] if _drop_margins(pages) else []
    if pictured:
        notices.append(
            f"{file.name} has pages with only a picture, which need OCR if they are scans: {listing(pictured)}."
        )
    if unread := [number for number, text in enumerate(texts, 1) if not text.strip() and number not in pictured]:
        notices.append(f"{file.name} has pages that gave no text, as they are blank or damaged: {listing(unread)}.")
    text = mend_words(_joined(pages))
    if not text.isascii():
        text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), close_up_unspaced(text))
    title, author, created = properties
    day = re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", created)
    fields = {"title": title.strip("? "), "author": author, "date": day and "-".join(day.groups())}
    return one_document(text, fields)._replace(notices=tuple(notices))


def _extract(data: bytes) -> tuple[list[str], list[int], list[str]]:
    """Each page's text, the numbers of pages with a picture and no text, and the title, author and date."""
    texts, pictured = [], []
    with pypdfium2.PdfDocument(data) as document:
        for index in range(len(document)):
            try:
                page = document[index]
            except pypdfium2.PdfiumError:
                texts.append("")
                continue
            with closing(page):
                texts.append(_page_text(page))
                if not texts[-1].strip() and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                    pictured.append(index + 1)
        return texts, pictured, [_property(document, key) for key in ("Title", "Author", "CreationDate")]


def _page_text(page: pypdfium2.PdfPage) -> str:
    characters = page.get_textpage()
    text = characters.get_text_range()
    if not text.isascii() and COMPLEX_SCRIPT.search(text):
        return rebuilt_text(page, characters)
    return without_note_marks(text, characters)


def _property(document: pypdfium2.PdfDocument, key: str) -> str:
    try:
        return str(document.get_metadata_value(key))
    except UnicodeError:
        return ""


def _joined(pages: list[list[str]]) -> str:
    pages = [page for page in pages if any(page)]
    # A speaker's name opens a paragraph, however full the line before it is.
    openings = Counter(line.partition(":")[0] for page in pages for line in page if ":" in line[:_LONGEST_NAME])
    names = tuple(f"{name}:" for name, count in openings.most_common(_MOST_NAMES) if count > 1 and not name.islower())
    pages = [[part for line in page for part in (("", line) if line.startswith(names) else (line,))] for page in pages]
    following = [page[0] for page in pages[1:]]
    return "".join(chain.from_iterable(map(unwrap, pages, [*following, ""]))).strip()


def _drop_margins(pages: list[list[str]]) -> bool:
    """Remove lines that, but for their numbers, stand at the edge of a third of the pages and nowhere else."""
    full = [page for page in pages if len(page) > 2 * _MARGIN_LINES]
    # On pages that are all alike, as copies of a form are, every line repeats.
    if len({_NUMBER.sub("0", page[len(page) // 2]) for page in full}) < _FEWEST_REPEATS:
        return False
    edges = [*range(_MARGIN_LINES), *range(-_MARGIN_LINES, 0)]
    shapes = [[_NUMBER.sub("0", page[place]) for place in edges] for page in full]
    repeats = Counter(shape for page in shapes for shape in set(page) if shape)
    margins = {shape for shape, count in repeats.items() if count >= max(_FEWEST_REPEATS, len(full) / 3)}
    if margins:
        inside = "\n".join(line for page in full for line in page[_MARGIN_LINES:-_MARGIN_LINES])
        within = Counter(_NUMBER.sub("0", inside).split("\n"))
        margins = {shape for shape in margins if 2 * within[shape] < repeats[shape]}
    for page in pages:
        at_edges = {place % len(page) for place in edges if -len(page) <= place < len(page)}
        for place in sorted(at_edges, reverse=True):
            if _NUMBER.sub("0", page[place]) in margins:
                del page[place]
    return bool(margins)
