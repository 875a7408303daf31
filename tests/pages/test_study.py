"""What a study in the app needs beside its tables: a first page that leads on, queries to try, and saved figures."""

import io
import shutil
import subprocess
from collections import Counter
from functools import cache
from random import Random
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest
from matplotlib import font_manager
from PIL import Image

import tallygram as tg
from tallygram.plots import fonts


def _rows_found(page):
    return int(page.one("div", "toolbar").one("strong").text.split()[0].replace(",", ""))


@pytest.mark.parametrize(
    "chart",
    ["ngrams.png?n=2", "trends.png?words=the,a", "similarity.png?chart=tree", "overview.png?plot_kind=Words"],
)
def test_a_chart_is_saved_at_the_width_of_a_column(app, chart):
    image = Image.open(io.BytesIO(app.get(f"/chart/{chart}&plot_size=8.5cm&greyscale=1").content))
    assert image.width == pytest.approx(8.5 / 2.54 * 300, abs=1)
    red, green, blue = image.convert("RGB").split()
    assert red == green == blue


def test_a_saved_chart_shows_the_filtered_text(app, notes):
    drawn = app.get("/chart/ngrams.svg?n=2&where=topic=kitchen").text
    assert all(f"<!-- {pair} -->" in drawn for pair in tg.ngrams(notes, 2, where="topic=kitchen", top=20)["ngram"])
    assert app.get("/chart/ngrams.pdf").content.startswith(b"%PDF")


@pytest.mark.parametrize("chart", ["ngrams.exe", "ngrams.png?plot_size=100x100in", "documents.png", "kwic.png"])
def test_a_chart_that_cannot_be_saved_is_refused(app, chart):
    assert app.get(f"/chart/{chart}").status_code == 400


def test_a_tree_is_labelled_and_coloured_by_fields(notes):
    meta = pl.read_csv(notes)
    tree = tg.plots.dendrogram(tg.compare(notes, label_by="year", colour_by="topic")).chart
    known = {name: (year, topic) for name, year, topic in meta.select("doc_id", "year", "topic").rows()}
    leaves = [known[cell.row["a"]] for cell in tree.cells]
    assert [leaf.replace("\u200e", "") for leaf in tree.leaves] == [f"{year} · {topic}" for year, topic in leaves]
    pairs = set(zip(tree.colours, (topic for _, topic in leaves), strict=True))
    assert len(pairs) == len(set(tree.colours)) == meta["topic"].n_unique()


def test_a_group_lists_its_values_of_the_label(notes):
    table = tg.compare(notes, by="topic", label_by="year")
    assert dict(table.select("a", "a_label").rows())["bicycles"] == "2001, 2002"


def test_a_group_too_small_to_test_is_marked_in_the_chart(notes):
    titles = [panel.title for panel in tg.plots.keyness(tg.keyness(notes, by="topic")).chart.charts]
    assert titles == [f"{topic} (unproven)" for topic in ("bicycles", "garden", "kitchen", "sky")]


@pytest.mark.parametrize("source", ["notes", "treebank"])
def test_every_example_query_finds_lines(serving, parse, request, source):
    with serving(request.getfixturevalue(source)) as app:
        examples = parse(app.get("/concordance").text).one("div", "examples").one("dl")
        assert ("[lemma=" in examples.text) == (source == "treebank")
        found = [_rows_found(parse(app.get(link.attributes["href"]).text)) for link in examples.all("a")]
    assert len(found) >= 3
    assert all(found)


def test_each_tag_has_its_meaning_and_opens_its_lines(serving, parse, tmp_path):
    words = [("My", "PRP$"), ("dogs", "NNS"), ("chase", "VBP"), ("your", "PRP$"), ("cats", "NNS")]
    (path := tmp_path / "dogs.txt").write_text((" ".join(map("_".join, words)) + "\n") * 20)
    with serving(path) as app:
        table = parse(app.get("/tags").text)
        opened = [_rows_found(parse(app.get(link.attributes["href"]).text)) for link in table.one("tbody").all("a")]
    assert table.rows() == [
        ["NNS", "Noun, plural", "40", "cats, dogs"],
        ["PRP$", "Possessive pronoun", "40", "my, your"],
        ["VBP", "Verb, present", "20", "chase"],
    ]
    assert Counter(opened) == {40: 4, 20: 2}


