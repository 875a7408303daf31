"""Making each occurrence of a phrase one token."""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints, read_only
from tallygram.core.compiling.kernels import kernel
from tallygram.core.interning import Interner
from tallygram.core.running.threads import slices, thread_each
from tallygram.core.strings import Strings
from tallygram.tokens.lists.word_lists import PHRASE_JOINER, WordList
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import SLICE_TOKENS, Stream, frequencies


def merged(
    stream: Stream, vocabulary: Vocabulary, phrases: tuple[str, ...], settings: TokenSettings
) -> tuple[Stream, Vocabulary]:
    """Where two phrases overlap, the one that starts first wins, and then the longer."""
    words = vocabulary.strings
    sizes = np.ones(len(stream.ids), np.uint8)
    for listed in _lists_of(phrases, settings):
        matches = listed.phrase_matches(stream, words)
        np.maximum.at(sizes, matches.starts, matches.sizes.astype(np.uint8))
    if not (room := np.count_nonzero(sizes > 1)):
        return stream, vocabulary
    ids, breaks, spans = np.empty_like(stream.ids), np.empty_like(stream.breaks), np.empty_like(stream.spans)
    documents, chosen = stream.documents.copy(), np.empty((2, room + 1), np.int64)
    count, merges = _merge(stream.ids, stream.breaks, stream.spans, documents, sizes, ids, breaks, spans, chosen)
    starts, places = chosen[:, :merges]
    numbers, spellings = _spelled(stream.ids, starts, starts + sizes[starts], words)
    ids, spelled = ids[:count], Strings.concat([words, spellings])
    ids[places] = len(words) + numbers
    used = np.flatnonzero(frequencies(ids, len(spelled)))
    new_ids = np.empty(len(spelled), np.uint32)
    vocabulary, new_ids[used] = Vocabulary.build(spelled.take(used))
    thread_each(lambda part: new_ids.take(ids[part], out=ids[part]), slices(count, SLICE_TOKENS))
    return Stream(ids, breaks[:count], documents, spans[:count]), vocabulary


def _spelled(ids: Ids, starts: Ints, ends: Ints, words: Strings) -> tuple[Ids, Strings]:
    """Number the distinct ones among these ascending runs of tokens, and spell each from its own words."""
    runs, numbers = Interner(), np.empty(len(starts), np.uint32)
    # The interner compares bytes, and takes positions of 32 bits.
    for low in range(0, len(ids), SLICE_TOKENS):
        part = slice(*np.searchsorted(starts, [low, low + SLICE_TOKENS]))
        first, last = ((4 * (bounds[part] - low)).astype(np.uint32) for bounds in (starts, ends))
        runs.add_spans(read_only(ids[low:].view(np.uint8)), first, last, numbers[part])
    listed, bounds = words.take(runs.strings.data.view(np.uint32)).to_list(), (runs.strings.offsets // 4).tolist()
    return numbers, Strings.from_texts(PHRASE_JOINER.join(listed[start:end]) for start, end in pairwise(bounds))


@lru_cache(maxsize=8)
def _lists_of(phrases: tuple[str, ...], settings: TokenSettings) -> list[WordList]:
    """Where case is kept, a phrase with a capital matches only so, and one without matches in any case."""
    by_rule: dict[bool, list[str]] = {}
    for phrase in phrases:
        by_rule.setdefault(not settings.pretokenized and phrase == phrase.lower(), []).append(phrase)
    plain = replace(settings, phrases=())
    return [WordList(listed, plain, any_case=any_case, wildcards=False) for any_case, listed in by_rule.items()]


@kernel
def _merge(
    ids: Ids, breaks: Bytes, spans: Ids, documents: Ints, sizes: Bytes,
    out_ids: Ids, out_breaks: Bytes, out_spans: Ids, chosen: Ints,
) -> tuple[int, int]:  # fmt: skip
    # `sizes` has the longest match at each place, or 1. `chosen` gets the old and new place of each that is merged.
    at = count = merges = 0
    for document in range(len(documents)):
        while at < documents[document]:
            last = at + sizes[at] - 1
            out_ids[count], out_breaks[count] = ids[at], breaks[at]
            chosen[0, merges], chosen[1, merges] = at, count
            if len(spans):
                out_spans[count, 0], out_spans[count, 1] = spans[at, 0], spans[last, 1]
            at, count, merges = last + 1, count + 1, merges + (last > at)
        documents[document] = count
    return count, merges
