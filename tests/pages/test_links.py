"""Counts lead to their lines, and lines to their documents."""

import re

import polars as pl
import pytest

import tallygram as tg
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.opening.origin import Origin
from tests.pages.views import VISITS, check_counts, exported, link_to, total


@pytest.mark.parametrize("visit", VISITS)
def test_links_lead_to_pages(app, parse, visit):
    links = [link.attributes["href"] for link in parse(app.get(visit).text).one("main").all("a")]
    # One link of each shape.
    for href in {re.sub(r"=[^&]*", "", href): href for href in links if not re.match("/export|/report", href)}.values():
        assert app.get(href).status_code == 200, href


COUNTING = [
    "ngrams?n=2&where=year=2001..2002", "ngrams?sort=ngram", "ngrams?hide=en&by=topic", "ngrams?by=date:decade",
    "ngrams?by=topic&long=1&n=1-2",
    "collocations", "collocations?node=war&window=2", "collocations?node=the&window=1,3&by=year&hide=",
    "keyness?by=topic", "keyness?by=year&target=2002..2004&where=year=2001..2003", "keyness?by=date:decade&n=2",
    "keyness?by=year&target=2001&against=2003", "trends?words=the,and&by=topic", "trends?words=w*&where=year>2001",
    "distinctive?by=topic", "distinctive?by=topic&where=year=2002", "dispersion", "matches?query=*+and&by=topic",
    "lexicon?by=topic", "keyness?by=document",
]  # fmt: skip


@pytest.mark.parametrize(
    "options",
    [{}, {"stem": True}, {"punctuation": True, "keep_case": True}, {"gaps": False}, {"min_word_count": 5}],
    ids=str,
)
def test_a_count_opens_that_many_lines(serving, awkward, parse, options):
    with serving(awkward, **options) as app:
        for visit in COUNTING:
            check_counts(app, parse, visit, 3 if options else 12)


@pytest.mark.parametrize("visit", ["trends?by=when&n=1-2", "keyness?by=topic", "keyness?by=year&target=2001&n=1-3"])
def test_a_count_of_documents_opens_that_many(serving, awkward, tmp_path, parse, visit):
    when, names = pl.Series([1, 2, None, 4, 5, None, 7, 8]), pl.Series(list("aabbcdef"))
    pl.read_csv(awkward).with_columns(when=when, doc_id=names).write_csv(path := tmp_path / "undated.csv")
    with serving(path) as app:
        table = parse(app.get(visit).text)
        places = [at for at, head in enumerate(table.all("th")) if head.text.startswith("Documents")]
        cells = [list(row.all("td"))[at] for row in list(table.one("tbody").all("tr"))[::4] for at in places]
        counts = [cell for cell in cells if cell.text != "0"]
        assert counts
        for cell in counts:
            assert total(parse(app.get(cell.one("a").attributes["href"]).text)) == int(cell.text)


def test_a_count_of_characters_lemmas_or_relations_opens_that_many_lines(serving, awkward, treebank, parse, agrees):
    with serving(awkward, unit="char") as app:
        check_counts(app, parse, "ngrams?n=3")
    with serving(awkward) as app:
        check_counts(app, parse, "ngrams?n=2&layer=lemma")
        assert "Word sketch" not in app.get("collocations").text
    with serving(treebank) as app:
        assert "Word sketch" in app.get("collocations").text
        for visit in (
            "sketch?word=tea", "ngrams?layer=lemma%2Bpos", "ngrams?layer=lemma&tags=NOUN", "ngrams?n=2&layer=pos",
            'matches?query=[pos="ADJ"][]&syntax=cql&show=lemma', "collocations?node=tea&layer=lemma",
        ):  # fmt: skip
            check_counts(app, parse, visit)
            agrees(app, visit)


def test_a_document_keeps_the_way_back_and_a_link_for_other_text_opens_nothing(serving, notes, parse):
    with serving(notes) as app:
        search = "/concordance?query=salt&sort=left&where=topic%3Dkitchen"
        href = parse(app.get(search).text).one("a", "line").attributes["href"]
        tree = parse(app.get(href).text)
        assert link_to(tree, "← Back to Concordance") == link_to(tree, "Concordance") == search
        assert link_to(tree, "N-grams") == "/ngrams?where=topic%3Dkitchen"
        app.post("open", files=[("files", (f"{name}.txt", b"rum " * 999)) for name in "abcdefgh"])
        assert "other text than is open now" in app.get(href).json()["detail"]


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


@pytest.mark.parametrize("options", [{}, {"min_word_count": 2}])
def test_rows_are_places_in_the_input_under_both_kinds_of_filter(serving, tmp_path, parse, agrees, options):
    texts = [f"We all like our tea very hot indeed, says w{number}." for number in range(6)]
    frame = pl.DataFrame({"id": ["a"] * 6, "side": list("xyxyyy"), "kind": list("ppqqpq"), "text": texts})
    frame.write_csv(path := tmp_path / "t.csv")
    with serving() as app:
        app.state.corpus = OpenCorpus(
            tg.read(path, where="side=y"), Origin([str(path)], {"where": ["side=y"]}, options)
        )
        agrees(app, visit := "concordance?query=tea&where=kind=q")
        tree = parse(app.get(visit).text)
        assert [line["row"] for line in exported(app, tree).json()] == [3, 5]
        for row, line in zip([3, 5], tree.all("a", "line"), strict=True):
            assert parse(app.get(line.attributes["href"]).text).one(style="reading").text == texts[row]
        for view in ("documents", "languages"):
            assert [line["row"] for line in exported(app, parse(app.get(f"{view}?where=row=5").text)).json()] == [5]
