"""The rule for duplicates. It alone needs every text at once, so the records wait on disk for its verdict."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tallygram.core.arrays import Bools
from tallygram.core.budget import OVERHEAD_BYTES
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.threads import working_memory
from tallygram.filtering.judged import DROPPED_BY, Judged, StoredJudged
from tallygram.filtering.rules import DUPLICATES
from tallygram.reading.documents import Documents
from tallygram.stats.copies.duplicates import survivors
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches

# The peak, when most texts have a copy.
BYTES_PER_BYTE = 8
BYTES_PER_RECORD = 150


def within_memory(parts: Iterable[StoredJudged]) -> Iterator[StoredJudged]:
    """Stop as soon as the texts so far are too many to compare."""
    memory, size, records = working_memory(), 0, 0
    for part in parts:
        size, records = size + len(part.texts.data), records + len(part.texts.offsets) - 1
        if size * BYTES_PER_BYTE + records * BYTES_PER_RECORD > memory:
            raise LimitError(
                f"Finding duplicates takes about {BYTES_PER_BYTE} bytes for each byte of text and {BYTES_PER_RECORD} "
                f"for each record, so {(memory + OVERHEAD_BYTES) >> 20:,} MB is used up by record {records:,}; "
                f"give a larger {spell('memory')}, or filter the input in parts."
            )
        yield part


def first_of_their_kind(parts: Sequence[StoredJudged], threshold: float) -> Bools:
    """For each record that has passed so far, whether it is no duplicate of an earlier one."""
    texts = (part.texts.read() for part in parts)
    batches = (Documents(some, np.zeros(len(some), np.bool_), range(len(some))) for some in texts if len(some))
    return survivors(tokenize_batches(batches, TokenSettings()), threshold)


def without_copies(parts: Iterable[Judged], is_first: Bools) -> Iterator[Judged]:
    at = 0
    for part in parts:
        passing = part.passing
        copies = passing[~is_first[at : (at := at + len(passing))]]
        scores = part.scores.with_columns(part.scores[DROPPED_BY].scatter(copies, DUPLICATES))
        yield replace(part, scores=scores, dropped=part.dropped + Counter({DUPLICATES: len(copies)}))
