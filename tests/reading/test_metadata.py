"""Sheets and names give fields; dates and numbers are values."""

import zipfile
from datetime import date, datetime

import polars as pl
import pytest

import tallygram as tg
from tallygram.core.errors import ChoiceError

DAYS = [date(2023, 11, 5), date(2023, 12, 20), date(2024, 1, 8)]


def table(tmp_path, cells, name="date"):
    pl.DataFrame({name: cells, "text": ["tea"] * len(cells)}).write_csv(tmp_path / "a.csv")
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    "cells",
    [
        ["11/5/2023", "12/20/2023", "1/8/2024"],
        ["5/11/23", "20/12/23", "8/1/24"],
        ["05.11.2023", "20.12.2023", "08.01.2024"],
        ["2023/11/05", "2023-12-20", "2024年1月8日"],
        ["5 November 2023", "Dec 20th, 2023", "Mon, 8 Jan 2024"],
        ["5. November 2023", "20 décembre 2023", "8 de enero de 2024"],
        ["05-Nov-23", "20-Dec-23", "08-Jan-24"],
        ["20231105", "20231220", "20240108"],
        ["45235", "45280", "45299"],
        ["1699142400", "1703030400", "1704672000"],
        ["2023-11-05T23:30:00Z", "2023-12-20 01:00:00+02:00", "Mon Jan 08 16:05:00 +0000 2024"],
    ],
)
def test_dates_as_people_spell_them_come_in_time_order(tmp_path, cells):
    assert tg.trends(table(tmp_path, cells[::-1]), "tea", by="date:day")["date:day"].to_list() == DAYS


def test_where_the_column_leaves_day_and_month_open_we_ask(tmp_path):
    path = table(tmp_path, ["1/2/2024", "3/1/2024"])
    assert tg.ngrams(path)["count"].item() == 2
    for options in ({"by": "date"}, {"by": "date:month"}, {"where": "date>2024-01"}):
        with pytest.raises(ChoiceError, match="date_order='dmy' or date_order='mdy'"):
            tg.trends(path, "tea", **options)
    assert tg.read(path, date_order="mdy").meta["date"].to_list() == [date(2024, 1, 2), date(2024, 3, 1)]
    assert tg.read(path, date_order="dmy").meta["date"].to_list() == [date(2024, 2, 1), date(2024, 1, 3)]


@pytest.mark.parametrize("cells", [["2010-11", "2011-12"], ["10.10.10", "10.11.12"], ["3:16", "4:1"], ["NA", "DE"]])
def test_seasons_versions_and_verses_are_no_dates(tmp_path, cells):
    assert tg.read(table(tmp_path, cells, "n")).meta["n"].to_list() == cells


def test_times_are_kept(tmp_path):
    meta = tg.read(table(tmp_path, ["12/20/2023 4:05 PM", "1/8/2024 12:30 AM"])).meta
    assert meta["date"].to_list() == [datetime(2023, 12, 20, 16, 5), datetime(2024, 1, 8, 0, 30)]


@pytest.mark.parametrize(
    ("cells", "by", "expected"),
    [
        (["1889-12-31", "1890-01-01", "1899-06-01", ""], "date:decade", [(1880, 1), (1890, 2), (None, 1)]),
        (["1889", "1890", "1901"], "date:century", [(1800, 2), (1900, 1)]),
        (["1889", "March 1890", "1890-05-06"], "date:year", [(1889, 1), (1890, 2)]),
        (["2024-03-31", "2024-04-01", "2024-06-30"], "date:quarter", [(date(2024, 1, 1), 1), (date(2024, 4, 1), 2)]),
        (["April", "January", "March"], "date", [("January", 1), ("March", 1), ("April", 1)]),
        (["Feb-24", "Dec-23"], "date", [(date(2023, 12, 1), 1), (date(2024, 2, 1), 1)]),
        (["Q1 2024", "Q4 2023"], "date", [("Q4 2023", 1), ("Q1 2024", 1)]),
        (["1.500", "250"], "date", [(250, 1), (1500, 1)]),
        (["10", "9", "unknown"], "date", [("9", 1), ("10", 1), ("unknown", 1)]),
        (["10,5", "9,25", "1.200,5"], "date", [(9.25, 1), (10.5, 1), (1200.5, 1)]),
    ],
)
def test_groups_come_in_their_own_order(tmp_path, cells, by, expected):
    assert tg.trends(table(tmp_path, cells), "tea", by=by).select(by, "count").rows() == expected


