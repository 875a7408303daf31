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


@pytest.mark.parametrize(
    ("field", "values", "earlier"),
    [
        ("date", ["2020-05-01", "1999-01-02"], 1),
        ("Year", [1900, 1850], 1),
        ("published", ["3 March 1901", "25 December 1899"], 1),
        ("date", ["1999-01-02", "2020-05-01"], 0),
        ("date", [None, "1999-01-02"], 0),
        ("date", ["02/01/2024", "01/02/2023"], 0),
        ("pages", [9, 1], 0),
    ],
)
def test_the_first_of_a_pair_is_the_earlier_by_any_sure_date(field, values, earlier):
    words = " ".join(f"w{number}" for number in range(40))
    frame = pl.DataFrame({field: values, "text": [f"So {words}", words]})
    for table in (tg.reuse(frame), tg.reuse(frame, summary=True), tg.duplicates(frame)):
        assert table.select("a_row", "b_row").rows() == [(earlier, 1 - earlier)]
    assert tg.reuse(frame).select("a_start", "a_text").row(0) == (3 * (1 - earlier), words)


def test_each_repeat_has_a_line_for_each_time_that_it_is_counted():
    texts = ["a a a a b. C d, e", "x b c. D e a a", "b c d"]
    for phrase in tg.repeats(texts, min_words=2).iter_rows(named=True):
        lines = tg.repeats(texts, min_words=2, at=(phrase["row"], phrase["start"]))
        assert (lines.height, lines["row"].n_unique()) == (phrase["count"], phrase["documents"])
        assert len({tuple(words) for words in tg.tokenize([*lines["match"], phrase["text"]]).to_lists()}) == 1
