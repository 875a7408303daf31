"""Making each occurrence of a phrase one token."""

from functools import lru_cache

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints
from tallygram.core.kernels import kernel
from tallygram.core.strings import Strings
from tallygram.core.threads import slices, thread_each
from tallygram.tokens.interning import ABSENT
from tallygram.tokens.phrase_search import Matches
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.stream import SLICE_TOKENS, Stream, frequencies
from tallygram.tokens.vocabulary import Vocabulary
from tallygram.tokens.word_lists import PHRASE_JOINER, WordList


def merged(
    stream: Stream, vocabulary: Vocabulary, phrases: tuple[str, ...], settings: TokenSettings
) -> tuple[Stream, Vocabulary]:
    """Where two phrases overlap, the one that starts first wins, and then the longer."""
    words = vocabulary.strings
    matches = Matches.concat(listed.phrase_matches(stream, words) for listed in _lists_of(phrases, settings))
    if not len(matches.starts):
        return stream, vocabulary
    # Each match is spelled from its own tokens, and numbered after the words.
    ids, spellings, sizes = np.full(len(stream.ids), ABSENT, np.uint32), [words], [np.ones(len(words), np.int64)]
    for size in np.flatnonzero(np.bincount(matches.sizes)):
        starts = matches.starts[matches.sizes == size]
        found, places = Vocabulary.build(words.join_rows(stream.ids[starts[:, None] + np.arange(size)], PHRASE_JOINER))
        ids[starts] = places + sum(map(len, spellings))
        spellings.append(found.strings)
        sizes.append(np.full(len(found), size))
    documents, breaks, spans = stream.documents.copy(), np.empty_like(stream.breaks), np.empty_like(stream.spans)
    count = _merge(stream.ids, stream.breaks, stream.spans, documents, np.concatenate(sizes), ids, breaks, spans)
    ids, spelled = ids[:count], Strings.concat(spellings)
    used = np.flatnonzero(frequencies(ids, len(spelled)))
    new_ids = np.empty(len(spelled), np.uint32)
    vocabulary, new_ids[used] = Vocabulary.build(spelled.take(used))
    thread_each(lambda part: new_ids.take(ids[part], out=ids[part]), slices(count, SLICE_TOKENS))
    return Stream(ids, breaks[:count], documents, spans[:count]), vocabulary


@lru_cache(maxsize=8)
def _lists_of(phrases: tuple[str, ...], settings: TokenSettings) -> list[WordList]:
    """Where case is kept, a phrase with a capital matches only so, and one without matches in any case."""
    by_rule: dict[bool, list[str]] = {}
    for phrase in phrases:
        by_rule.setdefault(not settings.pretokenized and phrase == phrase.lower(), []).append(phrase)
    return [WordList(listed, settings, any_case=any_case, wildcards=False) for any_case, listed in by_rule.items()]


@kernel
def _merge(
    ids: Ids, breaks: Bytes, spans: Ids, documents: Ints, sizes: Ints, out_ids: Ids, out_breaks: Bytes, out_spans: Ids
) -> int:
    # `out_ids` comes in as the longest match at each place, and is written no further than it has been read.
    at = count = 0
    for document in range(len(documents)):
        while at < documents[document]:
            token = ids[at] if out_ids[at] == ABSENT else out_ids[at]
            last = at + sizes[token] - 1
            out_ids[count], out_breaks[count] = token, breaks[at]
            if len(spans):
                out_spans[count, 0], out_spans[count, 1] = spans[at, 0], spans[last, 1]
            at, count = last + 1, count + 1
        documents[document] = count
    return count
