import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import plain
import pytest
from plain_lm import PlainModel, as_text, random_sentences

import tallygram as tg
from tallygram import LanguageModel, Predictor
from tallygram.lm.prediction.evaluation import Case, simulate
from tallygram.lm.prediction.reranking import Reranker
from tallygram.lm.typed_text import TypingReader
from tallygram.tokens.rules.settings import TokenSettings

TEXTS = [
    "We drink tea in London, and I don't mind.",
    "We drink tea. Then we drink milk, 2 cups!",
    "They live in London, I think. Dr. Vale drinks rum.",
]


@pytest.fixture(scope="module")
def model():
    return LanguageModel.train(TEXTS, 3)


def words(suggestions):
    return [word for word, _ in suggestions]


def queries(sentences, seed):
    rng = random.Random(seed)
    for sentence in rng.sample(sentences, 25):
        at = rng.randrange(len(sentence))
        yield rng.choice([sentence[:at], sentence[at:], ["unseen", *sentence[:1]]]), sentence[at][: rng.randrange(3)]


@pytest.mark.parametrize(
    "options",
    [{}, {"min_count": 2}, {"quantize": 3}, {"order": 1}, {"arpa": True}, {"vocabulary_size": 50}]
    + [{"smoothing": name} for name in ("mle", "add-k", "stupid-backoff")],
    ids=str,
)
def test_top_k_equals_brute_force(tmp_path, monkeypatch, options):
    monkeypatch.setattr("tallygram.lm.prediction.search._FIRST_ROOM", 2)
    sentences = random_sentences(11, 3000, 3000)
    model = LanguageModel.train(
        as_text(sentences), pretokenized=True, **{k: v for k, v in options.items() if k != "arpa"}
    )
    if "arpa" in options:
        model.export(tmp_path / "a.arpa")
        model = LanguageModel.load(tmp_path / "a.arpa")
    blocked = set(sentences[0])
    predictor = Predictor(model, block=blocked, plain=True)
    vocabulary = [word for word in model.words.texts if word.isalpha() and word not in blocked]
    for before, prefix in queries(sentences, 1):
        candidates = [word for word in vocabulary if word.startswith(prefix)]
        scored = model.score([" ".join([*before, word]) for word in candidates], by="token").drop("row")
        logs = scored[len(before) :: len(before) + 2, -1]
        expected = sorted(zip(candidates, 2**logs, strict=True), key=lambda row: (-float(f"{row[1]:.11e}"), row[0]))
        for top in (1, 3, 1000) if candidates else ():
            found = predictor.predict(" ".join([*before, prefix]), top)
            assert words(found) == words(expected[:top])
            assert [row.probability for row in found] == pytest.approx([row[1] for row in expected[:top]])


def test_a_short_text_gets_the_plain_kneser_ney_probabilities():
    sentences = random_sentences(2)
    model, plain_model = LanguageModel.train(as_text(sentences), 3), PlainModel(sentences, 3)
    for word, probability in model.predict(" ".join([*sentences[0][:2], ""]), 10):
        assert probability == pytest.approx(plain_model.probability(word, sentences[0][:2]), rel=1e-5)


def test_with_recency_classes_and_learning_the_top_is_still_the_start_of_the_whole_ranking(monkeypatch):
    monkeypatch.setattr("tallygram.lm.prediction.word_classes.LEAST_TRIGRAMS", 1000)
    sentences = random_sentences(3, 3000, 3000)
    predictor = Predictor(LanguageModel.train(as_text(sentences)))
    assert predictor.model.derived(Reranker.of) is not None
    for learned in ([], as_text(random_sentences(4, 100, 100))):
        predictor.learn(learned)
        for before, prefix in queries(sentences, 2):
            text = " ".join(["novel", *sentences[0], *sentences[1], *before, prefix])
            everything = predictor.predict(text, 10_000)
            assert sum(row.probability for row in everything) <= 1
            assert predictor.predict(text, 3) == everything[:3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WE  DRINK ", "tea"),
        ("tea in ", "London"),
        ("in London, and ", "I"),
        ("we drink m", "milk"),
        ("I don’", "don't"),
        ("Te", "Tea"),
        ("LOND", "LONDON"),
        ("It rained. ", "We"),
        ("It rained.", "We"),
        ("tea in\r\n", "We"),
        ("Ask Dr. ", "Vale"),
        ("", "We"),
        ("we drink Zzq", "Zzq"),
    ],
)
def test_text_is_taken_as_typed(model, text, expected):
    assert words(model.predict(text, 1)) == [expected]


