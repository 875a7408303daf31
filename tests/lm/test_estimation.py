import math
import pickle

import plain_lm
import polars as pl
import pytest
from plain_lm import PlainModel, as_text, random_sentences

import tallygram as tg
from tallygram import LanguageModel

METHODS = ["kneser-ney", "mle", "add-k", "stupid-backoff"]


def token_probabilities(model, sentences):
    return (2 ** model.score(as_text(sentences), by="token").drop("row")[:, -1]).to_list()


def plain_probabilities(plain, sentences):
    return [plain.probability(word, s[:at]) for s in sentences for at, word in enumerate([*s, "</s>"])]


@pytest.mark.parametrize("smoothing", METHODS)
@pytest.mark.parametrize(("order", "min_count"), [(1, 1), (2, 1), (3, 2), (4, 1), (5, 3), (12, 1)])
def test_probabilities_follow_the_definitions(tiny_chunks, smoothing, order, min_count):
    sentences = random_sentences(order)
    options = {"smoothing": smoothing, "min_count": min_count} | ({"k": 0.3} if smoothing == "add-k" else {})
    model = LanguageModel.train(as_text(sentences[:120]), order, pretokenized=True, **options)
    test = [*sentences[100:], ["new", *sentences[0], "newer"]]
    expected = plain_probabilities(PlainModel(sentences[:120], order, **options), test)
    assert token_probabilities(model, test) == pytest.approx(expected, rel=5e-6)


@pytest.mark.parametrize("smoothing", METHODS[:3])
@pytest.mark.parametrize("options", [{}, {"min_count": [1, 2, 4]}, {"min_count": [3, 3]}, {"vocabulary_size": 9}])
def test_distributions_sum_to_one(smoothing, options):
    sentences = random_sentences(7)
    model = LanguageModel.train(as_text(sentences), 4, smoothing=smoothing, pretokenized=True, **options)
    for words in [[], ["unseen"], *(s[:-1] for s in sentences[:10]), *(s[::-1] for s in sentences[:10])]:
        assert model.distribution(" ".join(words))["probability"].sum() == pytest.approx(1, abs=2e-6)


def test_words_outside_the_vocabulary_limit_count_as_unknown():
    model = LanguageModel.train(["a a a b b c d"], 1, smoothing="mle", vocabulary_size=2)
    assert dict(model.distribution().rows()) == pytest.approx({"a": 3 / 8, "b": 2 / 8, "<unk>": 2 / 8, "</s>": 1 / 8})
    rare = LanguageModel.train(["a a a b b c d"], 1, smoothing="mle", min_word_count=2)
    assert rare.distribution().equals(model.distribution())
    assert rare.score(["a c"]).select("tokens", "unknown").row(0) == (3, 1)


def test_tiny_text_gets_fixed_discounts_and_a_finite_perplexity(notices):
    model = LanguageModel.train(["cats sleep", "dogs bark"], 3)
    assert "fixed discounts" in notices()
    row = model.score(["owls sleep"]).row(0, named=True)
    assert (row["tokens"], row["unknown"], math.isfinite(row["perplexity"])) == (3, 1, True)


def test_text_that_looks_like_a_marker_is_just_text(tmp_path):
    texts, renamed = ["<s> a </s> <unk> a <U+0020>", "a <s> <UNK>"], ["x a y z a v", "a x w"]
    model = LanguageModel.train(texts, 3, pretokenized=True)
    model.export(tmp_path / "a.arpa")
    expected = LanguageModel.train(renamed, 3, pretokenized=True).score(renamed).row(0)
    assert model.score(texts).row(0) == pytest.approx(expected)
    assert LanguageModel.load(tmp_path / "a.arpa").score(texts).row(0) == pytest.approx(expected, rel=1e-6)


def test_a_character_model_equals_a_word_model_of_the_characters():
    texts = ["the cat, the hat", "that tea"]
    spelled = [" ".join(text.replace(" ", "_")) for text in texts]
    expected = LanguageModel.train(spelled, 5, pretokenized=True).perplexity(spelled)
    assert LanguageModel.train(texts, 5, unit="char").perplexity(texts) == pytest.approx(expected)


def test_an_index_and_tokens_give_the_model_of_their_text(tmp_path):
    texts = ["We saw London, at last.", "Then we left London."]
    tg.tokenize(texts).save(tmp_path / "index")
    for number, source in enumerate([texts, tmp_path / "index", tg.tokenize(texts)]):
        LanguageModel.train(source, 3).save(tmp_path / str(number))
    assert len({(tmp_path / str(number)).read_bytes() for number in range(3)}) == 1


@pytest.mark.parametrize("options", [{"stopwords": "en"}, {"phrases": ["new york"]}, {"stem": True}], ids=str)
def test_a_source_brings_its_settings_whichever_way_it_comes(tmp_path, options):
    texts = ["We saw New York, at last.", "Then we left new york for the cities."]
    tokens = tg.tokenize(texts, **options)
    tokens.save(tmp_path / "index")
    expected = LanguageModel.train(texts, 3, **options)
    for source in (tokens, tmp_path / "index", tg.read(tmp_path / "index")):
        model = LanguageModel.train(source, 3)
        assert (model.settings, model.words.texts) == (expected.settings, expected.words.texts)
        assert model.score(texts).equals(expected.score(texts))
    assert ("new_york" in expected.words.texts) == ("phrases" in options)
    assert expected.score(texts)["unknown"][0] == 0


