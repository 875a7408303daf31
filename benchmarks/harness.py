"""Running each contender of a comparison in a fresh process, in turn, and reporting ratios."""

import importlib
import multiprocessing
import pkgutil
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

OURS = "Tallygram"
# Slow contenders are timed once; the others get the best of several runs.
_RUNS = 3
_SLOW_SECONDS = 8


class UnavailableError(Exception):
    """A peer is not installed."""


class Timed(NamedTuple):
    """What a contender returns if only part of its work counts, or if it times something itself."""

    seconds: float
    answer: Any


def timed(work: Callable[[], Any]) -> Timed:
    started = time.perf_counter()
    answer = work()
    return Timed(time.perf_counter() - started, answer)


@dataclass
class Comparison:
    """One job. Each contender takes an input, and returns an answer that can be pickled."""

    name: str
    input: Callable[[], Any]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    agree: Callable[[Any, Any], bool] = lambda ours, theirs: ours == theirs
    warm_up: Callable[[], Any] | None = None
    """A small input that each contender runs first, untimed."""
    describe: Callable[[Any], str] | None = None
    """Puts an answer into a few words, where its quality is part of the result."""


class Result(NamedTuple):
    seconds: float
    peak_megabytes: float
    answer: Any


def comparisons() -> Iterator[tuple[str, Comparison]]:
    """The `COMPARISONS` of every module in this folder, each with its module's name."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            yield from ((module.name, comparison) for comparison in _comparisons_of(module.name))


def _comparisons_of(module: str) -> list[Comparison]:
    return getattr(importlib.import_module(f"benchmarks.{module}"), "COMPARISONS", [])


def _find(place: tuple[str, str]) -> Comparison:
    """Imports only the one module, so that no contender is charged for another's imports."""
    module, name = place
    return next(comparison for comparison in _comparisons_of(module) if comparison.name == name)


def _peak_megabytes() -> float:
    """Of this process or of the largest program that it ran, with the interpreter and its imports."""
    # The process's own getrusage figure would start from its parent's.
    own = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024


def _measure(place: tuple[str, str], contender: str, given: Any, small: Any, runs: int) -> Result:
    comparison = _find(place)
    job = comparison.ours if contender == OURS else comparison.peers[contender]
    if small is not None:
        job(small)
    times, peak, answer = [], 0.0, None
    while len(times) < runs and sum(times) < _SLOW_SECONDS:
        whole = timed(partial(job, given))
        seconds, answer = whole.answer if isinstance(whole.answer, Timed) else whole
        times.append(seconds)
        peak = peak or _peak_megabytes()
    return Result(min(times), peak, answer)


def _in_new_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _inputs(place: tuple[str, str]) -> tuple[Any, Any]:
    comparison = _find(place)
    return comparison.input(), comparison.warm_up and comparison.warm_up()


def run(module: str, comparison: Comparison, *, with_peers: bool = True) -> bool:
    """Print a row for each contender. Returns whether the answers agree."""
    place = module, comparison.name
    given, small = _in_new_process(_inputs, place)
    if small is not None:
        # Compiling takes memory that no later run needs.
        _in_new_process(_measure, place, OURS, small, None, 1)
    agreed = True
    for contender in [OURS, *(comparison.peers if with_peers else ())]:
        try:
            result = _in_new_process(_measure, place, contender, given, small, _RUNS)
        except (ImportError, UnavailableError) as error:
            print(f"| {comparison.name} | {contender} | skipped: {error} | | | | |", flush=True)
            continue
        remarks = [comparison.describe(result.answer)] if comparison.describe else []
        if contender == OURS:
            ours, ratios = result, " | "
        else:
            ratios = f"{result.seconds / ours.seconds:.1f}x | {ours.peak_megabytes / result.peak_megabytes:.2f}"
            same = comparison.agree(ours.answer, result.answer)
            remarks.append("agrees" if same else "DISAGREES")
            agreed &= same
        figures = f"{result.seconds:.3g} | {result.peak_megabytes:,.0f} | {ratios}"
        print(f"| {comparison.name} | {contender} | {figures} | {'; '.join(remarks)} |", flush=True)
    return agreed
