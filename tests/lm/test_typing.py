import pickle
import random
import unicodedata

import numpy as np
import pytest

import tallygram as tg
from tallygram import LanguageModel, Predictor
from tallygram.lm.prediction.slips import Keys, LetterTree

TEXTS = [
    "I don't know the way. We don't mind. The donkey is well-known here. The dog is done.",
    "We receive the happiest news at the café. Happiness is here. Mail me@example.org or see https://example.org.",
    "Это ребенок. Вот ёлка. We pay. We lay. We say. We say. My iPhone rang.",
]


@pytest.fixture(scope="module")
def model():
    return LanguageModel.train(TEXTS, 3)


def words(suggestions):
    return [word for word, _ in suggestions]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(("I dont", "don't"), ("is wellkn", "well-known"), ("the cafe", "café"), ("это ребён", "ребенок")),
        *(("вот елк", "ёлка"), ("we recie", "receive"), ("we rwce", "receive"), ("we rcei", "receive")),
        *(("we reece", "receive"), ("Teh", "The"), ("I DONT", "DON'T"), ("the xonke", "donkey")),
    ],
)
def test_slips_are_mended_but_not_by_a_plain_predictor(model, text, expected):
    assert words(model.predict(text, 1)) == [expected]
    assert words(Predictor(model, plain=True).predict(text)) == text.split()[-1:]


def test_what_was_typed_is_never_lost(model):
    for typed in ("dont", "Doe", "tha", "zzzzz", "we" * 30):
        for top in (2, 3, 50):
            found = model.predict(f"see {typed}", top)
            assert typed in words(found)
            assert sorted(found, key=lambda row: -row.probability) == found


def test_a_layout_favours_neighbouring_keys(model):
    assert words(model.predict("we oay", 2))[0] == "say"
    assert set(words(Predictor(model, layout="qwerty").predict("we oay", 3))) == {"pay", "lay", "oay"}
    assert words(Predictor(model, layout=["ol"]).predict("we oay", 1)) == ["lay"]
    with pytest.raises(tg.TallygramError, match="qwerty"):
        Predictor(model, layout="dvorjak")


def test_the_words_within_one_slip_are_those_of_trying_every_slip():
    rng = random.Random(1)
    model = LanguageModel.train([" ".join("".join(rng.choices("abcd", k=rng.randint(1, 7))) for _ in range(900))])
    known, tree = model.words.texts, LetterTree.of(model)
    for typed in ("".join(rng.choices("abcde", k=rng.randint(3, 6))) for _ in range(60)):
        cuts = [(typed[:at], typed[at:]) for at in range(len(typed) + 1)]
        meant = {a + letter + b[skip:] for a, b in cuts for letter in ["", *"abcd"] for skip in (0, 1)}
        meant |= {a + b[1::-1] + b[2:] for a, b in cuts}
        for whole in (False, True):
            weights = tree.ranges(typed, Keys(None), whole=whole).weights_of(np.arange(len(known)))
            assert list(weights > 0) == [word in meant if whole else word.startswith(tuple(meant)) for word in known]
            assert list(weights == 1) == [word == typed if whole else word.startswith(typed) for word in known]


def test_a_sentence_starts_with_a_capital(model):
    assert all(word[0].isupper() or word == "iPhone" for word in words(model.predict("It rained. ", 99)))
    assert "iPhone" in words(model.predict("", 99))
    assert words(LanguageModel.train(["iyi geceler"], language="tr").predict("", 1)) == ["İyi"]


@pytest.mark.parametrize(
    ("text", "typed", "expected", "replaced"),
    [
        ("我们喜欢学习中文。他们喜欢唱歌。", "他们喜欢学", "学习", "学"),
        ("我们喜欢学习中文。", "我们喜欢", "学习", ""),
        ("明日は図書館へ行きます。", "明日は図書", "図書館", "図書"),
        ("ฉันรักประเทศไทย", "ฉันรักประเ", "ประเทศไทย", "ประเ"),
    ],
)
def test_words_are_completed_in_scripts_without_spaces(text, typed, expected, replaced):
    (found,) = LanguageModel.train([text]).predict(typed, 1)
    assert (found.word, found.replaces) in {(expected, replaced), ("ประเทศ", "ประเ")}


