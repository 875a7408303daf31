"""The kernels against plain Python, on arbitrary Unicode."""

import random
import re
import unicodedata

import numpy as np
import plain
import pytest
import regex

import tallygram as tg
from tallygram.core.interning import ABSENT, Interner
from tallygram.core.old_formats import FIRST_RULES
from tallygram.core.strings import Strings
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary

UNSPACED = r"[[\p{L}\p{Nl}]&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰﾞﾟ〆]]"
TRAILING = r"[\p{M}\p{Emoji_Modifier}\p{Default_Ignorable_Code_Point}\u0640\u055b\u055c\u055e--\u200b]"
BASE = rf"[[\p{{L}}\p{{Nl}}\p{{Nd}}]--{UNSPACED}--{TRAILING}--\u02bc]"
JOINER = rf"['‘’´ʼ׳\-‐‑״](?={BASE})|(?<=[\u05c0-\u05ff])\x22(?=[א-ת])|(?<=\p{{Nd}}{TRAILING}*)[.,٫٬．](?=\p{{Nd}})"
WORD = regex.compile(rf"{BASE}(?:{BASE}|{TRAILING}|{JOINER})*", regex.V1)

OPTIONS = [
    {},
    {"punctuation": True, "keep_case": True},
    {"pretokenized": True},
    {"letters_only": True, "stopwords": "en", "min_word_count": 2},
    {"language": "fr", "split_clitics": True, "numbers": False, "gaps": False, "stem": True},
    {"pattern": r"\S+", "sentence_pattern": "[^.]+"},
    {"pattern": r"^.|[a-c]+"},
    {"unit": "char"},
    {"unit": "char", "pad": 2, "within_words": True, "punctuation": True},
]


def everything(tokens):
    arrays = (tokens.ids, tokens.breaks, tokens.documents, tokens.stream.spans, tokens.lines, tokens.characters)
    return list(tokens.vocabulary), [array.tolist() for array in arrays]


@pytest.mark.parametrize("seed", range(10))
def test_words_are_what_a_regular_expression_finds(seed):
    texts = [regex.sub(UNSPACED, "", text, flags=regex.V1) for text in plain.random_texts(seed)]
    expected = [(str(number), *match.span()) for number, text in enumerate(texts, 1) for match in WORD.finditer(text)]
    assert (
        tg.tokenize(texts, TokenSettings(**FIRST_RULES)).locate().select("document", "start", "end").rows() == expected
    )


@pytest.mark.parametrize("seed", range(5))
def test_pretokenized_text_is_only_split(seed):
    texts = plain.random_texts(seed)
    lines = [re.findall("[^ \t\r\0]+", line) for text in texts for line in text.split("\n")]
    assert tg.tokenize(texts, pretokenized=True).to_lists("sentence") == [line for line in lines if line]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("line_breaks", ["wrap", "end"])
def test_chunks_and_threads_change_nothing(options, line_breaks, request):
    corpora = [tg.read(["", *plain.random_texts(seed), ""], line_breaks=line_breaks) for seed in range(4)]
    with tg.threads(1):
        whole = [everything(tg.tokenize(corpus, **options)) for corpus in corpora]
    request.getfixturevalue("tiny_chunks")
    with tg.threads(3):
        assert [everything(tg.tokenize(corpus, **options)) for corpus in corpora] == whole


@pytest.mark.parametrize("options", OPTIONS)
def test_every_type_occurs_and_every_document_starts_a_sentence(options):
    tokens = tg.tokenize(plain.random_texts(7), **options)
    assert tokens.frequencies.all()
    assert list(tokens.vocabulary) == sorted(set(tokens.vocabulary))
    assert set(tokens.documents) <= set(tokens.sentences)


@pytest.mark.parametrize("seed", range(3))
def test_characters_spell_the_words(seed):
    texts = plain.random_texts(seed)
    words, characters = tg.tokenize(texts), tg.tokenize(texts, unit="char", within_words=True)
    assert [["".join(run) for run in document] for document in plain.runs(characters)] == words.to_lists()


def test_lines_and_characters_are_counted():
    texts = plain.random_texts(3)
    tokens = tg.tokenize(texts)
    assert tokens.characters.tolist() == [len(text.replace("\n", "")) for text in texts]
    assert tokens.lines.tolist() == [len(re.findall(".*\n|.+", text)) for text in texts]


def test_strings_that_share_long_prefixes_stay_apart_and_sort():
    rng = random.Random(1)
    words = [
        "x" * rng.choice([0, 7, 15, 16, 70]) + "".join(rng.choices("abé𝒳", k=rng.randrange(9))) for _ in range(9000)
    ]
    vocabulary, ids = Vocabulary.build(Strings.from_texts(words))
    assert list(vocabulary) == sorted(set(words))
    assert [vocabulary[index] for index in ids] == words
    assert vocabulary.ids_of(Strings.from_texts([words[0], "absent"])).tolist() == [ids[0], ABSENT]


def test_words_with_the_same_hash_are_not_merged():
    # The third word of the second string is chosen to cancel the difference in its second.
    def state(word):
        mixed = word * 0xD6E8FEB86659FD93 * 0x9E3779B97F4A7C15 % 2**64
        return mixed ^ mixed >> 32

    pair = [np.array([1, second, state(second)], np.uint64).tobytes() for second in (2, 3)]
    assert Interner().add(Strings.from_bytes(pair * 2)).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("options", [{}, {"keep_case": True}, {"language": "tr"}])
def test_folding_by_table_equals_folding_each_word(options):
    rng = random.Random(2)
    # Every pair of characters that Unicode composes, and words of the awkward ones.
    pairs = (unicodedata.decomposition(chr(code)).split() for code in range(0x12000))
    words = ["".join(chr(int(part, 16)) for part in pair) for pair in pairs if pair and "<" not in pair[0]]
    letters = [*set("".join(plain.PIECES)) - {"\0"}, *map(chr, range(0x900, 0xE00, 3))]
    words += ["".join(rng.choices(letters, k=rng.randrange(1, 4))) for _ in range(20_000)]
    settings = TokenSettings(**options)
    assert forms.folded(Strings.from_texts(words), settings).to_list() == [forms.fold(word, settings) for word in words]
