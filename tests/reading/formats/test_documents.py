import csv

import pytest
from sample_documents import docx, epub, odt, pdf, zipped

import tallygram as tg
from tallygram.core.errors import InputError, LimitError

RTF = (
    r"{\rtf1\ansi\ansicpg1252{\info{\title Harvest}{\author County archive}{\creatim\yr2020\mo5\dy17}}"
    r"The caf\'e9 opens.\par}"
)
SAMPLES = {
    "docx": docx("<w:p><w:r><w:t>The café opens.</w:t></w:r></w:p>"),
    "odt": odt("<p>The café opens.</p>"),
    "epub": epub({"a": "<p>The caf&eacute; opens.</p>"}, ["a"]),
    "pdf": pdf([["The café opens."]]),
    "rtf": RTF.encode(),
}


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("name", ["a.{}", "no-extension", "misnamed.doc"])
def test_a_document_gives_its_text_and_fields_under_any_name(read, format, name):
    found = read(name.format(format), SAMPLES[format]).row(0, named=True)
    assert (found["text"], found["title"], found["author"]) == ("The café opens.", "Harvest", "County archive")
    assert str(found["date"]) == "2020-05-17"


def test_documents_read_inside_an_archive_and_a_scan_is_named(read, notices):
    members = {f"a.{format}": content for format, content in SAMPLES.items()} | {"scan.pdf": pdf([None])}
    assert read("all.zip", zipped(members))["text"].to_list() == ["The café opens."] * len(SAMPLES)
    assert "scan.pdf is a PDF with no text" in notices()


def run(text, more=""):
    return f"<w:r>{more}<w:t>{text}</w:t></w:r>"


def test_word_runs_join_and_only_the_final_text_counts(blocks):
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    body = (
        f"<w:p>{run('The har')}<w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r>{run('vest')}"
        f"<w:del><w:r><w:tab/><w:delText>gone</w:delText></w:r></w:del><w:ins>{run('s')}</w:ins>"
        f"<w:moveFrom>{run('moved')}</w:moveFrom><w:r><w:instrText>PAGE</w:instrText></w:r>"
        f"{run('unseen', '<w:rPr><w:vanish/></w:rPr>')}{run('were', '<w:tab/>')}</w:p>"
        f"<w:tbl><w:tr><w:tc><w:p>{run('one')}</w:p></w:tc><w:tc><w:p>{run('two')}</w:p></w:tc></w:tr></w:tbl>"
    )
    found = blocks("a.docx", docx(body, f"<w:footnote><w:p>{run('A note.')}</w:p></w:footnote>"))
    assert found == ["The harvests were", "one", "two", "Boxed", "A note."]


def test_an_opendocument_note_cuts_no_sentence(blocks):
    note = "<note><note-citation>1</note-citation><note-body><p>A note.</p></note-body></note>"
    body = f"<h>Title</h><p>The <span>har</span>vest{note}<s/>was<o:annotation><p>hm</p></o:annotation><tab/>late.</p>"
    assert blocks("a.odt", odt(body)) == ["Title", "The harvest was late.", "A note."]


def test_a_book_follows_its_spine(blocks):
    pages = {"a": "<p>Last.</p>", "b c": "<p>First.</p>", "unlisted": "<p>No.</p>"}
    assert blocks("a.epub", epub(pages, ["b c", "a"])) == ["First.", "Last."]


def test_rtf_links_cells_and_emoji(blocks):
    link = r'{\field{\*\fldinst{HYPERLINK "http://example.org"}}{\fldrslt{\ul the site}}}'
    text = (
        rf"{{\rtf1\ansi\ansicpg1251 See {link} \u-10179?\u-8704?\par \'e4\'e0\cell har\-vest\cell\row{{\pict 00ff}}}}"
    )
    assert blocks("a.rtf", text) == ["See the site 😀", "да", "harvest"]


def test_pdf_lines_are_unwrapped_and_broken_words_rejoined(blocks):
    first = [
        "A heading",
        "The well-known harvest of that year was brought in at the inter-",
        "national fair, where the farmers who had come all the way from",
        "Kent met a well-",
        "known judge of Anglo-",
        "Saxon law.",
        "A new paragraph starts here and runs on to the page that fol-",
    ]
    assert blocks("a.pdf", pdf([first, ["lows it."]])) == [
        "A heading",
        "The well-known harvest of that year was brought in at the international fair, where the farmers who had come "
        "all the way from Kent met a well-known judge of Anglo-Saxon law.",
        "A new paragraph starts here and runs on to the page that follows it.",
    ]


