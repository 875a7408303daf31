import io
import random
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import tallygram as tg
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.opening.origin import Origin
from tallygram.web.pages.catalogue import Catalogue

VISITS = [
    "overview", "overview?by=topic", "documents?where=topic=sky", "languages", "ngrams", "diversity", "lexicon?rates=1",
    "lexicon?uses=capitals",
    "ngrams?n=2&min_count=2&stopwords=en&where=topic=garden&where=topic=sky&where=year>=2002", "ngrams?sort=rarest",
    "ngrams?n=1-2&by=topic&layer=lemma", "repeats?min_words=3", "matches?query=the+*&by=year",
    "concordance?query=the+s*&sort=left&within_sentence=1", "concordance?query=-salt", "collocations",
    'concordance?query=[lemma="be"][]&syntax=cql&near="the"&span=2,0', "dispersion", "dispersion?words=salt,sun",
    "collocations?node=salt&window=3&measure=pmi&hide=", "keyness", "keyness?by=year&target=2001..2002&hide=en",
    "keyness?by=topic&target=sky&against=garden&n=2", "trends?words=rain,+olive+oil", "trends?words=sun&by=topic",
    "distinctive?by=topic&top=3", "distinctive?where=document=soup", "similar?word=Water", "why?a=water&b=salt",
    "map?top=20", "map?top=20&content=0", "similarity", "similarity?by=year&scheme=", "similarity?measure=delta",
    "duplicates?threshold=0.02&n=1", "reuse?n=3&min_words=4&gap=2",
    "topics", "topics?k=3&by=year", "topics?passages=2&topic=1", "topics?documents=1", "search?query=salt+wat*",
    "overlap?n=2", "overlap?n=1-4", "readability", "network", "lexicon?by=document", "ngrams?hide=own",
]  # fmt: skip


def exported(app, tree, format="json"):
    return app.get(next(link.attributes["href"] for link in tree.all("a") if f".{format}" in link.attributes["href"]))


def total(tree):
    return int(tree.one(style="toolbar").one("strong").text.split()[0].replace(",", ""))


def link_to(tree, text):
    return next(link.attributes["href"] for link in tree.all("a") if link.text.strip() == text)


def test_every_view_is_visited():
    assert {visit.partition("?")[0] for visit in VISITS} | {"sketch", "tags"} == set(Catalogue().by_address)


@pytest.fixture
def agrees(cli, parse, tmp_path, monkeypatch):
    """Check that the command on a page gives the table that the page exports."""
    monkeypatch.chdir(tmp_path)

    def check(app, visit):
        tree = parse(app.get(visit).raise_for_status().text)
        *before, words = (shlex.split(line)[1:] for line in tree.one(style="command").one("code").text.splitlines())
        assert [cli(*line)[0] for line in before] == [0] * len(before)
        place = words.index("--") if "--" in words else len(words)
        status, output, error = cli(*words[:place], "--format", "csv", *words[place:])
        assert status == 0, error
        ours, theirs = (
            pl.read_csv(text, infer_schema=False) for text in (exported(app, tree, "csv").content, output.encode())
        )
        assert ours.select(theirs.columns).equals(theirs)
        assert total(tree) == ours.height > 0

    return check


@pytest.mark.parametrize("visit", VISITS)
def test_the_command_on_the_page_gives_the_table_that_it_exports(app, agrees, visit):
    agrees(app, visit)


@pytest.mark.parametrize("options", [{"gaps": False, "stopwords": "en"}, {"gaps": False}, {"min_word_count": 5}])
def test_the_command_agrees_whatever_the_app_was_started_with(serving, notes, agrees, options):
    with serving(notes, **options) as app:
        for visit in ("ngrams?n=2&hide=en", "ngrams?where=topic=sky", "collocations?where=year<2004&min_count=1"):
            agrees(app, visit)


@pytest.mark.parametrize("visit", VISITS)
def test_links_lead_to_pages(app, parse, visit):
    links = [link.attributes["href"] for link in parse(app.get(visit).text).one("main").all("a")]
    # One link of each shape.
    for href in {re.sub(r"=[^&]*", "", href): href for href in links if not re.match("/export|/report", href)}.values():
        assert app.get(href).status_code == 200, href


@pytest.fixture(scope="module")
def awkward(notes, tmp_path_factory):
    """With blanks, values that look alike, dates, and words that look like queries."""
    table = pl.read_csv(notes).with_columns(
        pl.col("text") + " L'abeille * ? abeille. War, and peace (a|b) ... war and peace.",
        topic=pl.Series(["007", "7", None, "a..b", "", "7", ">x", "007"]),
        date=pl.Series([f"{1990 + 4 * number}-0{number + 1}-15" for number in range(8)]),
    )
    table.write_csv(path := tmp_path_factory.mktemp("tables") / "awkward.csv")
    return path


