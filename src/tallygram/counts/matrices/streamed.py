"""The matrix of a large corpus's words, counted a group of documents at a time, to save holding all its tokens."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from tallygram.core.interning import Interner
from tallygram.core.running.budget import current
from tallygram.core.running.threads import working_memory
from tallygram.counts.matrices.document_term import DocumentTermMatrix, Trimming, trimmed, with_notice
from tallygram.counts.matrices.terms import Terms, summed
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.metadata.fields import groups
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import as_frame
from tallygram.sources import token_groups
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary

# The most that the cells and the documents' fields take, for each byte of text.
_BYTES_PER_BYTE = 6
_UNPACKED = {"", ".txt", ".md", ".csv", ".tsv", ".json", ".jsonl"}


def can_stream(corpus: Corpus, settings: TokenSettings) -> bool:
    """Whether the corpus is large enough to gain by it, and its size on disk shows that its matrix will fit."""
    size = sum(file.size for file in corpus.files)
    is_known = all(file.size or not file.listed for file in corpus.files)
    is_known &= all(Path(file.name).suffix.lower() in _UNPACKED for file in corpus.files)
    is_local = settings.unit == "word" and settings.min_word_count == 1 and current().executor is None
    return is_local and is_known and 2 * token_groups.GROUP_BYTES < size <= working_memory() // _BYTES_PER_BYTE


def word_matrix(corpus: Corpus, settings: TokenSettings, by: str | None, trimming: Trimming) -> DocumentTermMatrix:
    words, parts, lengths, begins, is_continued = Interner(), [], [], [], False
    fields: list[pl.DataFrame | range] = []
    for tokens, goes_on in token_groups.token_groups(corpus, settings):
        cells = count_rows(tokens.ids, tokens.documents, len(tokens.vocabulary))
        parts.append((cells, words.add(tokens.vocabulary.strings), tokens.frequencies))
        fields += tokens.fields[is_continued:]
        lengths.append(np.diff(tokens.documents))
        begins.append(np.arange(tokens.document_count) >= is_continued)
        is_continued = goes_on
        del tokens
    vocabulary, ids = Vocabulary.build(words.strings)
    totals = np.zeros(len(vocabulary), np.int64)

    def renumbered() -> RowCounts:
        # Both vocabularies are sorted, so the columns of a row still ascend.
        cells, numbers, frequencies = parts.pop(0)
        totals[ids[numbers]] += frequencies
        return replace(cells, columns=ids[numbers][cells.columns])

    room = sum(len(cells.counts) for cells, *_ in parts)
    cells = RowCounts.collected((renumbered() for _ in range(len(parts))), room, len(vocabulary))
    labels, group_of = groups(as_frame(fields), by or "document")
    group_of = group_of[np.cumsum(np.concatenate(begins)) - 1]
    grams = np.arange(len(vocabulary), dtype=np.uint32).reshape(-1, 1)
    terms = Terms.numbered([NgramCounts(grams, totals, vocabulary, " ", int(totals.sum()), len(vocabulary))])
    matrix = DocumentTermMatrix(*summed(cells, np.concatenate(lengths), group_of, len(labels)), labels, terms)
    return with_notice(trimmed(matrix, trimming), has_tokens=bool(len(vocabulary)))
