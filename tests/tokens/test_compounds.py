"""Words as people write them now: links, tags, abbreviations, inclusive forms and widths."""

import random

import pytest
import regex

import tallygram as tg
from tallygram.core.old_formats import FIRST_RULES
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms


def sentences(text, settings=None, **options):
    return " | ".join(map(" ".join, tg.tokenize([text], settings, **options).to_lists("sentence")))


LINKS = """
    https://t.co/Ab3 HTTP://EXAMPLE.ORG www.example.org/a_(b) pic.twitter.com/x1 bit.ly/3x ftp://host/a.zip
    http://localhost:8000/?q=a&r=2#top https://ru.wikipedia.org/wiki/Москва https://ja.wikipedia.org/wiki/東京
    https://example.org/@1.5,2.5 ann.o'neil+tea@mail.example.co.uk mailto:a_b@example.org josé@example.org
""".split()


@pytest.mark.parametrize("link", LINKS)
def test_a_link_is_one_token_and_left_out_like_punctuation(link):
    text = f"Read ({link}), or {link}. Then rest"
    assert sentences(text) == "read or | then rest"
    assert sentences(text, links="count") == f"read {link} or {link} | then rest".lower()
    assert sentences(text, punctuation=True) == f"read ( {link} ) , or {link} . | then rest".lower()
    assert tg.ngrams([f"read {link} now"], 2).is_empty()
    assert forms.is_link(link)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("latehttps://t.co/x see-http://a.org/b cut https://t.c… https:/…", "late see cut"),
        ("看https://t.co/abc我们 [tea](http://a.org/b)", "看 我们 tea"),
        ("Amazon.com and bbc.co.uk, and/or 3/4 a.m./p.m.", "amazon.com and bbc.co.uk and or 3 4 a.m. p.m."),
        ("RT @city_desk: #Transit transit #a#b #covid-19", "rt @city_desk #transit transit #a #b #covid-19"),
        ("#1 in C# @ 5, @ann@example.social #हिंदी #東京タワー", "1 in c# 5 @ann@example.social #हिंदी #東京タワー"),
        ("R&D at AT&T, M&Ms, S&P500; you&me Q&amp;A", "r&d at at&t m&ms s&p500 you me q&a"),
        ("anti-U.S. U.S.-led U.S.A Ph.D z.B. т.е. J.K.Rowling", "anti-u.s. u.s.-led u.s.a ph.d z.b. т.е. j.k. rowling"),
        ("9 a.m.-5 p.m. on tea.github.io", "9 a.m. 5 p.m. on tea.github.io"),
        ("C, C++ (C#), F#/g++ and C++17 or C#7 in C#", "c c++ c# f# g++ and c++ 17 or c# 7 in c#"),
        ("C/C++-based Objective-C++ C#'s 熟悉C++和C#语言", "c c++-based objective-c++ c#'s 熟悉 c++ 和 c# 语言"),
        ("i++ c+d c+++ Q#1 a#b abc# A+", "i c d c q 1 a b abc a"),
        ("L'enfant qu’il n'y d'yeux JUSQU'À l'été", "l' enfant qu' il n' y d' yeux jusqu' à l' été"),
        ("dell'800 un'altra c'è l'home l'U.R.S.S.", "dell' 800 un' altra c' è l' home l' u.r.s.s."),
        ("aujourd'hui quelqu'un chef-d'œuvre", "aujourd'hui quelqu'un chef-d'œuvre"),
        ("o'clock d'you d'ye I'm c'mon all's ma'am O'Hara m'n", "o'clock d'you d'ye i'm c'mon all's ma'am o'hara m'n"),
        ("Am 3. Mai im 19. Jahrhundert. I am 21. She left", "am 3 mai im 19 jahrhundert | i am 21 | she left"),
        ("Hi.I am so.I think", "hi i am so i think"),
        ("Leser:innen Autor*innen Fahrer_innen innen", "leser:innen autor*innen fahrer_innen innen"),
        ("Lehrer:in Leser/-innen außen/innen", "lehrer:in leser/-innen außen innen"),
        ("étudiant·e·s amig@s note:in 12:30", "étudiant·e·s amig@s note in 12 30"),
        ("ＮＨＫのﾆｭｰｽは２０２４年 ｶﾞｲﾄﾞ ３．１４ ＃ｔｅａ", "nhk の ニュース は 2024 年 ガイド 3.14 #tea"),
    ],
)
def test_words(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("jede:r Kund_in km/s", {"language": "de"}, "jede:r kund_in km s"),
        ("l'U.R.S.S. et", {"language": "fr"}, "l' u.r.s.s. et"),
        ("好，ＯＫ！", {"punctuation": True}, "好 ， ok ！"),
        ("U.S. #tea a@b.org", {"letters_only": True}, "u s tea a b org"),
        ("a@b.org #tea", {"links": "split"}, "a b org #tea"),
        ("#tea U.S.", {"hashtags": False}, "tea u.s."),
        ("#tea U.S. R&D", {"abbreviations": False}, "#tea u s r d"),
        ("Leser:innen", {"inclusive_forms": False}, "leser innen"),
        ("ＮＨＫ", {"fold_width": False}, "ｎｈｋ"),
    ],
)
def test_each_rule_is_a_setting(text, options, expected):
    assert sentences(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The U.S. Navy left D.C. last week. It rained", "the u.s. navy left d.c. last week | it rained"),
        ("She left the U.S. He stayed", "she left the u.s. | he stayed"),
        ("At 5 p.m. Monday, or 6 p.m. We agreed", "at 5 p.m. monday or 6 p.m. | we agreed"),
        ("Plays, e.g. The Tempest, by J.R. A. Vale", "plays e.g. the tempest by j.r. a vale"),
        ('"In the U.K." Ann nodded. The U.S.? No', "in the u.k. | ann nodded | the u.s. | no"),
        ("Obst, d.h. Äpfel и т.д. Потом", "obst d.h. äpfel и т.д. | потом"),
    ],
)
def test_an_abbreviation_ends_a_sentence_only_before_a_likely_opening(text, expected):
    assert sentences(text) == expected


