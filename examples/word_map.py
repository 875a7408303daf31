"""From a novel to a word map: which words keep company with "casino" in Dostoyevsky's The Gambler?

    python examples/word_map.py DATA [PLOT]

DATA is a folder that holds gambler/pg2197.txt (Project Gutenberg 2197, translated by C. J. Hogarth) and
stopwords/r-snowball-english-175.txt (the Snowball list of quanteda's stopwords package, a word a line).
The recipe is that of a course exercise, github.com/dwulff/NLP_2020Autumn.
"""

import sys
from pathlib import Path

import tallygram as tg

data, plot = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "word_map.png"

# The exercise keeps all that stands between the first two "*** ... ***" lines. For the novel alone, say gutenberg=True.
novel = tg.read(data / "gambler/pg2197.txt", remove=r"(?s)\A.*?\*\*\* START[^\n]*|\*\*\* END.*")
# It also cuts "don't" into "don" and "t" before it looks for stop words, so such entries remove nothing.
stop_list = (data / "stopwords/r-snowball-english-175.txt").read_text("utf-8").split()
space = tg.WordSpace.train(
    novel,
    sentence_pattern=r"\S[^.!?;]*[.!?;]",
    letters_only=True,
    stopwords=filter(str.isalpha, stop_list),
    min_count=5,
    min_sentence_length=5,
    context="sentence",
    # Textbook PPMI.
    smoothing=1,
    discount=0,
)
print("{:,} words by {:,} sentences".format(*space.counts.shape))
for word, similarity in space.similar("casino", top=9).rows():
    print(f"{word:10} {similarity:.7f}")

print("\nThe sentences that bring 'casino' and 'park' together:")
print(*space.why("casino", "park")["context"], sep="\n")

tg.plots.save(tg.plots.word_map(space.map(200, power=0.5), "The Gambler: its 200 commonest words"), plot)
print(f"\nThe map is in {plot}.")
