"""The built-in model on mixed, informal and garbled text. The sentences are the project's own."""

import base64
import pickle
import random
from itertools import permutations
from pathlib import Path

import polars as pl
import pytest

import tallygram as tg

PLAIN = {
    "en": "The weather was fine this morning, so we walked to the harbour.",
    "fr": "Il faisait très beau ce matin, alors nous sommes allés au port.",
    "de": "Heute Morgen war das Wetter schön, also gingen wir zum Hafen.",
    "es": "Esta mañana hacía buen tiempo, así que caminamos hasta el puerto.",
    "ru": "Утром была хорошая погода, поэтому мы пошли пешком в гавань.",
    "sw": "Hali ya hewa ilikuwa nzuri asubuhi, kwa hiyo tulitembea hadi bandarini.",
}
MEDLEYS = {
    "Good morning, everyone. Bonjour à tous. Guten Morgen zusammen. Buenos días a todos.": "en fr de es",
    "Happy new year! Bonne année! Frohes neues Jahr! Feliz año nuevo!": "en fr de es",
    "Welcome! Bienvenue! Willkommen! Bienvenidos! Benvenuti!": "en fr de es it",
    "Welcome Bienvenue Willkommen Bienvenidos": "en fr de es",
    "No smoking / Défense de fumer / Rauchen verboten / Vietato fumare": "en fr de it",
    "Exit | Sortie | Ausgang | Salida": "en fr de es",
    "Good night. Buona notte. Goede nacht. Boa noite.": "en it nl pt",
}
NEIGHBOURS_AND_INFORMAL = {
    "ceb": "Maayong buntag kaninyong tanan, unsa man ang imong ngalan?",
    "tl": "Magandang umaga sa inyong lahat, ano ang pangalan mo?",
    "jv": "Aku arep lunga menyang pasar karo ibuku sesuk esuk.",
    "id": "Saya akan pergi ke pasar bersama ibu saya besok pagi.",
    "ht": "Mwen pa konnen ki lè tren an ap rive nan vil la.",
    "gd": "Chan eil fios agam cuin a thig an trèana dhan bhaile.",
    "pcm": "Wetin dey happen for here, abeg make una calm down",
    "ak": "Me ho yɛ, meda wo ase paa, na wo nso ɛte sɛn?",
    "hi-Latn": "mujhe nahi pata ki tum kya kar rahe ho, kal milte hain",
    "ru-Latn": "privet, kak dela? ya segodnya ne smogu priyti na rabotu",
    "ar-Latn": "wach rak khoya labas 3lik, inchallah ghodwa",
    "en": "lol omg brb, idk what u mean tbh",
}
GARBLED = {
    "a shifted font": "".join(chr(max(ord(sign) - 29, 32)) for sign in PLAIN["en"]),
    "numbered glyphs": "".join(f"(cid:{ord(sign)})" for sign in PLAIN["en"]),
    "named glyphs": "".join(f"/g{ord(sign)}" for sign in PLAIN["en"]),
    "letters apart": " ".join(PLAIN["en"]),
    "UTF-8 as cp1252": PLAIN["ru"].encode().decode("cp1252", "ignore"),
    "cp1251 as cp1252": PLAIN["ru"].encode("cp1251").decode("cp1252"),
    "base 64": base64.b64encode(PLAIN["en"].encode() * 2).decode(),
    "a gene": "".join(random.Random(0).choices("ACGT", k=120)),
}


@pytest.fixture(scope="module")
def model():
    return tg.LanguageIdentifier.built_in()


@pytest.mark.parametrize(("code", "text"), NEIGHBOURS_AND_INFORMAL.items())
def test_neighbours_and_informal_writing_are_told_apart(code, text):
    assert tg.detect_language(text).language == code


@pytest.mark.parametrize("text", GARBLED.values(), ids=GARBLED)
def test_no_language_is_a_sink_for_garbled_text(text):
    assert tg.detect_language(text) == ("und", 0)


def test_a_mixture_gets_its_largest_language_at_no_more_than_its_share(model):
    for codes in permutations(PLAIN, 3):
        parts = [f"{PLAIN[code]} " * (2 if code == codes[1] else 1) for code in codes]
        text = "".join(parts)
        shares = {code: len(part) / len(text) for code, part in zip(codes, parts, strict=True)}
        found = model.detect(text)
        assert model.shares(text) == pytest.approx(shares)
        assert found.language == codes[1] == model.rank(text)[0].language
        assert 0.9 * shares[codes[1]] < found.confidence <= shares[codes[1]]
        assert {one.language for one in model.rank(text)} == set(codes)


@pytest.mark.parametrize("times", [10, 20, 200])
@pytest.mark.parametrize("text", ["Exit | Sortie | Ausgang", "hotel taxi", "Hello Hola Ciao Bonjour", PLAIN["fr"]])
def test_repeats_are_no_fresh_evidence(model, text, times):
    once, repeated = model.detect(text), model.detect(f"{text}\n" * times)
    assert repeated.confidence < once.confidence + 0.05
    assert once.confidence < 0.9 or (repeated.language, repeated.confidence > 0.9) == (once.language, True)


