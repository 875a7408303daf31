from pathlib import Path

import pytest

import tallygram as tg


@pytest.fixture(scope="session")
def letters_file():
    return Path(__file__).parents[2] / "examples/letters.conllu"


@pytest.fixture
def letters(letters_file):
    return tg.tokenize(letters_file)
