import polars as pl
import pytest
import xlsxwriter

import tallygram as tg
from tallygram.reading.lists import read_word_list

ROWS = [("null", 1999), ('Tea, "hot"; milk', 2000), ("NA", 2001)]
CSV = 'text,year\nnull,1999\n"Tea, ""hot""; milk",2000\nNA,2001\n'


def rows(path, **options):
    corpus = tg.read(path, **options)
    return list(zip(corpus.texts, corpus.meta.to_series(2), strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv", f"```csv\n{CSV.replace('1999', '1999.0')}```\n"),
        ("a.CSV", "Survey, spring, all regions\n\n" + CSV.replace("text,year", " TEXT , Year ") + ",\n\n"),
        ("a.csv", "Survey,\n,\n" + CSV.replace("NA,", "\nNA,")),
        ("a.csv", 'sep=;\ntext;year;\nnull;1999;\n"Tea, ""hot""; milk";2000;\nNA;2001;'),
        ("a.csv", 'text|year\nnull|1999\nTea, "hot"; milk|2000\nNA|2001\n'),
        ("a.tsv", 'text\tyear\nnull\t1999\nTea, "hot"; milk\t2000\nNA\t2001\n'),
        (
            "a.jsonl",
            '{"text":"null","year":1999}\n\n{"text":"Tea, \\"hot\\"; milk","year":2000}\n{"year":2001,"text":"NA"}',
        ),
        ("a.json", '{"n":3,"rows":' + pl.DataFrame(ROWS, ["text", "year"], orient="row").write_json() + "}"),
        ("a.json", '{"text":{"0":"null","1":"Tea, \\"hot\\"; milk","2":"NA"},"year":{"0":1999,"1":2000,"2":2001}}'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tables_as_people_save_them(tmp_path, name, content, encoding):
    (tmp_path / name).write_text(content, encoding, newline="\r\n")
    assert rows(tmp_path / name) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.csv", "id,kind,note\n1,other,x\n3,comment,\n4,review,y\n", {"text": "note"}, ["x", "", "y"]),
        ("a.csv", "who,type,body,file\nann,text,x,\nbob,image,y,f\ncy,text,z,\n", {}, ["x", "y", "z"]),
        ("a.csv", ",answer\n0,x\n1,y\n", {}, ["x", "y"]),
        ("a.csv", "Report,2024\nid,text\n1,x\n2,y\n", {}, ["x", "y"]),
        ("a.csv", "review,words\n5,x\n2,y\n", {}, ["x", "y"]),
        ("a.tsv", "I love tea\t1\nno\t0\n", {"header": False}, ["I love tea", "no"]),
        ("a.tsv", 'id\ttext\n1\t"I am\n2\tx\n3\t5"\n', {}, ['"I am', "x", '5"']),
        ("a.tsv", 'id\ttext\n1\t"Hi\nthere"\n2\t5" disk\n', {}, ["Hi\nthere", '5" disk']),
        ("a.json", '[{"tweet":{"full_text":"x","tags":["a",{"b":1}]}}]', {}, ["x"]),
    ],
)
def test_no_row_is_lost_and_the_right_column_is_read(tmp_path, name, content, options, expected):
    (tmp_path / name).write_text(content)
    assert tg.read(tmp_path / name, **options).texts.to_list() == expected


def test_numbers_that_only_look_equal_stay_apart(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1.10,a\n1.1,b\n2,c")
    assert tg.read(tmp_path).meta.select("document", "id").rows() == [("1.10", "1.10"), ("1.1", "1.1"), ("2", "2")]


def test_parquet_and_xlsx(tmp_path):
    pl.DataFrame(ROWS, ["text", "year"], orient="row").write_parquet(tmp_path / "a.parquet")
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Read me").write(0, 0, "About this file")
        sheet = book.add_worksheet()
        for number, row in enumerate([["A title"], [], ["Text", "Year"], *ROWS]):
            sheet.write_row(number, 1, row)
    assert rows(tmp_path / "a.parquet") == rows(tmp_path / "a.xlsx") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "a,b\nx,y\n", {}, "choose text= from a, b"),
        ("a.csv", CSV, {"text": "body"}, "no column 'body'; choose text= from text, year"),
        ("a.csv", "id,text\n1,a\n2,b, c\n3,d\n", {}, "line 3 has more than"),
        ("a.csv", "id,text\n1,a\n2,b,,c\n3,d\n", {}, "line 3 has more than"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', {}, "line 2 has a quotation mark"),
        ("a.jsonl", '{"text":"a"}\n{"text":}\n', {}, "line 2"),
        ("a.csv", "I love tea\nI hate milk\n", {}, "header=False"),
        ("a.jsonl", '{"text":["a","b"]}\n{"text":["c"]}\n', {}, "holds lists"),
        ("a.txt", "id,text\n1,tea\n", {"text": "text"}, "input_format="),
        ("a.parquet", "tea", {}, "not valid parquet"),
        ("a.xlsx", "tea", {}, "not valid xlsx"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, name, content, options, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(tg.TallygramError, match=message):
        rows(tmp_path / name, **options)


def test_fields_of_several_files_line_up(tmp_path):
    (tmp_path / "a.csv").write_text("text,year,code\nx,1,007\n")
    (tmp_path / "b.csv").write_text("Text,Year\ny,unknown\n")
    (tmp_path / "c.txt").write_text("z")
    assert tg.read(tmp_path).meta.select("year", "code").rows() == [("1", "007"), ("unknown", None), (None, None)]


def test_a_field_may_be_named_like_a_pattern():
    table = pl.DataFrame({"text": ["tea"], "^a.*$": ["*"]})
    assert tg.ngrams(table, by="^a.*$_").columns[-1] == "*_"


def test_word_lists(tmp_path):
    (tmp_path / "stop.txt").write_text('# mine\nthe, "and";of\r\n#tag | a note\n1,000\n', "utf-16")
    assert read_word_list(tmp_path / "stop.txt") == ["the", "and", "of", "#tag", "1,000"]
