import json
import lzma
import random
import re
from contextlib import suppress
from datetime import date
from itertools import count

import polars as pl
import pytest

import tallygram as tg
from tallygram.query.search import find


def spans(tokens, query):
    found = find(tokens, query, "cql", quietly=True)
    return [list(pair) for pair in zip(found.lows.tolist(), found.highs.tolist(), strict=True)]


def written(source, query, **options):
    return tg.kwic(source, query, syntax="cql", **options)["match"].to_list()


@pytest.fixture(params=["scanning", "from an index"])
def opened(request, monkeypatch, tmp_path):
    """A function that tokenises, and perhaps saves the tokens and opens them again."""
    if request.param == "scanning":
        return tg.tokenize
    monkeypatch.setattr("tallygram.query.matching.matcher.SCAN_SHARE", 1)
    monkeypatch.setattr("tallygram.query.matching.matcher._ONE_ID_SPEEDUP", 1)
    names = count()

    def saved(source):
        tg.build_index(source, path := tmp_path / f"{next(names)}.index")
        return tg.tokenize(path)

    return saved


def test_all_queries_give_the_workbenchs_matches(data, opened):
    tokens = opened(data / "annotated/ewt.conllu.xz")
    with lzma.open(data / "annotated/cwb-matches.jsonl.xz") as lines:
        cases = list(map(json.loads, lines))
    assert len(cases) == 23
    for case in cases:
        assert spans(tokens, case["query"]) == case["matches"], case["query"]


REPEATS = {"?": (0, 1), "*": (0, 99), "+": (1, 99), "{2}": (2, 2), "{1,3}": (1, 3), "{,2}": (0, 2), "{2,}": (2, 99)}
CONSTRAINTS = {
    "x.lemma = y.lemma": lambda x, y: x is not None and x == y,
    "x.lemma != y.lemma": lambda x, y: None not in (x, y) and x != y,
    'x.lemma != "a"': lambda x, y: x not in (None, "a"),
    '!(x.lemma = "a") | y.lemma != "b"': lambda x, y: x != "a" or y not in (None, "b"),
}


def is_edge(tokens, at):
    return at == len(tokens) or tokens[at]["opens"]


class RandomQueries:
    """Each is its text, and a plain function from a document and a state to the states that it can reach.

    A state is a position, and the lemmas of the labels x and y.
    """

    def __init__(self, rng):
        self.rng, self.lone_tag = rng, "<s>"

    def condition(self, depth):
        kind = self.rng.randrange(6 if depth else 3)
        if kind < 3:
            layer = self.rng.choice(["word", "lemma", "pos"])
            pattern = self.rng.choice(
                ["NOUN", "VERB", "A.*"] if layer == "pos" else ["a", "b", "B", "a|c", "[bc].?", "e"]
            )
            flag = self.rng.random() < 0.3
            fits = re.compile(pattern, re.IGNORECASE * flag).fullmatch
            return f'{layer}="{pattern}"{"%c" * flag}', lambda token: bool(fits(token[layer]))
        (one, first), (other, second) = self.condition(depth - 1), self.condition(depth - 1)
        return [
            (f"!({one})", lambda token: not first(token)),
            (f"({one} & {other})", lambda token: first(token) and second(token)),
            (f"({one} | {other})", lambda token: first(token) or second(token)),
        ][kind - 3]

    def token(self, label=None):
        text, fits = ("", lambda token: True) if self.rng.random() < 0.2 else self.condition(1)

        def step(tokens, state):
            at, x, y = state
            if at == len(tokens) or not fits(tokens[at]):
                return set()
            lemma = tokens[at]["lemma"]
            return {(at + 1, lemma if label == "x" else x, lemma if label == "y" else y)}

        return f"{label + ':' if label else ''}[{text}]", step

    def pattern(self, depth):
        kind = self.rng.randrange(13 if depth else 5)
        if kind < 5:
            return self.token()
        if kind == 5:
            return self.lone_tag, lambda tokens, state: {state} if is_edge(tokens, state[0]) else set()
        if kind == 12:
            parts = [self.repeated(self.token(), self.rng.choice("?*+")) for _ in range(2)]
            return self.sentence(self.series(parts))
        (one, first), (other, second) = self.pattern(depth - 1), self.pattern(depth - 1)
        if kind < 8:
            return self.series([(one, first), (other, second)])
        if kind == 8:
            return f"({one} | {other})", lambda tokens, state: first(tokens, state) | second(tokens, state)
        return self.repeated((one, first), self.rng.choice(list(REPEATS)))

    def sentence(self, part):
        def step(tokens, state):
            start = state[0]
            if start == len(tokens) or not is_edge(tokens, start):
                return set()
            end = next(at for at in count(start + 1) if is_edge(tokens, at))
            return {later for later in part[1](tokens, state) if later[0] == end}

        return f"(<s> {part[0]} </s>)", step

    def repeated(self, part, mark):
        (one, first), (least, most) = part, REPEATS[mark]

        def repeat(tokens, state):
            reached, now = set(), {state}
            for times in range(most + 1):
                if times >= least:
                    now -= reached
                    reached |= now
                now = {later for own in now for later in first(tokens, own)}
            return reached

        return f"({one}){mark}", repeat

    def series(self, parts):
        def step(tokens, state):
            states = {state}
            for _, part in parts:
                states = {later for own in states for later in part(tokens, own)}
            return states

        return " ".join(text for text, _ in parts), step


