"""The turns of one interview are not independent, and the statistics must allow for that."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import tallygram as tg

WORDS = [a + b for a in "bcdfgh" for b in ("an", "el", "ip", "ot", "um")]


@pytest.fixture
def interviews(tmp_path):
    """Two arbitrary halves of twenty interviews, in each of which the guest has favourite words."""
    random = np.random.default_rng(1)
    for number in range(20):
        habits = random.dirichlet(np.ones(len(WORDS)))
        answers = [" ".join(random.choice(WORDS, 20, p=habits)) for _ in range(30)]
        for folder, layout in (("turns", "Interviewer: Why?\nGuest: {}\n"), ("answers", "{}\n")):
            path = tmp_path / folder / "ab"[number % 2] / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(map(layout.format, answers)))
    return tmp_path


@pytest.mark.parametrize("in_shards", [False, True])
def test_keyness_of_turns_equals_that_of_whole_files(interviews, in_shards, monkeypatch):
    if in_shards:
        monkeypatch.setattr("tallygram.sources.sharding.working_memory", lambda: 30_000)
        monkeypatch.setattr("tallygram.sources.sharding.TASK_BYTES", 9000)
    found = tg.keyness(interviews / "turns", by="folder", target="a", where="speaker=Guest")
    assert_frame_equal(found, tg.keyness(interviews / "answers", by="folder", target="a"))
    assert found["p"].min() > 0.05


def test_a_classifier_cannot_tell_arbitrary_halves_apart(interviews):
    answers = tg.read(interviews / "turns", where="speaker=Guest")
    assert tg.cross_validate(tg.Classifier, answers).accuracy < 0.75


def test_the_interviewer_still_stands_out(interviews):
    assert tg.keyness(interviews / "turns", by="speaker", target="Interviewer")["ngram"][0] == "why"
