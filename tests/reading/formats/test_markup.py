import pytest
from lxml import etree
from sample_documents import zipped

import tallygram as tg
from tallygram.core.errors import InputError, LimitError, OptionError

PAGE = """<!DOCTYPE html><html><head><title>News</title><meta name="Author" content="The desk">
<style>p { margin: 0 }</style></head><body><nav>Home</nav><script>var a = "<p>no</p>";</script>
<article id="a"><time datetime="2024-03-01">Friday</time><p class="said">The c<b>af</b>&eacute;<!-- no -->
opens.<p hidden>No.</article><article id="b"><p class="said">It <span style="display: none">no</span>shuts.</p>
<table><tr><td>one<td>two<br>three</table></article></body></html><p>After."""


def tei(body, header="<titleStmt><title>A letter</title></titleStmt>"):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>{header}</teiHeader><text>{body}</text></TEI>'


def test_a_page_gives_what_a_browser_shows(read, blocks):
    shown = ["Home", "Friday", "The café opens.", "It shuts.", "one", "two\nthree", "After."]
    assert blocks("a.html", PAGE) == blocks("saved.txt", PAGE) == shown
    assert read("a.html", PAGE).select("title", "author").row(0) == ("News", "The desk")


@pytest.mark.parametrize("selector", ["p.said", "//p[@class='said']", "article > .said, .said b"])
def test_a_selector_picks_the_text(blocks, selector):
    assert blocks("a.html", PAGE, select=selector) == ["The café opens.", "It shuts."]


@pytest.mark.parametrize("selector", [".said", "//p[@class]"])
def test_a_selector_picks_the_documents(read, selector):
    found = read("a.html", PAGE, each="article", select=selector)
    assert found.select("id", "title", "text").rows() == [("a", "News", "The café opens."), ("b", "News", "It shuts.")]
    assert str(found["date"][0]) == "2024-03-01"


def test_a_bad_or_idle_selector_is_named(read):
    with pytest.raises(OptionError, match="neither a CSS selector nor an XPath"):
        read("a.html", PAGE, select="p[")
    with pytest.raises(InputError, match="no element that matches 'aside'"):
        read("a.html", PAGE, each="aside")


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("macintosh", "mac-roman"),
        ("iso-8859-1", "cp1252"),
        ("iso-8859-1", "utf-8"),
        ("utf-8", "utf-16"),
        ("x", "utf-8"),
    ],
)
def test_markup_is_decoded_as_it_was_saved(blocks, declared, saved):
    assert blocks("a.html", f'<meta charset="{declared}"><p>It’s a café'.encode(saved)) == ["It’s a café"]
    xml = f'<?xml version="1.0" encoding="{declared}"?><p>It’s a café</p>'
    assert blocks("a.xml", xml.encode(saved)) == ["It’s a café"]


def test_deep_pages_are_read_whole_or_refused(blocks):
    assert blocks("a.html", "<font>a " * 1500) == [" ".join("a" * 1500)]
    if etree.LIBXML_VERSION < (2, 13):  # lxml for Windows has such a release, which sets no limit.
        assert blocks("a.html", "<font>a " * 3000) == [" ".join("a" * 3000)]
    else:
        with pytest.raises(LimitError, match="deep"):
            blocks("a.html", "<font>a " * 3000)


def test_tei_gives_the_edited_text(blocks):
    body = """<p><hi>T</hi><hi>he</hi> har-
        <lb break="no"/>vest<note>A note.</note> w<choice> <sic>az</sic> <corr>as</corr> </choice><lb/>la<pb/>te
        <fw>12</fw><del>not</del> in <placeName>Ke<unclear>n</unclear>t</placeName>, <app><rdg>or</rdg><lem>and</lem>
        </app> every-<lb/>
        where.</p><lg><l>One line</l><l>and another</l></lg>"""
    found = blocks("a.xml", tei(body))
    assert found == ["The harvest was late in Kent, and everywhere.", "One line", "and another", "A note."]


def test_a_tei_corpus_has_a_document_for_each_text(read):
    header = '<publicationStmt><date>2021</date></publicationStmt><sourceDesc><date when="{}"/></sourceDesc>'
    letters = tei("<p>One.</p>", header.format("1850-02-01")) + tei("<p>Two.</p>", header.format("1851-03-01"))
    found = read("a.xml", f"<teiCorpus><teiHeader/>{letters}</teiCorpus>")
    assert [(str(day), text) for day, text in found["date", "text"].rows()] == [
        ("1850-02-01", "One."),
        ("1851-03-01", "Two."),
    ]


