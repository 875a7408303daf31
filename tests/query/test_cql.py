"""What each part of CQL means, and how a bad query is refused."""

import random
from contextlib import suppress
from datetime import date

import pytest

import tallygram as tg
from tallygram.query.search import find


def written(source, query, **options):
    return tg.kwic(source, query, syntax="cql", **options)["match"].to_list()


@pytest.mark.parametrize("syntax", ["cql", "wildcard"])
def test_any_query_is_answered_or_refused_in_a_sentence(letters, syntax):
    rng, answered = random.Random(0), 0
    pieces = [
        *"[]()|&!?*+{},=:\"'%<>/.;\\_@ \0é茶", "[]", '"tea"', '[pos="ADJ"]', "word", "lemma", "a:", "a.", "::",
        "within", " s", "<s>", "</s>", "%c", "%d", "{1,2}", "{0}", "9" * 30, "match.text_year", "...", "_NOUN",
        "{tea}", "<text",
    ]  # fmt: skip
    sound = [
        'a:[pos="ADJ"%c & !(word="x")] []{0,2} ("tea"|"a"+) :: a.lemma != match.word & match.text_year>1880 within s',
        '<s> a:[] [lemma=a.lemma | _.text_writer="A.*"]? </s> within <text year="18.*"/>',
        "(strong|weak|) ... {tea}_NOUN 茶* | *_ADJ ferr(y|ies)",
    ]
    for _ in range(700):
        query = rng.choice(["", *sound])
        for _ in range(rng.randrange(1, 3 if query else 7)):
            at = rng.randrange(len(query) + 1)
            query = query[:at] + rng.choice(["", *pieces]) + query[at + rng.randrange(3) :]
        with suppress(tg.OptionError, tg.LimitError):
            found = find(letters, query, syntax)
            assert (found.lows < found.highs).all(), query
            answered += 1
    assert answered > 10


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"strong" "tea"', ["strong tea"] * 2),
        ("'STRONG'%c [hw='tea'];", ["strong tea", "Strong tea", "strong tea"]),
        ("“weak” []", ["weak tea"]),
        ('"téa"%d "," | "."%l "We"', [". We", "tea,"]),
        ('"do" "n\'t"', ["don't"]),
        ("<text> []", ["The", "I", "They"]),
        ('[] "!" </text>', ["penny!"]),
        ('"!" []', []),
        ('[lemma="cross" & word!=lemma]', ["crossed", "crosses"]),
        ('a:[pos="NOUN"] "after" [lemma=a.lemma]', ["Day after day", "cup after cup"]),
        ('a:[] "after" b:[] :: a.word = b.word', ["cup after cup"]),
        ('a:[] "after" b:[] :: a.word = b.word %c', ["Day after day", "cup after cup"]),
        ('1:[pos="NOUN"] []+ 2:[] :: 1.word = 2.word within s', ["cup after cup"]),
        ('[pos="ADJ"] [] :: matchend.lemma = "bread"', ["fresh bread"]),
        ('a:[pos="DET"]? "wide" :: a.word = "a"', []),
        ('a:[pos="VERB"]? "wide" :: a.word != "a"', []),
        ('a:[pos="VERB"]? "wide" :: a.text_year > 1800', []),
        ('a:[pos="VERB"]? "wide" :: !(a.word = "a")', ["wide"]),
        ('([pos="ADJ"] "tea" ",")?', ["strong tea,"]),
        ('[lemma="give"] :: match.text_writer = "Ada"', ["gave", "given"]),
        ('[lemma="give"] :: int(match.text_year) >= 1884 & match.text_writer != "ben"%c', ["given"]),
        ('[lemma="give" & _.text_year = "18.*"]', ["gave", "gives"]),
        ('[lemma="give"] within <doc year<1900 writer="Ada"/>', ["gave"]),
    ],
)
def test_the_language(letters, query, expected):
    assert written(letters, query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('<s> "Ann" []* "Éire" "." </s>', []),
        ('<s> []* "money" []* </s>', ["Tea costs money < café."]),
        ('<s> "Ann" []* "We"', ["Ann sleeps. We"]),
        ('<s> []* </s> <s> "Tea" []* </s>', ["We saw Éire. Tea costs money < café."]),
        ('<s> a:[] []* b:[] "." </s> :: a.word = "We" & b.word != "x"', ["We saw Éire."]),
    ],
)
def test_a_pair_of_tags_holds_one_sentence(query, expected):
    assert written(["Ann sleeps. We saw Éire. Tea costs money < café."], query) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("[[:lower:]]+", "café"),
        ("[[:upper:]][[:alpha:]]*", "Éire"),
        ("[[:^alpha:]]", "< [ & „ € ٣"),
        ("[^[:alnum:][:punct:]]", "€"),
        ("[[:digit:]]", "٣"),
        (r"\<|\„", "< „"),
        (r"[\<[]", "< ["),
        ("[]&&<]", "< &"),
    ],
)
def test_values_are_read_as_pcre_reads_them(pattern, expected):
    assert written(["Éire café < [ & „ € ٣"], f'"{pattern}"') == expected.split()


