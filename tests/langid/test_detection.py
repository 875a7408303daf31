import pickle
import random
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tallygram as tg
from tallygram.core.strings import Strings
from tallygram.langid.identifier import BUILT_IN
from tallygram.langid.names import NAMES

SENTENCES = {
    "en": "The train leaves the station every morning at seven, and it is nearly always full.",
    "nl": "De trein vertrekt elke ochtend om zeven uur en zit bijna altijd vol.",
    "de": "Der Zug fährt jeden Morgen um sieben ab, und die Straße ist dann schon voll.",
    "fr": "Le train quitte la gare tous les matins à sept heures, et il est déjà plein.",
    "tr": "Işıklar sönünce İstanbul treni her sabah yedide istasyondan kalkıyor.",
    "vi": "Tàu rời ga vào lúc bảy giờ mỗi buổi sáng và luôn luôn đông người.",
    "ru": "Поезд отходит от станции каждое утро в семь часов, и он всегда полный.",
    "el": "Το τρένο φεύγει από τον σταθμό κάθε πρωί στις επτά.",
    "ar": "يغادر القطار المحطة كل صباح في الساعة السابعة.",
    "hi": "रेलगाड़ी हर सुबह सात बजे स्टेशन से निकलती है।",
    "ko": "기차는 매일 아침 일곱 시에 역을 떠납니다.",
    "ja": "電車は毎朝七時に駅を出発します。",
    "zh": "火车每天早上七点从车站出发。",
    "th": "รถไฟออกจากสถานีทุกเช้าเวลาเจ็ดโมง",
}


@pytest.fixture(scope="module")
def model():
    return tg.LanguageIdentifier.built_in()


@pytest.mark.parametrize(("code", "text"), SENTENCES.items())
def test_a_sentence_is_identified_however_it_is_dressed(code, text):
    found = tg.detect_language(text)
    assert found.language == code
    assert found.confidence > 0.9
    for other in (
        text.upper(),
        text.lower(),
        unicodedata.normalize("NFD", text),
        f"@the_news {text} https://example.com/the/latest/story 😀👍🏽 ❤️",
        "\ufeff\0" + text[:3] + "\x07\u200e\u00ad" + text[3:] + "\x7f",
    ):
        assert tg.detect_language(other) == found


@pytest.mark.parametrize(
    "text", ["", " \n", "12345", "https://example.com/page", "😀", "\ud800", "\u0301", "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ"]
)
def test_text_with_no_language_of_ours_is_und(text, model):
    assert tg.detect_language(text) == ("und", 0)
    assert model.rank(text) == [("und", 0)]
    assert [span.language for span in model.spans(text)] == ["und"]


def test_random_letters_are_und():
    generator = random.Random(0)
    text = " ".join("".join(generator.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(20))
    assert tg.detect_language(text).language == "und"


def test_every_language_has_a_name_and_the_model_is_small(model):
    assert len(model.labels) >= 185
    assert {*model.labels, "und"} == set(NAMES)
    assert BUILT_IN.stat().st_size < 45_000_000


def test_a_string_is_never_a_file_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "thoughtful").write_text(SENTENCES["ru"], "utf-8")
    assert tg.detect_language("thoughtful").language == "en"


def test_batches_equal_single_calls_on_any_number_of_threads(tiny_chunks, monkeypatch):
    monkeypatch.setattr("tallygram.langid.identifier.CHUNK_BYTES", 100)
    generator = random.Random(1)
    pieces = [*" ".join(SENTENCES.values()).split(), "@", "://", ".", "ß", "\u0301", "ﬃ", "x" * 70, "\0"]
    texts = [
        generator.choice(["", " "]).join(generator.choices(pieces, k=generator.randrange(150))) for _ in range(200)
    ]
    expected = [tuple(tg.detect_language(text)) for text in texts]
    for count in (1, 3):
        with tg.threads(count):
            assert tg.detect_languages(texts).select("language", "confidence").rows() == expected