@pytest.mark.parametrize("selector", ["sp[who=a] p", "//sp[@who='a']/p", "//tei:sp[@who='a']/tei:p/text()"])
def test_selectors_need_no_namespace(blocks, selector):
    play = tei('<sp who="a"><speaker>A</speaker><p>Yes.</p></sp><sp who="b"><p>No.</p></sp>')
    assert blocks("a.xml", play, select=selector) == ["Yes."]


def test_other_xml_is_read_by_its_nesting_and_its_records_have_fields(read, blocks):
    rows = (
        "<rows><row n='x'><party>Red</party><text>A <name>re</name>d flag</text></row><row><text>B</text></row></rows>"
    )
    assert blocks("a.xml", rows.replace("text>", "said>")) == ["Red", "A red flag", "B"]
    assert read("a.xml", rows)["n", "party", "text"].rows() == [
        ("x", "Red", "A red flag"),
        (None, None, "B"),
    ]


def test_a_feed_has_a_document_for_each_item_without_its_html(read):
    item = "<item><title>T</title><pubDate>Fri, 01 Mar 2024 10:00:00 GMT</pubDate><description>{}</description></item>"
    items = item.format("<![CDATA[<p>A caf&eacute;</p>]]>") + item.format("&lt;b&gt;B&lt;/b&gt;")
    found = read("a.xml", f"<rss><channel><title>Feed</title>{items}</channel></rss>")
    assert found["title", "text"].rows() == [("T", "A café"), ("T", "B")]
    assert str(found["date"][0]) == "2024-03-01 10:00:00"


def test_entities_are_decoded_but_never_loaded(blocks, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    (tmp_path / "outside.dtd").write_text('<!ENTITY eacute "outside">')
    own = f'<!DOCTYPE p SYSTEM "{tmp_path}/outside.dtd" [<!ENTITY shop "caf">]><p>&shop;&eacute; &lt;</p>'
    assert blocks("a.xml", own) == ["café <"]
    with pytest.raises(InputError, match="stands alone"):
        blocks("a.xml", f'<!DOCTYPE p [<!ENTITY x SYSTEM "{tmp_path}/outside.txt">]><p>&x;</p>')
    growing = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(InputError, match="amplification"):
        blocks("a.xml", f'<!DOCTYPE p [<!ENTITY e0 "ha">{growing}]><p>&e10;</p>')


def test_broken_xml_names_its_line_and_reads_as_html(blocks):
    with pytest.raises(InputError, match=r"line 2.*input_format='html'"):
        blocks("a.xml", "<p>Bread\n& ale</p>")
    assert blocks("a.xml", "<p>Bread\n& ale</p>", input_format="html") == ["Bread & ale"]


NAMING_OUTSIDE = [
    '<!DOCTYPE {root} SYSTEM "{place}">',
    '<!DOCTYPE {root} PUBLIC "-//A//B" "{place}">',
    '<!DOCTYPE {root} [<!ENTITY % more SYSTEM "{place}"> %more;]>',
    '<!DOCTYPE {root} [<!ENTITY word SYSTEM "{place}">]>',
    '<?xml-stylesheet href="{place}"?>',
]


@pytest.mark.parametrize("prologue", NAMING_OUTSIDE)
@pytest.mark.parametrize("kind", ["xml", "xhtml", "docx", "odt"])
@pytest.mark.parametrize("content", ['<!ENTITY word "OUTSIDE">', "OUTSIDE"])
def test_no_format_takes_text_from_a_file_that_it_names(read, tmp_path, prologue, kind, content):
    outside = tmp_path / "outside.dtd"
    outside.write_text(content)
    included = f'<i:include xmlns:i="http://www.w3.org/2001/XInclude" parse="text" href="{outside.as_uri()}"/>'
    for inside in ("&word;", included):
        root, body = {
            "xml": ("p", f"<p>a {inside}</p>"),
            "xhtml": ("html", f'<html xmlns="http://www.w3.org/1999/xhtml"><p>a {inside}</p></html>'),
            "docx": ("document", f"<document><p><t>a {inside}</t></p></document>"),
            "odt": ("document", f"<document><body><p>a {inside}</p></body></document>"),
        }[kind]
        file = prologue.format(root=root, place=outside.as_uri()) + body
        member = {"docx": "word/document.xml", "odt": "content.xml"}.get(kind)
        try:
            found = read(f"a.{kind}", zipped({member: file}) if member else file)["text"].item()
        except InputError as refusal:
            found = str(refusal)
        assert "OUTSIDE" not in found


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("a.html", '<a href="#fn1"><sup>1</sup></a>'),
        ("a.html", '<sup><a href="#cite-1">[1]</a></sup>'),
        ("a.html", '<a href="notes.html#n1" role="doc-noteref">1</a>'),
        ("a.xml", '<xref ref-type="fn">1</xref>'),
    ],
)
def test_the_mark_of_a_note_joins_no_word(blocks, name, mark):
    assert blocks(name, f'<p>Ships{mark} of 5 m<sup>2</sup> in table <a href="#t">3</a></p>') == [
        "Ships of 5 m2 in table 3"
    ]