COUNTING = [
    "ngrams?n=2&where=year=2001..2002", "ngrams?sort=ngram", "ngrams?hide=en&by=topic", "ngrams?by=date:decade",
    "ngrams?by=topic&long=1&n=1-2",
    "collocations", "collocations?node=war&window=2", "collocations?node=the&window=1,3&by=year&hide=",
    "keyness?by=topic", "keyness?by=year&target=2002..2004&where=year=2001..2003", "keyness?by=date:decade&n=2",
    "keyness?by=year&target=2001&against=2003", "trends?words=the,and&by=topic", "trends?words=w*&where=year>2001",
    "distinctive?by=topic", "distinctive?by=topic&where=year=2002", "dispersion", "matches?query=*+and&by=topic",
    "lexicon?by=topic", "keyness?by=document",
]  # fmt: skip


def check_counts(app, parse, visit, most=5):
    """Each whole number that links to a concordance or to documents opens that many rows."""
    cells = parse(app.get(visit).raise_for_status().text).one("tbody").all("td", "number")
    counted = re.compile("/concordance|/lexicon|/matches")
    links = [link for cell in cells for link in cell.all("a") if counted.match(link.attributes["href"])]
    assert links, visit
    for link in random.Random(visit).sample(links, min(most, len(links))):
        href = link.attributes["href"]
        assert total(parse(app.get(href).text)) == int(link.text.replace(",", "")), (visit, href)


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


def test_users_names_are_never_taken_for_our_columns(serving, notes, tmp_path, parse):
    kinds = pl.Series(["total", "documents", "log_probability", "left"] * 2)
    pl.read_csv(notes).with_columns(kind=kinds, z=2001, left=kinds).write_csv(path := tmp_path / "t.csv")
    with serving(path) as app:
        lexicon = b"word,category\nsalt,confidence\nsun,capitals\nrain,market share\n"
        name = app.post("lexicon", files={"files": ("mine.csv", lexicon)}).json()["name"]
        tree = parse(app.get(f"lexicon?definitions={name}&rates=1").text)
        assert {head.text for head in tree.all("th")} >= {"confidence", "capitals", "market share"}
        assert "%" not in tree.one("tbody").text
        tree = parse(app.get("ngrams?by=kind&document_frequency=1").text)
        assert [head.text for head in tree.all("th")][3:] == [
            "Documents", "documents_", "left", "log_probability", "total"
        ]  # fmt: skip
        check_counts(app, parse, "ngrams?by=kind&document_frequency=1", 20)
        tree = parse(app.get("collocations?by=z").text)
        assert (tree.one("th").text, tree.rows()[0][0]) == ("z", "2001")
        assert parse(app.get("collocations?by=left").text).one("th").text == "left"


def test_french_is_cut_as_french_in_every_view_and_hiding_only_hides(serving, tmp_path, parse, agrees):
    (path := tmp_path / "fr.txt").write_text(
        "L'homme est venu avec un homme qui parlait de la pluie et du temps.\n" * 6
    )
    with serving(path) as app:
        kept, hidden = (app.get(f"export/ngrams.json?hide={code}").json() for code in ("", "fr"))
        assert hidden[0] == kept[0] == {"ngram": "homme", "count": 12, "probability": 12 / 90}
        assert len(hidden) < len(kept)
        assert app.get("export/trends.json?words=homme").json()[0]["count"] == 12
        assert app.get("similar?word=homme").status_code == 200
        agrees(app, "ngrams?hide=fr")


def test_hidden_words_keep_their_places_in_a_window_and_may_be_the_node(serving, tmp_path):
    (path := tmp_path / "t.txt").write_text("We want war and peace for all of the people. We want war games.\n" * 4)
    with serving(path) as app:
        assert {row["ngram"] for row in app.get("export/collocations.json?node=war&window=1").json()} == {
            "want",
            "games",
        }
        assert app.get("export/collocations.json?node=we&window=1").json()[0]["ngram"] == "want"


def test_one_speech_is_distinctive_against_the_whole_corpus(app, notes):
    expected = tg.tfidf(notes, top=10).filter(document="soup")
    assert app.get("export/distinctive.json?where=document=soup").json() == expected.to_dicts()


def test_texts_are_weighed_as_the_command_weighs_them(serving, tmp_path):
    texts = [f"the the w{number} w{number % 7}" for number in range(120)]
    pl.DataFrame({"text": texts, "side": ["a", "b"] * 60}).write_csv(path := tmp_path / "t.csv")
    with serving(path) as app:
        assert app.get("export/distinctive.json").json() == tg.tfidf(path, top=10).to_dicts()
        assert app.get("export/similarity.json?by=side&scheme=").json() == tg.compare(path, by="side").to_dicts()


