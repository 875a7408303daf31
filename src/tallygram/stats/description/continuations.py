"""What follows a corpus's commonest openings."""

import numpy as np

from tallygram.counts.ngrams.counting import count_ngrams
from tallygram.counts.ranking import ranked_rows
from tallygram.tokens.scanning.scanner import SPACE
from tallygram.tokens.tokens import Tokens

_TRIPLES = 200


def continuations(tokens: Tokens, openings: int, top: int) -> list[tuple[str, list[tuple[str, float]]]]:
    """Pairs that open the commonest triples, no two with a word in common, and each one's commonest third words.

    A word's share is ``c(a b word) / c(a b any word)``.
    """
    triples, used = count_ngrams(tokens, 3, top=_TRIPLES), set[int]()
    found: list[tuple[str, list[tuple[str, float]]]] = []
    ids, breaks, words = tokens.ids, tokens.breaks, tokens.vocabulary
    for first, second, _ in triples.grams[ranked_rows(triples.counts, _TRIPLES)].tolist():
        if used.isdisjoint((first, second)) and len(found) < openings:
            used |= {first, second}
            at = np.flatnonzero(ids[:-2] == first)
            at = at[(ids[at + 1] == second) & (breaks[at + 1] <= SPACE) & (breaks[at + 2] <= SPACE)]
            thirds, counts = np.unique(ids[at + 2], return_counts=True)
            best = [(words[int(thirds[row])], float(counts[row] / len(at))) for row in ranked_rows(counts, top)]
            found.append((f"{words[first]} {words[second]}", best))
    return found