def test_xml_with_its_text_in_attributes_is_named(read, blocks, notices):
    page = '<menu><dish CONTENT="Tea"/></menu>'
    assert read("a.xml", page)["text"].item() == ""
    assert "hardly any text" in notices()
    assert blocks("a.xml", page, select="//@CONTENT") == ["Tea"]


@pytest.mark.parametrize("name", ["a.fodt", "a.xml"])
def test_the_settings_of_an_office_program_are_not_counted(read, name):
    with pytest.raises(InputError, match="a program's own format"):
        read(name, '<?xml version="1.0"?>\n<office:document xmlns:office="o"><item>false</item></office:document>')


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("gb2312", "gb18030", "水车㐁"),
        ("latin5", "cp1254", "“değirmen”"),
        ("tis-620", "cp874", "“โรงสี”"),
        ("x-sjis", "cp932", "①水車"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("big5", "big5hkscs", "嘅水車"),
    ],
)
def test_a_label_means_what_it_does_to_a_browser(blocks, label, codec, text):
    page = f'<!-- <meta charset="koi8-r"> --><meta charset="{label}"><p>{text}'
    assert blocks("a.html", page.encode(codec)) == [text]


def test_a_byte_that_the_declared_encoding_lacks_is_told_and_passed(blocks, notices):
    assert blocks("a.html", b'<meta charset="latin1"><p>caf\xe9 \x81') == ["café \ufffd"]
    assert "stray bytes" in notices()


def test_damaged_and_empty_documents_in_a_folder_are_named_and_stop_nothing(tmp_path, notices):
    unsound = {"a.pdf": b"%PDF-1.4\n", "b.docx": b"PK\3\4", "c.xml": b"<p>cut", "d.rtf": b"{\\rtf1 cut"}
    empty = {"e.odt": b"", "f.html": b"<script>go()</script>"}
    for name, content in (unsound | empty | {"g.html": b"<p>Sound."}).items():
        (tmp_path / name).write_bytes(content)
    assert tg.read(tmp_path).texts.to_list() == ["", "", "Sound."]
    said = notices()
    assert all(f"Skipped: {name}" in said for name in unsound)
    assert "Found no text in e.odt" in said
    assert "f.html" in said


def test_altos_broken_word_may_be_spelled_out_on_its_first_half_only(blocks):
    first = '<String CONTENT="har" SUBS_TYPE="HypPart1" SUBS_CONTENT="harvest"/>'
    second = '<String CONTENT="vest"/><String CONTENT="home"/>'
    page = f"<alto><TextLine>{first}</TextLine><TextLine>{second}</TextLine></alto>"
    assert blocks("a.xml", page) == ["harvest home"]


def test_factivas_xml_gives_dated_articles_without_their_codes(read):
    article = (
        "<article><headline><paragraph>Ferry</paragraph></headline><region><name>Europe</name></region>"
        "<leadParagraph><paragraph>It sails.</paragraph></leadParagraph>"
        "<publicationDate><date>2021-03-04</date></publicationDate></article>"
    )
    found = read("a.xml", f"<PPSResponse><results>{article * 2}</results></PPSResponse>")
    assert [(text, str(date)) for text, date in found["text", "date"].rows()] == [
        ("Ferry\n\nIt sails.", "2021-03-04")
    ] * 2
