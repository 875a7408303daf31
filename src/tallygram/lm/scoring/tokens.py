"""The probability of each token of a text, given those before it."""

import numpy as np

from tallygram.core.arrays import Floats, Ids, Ints
from tallygram.core.kernels import choose, kernel
from tallygram.lm.options import HIGHEST_ORDER
from tallygram.lm.storage.recurrence import PackedModel, extend
from tallygram.lm.storage.trie import SIZE, VALUE, WEIGHT, find_children, number_at

_TILE_TOKENS = 1024
_OUTSIDE = -2
"""In place of a node: the n-gram would reach back past the start of its sentence."""


def working_room() -> Ints:
    """For `score_tokens`: two rows that `find_children` works in, then a tile's nodes, probabilities and weights."""
    return np.empty((5, _TILE_TOKENS + HIGHEST_ORDER), np.int64)


@kernel
def score_tokens(model: PackedModel, all_ids: Ids, offset: int, found: Floats, room: Ints) -> None:
    """Fill ``found`` for the marked ids from ``offset`` on. A marker that is not predicted gets 1."""
    # A tile goes up a level at a time. `nodes[i]` is the n-gram of that level that ends at token `i`.
    data, layout = model.data, model.layout
    order, end, start = len(layout), layout[0, SIZE] - 3, layout[0, SIZE] - 1
    nodes, probabilities, weights = room[2], room[3].view(np.float64), room[4].view(np.float64)
    for first in range(0, len(found), _TILE_TOKENS):
        size, back = min(_TILE_TOKENS, len(found) - first), min(order - 1, offset + first)
        ids = all_ids[offset + first - back : offset + first + size]
        for at in range(len(ids)):
            nodes[at] = _OUTSIDE if ids[at] == start and not model.has_markers else np.int64(ids[at])
            probabilities[at] = number_at(data, layout, 0, np.int64(ids[at]), VALUE)
        for level in range(1, order):
            context = _OUTSIDE
            for at in range(len(ids)):
                context, nodes[at] = nodes[at], choose(ids[at] == start, _OUTSIDE, context)
                weight = number_at(data, layout, level - 1, max(nodes[at], 0), WEIGHT)
                weights[at] = choose(nodes[at] >= 0, weight, model.unseen_weight)
            find_children(data, layout, level, nodes[: len(ids)], ids, room)
            for at in range(len(ids)):
                node, lower = nodes[at], probabilities[at]
                value = number_at(data, layout, level, max(node, 0), VALUE)
                higher = extend(model, lower, weights[at], value * np.float64(node >= 0), node >= 0)
                probabilities[at] = choose(node == _OUTSIDE, lower, higher)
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
