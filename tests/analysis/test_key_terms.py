"""Keyness of whole terms, of each group, of the words near a query, and against a language at large."""

import numpy as np
import polars as pl
import pytest
import wordfreq

import tallygram as tg
from tallygram import charts


@pytest.fixture(scope="module")
def speeches(data):
    return tg.tokenize(data / "labelled/state-of-the-union.csv.xz")


def filled(phrases, glue):
    """Twelve texts on two sides, with the phrases and the function words set among random words."""
    rng = np.random.default_rng(0)
    pieces = [*phrases * 2, *glue * 40]
    texts = [" ".join(f"w{rng.integers(900)} {piece}" for piece in rng.permutation(pieces)) for _ in range(12)]
    return tg.tokenize({"text": texts, "side": ["x", "y", "y"] * 4})


@pytest.mark.parametrize(
    ("phrases", "glue", "terms"),
    [
        (["the secretary of war", "the secretary of state", "of the united states"], ["the", "of"],
         {"secretary", "war", "state", "secretary of war", "secretary of state", "united states"}),
        (["der ministerin für inneres", "die ministerin für verkehr", "der vereinten nationen"], ["der", "die", "für"],
         {"ministerin", "inneres", "verkehr", "ministerin für inneres", "ministerin für verkehr",
          "vereinten nationen"}),
        (["ka tiriti zo waitangi", "ka tiriti zo roma"], ["ka", "zo"],
         {"tiriti", "waitangi", "roma", "tiriti zo waitangi", "tiriti zo roma"}),
    ],
    ids=["English", "German", "no list"],
)  # fmt: skip
def test_terms_are_whole_in_any_language(phrases, glue, terms):
    table = tg.keyness(filled(phrases, glue), (1, 4), by="side", target="x")
    assert set(table.filter(~pl.col("ngram").str.contains(r"\d"))["ngram"]) == terms


def test_a_phrase_that_runs_on_into_various_nouns_is_no_term():
    phrases = [f"{start} last {noun}" for start in ("close of the", "in the", "of the") for noun in ("year", "war")]
    terms = set(tg.keyness(filled(phrases, ["the", "of"]), (1, 4), by="side", target="x")["ngram"])
    assert {"last year", "last war"} <= terms
    assert "close of the last" not in terms


def test_the_speeches_have_whole_terms_with_their_plain_counts(speeches):
    table = tg.keyness(speeches, (1, 4), by="date:year", target=">1945")
    assert {"no child left behind", "secretary of war", "united states"} <= set(table["ngram"])
    assert not {"left behind act", "child left behind", "of the united", "the secretary of war"} & set(table["ngram"])
    assert not {"members of the united", "close of the last", "next few", "act of march"} & set(table["ngram"])
    assert {"de facto", "health care", "september last"} <= set(table["ngram"])
    counts = tg.ngrams(speeches.where("date:year>1945"), (1, 4)).select("ngram", "count")
    assert (
        table.join(counts, on="ngram", how="left").select(pl.col("target") == pl.col("count").fill_null(0))[:, 0].all()
    )


@pytest.mark.parametrize("options", [{"n": (1, 4)}, {"near": "war"}], ids=["terms", "near"])
def test_shuffled_groups_have_no_terms_and_no_collocates(speeches, options):
    rng, found = np.random.default_rng(0), 0
    fields = {f"draw{draw}": rng.integers(0, 2 + draw, speeches.document_count) for draw in range(6)}
    tokens = tg.tokenize({"text": speeches.corpus.texts, **fields})
    for by in fields:
        found += tg.keyness(tokens, by=by, top=1, **options)["p"].min() < 0.05
    assert found <= 1


def test_terms_against_another_text_are_those_against_another_group():
    tokens = filled(["the secretary of war", "the secretary of state"], ["the", "of"])
    apart = tg.keyness(tokens.where("side=x"), (1, 3), reference=tokens.where("side=y"))
    assert apart.equals(tg.keyness(tokens, (1, 3), by="side", target="x"))


