"""Dealing labelled documents into folds, whatever their order."""

from itertools import pairwise

import numpy as np
import xxhash

from tallygram.core.arrays import Ints, Keys
from tallygram.labelling.examples import Examples


def text_hashes(examples: Examples) -> Keys:
    texts = examples.documents.texts
    data, bounds = texts.data.data, pairwise(texts.offsets.tolist())
    return np.array([xxhash.xxh3_64_intdigest(data[start:end]) for start, end in bounds], np.uint64)


def text_ranks(hashes: Keys, label_of: Ints) -> Ints:
    """Each document's number, from 1, among its label's different texts. Modulo k, that is its fold."""
    order = np.lexsort((hashes, label_of))
    hashes, label_of = hashes[order], label_of[order]
    running = np.cumsum(np.append(True, (hashes[1:] != hashes[:-1]) | (label_of[1:] != label_of[:-1])))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = running - running[np.searchsorted(label_of, label_of)] + 1
    return ranks


def texts_by_label(ranks: Ints, label_of: Ints) -> Ints:
    """How many different texts each label has."""
    sizes = np.zeros(label_of.max() + 1, np.int64)
    np.maximum.at(sizes, label_of, ranks)
    return sizes
