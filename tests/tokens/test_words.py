import json
from itertools import accumulate

import plain
import pytest

import tallygram as tg


def words(text, **options):
    return " ".join(tg.tokenize([text], **options).to_lists()[0])


def sentences(text, **options):
    return [" ".join(sentence) for sentence in tg.tokenize([text], **options).to_lists("sentence")]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("मुझे किताबें पसंद हैं", {}, "मुझे किताबें पसंद हैं"),
        ("我们喜欢学习中文，你呢？", {}, "我们 喜欢 学习 中文 你 呢"),
        ("iPhone手机e-mail", {}, "iphone 手机 e-mail"),
        ("我们喜欢 A,b\u00a0c", {"pretokenized": True}, "我们喜欢 A,b\u00a0c"),
        ("ภาษาไทยง่าย", {}, "ภาษา ไทย ง่าย"),
        ("İZMİR ILIK izmir ılık", {"language": "tr"}, "izmir ılık izmir ılık"),
        ("İZMİR ΟΔΟΣ", {}, "izmir οδος"),
        ("we’ll go, we'll stay", {}, "we'll go we'll stay"),
        ("caf\u00e9 cafe\u0301 ﬁne co\u00adop", {}, "café café fine coop"),
        ("می\u200cروم می\u200c", {}, "می\u200cروم می"),
        ("l’eau et l'eau aujourd'hui eau", {"language": "fr"}, "l' eau et l' eau aujourd'hui eau"),
        ("I saw a responsibilities", {}, "i saw a responsibilities"),
        ("3.14, 1,000 well-known x--y 'tis _it_ col·legi", {}, "3.14 1,000 well-known x y tis it col·legi"),
        ("Birds didn’t sing", {"stopwords": "en"}, "birds sing"),
        ("Birds didn't sing", {"stopwords": "en", "split_clitics": True}, "birds sing"),
        ("The fire system bill", {"stopwords": "en", "keep_case": True}, "fire system bill"),
        ("café we'll tea", {"stopwords": ["CAFE\u0301", "we’ll"]}, "tea"),
        ("L'eau et l’air", {"stopwords": "fr"}, "eau air"),
        ("The priest's o'clock shouldn't've", {"split_clitics": True}, "the priest 's o'clock should n't 've"),
        ("don't r2d2 3", {"letters_only": True}, "don t r d"),
        ("3.14 r2d2 ३ tea", {"numbers": False}, "r2d2 tea"),
        ("\x1b[1;31mred\x1b[0m tea", {}, "red tea"),
        ('צה"ל Ինչպե՞ս don´t', {}, "צה\"ל ինչպես don't"),
        ("running runs", {"stem": True}, "run run"),
        ("a b a c", {"min_word_count": 2}, "a a"),
        ("Wait... 👩‍👩‍👧🇫🇷🇩🇪!?", {"punctuation": True}, "wait ... 👩‍👩‍👧 🇫🇷 🇩🇪 ! ?"),
        ("#Tea and @milk", {"pattern": r"[#@]\w+"}, "#tea @milk"),
    ],
)
def test_words(text, options, expected):
    assert words(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PART ONE\n\nThe road was\nlong. Dr. Vale came.", ["part one", "the road was long", "dr vale came"]),
        ("cats sleep\ndogs bark", ["cats sleep", "dogs bark"]),
        ('"Stop!" said J. Vale. "Now." So did I. Good', ["stop said j vale", "now", "so did i", "good"]),
        ("See fig. 2, e.g. London. No. It ends", ["see fig 2 e.g. london", "no", "it ends"]),
        (
            "I love this phone\nbattery is great\nwould buy again!",
            ["i love this phone", "battery is great", "would buy again"],
        ),
        ("Hello.[1] Great!😀 Das ist z. B. gut. Τι; Καλά", ["hello 1", "great", "das ist z b gut", "τι", "καλά"]),
        ("好。不好！", ["好", "不好"]),
        ("ठीक है। नहीं", ["ठीक है", "नहीं"]),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


def test_closing_marks_stay_with_their_sentence():
    assert sentences('"Go." "No."', punctuation=True) == ['" go . "', '" no . "']


def test_a_sentence_pattern_overrules_the_rules():
    assert sentences("A b. C d; e f; rest", sentence_pattern="[^;]+;") == ["a b c d", "e f"]


def test_wrapped_chinese_keeps_its_words():
    tokens = tg.tokenize(tg.read(["我们喜\n欢学习\n中文\n\n你"], line_breaks="wrap"))
    assert tokens.to_lists("sentence") == [["我们", "喜欢", "学习", "中文"], ["你"]]
    assert tokens.locate([1])["original"].item() == "喜\n欢"


def test_line_breaks_can_be_overruled():
    assert sentences(text := "The road was\nlong.") == ["the road was long"]
    assert len(tg.tokenize(tg.read([text], line_breaks="end")).sentences) == 3


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Dogs bark. Cats sleep.", {}, {"dogs bark", "cats sleep"}),
        ("bread and butter", {"stopwords": "en"}, set()),
        ("bread, and butter. Jam", {"stopwords": "en", "gaps": False}, {"bread butter"}),
        ("ab  c, d", {"unit": "char"}, {"ab", "b ", " c"}),
        ("ab c", {"unit": "char", "spaces": False}, {"ab", "bc"}),
        ("ab c", {"unit": "char", "within_words": True, "pad": 1}, {"_a", "ab", "b_", "_c", "c_"}),
        ("E\u0301, x", {"unit": "char", "punctuation": True, "pad": 1}, {"_é", "é,", ", ", " x", "x_"}),
    ],
)
def test_neighbours(text, options, expected):
    assert set(plain.counts(tg.ngrams([text], 2, **options))) == expected