def test_keyness_names_its_groups_and_each_bar_opens_its_own_side(app, parse):
    tree = parse(app.get("keyness?by=topic&target=kitchen&against=sky&test=tokens").text)
    assert [head.text for head in tree.all("th")][1:4] == ["Count in kitchen", "Count in sky", "Difference"]
    rows = {row["ngram"]: row for row in exported(app, tree).json()}
    assert {(row["target_group"], row["reference_group"]) for row in rows.values()} == {("kitchen", "sky")}
    sides = {"More in kitchen": "target", "More in sky": "reference"}
    bars = [(link, sides[panel.one("h3").text]) for panel in tree.all("figure") for link in panel.all("a")]
    assert {link.text for link, _ in bars} == {word for word, row in rows.items() if row["p"] < 0.05} != set()
    for link, side in bars:
        assert total(parse(app.get(link.attributes["href"]).text)) == rows[link.text][side]


def test_a_score_opens_why_and_a_language_is_a_filter(app, serving, tmp_path, parse, agrees):
    first = parse(app.get("similar?word=water").text).one("tbody").one("td", "number").one("a")
    assert "Shared neighbour" in app.get(first.attributes["href"]).text
    texts = [
        "Where is the railway station, please?", "Wo ist der Bahnhof, bitte schön?", "Waar is het station alstublieft?",
        "Où se trouve la gare, s'il vous plaît?", "¿Dónde está la estación de tren?", "Dove si trova la stazione?",
        "Gdzie jest dworzec kolejowy?", "Где находится железнодорожный вокзал?", "Πού είναι ο σταθμός του τρένου;",
        "火车站在哪里?请问怎么走?", "駅はどこですか?", "기차역이 어디에 있습니까?",
        "أين محطة القطار من فضلك؟", "Missä rautatieasema on?",
    ]  # fmt: skip
    pl.DataFrame({"text": [*texts, texts[1]]}).write_csv(path := tmp_path / "t.csv")
    with serving(path) as mixed:
        tree = parse(mixed.get("languages").text)
        assert "The commonest 12 of 14 languages" in tree.text
        documents = parse(mixed.get(link_to(tree, "German")).text)
        assert total(documents) == 2
        assert parse(mixed.get(link_to(documents, "N-grams")).text).rows()[0][:2] == ["bahnhof", "2"]
        assert "language=de" in [option.attributes["value"] for option in documents.all("option")]
        agrees(mixed, "ngrams?where=language=de")
        assert mixed.get("export/distinctive.json?where=language=de").json()[0]["document"].endswith("2")


def test_of_many_texts_the_first_row_is_the_closest_pair(serving, tmp_path, parse):
    dice = random.Random(1)
    texts = [" ".join(f"w{dice.randrange(500)}" for _ in range(8)) for _ in range(1100)]
    pl.DataFrame({"id": range(1101), "text": [*texts, texts[700]]}).write_csv(path := tmp_path / "t.csv")
    with serving(path) as app:
        assert parse(app.get("similarity").text).rows()[0] == ["700", "1100", "1.00"]


def test_filters_offer_ranges_and_blanks_and_documents_show_their_metadata(serving, awkward, parse):
    with serving(awkward) as app:
        tree = parse(app.get("documents").text)
        assert [head.text for head in tree.all("th")][:4] == ["Document", "year", "topic", "date"]
        assert tree.rows()[0][:4] == ["bicycle-repair", "2001", "007", "1990-01-15"]
        assert {"year>=", "date<="} <= {field.attributes.get("data-condition") for field in tree.all("input")}
        blank = next(option.attributes["value"] for option in tree.all("option") if option.text == "(none)")
        assert total(parse(app.get("documents", params={"where": blank}).text)) == 2


def test_pages_speak_plainly(app, parse):
    for visit in ("similarity", "distinctive", "keyness", "duplicates?threshold=0.02&n=1", "why?a=water&b=salt"):
        tree = parse(app.get(visit).text)
        heads = [head.text for head in tree.one("table", "data").all("th")]
        assert [name.text for name in tree.one(style="meanings").all("dt")] == heads
        assert not {"a", "b", "g2", "ngram", "sklearn-sublinear"} & {*heads, *(one.text for one in tree.all("option"))}


