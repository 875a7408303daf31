import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import tallygram as tg
from tallygram.core.compiling.kernels import kernel, load_u64

PROGRAM = "from tallygram.answer import answer; print(answer(1))"
ANSWER = """
from tallygram.core.compiling.kernels import kernel
from tallygram.helper import scaled

@kernel
def answer(x):
    return scaled(x)
"""
HELPER = """
from tallygram.core.compiling.kernels import inline

FACTOR = 2

@inline
def scaled(x):
    return x * FACTOR + 1
"""


@pytest.fixture
def install(tmp_path):
    """A small copy of the package, with a kernel whose helper is in another file."""
    package = tmp_path / "tallygram"
    shutil.copytree(Path(tg.__file__).parent / "core", package / "core")
    for name, text in {"__init__.py": "", "answer.py": ANSWER, "helper.py": HELPER}.items():
        (package / name).write_text(text)

    def run(cache=tmp_path / "cache", then=""):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-B", "-c", PROGRAM + then], env=variables, capture_output=True, text=True
        )
        return done.stdout.strip() or done.stderr, "Compiling" in done.stderr

    return run


@pytest.mark.parametrize(("old", "new", "answer"), [("FACTOR = 2", "FACTOR = 5", "6"), ("+ 1", "+ 7", "9")])
def test_a_kernel_is_compiled_again_when_a_helper_in_another_file_changes(install, tmp_path, old, new, answer):
    assert [install(), install()] == [("3", True), ("3", False)]
    (tmp_path / "tallygram/helper.py").write_text(HELPER.replace(old, new))
    assert install() == (answer, True)


def test_a_truncated_cache_file_heals(install, tmp_path):
    install()
    (stored,) = (tmp_path / "cache").rglob("*.answer-*")
    stored.write_bytes(stored.read_bytes()[:100])
    assert [install(), install()] == [("3", True), ("3", False)]


def test_it_runs_where_no_cache_can_be_written(install, tmp_path):
    assert install(tmp_path / "tallygram/answer.py/cache") == ("3", True)


def test_a_cached_kernel_runs_without_importing_numba(install, tmp_path):
    install()
    assert install(then="; import sys; print('numba' in sys.modules)") == ("3\nFalse", False)


@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="needs NUMBA_BOUNDSCHECK=1, as run.py sets")
def test_bounds_checks_cover_the_machine_operations():
    read = kernel(lambda array, index: load_u64(array, index))
    assert read(np.ones(9, np.uint8), 1) == 0x0101010101010101
    for index in (-1, 2):
        with pytest.raises(IndexError):
            read(np.ones(9, np.uint8), index)


def test_users_can_compile_a_function_that_has_no_module():
    tg.ngrams(["tea"])
    names = {}
    exec("def double(x): return 2 * x", names)
    assert numba.njit(names["double"])(4) == 8


def test_a_helper_compiles_just_what_a_first_run_asks_for(tmp_path):
    def python(*arguments):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, *arguments], env=variables, capture_output=True, text=True)

    program = "import pathlib, sys, tallygram.core.compiling.ahead as c; "
    program += "c.help_with('ngrams', pathlib.Path(sys.argv[1]))"
    python("-c", program, tmp_path)
    run = python("-m", "tallygram", "ngrams", str(Path(__file__).parents[2] / "examples/sample"), "--threads", "1")
    assert run.stdout.startswith("ngram")
    assert "Compiling" not in run.stderr, "run scripts/first_kernels.py"


def test_a_first_run_with_helpers_gives_the_same_and_leaves_nothing(tmp_path, cli):
    (tmp_path / "temporary").mkdir()
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "TMPDIR": str(tmp_path / "temporary")}
    line = ["ngrams", str(Path(__file__).parents[2] / "examples/sample"), "--threads", "2"]
    run = subprocess.run([sys.executable, "-m", "tallygram", *line], env=variables, capture_output=True, text=True)
    assert run.stdout == cli(*line)[1]
    assert not list((tmp_path / "temporary").iterdir())
