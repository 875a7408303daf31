"""gensim's skip-gram from raw text, and the test sets that ship with gensim."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import inputs
from benchmarks.harness import timed
from tallygram.core.running.threads import thread_count

WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


def half_of_books(half: str = "held-out") -> Path:
    """Every other book, in the order of their names."""

    def copy(folder: Path) -> None:
        folder.mkdir()
        for book in sorted(inputs.books().iterdir())[HALVES[half]]:
            shutil.copy(book, folder)

    return inputs.prepared(f"{half}-books", copy)


def skip_gram(folder: Path) -> Any:
    """300 dimensions and gensim's defaults otherwise, fed from a file, which is its fastest route."""
    from gensim.models import Word2Vec

    with tempfile.TemporaryDirectory() as scratch:
        lines = Path(scratch, "lines.txt")
        with lines.open("w", encoding="utf-8") as file:
            for book in sorted(folder.iterdir()):
                for paragraph in book.read_text("utf-8").lower().replace("’", "'").split("\n\n"):
                    print(*WORD.findall(paragraph), file=file)
        return Word2Vec(corpus_file=str(lines), sg=1, vector_size=300, workers=thread_count()).wv


def kept_skip_gram() -> tuple[float, Any]:
    """The seconds that the held-out books took, and their vectors."""
    from gensim.models import KeyedVectors

    def train(folder: Path) -> None:
        seconds, vectors = timed(lambda: skip_gram(half_of_books()))
        folder.mkdir()
        vectors.save(str(folder / "vectors"), separately=[])
        (folder / "seconds").write_text(str(seconds))

    kept = inputs.prepared("skip-gram", train)
    return float((kept / "seconds").read_text()), KeyedVectors.load(str(kept / "vectors"))


def rated_pairs() -> dict[str, list[tuple[str, str, float]]]:
    """WordSim-353 (Finkelstein et al.) and SimLex-999 (Hill et al.): two words and people's mean rating."""
    from gensim.test.utils import datapath

    sets = {}
    for name, file in {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}.items():
        lines = Path(datapath(file)).read_text("utf-8").lower().splitlines()
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        sets[name] = [(first, second, float(rating)) for first, second, rating in rows]
    return sets


def analogies() -> list[list[str]]:
    """Mikolov et al.'s questions: a is to b as c is to d."""
    from gensim.test.utils import datapath

    lines = Path(datapath("questions-words.txt")).read_text("utf-8").lower().splitlines()
    return [line.split() for line in lines if not line.startswith(":")]