def test_links_and_wildcards_of_a_block_list_are_not_suggested(model):
    found = words(Predictor(model, block=["HAPPI*"]).predict("Happily we go and we see ", 999))
    assert "news" in found
    assert not [word for word in found if "happi" in word.lower() or "example" in word]
    assert "example" not in " ".join(model.generate("Mail", sentences=30, seed=1))


def test_private_strings_are_neither_learned_nor_saved(model, tmp_path):
    secrets = ["hunter2", "ann@mail.example", "www.bank.example/x", "4929-1234", "t.co/anne", "C:\\secret\\plans"]
    predictor = Predictor(model)
    predictor.learn(f"Zorbafest needs {', '.join(secrets)} today. 密码是abc123吗")
    predictor.save(tmp_path / "mine")
    found = words(predictor.predict("it is hunter2 as we said it needs ", 999))
    assert {"Zorbafest", "zorbafest"} & set(found)
    assert "密码" in found
    for piece in ("hunter", "ann", "bank", "4929", "secret", "abc"):
        assert not [word for word in found if piece in word]
        assert piece.encode() not in (tmp_path / "mine").read_bytes()


def test_a_slip_learned_once_stays_behind_the_known_word(model):
    predictor = Predictor(model)
    predictor.learn("They recieve it")
    for typed in ("they ", "they rec", "they recieve"):
        assert words(predictor.predict(typed, 2)) == ["receive", "recieve"]
    predictor.learn("They recieve more")
    assert words(predictor.predict("they rec", 1)) == ["recieve"]


def test_forgetting_leaves_no_trace(model, tmp_path):
    predictor = Predictor(model)
    predictor.learn(["See you at Zorbafest with Quill", "ZORBAFEST is in New Yarmouth"])
    predictor.forget(["zorbafest", "new yarmouth"])
    predictor.save(tmp_path / "mine")
    assert not any(word in (tmp_path / "mine").read_bytes().lower() for word in (b"zorba", b"yarm"))
    assert words(predictor.predict("with ", 1)) == ["Quill"]
    predictor.forget()
    assert predictor.predict("with ") == model.predict("with ")


def test_a_predictor_and_its_suggestions_pickle(model):
    predictor = Predictor(model, block=["dog"], layout="qwerty")
    predictor.learn("the dodo and the dodo")
    copy, found = pickle.loads(pickle.dumps((predictor, predictor.predict("the do"))))
    assert (copy.predict("the do"), found[0].replaces) == (found, "do")
    assert repr(copy).startswith("<Predictor: 1 blocked, 21 characters learned, of <LanguageModel: order 3")


@pytest.mark.parametrize(
    ("training", "options", "place", "expected"),
    [
        ("hotel", {}, "a ho|tel here", "a hotel |here"),
        ("hotel", {}, "a hpt|el here", "a hotel |here"),
        ("hotel", {}, "a ho|tel's bar", "a hotel|'s bar"),
        ("hotel", {}, "a ho|tel-keeper", "a hotel|-keeper"),
        ("house house hotel", {}, "a ho|tel here", "a house |here"),
        ("beautiful", {}, "a beauti|garden", "a beautiful |garden"),
        ("another another away way", {}, "go a|way", "go another |way"),
        ("the", {}, "so th|he said", "so the |he said"),
        ("hotel", {}, "a ho|2024", "a hotel |2024"),
        ("iPhone", {}, "我的iph|很好用，真的", "我的iPhone|很好用，真的"),
        ("hotel", {}, "(a ho|)", "(a hotel|)"),
        ("hotel", {}, "a hotl|", "a hotel |"),
        ("hotel", {}, "a (|", "a (hotel |"),
        ("hotel", {}, "(a)|", "(a) hotel |"),
        ("hotel", {}, "a,|", "a, hotel |"),
        ("hotel", {}, "a...|", "a... Hotel |"),
        ("hotel", {}, 'a "|', 'a "hotel |'),
        ("hotel", {}, '"a"|', '"a" hotel |'),
        ("hotel", {}, "„a“|", "„a“ hotel |"),
        ("hotel", {}, "a »|", "a »hotel |"),
        ("hotel", {}, "„a ho|“", "„a hotel|“"),
        ("hotel", {}, 'a ho|"b"', 'a hotel |"b"'),
        ("hotel", {}, "'a hotel'|", "'a hotel' |"),
        ("hotel", {}, "a ho|।", "a hotel|।"),
        ("hotel", {}, "a |room", "a hotel |room"),
        ("Ann's", {"split_clitics": True}, "Ann |", "Ann's |"),
        ("de l'eau", {"language": "fr"}, "de |", "de l'|"),
        ("de l'eau", {"language": "fr"}, "de l’|", "de l’eau |"),
        ("de l'eau", {}, "de l’|", "de l’eau |"),
        ("de l'eau", {}, "de l|'eau", "de l'|eau"),
        ("in C++", {}, "in c+|", "in C++ |"),
        ("in C++", {}, "in C|++ too", "in C++ |too"),
        ("in C#", {}, "in C#|", "in C# |"),
        ("喜欢学习", {}, "喜欢学|", "喜欢学习|"),
    ],
)
def test_an_accepted_suggestion_gets_the_right_spaces(training, options, place, expected):
    predictor, (text, following) = Predictor(LanguageModel.train([training], **options)), place.split("|")
    before, insertion, after = predictor.accept(predictor.predict(text, 1)[0], text, following)
    assert f"{text.removesuffix(before)}{insertion}|{following.removeprefix(after)}" == expected


