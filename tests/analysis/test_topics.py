import lzma
import math
import random
from collections import Counter
from dataclasses import replace
from itertools import combinations
from statistics import mean

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import normalized_mutual_info_score

import tallygram as tg
from tallygram.counts.rows import count_rows
from tallygram.semantics.topics import allocation, factorization

SUBJECTS = ["farming", "sailing", "cooking", "banking"]
ENGLISH, FINNISH = (
    ["the", "of", "and", "to", "in", "it"],
    ["ja", "on", "ei", "se", "hän", "oli", "kun", "jo", "nyt", "vai"],
)


def planted(count=240, length=40, fillers=ENGLISH, seed=0):
    """Texts on each subject in turn, of which half the words are function words and a tenth are strays."""
    rng = random.Random(seed)

    def word(subject):
        own = subject if rng.random() < 0.8 else rng.choice(SUBJECTS)
        return rng.choice(fillers) if rng.random() < 0.5 else f"{own}{int(rng.expovariate(1 / 20))}"

    subjects = [SUBJECTS[row % len(SUBJECTS)] for row in range(count)]
    return pl.DataFrame({"subject": subjects, "text": [" ".join(word(s) for _ in range(length)) for s in subjects]})


def subjects_of(table):
    """For each topic, its words without their numbers."""
    return sorted(sorted(set(rows["word"].str.strip_chars("0123456789"))) for rows in table.partition_by("topic"))


def main_topics(table):
    return table.unique("row", keep="first", maintain_order=True)["topic"]


@pytest.mark.parametrize("fillers", [ENGLISH, FINNISH])
@pytest.mark.parametrize("length", [12, 80])
def test_planted_topics_and_their_number_are_found_without_function_words(fillers, length, notices):
    table = tg.topics(planted(600, length, fillers))
    assert subjects_of(table) == [[subject] for subject in sorted(SUBJECTS)]
    assert "Chose 4 topics" in notices()


def test_documents_and_groups_get_their_own_topics():
    posts = pl.concat([planted(), pl.DataFrame({"subject": ["none"], "text": ["the"]})])
    table = tg.topics(posts, documents=True)
    assert table.filter(row=240).select("topic", "share").rows() == [(None, None)]
    assert normalized_mutual_info_score(posts["subject"][:240], main_topics(table)[:240]) > 0.95
    largest = tg.topics(posts, by="subject").filter(pl.col("share") > 0.6)
    assert [label[:7] for label in largest["label"]] == largest["subject"].to_list() == sorted(SUBJECTS)


def test_neither_threads_nor_the_order_of_documents_matter(monkeypatch):
    for module in (allocation, factorization):
        monkeypatch.setattr(module, "_CHUNK_CELLS", 500)
    posts = planted()
    with tg.threads(1):
        first = tg.topics(posts, 6)
    with tg.threads(3):
        assert_frame_equal(tg.topics(posts.reverse(), 6), first, check_exact=True)


@pytest.mark.parametrize("count", [30, 400])
def test_shuffled_words_have_no_topics_and_say_so(count, notices):
    rng, words = random.Random(1), " ".join(planted(count)["text"]).split()
    texts = [" ".join(rng.choices(words, k=int(rng.lognormvariate(3.5, 1)))) for _ in range(count)]
    assert tg.topics(texts).is_empty()
    assert tg.topics(texts, documents=True).is_empty()
    assert tg.topics(texts, 3)["topic"].n_unique() == 3
    assert notices().count("No topic is coherent") == 3


def test_coherence_is_the_mean_npmi_of_the_best_words():
    posts = planted()
    held = [set(text.split()) for text in posts["text"]]

    def npmi(a, b):
        both, one, other = (mean(words <= text for text in held) for words in ({a, b}, {a}, {b}))
        return math.log(both / one / other) / -math.log(both) if both else -1

    for rows in tg.topics(posts, 5).partition_by("topic"):
        assert rows["coherence"][0] == pytest.approx(mean(npmi(*pair) for pair in combinations(rows["word"], 2)))


