"""gensim's skip-gram from raw text, and the word-similarity test sets that ship with gensim."""

import re
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import inputs
from tallygram.core.threads import thread_count

WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
VECTORS = "skip-gram.kv"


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


def kept_vectors(vectors: Any = None) -> Path:
    """The books' skip-gram vectors, which take minutes to train and so are kept."""
    return inputs.prepared(
        VECTORS, lambda path: (skip_gram(inputs.books()) if vectors is None else vectors).save(str(path), separately=[])
    )


def rated_pairs() -> dict[str, list[tuple[str, str, float]]]:
    """WordSim-353 (Finkelstein et al.) and SimLex-999 (Hill et al.): two words and people's mean rating."""
    from gensim.test.utils import datapath

    sets = {}
    for name, file in {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}.items():
        lines = Path(datapath(file)).read_text("utf-8").lower().splitlines()
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        sets[name] = [(first, second, float(rating)) for first, second, rating in rows]
    return sets
