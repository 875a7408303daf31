import math
from collections import Counter
from itertools import product
from typing import get_args

import plain
import pytest
from scipy.stats import chi2_contingency

import tallygram as tg
from tallygram.analyses.collocations import Measure

MEASURES = get_args(Measure)


def from_table(measure, both, first, second, total):
    cells = [[both, first - both], [second - both, total - first - second + both]]
    assert min(min(row) for row in cells) >= 0
    expected = first * second / total
    if measure in {"log-likelihood", "chi-squared"}:
        kind = "log-likelihood" if measure == "log-likelihood" else "pearson"
        return math.copysign(chi2_contingency(cells, correction=False, lambda_=kind).statistic, both - expected)
    return {
        "pmi": math.log2(both / expected),
        "npmi": math.log(both / expected) / -math.log(both / total),
        "t-score": (both - expected) / math.sqrt(both),
        "logdice": 14 + math.log2(2 * both / (first + second)),
        "lambda": sum((-1) ** (i + j) * math.log(cells[i][j] + 0.5) for i in (0, 1) for j in (0, 1)),
    }[measure]


def plain_score(measure, phrase, phrases, words):
    both, total = phrases[phrase], phrases.total()
    if measure == "pmi":
        return math.log2(both / total / math.prod(words[word] / words.total() for word in phrase))
    if measure == "lambda":
        cells = Counter(tuple(map(str.__eq__, phrase, other)) for other in phrases.elements())
        patterns = product([False, True], repeat=len(phrase))
        return sum((-1) ** pattern.count(False) * math.log(cells[pattern] + 0.5) for pattern in patterns)

    def margin(part):
        return sum(count for other, count in phrases.items() if other[part] == phrase[part])

    cuts = range(1, len(phrase))
    return min(from_table(measure, both, margin(slice(cut)), margin(slice(cut, None)), total) for cut in cuts)


def assert_ranked(table, expected):
    assert dict(table.select("ngram", "score").rows()) == pytest.approx(expected, abs=1e-9)
    assert table.equals(table.sort("score", "ngram", descending=[True, False]))


@pytest.mark.parametrize("measure", [measure for measure in MEASURES if measure != "salience"])
def test_phrases_score_as_their_plain_tables(tiny_chunks, prose, measure):
    words, expected = sum(plain.ngrams_by_document(prose, 1), Counter()), {}
    for n in (2, 3, 4):
        counted = sum(plain.ngrams_by_document(prose, n), Counter())
        phrases = Counter({tuple(phrase.split()): count for phrase, count in counted.items()})
        expected |= {" ".join(p): plain_score(measure, p, phrases, words) for p in phrases if phrases[p] >= 3}
    table = tg.collocations(prose, (2, 4), measure=measure, min_count=3)
    assert_ranked(table, expected)
    assert tg.collocations(prose, (2, 4), measure=measure, min_count=3, top=4).equals(table.head(4))


@pytest.mark.parametrize(
    ("node", "window", "measure"),
    [
        ("milk", 5, "pmi"),
        ("tea", (0, 2), "log-likelihood"),
        ("tea tea", (3, 1), "lambda"),
        ("and", 70, "t-score"),
    ],
)
def test_a_token_counts_once_however_many_windows_hold_it(tiny_chunks, prose, node, window, measure):
    left, right = window if isinstance(window, tuple) else (window, window)
    wanted, near, outside, offset = node.split(), Counter(), Counter(), 0
    for sentence in prose.to_lists("sentence"):
        starts = [at for at in range(len(sentence)) if sentence[at : at + len(wanted)] == wanted]
        starts = [at for at in starts if (prose.breaks[offset + at + 1 : offset + at + len(wanted)] < 2).all()]
        others = [at for at in range(len(sentence)) if not any(0 <= at - start < len(wanted) for start in starts)]
        outside.update(sentence[at] for at in others)
        near.update(sentence[at] for at in others if any(-left <= at - s < len(wanted) + right for s in starts))
        offset += len(sentence)
    table = tg.collocations(prose, node=node, window=window, measure=measure, min_count=1)
    assert plain.counts(table) == near
    assert_ranked(table, {w: from_table(measure, near[w], near.total(), outside[w], outside.total()) for w in near})


def test_a_collocates_salience_counts_the_documents_that_hold_it(prose, tiny_chunks):
    options = {"node": "tea", "window": 2, "min_count": 1}
    each = [set(tg.collocations([text], **options)["ngram"]) for text in prose.corpus.texts]
    pmi = dict(tg.collocations(prose, measure="pmi", **options).select("ngram", "score").rows())
    for word, count, score, *_ in tg.collocations(prose, **options).rows():
        holders = sum(word in near for near in each)
        assert score == pytest.approx(pmi[word] * math.log(1 + count * holders / min(count, len(each))))


