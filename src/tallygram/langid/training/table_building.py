"""From a vocabulary for each label to the tables of an identifier, within a fixed size.

The letter models come first. A word then enters the lexicon for a label only if ``P(listed) + P(spelling)`` is notably
above its spelling's probability alone. Words that many labels share get a whole row; the rest compete for the buckets
by their frequency times what spelling alone would get wrong.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints, Keys, offsets_from, owners
from tallygram.core.progress import track
from tallygram.core.running.threads import slices, thread_map
from tallygram.langid.letters import KINDS
from tallygram.langid.scoring.word_scores import spell_all
from tallygram.langid.tables import (
    CAP,
    COST_BITS,
    COST_STEP,
    FIRST,
    IS_ROW,
    LABELS,
    MOST_ENTRIES,
    OPENING_ROW,
    SPELLING_ROWS,
    UNIT,
    WORD_ROWS,
    Tables,
    bucketed,
    padded,
)
from tallygram.langid.training.letter_models import spelling_rows
from tallygram.langid.training.word_weights import WordWeights, runs

# A model stays under 45 MB, whatever it is trained on.
_WORD_BYTES = 30_500_000
_WORD_ROW_BYTES = 3_500_000
_SPELLING_ROW_BYTES = 9_900_000
_MOST_SPELLING_ROWS = 1 << 17

_LEAST_SCRIPT_SHARE = 0.1
"""A label is written in the scripts that have this share of its words."""
_WORDS_AT_ONCE = 1 << 12
_NOT_IN_SCRIPT = 255
_CACHE_LINE = 64


class _Script(NamedTuple):
    """A script that several labels are written in."""

    number: int
    labels: Ints
    vocabularies: list[WordWeights]

    @property
    def width(self) -> int:
        return padded(int(self.labels[-1] - self.labels[0]) + 1)


class _Entries(NamedTuple):
    """Words, and for each a run of payloads."""

    keys: Keys
    worth: Floats
    sizes: Ints
    payloads: Ids


def build_tables(vocabularies: Mapping[str, WordWeights], order: int) -> tuple[list[str], Tables]:
    """The labels in the order of their lanes, and the tables. Each vocabulary has words, and unseen weight."""
    shares = {
        label: np.bincount(vocabulary.words.scripts, vocabulary.weights, KINDS) / vocabulary.weights.sum()
        for label, vocabulary in vocabularies.items()
    }
    main = {label: int(share.argmax()) for label, share in shares.items()}
    # The script with most labels goes first, where its vectors fall on cache lines.
    # A label that also uses that script comes straight after its labels, to keep the rows narrow.
    crowds = Counter(main.values())
    widest = min(crowds, key=lambda script: (-crowds[script], script))
    is_apart = {label: share[widest] < _LEAST_SCRIPT_SHARE for label, share in shares.items()}
    labels = sorted(vocabularies, key=lambda label: (-crowds[main[label]], main[label], is_apart[label], label))
    uses = np.array([shares[label] >= min(_LEAST_SCRIPT_SHARE, shares[label].max()) for label in labels])
    layout = np.zeros((KINDS, SPELLING_ROWS + 1), np.int64)
    shared = []
    for number in sorted(np.flatnonzero(uses.any(axis=0)).tolist(), key=lambda number: -crowds[number]):
        members = np.flatnonzero(uses[:, number])
        layout[number, [FIRST, LABELS]] = members[0], members[-1] - members[0] + 1
        if len(members) > 1:
            own = [vocabularies[labels[at]].in_script(number).scaled(1) for at in members]
            shared.append(_Script(number, members, own))
    with track("Training", 2 * sum(len(script.labels) for script in shared)) as advance:
        tables = _with_spellings(layout, shared, order)
        advance(sum(len(script.labels) for script in shared))
        rows, entries = [np.pad(tables.rows, (0, -len(tables.rows) % _CACHE_LINE))], []
        for script, most in zip(shared, _row_allowances(shared, _WORD_ROW_BYTES, IS_ROW), strict=True):
            layout[script.number, WORD_ROWS] = sum(map(len, rows))
            word_rows, script_entries = _words(tables, script, most)
            rows.append(word_rows.ravel())
            entries.append(script_entries)
            advance(len(script.labels))
    return labels, tables._replace(words=_word_buckets(entries), rows=np.concatenate(rows))


def _row_allowances(shared: Sequence[_Script], size: int, most: int) -> list[int]:
    """How many rows each script may have, so that all together take ``size`` bytes."""
    claims = [len(script.labels) ** 0.6 for script in shared]
    whole = sum(claim * script.width for claim, script in zip(claims, shared, strict=True))
    return [min(int(size * claim / whole), most) for claim in claims]


def _with_spellings(layout: Ints, shared: Sequence[_Script], order: int) -> Tables:
    rows, keys, numbers = [np.empty(0, np.uint8)], [np.empty(0, np.uint64)], [np.empty(0, np.uint32)]
    allowances = _row_allowances(shared, _SPELLING_ROW_BYTES, _MOST_SPELLING_ROWS - OPENING_ROW - 1)
    for script, most in zip(shared, allowances, strict=True):
        script_keys, costs = spelling_rows(script.vocabularies, script.number, order, most)
        block = np.full((len(costs), script.width), _NOT_IN_SCRIPT, np.uint8)
        block[:, script.labels - script.labels[0]] = costs
        layout[script.number, SPELLING_ROWS] = sum(map(len, rows))
        rows.append(block.ravel())
        keys.append(script_keys)
        numbers.append(np.arange(OPENING_ROW + 1, len(costs), dtype=np.uint32))
    payloads = np.concatenate(numbers)
    # Low numbers are short n-grams, which must find room.
    first = np.argsort(payloads, kind="stable")
    spellings = bucketed(np.concatenate(keys)[first], first, np.ones(len(first)), payloads, _WORD_BYTES)
    return Tables(layout, spellings[:0], spellings, np.concatenate(rows), order)


def _spelled(tables: Tables, script: _Script, vocabulary: WordWeights, words: slice) -> Array:
    """A row of log probabilities for each of these words."""
    scores = np.empty((words.stop - words.start, script.width), np.int16)
    spell_all(tables, vocabulary.words, words.start, words.stop, scores.ravel())
    return scores


def _word_scores(tables: Tables, script: _Script, member: int) -> Array:
    """For each word of a label: its score, its score by spelling alone, and the best of those in any label."""
    vocabulary, lane = script.vocabularies[member], script.labels[member] - script.labels[0]
    scores = np.empty((3, len(vocabulary)), np.int16)
    for words in slices(len(vocabulary), _WORDS_AT_ONCE):
        spelled = _spelled(tables, script, vocabulary, words)
        scores[1:, words] = spelled[:, lane], spelled.max(axis=1)
    scores[0] = np.rint(UNIT * np.logaddexp(np.log(vocabulary.weights), scores[1] / UNIT))
    return scores


def _words(tables: Tables, script: _Script, most_rows: int) -> tuple[Bytes, _Entries]:
    """Rows for the words that are common in many labels, and entries for all."""
    scores = np.hstack(list(thread_map(lambda member: _word_scores(tables, script, member), range(len(script.labels)))))
    pairs = WordWeights.concat(script.vocabularies)
    labels = np.repeat(script.labels, [len(vocabulary) for vocabulary in script.vocabularies])
    sorting, starts = runs(pairs.words.hashes)
    word_of = owners(np.append(starts, len(sorting))).astype(np.int64)
    # Within a word the best label comes first, and ties do not depend on the sort.
    sorting = sorting[
        np.argsort(word_of << 26 | -scores[0, sorting].astype(np.int64) << 10 | labels[sorting], kind="stable")
    ]
    (score, spelled, best_spelled), labels, weights = scores[:, sorting], labels[sorting], pairs.weights[sorting]
    best = np.maximum(score[starts], best_spelled[starts])[word_of]
    # A pair matters as far as it lifts its label above where spelling leaves it.
    is_useful = (score > best - CAP) & (score > spelled + COST_STEP)
    worth = np.add.reduceat(weights * is_useful * np.minimum(best_spelled - spelled + UNIT, CAP), starts)
    sizes = np.add.reduceat(is_useful, starts, dtype=np.int64)
    candidates = np.flatnonzero(sizes > 2)
    claims = (np.add.reduceat(weights, starts) * sizes**2)[candidates]
    in_rows = np.sort(candidates[np.argsort(-claims, kind="stable")[:most_rows]])

    row_of = np.full(len(starts), -1)
    row_of[in_rows] = np.arange(len(in_rows))
    block = _spelled(tables, script, pairs.take(sorting[starts[in_rows]]), slice(0, len(in_rows)))
    in_row = row_of[word_of] >= 0
    block[row_of[word_of[in_row]], labels[in_row] - script.labels[0]] = score[in_row]
    rows = np.maximum(block - (block.max(axis=1, keepdims=True) - CAP), 0).astype(np.uint8)

    ranks = np.cumsum(is_useful)
    ranks -= (ranks - is_useful)[starts][word_of]
    is_kept = is_useful & (ranks <= np.where(in_row, 1, MOST_ENTRIES))
    costs = np.minimum(np.rint(-score / COST_STEP), (1 << COST_BITS) - 1).astype(np.int64)
    payloads = np.where(in_row, IS_ROW | row_of[word_of], labels << COST_BITS | costs)[is_kept].astype(np.uint32)
    sizes = np.add.reduceat(is_kept, starts, dtype=np.int64)
    return rows, _Entries(pairs.words.hashes[sorting[starts]], worth, sizes, payloads)


def _word_buckets(parts: Sequence[_Entries]) -> Ids:
    nothing = _Entries(np.empty(0, np.uint64), np.empty(0), np.empty(0, np.int64), np.empty(0, np.uint32))
    keys, worth, sizes, payloads = map(np.concatenate, zip(nothing, *parts, strict=True))
    first = np.argsort(-(worth / np.maximum(sizes, 1)).astype(np.float32), kind="stable")
    return bucketed(keys[first], offsets_from(sizes)[first], sizes[first], payloads, _WORD_BYTES)