def test_the_first_page_finds_a_real_difference_and_none_among_shuffled_labels(serving, tmp_path):
    random = Random(0)
    words = [first + second for first in "bcdfghjklm" for second in ("an", "et", "op", "ug")]
    texts = [" ".join(random.choices(words + ["tea"] * 4 * (number >= 20), k=300)) for number in range(41)]
    sides, years = ["early"] * 20 + ["late"] * 20 + ["lone"], list(range(1900, 1941))
    shuffled = {"mixed": random.sample(sides, 41), "time": random.sample(years, 41)}
    pl.DataFrame({"text": texts, "side": sides, "year": years, **shuffled}).write_csv(path := tmp_path / "tea.csv")
    with serving(path) as app:
        for view, real, mixed in ("keyness", "side", "mixed"), ("trends", "year", "time"):
            assert "<bdi>tea" in app.get(f"/chart/{view}.html?by={real}").text.replace("\u200e", "")
            assert "Nothing here is beyond chance" in app.get(f"/chart/{view}.html?by={mixed}").text


def test_users_markup_stays_text_in_the_first_page_and_its_answers(serving, parse, hostile):
    with serving(hostile, pretokenized=True) as app:
        for address in "/overview", "/concordance", "/chart/distinctive.html", "/chart/ngrams.html":
            page = parse(app.get(address).raise_for_status().text)
            assert not [*page.all("img"), *(script for script in page.all("script") if script.text)]
        assert "<script>" in page.text


@pytest.mark.parametrize("unit", ["word", "char"])
def test_the_first_pages_open_for_text_with_no_function_word(serving, tmp_path, unit):
    (path := tmp_path / "tea.txt").write_text("Hot green tea. Cold black coffee. " * 5)
    with serving(path, unit=unit, language="en") as app:
        assert 'class="bars"' in app.get("/chart/collocations.html").raise_for_status().text
        assert app.get("/concordance").status_code == 200


def test_a_font_installed_after_matplotlibs_first_run_is_found(monkeypatch):
    known = font_manager.fontManager.ttflist
    later = [font.fname for font in known if font.name == "DejaVu Sans"]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [font for font in known if font.name == "cmr10"])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: later)
    monkeypatch.setattr(fonts, "_families", cache(fonts._families.__wrapped__))
    assert fonts._family_for.__wrapped__("ж") == "DejaVu Sans"


def test_overlap_starts_with_a_group_to_look_for(app, parse):
    page = parse(app.get("/overlap?by=topic").text)
    assert [row[0] for row in page.rows()] == list(
        tg.overlap(app.state.corpus.tokens, by="topic", target="bicycles")["document"]
    )


def test_every_lead_opens_a_view_with_the_filter(app, parse):
    section = next(one for one in parse(app.get("/overview?where=year>=2002").text).all("section"))
    addresses = [link.attributes["href"] for link in section.all("a")]
    assert len(addresses) >= 4
    for address in addresses:
        assert parse_qs(urlsplit(address).query)["where"] == ["year>=2002"]
        assert app.get(address).status_code == 200


def test_from_the_first_page_to_a_saved_figure(tab, app, notes):
    tab.open(app)
    tab.shows(".lead .bars", tg.collocations(notes, hide="en")["ngram"][0])
    tab.follow("Which words go together? →")
    tab.one(".saving summary").click()
    tab.one(".saving [formaction$=png]").click()
    saved = tab.downloads / "collocations.png"
    tab.until(lambda: saved.exists() and saved.read_bytes().startswith(b"\x89PNG"))


def test_a_saved_chart_says_which_characters_no_font_has(tab, serving, tmp_path):
    unassigned = "\U000e0fff"
    (path := tmp_path / "tea.txt").write_text(f"hot t{unassigned}a", "utf-8")
    with serving(path, pretokenized=True) as app:
        tab.open(app, "ngrams")
        tab.one(".saving summary").click()
        tab.one(".saving [formaction$=png]").click()
        tab.shows(".saving .notice", "No installed font has")
        tab.until((tab.downloads / "ngrams.png").exists)


