"""Deleted, hidden and decorative text. The `mill` samples are one document, as LibreOffice saves it in each format."""

from pathlib import Path

import pytest
from sample_documents import WORD, docx, epub, zipped

import tallygram as tg

MILL = """Millers rise early. The wheel turns all day. Sacks of barley😊wait by the storehouse.
    Carts come from the café, мельница and 水車. Oats Rye Spelt""".split()
ASIDES = "Except in frost. Mind the step.".split()


@pytest.mark.parametrize("format", ["odt", "docx", "rtf"])
def test_one_document_gives_the_same_words_in_each_format(format):
    found = tg.read(Path(__file__).parent / f"samples/mill.{format}")
    words = found.texts[0].split()
    assert words[: len(MILL)] == MILL
    assert sorted(words[len(MILL) :]) == sorted(ASIDES)
    assert found.meta["title"][0] == "Дневник mill"


def paragraph(text, settings=""):
    return f"<w:p><w:pPr>{settings}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('<w:framePr w:dropCap="drop"/>', ["Mills"]),
        ("<w:rPr><w:del/></w:rPr>", ["Mills"]),
        ("<w:rPr><w:vanish/></w:rPr>", ["Mills"]),
        ('<w:framePr w:w="900"/>', ["M", "ills"]),
        ("<w:rPr><w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange></w:rPr>", ["M", "ills"]),
    ],
)
def test_a_word_paragraph_with_no_visible_end_joins_the_next(blocks, settings, expected):
    assert blocks("a.docx", docx(paragraph("M", settings) + paragraph("ills"))) == expected


def test_a_word_style_may_hide_a_paragraph(blocks):
    body = paragraph("Question.") + paragraph("Answer.", '<w:pStyle w:val="Key"/>') + paragraph("Next.")
    parts = {
        "word/document.xml": f"<w:document {WORD}>{body}</w:document>",
        "word/styles.xml": f'<w:styles {WORD}><w:style w:styleId="Key"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>',
    }
    assert blocks("a.docx", zipped(parts)) == ["Question.", "Next."]


def test_word_keeps_an_emoji_once(blocks):
    emoji = '<mc:Choice><s:symEx xmlns:s="urn:s" s:char="1F33E"/></mc:Choice><mc:Fallback><w:t>🌾</w:t></mc:Fallback>'
    assert blocks("a.docx", docx(f"<w:p><w:r><w:t>oats</w:t>{emoji}<w:t>rye</w:t></w:r></w:p>")) == ["oats🌾rye"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"a \v no \v0 b {\deleted no\par }c \v no\plain d", "a b c d"),
        (r"\pard\dropcapli3\dropcapt1 M\par\pard ills", "Mills"),
        (r"{\header no{\shp{\*\shpinst{\shptxt no}}}}{\listtext 1.\tab}a{\deleted{\footnote\plain no}}", "a"),
        (r"\ansicpg932 \'83\\\'83t\'83g", "ソフト"),
        (r"{\fonttbl{\f1\fcharset204 A;}{\f2\fcharset161 B;}}{\f1\'e4\'e0} {\f2\'e1} \'e9", "да α é"),
        (r"{\uc2\u27700\'90\'85}\u233 e\uc0\u233 e", "水éée"),
        ("a{\\pict\\bin3 }\0{}b", "ab"),
    ],
)
def test_rtf_gives_what_a_word_processor_shows(blocks, source, expected):
    assert blocks("a.rtf", "{\\rtf1 " + source + "}") == [expected]


def test_a_book_leaves_out_its_apparatus(blocks):
    page = (
        '<p><img alt="M"/>il<span role="doc-pagebreak">xiv</span>ls<a role="doc-noteref" href="#n">b</a> '
        '<span class="x key">no </span><del>no </del><span class="wide">grind</span>'
        '<span class="pagenum">[Pg 7]</span> <span class="pagebreak">all through the night.</span></p>'
    )
    sheet = "span.key, h1 { display: none }\n@media print { p { margin: 0 } .wide { display: none } }"
    contents = '<p><item id="a" href="a.xhtml"/><item id="s" href="s.css"/><itemref idref="a"/></p>'
    book = epub({"a": page}, ["a"], {"book/a.opf": contents, "book/s.css": sheet})
    assert blocks("a.epub", book) == ["Mills grind all through the night."]