@pytest.mark.parametrize(
    ("cells", "where", "kept"),
    [
        (["1889", "1890", "1900", ""], "n>=1890", [2, 3]),
        (["1889", "1890", "1900", ""], "n!=1890", [1, 3, 4]),
        (["1889", "1890", "1900", "n.d."], "n=1890..1899", [2]),
        (["1889", "1890", "1900"], ["n>1889", "n<1900"], [2]),
        (["1889", "1890", "1900"], {"n": range(1890, 1901)}, [2, 3]),
        (["18-24", "25-34", "20"], "n=18-24", [1]),
        (["9,5", "10,25", "100"], "n>10", [2, 3]),
        (["11/5/2023", "12/20/2023", "1/8/2024"], "n<=2023", [1, 2]),
        (["11/5/2023", "12/20/2023", "1/8/2024"], "n=2023-12..2024-01", [2, 3]),
        (["11/5/2023", "12/20/2023", "1/8/2024"], "n:year=2024", [3]),
        (["2024-01-08 23:59", "2024-01-09 00:00"], "n<=2024-01-08", [1]),
        (["7", "007"], "n=7", [1]),
    ],
)
def test_conditions_on_files_and_on_tokens(tmp_path, cells, where, kept):
    path, names = table(tmp_path, cells, "n"), [f"a.csv:{row}" for row in kept]
    assert tg.read(path, where=where).meta["document"].to_list() == names
    assert tg.tokenize(path).where(where).meta["document"].to_list() == names


def test_ranges_name_the_sides_of_keyness():
    frame = pl.DataFrame({"year": [1880, 1890, 1895, 1900], "text": ["a", "b", "b", "c"]})
    found = tg.keyness(frame, by="year", target="1890..1899", against=">=1900")
    assert found.select("ngram", "target", "reference").rows() == [("b", 2, 0), ("c", 0, 1)]


def test_a_model_scores_by_periods(tmp_path):
    path = table(tmp_path, ["1/8/2024", "12/20/2023", "1/9/2024"])
    scores = tg.LanguageModel.train(["tea and tea"], order=2).score(path, by="date:year")
    assert scores["date:year"].to_list() == [2023, 2024]


@pytest.fixture
def letters(tmp_path):
    (folder := tmp_path / "letters").mkdir()
    for name in ("Ann_1890.txt", "bo_1901.txt", "007.txt"):
        (folder / name).write_text("tea")
    return folder


@pytest.mark.parametrize(
    "names",
    [
        ("Ann_1890.txt", "bo_1901.txt", "007.txt"),
        ("ann_1890", "BO_1901", "7"),
        ("C:\\scans\\Ann_1890.pdf", "letters/bo_1901.txt", " 007.TXT"),
    ],
)
def test_a_sheet_is_joined_by_file_name(tmp_path, letters, names):
    frame = pl.DataFrame({"place": ["York", "Leeds", "Hull"], "scan": names})
    frame.write_csv(tmp_path / "sheet.csv")
    for meta in (tmp_path / "sheet.csv", frame):
        assert tg.read(letters, meta=meta).meta["place"].to_list() == ["Hull", "York", "Leeds"]


