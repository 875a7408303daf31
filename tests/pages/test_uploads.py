import gzip
import io
import random
import tempfile
import zipfile

import pytest
import xlsxwriter

import tallygram as tg
from tallygram.web.serving import limits
from tallygram.web.serving.messages import NO_CONTROL, for_page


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


def test_files_are_read_as_a_folder_is(empty_app, scratch):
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
    assert ".DS_Store, photo.png" in empty_app.get("open").text
    empty_app.state.close()
    assert not list(scratch.iterdir())


def test_options_apply_and_show_in_the_command(empty_app):
    upload(empty_app, ("t.csv", b'a,b\nl\'eau,"x\ny"\n'), text="a", language="fr", docs="line", remove="e")
    assert counts(empty_app) == {"l'": 1, "eau": 1}
    assert "ngrams t.csv --text a --docs line --language fr" in empty_app.get("ngrams").text


def test_an_index_keeps_its_settings_until_it_is_replaced(empty_app, tmp_path, scratch):
    tg.tokenize(["Tea tea"], keep_case=True).save(tmp_path / "i")
    upload(empty_app, ("tea.index", (tmp_path / "i").read_bytes()))
    assert counts(empty_app) == {"Tea": 1, "tea": 1}
    upload(empty_app, ("a.txt", b"rum"))
    assert counts(empty_app) == {"rum": 1}
    assert empty_app.get("api/predict").json()["suggestions"][0]["word"] == "Rum"
    assert len(list(scratch.iterdir())) == 1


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
        (upload(empty_app, ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)), 400, "a.png is an image"),
        (upload(empty_app, ("a.txt", b"")), 400, "no words"),
        (upload(empty_app, ("a.txt", b"rum"), ("b.csv", b"x,y\np q,r s\n")), 400, "which column of b.csv"),
        (upload(empty_app, ("a.txt", b"rum"), encoding="runes"), 400, "no encoding 'runes'"),
        (upload(empty_app, ("a.txt", b"rum"), tagger=str(tmp_path)), 400, "no installed tagger"),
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
    assert len(list(scratch.iterdir())) == 1


def lists(app, parse):
    """The choices of the form that reads the open files again."""
    form = next(form for form in parse(app.get("open").text).all("form") if form.attributes["id"] == "reread")
    return {
        one.attributes["name"]: {o.attributes["value"]: o.text for o in one.all("option")} for one in form.all("select")
    }


def test_a_workbook_shows_how_it_was_read_and_can_be_read_otherwise(empty_app, parse):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("Letters")
        sheet.write_row(0, 0, ["Transcription\nin full", "Comment"])
        sheet.write_row(1, 0, ["Dear mother, the tea has come at last and we are all well", "faded ink here"])
        book.add_worksheet("Diary").write_column(0, 0, ["text", "rum again"])
    upload(empty_app, ("letters.xlsx", file.getvalue()), sheet="Letters")
    found = lists(empty_app, parse)
    assert {"Transcription\nin full", "Comment"} < found["text"].keys()
    assert found["text"][""].startswith("Automatic: ")
    assert {"text", "sheet", "header", "language"} <= found.keys()
    for options, word in [
        ({"sheet": "Letters", "text": "Comment"}, "faded"),
        ({"sheet": "Letters", "text": "Transcription\r\nin full"}, "mother"),
        ({"sheet": "Diary"}, "rum"),
        ({"sheet": "Diary", "header": "0"}, "text"),
    ]:
        empty_app.post("open", files={name: (None, value) for name, value in (options | {"action": "reread"}).items()})
        assert word in counts(empty_app)
        assert word in parse(empty_app.get("open").text).one(style="preview").text


def test_a_question_names_the_pages_own_label_and_brings_its_choices(empty_app):
    reply = upload(empty_app, ("b.csv", b"x,y\np q,r s\n")).json()
    assert "“Text column”" in reply["detail"]
    assert "--" not in reply["detail"]
    assert reply["questions"] == [{"name": "text", "label": "Text column", "answers": [["x", "x"], ["y", "y"]]}]