def test_reading_options_work_wherever_a_source_goes(tmp_path):
    (path := tmp_path / "a.csv").write_text("title,body\nsome much longer words,tea\nand more of those,milk\n")
    model = LanguageModel.train(path, text="body")
    assert model.words.texts == ["milk", "tea"]
    assert model.perplexity(path, text="body") == model.perplexity(["tea", "milk"])
    assert model.evaluate(path, text="body")["words"][0] == 2
    assert LanguageModel.tune(path, orders=[2], min_counts=[1], text="body").model.words.texts == ["milk", "tea"]


def test_the_file_depends_on_neither_threads_nor_chunks(tmp_path, request):
    texts = as_text(random_sentences(3, 400))
    with tg.threads(1):
        LanguageModel.train(texts, 4, min_count=[1, 1, 2]).save(tmp_path / "a")
    request.getfixturevalue("tiny_chunks")
    LanguageModel.train(texts[::-1], 4, min_count=[1, 1, 2]).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("smoothing", METHODS)
@pytest.mark.parametrize(("order", "options"), [(3, {}), (2, {"min_count": 2}), (3, {"vocabulary_size": 30})])
def test_counts_with_markers_give_the_model_of_their_text(smoothing, order, options):
    sentences = random_sentences(5)
    counts = {" ".join(gram): count for gram, count in plain_lm.count_all(sentences, 3).items()}
    options = options | {"smoothing": smoothing, "pretokenized": True}
    expected = token_probabilities(LanguageModel.train(as_text(sentences), order, **options), sentences)
    assert token_probabilities(LanguageModel.from_counts(counts, order, **options), sentences) == pytest.approx(
        expected
    )


def test_counts_without_markers_predict_no_sentence_ends(tmp_path):
    model = LanguageModel.from_counts(tg.ngrams(["a b a c a b"], 2), smoothing="mle")
    assert (2 ** model.score(["A b."], by="token")["log_probability"]).to_list() == pytest.approx([1 / 2, 2 / 3])
    (tmp_path / "letters.txt").write_text("a\t5\nb\t2\nc\t0\n")
    letters = LanguageModel.from_counts(tmp_path / "letters.txt", smoothing="add-k", unit="char")
    assert letters.score(["a c!"])["log_probability"][0] == pytest.approx(math.log2(6 / 11 * 1 / 11))
    smoothed = LanguageModel.from_counts(tg.ngrams(as_text(random_sentences(1)), (1, 3)))
    assert smoothed.distribution("a")["probability"].sum() == pytest.approx(1, abs=2e-6)


def test_quantising_shrinks_the_file_and_keeps_the_perplexity(tmp_path):
    texts = as_text(random_sentences(2, 6000, 300))
    full, small = LanguageModel.train(texts[:5000], 4), LanguageModel.train(texts[:5000], 4, quantize=8)
    small.save(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size <= small.size < 0.55 * full.size
    assert LanguageModel.load(tmp_path / "small").perplexity(texts[5000:]) == pytest.approx(
        full.perplexity(texts[5000:]), rel=0.005
    )


def test_a_model_survives_pickling():
    model = LanguageModel.train(["We drink tea in London."])
    expected = model.predict("in ")
    assert pickle.loads(pickle.dumps(model)).predict("in ") == expected


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([""], {}, "training text is empty"),
        ([], {}, "training text is empty"),
        (["a"], {"order": 0}, "from 1 to 64"),
        (["a"], {"order": 2.5}, "whole number"),
        (["a"], {"smoothing": "good"}, "choose from kneser-ney"),
        (["a"], {"k": 2}, "no effect"),
        (["a"], {"smoothing": "add-k", "k": 0}, "above 0"),
        (["a"], {"min_count": [1, 3, 2]}, "never falling"),
        (["a"], {"quantize": 1}, "from 2 to 16"),
    ],
)
def test_bad_requests_are_explained(source, options, message):
    with pytest.raises(tg.TallygramError, match=message):
        LanguageModel.train(source, **options)


@pytest.mark.parametrize("counts", [{"a": 0}, {"a": -1}, pl.DataFrame({"text": ["a b"]})])
def test_unusable_counts_are_refused(counts):
    with pytest.raises(tg.TallygramError, match="count"):
        LanguageModel.from_counts(counts)


def test_a_model_has_the_settings_of_its_source_however_that_is_given(tmp_path):
    tokens = tg.tokenize(["The cats of New York sleep.", "A cat in New York ran."], stopwords="en", stem=True)
    tokens.save(tmp_path / "s.index")
    for source in (tokens, tmp_path / "s.index", tg.read(tmp_path / "s.index")):
        assert LanguageModel.train(source).words.texts == [".", "cat", "new", "ran", "sleep", "york"]
