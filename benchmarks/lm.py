"""Training, importing and scoring language models, beside KenLM.

KenLM cannot read raw books, so it is given our tokens, a sentence a line, at no charge. In the like-for-like job both
start from those tokens and end with an ARPA file. Neither side is short of memory, unless both have the same budget.
For scoring, both have the same model of four fifths of the books, and read the same tokens of the rest.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, UnavailableError, timed

BUDGET = "2G"
# Several times what KenLM needs to sort the books' n-grams without going to disk.
AMPLE = "12G"
BINARIES = {"probing": ["probing"], "trie": ["trie"], "8-bit trie": ["-q", "8", "-b", "8", "-a", "22", "trie"]}


def program(name: str, *arguments: object, **streams) -> subprocess.CompletedProcess:
    if not shutil.which(name):
        raise UnavailableError(f"{name} is not on the PATH")
    return subprocess.run([name, *map(str, arguments)], check=True, capture_output=True, text=True, **streams)


def tokenized(name: str, files: Callable[[], list[Path]]) -> Path:
    def write(path: Path) -> None:
        with path.open("w") as out:
            for file in files():
                for sentence in tg.tokenize(file, punctuation=True, keep_text=False).to_lists("sentence"):
                    out.write(" ".join(sentence) + "\n")

    return inputs.prepared(f"{name}.tokens.txt", write)


def with_tokens(folder: Callable[[], Path]) -> tuple[Path, Path]:
    return folder(), tokenized(folder().name, lambda: sorted(folder().iterdir()))


def train(given: tuple[Path, Path], order: int, memory: str | None = None) -> list[int]:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        model = tg.LanguageModel.train(given[0], order, memory=memory)
        model.save(Path(folder, "model"))
        return model.ngram_counts


def declared_counts(arpa: Path) -> list[int]:
    with arpa.open("rb") as file:
        return [int(count) for count in re.findall(rb"ngram \d+=(\d+)", file.read(4000))]


def train_by_command(given: tuple[Path, Path], order: int, arpa: bool) -> Timed:
    """From the tokens to an ARPA file, or else from the raw books to a model that is ready to query."""
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        model = Path(folder, "model.arpa" if arpa else "model.lm")
        source = [given[1], "--pretokenized"] if arpa else [given[0]]
        command = ["-m", "tallygram", "lm", "train", *source, "--order", order, "-o", model]
        seconds = timed(partial(program, sys.executable, *command)).seconds
        return Timed(seconds, declared_counts(model) if arpa else tg.LanguageModel.load(model).ngram_counts)


def lmplz(given: tuple[Path, Path], order: int, binary: bool, memory: str = AMPLE) -> Timed:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        arpa, started = Path(folder, "model.arpa"), time.perf_counter()
        options = ["-o", order, "-S", memory, "-T", folder, "--discount_fallback"]
        program("lmplz", *options, "--text", given[1], "--arpa", arpa)
        if binary:
            program("build_binary", arpa, Path(folder, "model.bin"))
        return Timed(time.perf_counter() - started, declared_counts(arpa))


def books_part(held_out: bool) -> Path:
    books = sorted(inputs.books().iterdir())
    chosen = [book for number, book in enumerate(books) if (number % 5 == 0) == held_out]
    return tokenized("books-test" if held_out else "books-train", lambda: chosen)


def formats(text: Path, order: int) -> Path:
    """A folder with one model in each format."""

    def make(folder: Path) -> None:
        folder.mkdir()
        model = tg.LanguageModel.train(text, order, pretokenized=True)
        model.save(folder / "ours")
        model.quantized(8).save(folder / "ours 8-bit")
        model.export(folder / "model.arpa")

    return inputs.prepared(f"{text.stem}-order-{order}", make)


def models(order: int, small: bool = False) -> tuple[Path, Path]:
    """The models, and a text to score."""
    text = with_tokens(inputs.one_book)[1] if small else books_part(held_out=False)
    return formats(text, order), text if small else books_part(held_out=True)


def nine_million_words() -> tuple[Path, Path]:
    """With an order-5 model of other books. It is small, so that loading it costs KenLM little."""
    books = [book for number, book in enumerate(sorted(inputs.books().iterdir())) if number % 5]
    totals = accumulate(len(book.read_bytes().split()) for book in books)
    chosen = [book for book, total in zip(books, totals, strict=True) if total <= 9_050_000]
    return formats(books_part(held_out=True), 5), tokenized("books-9-million", lambda: chosen)


def binary(folder: Path, kind: str) -> Path:
    make = partial(program, "build_binary", "-S", AMPLE, *BINARIES[kind], folder / "model.arpa")
    return inputs.prepared(f"{folder.name}-{kind}.bin", make)


def score(given: tuple[Path, Path], name: str = "ours") -> tuple[float, int]:
    return tg.LanguageModel.load(given[0] / name).perplexity(given[1]), (given[0] / name).stat().st_size


def score_lines(given: tuple[Path, Path]) -> Timed:
    model, lines = tg.LanguageModel.load(given[0] / "ours"), given[1].read_text().splitlines()
    started = time.perf_counter()
    table = model.score(lines, by="document")
    return Timed(time.perf_counter() - started, (2 ** (-table["log_probability"].sum() / table["tokens"].sum()), 0))


def score_by_command(given: tuple[Path, Path]) -> tuple[float, int]:
    names, values = program(
        sys.executable, "-m", "tallygram", "lm", "score", given[0] / "ours", given[1]
    ).stdout.splitlines()
    return float(values.split("\t")[names.split("\t").index("perplexity")]), 0


def query(given: tuple[Path, Path], kind: str) -> Timed:
    return queried(binary(given[0], kind), given[1])


def queried(model: Path, path: Path) -> Timed:
    with path.open() as text:
        started = time.perf_counter()
        output = program("query", "-v", "summary", model, stdin=text).stdout
    return Timed(time.perf_counter() - started, (float(output.split()[3]), model.stat().st_size))


def one_by_one(scorer: Callable[[str], float], text: Path, base: int, most: int | None) -> Timed:
    """The seconds are those of all lines, or with ``most`` of the average one."""
    lines = text.read_text().splitlines()[:most]
    scorer(lines[0])
    started = time.perf_counter()
    logs = list(map(scorer, lines))
    seconds = (time.perf_counter() - started) / (most or 1)
    return Timed(seconds, (base ** (-sum(logs) / sum(len(line.split(" ")) + 1 for line in lines)), 0))


def log_probability(given: tuple[Path, Path], most: int) -> Timed:
    return one_by_one(tg.LanguageModel.load(given[0] / "ours").log_probability, given[1], 2, most)


def kenlm_module(given: tuple[Path, Path], most: int | None = None) -> Timed:
    import kenlm

    return one_by_one(kenlm.Model(str(binary(given[0], "probing"))).score, given[1], 10, most)


def import_arpa(given: tuple[Path, Path]) -> Timed:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        seconds = timed(lambda: tg.LanguageModel.load(given[0] / "model.arpa").save(Path(folder, "ours"))).seconds
        return Timed(seconds, score((Path(folder), given[1])))


def build_binary(given: tuple[Path, Path]) -> Timed:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
        model = Path(folder, "model")
        seconds = timed(partial(program, "build_binary", given[0] / "model.arpa", model)).seconds
        return Timed(seconds, queried(model, given[1]).answer)


def scoring(
    name: str, order: int, ours: Callable, peers: dict[str, Callable], within: float = 1e-4, given=None
) -> Comparison:
    return Comparison(
        f"{name}, order {order}",
        given or partial(models, order),
        ours,
        peers,
        agree=lambda ours, theirs: abs(ours[0] / theirs[0] - 1) < within,
        warm_up=partial(models, order, small=True),
        describe=lambda answer: f"perplexity {answer[0]:.3f}" + f", {answer[1] / 1e6:.1f} MB" * bool(answer[1]),
    )


def of_order(order: int) -> list[Comparison]:
    books, one_book = partial(with_tokens, inputs.books), partial(with_tokens, inputs.one_book)
    goals = {"tokens to ARPA": (True, "lmplz"), "books to a binary model": (False, "lmplz + build_binary")}
    queries = {f"query, {kind}": partial(query, kind=kind) for kind in BINARIES}
    eight_bit = {"query, 8-bit trie": queries.pop("query, 8-bit trie")}
    return [
        *(
            Comparison(
                f"lm train, order {order}, {goal}",
                books,
                partial(train_by_command, order=order, arpa=arpa),
                {peer: partial(lmplz, order=order, binary=not arpa)},
                warm_up=one_book,
            )
            for goal, (arpa, peer) in goals.items()
        ),
        scoring("lm score file", order, score, queries),
        scoring("lm score lines", order, score_lines, {"kenlm module": kenlm_module}),
        scoring("lm score 8-bit", order, partial(score, name="ours 8-bit"), eight_bit, within=0.01),
        scoring("lm import", order, import_arpa, {"build_binary": build_binary}),
    ]


COMPARISONS = [
    *of_order(3),
    *of_order(5),
    scoring(
        "lm command score, 9 million words (target 2x)",
        5,
        score_by_command,
        {"query, probing": partial(query, kind="probing")},
        given=nine_million_words,
    ),
    scoring(
        "lm one sentence (target 0.5x)",
        5,
        partial(log_probability, most=100_000),
        {"kenlm module": partial(kenlm_module, most=100_000)},
        given=nine_million_words,
    ),
    Comparison(
        f"lm 100 million words, order 5, {BUDGET}",
        partial(with_tokens, inputs.synthetic),
        partial(train, order=5, memory=BUDGET),
        {"lmplz + build_binary": partial(lmplz, order=5, binary=True, memory=BUDGET)},
        warm_up=partial(with_tokens, inputs.one_book),
    ),
]