def test_posix_classes_hold_all_letters_in_a_plain_regular_expression_too():
    assert tg.kwic(["café 12"], "[[:alpha:]]+", syntax="regex")["match"].to_list() == ["café"]


@pytest.mark.parametrize(
    ("operator", "value", "rows"),
    [
        ("<=", "2020-03", [0, 1, 2]),
        (">", "2020-03", [3]),
        ("=", "2020-03", [1, 2]),
        ("!=", "2020", [0]),
        (">=", "31 March 2020", [2, 3]),
    ],
)
def test_dates_compare_as_in_where(operator, value, rows):
    dates = [date(2019, 12, 31), date(2020, 3, 1), date(2020, 3, 31), date(2020, 4, 1)]
    tokens = tg.tokenize({"text": ["tea"] * 4, "date": dates})
    found = tg.kwic(tokens, f'[] :: match.text_date {operator} "{value}"')["date"].to_list()
    assert found == tokens.where(f"date{operator}{value}").meta["date"].to_list() == [dates[row] for row in rows]


def test_plain_text_shows_its_case_punctuation_and_lemmas_whatever_is_counted():
    text = ["The mice ran, and the mouse runs. Café!"]
    for options in ({}, {"stopwords": "en"}, {"stem": True}, {"unit": "char"}):
        assert written(text, '"The" []', **options) == ["The mice"]
        assert written(text, '[lemma="mouse"] [lemma="run"] "[,.]"', **options) == ["mice ran,", "mouse runs."]
        assert written(text, '<s> "cafe"%cd', **options) == ["Café"]


def test_tagged_and_plain_files_are_searched_together(letters_file, tmp_path):
    (tmp_path / "note.txt").write_text("More weak tea.")
    both = [letters_file, tmp_path / "note.txt"]
    assert written(both, '"weak" "tea" "\\."') == ["weak tea."] * 2
    assert written(both, '[pos="ADJ" & word="weak"]') == tg.kwic(both, "weak_ADJ")["match"].to_list() == ["weak"]


def test_cql_works_wherever_a_query_does(letters_file):
    query = '[pos="ADJ"] [lemma="tea"]'
    assert tg.trends(letters_file, query, by="writer")["count"].to_list() == [2, 2]
    assert tg.dispersion(letters_file, '"!"', syntax="cql").select("count", "range").row(0) == (1, 1)
    assert tg.collocations(letters_file, node=query)["ngram"].sort().to_list() == ["aunt", "cup", "my"]
    # The window of a full stop is its own sentence's.
    stop = tg.collocations(letters_file, node='"!"', syntax="cql", window=1, min_count=1)
    assert stop.select("ngram", "left", "right").rows() == [("penny", 1, 0)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('[pos="ADJ" [word="x"]', r'character 12, \[pos="ADJ" ▶\[word="x"\] : expected \]'),
        ("[pos=ADJ]", "character 6.*quotation marks"),
        ("strong tea", "character 1.*quotation marks"),
        ('[word="tea]', "character 7.*never closed"),
        ('"tea" "("', "character 7.*%l"),
        ('"a)|(b"', "no regular expression"),
        ("[]{3,1}", "lower number first"),
        ('[] :: b.word = "x"', "no earlier token has the label b"),
        ("a:[] [word=a.word]+ within s", "cannot repeat"),
        ("<s>", "no token"),
        ('<s> []* ("a" </s> | "b")', "same brackets"),
        ('"a" :: match.text_writer < "M"', "needs a number"),
        ('"zzz" [colour="red"]', "no layer 'colour'; choose from word, lemma"),
        ('"zzz" :: match.text_age = "1"', "no field 'age'"),
        ("[]{1001}", "1,000 times"),
        ("(([]{100}){100}){100}", "steps"),
        ("(((<s>){999}){999}){999} []", "steps"),
        ("([]?){900}", "steps"),
        ("(" * 900 + "[]" + ")" * 900, "deep"),
        ("a:[] []* b:[] :: a.word = b.word", "within s"),
    ],
)
def test_a_bad_query_is_refused_with_its_place_or_its_limit(letters, query, message):
    with pytest.raises(tg.TallygramError, match=message):
        written(letters, query)


def test_no_match_gets_a_hint(letters, notices):
    for query in ('"TEA"', '[pos="NN"]'):
        assert not written(letters, query)
    assert "%cd" in notices()
    assert "pos is one of ADJ" in notices()
