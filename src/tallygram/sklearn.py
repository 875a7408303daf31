"""A scikit-learn transformer from raw text to TF-IDF. It needs the extra ``sklearn``."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints
from tallygram.core.errors import InputError, OptionError, check_choice, require
from tallygram.counts.matrices.document_term import Trimming, count_matrix
from tallygram.counts.orders import Orders, orders_of
from tallygram.counts.rows import RowCounts
from tallygram.reading.corpus import Corpus
from tallygram.reading.strings import in_our_terms
from tallygram.sources.stem_language import check_stem_language
from tallygram.stats.keywords.weighting import Weighting, check_scheme
from tallygram.tokens.rules.options import TokenOptions
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.sklearn_rules import sklearn_characters, sklearn_words
from tallygram.tokens.tokenizer import tokenize_batches
from tallygram.tokens.tokens import Tokens

require("sklearn", "sklearn")

from scipy.sparse import csr_matrix  # noqa: E402
from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402


class NgramVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Turn texts into a sparse matrix of weighted word or character n-grams.

    Parameters
    ----------
    n, min_count, min_documents, max_documents, max_terms
        As in `tallygram.document_term_matrix`.
    scheme
        As in `tallygram.tfidf`, or ``None`` for the counts. The default suits linear models.
    rules
        ``"tallygram"``, or ``"sklearn"`` to cut text as ``TfidfVectorizer`` does, which gives exactly its matrix.
    unit, keep_case, stopwords
        As in `tallygram.tokenize`.
    token_options
        Any other options of `tallygram.tokenize`, in a dictionary.
    dtype
        ``numpy.float64`` or ``numpy.float32``.

    Examples
    --------
    >>> vectorizer = NgramVectorizer().fit(["tea tea milk", "tea rum"])
    >>> vectorizer.get_feature_names_out().tolist(), vectorizer.transform(["Rum, gin!"]).toarray().tolist()
    (['milk', 'rum', 'tea'], [[0.0, 1.0, 0.0]])
    """

    def __init__(
        self,
        n: Orders = 1,
        *,
        scheme: str | None = "sklearn",
        rules: Literal["tallygram", "sklearn"] = "tallygram",
        unit: Literal["word", "char"] = "word",
        keep_case: bool = False,
        stopwords: str | Iterable[str] | None = None,
        min_count: int = 1,
        min_documents: int | float = 1,
        max_documents: int | float = 1.0,
        max_terms: int | None = None,
        token_options: TokenOptions | None = None,
        dtype: Any = np.float64,
    ) -> None:
        self.n = n
        self.scheme = scheme
        self.rules = rules
        self.unit = unit
        self.keep_case = keep_case
        self.stopwords = stopwords
        self.min_count = min_count
        self.min_documents = min_documents
        self.max_documents = max_documents
        self.max_terms = max_terms
        self.token_options = token_options
        self.dtype = dtype

    def fit(self, texts: Iterable[str], y: Any = None) -> NgramVectorizer:
        """Learn the n-grams and their IDF."""
        self._fit(texts)
        return self

    def fit_transform(self, texts: Iterable[str], y: Any = None) -> Any:
        """`fit` and `transform`, reading the texts once."""
        return self._matrix(*self._fit(texts))

    def transform(self, texts: Iterable[str]) -> Any:
        """A row for each text. N-grams that `fit` did not keep are left out."""
        self._check_fitted()
        terms = self.terms_
        return self._matrix(*terms.count_in(_tokenize(texts, self.settings_, self.rules_, terms.orders[-1].n)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The n-gram of each column."""
        self._check_fitted()
        return np.array(self.terms_.strings().to_list(), object)

    @property
    def idf_(self) -> Floats:
        self._check_fitted()
        if self.weighting_ is None:
            raise AttributeError("Plain counts have no IDF; give a scheme.")
        return self.weighting_.idf

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _check_fitted(self) -> None:
        if not hasattr(self, "terms_"):
            raise NotFittedError("This NgramVectorizer is not fitted yet; call fit first.")

    def _settings(self) -> TokenSettings:
        check_choice("set of rules", self.rules, ("tallygram", "sklearn"))
        others = self.token_options or {}
        if "min_word_count" in others:
            raise OptionError("min_word_count would make a text's row depend on its batch; give min_count.")
        if self.rules == "sklearn" and (others or (self.unit == "char" and self.stopwords is not None)):
            raise OptionError("scikit-learn's rules take only the unit, the case and, for words, stop words.")
        own = {"unit": self.unit, "keep_case": bool(self.keep_case), "stopwords": self.stopwords}
        if self.rules == "sklearn" and isinstance(self.stopwords, str) and self.stopwords == "english":
            own["stopwords"] = require("sklearn.feature_extraction.text", "sklearn").ENGLISH_STOP_WORDS
        return TokenSettings().changed(**own | others)

    def _fit(self, texts: Iterable[str]) -> tuple[RowCounts, Ints]:
        orders, settings = orders_of(self.n), self._settings()
        trimming = Trimming(self.min_count, self.min_documents, self.max_documents, self.max_terms)
        check_choice("dtype", np.dtype(self.dtype).name, ("float64", "float32"))
        if self.scheme is not None:
            check_scheme(self.scheme)
        tokens = _tokenize(texts, settings, self.rules, orders[-1])
        check_stem_language(tokens, self.token_options or {})
        matrix = count_matrix(tokens, orders, trimming=trimming)
        del tokens
        if not matrix.shape[1]:
            raise InputError("No n-gram is left to make a column; give more text, lower the order, or trim less.")
        self.settings_, self.rules_, self.terms_ = settings, self.rules, matrix.columns
        self.weighting_ = None if self.scheme is None else Weighting.of(matrix, self.scheme)
        return matrix.cells, matrix.lengths

    def _matrix(self, cells: RowCounts, lengths: Ints) -> Any:
        if self.weighting_ is None:
            values = cells.counts.astype(self.dtype)
        else:
            values = self.weighting_.tfidf(cells, lengths, use_up=True, dtype=self.dtype)
        matrix = replace(cells, counts=values).to_scipy()
        return matrix if get_config().get("sparse_interface") == "sparray" else csr_matrix(matrix)


def _tokenize(texts: Any, settings: TokenSettings, rules: str, highest_order: int) -> Tokens:
    if getattr(texts, "ndim", 1) == 1:
        texts = in_our_terms(texts)
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1 or hasattr(texts, "columns"):
        raise InputError(f"Cannot take a {type(texts).__name__} for the texts; give a list or one column of strings.")
    # Judging each text's line breaks takes time, and serves only to find where sentences end.
    needs_sentences = rules == "tallygram" and (highest_order > 1 or settings.unit == "char")
    batches = Corpus.from_texts(texts, line_breaks="auto" if needs_sentences else "wrap").batches()
    if rules == "tallygram":
        return tokenize_batches(batches, settings)
    if settings.unit == "char":
        return sklearn_characters(batches, settings.keep_case)
    return sklearn_words(batches, settings.keep_case, settings.stopwords)
