import random

import polars as pl
import pytest

import tallygram as tg


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    rng = random.Random(0)
    subjects = ["farming", "sailing", "cooking"] * 100
    texts = [" ".join(f"{subject}{rng.randrange(40)}" for _ in range(20)) for subject in subjects]
    path = tmp_path_factory.mktemp("tables") / "posts.csv"
    pl.DataFrame({"year": [1900 + row // 100 for row in range(300)], "text": texts}).write_csv(path)
    return path


def test_a_groups_share_opens_its_passages_and_those_their_document(posts, serving, parse):
    with serving(posts) as app:

        def follow(page, row, cell):
            cells = list(list(page.one("tbody").all("tr"))[row].all("td"))
            return parse(app.get(cells[cell].one("a").attributes["href"]).text)

        words = parse(app.get("/topics").text)
        assert [row[1] for row in words.rows()] == tg.topics(posts)["word"].to_list()
        assert {row[0] for row in follow(words, 10, 0).rows()} == {"2"}
        passages = follow(parse(app.get("/topics?by=year").text), 4, 2)
        expected = tg.topics(posts, by="year", group="1901", topic=2, passages=20)
        assert expected["row"].is_between(100, 199).all()
        assert [row[-1] for row in passages.rows()] == expected["text"].to_list()
        assert follow(passages, 0, -1).one("mark").text == expected["text"][0]
        found = parse(app.get("/search?query=sailing7").text)
        assert follow(found, 0, -1).one("mark").text == tg.search(posts, "sailing7")["snippet"][0]


def test_the_report_lists_the_same_topics(posts, tmp_path, parse):
    tg.write_report(posts, tmp_path / "report.html")
    page = parse((tmp_path / "report.html").read_text("utf-8"))
    section = next(section for section in page.all("section") if section.one("h2").text == "Topics")
    assert all(word in section.text for word in tg.topics(posts)["word"])