def test_running_heads_go_but_a_refrain_stays(blocks):
    bodies = [[f"{word} {other}" for other in "abcde"] for word in ("oats", "rye", "wheat")]
    pages = [["Annual report", *body, f"Page {number} of 3"] for number, body in enumerate(bodies, 1)]
    assert blocks("a.pdf", pdf(pages)) == [" ".join(line for body in bodies for line in body)]
    assert " ".join(blocks("b.pdf", pdf([["la la"] * 6] * 3))).split() == ["la"] * 36
    assert " ".join(blocks("c.pdf", pdf([bodies[0]] * 3))).split().count("oats") == 15


def test_scanned_pages_among_others_are_named(blocks, notices):
    assert blocks("a.pdf", pdf([["Cover."], None])) == ["Cover."]
    assert "only a picture" in notices()


def test_subtitles_give_only_what_is_said(blocks):
    srt = "1\r\n00:00:01,000 --> 00:00:03,200\r\n{\\an8}<i>The ferry</i>\r\nleaves\r\n\r\n"
    srt += "2\r\n00:00:03,300 --> 00:00:04,000\r\nat 9\r\n\r\n3\r\n00:00:09,000 --> 00:00:10,000\r\nBring a coat\r\n"
    assert blocks("a.srt", srt) == ["The ferry leaves at 9", "Bring a coat"]
    vtt = (
        "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
        "<v Host>Salt &amp;<00:01.500><c> pepper</c>\n\nNOTE checked\n\nnext\n00:02.000 --> 00:03.000\n"
        "Salt &amp; pepper\nplease\n\n00:03.000 --> 00:04.000\n \nat 9\n"
    )
    assert blocks("a.vtt", vtt) == ["Salt & pepper please at 9"]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
CIPHER = {"META-INF/encryption.xml": '<e><CipherReference URI="book/a.xhtml"/></e>'}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", pdf([None]), "such as a scan"),
        ("a.pdf", pdf([["x"]], LOCK), "locked with a password"),
        ("a.pdf", SAMPLES["pdf"][:60], "damaged"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old format of Word"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        ("a.docx", SAMPLES["docx"][:200], "damaged"),
        ("a.odt", odt("", "<encryption-data/>"), "locked"),
        ("a.epub", epub({"a": ""}, ["a"], CIPHER), "copy-protected"),
        ("scan", b"\x89PNG\r\n\x1a\n" + bytes(40), "is an image"),
        ("a.pptx", zipped({"ppt/a.xml": "<a>x</a>"}), "own format"),
        ("a.srt", b"just words", "no cue times"),
        ("a.rtf", RTF[:-12].encode(), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_told_what_it_is(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, content)


def test_a_package_keeps_to_the_limit_on_growth(read, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.archives._FREE_EXPANSION_BYTES", 1000)
    with pytest.raises(LimitError, match="expands"):
        read("a.docx", docx(" " * 3_000_000))


def test_novels_in_tei_have_as_many_words_as_their_collection_counts(data):
    with (data / "documents/eltec-metadata.tsv").open(encoding="utf-8") as sheet:
        counted = {row["filename"]: row["numwords"] for row in csv.DictReader(sheet, delimiter="\t")}
    found = tg.diversity(data / "documents/eltec")
    assert len(found) == 5
    for name, words in found.select("document", "tokens").iter_rows():
        assert words == pytest.approx(int(counted[name.removesuffix(".xml")]), rel=0.03)


def test_a_page_that_holds_only_the_running_head_adds_nothing(blocks):
    crops = ["oats", "rye", "beans", "flax"]
    pages = [["Annual report", *(f"{crop} grew {word}" for word in "abcde")] for crop in crops]
    assert "Annual" not in " ".join(blocks("a.pdf", pdf([*pages, ["Annual report"]])))


@pytest.mark.parametrize("opening", ["\\footnote", "\\*\\footnote"])
def test_rtf_notes_follow_the_body(blocks, opening):
    assert blocks("a.rtf", "{\\rtf1 Ships{" + opening + "\\chftn Old {\\i ones}.} sail.}") == [
        "Ships sail.",
        "Old ones.",
    ]
