"""The probability of each token of a text, given those before it.

A probability is built up from the unigram's, an order at a time: each step looks the token up among the children of
its context in the trie, and combines what it finds with the context's backoff weight (`recurrence.extend`).
Those look-ups miss the cache, so the text is taken in tiles of a thousand tokens, and a whole tile goes through one
order before the next. Its look-ups are then independent, and the processor overlaps their waits.
The n-gram that ends at one token is the context of the next, so each node is found only once. In a long text, recent
bigrams are also remembered, since those of the commonest words take the longest searches.
"""

from typing import Any

import numpy as np

from tallygram.core.arrays import Floats, Ids, Ints
from tallygram.core.compiling.kernels import choose, inline, kernel
from tallygram.lm.options import HIGHEST_ORDER
from tallygram.lm.storage.recurrence import PackedModel, extend
from tallygram.lm.storage.trie import SIZE, VALUE, WEIGHT, find_children, number_at

_TILE_TOKENS = 1024
_PLAIN_ROWS, _MISS_ROWS, _MEMO_BITS = 7, 3, 15


def working_room(*, remembers: bool = False) -> Ints:
    """For `score_tokens`: two rows that `find_children` works in, five for a tile, and any for `_find_bigrams`."""
    rows = _PLAIN_ROWS + (_MISS_ROWS + (2 << _MEMO_BITS) // _TILE_TOKENS) * remembers
    return np.full((rows, _TILE_TOKENS + HIGHEST_ORDER), -1, np.int64)


@inline
def _memo_place(key: Any) -> Any:
    return (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _MEMO_BITS)) * np.uint64(2)


@inline
def _find_bigrams(model: PackedModel, level: int, nodes: Ints, wanted: Ids, room: Ints) -> None:
    # `find_children` for level 1, through a direct-mapped cache in which each pair of words is followed by its node.
    keys, places, contexts = room[_PLAIN_ROWS], room[_PLAIN_ROWS + 1], room[_PLAIN_ROWS + 2]
    memo, missed, one = room[_PLAIN_ROWS + _MISS_ROWS :].reshape(-1), np.uint64(0), np.uint64(1)
    for index in range(len(nodes)):
        context, word = nodes[index], wanted[index]
        key = context << 32 | np.int64(word)
        keys[missed], places[missed], contexts[missed], wanted[missed] = key, index, context, word
        nodes[index] = memo[_memo_place(key) + one]
        missed += np.uint64(memo[_memo_place(key)] != key)
    find_children(model.data, model.layout, level, contexts[:missed], wanted, room)
    for index in range(missed):
        place = _memo_place(keys[index])
        memo[place], memo[place + one], nodes[np.uint64(places[index])] = keys[index], contexts[index], contexts[index]


@kernel
def score_tokens(model: PackedModel, all_ids: Ids, offset: int, found: Floats, room: Ints) -> None:
    """Fill ``found`` for the ids from ``offset`` on. A sentence marker that is not predicted gets 1."""
    # The first `count` of `places` are the tile's tokens that are still in play at this level, and `nodes` are their
    # n-grams in the trie, or -1. The lists are packed by always writing and sometimes advancing, which needs no branch.
    data, layout = model.data, model.layout
    order, end, start = len(layout), layout[0, SIZE] - 3, layout[0, SIZE] - 1
    places, nodes, wanted = room[2], room[3], room[4].view(np.uint32)
    probabilities, weights = room[5].view(np.float64), room[6].view(np.float64)
    # Under most methods, a context that is not stored leaves a probability as it is.
    unseen_matters = model.unseen_weight != 1 or model.uniform != 0
    for first in range(0, len(found), _TILE_TOKENS):
        size, back = min(_TILE_TOKENS, len(found) - first), min(order - 1, offset + first)
        ids, count = all_ids[offset + first - back : offset + first + size], 0
        for at in range(len(ids)):
            probabilities[at] = number_at(data, layout, 0, np.int64(ids[at]), VALUE)
            places[np.uint64(count)], nodes[np.uint64(count)] = at, ids[at]
            count += int((ids[at] != start) | model.has_markers)
        for level in range(1, order):
            contexts, count = count, 0
            for index in range(contexts):
                place, node, slot = places[index] + 1, nodes[index], np.uint64(count)
                word = ids[np.uint64(min(place, len(ids) - 1))]
                places[slot], nodes[slot], wanted[slot] = place, node, word
                count += int((place < len(ids)) & (word != start) & ((node >= 0) | unseen_matters))
            for index in range(count):
                weight = number_at(data, layout, level - 1, max(nodes[index], 0), WEIGHT)
                weights[index] = choose(nodes[index] >= 0, weight, model.unseen_weight)
            if level == 1 and len(room) > _PLAIN_ROWS:
                _find_bigrams(model, level, nodes[:count], wanted, room)
            else:
                find_children(data, layout, level, nodes[:count], wanted, room)
            for index in range(count):
                node, slot = nodes[index], np.uint64(places[index])
                value = number_at(data, layout, level, max(node, 0), VALUE) * np.float64(node >= 0)
                probabilities[slot] = extend(model, probabilities[slot], weights[index], value, node >= 0)
        for at in range(size):
            word = ids[back + at]
            is_free = (word == start) | ((word == end) & (not model.has_markers))
            found[first + at] = 1.0 if is_free else probabilities[back + at]


@kernel
def sum_of_logs(model: PackedModel, ids: Ids, offset: int, found: Floats, room: Ints) -> float:
    """`score_tokens`, added up in bits."""
    score_tokens(model, ids, offset, found, room)
    total = 0.0
    for probability in found:
        total += np.log2(probability)
    return total
