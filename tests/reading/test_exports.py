"""Tables as survey tools, R, spreadsheets and programs export them."""

import json
import zipfile
from datetime import date

import polars as pl
import pytest
import xlsxwriter

import tallygram as tg
from tallygram.core.errors import ChoiceError


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1), "utf-8")
    return tg.read(tmp_path / name, **options)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


SURVEY = [["StartDate", "ResponseId", "Q1"], ["Start Date", "Response ID", "What do you drink?"]]
ANSWERS = [["2024-01-05 10:00:00", "R_1", "Tea with milk"], ["2024-01-06 11:00:00", "R_2", "Plain water"]]


@pytest.mark.parametrize("text", [None, "Q1", "What do you drink?"])
def test_a_surveys_questions_are_no_responses(tmp_path, text):
    rows = [*SURVEY, ['{"ImportId":"startDate"}', '{"ImportId":"_recordId"}', '{"ImportId":"QID1"}'], *ANSWERS]
    content = pl.DataFrame(rows, orient="row").write_csv(include_header=False)
    assert read(tmp_path, "a.csv", content, text=text).texts.to_list() == ["Tea with milk", "Plain water"]
    assert len(tg.read(workbook(tmp_path / "a.xlsx", Sheet0=SURVEY + ANSWERS), text=text)) == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", '"year" "text"\n"1" 1999 "say \\"tea\\", now"\n"2" NA "more milk"\n'),
        ("a.txt", '"year" "text"\n1999 "say \\"tea\\", now"\nNA "more milk"\n'),
        ("a.txt", '"year"\t"text"\n"1"\t1999\t"say \\"tea\\", now"\n"2"\tNA\t"more milk"\n'),
        ("a.csv", '"year","text"\n"a",1999,"say \\"tea\\", now"\n"b",NA,"more milk"\n'),
        ("a.csv", '"","year","text"\n"1",1999,"say ""tea"", now"\n"2",NA,"more milk"\n'),
    ],
)
@pytest.mark.parametrize("text", [None, "text"])
def test_what_r_writes(tmp_path, name, content, text):
    corpus = read(tmp_path, name, content, text=text)
    assert corpus.texts.to_list() == ['say "tea", now', "more milk"]
    assert corpus.meta["year"].to_list() == [1999, None]


def test_quoted_prose_is_no_table_from_r(tmp_path):
    assert len(read(tmp_path, "a.txt", '"Hello" "there"\n"How" are you\n"So" so')) == 1


CHATS = [
    {"id": 7, "title": "On tea and other things",
     "messages": [{"who": "A", "content": "one"}, {"who": "B", "content": "two"}]},
    {"id": 8, "title": "Rum", "messages": [{"who": "A", "content": "three", "title": "x"}]},
]  # fmt: skip


@pytest.mark.parametrize("text", [None, "messages.content", "content"])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_path_picks_records_in_nested_json(tmp_path, name, text):
    corpus = read(tmp_path, name, CHATS if name == "a.json" else "\n".join(map(json.dumps, CHATS)), text=text)
    assert corpus.texts.to_list() == ["one", "two", "three"]
    assert corpus.meta.select("who", "parent.id").rows() == [("A", 7), ("B", 7), ("A", 8)]
    assert tg.summary(corpus, by="messages.who")["documents"].to_list() == [2, 1]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"people": [{"name": "Ann Lee"}], "title": "x", "posts": [{"body": "a"}, {"body": "b"}]}, None),
        ({"data": {"children": [{"data": {"selftext": "a"}}, {"data": {"selftext": "b"}}]}}, None),
        ([{"map": {"k1": {"m": {"parts": ["a"]}}, "k2": {"m": {"parts": ["b"]}}}}], "map.*.m.parts"),
        ([{"user": {"bio": "a"}, "text": "x"}, {"user": {"bio": "b"}, "text": "y"}], "user.bio"),
        ([{"text": "a", "replies": [{"text": "many more words"}]}, {"text": "b", "replies": []}], None),
        ({"columns": ["n", "text"], "index": [0, 1], "data": [[1, "a"], [2, "b"]]}, None),
    ],
)
def test_other_shapes_of_json(tmp_path, value, text):
    assert read(tmp_path, "a.json", value, text=text).texts.to_list() == ["a", "b"]


def test_a_wrong_path_lists_the_right_ones(tmp_path):
    with pytest.raises(ChoiceError, match=r"choose text= from .*messages\.content") as error:
        len(read(tmp_path, "a.json", CHATS, text="messages.body"))
    assert "messages.content" in error.value.choices["text"]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.jsonl", '{"text":"a"}\n\n{"text":"cut sh\n{"text":"b"}\n', 3),
        ("a.json", '{"text":"a"}\n{"text":"b"}\n{"text":', 3),
        ("a.jsonl", 'ut"}\n{"text":"a"}\n{"text":"b"}', 1),
        ("a.csv", 'id,text\n1,"never closed\n2,a\n3,b\n', 2),
        ("a.csv", "id,who,text\n1,Ann,a\n2,the text slid left\n3,Bo,b\n", 3),
        ("a.csv", 'Title\nid,text\n1,"a"\n2,x,y\n3,b\n', 4),
    ],
)
def test_a_broken_row_is_named_and_can_be_skipped(tmp_path, notices, name, content, line):
    with pytest.raises(tg.TallygramError, match=rf"line {line} .*skip_broken=True"):
        len(read(tmp_path, name, content))
    assert read(tmp_path, name, content, skip_broken=True).texts.to_list() == ["a", "b"]
    assert f"Skipped 1 broken row; the first is line {line} of {name}" in notices()


