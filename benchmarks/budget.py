"""Peaks of memory, within a budget and without: `python -m benchmarks.budget [WORDS...]` runs the lines with those."""

import sys
from pathlib import Path

from benchmarks import inputs
from benchmarks.commands import made_apart, python, tallygram

INPUTS = {
    "MB100": "inputs.synthetic(17_500_000)",
    "MB300": "inputs.synthetic(52_500_000)",
    "SENTENCE": "here.one_sentence()",
    "GROUPS": "here.many_groups()",
}
JOBS = [
    "ngrams MB100 -n 3 --memory 1G --threads 32 -o out.csv",
    "ngrams MB100 -n 3 --memory 1G --threads 2 -o out.csv",
    "ngrams MB100 -n 3 --memory 512M --threads 32 -o out.csv",
    "ngrams MB100 -n 3 --memory 512M --threads 2 -o out.csv",
    "ngrams MB300 -n 3 --memory 512M --threads 2 -o out.csv",
    "ngrams SENTENCE -n 200 --memory 512M -o out.csv",
    "ngrams GROUPS --by group --memory 1G -o out.csv",
    "ngrams GROUPS --by group --long --memory 1G -o out.csv",
    "ngrams MB100 --by document -o out.csv",
    "ngrams MB100 --by document --memory 512M -o out.csv",
    "keyness MB300 --by document --target 0-1.txt --memory 512M -o out.csv",
    "keyness MB300 -n 2 --by document --target 0-1.txt --memory 512M -o out.csv",
    "tfidf MB300 -n 2 --name-fields '(?P<copy>\\d+)-' --by copy --memory 512M -o out.csv",
    "ngrams MB300 -n 3 --unit char -o out.csv",
    "tfidf MB300 -o out.csv",
    "report MB300 -o out.html",
]
SCIKIT_LEARN = (
    "import pathlib, sys; from sklearn.feature_extraction.text import TfidfVectorizer as V;"
    "V(input='filename').fit_transform(sorted(pathlib.Path(sys.argv[1]).iterdir()))"
)


def words(size: int) -> list[str]:
    text = " ".join(path.read_text("utf-8") for path in sorted(inputs.books().iterdir())[:20])
    return ["".join(filter(str.isalpha, word)) for word in text[:size].split()]


def one_sentence() -> Path:
    return inputs.prepared("sentence.txt", lambda path: path.write_text(" ".join(words(2_100_000)), "utf-8"))


def many_groups() -> Path:
    def write(path: Path) -> None:
        every = words(5_200_000)
        size = len(every) // 10_000
        rows = (f"g{group},{' '.join(every[group * size : (group + 1) * size])}\n" for group in range(10_000))
        path.write_text("group,text\n" + "".join(rows), "utf-8")

    return inputs.prepared("groups.csv", write)


def main(wanted: list[str]) -> None:
    paths = {name: str(made_apart(maker)) for name, maker in INPUTS.items()}
    print("| Command | Seconds | Processor seconds | Peak MB |\n| --- | --: | --: | --: |")
    for job in (job for job in JOBS if all(word in job for word in wanted)):
        line = " ".join(paths.get(word, word) for word in job.split())
        # A first run may compile.
        runs = {job: min(tallygram(line), tallygram(line))}
        if job == "tfidf MB300 -o out.csv":
            runs["scikit-learn's TfidfVectorizer"] = python("-c", SCIKIT_LEARN, paths["MB300"])
        for name, run in runs.items():
            figures = f"{run.seconds:.1f} | {run.processor_seconds:.1f} | {run.peak_megabytes:,.0f}"
            print(f"| `{name}` | {figures} | {run.error}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