def test_files_can_be_added_and_a_metadata_sheet_chosen_among_them(empty_app, parse, tmp_path):
    upload(empty_app, ("a.txt", b"tea"), ("b.txt", "сахар".encode("koi8-r")), encoding="koi8-r")
    more = ("c.txt", b"rum"), ("a.txt", b"gin"), ("who.csv", b"file,author\na,Ann\nb,Bo\nc,Cy\n")
    upload(empty_app, *more, action="add", same_name="replace")
    assert counts(empty_app) == {"gin": 1, "сахар": 1, "rum": 1}
    assert lists(empty_app, parse)["meta"] == {"": "Automatic: who.csv", "who.csv": "who.csv", "none": "none"}
    assert empty_app.post("open", data={"action": "reread", "meta": "who.csv"}).status_code == 200
    assert [row["author"] for row in empty_app.get("export/documents.json").json()] == ["Ann", "Bo", "Cy"]
    (elsewhere := tmp_path / "secret.csv").write_text("file,secret\na,1\n")
    assert empty_app.post("open", data={"action": "reread", "meta": str(elsewhere)}).status_code == 400


def test_files_named_after_the_command_can_be_read_otherwise_and_added_to(serving, notes):
    with serving(notes) as app:
        assert app.post("open", data={"action": "reread", "docs": "paragraph"}).json()["documents"] > 8
        assert upload(app, ("more.txt", b"xyzzy"), action="add").status_code == 200
        assert {"xyzzy", "salt"} < counts(app).keys()


def test_a_guess_about_the_format_names_the_list_that_undoes_it(empty_app):
    chat = b"".join(b"2%d/01/2024, 10:15 - Ann: tea\n" % day for day in range(5))
    upload(empty_app, ("chat.txt", b"19/01/2024, 10:15 - Bo joined\n" + chat))
    assert counts(empty_app) == {"tea": 5}
    assert "“Format: txt”" in empty_app.get("open").text
    empty_app.post("open", data={"action": "reread", "input_format": "txt"})
    assert counts(empty_app)["ann"] == 5


def documents(app, *columns):
    return [tuple(row[name] for name in columns) for row in app.get("export/documents.json").json()]


def test_folders_with_the_same_names_keep_their_documents_and_their_own_sheets(empty_app, tmp_path):
    expected = []
    for year in range(2018, 2025):
        (folder := tmp_path / str(year)).mkdir()
        for month in ("april", "may"):
            (folder / f"{month}.txt").write_text("tea")
        (folder / "metadata.csv").write_text(f"{'file' if year % 2 else 'id'},by\nmay,Ann{year}\napril,Bo{year}\n")
        upload(empty_app, *[(f"{year}/{path.name}", path.read_bytes()) for path in folder.iterdir()], action="add")
        expected += [(f"{year}/april.txt", f"Bo{year}"), (f"{year}/may.txt", f"Ann{year}")]
    assert documents(empty_app, "document", "by") == expected == tg.read(tmp_path).meta["document", "by"].rows()


def test_a_sheet_is_not_about_namesakes_in_another_folder_and_sheets_may_not_disagree(empty_app):
    upload(empty_app, ("a/x.txt", b"tea"), ("a/who.csv", b"file,by\nx,Ann\n"))
    upload(empty_app, ("b/x.txt", b"rum"), action="add")
    assert documents(empty_app, "by") == [("Ann",), (None,)]
    upload(empty_app, ("when.csv", b"file,year,by\na/x,1901,\nb/x,1902,Bo\n"), action="add")
    assert documents(empty_app, "by", "year") == [("Ann", 1901), ("Bo", 1902)]
    reply = upload(empty_app, ("more.csv", b"file,by\na/x,Cy\n"), action="add")
    assert "a/x.txt has more than one 'by'" in reply.text


def test_naming_an_added_tables_column_leaves_the_sheet_as_metadata(empty_app):
    upload(empty_app, ("x.txt", b"tea"), ("who.csv", b"file,by\nx,Ann\n"))
    upload(empty_app, ("t.csv", b"p,q\nhot gin,cold rum\n"), action="add", text="q")
    assert counts(empty_app) == {"tea": 1, "cold": 1, "rum": 1}
    upload(empty_app, ("1.txt", b"tea"), ("t.csv", b"id,body\n1,gin\n"), ("u.csv", b"k,body\nq,rum\n"), text="bod")
    assert counts(empty_app) == {"tea": 1, "gin": 1, "rum": 1}


