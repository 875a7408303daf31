"""Next-word prediction: on blogs, news and tweets beside Presage; on books; with slips; and in Chinese.

Every twentieth line is held out, and all contenders type the same evenly spaced words of those lines.
A word is a run of letters, as it is for Presage. The seconds are the median for one call from Python.
"""

import ctypes
import ctypes.util
import random
import sqlite3
import tempfile
import time
from functools import partial
from pathlib import Path

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, UnavailableError
from benchmarks.lm import program
from tallygram.lm.prediction.evaluation import cases, simulate
from tallygram.lm.prediction.slips import LAYOUTS
from tallygram.lm.typed_text import is_unspaced
from tallygram.tokens.rules.settings import TokenSettings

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


def books_apart() -> tuple[list[Path], list[Path]]:
    """The books that figures are reported on, and those that anything may be tuned on."""
    books = sorted(inputs.books().iterdir())
    random.Random(0).shuffle(books)
    return books[:50], books[50:]


def split_books() -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        books = books_apart()[0]
        for name, chosen in {"train": books[:40], "test": books[40:]}.items():
            paragraphs = tg.read(chosen, docs="paragraph").texts.str.replace_all("\n", " ")
            (folder / f"{name}.txt").write_text("\n".join(paragraphs), "utf-8")

    return inputs.prepared("typed-books", write)


def split_prose(language: str) -> Path:
    """Every twentieth run of ten paragraphs is held out."""

    def write(folder: Path) -> None:
        folder.mkdir()
        lines = [line for line in inputs.prose(language).read_text("utf-8").split("\n") if line.strip()]
        for name in ("train", "test"):
            chosen = [line for at, line in enumerate(lines) if (at // 10 % 20 == 0) == (name == "test")]
            (folder / f"{name}.txt").write_text("\n".join(chosen), "utf-8")

    return inputs.prepared(f"typed-{language}", write)


def with_slips(folder: Path, layout: str) -> Timed:
    """How often a longer word is among three suggestions after five letters: clean, and with each kind of slip."""
    model, rng, rows = tg.LanguageModel.train(folder / "train.txt"), random.Random(0), LAYOUTS[layout]
    beside = {key: row[max(at - 1, 0) : at] + row[at + 1 : at + 2] for row in rows for at, key in enumerate(row)}
    _, words = cases(tg.read(folder / "test.txt", docs="line"), model.settings, 8000)
    words = [(before, word) for before, word in words if len(word) > 5 and set(word.lower()) <= set(beside)]
    slips = {
        "clean": lambda word, at: word[:5],
        "wrong": lambda word, at: word[:at] + rng.choice(beside[word[at].lower()]) + word[at + 1 : 5],
        "missing": lambda word, at: word[:at] + word[at + 1 : 5],
        "extra": lambda word, at: word[:at] + rng.choice(beside[word[at].lower()]) + word[at:5],
        "swapped": lambda word, at: word[: at % 4] + word[at % 4 + 1] + word[at % 4] + word[at % 4 + 2 : 5],
    }
    rates = {}
    for name, slip in slips.items():
        found = [model.predict(before + slip(word, rng.randrange(5))) for before, word in words]
        hits = [
            word.lower() in [row.word.lower() for row in rows] for (_, word), rows in zip(words, found, strict=True)
        ]
        rates[name] = sum(hits) / len(hits)
    return typed(model.predict, folder, 500, model.settings)._replace(answer=rates)


def next_character(folder: Path, unit: str) -> Timed:
    """How often the first suggestion has the next character right. Both models suggest only Chinese characters."""
    model = tg.LanguageModel.train(folder / "train.txt", 4 if unit == "word" else 5, unit=unit)
    lines = (folder / "test.txt").read_text("utf-8").split("\n")
    places = [(line, at) for line in lines for at, character in enumerate(line) if is_unspaced(character)]
    places, hits, started = places[:: len(places) // 12_000], 0, time.perf_counter()
    for line, at in places:
        guesses = (row.word[len(row.replaces) :][:1] for row in model.predict(line[:at], 10))
        hits += next(filter(is_unspaced, guesses), "") == line[at]
    return Timed((time.perf_counter() - started) / len(places), {"right": hits / len(places)})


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


def shares(rates: dict) -> str:
    return ", ".join(f"{name} {100 * rate:.1f}%" for name, rate in rates.items())


def slip_shares(rates: dict) -> str:
    slipped = [rate / rates["clean"] for name, rate in rates.items() if name != "clean"]
    return f"{shares(rates)}; of clean: mean {sum(slipped) / len(slipped):.2f}, worst {min(slipped):.2f} (target 0.75)"


def compared(name: str, job, peers: dict, describe=accuracy, given=split) -> Comparison:
    return Comparison(name, given, job, peers, lambda ours, theirs: ours["words"] == theirs["words"], describe=describe)


COMPARISONS = [
    compared(
        "predict sample",
        partial(ours, letters_only=True),
        {"Presage": presage, "plain Kneser-Ney": partial(plain_kneser_ney, letters_only=True)},
    ),
    compared(
        "predict all words (targets: top-1 17%, saved 52.5%)",
        partial(ours, sample=None),
        {"plain Kneser-Ney": partial(plain_kneser_ney, sample=None)},
    ),
    compared(
        "predict books",
        partial(ours, sample=30_000),
        {"plain Kneser-Ney": partial(plain_kneser_ney, sample=30_000)},
        given=split_books,
    ),
    Comparison("predict with slips, English", split, partial(with_slips, layout="qwerty"), describe=slip_shares),
    Comparison(
        "predict with slips, Russian",
        partial(split_prose, "ru"),
        partial(with_slips, layout="jcuken"),
        describe=slip_shares,
    ),
    Comparison(
        "predict the next character, Chinese (target: as often right)",
        partial(split_prose, "zh"),
        partial(next_character, unit="word"),
        {"character model": partial(next_character, unit="char")},
        lambda ours, theirs: ours["right"] >= theirs["right"],
        describe=shares,
    ),
    compared("predict after 'the'", partial(after, text="the "), {}, latency),
    compared("predict with no context", partial(after, text=""), {}, latency),
]