def test_a_sheet_among_the_documents_is_found_and_mismatches_are_named(tmp_path, letters, notices):
    (letters / "about.csv").write_text("file;year\nAnn_1890;1890\nbo_1901;1901\nlost;1950\n")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in letters.iterdir():
            archive.write(path, f"letters/{path.name}")
    for source in (letters, sorted(letters.iterdir()), tmp_path / "all.zip"):
        assert tg.read(source).meta["year"].to_list() == [None, 1890, 1901]
    assert "about.csv has no row for 007.txt" in notices()
    assert "match no document: lost" in notices()
    assert len(tg.read(letters, where="year>1900")) == 1
    assert len(tg.read(letters, meta=letters / "about.csv")) == 3
    assert len(tg.read(letters, meta="none")) == 6


def test_a_table_of_texts_is_not_taken_for_a_sheet(letters):
    (letters / "more.csv").write_text("id,text\n7,rum\n")
    assert len(tg.read(letters)) == 4


def test_rows_are_joined_by_a_shared_column(tmp_path):
    (tmp_path / "a.csv").write_text("speaker,text\nBo,x\nAnn,y\nBo,z\n")
    meta = {"age": [1, 2], "speaker": ["Ann", "Bo"], "party": ["Green", "Blue"]}
    assert tg.read(tmp_path, meta=meta).meta["party"].to_list() == ["Blue", "Green", "Blue"]


@pytest.mark.parametrize(
    ("meta", "message"),
    [
        ({"file": ["x", "y"], "year": [1, 2]}, "No column of the metadata names a document such as 007.txt"),
        ({"file": ["bo_1901", "bo_1901"], "year": [1, 2]}, "several rows for bo_1901"),
    ],
)
def test_a_sheet_that_cannot_be_joined_is_refused(letters, meta, message):
    with pytest.raises(tg.TallygramError, match=message):
        len(tg.read(letters, meta=meta))


@pytest.mark.parametrize("docs", ["file", "line"])
def test_file_names_give_fields(letters, notices, docs):
    corpus = tg.read(letters, name_fields=r"^(?P<writer>\w+)_(?P<year>\d+)$", docs=docs)
    assert corpus.meta.select("writer", "year").rows() == [(None, None), ("Ann", 1890), ("bo", 1901)]
    assert "does not match 007.txt" in notices()
    with pytest.raises(tg.TallygramError, match="named group"):
        tg.read(letters, name_fields=r"(\d+)")


@pytest.mark.parametrize(
    ("cells", "told"),
    [
        (["13/1/24", "2/1/24"], "Two-digit years in 'value' are taken for 1940 to 2039"),
        (["1.234", "2.345"], "1.234 is taken for a decimal"),
        (["1.500", "250"], "1.234 is taken for over a thousand"),
        (["13/1/2024", "2/1/2024"], None),
        (["1.234", "0.5"], None),
    ],
)
def test_a_guessed_century_or_decimal_mark_is_named_once(tmp_path, cli, cells, told):
    (tmp_path / "a.csv").write_text("value,text\n" + "".join(f"{cell},tea\n" for cell in cells))
    status, _, error = cli("stats", tmp_path / "a.csv", "--by", "value")
    assert (status, error.count(told or "taken for")) == (0, bool(told))


@pytest.mark.parametrize("heading", ["filename", "Essay file", "scan"])
@pytest.mark.parametrize("docs", ["file", "line"])
def test_file_names_are_the_key_although_row_numbers_fit_too(tmp_path, notices, heading, docs):
    for number in range(1, 5):
        (tmp_path / f"{number}.txt").write_text("tea")
    meta = {"id": [1, 2, 3, 4], heading: ["2.txt", "3.txt", "1.txt", "lost.txt"], "writer": ["b", "c", "a", "x"]}
    assert tg.read(tmp_path, meta=meta, docs=docs).meta["writer"].to_list() == ["a", "b", "c", None]
    assert f"by its column {heading}, not by id" in notices()


