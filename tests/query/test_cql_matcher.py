"""The matcher against peers' recorded matches and a plain one, and at its limits."""

import json
import lzma
import random
import re
from itertools import count

import polars as pl
import pytest

import tallygram as tg
from tallygram.query.search import find


def spans(tokens, query):
    found = find(tokens, query, "cql", quietly=True)
    return [list(pair) for pair in zip(found.lows.tolist(), found.highs.tolist(), strict=True)]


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


@pytest.mark.parametrize("query", ['(("a"*)*)* "b"', '("a" | "a" "a")+ "b"', '([] [])* []? "b"'])
def test_patterns_that_make_backtracking_explode_are_answered(query):
    assert spans(tg.tokenize(["a " * 200_000 + "b"]), query) == [[0, 200_001]]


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
