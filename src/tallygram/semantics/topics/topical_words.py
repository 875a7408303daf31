"""Which words can belong to a topic: not function words, not the very rare, and not one book's names."""

import numpy as np

from tallygram.core.arrays import Bools, Floats, Ints
from tallygram.counts.ranking import best_rows
from tallygram.semantics.topics.passages import BOOK_PASSAGES, Passages
from tallygram.stats.hiding import likely_function_words, listed_languages
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.tokens import Tokens

MOST_WORDS = 20_000
_FEWEST_DOCUMENTS = 3
# Single letters of alphabets, and addresses. A single Chinese character is a word.
_NO_WORD = r"^[^\p{Han}\p{Hangul}]$|@|://|^www\."
_GERMAN_ARTICLE = "^(?:d(?:e[mnrs]|ie|as)|[aiv]o?m|zu[mr]|(?:[dkms]?ein|ihr|dies)(?:e[mnrs]?)?)$"


def topical_words(passages: Passages) -> Bools:
    """A mask over the vocabulary."""
    tokens, spread = passages.tokens, passages.counts.spread()
    kept = tokens.vocabulary.has_letter & (spread >= (2 if len(passages.counts) < 1000 else 3))
    kept &= ~tokens.vocabulary.series.str.contains(_NO_WORD).to_numpy()
    languages = listed_languages(tokens)
    kept &= ~likely_function_words(tokens, languages) & ~_everywhere(passages, spread)
    if len(passages.counts) > tokens.document_count:
        kept &= ~_of_few_documents(passages, kept, is_german="de" in languages)
    kept[np.setdiff1d(np.flatnonzero(kept), best_rows(spread * kept, MOST_WORDS))] = False
    return kept


def _everywhere(passages: Passages, spread: Ints) -> Bools:
    """The common words that are spread almost as evenly as chance would spread them, in whatever language."""
    tokens, found = passages.tokens, np.zeros(len(spread), np.bool_)
    lengths, times = np.unique(np.diff(passages.bounds), return_counts=True)
    common = np.flatnonzero(spread > len(passages.counts) / 8)
    expected = (-np.expm1(-np.outer(tokens.frequencies[common] / len(tokens), lengths)) * times).sum(axis=1)
    # In short texts no word repeats, so that all look evenly spread.
    found[common] = (spread[common] > 0.8 * expected) & (len(tokens) > 50 * len(passages.counts))
    return found | (spread > 0.8 * len(passages.counts))


def _of_few_documents(passages: Passages, kept: Bools, *, is_german: bool) -> Bools:
    """The words that belong to one or two long documents among many, and the names in books."""
    sizes, counts = passages.per_document, passages.counts.keep_columns(kept)
    counts.counts[:] = 1
    held = counts.by_column(passages.documents, len(sizes))

    def by_word(values: Ints) -> Ints:
        return np.add.reduceat(values, held.offsets[:-1])

    # `sum(n) ** 2 / sum(n ** 2)` is the number of documents in effect, where some hold many more passages than others.
    spread, squares = by_word(held.counts), by_word(held.counts**2)
    documents: Floats = spread**2 / squares
    found, may_be_name = np.zeros_like(kept), np.zeros_like(kept)
    found[kept] = documents < min(_FEWEST_DOCUMENTS, sizes.sum() ** 2 / (sizes**2).sum() / 4)
    is_of_books = 2 * by_word(held.counts * (sizes >= BOOK_PASSAGES)[held.columns]) > spread
    may_be_name[kept] = is_of_books | ((documents < _FEWEST_DOCUMENTS) & (squares > 2 * spread))
    if passages.tokens.original is not None:
        found |= _names(passages.tokens, may_be_name & ~found, is_german=is_german)
    return found


def _names(tokens: Tokens, among: Bools, *, is_german: bool) -> Bools:
    """Which of these types mostly have a capital inside a sentence."""
    is_capital = np.array([chr(code).isupper() for code in range(0x800)])
    positions = np.flatnonzero(among[tokens.ids] & (tokens.breaks != SENTENCE))
    starts, data = tokens.byte_spans(positions)[0], tokens.text.texts.data
    first, second = (data.take(starts + step, mode="clip").astype(np.int16) for step in (0, 1))
    # The alphabets that have capitals take one or two bytes of UTF-8 for a letter.
    codes = np.where(first < 0x80, first, ((first & 0x1F) << 6 | second & 0x3F) * (first < 0xE0))
    votes = np.where(is_capital[codes], 1, -1)
    if is_german:
        # Every noun has a capital, but a name seldom follows an article.
        is_article = tokens.vocabulary.series.str.contains(_GERMAN_ARTICLE).to_numpy()
        votes[is_article[tokens.ids[positions - 1]]] = -6
    return np.bincount(tokens.ids[positions], votes, len(among)) > 0