def test_log_dice_around_a_node_is_14_for_a_perfect_pair():
    table = tg.collocations(["We saw one hong kong street there today."] * 7, node="hong", measure="logdice")
    assert dict(table.select("ngram", "score").rows())["kong"] == 14


def test_the_default_puts_established_company_before_what_was_seen_twice():
    text = ["An old woman came."] * 30 + ["A slouchy woman sat."] * 2 + ["An old house came down. A man sat."] * 20
    text += [f"Filler w{number} stands here." for number in range(500)]
    assert tg.collocations(text, node="woman", window=(1, 0))["ngram"].to_list() == ["old", "slouchy"]
    assert tg.collocations(text, node="woman", window=(1, 0), measure="pmi")["ngram"][0] == "slouchy"


def test_collocates_have_sides():
    table = tg.collocations(["Hot tea now. Hot milk."], node="tea", min_count=1)
    assert table.select("ngram", "left", "right", "frequency").rows() == [("now", 0, 1, 1), ("hot", 1, 0, 2)]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("options", [{"n": (2, 3)}, {"node": "ho"}, {"node": "ho ho ho"}])
@pytest.mark.parametrize("text", ["ho ho ho ho", "ho hum", ""])
def test_degenerate_tables_give_a_number_or_null(measure, options, text, recwarn):
    scores = tg.collocations([text], measure=measure, min_count=1, **options)["score"]
    assert scores.drop_nulls().is_finite().all()
    assert not recwarn


@pytest.mark.parametrize("n", [2, 3])
def test_lambda_equals_quanteda_once_gaps_are_counted_as_it_does(quanteda, n):
    table = tg.collocations(quanteda("tokens")["tokens"], n, measure="lambda", min_count=5, pretokenized=True)
    ours = table.filter(~table["ngram"].str.contains("|", literal=True)).sort("ngram")
    theirs = quanteda(f"collocations_{n}").sort("collocation")
    assert ours[:, :2].rows() == theirs[:, :2].rows()
    assert ours[:, 2:].to_numpy() == pytest.approx(theirs[:, 2:].to_numpy(), abs=1e-11)


def test_study_001_bible_collocations(data):
    expected = {
        "mary magdalene": 14.0184563385, "committeth adultery": 13.6509472093, "golden spoon": 13.5914461976,
        "tenth deals": 13.5590247199, "solemn feasts": 13.3628218225,
    }  # fmt: skip
    table = tg.collocations(
        data / "studies/kjv/bible-kjv.tokens.txt.xz", measure="pmi", min_count=10, top=5, pretokenized=True
    )
    assert table.select("ngram", "score").rows() == [(k, pytest.approx(v, abs=1e-6)) for k, v in expected.items()]
    raw = tg.collocations(data / "studies/kjv/bible-kjv.txt.xz", measure="pmi", min_count=10, top=5, split_clitics=True)
    assert raw["ngram"].to_list() == list(expected)


def test_merging_takes_the_first_phrase_and_then_the_longest(tiny_chunks, prose):
    phrases = {"tea tea", "tea tea milk", "milk tea", "and tea", "no such"}
    expected = []
    for runs in plain.runs(prose):
        expected.append([])
        for run in runs:
            while run:
                size = next((size for size in (3, 2) if " ".join(run[:size]) in phrases), 1)
                expected[-1].append("_".join(run[:size]))
                run = run[size:]
    merged = tg.merge_phrases(prose, phrases)
    assert merged.to_lists() == expected
    assert list(merged.vocabulary) == sorted({word for words in expected for word in words})


def test_merged_phrases_keep_their_text_in_an_index(tmp_path):
    text = ["I love New York. New\nYork loves me."]
    tg.merge_phrases(tg.read(text, line_breaks="wrap"), tg.collocations(tg.read(text, line_breaks="wrap"))).save(
        tmp_path / "saved"
    )
    for query in ("new york", "New_York"):
        assert tg.kwic(tmp_path / "saved", query).select("start", "match").rows() == [(7, "New York"), (17, "New York")]


def test_salience_weighs_a_phrase_by_the_documents_that_hold_it(prose, tiny_chunks):
    rows = plain.ngrams_by_document(prose, 2)
    pmi = dict(tg.collocations(prose, measure="pmi").select("ngram", "score").rows())
    for phrase, count, score in tg.collocations(prose).rows():
        holders = sum(phrase in row for row in rows)
        assert score == pytest.approx(pmi[phrase] * math.log(1 + count * holders / min(count, len(rows))))


def test_one_novels_name_does_not_outrank_an_established_phrase():
    novels = [f"Of course w{number} ran. " * 2 + f"w{number} of tea. " * 9 for number in range(20)]
    ranking = tg.collocations([*novels, "Orla Venn. " * 40], min_count=20)["ngram"].to_list()
    assert ranking.index("of course") < ranking.index("orla venn")
