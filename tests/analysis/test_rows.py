"""Tables of documents number them, so that results go back into a data frame whatever the names."""

from concurrent.futures import ThreadPoolExecutor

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


SHARED = " ".join(f"w{number}" for number in range(40))
MIXED = pl.DataFrame(
    {
        "doc_id": [f"d{number}" for number in range(9)],
        "party": ["a", "b", "a"] * 3,
        "side": list("xyyyxxyxy"),
        "text": [f"The tea is hot. {SHARED} and rum{number % 2}." for number in range(9)],
    }
)[[1, 0, 4, 2, 3, 7, 5, 6, 8]]
KEPT = MIXED.filter(party="a")
FILTERED = OF_DOCUMENTS | {
    "kwic": lambda source: tg.kwic(source, "tea"),
    "search": lambda source: tg.search(source, "tea"),
    "topics": lambda source: tg.topics(source, 2, documents=True),
    "applied topics": lambda source: tg.TopicModel.train(TEXTS * 9, 2).apply(source),
    "readability": tg.readability,
    "duplicates": tg.duplicates,
    "reuse": tg.reuse,
    "repeats": tg.repeats,
    "compare": tg.compare,
    "overlap": lambda source: tg.overlap(source, by="side"),
    "keyness": lambda source: tg.keyness(source, by="document").rename({"group": "document"}),
}
NAMES = {"row": "document", "a_row": "a", "b_row": "b", "source_row": "source"}


def assert_joins_back(table, frame=MIXED):
    columns = NAMES.keys() & set(table.columns)
    assert columns
    assert table.height
    for column in columns:
        assert frame["doc_id"].gather(table[column]).to_list() == table[NAMES[column]].to_list()


@pytest.mark.parametrize("name", FILTERED)
def test_filtered_tables_join_back_to_the_whole_frame(name):
    twice = tg.tokenize(MIXED, where="document!=d1").where("party=a")
    for source in (tg.read(MIXED, where="party=a"), twice):
        table = FILTERED[name](source)
        assert_joins_back(table)
        assert table.drop(NAMES, strict=False).equals(FILTERED[name](KEPT).drop(NAMES, strict=False))
    assert twice.meta.columns == tg.read(MIXED).meta.columns


@pytest.mark.parametrize("kind", ["frame", "file", "index", "tokens", "corpus"])
def test_where_keeps_places_for_every_kind_of_source(kind, tmp_path):
    MIXED.write_csv(tmp_path / "all.csv")
    tg.tokenize(MIXED).save(tmp_path / "all.index")
    sources = {"frame": MIXED, "file": tmp_path / "all.csv", "index": tmp_path / "all.index"}
    source = (sources | {"tokens": tg.tokenize(MIXED), "corpus": tg.read(MIXED, where="document!=d1")})[kind]
    assert_joins_back(tg.kwic(source, "tea", where="party=a"))
    assert_joins_back(tg.kwic(source, "tea", where="party=a", stem=True))
    assert_joins_back(tg.features(source, where="party=a"))
    assert_joins_back(tg.tfidf(source, where="party=a"))
    assert_joins_back(tg.detect_languages(source, where="party=a"))
    assert_joins_back(classifier().predict(source, where="party=a"))


def test_each_side_has_the_places_of_its_own_input():
    other = tg.read(MIXED, where="party=b")
    assert_joins_back(tg.reuse(MIXED, against=other, where="party=a"))
    assert_joins_back(tg.reuse(MIXED, against=MIXED, where="party=a"))
    assert_joins_back(tg.overlap(MIXED, against=other, where="party=a"))
    assert_joins_back(tg.compare(MIXED, mystery=other, where="party=a"))


def test_places_run_on_through_parts_shards_and_workers(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 2000)
    monkeypatch.setattr("tallygram.sources.sharding.TASK_BYTES", 3000)
    for number, lines in enumerate([1, 300, 400, 2, 200, 1]):
        (tmp_path / f"{number}.txt").write_text("The tea is hot today.\n" * lines)
    where = {"document": ["2.txt", "3.txt", "5.txt"]}
    with ThreadPoolExecutor(2) as executor:
        assert tg.summary(tmp_path, by="document", where=where, executor=executor)["row"].to_list() == [2, 3, 5]
    assert tg.detect_languages(tmp_path, where=where)["row"].to_list() == [2, 3, 5]
    assert tg.LanguageModel.train(TEXTS, 2).score(tmp_path, by="document", where=where)["row"].to_list() == [2, 3, 5]


def test_a_repeat_is_found_at_the_row_that_its_table_gave():
    phrase = tg.repeats(MIXED, where="party=a").row(0, named=True)
    assert_joins_back(tg.repeats(MIXED, where="party=a", at=(phrase["row"], phrase["start"])))


@pytest.mark.parametrize("has_workers", [False, True])
def test_an_index_remembers_the_places_of_the_documents_that_it_kept(has_workers, tmp_path):
    index = tmp_path / "some.index"
    with ThreadPoolExecutor(1) as executor:
        tg.build_index(MIXED, index, where="party=a", executor=executor if has_workers else None)
    for options in ({}, {"where": "side=y"}, {"stem": True}):
        assert_joins_back(tg.kwic(index, "tea", **options))
    assert_joins_back(tg.detect_languages(index))
    assert_joins_back(tg.overlap(MIXED, against=index))


def test_documents_that_are_cut_again_are_numbered_afresh():
    corpus = tg.read(["Rum.", "Tea.\nMilk.\nTea."], where="document=2")
    assert tg.kwic(corpus, "tea")["row"].to_list() == [1, 1]
    assert tg.kwic(corpus, "tea", docs="line").select("document", "row").rows() == [("2:1", 0), ("2:3", 2)]


def test_a_field_named_row_is_not_renumbered():
    frame = MIXED.with_columns(row=pl.int_range(9) + 100)
    assert tg.summary(frame, by="row", where="party=b")["row"].to_list() == [100, 102, 105]
