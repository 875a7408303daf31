"""Indexing a billion synthetic words within a budget, beside a small index: `python -m benchmarks.billion [WORDS]`.

It needs about 35 bytes of disk for each word, and removes its files at the end.
"""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.commands import Run, made_apart, python, tallygram

BUDGET = "4G"
SMALL_WORDS = 10_000_000
RUNS = 5
PHRASE = "in the middle of the night"
COUNT = "import sys, tallygram as tg; tg.PhraseIndex(sys.argv[1]).count(sys.argv[2])"


def show(job: str, run: Run) -> None:
    print(
        f"| {job} | {run.seconds:.2f} | {run.processor_seconds:.2f} | {run.peak_megabytes:,.0f} | {run.error}",
        flush=True,
    )


def measure(text: Path, words: int) -> None:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        index = str(Path(folder, "built.index"))
        show(
            f"Index {words:,} words",
            tallygram(shlex.join(["index", str(text), "-o", index, "--memory", BUDGET, "--scratch", folder])),
        )
        print(f"| Size: {Path(index).stat().st_size / 1e9:.2f} GB | | | |")
        queries = {
            "A new process and one count": lambda: python("-c", COUNT, index, PHRASE),
            "kwic --top 10": lambda: tallygram(shlex.join(["kwic", PHRASE, index, "--top", "10"])),
        }
        for job, ask in queries.items():
            first, *later = (ask() for _ in range(RUNS))
            show(f"{job}, first run", first)
            show(f"{job}, best later run", min(later))


def main(words: int) -> None:
    print("| Job | Seconds | Processor seconds | Peak MB |\n| --- | --: | --: | --: |")
    measure(made_apart(f"inputs.synthetic({SMALL_WORDS})"), SMALL_WORDS)
    text = made_apart(f"inputs.synthetic({words})")
    try:
        measure(text, words)
    finally:
        shutil.rmtree(text)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000_000)
