import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
from plain_lm import as_text, random_sentences

from tallygram import LanguageModel

TEXTS = ["We saw London, at last.", *as_text(random_sentences(1, 1500, 200)), "", "Then we left London."]


@pytest.fixture
def tight(monkeypatch, tiny_chunks):
    monkeypatch.setattr("tallygram.sources.sharding.working_memory", lambda: 300_000)
    monkeypatch.setattr("tallygram.tokens.positions.sorting.BLOCK_TOKENS", 300)
    monkeypatch.setattr("tallygram.lm.training.spilling._LEAST_PARTITION_TOKENS", 4000)


@pytest.mark.parametrize(
    "options",
    [{}, {"order": 1}, {"order": 2, "unit": "char"}, {"min_count": [2, 2, 3], "quantize": 6}, {"smoothing": "mle"}],
    ids=str,
)
@pytest.mark.parametrize("on_executor", [False, True])
def test_training_through_disk_gives_the_same_file(tmp_path, request, options, on_executor):
    LanguageModel.train(TEXTS, **options).save(tmp_path / "memory")
    (scratch := tmp_path / "scratch").mkdir()
    request.getfixturevalue("tight")
    if options.get("unit"):
        request.getfixturevalue("monkeypatch").setattr("tallygram.lm.training.spilling._LEAST_PARTITION_TOKENS", 20_000)
    with ThreadPoolExecutor(2) as pool:
        model = LanguageModel.train(TEXTS, scratch=scratch, executor=pool if on_executor else None, **options)
    model.save(tmp_path / "disk")
    assert type(model.trie.data).__name__ == "memmap"
    assert (tmp_path / "disk").read_bytes() == (tmp_path / "memory").read_bytes()
    assert len(model.predict("we ")) == 3
    # On Windows the file that the model maps keeps its name for as long as the model lives.
    del model
    gc.collect()
    assert not list(scratch.iterdir())


def test_a_word_too_common_for_the_budget_is_named(tight):
    with pytest.raises(Exception, match=r"start with 'ho'.*memory="):
        LanguageModel.train(["ho ho ho"] * 3000)
