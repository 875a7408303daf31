import gzip
import io
import tempfile
import zipfile

import pytest

import tallygram as tg
from tallygram.web import limits


def upload(app, *files, **options):
    return app.post("open", files=[("files", file) for file in files], data=options)


def counts(app):
    return {row["ngram"]: row["count"] for row in app.get("export/ngrams.json").json()}


def names(app):
    return [row["document"] for row in app.get("export/documents.json").json()]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_an_empty_app_asks_for_text(empty_app):
    assert {empty_app.get(path).headers["location"] for path in ("", "ngrams", "typing")} == {"/open"}
    assert empty_app.get("identify").status_code == 200
    assert "--model" in empty_app.get("api/predict").json()["detail"]


def test_files_are_read_as_a_folder_is_and_then_deleted(empty_app, scratch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("c.txt", "Tea")
    reply = upload(
        empty_app,
        ("mine/10.txt", "café tea".encode("utf-16")),
        ("mine/2 é.csv.gz", gzip.compress(b"year;text\r\n1;tea\r\n")),
        ("mine/more.zip", archive.getvalue()),
        ("mine/.DS_Store", b"junk"),
        ("mine/photo.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4),
    )
    assert reply.json() == {"title": "mine", "documents": 3, "tokens": 4, "types": 2}
    assert counts(empty_app) == {"tea": 3, "café": 1}
    assert names(empty_app) == ["2 é.csv.gz:1", "10.txt", "more/c.txt"]
    assert ".DS_Store, photo.png" in empty_app.get("overview").text
    assert not list(scratch.iterdir())


def test_options_apply_and_show_in_the_command(empty_app):
    upload(empty_app, ("t.csv", b'a,b\nl\'eau,"x\ny"\n'), text="a", language="fr", docs="line", remove="e")
    assert counts(empty_app) == {"l'": 1, "eau": 1}
    assert "ngrams t.csv --text a --docs line --language fr -n 1" in empty_app.get("ngrams").text


def test_an_index_keeps_its_settings_until_it_is_replaced(empty_app, tmp_path, scratch):
    tg.tokenize(["Tea tea"], keep_case=True).save(tmp_path / "i")
    upload(empty_app, ("tea.index", (tmp_path / "i").read_bytes()))
    assert counts(empty_app) == {"Tea": 1, "tea": 1}
    upload(empty_app, ("a.txt", b"rum"))
    assert counts(empty_app) == {"rum": 1}
    assert empty_app.get("api/predict").json()["suggestions"][0]["word"] == "rum"
    assert not list(scratch.iterdir())


def test_a_name_is_never_a_path(empty_app, tmp_path, scratch):
    (secret := tmp_path / "secret.txt").write_text("secret")
    upload(empty_app, ("../../secret.txt", b"one"), (str(secret), b"two"), ("*", b"three"), ("*", b"four"))
    assert set(counts(empty_app)) == {"one", "two", "three", "four"}
    assert len(set(names(empty_app))) == 4
    assert secret.read_text() == "secret"


def test_a_bad_upload_names_its_cause_and_leaves_the_open_text(empty_app, tmp_path, scratch, monkeypatch):
    upload(empty_app, ("good.txt", b"tea tea"))
    tg.tokenize(["rum"]).save(tmp_path / "i")
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 50_000)
    monkeypatch.setattr(limits, "UPLOAD_FILES", 3)
    form = {"content-type": "multipart/form-data; boundary=b"}
    part = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\nrum'
    for reply, status, cause in [
        (upload(empty_app, ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)), 400, "a.png is not a text file"),
        (upload(empty_app, ("a.txt", b"")), 400, "no words"),
        (upload(empty_app, ("a.txt", b"rum"), ("b.csv", b"x,y\np q,r s\n")), 400, "which column of b.csv"),
        (upload(empty_app, ("a.txt", b"rum"), encoding="runes"), 400, "no encoding 'runes'"),
        (upload(empty_app, ("a.index", (tmp_path / "i").read_bytes()[:-9])), 400, "a.index"),
        (upload(empty_app, ("a.txt.gz", gzip.compress(b"rum " * 20_000))), 413, "unpacks to more"),
        (upload(empty_app, *[("a.txt", b"rum")] * 4), 413, "at most 3 files"),
        (upload(empty_app, ("a.txt", b"rum " * 20_000)), 413, "at once"),
        (empty_app.post("open", content=iter([part, b" rum" * 20_000]), headers=form), 413, "at once"),
        (empty_app.post("open", content=part + b"\r\n" + part, headers=form), 400, "cut short"),
        (empty_app.post("open", json={"path": str(tmp_path / "i")}), 400, "not a form"),
    ]:
        assert (reply.status_code, cause in reply.text, str(scratch) in reply.text) == (status, True, False), reply.text
    assert counts(empty_app) == {"tea": 2}
    assert not list(scratch.iterdir())