def test_the_first_rules_cut_as_the_first_release_did():
    text = "See https://t.co/x #tea. The U.S. He, e.g. Ann, R&D at 5 p.m. Monday Leser:innen ＮＨＫ"
    recorded = "see https t co x tea | the u s he e g ann r d at 5 p m | monday leser innen ｎｈｋ"
    assert sentences(text, TokenSettings(**FIRST_RULES)) == recorded


def test_the_second_release_s_rules_cut_as_it_did():
    stored = TokenSettings().to_json()
    for later in "signed_names", "elision", "ordinal_nouns", "lemmas_in_context":
        del stored[later]
    assert sentences("C++ l'eau C# am 3. Mai", TokenSettings.from_json(stored)) == "c l'eau c am 3 | mai"


PIECES = "tea Milk don't 3.14 U.S. e.g. Ph.D. R&D #tea @ann_b Leser:innen a.b@c.org http://a.org/b?c=d café".split()
PLAIN_TOKEN = regex.compile(
    r"http://\S*[^\s.,:;!?)\"]|[\w.]+@\w+\.org|[#@]\w+|(?:\p{L}{1,2}\.){2,}|\p{L}&\p{L}|\w+:innen|\d+\.\d+|\w+(?:'\w+)*"
)


@pytest.mark.parametrize("seed", range(3))
def test_compounds_are_what_a_regular_expression_finds_wherever_the_text_is_cut(seed, tiny_chunks):
    rng = random.Random(seed)
    separators = [" ", " ", ", ", ". ", "; ", "! ", " (", ") ", ' "', ": ", "\n"]
    text = "".join(rng.choice(PIECES) + rng.choice(separators) for _ in range(2000))
    found = tg.tokenize([text], links="count").locate().select("start", "end").rows()
    assert found == [match.span() for match in PLAIN_TOKEN.finditer(text)]


def test_a_long_run_of_would_be_compounds_is_just_words():
    assert len(tg.tokenize(["ab_" * 100_000])) == 100_000