def test_ids_are_the_key_of_a_table_and_keys_that_agree_need_no_notice(tmp_path, notices):
    (tmp_path / "a.csv").write_text("id,text\n1,tea\n2,rum\n")
    meta = {"filename": ["2.txt", "1.txt"], "id": [1, 2], "writer": ["a", "b"]}
    assert tg.read(tmp_path / "a.csv", meta=meta).meta["writer"].to_list() == ["a", "b"]
    before = notices()
    (tmp_path / "1.txt").write_text("tea")
    assert tg.read(tmp_path / "1.txt", meta={"id": [1], "file": ["1.txt"], "age": [9]}).meta["age"].item() == 9
    assert notices() == before


@pytest.mark.parametrize("name", ["copies_published", "Jobs created", "sales_to_date", "daysSinceDate", "update"])
def test_a_count_is_not_taken_for_days(tmp_path, name):
    assert tg.read(table(tmp_path, ["45235", "45280"], name)).meta[name].to_list() == [45235, 45280]


@pytest.mark.parametrize(
    "name", ["Published", "created_utc", "publishedAt", "pubDate", "post.created", "DATE OF BIRTH"]
)
def test_days_are_dates_under_a_name_for_dates(tmp_path, name):
    assert tg.read(table(tmp_path, ["45235", "45280"], name)).meta[name].to_list() == DAYS[:2]


@pytest.mark.parametrize("full", ["1890-03-04", "1890"])
@pytest.mark.parametrize(
    "doubtful", ["1899?", "c. 1899", "c1899", "ca.1899", "[1899]", "[circa 1899]", "1899 (?)", "~1899"]
)
def test_a_doubtful_date_is_read_as_its_year_and_the_unreadable_are_named(tmp_path, notices, full, doubtful):
    path = table(tmp_path, [doubtful, full, "1910", "1902-02-30"])
    for where, kept in {"date>=1895": [doubtful, "1910"], "date=1899": [doubtful], "date<1899": [full]}.items():
        assert tg.read(path, where=where).texts.len() == len(kept)
        assert tg.tokenize(path).where(where).meta["date"].to_list() == kept
    assert "in no range: 1902-02-30." in notices()
    assert tg.trends(path, "tea", by="date")["date"].to_list() == [full, doubtful, "1910", "1902-02-30"]
    assert tg.trends(path, "tea", by="date:year")["date:year"].to_list() == [1890, 1899, 1910, None]


@pytest.mark.parametrize("name", ["date", "sent"])
@pytest.mark.parametrize("word", ["unknown", "Undated", "n.d.", "[s.d.]", "?", "-", "N/A", "0000-00-00"])
def test_a_word_for_no_date_is_a_blank_among_dates(tmp_path, name, word):
    path = table(tmp_path, [word, "5/11/2023", "20/12/2023", "8/1/2024"], name)
    assert tg.read(path).meta[name].to_list() == [None, *DAYS]
    assert tg.read(path, where=f"{name}>=2024").meta[name].to_list() == DAYS[2:]
    assert len(tg.read(path, where=f"{name}={word}")) == 1


@pytest.mark.parametrize("odd", ["unknown", "torn off", "1999?", "31/2/2020", "spring 2020"])
def test_one_odd_cell_does_not_unsettle_day_and_month(tmp_path, notices, odd):
    for number, cell in enumerate(["5/11/2023", "20/12/2023", odd, "8/1/2024"]):
        (tmp_path / f"{number}.csv").write_text(f"date,text\n{cell},tea\n")
    for source in (tg.read(tmp_path, where="date>=2024"), tg.tokenize(tmp_path).where("date>=2024")):
        assert tg.trends(source, "tea", by="date:day")["date:day"].to_list() == DAYS[2:]
    assert notices().count("in no range") == (0 if odd == "1999?" else 2)


def test_a_spreadsheets_days_are_never_compared_as_years(tmp_path, notices):
    path = table(tmp_path, ["undated", "45235", "45299"])
    assert tg.read(path, where="date>=2024").meta["date"].to_list() == DAYS[2:]
    path = table(tmp_path, ["1890-03-04", "12000", "2024-01-08"])
    assert tg.read(path, where="date>=2024").meta["date"].to_list() == DAYS[2:]
    assert "in no range: 12000." in notices()
