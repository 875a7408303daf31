"""Next-word prediction on blogs, news and tweets, beside Presage.

Every twentieth line is held out, and all contenders type the same evenly spaced words of those lines.
A word is a run of letters, as it is for Presage. The seconds are the median for one call from Python.
"""

import ctypes
import ctypes.util
import sqlite3
import tempfile
from functools import partial
from pathlib import Path

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, UnavailableError
from benchmarks.lm import program
from tallygram.lm.prediction.evaluation import cases, simulate
from tallygram.tokens.settings import TokenSettings

SAMPLE = 1500
LETTERS = TokenSettings(letters_only=True)
# Presage's own weights, with its n-gram and recency predictors, and nothing learned or written.
PRESAGE_SETTINGS = """<Presage>
<PredictorRegistry><PREDICTORS>DefaultSmoothedNgramPredictor DefaultRecencyPredictor</PREDICTORS></PredictorRegistry>
<ContextTracker><ONLINE_LEARNING>no</ONLINE_LEARNING></ContextTracker>
<Selector><REPEAT_SUGGESTIONS>yes</REPEAT_SUGGESTIONS></Selector>
<Predictors><DefaultSmoothedNgramPredictor><DBFILENAME>{}</DBFILENAME></DefaultSmoothedNgramPredictor></Predictors>
</Presage>"""


def split() -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        sources = [inputs.unpacked(f"studies/swiftkey/{name}.txt.xz") for name in ("blogs", "news", "twitter")]
        lines = [line for source in sources for line in source.read_bytes().split(b"\n") if line]
        (folder / "test.txt").write_bytes(b"\n".join(lines[::20]))
        del lines[::20]
        (folder / "train.txt").write_bytes(b"\n".join(lines))

    return inputs.prepared("swiftkey", write)


def typed(suggest, folder: Path, sample: int | None = SAMPLE, settings: TokenSettings = LETTERS) -> Timed:
    words = cases(tg.read(folder / "test.txt", docs="line"), settings, sample)
    row = simulate(suggest, *words, settings).row(0, named=True)
    return Timed(row["median_us"] / 1e6, row)


def ours(folder: Path, sample: int | None = SAMPLE, **options) -> Timed:
    model = tg.LanguageModel.train(folder / "train.txt", **options)
    model.predict("Builds its tables, as the first call does. " * 2)
    return typed(model.predict, folder, sample, model.settings)


def plain_kneser_ney(folder: Path, sample: int | None = SAMPLE, **options) -> Timed:
    model = tg.LanguageModel.train(folder / "train.txt", 4, punctuation=False, **options)
    return typed(tg.Predictor(model, plain=True).predict, folder, sample, model.settings)


def presage_database(folder: Path) -> Path:
    def make(path: Path) -> None:
        text = path.with_suffix(".txt")
        lines = tg.tokenize(tg.read(folder / "train.txt", docs="line"), LETTERS).to_lists()
        text.write_text("\n".join(map(" ".join, lines)))
        for n in (1, 2, 3):
            program("text2ngram", "-n", n, "-l", "-f", "sqlite", "-o", path, text)
        with sqlite3.connect(path) as database:
            database.execute("ANALYZE")

    return inputs.prepared("presage.db", make)


def presage(folder: Path) -> Timed:
    if not (name := ctypes.util.find_library("presage")):
        raise UnavailableError("libpresage is not installed")
    library, handle, past, future = ctypes.CDLL(name), ctypes.c_void_p(), *map(ctypes.create_string_buffer, (8192, 1))
    stream = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda address: address)
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as settings:
        settings.write(PRESAGE_SETTINGS.format(presage_database(folder)))
        settings.flush()
        if library.presage_new_with_config(stream, past, stream, future, settings.name.encode(), ctypes.byref(handle)):
            raise UnavailableError("Presage did not start")

    def suggest(text: str, top: int) -> list[tuple[str]]:
        past.value, found, words = text.encode(), ctypes.POINTER(ctypes.c_char_p)(), []
        library.presage_config_set(handle, b"Presage.Selector.SUGGESTIONS", b"%d" % top)
        library.presage_predict(handle, ctypes.byref(found))
        while found and (word := found[len(words)]):
            words.append((word.decode(errors="replace"),))
        library.presage_free_string_array(found)
        return words

    return typed(suggest, folder)


def after(folder: Path, text: str) -> Timed:
    model = tg.LanguageModel.train(folder / "train.txt")
    model.predict(text)
    return typed(lambda _, top: model.predict(text), folder, 500)


def accuracy(row: dict) -> str:
    shares = ", ".join(f"{name} {100 * row[name]:.1f}%" for name in ("top1", "top3", "keystroke_savings"))
    return f"{shares} of {row['words']:,} words; {latency(row)}"


def latency(row: dict) -> str:
    return f"median {row['median_us']:.1f} us, 99th percentile {row['p99_us']:.1f} us"


def compared(name: str, job, peers: dict, describe=accuracy) -> Comparison:
    return Comparison(name, split, job, peers, lambda ours, theirs: ours["words"] == theirs["words"], describe=describe)


COMPARISONS = [
    compared(
        "predict sample",
        partial(ours, letters_only=True),
        {"Presage": presage, "plain Kneser-Ney": partial(plain_kneser_ney, letters_only=True)},
    ),
    compared(
        "predict all words", partial(ours, sample=None), {"plain Kneser-Ney": partial(plain_kneser_ney, sample=None)}
    ),
    compared("predict after 'the'", partial(after, text="the "), {}, latency),
    compared("predict with no context", partial(after, text=""), {}, latency),
]
