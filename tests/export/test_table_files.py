import bz2
import csv
import errno
import gzip
import io
import json
import lzma
import sys
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest

import tallygram as tg
from tallygram.core.errors import OptionError
from tallygram.core.zstandard import zstd
from tallygram.export.tables import FORMATS, write_to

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


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)])
def test_a_compressed_name_compresses(tmp_path, suffix, module):
    tg.write_table(TABLE, tmp_path / "a.jsonl")
    tg.write_table(TABLE, tmp_path / f"a.jsonl.{suffix}")
    assert module.decompress((tmp_path / f"a.jsonl.{suffix}").read_bytes()) == (tmp_path / "a.jsonl").read_bytes()


@pytest.mark.parametrize(("name", "format"), [("a.csv.lz4", None), ("a.zip", "csv"), ("a.xlsx", "csv"), ("a.gz", None)])
def test_a_name_that_promises_another_format_is_refused(tmp_path, name, format):
    with pytest.raises(OptionError, match=name):
        tg.write_table(TABLE, tmp_path / name, format)
    assert not list(tmp_path.iterdir())


def test_csv_for_excel_names_its_encoding_and_dates_have_no_t(tmp_path):
    table = pl.DataFrame({"word": ["café"], "when": [datetime(2024, 3, 1, 10, 5)], "tags": [["a", "é"]]})
    tg.write_table(table, tmp_path / "a.csv", for_excel=True)
    assert (tmp_path / "a.csv").read_text() == '\ufeffword,when,tags\ncafé,2024-03-01 10:05:00,"[""a"", ""é""]"\n'


def through_xlsx(table, tmp_path):
    tg.write_table(table, tmp_path / "a.xlsx")
    return pl.read_excel(tmp_path / "a.xlsx")


@pytest.mark.parametrize("long", ["😀" * 16_384, "a" + "😀" * 40_000, "a" * 32_768])
def test_text_too_long_for_a_cell_goes_on_at_the_right(tmp_path, long):
    table = pl.DataFrame({"notes": ["short", long], "count": [1, 2]})
    found = through_xlsx(table, tmp_path)
    assert found.columns[:3] == ["notes", "count", "notes (2)"]
    assert found["count"].to_list() == [1, 2]
    assert "".join(found.drop("count").row(1)) == long
    assert all(len(cell.encode("utf-16-le")) <= 2 * 32_767 for cell in found.drop("count").row(1))
    assert table["notes"][1] == long


def test_xlsx_keeps_long_ids_old_dates_and_markup_as_text(tmp_path):
    table = pl.DataFrame(
        {
            "id": [1234567890123456789, 7],
            "count": [999_999_999_999_999, -7],
            "day": [date(2024, 3, 1), None],
            "old": [date(1789, 4, 30), date(2024, 3, 1)],
            "moment": [datetime(2024, 3, 1, 10, 5, tzinfo=UTC), None],
            "text": ["<r><t>x</t></r>", "<r> & </r>"],
        }
    )
    assert through_xlsx(table, tmp_path).rows() == [
        (
            "1234567890123456789",
            999_999_999_999_999,
            date(2024, 3, 1),
            "1789-04-30",
            datetime(2024, 3, 1, 10, 5),
            "<r><t>x</t></r>",
        ),
        ("7", -7, None, "2024-03-01", None, "<r> & </r>"),
    ]


class FullDisk(io.RawIOBase):
    def write(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"gexf"}))
@pytest.mark.parametrize("table", [TABLE, [TABLE, TABLE]])
def test_a_full_disk_stays_the_file_s_own_error(format, table):
    with pytest.raises(OSError, match="No space"):
        write_to(table, FullDisk(), format)


def test_parquet_parts_wait_in_the_scratch_folder(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()

    def parts():
        yield TABLE
        assert list(scratch.glob("*/*.parquet"))
        yield TABLE.with_columns(score=None)

    with tg.resources(scratch=scratch):
        tg.write_table(parts(), tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet")["score"].null_count() == len(TABLE)
    assert not list(scratch.iterdir())


def test_a_file_of_ours_never_takes_a_compressed_name(tmp_path):
    with pytest.raises(tg.OptionError, match=r"leave out \.gz"):
        tg.tokenize(["Tea."]).save(tmp_path / "a.index.gz")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_the_command_names_a_full_disk_in_one_line(tmp_path, cli, name):
    (tmp_path / "a.txt").write_text("Tea and milk.")
    (tmp_path / name).symlink_to("/dev/full")
    status, _, error = cli("ngrams", tmp_path / "a.txt", "-o", tmp_path / name, "-q")
    assert (status, error.count("\n")) == (1, 1)
    assert f"{name}: No space left on device" in error
