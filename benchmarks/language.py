"""Language identification: batches and commands against ELDC, and single calls against pycld2.

The peers know fewer languages, and all err on short text. So the answers agree if there are as many, and the labels are
the same for 85% of the texts that we give to a language that the peer names too; for word pairs, for 70%.
"""

import csv
import lzma
import multiprocessing
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, timed

CORES = 2
Job = Callable[[list[str]], Any]
_inherited: list[str] = []


def development_set(name: str) -> tuple[list[str], list[str]]:
    """The labels and the texts."""
    text = lzma.decompress((inputs.data() / f"langid/dev/{name}.tsv.xz").read_bytes()).decode()
    labels, texts = zip(*(line.split("\t", 1) for line in text.removesuffix("\n").split("\n")), strict=True)
    return list(labels), list(texts)


def shuffled(name: str, copies: int) -> Path:
    def write(path: Path) -> None:
        texts = development_set(name)[1] * copies
        random.Random(0).shuffle(texts)
        path.write_text("\n".join(texts), "utf-8")

    return inputs.prepared(f"{name}-{copies}.txt", write)


def same_languages(ours: list[str], theirs: list[str], least: float = 0.85) -> bool:
    known = set(theirs) - {"und", "un"}
    same = [a == b for a, b in zip(ours, theirs, strict=False) if a in known]
    return len(ours) == len(theirs) and sum(same) >= least * len(same) > 0


def counted(labels: list[str]) -> str:
    return f"{len(labels):,} texts, {len(set(labels))} labels"


def on_lines(job: Job, labels: Callable[[Any], list[str]] = list) -> Callable[[Path], Timed]:
    """Time from a list of new strings to an answer for each."""

    def run(path: Path) -> Timed:
        texts = [line for line in path.read_text("utf-8").split("\n") if line]
        started = time.perf_counter()
        answers = job(texts)
        return Timed(time.perf_counter() - started, labels(answers))

    return run


def ours(texts: list[str]) -> Any:
    import tallygram as tg

    with tg.threads(CORES):
        return tg.detect_languages(texts)["language"]


def ours_one_by_one(texts: list[str]) -> list[Any]:
    import tallygram as tg

    return list(map(tg.detect_language, texts))


def our_labels(detections: list[Any]) -> list[str]:
    return [detection.language for detection in detections]


def pycld2_labels(answers: list[Any]) -> list[str]:
    return [answer[2][0][1] if answer else "un" for answer in answers]


def _eldc() -> Any:
    import eldc

    eldc.init()
    return eldc


def eldc_loop(texts: list[str]) -> list[str]:
    return list(map(_eldc().detect, texts))