def test_only_words_are_suggested_and_there_is_always_an_answer(model):
    assert all(word[0].isalpha() for word in words(model.predict("we drink milk ", 100)))
    for text in ("?!", "\0 ", "\ud800 ", "qq zz ", "我们", "👩‍👩‍👧", "x " * 100_000):
        assert len(model.predict(text)) == 3
    assert model.predict("we ", 0) == []


def test_blocked_words_are_never_suggested(model, tmp_path):
    (tmp_path / "block.txt").write_text("LONDON\r\ndon’t\r\nzorba\r\n")
    predictor = Predictor(model, block=tmp_path / "block.txt")
    assert predictor.predict("Zorba") == []
    for learned in ("", "I don't know Zorba in London."):
        predictor.learn(learned)
        found = words(predictor.predict("Zorba said so, and then we went in ", 100))
        assert found
        assert not {"London", "don't", "Zorba"} & set(found)


def test_words_typed_earlier_are_favoured_even_if_new(model):
    text = "Zorba had some rum and then went home with "
    assert words(model.predict(text + "z", 1)) == ["Zorba"]
    assert dict(model.predict(text, 99))["rum"] > dict(Predictor(model, plain=True).predict(text, 99))["rum"]


def test_word_classes_carry_what_follows_a_word_to_its_like(monkeypatch):
    monkeypatch.setattr("tallygram.lm.prediction.word_classes.LEAST_TRIGRAMS", 1000)
    rng = random.Random(1)

    def pair():
        kind = rng.choice("ab")
        return f"x{kind}{rng.randrange(400)} y{kind}{rng.randrange(400)}"

    model = LanguageModel.train([f"{pair()} {pair()}" for _ in range(6000)], 3)
    shares = []
    for predictor in (Predictor(model, plain=True), Predictor(model)):
        rows = predictor.predict("xb3 yb2 xa7 ", 2000)
        assert sum(row.probability for row in rows) <= 1
        shares.append(sum(row.probability for row in rows if row.word.startswith("ya")))
    assert shares[1] > shares[0] + 0.1


def test_a_predictor_learns_and_saves_that(model, tmp_path):
    predictor = Predictor(model, block=["tea"])
    predictor.learn("See you at Zorbafest")
    predictor.save(tmp_path / "mine")
    for user in (predictor, Predictor.load(tmp_path / "mine", model)):
        assert words(user.predict("see you at ", 1)) == ["Zorbafest"]
        assert words(user.predict("we drink ", 1)) == ["milk"]
    assert "Zorbafest" not in words(model.predict("see you at "))


def test_threads_can_share_a_model():
    sentences = random_sentences(5, 2000, 500)
    model = LanguageModel.train(as_text(sentences))
    texts = [" ".join([*sentence, ""]) for sentence in sentences]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, texts)) == [model.predict(text) for text in texts]


