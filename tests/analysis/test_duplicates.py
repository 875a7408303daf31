import random
from itertools import combinations

import pytest

import tallygram as tg
from tallygram.analyses.declaration import analyses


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


def form_letters(count, seed=0):
    """Two wordings, with names that recur, serial numbers that do not, and now and then a reference given twice."""
    rng = random.Random(seed)
    body = [f"w{number}" for number in range(rng.choice([8, 20, 40]))]
    letters = []
    for serial in range(count):
        reference = f"re case {serial} " * rng.choice([0, 1, 2])
        letters.append(f"dear n{rng.randrange(count // 4)} {' '.join(body[serial % 2 :])} {reference}")
    return letters


def brute_force(texts, n, threshold):
    lists = [text.replace(",", "").replace(".", "").split() for text in texts]
    sets = [{tuple(words[at : at + n]) for at in range(max(len(words) - n + 1, 1)) if words} for words in lists]
    scored = {(a, b): len(x & y) / len(x | y) for (a, x), (b, y) in combinations(enumerate(sets), 2) if x and y}
    return {pair: score for pair, score in scored.items() if score >= threshold}


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("make", [edited_copies, lambda seed: form_letters(60, seed)])
def test_pairs_and_groups_equal_brute_force(make, seed, tiny_chunks, monkeypatch):
    monkeypatch.setattr("tallygram.stats.copies.candidates.TOKENS_AT_ONCE", 50)
    monkeypatch.setattr("tallygram.stats.copies.duplicates.MOST_COUNTED", 3)
    monkeypatch.setattr("tallygram.stats.copies.set_join.SPARE_PAIRS", 0)
    monkeypatch.setattr("tallygram.stats.copies.set_join.SETS_AT_ONCE", 5)
    monkeypatch.setattr("tallygram.stats.copies.duplicates.PAIRS_AT_ONCE", 7)
    texts, n, threshold = make(seed), [1, 2, 3, 5][seed % 4], [0.2, 0.5, 0.6, 0.75, 0.8, 1][seed // 4]
    expected = brute_force(texts, n, threshold)
    found = tg.duplicates(texts, n, threshold=threshold)
    assert {(a, b): score for a, b, score in found.select("a_row", "b_row", "similarity").rows()} == expected
    assert found.height == len(expected)
    assert found["similarity"].is_sorted(descending=True)
    for top in (0, 1, 9, 70):
        assert tg.duplicates(texts, n, threshold=threshold, top=top).equals(found.head(top))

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


def test_letters_that_differ_in_a_serial_number_are_counted_without_listing_their_pairs():
    body = " ".join(f"w{number}" for number in range(40))
    with analyses()["duplicates"].run(
        [f"re case {serial} {body} re case {serial}" for serial in range(20_000)], top=1
    ) as table:
        assert (f"{table.total:,}", table.peek().height) == ("199,990,000", 1)


def test_the_closest_pairs_need_no_room_for_the_others(monkeypatch, tmp_path):
    letters = form_letters(2000)
    closest = tg.duplicates(letters, threshold=0.5).head(5)
    monkeypatch.setattr("tallygram.stats.copies.duplicates.MOST_COUNTED", 1000)
    monkeypatch.setattr("tallygram.stats.copies.set_join.SPARE_PAIRS", 0)
    monkeypatch.setattr("tallygram.stats.copies.duplicates.working_memory", lambda: 1 << 20)
    with pytest.raises(tg.LimitError, match="do not fit in memory"):
        tg.duplicates(letters, threshold=0.5)
    assert tg.duplicates(letters, threshold=0.5, top=5).equals(closest)
    tg.write_report(letters, tmp_path / "report.html")
    assert "over 1,000 pairs of near duplicates" in (tmp_path / "report.html").read_text("utf-8")


def test_empty_documents_are_nobodys_duplicate(notices):
    assert tg.duplicates(["", "", "...", "?"]).is_empty()
    assert "No two documents" in notices()


def test_the_command_gives_each_pair_once(cli, tmp_path):
    (tmp_path / "posts.txt").write_text("你好世界，今天天气很好\nTea for two\n你好世界。今天天气很好\n", "utf-8")
    status, out, _ = cli("duplicates", tmp_path / "posts.txt", "--docs", "line", "--format", "csv")
    assert status == 0
    assert [line.split(",")[2:] for line in out.splitlines()] == [["similarity", "a_row", "b_row"], ["1.0", "0", "2"]]