def test_a_page_of_other_text_saves_no_chart_of_the_open_one(tab, serving, notes):
    with serving(notes) as app:
        tab.open(app, "ngrams")
        app.post("open", files={"files": ("a.txt", b"cold rum")})
        tab.one(".saving summary").click()
        tab.one(".saving [formaction$=png]").click()
        tab.shows(".saving .error", "other text")


def _on_a_phone(tab, selector):
    """How far to the right these elements reach, as a share of a narrow window."""
    tab.driver.set_window_size(360, 900)
    tab.until(lambda: tab.run("return innerWidth") <= 640)
    edges = "[...document.querySelectorAll(arguments[0])].map((one) => one.getBoundingClientRect().right / innerWidth)"
    found = tab.run(f"return {edges}", selector)
    tab.driver.set_window_size(1280, 900)
    return max(found)


def test_a_phone_shows_the_reports_distinctive_words(tab, sample, tmp_path):
    texts = [line for path in sorted(sample.iterdir()) for line in path.read_text("utf-8").split("\n\n")][:20]
    names = [f"Minutes of the meeting of the parish council, number {number}" for number in range(len(texts))]
    tg.write_report(pl.DataFrame({"doc_id": names, "text": texts}), path := tmp_path / "report.html")
    tab.driver.get(path.as_uri())
    assert _on_a_phone(tab, ".listed bdi") <= 1


def test_a_chinese_snippet_wraps_on_a_phone(tab, serving, tmp_path):
    (path := tmp_path / "茶.txt").write_text("我们每天早上都在学校旁边的小店里喝茶，然后一起去图书馆看书。", "utf-8")
    with serving(path) as app:
        tab.open(app, "search?query=图书馆")
        assert _on_a_phone(tab, "td.words bdi") <= 1


def test_the_open_page_shows_whole_lines_of_its_preview_on_a_phone(tab, app):
    tab.open(app, "open")
    tab.driver.set_window_size(360, 900)
    tab.until(lambda: tab.run("return innerWidth") <= 640)
    overhang = _overhang(tab, ".preview td.words")
    tab.driver.set_window_size(1280, 900)
    assert overhang <= 0


def test_a_passage_fits_beside_a_column_of_bars(tab, serving, notes, tmp_path):
    table = pl.read_csv(notes).with_columns(doc_id="Minutes-" + pl.col("doc_id").str.slice(0, 7))
    table.with_columns(pl.col("text") + pl.col("text").first()).write_csv(path := tmp_path / "copied.csv")
    with serving(path) as app:
        tab.open(app, "overlap?by=topic")
        assert _overhang(tab, "td.words.long") <= 0


def _overhang(tab, selector):
    """How many pixels of the first such cell lie beyond its table's frame."""
    edges = "[arguments[0], arguments[0].closest('.scroll')].map((one) => one.getBoundingClientRect().right)"
    cell, frame = tab.run(f"return {edges}", tab.one(selector))
    return cell - frame


def test_libreoffice_opens_an_exported_workbook(app, notes, tmp_path):
    office = shutil.which("soffice") or pytest.skip("needs LibreOffice")
    (path := tmp_path / "pairs.xlsx").write_bytes(app.get("/export/ngrams.xlsx?n=2").content)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_csv = "csv:Text - txt - csv (StarCalc):44,34,76"
    subprocess.run([office, profile, "--headless", "--convert-to", as_csv, path], cwd=tmp_path, check=True)
    read = pl.read_csv(tmp_path / "pairs.csv", infer_schema=False)
    assert read.select("ngram", pl.col("count").cast(int)).rows() == tg.ngrams(notes, 2).select("ngram", "count").rows()


def test_stemmed_text_still_lists_its_tags(serving, treebank):
    with serving(treebank, stem=True, language="en") as app:
        assert {row["tag"] for row in app.get("export/tags.json").json()} == {"PRON", "VERB", "ADJ", "NOUN"}
