"""A corpus in figures, the language of a scrambled message, and collocations.

    python examples/corpus_statistics.py DATA

The questions are those of an exercise of Wellesley College's CS 349. DATA is a folder that holds:

- austen/austen.tokens.txt.xz and kjv/bible-kjv.tokens.txt.xz: Jane Austen's six novels and the King James Bible
  (Project Gutenberg), a sentence a line, as NLTK tokenises them. For raw text, leave out ``pretokenized``.
- decode/*.charcounts, each language's letter counts in the Universal Declaration of Human Rights, and
  decode/mystery.txt, 2,000 shuffled letters of a novel.
"""

import sys
from pathlib import Path

import tallygram as tg

data = Path(sys.argv[1])

print("Jane Austen's novels:")
for name, value in tg.summary(data / "austen/austen.tokens.txt.xz", pretokenized=True).row(0, named=True).items():
    print(f"  {name:22} {round(value, 4) if isinstance(value, float) else value}")

model = tg.CrossEntropyModel.from_counts(data / "decode/*.charcounts")
message = data / "decode/mystery.txt"
print(f"The scrambled message is in {model.predict(message)['label'].item()}. Bits per letter:")
bits = model.scores(message).drop("document").row(0, named=True)
for language in sorted(bits, key=bits.get):
    print(f"  {language:22} {bits[language]:.4f}")

print("The Bible's strongest pairs, by pointwise mutual information:")
pairs = tg.collocations(data / "kjv/bible-kjv.tokens.txt.xz", measure="pmi", pretokenized=True, min_count=10, top=5)
for pair, score in pairs.select("ngram", "score").rows():
    print(f"  {pair:22} {score:.4f}")
