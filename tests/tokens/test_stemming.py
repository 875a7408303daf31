import sys
from importlib.util import find_spec

import pytest

from tallygram.tokens.rules import stemming

WORDS = "running generously Häuser chevaux naciones husene книгами kirjoissa evlerinden الكتاب λόγους".split()


@pytest.mark.skipif(not find_spec("snowballstemmer"), reason="needs both stemmers")
def test_without_pystemmer_the_stems_and_their_version_are_the_same(monkeypatch):
    pystemmer = pytest.importorskip("Stemmer")
    by_code = {
        code: pystemmer.Stemmer(code).stemWords(WORDS) for code in stemming._ALGORITHMS.keys() - {"", "nb", "nn"}
    }
    version = stemming.installed_version()
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    assert {code: stemming.stems_of(WORDS, code, version) for code in by_code} == by_code


def test_the_installed_stemmer_gives_snowballs_published_stems():
    assert stemming.stems_of(["consolidating", "knives", "knackeries"], "en", None) == ["consolid", "knive", "knackeri"]
