"""Whole commands on one novel, warm and on their first run: `python -m benchmarks.starting [WORDS...]`."""

import compileall
import sys
import tempfile
from pathlib import Path

import tallygram
from benchmarks import commands, inputs

RUNS = 7
NOVEL_BYTES = 350_000
# In an order that makes each file before it is read. NOVEL is one document, and CHAPTERS the same text in twenty.
WARM = [
    "stats NOVEL",
    "ngrams NOVEL",
    "ngrams NOVEL -n 3",
    "diversity NOVEL",
    "features NOVEL",
    "repeats NOVEL",
    "kwic water NOVEL",
    "matches 'the * of' NOVEL",
    "collocations NOVEL",
    "collocations NOVEL --node water",
    "trends CHAPTERS -w water --by source",
    "dispersion NOVEL -w water",
    "keyness CHAPTERS --by source --target 0",
    "tfidf CHAPTERS",
    "compare CHAPTERS",
    "compare CHAPTERS --measure delta",
    "duplicates NOVEL --docs paragraph",
    "reuse CHAPTERS",
    "filter NOVEL --docs paragraph --min-words 5 --language en -o kept.txt",
    "index NOVEL -o novel.index",
    "merge novel.index novel.index -o twice.index",
    "lang detect NOVEL",
    "lang detect NOVEL --spans",
    "lang list",
    "lm train NOVEL -o novel.lm",
    "lm score novel.lm NOVEL",
    "lm predict novel.lm 'I know '",
    "lm generate novel.lm",
    "lm eval novel.lm NOVEL --sample 500",
    "classify train CHAPTERS --docs paragraph --label source -o novel.classifier",
    "classify predict novel.classifier NOVEL",
    "classify explain novel.classifier NOVEL",
    "space train NOVEL -o novel.space",
    "similar water novel.space",
    "similar water NOVEL",
    "space map novel.space",
    "space export novel.space -o novel.vec",
]
FIRST = ["ngrams NOVEL", "report NOVEL -o page.html"]


def novel() -> Path:
    return min(inputs.books().iterdir(), key=lambda path: abs(path.stat().st_size - NOVEL_BYTES))


def chapters() -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        parts = novel().read_text("utf-8").split("\n\n")
        for number in range(20):
            own = parts[number * len(parts) // 20 : (number + 1) * len(parts) // 20]
            (folder / f"{number}.txt").write_text("\n\n".join(own), "utf-8")

    return inputs.prepared("chapters", write)


def unit() -> commands.Run:
    return commands.python("-c", "import numpy, polars")


def first_run(line: str) -> commands.Run:
    with tempfile.TemporaryDirectory() as empty:
        return commands.tallygram(line, NUMBA_CACHE_DIR=empty)


def main(wanted: list[str]) -> None:
    compileall.compile_dir(Path(tallygram.__file__).parent, quiet=1)
    print("| Command | Seconds | Times the import of NumPy and Polars |\n| --- | --: | --: |")
    jobs = [(job, job, commands.tallygram, RUNS) for job in WARM] + [
        (f"first {job}", job, first_run, 3) for job in FIRST
    ]
    for name, job, run, repeats in jobs:
        if all(word in name for word in wanted):
            line = job.replace("NOVEL", str(novel())).replace("CHAPTERS", str(chapters()))
            ours, units = zip(*((run(line), unit()) for _ in range(repeats)), strict=True)
            best = min(ours)
            print(
                f"| `{name}` | {best.seconds:.2f} | {best.seconds / min(units).seconds:.1f} | {best.error}", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