@pytest.mark.parametrize(
    "options",
    [{}, {"hide": "en"}, {"n": (1, 2)}, {"reference": ["tea and more tea", "rum"]}, {"reference": "en"},
     {"reference": {"tea": 9, "the": 2}, "reference_size": 500}],
    ids=str,
)  # fmt: skip
def test_with_no_target_each_group_has_its_first_rows_as_a_target(options):
    frame = {
        "text": ["the tea the tea pot", "tea or rum", "the rum and gin", "gin gin", "ale"],
        "age": [0, 0, 1, 2, None],
    }
    table = tg.keyness(frame, by="age", top=2, **options)
    alone = [
        tg.keyness(frame, by="age", target=age, **options)
        .filter(pl.col("g2") > 0)
        .head(2)
        .select(group=age, ngram="ngram", g2="g2")
        for age in range(3)
    ]
    assert table.select("group", "ngram", "g2").rows() == pl.concat(alone).rows() != []
    assert table.equals(tg.keyness(frame, by="age", per_group=2, **options))
    assert [panel.title for panel in charts.keyness(table).charts] == [
        f"{age} (unproven)" for age in table["group"].unique()
    ]


def test_near_counts_what_collocations_counts(speeches):
    table = tg.keyness(speeches, by="date:year", target=">1945", near="war|wars", span=(2, 3))
    for side, where in ("target", "date:year>1945"), ("reference", "date:year<=1945"):
        plain = tg.collocations(speeches.where(where), node="war|wars", window=(2, 3), min_count=1)
        assert dict(table.filter(pl.col(side) > 0)["ngram", side].rows()) == dict(plain["ngram", "count"].rows())
    assert "cold" in table["ngram"][:5]


@pytest.mark.parametrize(
    ("code", "text", "words"),
    [("en", "Don’t whale", ["don't", "whale"]), ("de", "Straße", ["straße"]), ("fr", "l'homme", ["l'", "homme"]),
     ("el", "Λόγος", ["λόγος"])],
)  # fmt: skip
def test_general_frequencies_are_wordfreqs_and_give_no_p(code, text, words):
    table = tg.keyness([text] * 5, reference=code)
    assert table["p"].is_null().all()
    expected = {word: 1e9 * wordfreq.word_frequency(word, code) for word in words}
    assert dict(table["ngram", "reference"].rows()) == pytest.approx(expected, rel=0.01)


def test_a_stem_has_the_general_frequency_of_all_its_forms():
    (count,) = tg.keyness(["walking"], reference="en", stem=True, language="en")["reference"]
    forms = ("walk", "walks", "walked", "walking")
    assert count == pytest.approx(1e9 * sum(wordfreq.word_frequency(form, "en") for form in forms), rel=0.02)


def test_a_folder_named_like_a_language_is_still_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en").mkdir()
    (tmp_path / "en/one.txt").write_text("tea tea rum")
    assert tg.keyness(["tea"], reference="en").filter(ngram="tea")["reference"].item() == 2
    assert tg.keyness(["tea"], reference_language="en")["reference"].item() > 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [({"reference": "en", "n": 2}, "single words"), ({"reference": "en", "test": "tokens"}, "no sample"),
     ({"reference": "cy"}, "choose from ar"), ({"by": "document", "near": "gin"}, "No words stand near"),
     ({"by": "document", "against": "1"}, "not named")],
)  # fmt: skip
def test_what_cannot_be_compared_is_refused(options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.keyness(["tea", "rum"], **options)


def test_a_plot_leaves_each_group_its_top_rows(cli, tmp_path):
    pl.DataFrame({"text": ["tea for two", "rum and gin"], "side": ["x", "y"]}).write_csv(path := tmp_path / "a.csv")
    command = "keyness", path, "--by", "side", "--top", "2"
    assert cli(*command, "--plot", tmp_path / "a.svg")[1] == cli(*command)[1] != ""
