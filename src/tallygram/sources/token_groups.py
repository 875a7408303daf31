"""Tokenising a corpus of any size in constant memory, for a job that needs no view of the whole."""

from collections.abc import Iterator
from itertools import islice

from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.sources.opening import tokenize
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import batches_for, tokenize_batches
from tallygram.tokens.tokens import Tokens

# Each group of batches settles its own vocabulary, so larger groups are faster.
GROUP_BYTES = 1 << 25
_GROUP_DOCUMENTS = 1 << 19


def token_groups(source: Corpus | Tokens, settings: TokenSettings) -> Iterator[tuple[Tokens, bool]]:
    """The source's tokens, in at least one group; with each, whether its last document goes on."""
    if isinstance(source, Tokens):
        yield tokenize(source, settings, keep_text=False), False
        return
    batches = batches_for(source, settings, keep_text=False)
    waiting = list(islice(batches, 1))

    def group() -> Iterator[Documents]:
        size = documents = 0
        while waiting and size < GROUP_BYTES and documents < _GROUP_DOCUMENTS:
            size, documents = size + len(waiting[0].texts.data), documents + len(waiting[0])
            yield waiting.pop()
            waiting.extend(islice(batches, 1))

    while True:
        yield tokenize_batches(group(), settings), bool(waiting) and waiting[0].continued
        if not waiting:
            return
