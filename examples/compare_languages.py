"""Compare languages by their character n-grams, and find what sets two lectures apart.

    python examples/compare_languages.py FOLDER

This follows homework 8 of Purdue's ECE 20875. FOLDER holds:

- udhr/ and lectures/: the folders ngrams/ and lecs/ of github.com/MadSons/ECE-20875-Data-Science--homework-8.
  The first has seven translations of the Universal Declaration of Human Rights, and mystery.txt.
- stopwords/nltk-english-179.txt: corpora/stopwords/english of the NLTK data.
"""

import sys
from pathlib import Path

import polars as pl

import tallygram as tg


def compare_languages(folder: Path) -> None:
    mystery = folder / "mystery.txt"
    translations = sorted(set(folder.glob("*.txt")) - {mystery})
    # The study keeps every character of a line, and puts two underscores at each end.
    lines = tg.tokenize(tg.read(translations, docs="line"), unit="char", punctuation=True, pad=2)

    print("Commonest English trigrams")
    print(tg.ngrams(lines.where({"source": "english"}), 3, top=10))
    print("Trigrams in all the languages:", tg.document_term_matrix(lines, 3).shape[1])

    for rarest in (False, True):
        pairs = tg.compare(lines, (3, 5), measure="overlap", rarest=rarest, by="source")
        print("Closest pair, then French and Spanish, by their 1000", "rarest" if rarest else "commonest", "n-grams")
        print(pairs.unique("n", keep="first", maintain_order=True))
        print(pairs.filter(a="french", b="spanish"))

    print("Nearest to the mystery text")
    print(tg.compare(lines, 3, measure="overlap", mystery=mystery, nearest=2, by="source"))


def compare_lectures(folder: Path, stop_list: Path) -> None:
    # The study deletes punctuation and line breaks, drops stop words, and runs the rest together.
    corpus = tg.read(folder / "1_vidText.txt", folder / "2_vidText.txt", remove=r"[^\w ]")
    letters = tg.tokenize(corpus, unit="char", pattern=r"\w+", stopwords=stop_list, gaps=False, spaces=False)

    matrix = tg.document_term_matrix(letters, 3)
    weights = tg.weigh(matrix)
    print("Trigram matrix:", matrix.shape)
    first = {"trigram": matrix.terms, "idf": weights.idf}
    for row in range(2):
        first |= {f"count {row + 1}": matrix.counts[row].toarray(), f"tf-idf {row + 1}": weights.tfidf[row].toarray()}
    print(pl.DataFrame(first).head(10))
    print("Most distinctive trigrams")
    print(tg.tfidf(letters, 3, top=3))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    compare_languages(data / "udhr")
    compare_lectures(data / "lectures", data / "stopwords" / "nltk-english-179.txt")
