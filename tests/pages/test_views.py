"""What each view shows, and what it refuses."""

import random
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import tallygram as tg
from tallygram.web.pages.catalogue import Catalogue
from tests.pages.views import VISITS, check_counts, exported, link_to, total


def test_every_view_is_visited():
    assert {visit.partition("?")[0] for visit in VISITS} | {"sketch", "tags"} == set(Catalogue().by_address)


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
