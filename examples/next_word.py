"""From three raw sources to a tuned next-word predictor.

    python examples/next_word.py FOLDER

This follows the capstone of the Johns Hopkins Data Science course, which was set with SwiftKey.
FOLDER holds swiftkey/ with blogs.txt.xz, news.txt.xz and twitter.txt.xz: samples of the English files of
HC Corpora that the course hands out, one text to a line. They are unfiltered, so a predictor that is
meant for others needs a block list.
"""

import sys
from pathlib import Path

import tallygram as tg

SOURCES = ("blogs", "news", "twitter")
HELD_OUT_SHARE = 20


def describe(corpus: tg.Corpus) -> None:
    tokens = tg.tokenize(corpus)
    print(tg.summary(tokens, by="source").select("source", "documents", "tokens", "types"))
    print("Commonest trigrams")
    print(tg.ngrams(tokens, 3, top=5, by="source"))


def build_predictor(corpus: tg.Corpus) -> None:
    lines = corpus.texts.to_list()
    held_out = lines[::HELD_OUT_SHARE]
    del lines[::HELD_OUT_SHARE]
    # Tuning holds out lines of its own, so those for the final figures stay unseen.
    table, model = tg.LanguageModel.tune(lines, orders=(2, 3, 4), min_counts=(1, 2), max_size="10MB", sample=2000)
    print(table.select("order", "min_count", "bits", "size", "top1", "keystroke_savings", "chosen"))

    print("On held-out lines")
    print(model.evaluate(held_out, sample=5000))
    for text in ("Thanks for the ", "I can't wait to ", "We flew to New Y"):
        print(repr(text), "->", ", ".join(word for word, _ in model.predict(text)))


def main(folder: Path) -> None:
    corpus = tg.read([folder / "swiftkey" / f"{name}.txt.xz" for name in SOURCES], docs="line")
    describe(corpus)
    build_predictor(corpus)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
