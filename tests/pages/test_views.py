import io
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import tallygram as tg
from tallygram.web.origin import Origin
from tallygram.web.pages import SCREENS

VISITS = [
    "overview", "overview?by=topic", "documents?where=topic=sky", "languages", "ngrams",
    "ngrams?n=2&min_count=2&stopwords=en&where=topic=garden&where=topic=sky&where=year=2002", "ngrams?sort=count",
    "concordance?query=the+s*&sort=left&within_sentence=1", "concordance?query=-salt", "collocations",
    "collocations?node=salt&window=3&measure=pmi&stopwords=keep", "keyness",
    "keyness?by=topic&target=sky&against=garden&n=2", "trends?words=rain,+olive+oil", "trends?words=sun&by=topic",
    "distinctive?by=topic&top=3", "similar?word=Water", "map?top=20", "similarity", "similarity?by=year&scheme=counts",
]  # fmt: skip


def exported(app, tree, format="json"):
    return app.get(next(link.attributes["href"] for link in tree.all("a") if f".{format}" in link.attributes["href"]))


def total(tree):
    return int(tree.one(style="toolbar").one("strong").text.split()[0].replace(",", ""))


def test_every_view_is_visited():
    assert {visit.partition("?")[0] for visit in VISITS} == set(SCREENS)


@pytest.mark.parametrize("visit", VISITS)
def test_the_command_on_the_page_gives_the_table_that_it_exports(app, cli, parse, visit):
    tree = parse(app.get(visit).raise_for_status().text)
    words = shlex.split(tree.one(style="command").one("code").text)[1:]
    place = words.index("--") if "--" in words else len(words)
    status, output, _ = cli(*words[:place], "--format", "csv", *words[place:])
    assert status == 0
    assert exported(app, tree, "csv").text == output
    assert total(tree) == len(exported(app, tree).json()) > 0


@pytest.mark.parametrize(
    "visit", ["overview?by=topic", "ngrams?n=2", "concordance?query=salt", "keyness", "similarity"]
)
def test_links_lead_to_pages(app, parse, visit):
    links = [link.attributes["href"] for link in parse(app.get(visit).text).one("main").all("a")]
    # One link of each shape.
    for href in {re.sub(r"=[^&]*", "", href): href for href in links}.values():
        assert app.get(href).status_code == 200, href


@pytest.mark.parametrize(
    ("options", "visit"),
    [
        ({}, "ngrams?n=2&where=topic=garden"),
        ({}, "collocations"),
        ({"stem": True}, "ngrams?stopwords=en"),
        ({"unit": "char"}, "ngrams?n=3"),
        ({"punctuation": True}, "ngrams?sort=ngram"),
        ({}, "ngrams?stopwords=fr&sort=ngram"),
    ],
)
def test_a_count_opens_that_many_lines(serving, notes, tmp_path, parse, options, visit):
    table = pl.read_csv(notes).with_columns(pl.col("text") + " L'abeille * ? abeille.")
    table.write_csv(path := tmp_path / "notes.csv")
    with serving(path, **options) as app:
        for row in list(parse(app.get(visit).text).one("tbody").all("tr"))[:6]:
            count = list(row.all("a"))[1]
            assert total(parse(app.get(count.attributes["href"]).text)) == int(count.text.replace(",", ""))


def test_pages_follow_on_through_the_whole_table_and_equal_its_export(app, parse):
    for visit in ("ngrams?n=2", "ngrams?n=2&sort=ngram&order=descending"):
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


def test_a_line_opens_its_own_document_at_the_match_despite_filters_and_repeated_names(serving, tmp_path, parse):
    texts = ["Tea first.", "No match.", "Café 😀\n" * 9000 + "then TEA at last.\n" + "More.\n" * 9000]
    pl.DataFrame({"id": ["a"] * 3, "side": ["x", "y", "y"], "text": texts}).write_csv(path := tmp_path / "t.csv")
    with serving(path) as app:
        (line,) = parse(app.get("concordance?query=tea&where=side=y").text).all("a", "line")
        tree = parse(app.get(line.attributes["href"]).text)
        assert tree.one("mark").text == "TEA"
        assert "then TEA at last.\nMore." in tree.one(style="reading").text
        whole, href = "", "/document?number=3"
        while href:
            tree = parse(app.get(href).text)
            whole += tree.one(style="reading").text
            href = next((link.attributes["href"] for link in tree.all("a") if link.text == "Later"), None)
        assert whole == texts[2]


@pytest.mark.parametrize(
    ("visit", "message"),
    [
        ("ngrams?n=0", "from 1 to 20"),
        ("ngrams?n=" + "9" * 5000, "from 1 to 20"),
        ("ngrams?page=x", "whole number"),
        ("ngrams?sort=size", "choose from ngram, count, probability"),
        ("ngrams?where=author=x", "choose from document"),
        ("keyness?where=topic", "field=value"),
        ("keyness?by=topic&target=sea", "bicycles, garden"),
        ("concordance?query=(&syntax=regex", "regular expression"),
        ("concordance?query=tea&sort=year", "choose from position"),
        ("similar?word=watter", "water"),
        ("trends?words=" + ",".join(f"w{n}" for n in range(51)), "at most 50"),
        ("document?number=9", "from 1 to 8"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_setting_gets_its_cause(app, parse, visit, message):
    reply = app.get(visit, headers={"accept": "text/html"})
    assert reply.status_code == 400
    assert message in parse(reply.text).one(style="error").text


@pytest.mark.parametrize("text", ["tea", "id,year,text\na,1,\nb,,ho ho\nc,2,!\n"])
def test_no_view_fails_on_next_to_no_text(serving, tmp_path, text):
    (path := tmp_path / ("t.csv" if "," in text else "t.txt")).write_text(text)
    with serving(path) as app:
        for name in SCREENS:
            for where in ("", "document=none", "document=a"):
                reply = app.get(name, params={"where": where, "query": "ho", "words": "ho", "word": "ho"})
                assert reply.status_code in {200, 400}, (name, where)
        assert app.get("report.html").status_code == 200


def test_a_filter_narrows_what_the_command_was_started_with():
    origin = Origin(["-a b.csv"], {"docs": "line"}, {}, {"party": ["x", "y"], "year": ["1"]})
    assert origin.command("kwic", ["$(ls)"], {}, {"party": ["x"]}) == (
        "tallygram kwic --docs line --where party=x --where year=1 -- '$(ls)' '-a b.csv'"
    )


def test_twenty_clients_at_once_get_what_one_alone_gets(serving, notes, app):
    visits = [*VISITS, "api/predict?text=olive+", "api/predict?text=the+s", "api/detect?text=Waar+is+het+station"]
    expected = {visit: app.get(visit).text for visit in visits}
    with serving(notes) as fresh, ThreadPoolExecutor(20) as clients:

        def browse(first):
            return {visit: fresh.get(visit).text for visit in visits[first:] + visits[:first]}

        assert all(seen == expected for seen in clients.map(browse, range(20)))
