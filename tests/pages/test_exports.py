"""A view's table as a file."""

import io

import polars as pl

import tallygram as tg
from tests.pages.views import exported


def test_exports_open_in_excel(serving, tmp_path):
    pl.DataFrame({"text": ["Café tea"], "notes": ["=x" * 20_000]}).write_csv(path := tmp_path / "t.csv")
    with serving(path) as app:
        assert app.get("export/ngrams.csv").content.startswith("\ufeffngram,count,probability\ncafé".encode())
        assert pl.read_excel(io.BytesIO(app.get("export/concordance.xlsx?query=tea").content))["match"].item() == "tea"


def test_pages_follow_on_through_the_whole_table_and_equal_its_export(app, parse):
    for visit in ("ngrams?n=2", "ngrams?n=2&order=-ngram"):
        rows = exported(app, parse(app.get(visit).text)).json()
        for page in (1, 20, 21, -(-len(rows) // 50)):
            shown = parse(app.get(f"{visit}&page={page}").text).rows()
            assert [row[:2] for row in shown] == [
                [row["ngram"], str(row["count"])] for row in rows[50 * page - 50 :][:50]
            ]
    assert [row["ngram"] for row in rows] == sorted((row["ngram"] for row in rows), reverse=True)
    assert "ends before this page" in app.get("ngrams?page=999").text


def test_every_format_holds_the_same_table(app, notes):
    expected = tg.ngrams(notes)
    assert pl.read_parquet(app.get("export/ngrams.parquet").content).equals(expected)
    assert pl.read_excel(io.BytesIO(app.get("export/ngrams.xlsx").content))["count"].equals(expected["count"])
