"""The rule for duplicates. It alone needs every text at once, so the records wait on disk for its verdict."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tallygram.core.arrays import Bools
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.running.budget import OVERHEAD_BYTES
from tallygram.core.running.threads import working_memory
from tallygram.filtering.judged import DROPPED_BY, Judged, StoredJudged
from tallygram.filtering.rules import DUPLICATES
from tallygram.reading.documents import Documents
from tallygram.stats.copies.duplicates import first_copies
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches

# The peak, which is much the same whether few texts have a copy or all.
BYTES_PER_WORD = 19
BYTES_PER_RECORD = 130
# Until the words are counted they are taken to be long, so that no job that would fit is refused.
_LONG_WORD_BYTES = 13


def first_of_their_kind(
    shards: Iterable[Iterable[StoredJudged]], threshold: float
) -> Iterator[tuple[list[StoredJudged], Bools]]:
    """Each shard's parts, and for each record that has passed so far, whether it is no duplicate of an earlier one."""
    memory, size, records, ends = working_memory(), 0, 0, []
    stored: list[list[StoredJudged]] = []
    for parts in shards:
        stored.append([])
        for part in parts:
            size, records = size + len(part.texts.data), records + len(part.texts.offsets) - 1
            _check_memory(size // _LONG_WORD_BYTES, records, memory)
            stored[-1].append(part)
        ends.append(records)
    texts = (part.texts.read() for parts in stored for part in parts)
    batches = (Documents(some, np.zeros(len(some), np.bool_), range(len(some))) for some in texts if len(some))
    tokens = tokenize_batches(batches, TokenSettings())
    _check_memory(len(tokens), records, memory)
    return zip(stored, np.split(first_copies(tokens, threshold) == np.arange(records), ends[:-1]), strict=True)


def _check_memory(words: int, records: int, memory: int) -> None:
    if (needed := words * BYTES_PER_WORD + records * BYTES_PER_RECORD) > memory:
        raise LimitError(
            f"Finding duplicates takes {BYTES_PER_WORD} bytes for each word and {BYTES_PER_RECORD} for each record, so "
            f"the first {records:,} need {((needed + OVERHEAD_BYTES) >> 20) + 1:,} MB or more; "
            f"give a larger {spell('memory')}, or filter the input in parts."
        )


def without_copies(parts: Iterable[StoredJudged], is_first: Bools) -> Iterator[Judged]:
    at = 0
    for part in map(StoredJudged.load, parts):
        passing = part.passing
        copies = passing[~is_first[at : (at := at + len(passing))]]
        scores = part.scores.with_columns(part.scores[DROPPED_BY].scatter(copies, DUPLICATES))
        yield replace(part, scores=scores, dropped=part.dropped + Counter({DUPLICATES: len(copies)}))
