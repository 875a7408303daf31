"""Tables of documents number them, so that results go back into a data frame whatever the names."""

import polars as pl
import pytest

import tallygram as tg

TEXTS = [
    "The tea is hot. The tea is strong.",
    "",
    "Der Tee ist heute sehr heiß.",
    "The rum is cold, and so is the tea.",
]
FRAME = pl.DataFrame({"doc_id": ["x", "x", "y", "x"], "party": ["b", "a", "b", "a"], "text": TEXTS})
NAMED = FRAME.with_columns(doc_id=pl.Series(["d0", "d1", "d2", "d3"]))


def classifier():
    return tg.Classifier.train(["hot tea", "cold rum", "strong tea"], label=["a", "b", "a"])


GROUPED = {
    "summary": tg.summary,
    "diversity": tg.diversity,
    "tfidf": tg.tfidf,
    "tfidf of some": lambda frame, by: tg.tfidf(frame, by=by, only="party=a"),
    "features": tg.features,
    "matches": lambda frame, by: tg.matches(frame, "t*", by=by),
    "trends": lambda frame, by: tg.trends(frame, ["tea", "rum"], by=by),
    "ngrams": lambda frame, by: tg.ngrams(frame, by=by, long=True),
    "collocations": lambda frame, by: tg.collocations(frame, by=by, min_count=1),
    "lm": lambda frame, by: tg.LanguageModel.train(TEXTS, 2).score(frame, by=by),
}
OF_DOCUMENTS = {name: lambda frame, make=make: make(frame, by="document") for name, make in GROUPED.items()} | {
    "sentences": lambda frame: GROUPED["lm"](frame, by="sentence"),
    "tokens": lambda frame: GROUPED["lm"](frame, by="token"),
    "languages": lambda frame: tg.detect_languages(frame, names=True),
    "candidates": lambda frame: tg.detect_languages(frame, candidates=2),
    "spans": lambda frame: tg.detect_languages(frame, spans=True),
    "shares": lambda frame: tg.detect_languages(frame, shares=True),
    "predict": lambda frame: classifier().predict(frame),
    "explain": lambda frame: classifier().explain(frame),
}


@pytest.mark.parametrize("name", OF_DOCUMENTS)
def test_row_is_the_place_of_the_document_that_is_named(name, monkeypatch):
    monkeypatch.setattr("tallygram.classify.scoring.scoring_model._BATCH_CELLS", 2)
    named, repeated = map(OF_DOCUMENTS[name], (NAMED, FRAME))
    assert (named.columns[-1], named["row"].dtype, named["row"].max()) == ("row", pl.Int64, 3)
    assert NAMED["doc_id"].gather(named["row"]).to_list() == named["document"].to_list()
    assert repeated.drop("document").equals(named.drop("document"))


@pytest.mark.parametrize("name", GROUPED)
def test_groups_stand_under_their_fields_name(name):
    table = GROUPED[name](FRAME, by="party")
    assert "a" in table["party"]
    assert not {"row", "document"} & set(table.columns)


@pytest.mark.parametrize("options", [{}, {"nearest": 1}, {"n": (1, 2), "top": 2}, {"mystery": NAMED[:2]}], ids=str)
def test_pairs_number_both_documents(options):
    table = tg.compare(NAMED, **options)
    assert table.columns[-2:] == ["a_row", "b_row"]
    assert all(NAMED["doc_id"].gather(table[f"{side}_row"]).equals(table[side]) for side in "ab")


def test_rows_run_on_through_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 2000)
    monkeypatch.setattr("tallygram.sources.token_groups.GROUP_BYTES", 1)
    for number, lines in enumerate([1, 300, 2, 200, 1]):
        (tmp_path / f"{number}.txt").write_text("The tea is hot today.\n" * lines)
    model = tg.LanguageModel.train(TEXTS, 2)
    tables = [model.score(tmp_path, by=by) for by in ("document", "sentence", "token")]
    for table in [*tables, tg.detect_languages(tmp_path), tg.detect_languages(tmp_path, shares=True)]:
        assert table["document"].to_list() == [f"{row}.txt" for row in table["row"]]