def test_a_document_keeps_the_way_back_and_a_link_for_other_text_opens_nothing(serving, notes, parse):
    with serving(notes) as app:
        search = "/concordance?query=salt&sort=left&where=topic%3Dkitchen"
        href = parse(app.get(search).text).one("a", "line").attributes["href"]
        tree = parse(app.get(href).text)
        assert link_to(tree, "← Back to Concordance") == link_to(tree, "Concordance") == search
        assert link_to(tree, "N-grams") == "/ngrams?where=topic%3Dkitchen"
        app.post("open", files=[("files", (f"{name}.txt", b"rum " * 999)) for name in "abcdefgh"])
        assert "other text than is open now" in app.get(href).json()["detail"]


def test_exports_open_in_excel(serving, tmp_path):
    pl.DataFrame({"text": ["Café tea"], "notes": ["=x" * 20_000]}).write_csv(path := tmp_path / "t.csv")
    with serving(path) as app:
        assert app.get("export/ngrams.csv").content.startswith("\ufeffngram,count,probability\ncafé".encode())
        assert pl.read_excel(io.BytesIO(app.get("export/concordance.xlsx?query=tea").content))["match"].item() == "tea"


def test_a_lexicon_is_uploaded_and_never_named_by_a_path(serving, notes, tmp_path, parse):
    (path := tmp_path / "food.csv").write_text("word,category\nsalt*,food\nolive oil,food\noil,fuel\n")
    with serving(notes) as app:
        assert app.get("lexicon", params={"definitions": str(path)}).status_code == 400
        assert app.post("lexicon", files={"files": ("a.toml", b"[words]")}).status_code == 400
        name = app.post("lexicon", files={"files": ("food.csv", path.read_bytes())}).json()["name"]
        assert app.get(f"export/lexicon.json?definitions={name}").json() == tg.features(notes, path).to_dicts()
        assert "--features food.csv" in app.get(f"lexicon?definitions={name}").text
        check_counts(app, parse, f"lexicon?definitions={name}", 20)
        marks = {mark.text.lower() for mark in parse(app.get(f"lexicon?definitions={name}&uses=food").text).all("mark")}
        assert {"olive oil", "salt"} <= marks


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


@pytest.mark.parametrize(
    ("visit", "message"),
    [
        ("ngrams?n=21", "“Length” must be from 1 to 20"),
        ("ngrams?min_count=0", "“Least count” must be at least 1"),
        ("ngrams?min_count=" + "9" * 5000, "whole number"),
        ("ngrams?page=x", "whole number"),
        ("ngrams?where=author=x", "choose from document"),
        ("ngrams?where=year>3000", "remove one"),
        ("keyness?where=topic", "party=Green"),
        ("keyness?by=topic&target=sea", "bicycles, garden"),
        ("keyness?by=topic&target=sky&against=sky", "choose two groups"),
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
        for name in Catalogue().by_address:
            for where in ("", "document=none", "document=a"):
                reply = app.get(
                    name, params={"where": where, "query": "ho", "words": "ho", "word": "ho", "a": "ho", "b": "ho"}
                )
                assert reply.status_code in {200, 400}, (name, where)
        assert app.get("report.html").status_code == 200


def test_a_filter_narrows_what_the_command_was_started_with():
    origin = Origin(["-a b.csv"], {"docs": "line", "where": ["party=x", "party=y"]})
    assert origin.command("kwic", ["$(ls)"], {}, ["year=1"], {}) == (
        "tallygram kwic --docs line --where party=x --where party=y --where year=1 -- '$(ls)' '-a b.csv'"
    )
    assert origin.command("ngrams", [], {}, ["party=x"], {}).splitlines() == [
        "tallygram index --docs line --where party=x --where party=y -o text.index -- '-a b.csv'",
        "tallygram ngrams text.index --where party=x",
    ]


def test_twenty_clients_at_once_get_what_one_alone_gets(serving, notes, app):
    visits = [*VISITS[::2], "api/predict?text=olive+", "api/predict?text=the+s", "api/detect?text=Waar+is+het+station"]
    expected = {visit: app.get(visit).text for visit in visits}
    with serving(notes) as fresh, ThreadPoolExecutor(20) as clients:
        fresh.state.corpus.opening = app.state.corpus.opening

        def browse(first):
            return {visit: fresh.get(visit).text for visit in visits[first:] + visits[:first]}

        assert all(seen == expected for seen in clients.map(browse, range(20)))


def test_pairs_too_many_to_count_are_shown_but_not_sorted(serving, tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.stats.copies.duplicates.MOST_COUNTED", 10)
    body = " ".join(f"w{number}" for number in range(40))
    letters = [f"dear name{number // 2} {body}" for number in range(800)]
    pl.DataFrame({"text": letters}).write_csv(tmp_path / "letters.csv")
    with serving(tmp_path / "letters.csv") as app:
        assert "<strong>over " in app.get("duplicates").text
        assert "too many to count" in app.get("duplicates?order=a").text
