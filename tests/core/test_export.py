import csv
import json
import zipfile

import polars as pl
import pytest

import tallygram as tg

TEXTS = ["=1+1", "+x", "-x", "@x", "\t=x", "{=1}", "café", "1,000"]
TABLE = pl.DataFrame({"=name": TEXTS, "score": [-1 / 3] * len(TEXTS)})


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_text_is_never_a_formula_in_csv(tmp_path, name, separator):
    tg.write_table(TABLE, tmp_path / name)
    with (tmp_path / name).open(newline="") as file:
        names, scores = zip(*csv.reader(file, delimiter=separator), strict=True)
    assert names == ("'=name", "'=1+1", "'+x", "'-x", "'@x", "'\t=x", "{=1}", "café", "1,000")
    assert float(scores[1]) == -1 / 3
    assert TABLE["=name"].to_list() == TEXTS


def test_text_is_never_a_formula_in_xlsx(tmp_path):
    tg.write_table(TABLE, tmp_path / "a.xlsx")
    assert b"<f" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    assert pl.read_excel(tmp_path / "a.xlsx")["=name"].to_list() == TEXTS


@pytest.mark.parametrize("table", [TABLE, TABLE.clear()])
def test_json_and_parquet_carry_text_unchanged_in_any_parts(tmp_path, table):
    for name in ("a.json", "a.jsonl", "a.parquet"):
        tg.write_table([table[:0], table[:3], table[3:]], tmp_path / name)
    assert json.loads((tmp_path / "a.json").read_text()) == table.to_dicts()
    assert list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())) == table.to_dicts()
    assert pl.read_parquet(tmp_path / "a.parquet").equals(table)


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    def parts():
        yield TABLE
        raise KeyboardInterrupt

    (tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        tg.write_table(parts(), tmp_path / "a.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "earlier")]
