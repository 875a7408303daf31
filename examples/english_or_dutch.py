"""Pattern features, and a vote of letter triples that tells English lines from Dutch ones.

    python examples/english_or_dutch.py DATA [OUTPUT_FOLDER]

DATA is a folder that holds blogwords/sentences.txt, the five example sentences of Macquarie University's
COMP348 exercise, and little-women/train.txt and test.txt: chapters 2 and 3 of Louisa May Alcott's Little Women
and its Dutch translation (Project Gutenberg 514 and 17337). Every line starts with a label such as "D12: ".
"""

import sys
from pathlib import Path

import tallygram as tg

data, output = Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else ".")

print("Capitalised words and blog words:")
features = tg.features(tg.read(data / "blogwords/sentences.txt", labels=True))
for name, capitals, blog_words in features.select("document", "capitals", "blog_words").rows():
    print(f"  {name} ({capitals}, {blog_words})")

train, test = data / "little-women/train.txt", data / "little-women/test.txt"
# The exercise counts only A to Z, and keeps capitals apart.
options = {"pattern": "[A-Za-z]+", "keep_case": True, "default": "E"}

model = tg.VoteModel.train(train, triples=5, **options)
model.save(output / "triples.txt")
print("The model of five triples a language:")
for label, triple, count in model.table().rows():
    print(f"  {label} {triple} {count}")

tg.evaluate(model, test).write_guesses(output / "guesses.txt")
print("Its accuracy, from the file of guesses:", f"{tg.Evaluation.from_guesses(output / 'guesses.txt').accuracy:.1%}")

accuracies = tg.sweep(tg.VoteModel, "triples", [1, 5, 10, 20, 50, 100, 200, 500, 1000], train, test, **options)
for triples, lines, correct, accuracy in accuracies.rows():
    print(f"{triples:5} triples: {correct} of {lines} lines, {accuracy:.1%}")
tg.plots.save(tg.plots.accuracy_sweep(accuracies), output / "accuracy.png")
