"""Which words a typed start may stand for, allowing for one typing slip and for missing accents and apostrophes.

This is a noisy-channel model over a trie of the vocabulary's letters. `_walk` searches the trie depth first, matching
typed letters against its edges. A path may spend one Damerau-Levenshtein edit (a letter missing, extra, wrong, or
swapped with the next), and any number of accents and marks. Each departure multiplies the path's weight by its
likelihood. A node stands for a range of word ids, so the result is a list of weighted ranges.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Bools, Floats, Ids, Ints
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.compiling.steady_kernels import steady
from tallygram.core.errors import check_choice
from tallygram.lm.ngram_model import NgramModel

LAYOUTS = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "qwertz": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
    "jcuken": ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
}
LEAST_LETTERS = 3
"""With fewer typed, nearly every word is within one slip."""

# The likelihood of each slip, relative to typing the right letter. They were chosen on books that no benchmark uses.
_MARK_LEFT_OUT = 0.3
_MARK_ADDED = 0.03
_MISSING = 0.01
_NEIGHBOUR = _SWAPPED = 0.005
_WRONG = _EXTRA = 0.0005

_UNMARKED = dict(zip("øłđħıß", "oldhis", strict=True))
_MARK = 0
"""The bare letter of an apostrophe, a hyphen or a combining accent."""
_NEIGHBOURS = 6
_LONGEST = 40
_ROOM = 1024
_NO_SLIP, _SLIPPED, _HALF_SWAPPED = range(3)


class Ranges(NamedTuple):
    """Runs of word ids, the heaviest first. A word's weight is that of the first run that holds it."""

    bounds: Ints
    weights: Floats

    @classmethod
    def exactly(cls, low: int, high: int) -> Ranges:
        return cls(np.array([[low, high]]), np.ones(1))

    def weights_of(self, ids: Ids) -> Floats:
        holds = (self.bounds[:, :1] <= ids) & (ids < self.bounds[:, 1:])
        return np.asarray((holds * self.weights[:, None]).max(axis=0, initial=0))


@cache
def _bare(letter: str) -> str:
    if letter in "'-\u200c" or unicodedata.combining(letter):
        return chr(_MARK)
    first, *rest = list(unicodedata.normalize("NFD", letter))
    return _UNMARKED.get(first, first) if all(map(unicodedata.combining, rest)) else letter


def _codes(text: str) -> Ids:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


class Keys(dict[int, str]):
    """For `str.translate`: each letter, then its bare form and the keys around it."""

    def __init__(self, layout: str | Sequence[str] | None) -> None:
        if isinstance(layout, str):
            check_choice("layout", layout.lower(), LAYOUTS)
            layout = LAYOUTS[layout.lower()]
        rows = [row.lower() for row in layout or ()]
        self._keys = {(y, x): key for y, row in enumerate(rows) for x, key in enumerate(row)}

    def __missing__(self, code: int) -> str:
        # Each row stands half a key to the right of the one above.
        steps = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))
        places = [place for place, key in self._keys.items() if key == chr(code)][:1]
        around = "".join(self._keys.get((y + down, x + right), "") for y, x in places for down, right in steps)
        self[code] = chr(code) + _bare(chr(code)) + around.ljust(_NEIGHBOURS, "\0")
        return self[code]


class LetterTree(NamedTuple):
    """A node for each start of a word, shortest first, so that a node's children lie together."""

    letters: Ids
    bare: Ids
    children: Ints
    """Where each node's children start."""
    bounds: Ints
    """The run of words that start so."""
    is_word: Bools

    @classmethod
    def of(cls, model: NgramModel) -> LetterTree:
        strings = model.words.vocabulary.strings
        codes, lengths = _codes(strings.decode(0, len(strings.data))), strings.lengths()
        starts, rows = np.cumsum(lengths) - lengths, np.arange(len(strings))
        nodes, count = np.zeros(len(rows), np.int64), 1
        levels = [(np.zeros(1, np.uint32), np.array([-1]), np.array([[0, len(rows)]]), np.zeros(1, np.bool_))]
        for depth in range(_LONGEST):
            goes_on = lengths[rows] > depth
            rows, parents = rows[goes_on], nodes[goes_on]
            if not len(rows):
                break
            letters = codes[starts[rows] + depth]
            is_new = np.append(True, (letters[1:] != letters[:-1]) | (parents[1:] != parents[:-1]))
            firsts = rows[is_new]
            bounds = np.column_stack([firsts, rows[np.roll(is_new, -1)] + 1])
            levels.append((letters[is_new], parents[is_new], bounds, lengths[firsts] == depth + 1))
            nodes, count = count + np.cumsum(is_new) - 1, count + len(firsts)
        letters, parents, bounds, is_word = map(np.concatenate, zip(*levels, strict=True))
        bare = np.bincount(letters).astype(np.uint32)
        bare[bare > 0] = _codes("".join(_bare(chr(code)) for code in np.flatnonzero(bare)))
        return cls(letters, bare[letters], np.searchsorted(parents, np.arange(count + 1)), bounds, is_word)

    def ranges(self, typed: str, keys: Keys, *, whole: bool = False) -> Ranges:
        """The words that may start with what was typed or, if it is ``whole``, that it may stand for."""
        rows = _codes(typed.translate(keys)).reshape(len(typed), 2 + _NEIGHBOURS)
        found = Ranges(np.empty((_ROOM, 2), np.int64), np.empty(_ROOM))
        count = _walk(self, rows, whole, Ranges(np.empty((_ROOM, 3), np.int64), np.empty(_ROOM)), found)
        return Ranges(found.bounds[:count], found.weights[:count])