def _halves(count: int) -> list[slice]:
    return [slice(count * core // CORES, count * (core + 1) // CORES) for core in range(CORES)]


def eldc_threads(texts: list[str]) -> list[str]:
    detect = _eldc().detect_mt
    with ThreadPoolExecutor(CORES) as pool:
        return list(chain.from_iterable(pool.map(lambda half: list(map(detect, texts[half])), _halves(len(texts)))))


def _eldc_half(half: slice) -> str:
    import eldc

    return " ".join(map(eldc.detect, _inherited[half]))


def eldc_processes(texts: list[str]) -> list[str]:
    """Forked, so that neither the model nor the texts are copied."""
    _eldc()
    _inherited[:] = texts
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        return " ".join(pool.map(_eldc_half, _halves(len(texts)))).split()


def pycld2_loop(texts: list[str]) -> list[Any]:
    import pycld2

    answers = [None] * len(texts)
    at = 0
    while at < len(texts):
        # It refuses control characters. Resuming keeps the handler's cost out of the loop.
        with suppress(pycld2.error):
            for at in range(at, len(texts)):  # noqa: B020
                answers[at] = pycld2.detect(texts[at])
        at += 1
    return answers


_LOADING = """
import time, psutil
started = time.perf_counter()
import numpy, polars
imported = time.perf_counter()
from tallygram.langid.identifier import LanguageIdentifier
before, loading = psutil.Process().memory_info().rss, time.perf_counter()
LanguageIdentifier.built_in()
print(imported - started, time.perf_counter() - loading, (psutil.Process().memory_info().rss - before) / 1e6)
"""


def loading(_: object, *, of_model: bool) -> Timed:
    report = subprocess.run([sys.executable, "-c", _LOADING], capture_output=True, check=True).stdout
    import_seconds, model_seconds, megabytes = map(float, report.split())
    return Timed(model_seconds, megabytes) if of_model else Timed(import_seconds, None)


_ELDC_SCRIPT = """
import sys, eldc
eldc.init()
with open(sys.argv[1], encoding="utf-8", newline="\\n") as lines, open(sys.argv[2], "w") as answers:
    answers.writelines(f"{eldc.detect(line)}\\n" for line in lines)
"""


def process(*words: str, header: bool = False) -> Callable[[Path], Timed]:
    """A whole Python process, from INPUT to OUTPUT. Its answer is the language of each row."""

    def run(path: Path) -> Timed:
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "answers.tsv")
            output.touch()
            command = [sys.executable, *({"INPUT": path, "OUTPUT": output}.get(word, word) for word in words)]
            seconds = timed(partial(subprocess.run, command, check=True)).seconds
            with output.open(encoding="utf-8", newline="") as file:
                rows = csv.DictReader(file, None if header else ["language"], delimiter="\t")
                return Timed(seconds, [row["language"] for row in rows])

    return run


def lang(*words: str) -> Callable[[Path], Timed]:
    return process("-m", "tallygram", "lang", *words, "-o", "OUTPUT", "--quiet", header=True)


def spans_of(name: str, copies: int) -> Comparison:
    job, source = lang("detect", "INPUT", "--docs", "line", "--spans"), partial(shuffled, "lingua-sentences", copies)
    return Comparison(name, source, job, warm_up=_few, describe=lambda spans: f"{len(spans):,} spans")


def batch(name: str, source: Callable[[], Path], least: float = 0.85) -> Comparison:
    routes = {"ELDC, a loop": eldc_loop, "ELDC, two threads": eldc_threads, "ELDC, two processes": eldc_processes}
    peers = {route: on_lines(job) for route, job in routes.items()}
    return Comparison(name, source, on_lines(ours), peers, partial(same_languages, least=least), _few, counted)


_few = partial(shuffled, "lingua-word-pairs", 1)

COMPARISONS = [
    batch("language-batch-sentences", partial(shuffled, "lingua-sentences", 10)),
    batch("language-batch-flores", partial(shuffled, "flores-dev", 2)),
    batch("language-batch-tweets", partial(inputs.unpacked, "studies/swiftkey/twitter.txt.xz")),
    batch("language-batch-pairs", partial(shuffled, "lingua-word-pairs", 10), least=0.7),
    Comparison(
        "language-command",
        partial(shuffled, "lingua-sentences", 81),
        lang("detect", "INPUT", "--docs", "line"),
        {"ELDC, a loop (target: 2x)": process("-c", _ELDC_SCRIPT, "INPUT", "OUTPUT")},
        same_languages,
        warm_up=_few,
        describe=counted,
    ),
    spans_of("language-spans-200k", 6),
    spans_of("language-spans-2m", 54),
    Comparison(
        "language-call",
        partial(shuffled, "lingua-sentences", 1),
        on_lines(ours_one_by_one, our_labels),
        {"pycld2": on_lines(pycld2_loop, pycld2_labels)},
        same_languages,
        warm_up=_few,
        describe=counted,
    ),
    Comparison(
        "language-load",
        lambda: None,
        partial(loading, of_model=True),
        {"import numpy, polars": partial(loading, of_model=False)},
        agree=lambda ours, theirs: True,
        describe=lambda megabytes: f"adds {megabytes:.0f} MB" if megabytes else "",
    ),
]
