import polars as pl
import pytest
import xlsxwriter
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

import tallygram as tg
from tests.pages.browsers import FILES

AMBIGUOUS = "date,text\n01/02/2024,hot tea\n03/01/2024,cold rum\n"


@pytest.fixture
def send(tab, empty_app, tmp_path):
    def sent(name, text=None, *, adding=False):
        if text is not None:
            (tmp_path / name).write_text(text)
        tab.open(empty_app, "open")
        if adding:
            tab.one("[value=add]").click()
        tab.one(FILES).send_keys(str(tmp_path / name))

    return sent


def answer(tab, name, text):
    field = tab.one(f"#questions [name={name}]")
    assert tab.run(
        "const { top, bottom } = arguments[0].getBoundingClientRect(); return top > 0 && bottom < 400", field
    )
    Select(field).select_by_visible_text(text)
    tab.one("#questions button").click()


def test_the_order_in_dates_is_asked_for_on_the_open_page(tab, empty_app, send):
    send("a.csv", AMBIGUOUS)
    tab.shows("[role=alert]", "“Order in dates: Day, month, year”")
    tab.follow("N-grams")
    answer(tab, "date_order", "Month, day, year")
    tab.shows(".preview", "2024-03-01")
    assert not tab.one("#questions").is_displayed()


def test_an_index_is_asked_about_its_dates_too(tab, send, tmp_path):
    (path := tmp_path / "a.csv").write_text(AMBIGUOUS)
    tg.tokenize(path, keep_case=True).save(tmp_path / "a.index")
    send("a.index")
    answer(tab, "date_order", "Day, month, year")
    tab.shows(".preview", "2024-01-03")


def test_vague_dates_keep_their_order_and_a_new_range_replaces_the_old(tab, empty_app, send):
    dates = ["c. 1999", "12 April 2022", "2023", "3 May 2024", "undated"]
    send("a.csv", "date,text\n" + "".join(f"{date},hot tea\n" for date in sorted(dates)))
    tab.shows(".opened", "5 documents")
    assert [row["date"] for row in empty_app.get("export/documents.json?order=date").json()] == dates
    tab.open(empty_app, "documents?where=date=1999")
    for end, value, rows in [(">=", "2024", "1 row"), (">=", "2000", "3 rows"), ("<=", "2023-06-01", "2 rows")]:
        before = tab.one("html")
        tab.one(".filters details:last-child summary").click()
        tab.one(f"[data-condition='date{end}']").send_keys(value, Keys.ENTER)
        tab.loaded(before)
        tab.shows(".toolbar", rows)
    assert tab.texts("a.chip") == ["date from 2000 ×", "date up to 2023-06-01 ×"]


def test_an_added_table_is_asked_about_once_and_a_changed_file_before_it_replaces_one(tab, send):
    send("a.txt", "More tea.")
    tab.shows(".opened", "1 document")
    send("b.csv", "x,y\nhot tea,cold rum\n", adding=True)
    answer(tab, "text", "y")
    tab.shows(".preview", "cold rum")
    send("a.txt", "Less gin.", adding=True)
    answer(tab, "same_name", "Keep both")
    tab.shows(".opened header", "3 documents")


def test_another_sheet_is_asked_about_once(tab, send, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name, heading in [("First", "ab"), ("Second", "cd")]:
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, list(heading))
            sheet.write_row(1, 0, [f"{name} hot tea", f"{name} cold rum"])
    send("a.xlsx")
    answer(tab, "sheet", "First")
    answer(tab, "text", "a")
    tab.shows(".preview .words", "First hot tea")
    tab.one("#reread [name=sheet]").send_keys("Second", Keys.ENTER)
    answer(tab, "text", "d")
    tab.shows(".preview .words", "Second cold rum")


def test_the_filtered_documents_can_be_saved_as_an_index_and_a_report(tab, app, notes):
    tab.open(app, "overview?where=topic=sky")
    for link, name in [("an index", "text.index"), ("a report", "report.html")]:
        tab.driver.find_element("link text", link).click()
        tab.until(lambda name=name: (tab.downloads / name).stat().st_size if (tab.downloads / name).exists() else 0)
    assert tg.ngrams(tab.downloads / "text.index").equals(tg.ngrams(notes, where="topic=sky"))
    report = (tab.downloads / "report.html").read_text("utf-8")
    assert "topic=sky" in report
    for name, topic in pl.read_csv(notes).select("doc_id", "topic").rows():
        assert (f">{name}<" in report) == (topic == "sky")


@pytest.mark.parametrize("name", ["a.txt", "a.index"])
def test_plain_text_is_led_to_a_tagger_and_its_index_keeps_the_tags(tab, empty_app, send, tmp_path, name):
    pytest.importorskip("en_core_web_sm")
    (path := tmp_path / "a.txt").write_text("The old woman smiled. A woman sang. " * 3)
    tg.tokenize(path).save(tmp_path / "a.index")
    send(name)
    tab.shows(".opened", "1 document")
    for view in "sketch", "concordance?query=_ADJ", "tags":
        tab.open(empty_app, view)
        assert tab.texts(":is(.empty, .notice) a[href='/open']") == ["the Open page"]
    tab.follow("the Open page")
    tab.choose("tagger", "en_core_web_sm")
    (tmp_path / "tagged.index").write_bytes(empty_app.get("text.index").content)
    tab.choose("tagger", "")
    assert "no parts of speech" in empty_app.get("tags").text
    send("tagged.index")
    tab.shows(".opened h2", "tagged.index")
    assert [row["match"] for row in empty_app.get("export/concordance.json?query=*_ADJ woman").json()] == [
        "old woman"
    ] * 3
    assert "old" in [row["word"] for row in empty_app.get("export/sketch.json?word=woman").json()]
