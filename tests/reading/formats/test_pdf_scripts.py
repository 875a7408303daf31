"""The samples are `scripts.html` as Chromium and LibreOffice print it, so that page is the right answer."""

from pathlib import Path

import pypdfium2
import pytest
from lxml import html
from sample_documents import pdf

import tallygram as tg
from tallygram.reading.formats.pdf_glyphs import rebuilt_text

SAMPLES = Path(__file__).parent / "samples"
PARAGRAPHS = {part.get("lang"): part.text for part in html.parse(SAMPLES / "scripts.html").iterfind(".//p[@lang]")}


@pytest.fixture(scope="module", params=["chromium", "libreoffice"])
def printed(request):
    return " ".join(tg.read(SAMPLES / f"{request.param}.pdf").texts[0].split())


@pytest.mark.parametrize("language", PARAGRAPHS)
def test_a_printed_page_reads_as_it_was_written(printed, language):
    if language == "th":
        # Its last phrase is wrapped, at a different word by each program.
        *phrases, last = PARAGRAPHS[language].split()
        assert " ".join([*phrases, last[:40]]) in printed
        assert last in printed.replace(" ", "")
    else:
        assert PARAGRAPHS[language] in printed


def test_arabic_in_an_english_line_keeps_its_order_and_notes_lose_their_numbers(printed):
    assert "The harvest was late, in 5" in printed
    assert "H2O by 1950. They call it سوق الخميس in the first town." in printed


def test_a_glyph_that_is_drawn_twice_is_read_once():
    with pypdfium2.PdfDocument(pdf([["all mills)Tj .4 .3 Td(all)Tj 13.3 0 Td(mills"]])) as document:
        page = document[0]
        assert rebuilt_text(page, page.get_textpage()).split() == ["all", "mills"]


def raised(number):
    """Closes the line's string, draws the number small and high, and opens the string again."""
    return f")Tj/F 6 Tf 4 Ts({number})Tj/F 10 Tf 0 Ts("


def test_the_number_of_a_note_joins_no_word_but_a_power_does(blocks):
    lines = [
        f"The harvest{raised(1)} of 1950.{raised(12)} Others{raised('3,4')} gave B12 to 5 km{raised(2)} of",
        "40 fields.",
        f"{raised(1)}Of barley.",
    ]
    found = " ".join(blocks("a.pdf", pdf([lines])))
    assert found == "The harvest of 1950. Others gave B12 to 5 km2 of 40 fields. Of barley."


def test_a_number_in_a_higher_cell_is_kept(blocks):
    assert " ".join(blocks("a.pdf", pdf([["Barley)Tj 90 5 Td(12"]]))).split() == ["Barley", "12"]


@pytest.mark.parametrize(("sound", "broken"), [(b"(Lost.)Tj", b"(Lost.)XX"), (b"7 0 obj\n<<", b"7 0 obj\n  ")])
def test_a_page_that_gives_no_text_is_named(blocks, notices, sound, broken):
    assert blocks("a.pdf", pdf([["First."], ["Lost."], ["Last."]]).replace(sound, broken)) == ["First.", "Last."]
    assert "a.pdf has pages that gave no text, as they are blank or damaged: 2." in notices()


def test_a_rebuilt_line_keeps_a_power_too():
    with pypdfium2.PdfDocument(pdf([[f"The field{raised(12)} has 90 m{raised(2)} of rye."]])) as document:
        page = document[0]
        assert rebuilt_text(page, page.get_textpage()).split() == "The field has 90 m2 of rye.".split()


def test_a_printed_interview_is_read_in_turns_and_keeps_its_notices(read, notices):
    lines = [
        "Interviewer: What did you grow on the plot in the first year",
        "Ann: Mostly beans, and a few rows of leeks by the fence, and",
        "then potatoes.",
        "Interviewer: And what did you grow on it in the year after?",
        "Ann: Nothing at all, since the river came over the whole of it.",
    ]
    assert read("a.pdf", pdf([lines, []]))["speaker"].to_list() == ["Interviewer", "Ann"] * 2
    assert "only a picture" in str(notices())
