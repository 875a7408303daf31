"""Time the commands on several shapes and sizes of text, to find the worst gap: `python -m benchmarks.sweep`."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import timed

SIZES = {"1 kB": 1_000, "1 MB": 1_000_000, "100 MB": 100_000_000}
TWEETS = "studies/swiftkey/twitter.txt.xz"
SHAPES = {
    "tweets": (TWEETS, b"\n", []),
    "tiny documents": (TWEETS, b"\n", ["--docs", "line"]),
    "one line": (TWEETS, b" ", []),
    "Russian": ("books/multilingual/ru.txt.xz", b"\n", []),
    "Chinese": ("books/multilingual/zh.txt.xz", b"\n", []),
}
COMMANDS = [
    "stats INPUT",
    "ngrams INPUT -n 3",
    "index INPUT -o SAVED",
    "kwic a INPUT",
    "collocations INPUT",
    "tfidf INPUT --top 3",
    "diversity INPUT",
    "lang detect INPUT",
    "space train INPUT -o SAVED",
    "lm train INPUT --order 3 -o SAVED",
    "lm score SAVED INPUT",
    "report INPUT -o PAGE",
]


def text_file(folder: Path, source: str, line_break: bytes, size: int) -> Path:
    """The source, repeated if it is too short."""
    text = inputs.unpacked(source).read_bytes().replace(b"\n", line_break)
    (folder / "input.txt").write_bytes((text * (size // len(text) + 1))[:size])
    return folder / "input.txt"


def main(sizes: list[str]) -> None:
    from tallygram.cli.main import run

    print("| Input | " + " | ".join(command.split(" INPUT")[0].split(" SAVED")[0] for command in COMMANDS) + " |")
    print("| --- |" + " --: |" * len(COMMANDS))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The first round loads the kernels, and is not shown.
        for round_number, size in enumerate(["1 MB", *sizes]):
            for shape, (source, line_break, options) in SHAPES.items():
                names = {"INPUT": text_file(folder, source, line_break, SIZES[size])}
                names |= {"SAVED": folder / "saved", "PAGE": folder / "page.html"}
                cells = []
                for command in COMMANDS:
                    words = [str(names.get(word, word)) for word in command.split()]
                    output = [] if "-o" in words else ["-o", str(folder / "table.csv")]
                    seconds, status = timed(partial(run, [*words, *options, *output, "--quiet"]))
                    cells.append("refused" if status else f"{seconds:.2f}")
                if round_number:
                    print(f"| {shape}, {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(SIZES))
