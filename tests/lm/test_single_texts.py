import math
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import plain
import pytest
from plain_lm import PlainModel, as_text, random_sentences
from pyctcdecode import Alphabet, BeamSearchDecoderCTC

import tallygram as tg
from tallygram import LanguageModel
from tallygram.lm.decoding import CtcLanguageModel

PIECES = [
    *["the", "The", "Dr.", "U.S.", "I", "İz", "don’t", "l'eau", "Été", "ДОМ", "ΟΔΟΣ", "ﬁn", "ＡＢ", "R&D", "&amp;"],
    *["a@b.org", "http://a.org/B", "#Tag", "1,000", ".", "!", "...", '"', "(", "—", "<s>", "🙂", "new york", "\n"],
]


def texts(count):
    for seed in range(count):
        rng = random.Random(seed)
        yield "".join(rng.choice(PIECES) + rng.choice([" ", " ", "", ". "]) for _ in range(rng.randrange(9)))
        yield plain.random_text(seed, 6)


@pytest.mark.parametrize(
    "options",
    [
        *({}, {"punctuation": False}, {"pretokenized": True}, {"keep_case": True}, {"language": "tr"}),
        *({"language": "fr"}, {"stem": True}, {"unit": "char"}, {"smoothing": "stupid-backoff"}, {"order": 1}),
    ],
    ids=str,
)
def test_one_text_scores_as_it_does_in_a_batch(options):
    asked = [*texts(60), "the dog " * 2000, "the\r\n", "\ud800", " "]
    model = LanguageModel.train(asked[:70], **options)
    column = "log_score" if "smoothing" in options else "log_probability"
    expected = model.score(tg.Corpus.from_texts(asked), by="document")[column].to_list()
    assert list(map(model.log_probability, asked)) == pytest.approx(expected, rel=1e-12)


def test_a_word_is_text_even_if_a_file_has_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("city", "city.txt"):
        (tmp_path / name).write_text("one two three four")
    model = LanguageModel.train(["the city"])
    assert model.perplexity("cat") == model.perplexity(["cat"])
    assert (model.score("city")["tokens"][0], model.evaluate("city")["words"][0]) == (2, 1)
    assert model.log_probability("city.txt") == pytest.approx(model.score(tg.Corpus.from_texts(["city.txt"]))[0, 2])


def test_markers_are_optional_and_states_add_up():
    sentences = random_sentences(2)
    model, oracle = LanguageModel.train(as_text(sentences), 3, pretokenized=True), PlainModel(sentences, 3)
    for words in [*sentences[:20], ["new", "a"]]:
        state, total, text = model.state(), 0, " ".join(words)
        for at, word in enumerate(words):
            bits, state = model.advance(state, word)
            assert bits == pytest.approx(math.log2(oracle.probability(word, words[:at])), abs=1e-5)
            total += bits
        assert model.log_probability(text, eos=False) == pytest.approx(total)
        assert model.log_probability(text) == pytest.approx(total + model.finish(state))
    unigram = math.log2(oracle._probability("7", ()))
    assert model.advance(model.state(bos=False), "7")[0] == pytest.approx(unigram, abs=1e-5)
    for text in ("7", "\t7"):
        assert model.log_probability(text, bos=False, eos=False) == pytest.approx(unigram, abs=1e-5)
    with pytest.raises(tg.TallygramError, match="state"):
        model.advance((10**6,), "a")


def test_a_word_is_in_a_model_as_the_model_spells_it():
    model = LanguageModel.train(["We don't run in London."])
    assert [word in model for word in ("LONDON", "don’t", ".", "paris", "", "<unk>")] == [True] * 3 + [False] * 3
    assert "running" in LanguageModel.train(["We run."], stem=True)


def test_threads_can_score_with_one_model():
    asked = as_text(random_sentences(5, 2000))
    model = LanguageModel.train(asked)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.log_probability, asked)) == list(map(model.log_probability, asked))


def test_the_model_steers_pyctcdecode():
    letters, model = " abcehtsu", LanguageModel.train(["the cat sat", "the cat", "a hat"], 3)
    heard = np.full((11, len(letters) + 1), 0.001)
    heard[range(11), [letters.index(letter) for letter in "the cut sat"]] = 0.6
    heard[5, letters.index("a")] = 0.39
    alphabet, logits = Alphabet.build_alphabet([*letters, ""]), np.log(heard / heard.sum(axis=1, keepdims=True))
    assert BeamSearchDecoderCTC(alphabet).decode(logits) == "the cut sat"
    decoder = BeamSearchDecoderCTC(alphabet, CtcLanguageModel(model))
    decoder.reset_params(alpha=0.7)
    text, *_, sound, both = decoder.decode_beams(logits)[0]
    assert text == "the cat sat"
    assert both - sound == pytest.approx(0.7 * math.log(2) * model.log_probability(text) + 3 * 1.5)
