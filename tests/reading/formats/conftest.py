import pytest

import tallygram as tg


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and return the documents as a frame of their fields and ``text``."""

    def saved(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        corpus = tg.read(tmp_path / name, **options)
        return corpus.meta.with_columns(text=corpus.texts)

    return saved


@pytest.fixture
def blocks(read):
    """The paragraphs of a file that is one document."""
    return lambda name, content, **options: read(name, content, **options)["text"].item().split("\n\n")
