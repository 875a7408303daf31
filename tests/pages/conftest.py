import csv
import shlex
import threading
from contextlib import closing, contextmanager
from html.parser import HTMLParser
from pathlib import Path

import httpx
import polars as pl
import pytest

import tallygram as tg
from tallygram.reading.files.paths import find_files
from tallygram.web.app import create_app
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.opening.origin import Origin
from tallygram.web.serving import server
from tallygram.web.state import State
from tests.pages import browsers
from tests.pages.views import exported, total

_SECRET = "only+for/tests"
_VOID = {"meta", "link", "input", "br"}


class Element:
    def __init__(self, tag, attributes=()):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def all(self, tag=None, style=None):
        for child in self.children:
            if isinstance(child, Element):
                if tag in (None, child.tag) and style in [None, *(child.attributes.get("class") or "").split()]:
                    yield child
                yield from child.all(tag, style)

    def one(self, tag=None, style=None):
        return next(self.all(tag, style))

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def rows(self):
        return [[cell.text for cell in row.all("td")] for row in self.one("tbody").all("tr")]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("root")]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(element := Element(tag, attributes))
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


@pytest.fixture(scope="session")
def parse():
    """HTML as a tree, which must be well nested."""

    def tree(html):
        parser = _Parser()
        parser.feed(html)
        (root,) = parser.open
        return root

    return tree


@pytest.fixture(scope="session")
def sample():
    return Path(__file__).parents[2] / "examples" / "sample"


@pytest.fixture(scope="session")
def notes(sample, tmp_path_factory):
    """The sample as a table with metadata."""
    topics = ["bicycles", "kitchen", "garden", "bicycles", "sky", "kitchen", "garden", "sky"]
    path = tmp_path_factory.mktemp("tables") / "my notes.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["doc_id", "year", "topic", "text"])
        for number, (text, topic) in enumerate(zip(sorted(sample.iterdir()), topics, strict=True)):
            rows.writerow([text.stem, 2001 + number // 2, topic, text.read_text("utf-8")])
    return path


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    lines = []
    for number in range(90):
        verb, lemma = [("drinks", "drink"), ("drank", "drink"), ("pours", "pour")][number % 3]
        adjective, noun = (
            ["strong", "hot", "weak", "hot", "green"][number % 5],
            ["tea", "teas", "coffee", "tea"][number % 4],
        )
        words = [
            ("She", "she", "PRON", 2, "nsubj"), (verb, lemma, "VERB", 0, "root"),
            (adjective, adjective, "ADJ", 4, "amod"), (noun, noun.removesuffix("s"), "NOUN", 2, "obj"),
            (".", ".", "PUNCT", 2, "punct"),
        ]  # fmt: skip
        lines += [f"# newdoc id = d{number // 30}"] * (number % 30 == 0)
        lines += [
            f"{at}\t{w}\t{base}\t{pos}\t_\t_\t{head}\t{dep}\t_\t_"
            for at, (w, base, pos, head, dep) in enumerate(words, 1)
        ]
        lines.append("")
    (path := tmp_path_factory.mktemp("tagged") / "tea.conllu").write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(scope="session")
def markup():
    """Text that would run, or be typeset, if it were not kept as text."""
    return """<script>window.ran=1</script>"'><img/src=x/onerror=window.ran=1>$x${{7*7}}"""


@pytest.fixture(scope="session")
def hostile(markup, sample, tmp_path_factory):
    """A table with that text in its words, its names, its fields and their values. Read it as pretokenized."""
    path = tmp_path_factory.mktemp("tables") / "<script>$x$.csv"
    words = (sample / "soup.txt").read_text("utf-8").split()
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["doc_id", f"f{markup}".replace("=", ""), "text"])
        for number in range(4):
            text = " ".join(f"{word} {markup}" if at % 4 == number else word for at, word in enumerate(words[number:]))
            rows.writerow([f"{number}{markup}", f"{markup}{number % 2}", f"{text} <b>{number}</b>"])
    return path


@pytest.fixture(scope="module")
def awkward(notes, tmp_path_factory):
    """With blanks, values that look alike, dates, and words that look like queries."""
    table = pl.read_csv(notes).with_columns(
        pl.col("text") + " L'abeille * ? abeille. War, and peace (a|b) ... war and peace.",
        topic=pl.Series(["007", "7", None, "a..b", "", "7", ">x", "007"]),
        date=pl.Series([f"{1990 + 4 * number}-0{number + 1}-15" for number in range(8)]),
    )
    table.write_csv(path := tmp_path_factory.mktemp("tables") / "awkward.csv")
    return path


@contextmanager
def _serving(path=None, **token_options):
    origin = path and Origin([str(path)], {}, token_options, find_files([path], []))
    with server.listen(0) as listener, closing(State(path and OpenCorpus(tg.read(path), origin))) as state:
        running = server.server_for(create_app(state, _SECRET))
        thread = threading.Thread(target=running.run, args=([listener],))
        printed = server.address_of(listener, _SECRET)
        headers = {"authorization": f"token {_SECRET}"}
        with httpx.Client(base_url=printed.partition("?")[0], headers=headers, timeout=150, trust_env=False) as client:
            client.state, client.printed = state, printed
            thread.start()
            try:
                yield client
            finally:
                running.should_exit = running.force_exit = True
                thread.join()


@pytest.fixture(scope="session")
def serving():
    """Run the app on a free port for a block, which gets a client of it."""
    return _serving


@pytest.fixture(scope="module")
def app(notes):
    """An app with the notes open. Tests must leave them open."""
    with _serving(notes) as client:
        yield client


@pytest.fixture(scope="module")
def hotel(tmp_path_factory):
    path = tmp_path_factory.mktemp("typing") / "hotel.txt"
    path.write_text("We stayed at the grand hotel by the sea.\n" * 9 + "We saw the granite house.\n" * 3)
    with _serving(path) as client:
        yield client


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with browsers.start(request.param, downloads) as driver:
        driver.set_window_size(1280, 900)
        yield browsers.Tab(driver, downloads)


@pytest.fixture
def tab(browser):
    yield browser
    browser.run("for (const box of document.querySelectorAll('textarea')) box.value = ''")
    browser.driver.get("about:blank")


@pytest.fixture
def empty_app():
    with _serving() as client:
        yield client


@pytest.fixture
def agrees(cli, parse, tmp_path, monkeypatch):
    """Check that the command on a page gives the table that the page exports."""
    monkeypatch.chdir(tmp_path)

    def check(app, visit):
        tree = parse(app.get(visit).raise_for_status().text)
        *before, words = (shlex.split(line)[1:] for line in tree.one(style="command").one("code").text.splitlines())
        assert [cli(*line)[0] for line in before] == [0] * len(before)
        place = words.index("--") if "--" in words else len(words)
        status, output, error = cli(*words[:place], "--format", "csv", *words[place:])
        assert status == 0, error
        ours, theirs = (
            pl.read_csv(text, infer_schema=False) for text in (exported(app, tree, "csv").content, output.encode())
        )
        assert ours.select(theirs.columns).equals(theirs)
        assert total(tree) == ours.height > 0

    return check
