import polars as pl
import pytest
from plain_lm import as_text, random_sentences
from polars.testing import assert_frame_equal

import tallygram as tg
from tallygram import LanguageModel

TABLE = pl.DataFrame({"text": ["Cats sleep. Owls bark.", "", "Dogs bark!"], "kind": ["b", None, "b"]})


@pytest.fixture(scope="module")
def model():
    return LanguageModel.train(["Cats sleep.", "Dogs bark!", *as_text(random_sentences(1))], 3)


def test_each_level_of_detail_adds_up_to_the_total(model):
    total = model.score(TABLE).row(0, named=True)
    assert (total["tokens"], total["unknown"]) == (12, 1)
    assert total["perplexity"] == pytest.approx(2 ** (-total["log_probability"] / 12))
    for by, rows in {"token": 12, "sentence": 3, "document": 3, "Kind": 2}.items():
        table = model.score(TABLE, by=by)
        assert (table.height, table["unknown"].sum()) == (rows, 1)
        assert table["log_probability"].sum() == pytest.approx(total["log_probability"])


def test_rows_say_what_they_score(model):
    tokens = model.score(TABLE, by="token").filter(sentence=2)
    assert tokens.select("token", "unknown").rows() == [("owls", True), ("bark", False), (".", False), ("</s>", False)]
    assert model.score(TABLE, by="kind").select("kind", "tokens").rows() == [("b", 12), (None, 0)]
    with pytest.raises(tg.TallygramError, match=r"no field 'colour'.*kind"):
        model.score(TABLE, by="colour")


def test_empty_text_has_no_perplexity(model):
    assert model.score(TABLE, by="document").select("tokens", "perplexity").row(1) == (0, None)
    assert model.perplexity([]) is None
    assert [model.score([], by=by).height for by in ("document", "sentence", "token")] == [0, 0, 0]


@pytest.mark.parametrize("by", [None, "document", "sentence", "token", "source"])
def test_streaming_in_small_groups_changes_nothing(model, tmp_path, monkeypatch, request, by):
    for name, count in {"a": 3, "b": 400, "c": 0, "d": 300}.items():
        (tmp_path / f"{name}.txt").write_text("\n\n".join(as_text(random_sentences(1, count))))
    expected = model.score(tmp_path, by=by)
    request.getfixturevalue("tiny_chunks")
    for name, size in {
        "sources.token_groups.GROUP_BYTES": 900,
        "lm.scoring.batches.CHUNK_TOKENS": 23,
        "reading.files.contents.PART_BYTES": 500,
        "reading.batching.plain_text.JUDGED_BYTES": 500,
    }.items():
        monkeypatch.setattr(f"tallygram.{name}", size)
    parts = list(model.score_batches(tmp_path, by=by))
    assert len(parts) > 5 or by in {None, "source"}
    assert_frame_equal(pl.concat(parts), expected)


def test_stupid_backoff_refuses_to_give_a_perplexity(notices):
    model = LanguageModel.train(["a b"], smoothing="stupid-backoff")
    assert model.score(["a b"]).columns == ["tokens", "unknown", "log_score"]
    assert "no perplexity" in notices()
    with pytest.raises(tg.TallygramError, match="not probabilities"):
        model.perplexity(["a b"])
