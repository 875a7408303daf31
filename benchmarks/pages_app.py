"""The web app, timed from another process over loopback: python -m benchmarks.pages_app [1kB] [1MB] [books]."""

import http.client
import json
import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks import inputs

DELTA = "/similarity?measure=delta"
VIEWS = [
    "/overview", "/documents", "/languages", "/diversity", "/ngrams", "/ngrams?n=3", "/ngrams?n=2&hide=en",
    "/lexicon", "/repeats", "/concordance?query=the", "/concordance?query=the&sort=right",
    "/concordance?query=%22the%22+[]+%22of%22&syntax=cql", "/matches?query=the+*", "/document?number=2",
    "/collocations", "/collocations?node=time", "/keyness", "/trends?words=war,peace", "/dispersion", "/distinctive",
    "/map?min_count=2", "/similar?word=the", "/similarity", DELTA, "/duplicates", "/reuse", "/ngrams?layer=lemma",
    "/api/predict?text=it+was+",
]  # fmt: skip
SECRET = secrets.token_hex()
HEADERS = {"authorization": f"token {SECRET}"}
# The cheapest reply that the app has: a redirect with no body.
EMPTY = "/"
SLOW = "/ngrams?n=4&order=probability"
CLIENTS, LOAD_SECONDS = 20, 5


def excerpt(size: int) -> Path:
    """A folder with the middles of four books."""

    def write(folder: Path) -> None:
        folder.mkdir()
        for book in sorted(inputs.books().iterdir(), key=lambda file: -file.stat().st_size)[:4]:
            (folder / book.name).write_text(book.read_text("utf-8")[50_000:][: size // 4], "utf-8")

    return inputs.prepared(f"excerpts-{size}", write)


SIZES = {"1kB": partial(excerpt, 1000), "1MB": partial(excerpt, 1_000_000), "books": inputs.books}


class Client:
    """As thin as can be, so that its own time does not flatter the ratios."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def ask(self, path: str, text: str | None = None) -> bytes:
        if text is None:
            self._connection.request("GET", path, headers=HEADERS)
        else:
            body = json.dumps({"text": text}).encode()
            self._connection.request("POST", path, body, HEADERS | {"content-type": "application/json"})
        reply = self._connection.getresponse()
        if reply.status >= 400:
            raise RuntimeError(f"{path} gave status {reply.status}")
        return reply.read()

    def milliseconds(self, path: str, text: str | None = None) -> float:
        started = time.perf_counter()
        self.ask(path, text)
        return 1000 * (time.perf_counter() - started)


@contextmanager
def serving(path: Path) -> Iterator[int]:
    command = [sys.executable, "-m", "tallygram", "serve", path, "--port", "0", "--quiet"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TALLYGRAM_TOKEN": SECRET}
    ) as process:
        try:
            yield int(process.stdout.readline().split()[3].partition("/?")[0].rpartition(":")[2])
        finally:
            process.terminate()


def keystrokes() -> list[str]:
    """What the typing box sends while a paragraph that the books lack is typed."""
    text = " ".join((Path(__file__).parents[1] / "examples/sample/weather.txt").read_text("utf-8").split())
    return [text[:end] for end in range(400)]


def repeated(port: int, views: list[str]) -> None:
    client, typed = Client(port), keystrokes()
    times: dict[str, list[float]] = {}
    # In turn, so that a slow spell of the machine falls on all alike.
    for text in typed:
        for path in (EMPTY, *views[:-1]):
            times.setdefault(path, []).append(client.milliseconds(path))
        times.setdefault("typing", []).append(client.milliseconds("/api/predict", text))
    medians = {path: statistics.median(own) for path, own in times.items()}
    empty, suggestion, slowest = medians.pop(EMPTY), medians.pop("typing"), max(medians, key=medians.get)
    print(f"Empty request: {empty:.3f} ms")
    print(f"Slowest repeated view ({slowest}): {medians[slowest]:.3f} ms, {medians[slowest] / empty:.1f}x")
    print(f"Suggestion: {suggestion:.3f} ms, {suggestion / empty:.1f}x")


def typing_meanwhile(port: int) -> None:
    client, times = Client(port), []
    with ThreadPoolExecutor(1) as pool:
        analysis, typed = pool.submit(Client(port).milliseconds, SLOW), cycle(keystrokes())
        while not analysis.done() or not times:
            times.append(client.milliseconds("/api/predict", next(typed)))
            time.sleep(0.02)
    figures = f"median {statistics.median(times):.1f} ms, slowest {max(times):.0f} ms"
    print(f"Suggestions during an analysis of {analysis.result() / 1000:.1f} s: {figures}")


def crowd(port: int, views: list[str]) -> bool:
    requests = [(path, None) for path in views] + [("/api/predict", text) for text in keystrokes()[::10]]
    alone = Client(port)
    expected = {request: alone.ask(*request) for request in requests}
    deadline = time.monotonic() + LOAD_SECONDS

    def browse(first: int) -> list[bool]:
        client, right = Client(port), []
        for number, request in enumerate(islice(cycle(requests), first, None)):
            if time.monotonic() > deadline:
                break
            path, text = request
            if text is None and not number % 10 and path.startswith(("/ngrams?", "/concordance?")):
                # An address that is new to the app, so that it makes the page afresh.
                path += "&" * (1 + first + CLIENTS * (number % 97))
            right.append(client.ask(path, text) == expected[request])
        return right

    with ThreadPoolExecutor(CLIENTS) as pool:
        right = [answer for answers in pool.map(browse, range(CLIENTS)) for answer in answers]
    print(f"{CLIENTS} clients for {LOAD_SECONDS} s: {len(right):,} answers, {right.count(False)} wrong, no errors")
    return all(right)


def upload(port: int, folder: Path) -> None:
    import httpx

    files = [("files", (file.name, file.read_bytes())) for file in folder.iterdir()]
    started = time.perf_counter()
    httpx.post(
        f"http://127.0.0.1:{port}/open", files=files, headers=HEADERS, timeout=None, trust_env=False
    ).raise_for_status()
    print(f"Uploading and opening the same files: {time.perf_counter() - started:.2f} s")


def measure(name: str, make: Callable[[], Path]) -> bool:
    # Delta refuses texts as short as the smallest excerpts.
    views = [view for view in VIEWS if (name, view) != ("1kB", DELTA)]
    path, started = make(), time.perf_counter()
    with serving(path) as port:
        client = Client(port)
        client.ask(EMPTY)
        print(f"\n{name}: ready after {time.perf_counter() - started:.1f} s\n\n| First visit | ms |\n| --- | --: |")
        for view in views:
            print(f"| {view} | {client.milliseconds(view):,.0f} |", flush=True)
        print()
        repeated(port, views)
        typing_meanwhile(port)
        is_right = crowd(port, views)
        upload(port, path)
        return is_right


if __name__ == "__main__":
    sys.exit(not all([measure(name, SIZES[name]) for name in sys.argv[1:] or SIZES]))  # noqa: C419 (all must run)