@pytest.mark.parametrize("times", [2, 3, 20, 200])
@pytest.mark.parametrize("text", ["Exit | Sortie | Ausgang", "Exit | Sortie | Ausgang | Salida", "Carpe diem"])
def test_repeating_a_text_keeps_its_language(model, text, times):
    assert model.detect(" ".join([text] * times)).language == model.detect(text).language


def test_shares_come_as_a_table_with_the_largest_first():
    table = tg.detect_languages([f"{PLAIN['fr']} {PLAIN['en']} {PLAIN['en']}", None, "", PLAIN["de"]], shares=True)
    assert table.drop("row").rows() == [
        ("1", "en", pytest.approx(127 / 191)),
        ("1", "fr", pytest.approx(64 / 191)),
        ("2", None, None),
        ("3", "und", 1),
        ("4", "de", 1),
    ]


def test_a_table_of_spans_equals_single_calls(model, tiny_chunks):
    generator = random.Random(0)
    pieces = [*PLAIN.values(), *GARBLED.values(), "12345", "😀", "火车每天早上七点从车站出发。"]
    texts = [" ".join(generator.choices(pieces, k=generator.randrange(12))) for _ in range(100)]
    expected = [(*span, text[span.start : span.end]) for text in texts for span in model.spans(text)]
    assert tg.detect_languages(texts, spans=True).drop("document", "row").rows() == expected


@pytest.mark.parametrize(
    ("languages", "expected"),
    [
        ("eng,nld", {"en", "nl"}),
        (["en-US", "pt_BR"], {"en", "pt"}),
        ("zh", {"zh", "zh-Hant"}),
        ("zh-TW", {"zh-Hant"}),
        ("sr", {"sr", "sr-Latn"}),
        ("ru-Cyrl", {"ru"}),
        ("no", {"nb", "nn"}),
        ("fil,Twi", {"tl", "ak"}),
    ],
)
def test_candidates_are_read_by_bcp_47(model, languages, expected):
    assert model.candidates(languages) == expected


def test_a_code_does_not_let_its_romanised_form_win_short_text(model):
    assert [model.detect(word, "en,ru,hi").language for word in ("net", "main", "to", "hum")] == ["en"] * 4
    assert model.detect(NEIGHBOURS_AND_INFORMAL["hi-Latn"], "en,ru,hi").language == "hi-Latn"


def test_an_identifier_follows_the_protocol_of_labelling_models(model):
    texts = [PLAIN["fr"], "12345", None]
    assert model.predict(texts).rows() == tg.detect_languages(texts).rows()
    assert model.guess(PLAIN["fr"], languages="en,fr") == model.detect(PLAIN["fr"], ["en", "fr"])
    assert repr(model).startswith(f"<LanguageIdentifier of {len(model.labels)} labels: ab, ")
    assert len(pickle.dumps(model)) < 200


def test_a_model_of_format_2_keeps_its_labels_type_and_pickles():
    model = tg.LanguageIdentifier.load(Path(__file__).parents[1] / "fixtures" / "format-2.identifier")
    table = pickle.loads(pickle.dumps(model)).predict(["meow", "growling", "12345"])
    assert table["label"].equals(pl.Series([1, 2, None]))


def test_a_rare_relative_casts_little_doubt_on_a_common_language(model):
    text = "रेलगाड़ी हर सुबह सात बजे स्टेशन से निकलती है।"
    ranked = model.rank(text, top=None)
    assert ranked[0] == model.detect(text)
    assert ranked[0].language == "hi"
    assert 0.95 < ranked[0].confidence <= sum(one.confidence for one in ranked) <= 1
    assert model.detect(text, "hi,hne,mai").confidence < 0.9


def test_a_test_set_may_spell_its_languages_its_own_way(model):
    chinese = {"zho": "火车每天早上七点从车站出发。", "zh-TW": "火車每天早上七點從車站出發，他們都沒有來。"}
    texts = {"eng": PLAIN["en"], "French": PLAIN["fr"], "de": PLAIN["de"], "rus": PLAIN["es"], **chinese}
    guesses = tg.evaluate(model, {"label": list(texts), "text": list(texts.values())}).guesses
    assert guesses["guess"].to_list() == ["eng", "French", "de", "es", "zho", "zh-TW"]


@pytest.mark.parametrize(("text", "repeats"), [*((text, 1) for text in MEDLEYS), (next(iter(MEDLEYS)), 20)])
def test_short_phrases_in_several_languages_are_not_taken_for_another(text, repeats):
    model, present = tg.LanguageIdentifier.built_in(), MEDLEYS[text].split()
    assert [span.language for span in model.spans(text)] == present
    text = "\n".join([text] * repeats)
    found = model.detect(text)
    assert found.language in present
    assert found.confidence < 0.6
    assert tg.detect_languages([text]).row(0)[1:3] == pytest.approx(found)


@pytest.mark.parametrize(
    "text", ["Cogito ergo sum", "Carpe diem. Memento mori. Alea iacta est.", "Puella in horto rosas matri suae legit."]
)
def test_short_latin_stays_latin(text):
    assert tg.LanguageIdentifier.built_in().shares(text) == {"la": 1}
