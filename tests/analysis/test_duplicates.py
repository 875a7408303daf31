import random
from itertools import combinations

import pytest

import tallygram as tg


def edited_copies(seed):
    """Families of short texts over few words, so that many pairs lie near any threshold."""
    rng = random.Random(seed)
    words, texts = [f"w{number}" for number in range(rng.choice([4, 12, 60]))], []
    for _ in range(12):
        base = rng.choices(words, k=rng.choice([0, 1, 2, 3, 6, 15, 40]))
        for _ in range(rng.randrange(1, 7)):
            slips = rng.choice([0, 0, 0.03, 0.15])
            kept = [rng.choice(words) if rng.random() < slips else word for word in base if rng.random() >= slips / 2]
            texts.append("".join(word + rng.choice([" ", " ", ", ", ". "]) for word in kept))
    rng.shuffle(texts)
    return texts


def brute_force(texts, n, threshold):
    lists = [text.replace(",", "").replace(".", "").split() for text in texts]
    sets = [{tuple(words[at : at + n]) for at in range(max(len(words) - n + 1, 1)) if words} for words in lists]
    scored = {(a, b): len(x & y) / len(x | y) for (a, x), (b, y) in combinations(enumerate(sets), 2) if x and y}
    return {pair: score for pair, score in scored.items() if score >= threshold}


@pytest.mark.parametrize("seed", range(24))
def test_pairs_and_groups_equal_brute_force(seed, tiny_chunks, monkeypatch):
    monkeypatch.setattr("tallygram.stats.copies.set_join.SETS_AT_ONCE", 5)
    monkeypatch.setattr("tallygram.stats.copies.duplicates.PAIRS_AT_ONCE", 7)
    texts, n, threshold = edited_copies(seed), [1, 2, 3, 5][seed % 4], [0.2, 0.5, 0.6, 0.75, 0.8, 1][seed // 4]
    expected = brute_force(texts, n, threshold)
    found = tg.duplicates(texts, n, threshold=threshold)
    assert {(a, b): score for a, b, score in found.select("a_row", "b_row", "similarity").rows()} == expected
    assert found.height == len(expected)
    assert found["similarity"].is_sorted(descending=True)
    assert tg.duplicates(texts, n, threshold=threshold, top=9).equals(found.head(9))

    groups = []
    for pair in expected:
        touched = [group for group in groups if group & set(pair)]
        groups = [group for group in groups if group not in touched] + [set(pair).union(*touched)]
    table = tg.duplicates(texts, n, threshold=threshold, groups=True)
    assert sorted(table.group_by("group").agg("row")["row"].to_list()) == sorted(map(sorted, groups))
    assert sorted(table.filter("survivor")["row"]) == sorted(map(min, groups))


def test_ten_thousand_copies_are_one_group(notices):
    texts = ["Subscribe to our newsletter for more stories like this one."] * 10_000 + ["Another text entirely."]
    table = tg.duplicates(texts, groups=True)
    assert (table.height, table["group"].max(), table["survivor"].sum()) == (10_000, 1, 1)
    assert tg.duplicates(texts, top=2).select("a", "b").rows() == [("1", "2"), ("1", "3")]


def test_empty_documents_are_nobodys_duplicate(notices):
    assert tg.duplicates(["", "", "...", "?"]).is_empty()
    assert "No two documents" in notices()


def test_the_command_gives_each_pair_once(cli, tmp_path):
    (tmp_path / "posts.txt").write_text("你好世界，今天天气很好\nTea for two\n你好世界。今天天气很好\n", "utf-8")
    status, out, _ = cli("duplicates", tmp_path / "posts.txt", "--docs", "line", "--format", "csv")
    assert status == 0
    assert [line.split(",")[2:] for line in out.splitlines()] == [["similarity", "a_row", "b_row"], ["1.0", "0", "2"]]