def plain_matches(units, step, holds):
    found, origin = [], 0
    for tokens in units:
        for start in range(len(tokens)):
            ends = [at for at, x, y in step(tokens, (start, None, None)) if at > start and holds(x, y)]
            if ends and (not found or origin + min(ends) > found[-1][1]):
                found.append([origin + start, origin + min(ends)])
        origin += len(tokens)
    return found


@pytest.mark.parametrize("seed", range(4))
def test_random_queries_agree_with_a_plain_matcher(seed, opened, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr("tallygram.query.matching.matcher.SLICE_TOKENS", [3, 20, 90, 1000][seed])
    monkeypatch.setattr("tallygram.query.matching.constraints.STARTS_AT_ONCE", 100)
    rows, sentence = [], 0
    for document, size in enumerate([70, 1, 150, 2, 30, 64, 9]):
        for place in range(size):
            opens = not place or rng.random() < 0.15
            sentence += opens
            word, pos = (
                rng.choices(["a", "b", "B", "c", "cc", "e"], [9, 5, 2, 3, 1, 0.3])[0],
                rng.choice(["NOUN", "VERB", "ADJ"]),
            )
            rows.append(
                {
                    "doc_id": document,
                    "sent_id": sentence,
                    "word": word,
                    "lemma": word[0].lower(),
                    "pos": pos,
                    "opens": opens,
                }
            )
    table = pl.DataFrame(rows)
    tokens, queries = opened(table.drop("opens")), RandomQueries(rng)
    for number in range(90):
        queries.lone_tag, is_labelled = rng.choice(["<s>", "</s>"]), number % 4 == 0
        parts = [queries.pattern(rng.choice([0, 2, 2])) for _ in range(rng.randrange(3))]
        for label in ("x", "y") if is_labelled else (None,):
            token = queries.token(label)
            parts.insert(rng.randrange(len(parts) + 1), queries.repeated(token, "?") if rng.random() < 0.3 else token)
        whole = queries.series(parts)
        if rng.random() < 0.3 and "s>" not in whole[0]:
            whole = queries.sentence(queries.series([whole, queries.repeated(queries.token(), "*")]))
        query, step = queries.repeated(whole, "?") if rng.random() < 0.3 else whole
        within, constraint = is_labelled or rng.random() < 0.4, rng.choice(list(CONSTRAINTS))
        query += f" :: {constraint}" * is_labelled + " within s" * within
        holds = CONSTRAINTS[constraint] if is_labelled else lambda x, y: True
        units = [part.to_dicts() for part in table.partition_by("sent_id" if within else "doc_id")]
        with tg.threads(1 + number % 3):
            assert spans(tokens, query) == plain_matches(units, step, holds), query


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


@pytest.mark.parametrize("query", ['(("a"*)*)* "b"', '("a" | "a" "a")+ "b"', '([] [])* []? "b"'])
def test_patterns_that_make_backtracking_explode_are_answered(query):
    assert spans(tg.tokenize(["a " * 200_000 + "b"]), query) == [[0, 200_001]]


def test_no_match_gets_a_hint(letters, notices):
    for query in ('"TEA"', '[pos="NN"]'):
        assert not written(letters, query)
    assert "%cd" in notices()
    assert "pos is one of ADJ" in notices()


def test_labels_work_in_a_very_long_sentence_until_the_work_is_past_reason(monkeypatch):
    tokens = tg.tokenize(["tea " + "and " * 6000 + "tea"])
    assert spans(tokens, 'a:"tea" []* b:[] :: a.word = b.word within s') == [[0, 6002]]
    monkeypatch.setattr("tallygram.query.matching.constraints.MOST_WORK", 1 << 16)
    with pytest.raises(tg.LimitError, match="too many ways"):
        spans(tokens, 'a:[] []* b:[] :: a.word = b.word & b.word = "x" within s')


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('[word="she"%c] [tag="VB[DZ]"]', [[22, 24], [97, 99]]),
        ('[pos="DET"] [] [word="of"]', [[62, 65], [99, 102]]),
        ('[lemma="give"] []{0,3} [word="up"]', [[23, 27], [59, 61], [72, 77]]),
        ('[pos="DET"]? [pos="ADJ"]+ [lemma="ferry|bread"]', [[0, 3], [45, 47], [51, 54], [73, 76]]),
        ('([pos="AUX"] | [pos="ADV"]) [pos="VERB" & word!=".*ed"]', [[71, 73], [88, 90]]),
    ],
)
def test_the_matches_that_polars_corpus_found(letters, query, expected):
    """Recorded from its release 0.2."""
    assert spans(letters, query) == expected