def test_rows_of_totals_and_units_are_no_documents(tmp_path, notices):
    corpus = read(tmp_path, "a.csv", "who,weight,text\n,(kg),\nAnn,2,tea\nBo,3,\nTotal,5,\n")
    assert corpus.meta.select("who", "weight").rows() == [("Ann", 2), ("Bo", 3)]
    assert "totals or units" in notices()


def test_the_transcription_wins_over_a_column_of_notes(tmp_path, notices):
    letter = "My dear sister the harvest is in and we are all well"
    corpus = read(tmp_path, "a.csv", f"No,Comment,Transcription\n1,torn,{letter}\n2,ink stain,{letter}\n")
    assert corpus.texts.to_list() == [letter] * 2
    assert "Taking the column 'Transcription'" in notices()
    decided = {decision.option: decision[1:] for decision in corpus.decisions}
    assert decided["text"] == ("Transcription", ("Comment",), ("a.csv",))
    assert (decided["header"][0], decided["encoding"][0]) == ("row 1", "utf-8")


@pytest.mark.parametrize("name", ["Your answer (1=yes)", "Your\\nanswer  (1=yes)", "your answer (1=YES)"])
def test_odd_headings_can_be_named(tmp_path, name):
    content = '"Your\nanswer  (1=yes)",text\nno,a\nyes,b\n'
    assert read(tmp_path, "a.csv", content, text=name).texts.to_list() == ["no", "yes"]
    assert read(tmp_path, "a.csv", content, where=f"{name}=yes").texts.to_list() == ["b"]


def test_a_sheet_is_chosen_by_name(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Spring=[["text"], ["tea"]], Autumn=[["text"], ["rum"]])
    assert tg.read(path, sheet="autumn").texts.to_list() == ["rum"]
    for options in ({}, {"sheet": "Winter"}):
        with pytest.raises(ChoiceError, match="choose sheet= from Spring, Autumn"):
            len(tg.read(path, **options))


def test_a_workbooks_numbers_and_dates_are_whole(tmp_path):
    rows = [
        ["text", "p", "day", "code"],
        ["a", 0.123456789012345, date(2024, 2, 1), "1.10"],
        ["b", 1.5e-12, None, "1.1"],
    ]
    meta = tg.read(workbook(tmp_path / "a.xlsx", S=rows)).meta
    assert meta.select("p", "day", "code").rows() == [
        (0.123456789012345, date(2024, 2, 1), "1.10"),
        (1.5e-12, None, "1.1"),
    ]


def test_a_workbook_that_fails_its_checksum_is_refused(tmp_path):
    with (
        zipfile.ZipFile(workbook(tmp_path / "a.xlsx", S=[["text", "n"], ["tea", 4321]])) as good,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as stored,
    ):
        for name in good.namelist():
            stored.writestr(name, good.read(name))
    (tmp_path / "b.xlsx").write_bytes((tmp_path / "b.xlsx").read_bytes().replace(b">4321<", b">4329<"))
    with pytest.raises(tg.TallygramError, match=r"sheet1\.xml is damaged"):
        len(tg.read(tmp_path / "b.xlsx"))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_our_guard_against_formulas_is_undone(tmp_path, name):
    text = ["@ann tea @ann"]
    tg.write_table(tg.ngrams(text), tmp_path / name)
    assert "'@ann" in (tmp_path / name).read_text("utf-8-sig")
    assert tg.merge_counts(tmp_path / name).row(0)[:2] == ("@ann", 2)
    assert tg.keyness(text, reference=tmp_path / name).filter(ngram="@ann")["reference"].item() == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("forms.csv", "Timestamp,What now?\n2024/01/18 9:03:11 AM GMT+1,More hot tea\n"),
        (
            "monkey.csv",
            "Collector ID,Timestamp,What now?\n,,Open-Ended Response\n4,01/18/2024 9:00 AM,More hot tea\n",
        ),
        ("excel.txt", "Timestamp\tText\r\n2024-01-18\tMore hot tea\r\n"),
        ("tweets.js", 'window.YTD.tweets.part0 = [\n{"Timestamp": "2024-01-18",\n"full_text": "More hot tea"}\n]'),
    ],
)
def test_an_export_gives_only_its_answers_and_their_dates(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("utf-16" if name == "excel.txt" else "utf-8"))
    corpus = tg.read(tmp_path / name)
    assert corpus.texts.to_list() == ["More hot tea"]
    assert corpus.meta["Timestamp"].cast(pl.Date).item() == date(2024, 1, 18)


def test_libreoffice_dates_before_1900_keep_their_day(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet, shown = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_column(0, 0, ["text", "tea", "milk", "jam"])
        sheet.write_column(0, 1, ["date", -2246, "1893-11-05 00:00:00", 45299], shown)
    assert tg.read(tmp_path / "a.xlsx").meta["date"].to_list() == [date(1893, 11, 5)] * 2 + [date(2024, 1, 8)]


def test_a_table_of_tokens_with_no_words_is_one_empty_document(tmp_path):
    assert read(tmp_path, "a.csv", "doc_id,token,lemma\na,,tea\n").texts.to_list() == [""]