def is_within_reach(typed: str) -> bool:
    return 0 < len(typed) <= _LONGEST // 2


@inline
def _push(stack: Ranges, size: Any, node: Any, at: Any, state: Any, weight: float) -> int:
    if size == len(stack.weights):
        return int(size)
    stack.bounds[size, 0], stack.bounds[size, 1], stack.bounds[size, 2], stack.weights[size] = node, at, state, weight
    return int(size + 1)


@inline
def _insert(found: Ranges, count: int, low: Any, high: Any, weight: Any) -> int:
    # Adds a range in its place by weight, unless there is no more room.
    if count == len(found.weights):
        return count
    at = count
    while at and found.weights[at - 1] < weight:
        found.bounds[at, 0], found.bounds[at, 1] = found.bounds[at - 1, 0], found.bounds[at - 1, 1]
        found.weights[at] = found.weights[at - 1]
        at -= 1
    found.bounds[at, 0], found.bounds[at, 1], found.weights[at] = low, high, weight
    return count + 1


@steady
@kernel
def _walk(tree: LetterTree, typed: Ids, whole: bool, stack: Ranges, found: Ranges) -> int:
    # A row of `typed` is a letter as `Keys` gives it. A row of the stack is a node, how many typed letters led to it,
    # and a state: the slip is still to spend, is spent, or is a swap whose second letter must come next.
    # The states are made plain integers, since Numba would compile `_push` anew for each constant.
    no_slip, slipped, half_swapped = np.int64(_NO_SLIP), np.int64(_SLIPPED), np.int64(_HALF_SWAPPED)
    count, size = 0, _push(stack, no_slip, no_slip, no_slip, no_slip if len(typed) >= LEAST_LETTERS else slipped, 1.0)
    while size:
        size -= 1
        node, at, state = stack.bounds[size, 0], stack.bounds[size, 1], stack.bounds[size, 2]
        weight, left = stack.weights[size], len(typed) - at
        if not left and node and (tree.is_word[node] or not whole):
            low = tree.bounds[node, 0]
            count = _insert(found, count, low, low + 1 if whole else tree.bounds[node, 1], weight)
        if not left and not whole:
            continue
        key = typed[at - int(state == half_swapped or not left)]
        after = slipped if state == half_swapped else state
        # Skip a typed character. An apostrophe or hyphen at the very end is no slip, as the word is still going on.
        if left > 1 and key[1] == _MARK and state != half_swapped:
            size = _push(stack, size, node, at + 1, state, weight * _MARK_ADDED)
        elif left and state == no_slip:
            size = _push(stack, size, node, at + 1, slipped, weight * _EXTRA)
        for child in range(tree.children[node], tree.children[node + 1]):
            letter, bare = tree.letters[child], tree.bare[child]
            if left and letter == key[0]:
                size = _push(stack, size, child, at + 1, after, weight)
            elif left and bare == key[1] != _MARK:
                size = _push(
                    stack, size, child, at + 1, after, weight * (_MARK_LEFT_OUT if key[0] == bare else _MARK_ADDED)
                )
            elif left and state == no_slip:
                is_near = False
                for other in key[2:]:
                    is_near |= other == letter
                # The words with a wrong last letter are among those found by taking it for an extra one.
                if is_near or whole or left > 1:
                    size = _push(stack, size, child, at + 1, slipped, weight * (_NEIGHBOUR if is_near else _WRONG))
                if left > 1 and letter == typed[at + 1, 0]:
                    size = _push(stack, size, child, at + 1, half_swapped, weight * _SWAPPED)
            # Skip a character of the word, which the typist left out.
            if bare == _MARK and node:
                size = _push(stack, size, child, at, state, weight * _MARK_LEFT_OUT)
            elif state == no_slip:
                size = _push(stack, size, child, at, slipped, weight * _MISSING)
    return count
