"""Tagging plain text with spaCy."""

import polars as pl
import pytest

import tallygram as tg
from tallygram.reading.tagged import tagging
from tallygram.reading.tagged.pipelines import installed_pipelines

ENGLISH = "en_core_web_sm"
needs_english = pytest.mark.skipif(ENGLISH not in installed_pipelines(), reason=f"spaCy's {ENGLISH} is not installed")
TEXTS = ["The  old woman saw a saw.\tShe didn’t want it.", "", "A naïve\xa0woman 😊 left the leaves.", " \n"]


@pytest.fixture(scope="module")
def spacy():
    return pytest.importorskip("spacy")


@pytest.fixture(scope="module")
def by_rule(spacy, tmp_path_factory):
    """The folder of a quick pipeline, which tags capitalised words PROPN and merges New York."""
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("attribute_ruler").add([[{"IS_TITLE": True}]], {"POS": "PROPN"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "New York"}])
    nlp.add_pipe("merge_entities")
    nlp.meta |= {"name": "rules", "version": "1.2.3"}
    nlp.to_disk(folder := tmp_path_factory.mktemp("pipeline"))
    return str(folder)


@needs_english
def test_every_layer_is_spacys_and_the_text_is_as_written(spacy):
    tokens = tg.tokenize(TEXTS, tagger=ENGLISH, punctuation=True, keep_case=True)
    docs = list(spacy.load(ENGLISH).pipe(" ".join(text.split()) for text in TEXTS))
    for layer, attribute in {"lemma": "lemma_", "pos": "pos_", "tag": "tag_", "dependency": "dep_"}.items():
        assert tg.tokenize(tokens, layer=layer).to_lists() == [[getattr(t, attribute) for t in doc] for doc in docs]
    assert tokens.text.texts.to_list() == TEXTS
    assert tokens.locate()["original"].to_list() == [token.text for doc in docs for token in doc]


@needs_english
def test_queries_and_sketches_work_on_a_table():
    tokens = tg.tokenize(pl.DataFrame({"text": TEXTS, "year": [1, 2, 3, 4]}), tagger=ENGLISH)
    assert tg.kwic(tokens, "*_ADJ woman")["year"].to_list() == [1, 3]
    assert tg.kwic(tokens, '[lemma="see"] []* [lemma="saw"]')["match"].to_list() == ["saw a saw"]
    assert ("modifier", "old") in tg.sketch(tokens, "woman", min_count=1).select("relation", "word").rows()


def test_a_sketch_reads_the_labels_of_spacys_german(spacy):
    words = "Der alte Hund und die Katze schlafen im Garten".split()
    tags, labels = "DET ADJ NOUN CCONJ DET NOUN VERB ADP NOUN".split(), "nk nk sb cd nk cj ROOT mo nk".split()
    doc = spacy.tokens.Doc(spacy.Vocab(), words, pos=tags, deps=labels, heads=[2, 2, 6, 2, 5, 3, 6, 6, 7])

    def sketch(word):
        return set(tg.sketch(doc, word, min_count=1).select("relation", "word").rows())

    assert sketch("hund") == {("modifier", "alte"), ("subject of", "schlafen"), ("and/or", "katze")}
    assert sketch("schlafen") == {("subject", "hund"), ("~ im …", "garten")}


def test_an_index_keeps_the_tags_and_names_the_pipeline(by_rule, tmp_path, monkeypatch):
    tg.build_index(["We met Ida in New \t York."], tmp_path / "a.index", tagger=by_rule)
    monkeypatch.setattr(tagging, "from_docs", None)
    for options in ({}, {"tagger": by_rule}):
        tokens = tg.tokenize(tmp_path / "a.index", tags="PROPN", **options)
        assert tokens.locate()["original"].to_list() == ["We", "Ida", "New \t York"]
        assert tokens.meta["tagged_by"].to_list() == ["en_rules 1.2.3"]


@pytest.mark.parametrize(("line_breaks", "sentences"), [("wrap", 2), ("end", 3)])
def test_a_wrapped_line_ends_no_sentence(by_rule, line_breaks, sentences):
    tokens = tg.tokenize(["A title\r\n\r\nOne long\r\nline"], tagger=by_rule, line_breaks=line_breaks)
    assert len(tokens.to_lists("sentence")) == sentences


def test_a_line_longer_than_spacy_takes_is_tagged_alike_on_any_number_of_cores(by_rule):
    sentence, times = "Ida " + "considered " * 20 + "cafés. ", 4400
    texts = ["Ben", sentence * times, "é" * 6000, "Cy"]
    assert len(texts[1]) > 1_000_000
    found = []
    for threads in (1, 2):
        with tg.threads(threads):
            found.append(tg.tokenize(texts, tagger=by_rule))
    assert found[0].locate().equals(found[1].locate())
    assert found[0].to_lists("sentence")[1 : times + 1] == [["ida", *["considered"] * 20, "cafés"]] * times
    assert found[0].locate()["original"].str.join().item() == "".join(texts).replace(" ", "").replace(".", "")


def test_no_text_needs_no_tags(by_rule):
    assert tg.tokenize([], tagger=by_rule).document_count == 0
    assert tg.tokenize(["", None], tagger=by_rule).to_lists() == [[], []]


@pytest.mark.usefixtures("spacy")
def test_a_pipeline_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(tg.OptionError, match="run python -m spacy download xx_absent_sm"):
        tg.tokenize(["Tea."], tagger="xx_absent_sm")
    with pytest.raises(tg.OptionError, match="not the folder of one spaCy pipeline"):
        tg.tokenize(["Tea."], tagger=str(tmp_path))
    (tmp_path / "config.cfg").write_text("[nlp")
    with pytest.raises(tg.InputError, match="cannot load the pipeline"):
        tg.tokenize(["Tea."], tagger=str(tmp_path))


def test_asking_plain_text_for_tags_says_how_to_get_them(caplog):
    for ask in (
        lambda: tg.ngrams(TEXTS, tags="ADJ"),
        lambda: tg.kwic(TEXTS, '[pos="ADJ"]'),
        lambda: tg.sketch(TEXTS, "woman"),
    ):
        with pytest.raises(tg.TallygramError, match="tagger="):
            ask()
    assert tg.kwic(TEXTS, "*_ADJ woman").is_empty()
    assert "tagger=" in caplog.text
