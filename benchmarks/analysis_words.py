"""Collocations beside gensim and NLTK, queries beside tokenising, and text similarity beside scikit-learn."""

import time
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import tallygram as tg
from benchmarks import inputs
from benchmarks.analysis_tfidf import paragraphs
from benchmarks.harness import Comparison, Timed

MIN_COUNT = 5
TOP = 100
PAGE = 50
PASSAGES, PASSAGE_WORDS = 5000, 1000


def our_pairs(folder: Path, measure: str) -> set[str]:
    return set(tg.collocations(folder, measure=measure, min_count=MIN_COUNT, top=TOP)["ngram"])


def runs_of_words(folder: Path) -> list[list[str]]:
    """Our own tokens, cut at each gap. The peers are given these, untimed."""
    tokens = tg.tokenize(folder, keep_text=False)
    tokens.breaks[tokens.breaks == 2] = 3
    return tokens.to_lists("sentence")


def with_gensim(folder: Path) -> Timed:
    from gensim.models.phrases import Phrases

    runs = runs_of_words(folder)
    started = time.perf_counter()
    model = Phrases(runs, min_count=MIN_COUNT, threshold=0.5, scoring="npmi", delimiter=" ")
    scores = model.export_phrases()
    best = sorted(scores, key=scores.get, reverse=True)[:TOP]
    return Timed(time.perf_counter() - started, set(best))


def with_nltk(folder: Path) -> Timed:
    from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder

    runs = runs_of_words(folder)
    started = time.perf_counter()
    finder = BigramCollocationFinder.from_documents(runs)
    finder.apply_freq_filter(MIN_COUNT)
    best = finder.nbest(BigramAssocMeasures.pmi, TOP)
    return Timed(time.perf_counter() - started, set(map(" ".join, best)))


def mostly_shared(ours: set[str], theirs: set[str]) -> bool:
    """Ties at the cut may fall either way."""
    return len(ours & theirs) >= 0.9 * TOP


def index() -> Path:
    return inputs.prepared("books.index", lambda path: tg.tokenize(inputs.books()).save(path))


def first_page(path: Path, ask) -> Timed:
    """The index is opened afresh and untimed, so nothing is left over from an earlier query."""
    tokens = tg.tokenize(path)
    started = time.perf_counter()
    rows = ask(tokens).height
    return Timed(time.perf_counter() - started, rows)


def tokenizing(_: Path) -> int:
    tg.tokenize(inputs.books())
    return PAGE


QUERIES = {
    "concordance of liberty": partial(tg.kwic, query="liberty", top=PAGE),
    "concordance of the": partial(tg.kwic, query="the", top=PAGE),
    "concordance of the, sorted": partial(tg.kwic, query="the", sort="right", top=PAGE),
    "concordance of *ness of": partial(tg.kwic, query="*ness of", top=PAGE),
    "collocates of liberty": partial(tg.collocations, node="liberty", top=PAGE),
    "collocates of the": partial(tg.collocations, node="the", top=PAGE),
}


def our_neighbours(folder: Path) -> float:
    table = tg.compare(paragraphs(folder, 10), scheme="sklearn", nearest=5)
    return table["similarity"].mean()


def neighbours_with_sklearn(folder: Path) -> float:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neighbors import NearestNeighbors

    matrix = TfidfVectorizer(token_pattern=r"[^\W_]+(?:['’-][^\W_]+)*").fit_transform(paragraphs(folder, 10))
    distances, _ = NearestNeighbors(n_neighbors=5, metric="cosine", n_jobs=-1).fit(matrix).kneighbors()
    return 1 - distances[matrix.getnnz(axis=1) > 0].mean()


def passages(folder: Path) -> list[str]:
    words = (word for text in tg.read(folder).texts for word in text.split())
    whole = zip(*[words] * PASSAGE_WORDS, strict=False)
    return [" ".join(passage) for passage in islice(whole, PASSAGES)]


def our_delta(folder: Path) -> float:
    return tg.compare(passages(folder), measure="burrows", nearest=1)["distance"].mean()


def delta_with_scipy(folder: Path) -> float:
    """`pdist` is `cdist` with each pair taken once."""
    from scipy.spatial.distance import pdist, squareform
    from scipy.stats import zscore
    from sklearn.feature_extraction.text import CountVectorizer

    counts = CountVectorizer(token_pattern=r"[^\W_]+(?:['’-][^\W_]+)*").fit_transform(passages(folder))
    commonest = np.argsort(-counts.sum(axis=0).A1)[:1000]
    scores = zscore(counts[:, commonest].toarray() / counts.sum(axis=1).A, ddof=1)
    distances = squareform(pdist(np.ascontiguousarray(scores), "cityblock")) / len(commonest)
    np.fill_diagonal(distances, np.inf)
    return distances.min(axis=1).mean()


COMPARISONS = [
    Comparison(
        "collocations, npmi", inputs.books, partial(our_pairs, measure="npmi"),
        {"gensim, from tokens": with_gensim}, lambda ours, theirs: len(ours & theirs) >= TOP / 2, inputs.one_book,
    ),
    Comparison(
        "collocations, pmi", inputs.books, partial(our_pairs, measure="pmi"),
        {"NLTK, from tokens": with_nltk}, mostly_shared, inputs.one_book,
    ),
    *(
        Comparison(f"first page: {name}", index, partial(first_page, ask=ask), {"Tokenising": tokenizing})
        for name, ask in QUERIES.items()
    ),
    Comparison(
        "nearest texts", inputs.books, our_neighbours, {"scikit-learn": neighbours_with_sklearn},
        lambda ours, theirs: abs(ours - theirs) < 0.005, inputs.one_book,
    ),
    Comparison(
        "Burrows's Delta", inputs.books, our_delta, {"scikit-learn and SciPy": delta_with_scipy},
        lambda ours, theirs: abs(ours - theirs) < 0.01, inputs.one_book,
    ),
]  # fmt: skip