def test_bytes_that_are_not_text_get_an_answer(model):
    generator = np.random.default_rng(0)
    data = generator.choice(np.frombuffer(b"ab.@:/w \xc3\x9f\xe4\xf0\xcc\x81\xff", np.uint8), 20_000)
    confidences = model.scorer().spans(Strings(data, np.arange(0, 20_001, 50))).confidences
    assert ((confidences >= 0) & (confidences <= 1)).all()


@pytest.mark.parametrize("column", [list, pl.Series, pd.Series, lambda texts: pl.DataFrame({"text": texts})])
def test_a_null_stays_null_and_an_empty_text_is_und(column):
    table = tg.detect_languages(column([SENTENCES["nl"], None, ""]))
    assert table.columns == ["document", "language", "confidence", "row"]
    assert table["language"].to_list() == ["nl", None, "und"]
    assert table["confidence"].is_null().to_list() == [False, True, False]


def test_no_documents_give_an_empty_table():
    assert tg.detect_languages([]).shape == (0, 4)


def test_a_long_document_is_judged_on_all_its_length():
    found = tg.detect_language(f"{SENTENCES['en']} " * 3000 + f"{SENTENCES['fr']} " * 7000)
    assert found.language == "fr"
    assert found.confidence < tg.detect_language(f"{SENTENCES['fr']} " * 7000).confidence


def test_a_file_too_large_for_memory_is_judged_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 2000)
    (tmp_path / "a.txt").write_text(f"{SENTENCES['en']}\n" * 100 + f"{SENTENCES['fr']}\n" * 300, "utf-8")
    (tmp_path / "b.txt").write_text(f"{SENTENCES['nl']}\n" * 100, "utf-8")
    first, second = tg.detect_languages(tmp_path).rows()
    assert first == ("a.txt", "fr", pytest.approx(0.73, abs=0.05), 0)
    assert second == ("b.txt", "nl", pytest.approx(1, abs=0.01), 1)


def test_shares_do_not_depend_on_the_parts_of_a_file(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text(f"{SENTENCES['en']}\n" * 100 + f"{SENTENCES['fr']}\n" * 300, "utf-8")
    whole = tg.detect_languages(tmp_path, shares=True)
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 2000)
    assert whole["language"].to_list() == ["fr", "en"]
    assert tg.detect_languages(tmp_path, shares=True).equals(whole)


def test_candidates_are_ranked_and_start_with_the_answer(model):
    ranked = model.rank("hotel", top=None)
    confidences = [one.confidence for one in ranked]
    assert ranked[0] == model.detect("hotel")
    assert confidences == sorted(confidences, reverse=True)
    assert 0.9 < sum(confidences) <= 1 + 1e-5
    assert model.rank("hotel", top=3) == ranked[:3]
    assert len(model.rank(SENTENCES["en"], top=3)) == 3


def test_candidates_can_be_narrowed_by_code_or_name(model):
    assert {one.language for one in model.rank("hotel", ["PL", "czech"])} == {"pl", "cs"}
    assert model.detect(SENTENCES["nl"], "af, fr").language == "af"
    assert model.detect(SENTENCES["ru"], ["en", "de"]).language == "und"


@pytest.mark.parametrize(("languages", "message"), [(["en", "xx"], "no label 'xx'"), ([], "empty")])
def test_an_unknown_code_is_named(languages, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.detect_language("tea", languages=languages)


def test_spans_cover_mixed_text_and_cut_between_sentences(model):
    codes = ["de", "ru", "fr", "zh", "en"]
    parts = [f"«{SENTENCES[code]}» " for code in codes]
    text = "".join(parts)
    assert [(text[span.start : span.end], span.language) for span in model.spans(text)] == list(
        zip(parts, codes, strict=True)
    )


def test_a_name_makes_no_span(model):
    assert len(model.spans("Yesterday we met Wojciechowski at the station and went home.")) == 1


def test_an_identifier_can_be_sent_to_another_process(model):
    assert pickle.loads(pickle.dumps(model)).detect("hotel") == model.detect("hotel")