@pytest.mark.parametrize(
    "options",
    [
        {"punctuation": True},
        {"letters_only": True},
        {"pretokenized": True},
        {"split_clitics": True},
        {"language": "fr"},
    ],
)
def test_the_quick_reading_of_typed_text_equals_tokenising_it(options):
    reader = TypingReader(TokenSettings(**options))
    # The Arabic filler folds to nothing, and is then neither a word nor the start of a sentence.
    odd = ["we don’t kn", "il boit l'", "我们喜欢学", "ΟΔΟΣ", "a \u0640 b", "\u0640 b", "A. \u0640 b", "a.org/x\0y z"]
    for text in [*odd, *(plain.random_text(seed, 12).replace("\r", "\n") for seed in range(120))]:
        if text[-1:] not in ".!?…":
            quick, slow = reader.read(text), reader._tokenized(text)
            assert (*quick[:3], quick.open_letters) == (*slow[:3], slow.open_letters)


@pytest.mark.parametrize(
    ("texts", "options", "text", "expected"),
    [
        (["我们喜欢学习中文。"], {}, "我们喜欢", "学习"),
        (["Il boit l'eau."], {"language": "fr"}, "boit l’", "eau"),
        (["the cat sat"], {"unit": "char"}, "the ", "c"),
        (["the cat sat"], {"unit": "char", "within_words": True, "pad": 1}, "the c", "a"),
        (["red #tea cup"], {"pattern": "[#a-z]+"}, "red #t", "#tea"),
        (["tea and milk"], {"stopwords": "en"}, "tea and ", "milk"),
        (["we know that"], {"pretokenized": True}, "We Know th", "that"),
    ],
)
def test_prediction_follows_the_token_settings(texts, options, text, expected):
    assert words(LanguageModel.train(texts, **options).predict(text, 1)) == [expected]


def test_generation_is_seeded_and_follows_the_distribution(model):
    assert (
        model.generate(sentences=5, seed=1)
        == model.generate(sentences=5, seed=1)
        != model.generate(sentences=5, seed=2)
    )
    assert model.generate("They live", temperature=0, max_tokens=3) == ["They live in London,"]
    coin = LanguageModel.train(["a", "a", "a", "b"], 2, smoothing="mle")
    assert Counter(coin.generate(sentences=2000, seed=3))["A"] == pytest.approx(1500, abs=70)


def test_keystrokes_are_counted_as_defined():
    ranking = ["the", "to", "tea", "ten", "tent", "test", "tests"]

    def suggest(text, top):
        return [(word,) for word in ranking if word.startswith(text.split(" ")[-1].lower())][:top]

    # Keys with suggestions: 1, 1, then 2 as the first three are not offered again, 3, and all 4.
    typed = [Case("a ", word) for word in ("The", "tea", "test", "tests", "rum")]
    row = simulate(suggest, 5, typed, TokenSettings()).row(0)
    assert row[:4] == pytest.approx((5, 1 / 5, 2 / 5, 1 - 11 / 23))


def test_evaluation_types_words_and_not_line_wraps(model):
    wrapped = model.evaluate(tg.read(["We drink\ntea in\nLondon, 2!"], line_breaks="wrap"))
    assert wrapped.select("words", "top1", "keystroke_savings").row(0) == pytest.approx((5, 1, 1 - 5 / 23))
    assert model.evaluate(TEXTS, sample=4)["words"][0] == 4


@pytest.mark.parametrize("limit", [None, 12_000, 3700])
def test_tuning_picks_the_best_model_that_fits(tmp_path, limit):
    texts = as_text(random_sentences(8, 1500, 300))
    table, best = LanguageModel.tune(texts, orders=[2, 3], min_counts=[1, 4], max_size=limit, sample=150)
    best.save(tmp_path / "best")
    chosen = table.filter("chosen").row(0, named=True)
    assert best.order == chosen["order"]
    assert (tmp_path / "best").stat().st_size <= (limit or 10**9)
    assert chosen["keystroke_savings"] >= (
        table.filter(table["size"] < 0.9 * (limit or 10**9))["keystroke_savings"].max() or 0
    )


def test_tuning_says_when_nothing_can_fit():
    with pytest.raises(tg.TallygramError, match="No model fits in 100"):
        LanguageModel.tune(TEXTS, orders=[2], max_size=100)