def test_tokens_are_traced_to_the_text():
    table = tg.tokenize(["", "Ça: l’Eau 我们喜欢"], language="fr").locate()
    assert table.select("start", "end", "original").rows() == [
        (0, 2, "Ça"), (4, 6, "l’"), (6, 9, "Eau"), (10, 12, "我们"), (12, 14, "喜欢"),
    ]  # fmt: skip


def test_tokens_are_made_again_when_an_option_differs():
    tokens = tg.tokenize(["The Cat"], keep_case=True)
    assert tg.tokenize(tokens) is tokens
    assert tg.tokenize(tokens, stopwords="en").to_lists() == [["Cat"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "(a"}, "unclosed group"),
        ({"unit": "byte"}, "word, char"),
        ({"pad": 2}, "unit='char'"),
        ({"stopwords": "xx"}, "no stop list"),
        ({"stem": True, "language": "zh"}, "no stemmer"),
        ({"colour": 1}, "no token option"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.tokenize(["tea"], **options)


def test_a_giant_token_is_refused():
    with pytest.raises(tg.TallygramError, match="token of more than"):
        tg.tokenize(["a" * 20_000_000])


def test_sentence_bounds_reach_the_target_on_web_text(data):
    paragraphs = [json.loads(line) for line in (data / "sentences/ewt-dev.jsonl").read_text().splitlines()]
    gold = {
        (str(number), start)
        for number, paragraph in enumerate(paragraphs, 1)
        for start in accumulate(len(sentence) + 1 for sentence in paragraph[:-1])
    }
    tokens = tg.tokenize([" ".join(paragraph) for paragraph in paragraphs], punctuation=True)
    found = {row for row in tokens.locate(tokens.sentences[:-1]).select("document", "start").rows() if row[1]}
    f1 = 2 * len(gold & found) / (len(gold) + len(found))
    assert f1 >= 0.87


def test_each_file_is_judged_by_the_shape_of_its_lines(data):
    one_a_line = [*(data / "studies/swiftkey").glob("*.xz"), *(data / "studies/udhr").glob("[efgips]*")]
    assert not tg.read(one_a_line).documents.wrapped.any()
    wrapped = [data / "studies" / name for name in ("austen/austen.txt.xz", "gambler", "little-women/17337-8.txt")]
    assert tg.read(wrapped).documents.wrapped.all()
