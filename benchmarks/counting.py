"""From raw files to n-gram counts, beside DuckDB and Polars.

The peers get a simpler job: no encoding detection, normalisation or sentence rules. So the answers
agree if each of our five commonest n-grams has, within 3%, the peer's count.
"""

import unicodedata
from functools import partial
from pathlib import Path

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison

WORD = r"[\pL\pM\pN]+(?:['\-][\pL\pM\pN]+)*"
RUN = f"{WORD}(?: {WORD})*"
TOP = 100


def files(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def head(table, top: int | None) -> dict[str, int]:
    return dict(table.head(top or TOP).select("ngram", "count").rows())


def ours(path: Path, n: int, unit: str, top: int | None) -> dict[str, int]:
    return head(tg.ngrams(path, n, unit=unit, top=top), top)


def duckdb_query(n: int, unit: str, top: int | None, source: str = "read_text($files)") -> str:
    """Matching whole runs of words and splitting them at spaces is twice as fast as matching each word."""
    paragraphs = f"SELECT unnest(string_split(content, chr(10) || chr(10))) AS p FROM {source}"
    clean = "replace(replace(lower(p), '’', ''''), chr(10), ' ')"
    separator = " " if unit == "word" else ""
    runs = f"SELECT string_split(unnest(regexp_extract_all({clean}, $run)), '{separator}') AS w FROM ({paragraphs})"
    names = ", ".join(f"w{at}" for at in range(n))
    columns = ", ".join(f"unnest(w[{at + 1}:len(w) - {n - 1 - at}]) AS w{at}" for at in range(n))
    counted = f"SELECT *, count(*) AS count FROM (SELECT {columns} FROM ({runs}) WHERE len(w) >= {n}) GROUP BY ALL"
    ranked = f"{counted} ORDER BY count DESC, {names}" + (f" LIMIT {top}" if top else "")
    return f"SELECT concat_ws('{separator}', {names}) AS ngram, count FROM ({ranked})"


def with_duckdb(path: Path, n: int, unit: str, top: int | None) -> dict[str, int]:
    import duckdb
    import polars as pl

    parameters = {"files": list(map(str, files(path))), "run": RUN}
    connection = duckdb.connect().execute("SET enable_progress_bar = false")
    return head(pl.DataFrame(connection.sql(duckdb_query(n, unit, top), params=parameters)), top)


def with_polars(path: Path, n: int, unit: str, top: int | None) -> dict[str, int]:
    import polars as pl

    text, separator = pl.col("text"), " " if unit == "word" else ""
    paragraphs = pl.DataFrame({"text": [file.read_text("utf-8") for file in files(path)]})
    paragraphs = paragraphs.select(text.str.split("\n\n").explode()).lazy()
    runs = paragraphs.select(text.str.to_lowercase().str.replace_many(["’", "\n"], ["'", " "]).str.extract_all(RUN))
    # An extra mark ends each run, so that shifting never joins two.
    marked = runs.explode("text").select(text + separator + "\0" if n > 1 else text)
    tokens = marked.select(text.str.split(separator)).explode("text")
    names = [f"w{at}" for at in range(n)]
    grams = tokens.select(text.shift(-at).alias(name) for at, name in enumerate(names))
    counted = grams.filter(pl.all_horizontal(pl.all() != "\0")).group_by(names).len("count")
    ranked = counted.sort("count", *names, descending=[True] + [False] * n)
    table = (ranked.head(top) if top else ranked).select("count", ngram=pl.concat_str(names, separator=separator))
    return head(table.collect(engine="streaming"), top)


def similar_counts(found: dict[str, int], theirs: dict[str, int]) -> bool:
    theirs = {unicodedata.normalize("NFC", ngram): count for ngram, count in theirs.items()}
    return all(abs(theirs.get(ngram, 0) - count) <= max(0.03 * count, 2) for ngram, count in list(found.items())[:5])


def counting(name: str, source, n: int, unit: str = "word", top: int | None = TOP) -> Comparison:
    job = {"n": n, "unit": unit, "top": top}
    peers = {"DuckDB": partial(with_duckdb, **job), "Polars": partial(with_polars, **job)}
    return Comparison(f"count {name}", source, partial(ours, **job), peers, similar_counts, inputs.one_book)


def with_icu(path: Path) -> int:
    from icu4py.breakers import WordBreaker

    return sum(map(str.isalnum, WordBreaker(files(path)[0].read_text("utf-8"), "zh")))


def joined_books() -> Path:
    return inputs.prepared(
        "books.txt", lambda path: path.write_bytes(b"".join(map(Path.read_bytes, files(inputs.books()))))
    )


def tiny_files() -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        for number, text in enumerate(joined_books().read_text("utf-8").split("\n\n")[:100_000]):
            (folder / f"{number}.txt").write_text(text, "utf-8")

    return inputs.prepared("tiny-files", write)


def tenth_of_books() -> Path:
    whole = joined_books()
    return inputs.prepared("tenth.txt", lambda path: path.write_bytes(whole.read_bytes()[: whole.stat().st_size // 10]))


def one_thread(path: Path) -> dict[str, int]:
    with tg.threads(1):
        return ours(path, 3, "word", TOP)


trigrams = partial(ours, n=3, unit="word", top=TOP)
COMPARISONS = [
    *(counting(f"books, {n}-grams", inputs.books, n) for n in range(1, 6)),
    counting("books, 3-grams, every row", inputs.books, 3, top=None),
    counting("Russian, 3-grams", partial(inputs.prose, "ru"), 3),
    counting("Hindi, 3-grams", partial(inputs.prose, "hi"), 3),
    counting("books, character 3-grams", inputs.books, 3, "char"),
    Comparison(
        "count Chinese words",
        partial(inputs.prose, "zh"),
        lambda path: int(tg.ngrams(path)["count"].sum()),
        {"ICU, segmenting only": with_icu},
        lambda found, theirs: abs(found - theirs) < 0.01 * found,
        inputs.one_book,
    ),
    Comparison("cores: one 138 MB file", joined_books, trigrams, {"One thread": one_thread}, warm_up=inputs.one_book),
    Comparison("cores: a tenth of that file", tenth_of_books, trigrams, warm_up=inputs.one_book),
    Comparison("cores: 100,000 tiny files", tiny_files, trigrams, {"One thread": one_thread}, warm_up=inputs.one_book),
]
