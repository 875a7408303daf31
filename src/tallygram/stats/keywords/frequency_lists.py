"""A frequency list, recounted under our token rules."""

from dataclasses import replace

import polars as pl

from tallygram.core.errors import InputError
from tallygram.core.progress import notice
from tallygram.counts.matrices.document_term import count_matrix
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.tokens import forms
from tallygram.tokens.settings import TokenSettings


def counts_in_list(entries: pl.DataFrame, n: int, settings: TokenSettings) -> pl.DataFrame:
    """The ``ngram count`` of a list under our rules, so that "The" joins "the" and punctuation goes."""
    if settings.unit == "char":
        spelled = pl.Series([forms.fold(entry, settings) for entry in entries["ngram"]], dtype=pl.String)
        lengths = spelled.str.len_chars()
        table = entries.with_columns(ngram=spelled).filter(lengths == n).group_by("ngram").agg(pl.sum("count"))
    else:
        lengths = entries["ngram"].str.count_matches(r"\S+")
        entries = entries.filter(lengths <= n)
        corpus = Corpus.from_texts(entries["ngram"].to_list())
        tokens = tokenize(corpus, replace(settings, min_word_count=1, sentence_pattern=None), keep_text=False)
        matrix = count_matrix(tokens, [n])
        table = pl.DataFrame({"ngram": matrix.terms, "count": entries["count"].to_numpy() @ matrix.counts})
    if len(lengths) and not (lengths == n).any():
        raise InputError(f"The frequency list holds {lengths.mode().min()!s}-grams, not {n}-grams; give that order.")
    if others := (lengths != n).sum():
        notice(f"Left out {others:,} of the frequency list's entries, which are not {n}-grams.")
    return table.filter(pl.col("count") > 0)
