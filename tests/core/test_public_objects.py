import pickle
from pathlib import Path

import pytest

import tallygram as tg

SAMPLE = Path(__file__).parents[2] / "examples/sample"
MAKERS = {
    "Corpus": lambda: tg.read(SAMPLE),
    "Tokens": lambda: tg.tokenize(SAMPLE),
    "TokenSettings": lambda: tg.tokenize(SAMPLE, stopwords="en").settings,
    "Vocabulary": lambda: tg.tokenize(SAMPLE).vocabulary,
    "Concordance": lambda: tg.Concordance(tg.tokenize(SAMPLE), "water"),
    "PhraseIndex": lambda: tg.PhraseIndex(SAMPLE.parents[1] / "tests/fixtures/format-3.index"),
    "DocumentTermMatrix": lambda: tg.document_term_matrix(SAMPLE),
    "Weights": lambda: tg.weigh(tg.document_term_matrix(SAMPLE)),
    "LanguageModel": lambda: tg.LanguageModel.train(SAMPLE),
    "Predictor": lambda: tg.Predictor(tg.LanguageModel.train(SAMPLE)),
    "WordSpace": lambda: tg.WordSpace.train(SAMPLE),
    "Classifier": lambda: tg.Classifier.train(SAMPLE, label="source", smoothing=1),
}


@pytest.mark.parametrize("name", MAKERS)
def test_it_pickles_and_says_briefly_what_it_is(name):
    made = MAKERS[name]()
    assert name in repr(made)
    assert " at 0x" not in repr(made)
    assert len(repr(made)) < 300
    assert repr(pickle.loads(pickle.dumps(made))) == repr(made)


def test_a_misspelled_option_gets_the_right_name():
    with pytest.raises(tg.OptionError, match="stopwords"):
        tg.ngrams(["tea"], stopwrods="en")