def test_a_round_of_allocation_follows_its_formula():
    rng = np.random.default_rng(0)
    counts = count_rows(rng.integers(0, 30, 400).astype(np.uint32), np.arange(0, 401, 20), 30)
    start, weights = rng.random((20, 11), np.float32), rng.random(20)
    values = np.log2(1 + counts.to_scipy().toarray())[:, :, None]
    passages, words = values.sum(axis=1) * start**2 / (start**2).sum(axis=1, keepdims=True), np.zeros((30, 11))

    def shared(parts):
        return values * parts / parts.sum(axis=2, keepdims=True)

    for _ in range(3):
        in_passage, sizes = passages[:, None], (words + allocation.BETA).sum(axis=0)
        own = shared((in_passage + allocation.ALPHA) * (words + allocation.BETA) / sizes)
        rest = ((in_passage - own).clip(0) + allocation.ALPHA) * ((words - own).clip(0) + allocation.BETA)
        passages, words = shared(rest / sizes).sum(axis=1), np.einsum("pwt,p->wt", shared(rest / sizes), weights)
    np.testing.assert_allclose(allocation.allocate(counts, weights, start, 3), words, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("names", [["Ann", "Tom", "Kit"], ["Аня", "Федя", "Оля"]])
def test_books_are_cut_into_passages_and_their_names_make_no_topic(names):
    scenes = planted(24, 600)["text"]
    books = [
        "\n\n".join(scene.replace(" of ", f" {name}{'abc'[at % 3]} ") + "." for at, scene in enumerate(scenes))
        for name in names
    ]
    assert subjects_of(tg.topics(books, 4)) == [[subject] for subject in sorted(SUBJECTS)]
    typical = tg.topics(books, 4, passages=2)
    assert typical.height == 8
    for row in typical.iter_rows(named=True):
        passage = books[row["row"]][row["start"] : row["end"]]
        assert passage.startswith(row["text"][:100])
        assert Counter(word[:7] for word in passage.split() if len(word) > 7).most_common(1)[0][0] == row["label"][:7]


def test_signatures_make_no_topic():
    signatures = [" ".join(f"{author}{number}" for number in range(30)) for author in ("alpha", "beta", "gamma")]
    posts = [f"{text}\n-- \n{signatures[row % 3]}" for row, text in enumerate(planted(length=60)["text"])]
    assert subjects_of(tg.topics(posts)) == [[subject] for subject in sorted(SUBJECTS)]


def test_a_saved_model_gives_new_text_the_same_topics(tmp_path, cli):
    planted().write_csv(old := tmp_path / "old.csv")
    planted(8, seed=1).write_csv(new := tmp_path / "new.csv")
    saved = tmp_path / "saved.topics"
    assert cli("topic", "train", old, "-o", saved)[0] == 0
    assert cli("topic", "words", saved)[1] == cli("topics", old)[1]
    assert cli("topic", "apply", saved, old)[1] == cli("topics", old, "--documents")[1]
    assert cli("topic", "apply", saved, new)[1] == cli("topics", new, "--documents", "--model", saved)[1]
    labels = tg.TopicModel.load(saved).apply(new).unique("row", keep="first", maintain_order=True)["label"]
    assert [label[:7] for label in labels] == SUBJECTS * 2


def test_a_model_whose_parts_disagree_is_refused():
    model = tg.TopicModel.train(planted())
    for counts in (model.counts[1:], -model.counts):
        with pytest.raises(ValueError, match="its"):
            replace(model, counts=counts)


@pytest.mark.parametrize("texts", [[""], ["One short text."], ["the of", "the of"]])
def test_too_little_text_is_refused(texts):
    with pytest.raises(tg.InputError, match=r"several passages|no words"):
        tg.topics(texts)


@pytest.mark.parametrize("flags", [[], ["--by", "subject"], ["--by", "year"], ["--documents"]])
def test_each_table_has_a_chart(flags, tmp_path, cli):
    planted().with_columns(year=1900 + pl.int_range(240) // 50).write_csv(posts := tmp_path / "posts.csv")
    assert cli("topics", posts, *flags, "--plot", tmp_path / "chart.svg")[0] == 0
    assert "sailing" in (tmp_path / "chart.svg").read_text("utf-8")


@pytest.mark.parametrize(("name", "k", "best_peer"), [("bbc-news", 5, 0.80), ("paper-titles", 10, 0.38)])
def test_labels_are_recovered_as_well_as_by_the_better_of_nmf_and_lda(name, k, best_peer, data):
    rows = pl.read_csv(lzma.decompress((data / f"labelled/{name}.tsv.xz").read_bytes()), separator="\t")
    found = main_topics(tg.topics(rows["text"], k, documents=True)).fill_null(0)
    assert normalized_mutual_info_score(rows["label"], found) > best_peer - 0.02