def test_a_mark_at_the_end_is_taken_as_meant(model):
    assert words(model.predict("it is well-", 1)) == ["well-known"]


def test_a_blocked_phrase_is_not_finished_but_its_words_are_free(model):
    predictor = Predictor(model, block=["the DO*", "we don't mind"])
    for text in ("The ", "see the do", "see the dpg", "see the dozy", "We don’t ", "we don't mind"):
        found = words(predictor.predict(text, 99))
        assert not {"dog", "donkey", "dozy"} & set(found) if "the" in text.lower() else "mind" not in found
    assert len(predictor.predict("The ")) == 3
    assert words(predictor.predict("a donk", 1) + predictor.predict("I don't mi", 1)) == ["donkey", "mind"]


def test_without_spaces_the_likeliest_next_letter_leads_even_after_punctuation():
    model = LanguageModel.train(
        [f"好，{word}。" for word in ["我们"] * 3 + ["学习", "学校", "学生"] * 2], smoothing="mle"
    )
    assert words(Predictor(model, plain=True).predict("好，", 1)) == ["我们"]
    assert [(word[0], round(probability, 2)) for word, probability in model.predict("好，", 2)] == [
        ("学", 0.67),
        ("我", 0.33),
    ]


def test_a_learned_name_is_taken_for_a_slip_only_of_another_name():
    predictor = Predictor(LanguageModel.train(["We have been to London.", "We saw the fair."]))
    predictor.learn("We met Bren in Londno at teh fair")
    found = [words(predictor.predict(text, 2)) for text in ("we met ", "Bren in Lon", "at te")]
    assert (found[0][0], found[1:]) == ("Bren", [["London", "Londno"], ["the", "teh"]])


def test_a_name_that_only_follows_a_title_keeps_its_capital():
    model = LanguageModel.train(["I met Mr. Kirwin. However, he left."])
    assert [model.predict(text, 1)[0].word for text in ("I met Mr. ", "he howe")] == ["Kirwin", "however"]


def test_a_model_of_curly_quotes_reads_typed_straight_ones():
    model = LanguageModel.train(["He said, “Yes,” and left.", "The dog and the cat saw the bird."] * 3)
    assert [model.predict(text, 1)[0].word.lower() for text in ('He said, "', 'He said, "Yes," ')] == ["yes", "and"]


def test_letters_tell_what_follows_a_word_that_was_never_seen(monkeypatch):
    monkeypatch.setattr("tallygram.lm.prediction.word_classes.LEAST_TRIGRAMS", 1)
    texts = ["学生喜欢唱歌。", "医生喜欢唱歌。", "先生喜欢跳舞。", "老师讨厌下雨。", "朋友讨厌下雨。", "我们讨厌下雪。"]

    def lead(share):
        monkeypatch.setattr("tallygram.lm.prediction.unspaced._LETTER_SHARE", share)
        chances = dict(LanguageModel.train(texts).predict("女生", 30))
        assert sum(chances.values()) < 1.5
        return chances["喜欢"] / chances["讨厌"]

    assert lead(0.35) > 1.5 * lead(0)