@pytest.mark.parametrize("seed", range(4))
def test_adding_files_never_loses_a_document(empty_app, seed):
    chance, words = random.Random(seed), []
    for _ in range(6):
        folder, files = chance.choice(["", "a/", "b/", "a/b/"]), []
        for name in chance.choices(["x.txt", "y.txt", "x (2).txt", "b/x.txt", "x.txt.gz", "x"], k=chance.randint(1, 4)):
            words.append(f"word{len(words)}")
            files.append((folder + name, (gzip.compress if name.endswith(".gz") else bytes)(words[-1].encode())))
        if "questions" in upload(empty_app, *files, action="add").json():
            upload(empty_app, *files, action="add", same_name="keep")
        assert counts(empty_app) == dict.fromkeys(words, 1)
    assert len(set(names(empty_app))) == len(words)


def test_a_served_folder_keeps_its_documents_and_is_not_added_twice(serving, sample):
    with serving(sample) as app:
        soup = (sample / "soup.txt").read_bytes()
        assert upload(app, ("sample/soup.txt", soup), action="add").json()["documents"] == 8
        assert upload(app, ("other/soup.txt", soup), action="add").json()["documents"] == 9
        assert {"sample/soup.txt", "other/soup.txt"} < set(names(app))


def test_messages_name_neither_flags_nor_temporary_paths(empty_app, parse, scratch):
    upload(empty_app, ("a.txt", b"hot tea. " * 3), ("b.txt", b"cold rum."))
    empty_app.post("lexicon", files={"files": ("my words.dic", b"tea")})
    for path, expected in [
        ("lexicon?definitions=my words.dic", "my words.dic"),
        ("concordance?query=[pos='X']", "“Tagger: "),
        ("ngrams?layer=pos", "“Count: pos” needs tagged text"),
        ("concordance?query=!", "“Count punctuation: yes” on the Open page"),
    ]:
        page = parse(empty_app.get(path, headers={"accept": "text/html"}).text)
        said = " ".join(one.text for style in ("error", "notice") for one in page.all(style=style))
        assert expected in said
        assert not any(odd in said for odd in ("--", "command", str(scratch)))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Too many; give @ nearest or @ top, or group them.", "Too many; group them."),
        ("None is left; lower “Least count” or @ min_documents.", "None is left; lower “Least count”."),
        ("Some were set aside; @ max_documents moves that.", "Some were set aside."),
        ("Left out tags (@ remove keeps them) in a.txt.", "Left out tags in a.txt."),
        ("Cannot read /my temp/tallygram-a_1/0/b.dic; mend it.", "Cannot read b.dic; mend it."),
        (r"Cannot read C:\Users\Ann Lee\tallygram-a_1\0\b.dic; mend it.", "Cannot read b.dic; mend it."),
    ],
)
def test_a_message_keeps_the_advice_that_a_page_can_follow(message, expected):
    assert for_page(message.replace("@", NO_CONTROL)) == expected


def test_a_tagger_of_another_language_is_pointed_out(empty_app):
    pytest.importorskip("en_core_web_sm")
    for text, is_wrong in ("我们每天早上都在学校旁边的小店里喝茶。", True), ("We drink tea every morning.", False):
        upload(empty_app, ("a.txt", text.encode() * 5), tagger="en_core_web_sm").raise_for_status()
        assert ("is not made for" in empty_app.get("open").text) == is_wrong


def test_tables_with_different_headings_are_all_read_or_refused_without_an_endless_question(empty_app):
    first, second = ("a.csv", b"id,text\n1,hot tea\n"), ("b.csv", b"id,body\n2,cold rum\n")
    unclear = "c.csv", b"question,answer\nsome gin,less wine\n"
    upload(empty_app, first, second)
    assert {row["ngram"] for row in empty_app.get("export/ngrams.json").json()} == {"hot", "tea", "cold", "rum"}
    assert "questions" in upload(empty_app, first, unclear).json()
    assert upload(empty_app, first, unclear, text="answer").json() == {
        "detail": "a.csv has no column 'answer'; give the text the same heading in each table, or open one."
    }
