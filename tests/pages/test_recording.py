"""What is saved from the app says how it was made, as the command's files do."""

import io
import json
import shlex
import shutil

import polars as pl
from PIL import Image


def record_of(content):
    return json.loads(pl.read_parquet_metadata(io.BytesIO(content))["tallygram"])


def test_an_export_and_a_chart_carry_a_command_that_repeats_them(serving, notes, cli, tmp_path, monkeypatch):
    (folder := tmp_path / "alice").mkdir()
    path = folder / shutil.copy(notes, folder)
    query = "measure=pmi&where=year>2001"
    with serving(path, keep_case=True) as app:
        content = app.get(f"export/collocations.parquet?{query}").content
        record = record_of(content)
        with Image.open(io.BytesIO(app.get(f"chart/collocations.png?{query}").content)) as image:
            assert json.loads(image.text["Description"]) == record
        assert "alice" not in json.dumps(record)
        assert "--min-count" in record["command"]
        assert "Church and Hanks" in record["method"]
        monkeypatch.chdir(folder)
        cli(*shlex.split(record["command"])[1:], "-o", "again.parquet")
        assert pl.read_parquet("again.parquet").equals(pl.read_parquet(io.BytesIO(content)))
        again = record_of((folder / "again.parquet").read_bytes())
        assert record["fingerprints"]["source"] == again["fingerprints"]["inputs"]
        path.write_text("text\nSomething else.\n")
        assert record_of(app.get("export/ngrams.parquet").content)["fingerprints"] == {"source": None}


def test_every_view_keeps_a_stop_list_private(serving, notes):
    with serving(notes, stopwords=["Eyre"]) as app:
        for view in ("overview", "documents", "languages", "lexicon", "similarity", "map"):
            text = json.dumps(record_of(app.get(f"export/{view}.parquet").content))
            assert "eyre" not in text.lower()
            assert notes.parent.name not in text