@pytest.mark.parametrize("given", [None, b"text", ["a", "list"]])
def test_only_one_string_has_a_log_probability(model, given):
    with pytest.raises(tg.InputError, match="one string"):
        model.log_probability(given)


def test_accepting_removes_nothing_outside_the_word_being_typed():
    spaced = "beautiful garden the a we don't café Ёлка किताब पानी 2024 l'eau".split()
    unspaced = "喜欢 学习 花园 ガイド ｶﾞｲﾄﾞ สวัสดี".split()
    chance = random.Random(0)

    def phrase():
        pieces = [*(word + " " for word in spaced), *unspaced, ", ", "。", "\n"]
        return "".join(chance.choices(pieces, k=chance.randrange(4)))

    predictor = Predictor(LanguageModel.train([phrase() for _ in range(500)]))
    for _ in range(300):
        earlier, word, following = phrase(), chance.choice(spaced + unspaced), phrase()
        typed = word[: chance.randrange(len(word))]
        for suggestion in predictor.predict(earlier + typed):
            before, insertion, after = predictor.accept(suggestion, earlier + typed, following)
            assert (earlier + typed).endswith(before)
            # Without spaces, a word may have begun earlier; the suggestion then spells that part again.
            assert typed.endswith(before) or insertion.startswith(unicodedata.normalize("NFKC", before))
            assert following.startswith(after)
            assert after.strip().lower() in insertion.lower()


JOINED = ["Quill's", "QUILL’S", "#quill", "@Quill", "l'Quill", "d’Quill", "anti-Quill", "Quill-Smith's", "@quill_99"]


@pytest.mark.parametrize("options", [{}, {"keep_case": True}, {"language": "fr"}, {"split_clitics": True}], ids=str)
def test_a_name_is_blocked_and_forgotten_wherever_it_is_joined(tmp_path, options):
    text = " ".join(f"We met {form} today." for form in [*JOINED, "tranquillity"])
    knowing = LanguageModel.train([text], **options)
    forgetting = Predictor(LanguageModel.train(TEXTS, **options))
    forgetting.learn(text)
    forgetting.forget("Quill")
    for predictor in (Predictor(knowing, block=["Quill"]), forgetting):
        assert [word for word, _ in predictor.predict("We met ", 99) if "quill" in word.lower()] == ["tranquillity"]
    recent = Predictor(LanguageModel.train(TEXTS, **options), block=["quill"]).predict(text + " We met Quill'", 99)
    assert not [word for word in words(recent) if "quill" in word.lower()]
    forgetting.save(tmp_path / "mine")
    assert (tmp_path / "mine").read_bytes().lower().count(b"quill") == 1
    for name in ("words.tsv", "words.combined"):
        knowing.export(tmp_path / name, block=["Quill"], language="en")
        assert "quill" not in (tmp_path / name).read_text("utf-8").lower().replace("tranquillity", "")


@pytest.mark.parametrize(
    ("entry", "blocked", "free"),
    [
        ("don", "Don's", "don't"),
        ("s", "s-bend", "it's"),
        ("o", "o's", "o'clock"),
        ("damn*", "#damned", "undamned"),
        ("o'neil", "O'Neil's", "neil"),
        ("ann-marie", "#ann-marie's", "ann"),
        ("shut up", "shut-up", "shut-in"),
        ("राम", "#राम", "आराम"),
    ],
)
def test_only_a_whole_part_of_a_word_blocks_it(entry, blocked, free):
    model = LanguageModel.train([f"see {blocked}", f"see {free}"])
    assert set(words(Predictor(model, block=[entry]).predict("see ", 9))) == {"see", free}


def test_a_phrase_is_blocked_and_forgotten_with_an_ending(model):
    text = "We saw New Yarmouth's quay and #New Yarmouth."
    blocking = Predictor(LanguageModel.train([text]), block=["new yarmouth"])
    model_only, forgetting = model.predict("y", 9), Predictor(model)
    forgetting.learn(text)
    forgetting.forget("new yarmouth")
    assert words(forgetting.predict("y", 9)) == words(model_only)
    assert not [word for typed in ("New ", "#New ") for word in words(blocking.predict(typed, 99)) if "Yar" in word]