@pytest.mark.parametrize(
    "body",
    [
        "<p><hi>Mil-</hi><lb/><hi>lers</hi> rise</p>",
        '<p>Mil<pc>-</pc>\n<pb/>\n<fw>12</fw>\n<lb break="no"/>\nlers rise</p>',
        "<p>Mil¬\n<pb/><lb/>lers<lb/>rise</p>",
        "<p>Mill<subst>\n<del>a</del>\n<add>e</add>\n</subst>rs <surplus>rise </surplus>rise</p>",
        "<p>Millers <app><rdgGrp><rdg>a</rdg></rdgGrp><rdgGrp><rdg>b</rdg><lem>rise</lem></rdgGrp></app></p>",
        '<note>The chair:</note><u who="#a">Millers<incident><desc>a bell</desc></incident>rise<note>Noise</note></u>',
    ],
)
def test_tei_gives_one_reading_in_whole_words(blocks, body):
    assert blocks("a.xml", f"<TEI><teiHeader/><text>{body}</text></TEI>") == ["Millers rise"]


def test_alto_gives_its_blocks_with_broken_words_whole(blocks):
    def line(words, end=""):
        return (
            "<TextLine>" + "<SP/>".join(f'<String CONTENT="{word}"/>' for word in words.split()) + f"{end}</TextLine>"
        )

    half = '<String CONTENT="{}" SUBS_TYPE="HypPart{}" SUBS_CONTENT="Zucker"/>'
    first = line("The mil", '<HYP CONTENT="-"/>') + line("ler sold bar¬") + line("ley and")
    first += f'<TextLine>{half.format("Zuk", 1)}<HYP CONTENT="-"/></TextLine>'
    first += f'<TextLine>{half.format("ker", 2)}<SP/><String CONTENT="too."/></TextLine>'
    page = (
        '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Description><fileName>a.tif</fileName></Description>'
        f"<Layout><Page><TopMargin><TextBlock>{line('14 Gazette')}</TextBlock></TopMargin><PrintSpace>"
        f"<TextBlock>{first}</TextBlock><TextBlock>{line('Prices')}</TextBlock></PrintSpace></Page></Layout></alto>"
    )
    assert blocks("a.xml", page) == ["The miller sold barley and Zucker too.", "Prices"]


@pytest.mark.parametrize(
    "block",
    [
        '---\ntitle: "Mills: a tour"\ndate: 2021-03-04\ntags:\n  - flour\n---',
        "+++\ntitle = 'Mills: a tour'\ndate = 2021-03-04\n+++",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_front_matter_gives_fields_and_no_words(read, block, line_end):
    post = f"{block}\nThe wheel turns.\n".replace("\n", line_end)
    found = read("a.md", post, docs="line").filter(text="The wheel turns.").row(0, named=True)
    assert (found["title"], str(found["date"]), found["line"]) == ("Mills: a tour", "2021-03-04", block.count("\n") + 2)
    assert read("a.md", post)["text"].item().strip() == "The wheel turns."


def test_a_long_post_loses_its_front_matter_too(read, monkeypatch):
    monkeypatch.setattr("tallygram.reading.batching.plain_text.JUDGED_BYTES", 30)
    found = read("a.md", "---\ntitle: Mills\n---\nThe wheel turns all day.\n")
    assert (found["title"].item(), found["text"].item().strip()) == ("Mills", "The wheel turns all day.")


@pytest.mark.parametrize("docs", ["file", "line"])
def test_front_matter_is_text_in_a_file_that_is_read_as_it_is(read, docs):
    found = read("a.md", "---\ntitle: Mills\n---\nThe wheel turns.\n", input_format="txt", docs=docs)
    assert "title: Mills" in "".join(found["text"])
    assert "title" not in found.columns


def test_text_between_two_rules_is_no_front_matter(read):
    assert "Once upon" in read("a.md", "---\nOnce upon a time: a mill.\n---\nThe end.")["text"].item()


def test_scraped_cells_lose_their_tags_and_scripts(read):
    cell = "<section data-x1=a><figure>a<figcaption>b</figcaption></figure><script async>no()</script><small>c</small>"
    assert read("a.csv", f"id,text\n1,{cell} <time>\n")["text"].item().split() == ["a", "b", "c", "<time>"]
