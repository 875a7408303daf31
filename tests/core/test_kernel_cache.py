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
from tallygram.core.progress import COMPILING

SAMPLE = Path(__file__).parents[2] / "examples/sample"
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


def python(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, encoding="utf-8")


@pytest.fixture
def install(tmp_path):
    """A small copy of the package, with a kernel whose helper is in another file."""
    package = tmp_path / "tallygram"
    shutil.copytree(Path(tg.__file__).parent / "core", package / "core")
    for name, text in {"__init__.py": "", "answer.py": ANSWER, "helper.py": HELPER}.items():
        (package / name).write_text(text)

    def run(cache=tmp_path / "cache", then=""):
        done = python("-B", "-c", PROGRAM + then, NUMBA_CACHE_DIR=cache, PYTHONPATH=tmp_path)
        return done.stdout.strip(), done.stderr.strip()

    return run


@pytest.mark.parametrize(("old", "new", "answer"), [("FACTOR = 2", "FACTOR = 5", "6"), ("+ 1", "+ 7", "9")])
def test_a_kernel_is_compiled_again_when_a_helper_in_another_file_changes(install, tmp_path, old, new, answer):
    assert [install(), install()] == [("3", COMPILING), ("3", "")]
    (tmp_path / "tallygram/helper.py").write_text(HELPER.replace(old, new))
    assert install() == (answer, COMPILING)


def test_a_truncated_cache_file_heals(install, tmp_path):
    install()
    (stored,) = (tmp_path / "cache").rglob("*.answer-*")
    stored.write_bytes(stored.read_bytes()[:100])
    assert [install(), install()] == [("3", COMPILING), ("3", "")]


def test_rewording_comments_and_docstrings_compiles_nothing(install, tmp_path):
    install()
    for file in (tmp_path / "tallygram/core/compiling").glob("*.py"):
        file.write_text(file.read_text("utf-8").replace('."""', ', reworded."""') + "# A remark.\n", "utf-8")
    assert install() == ("3", "")


def test_a_kernel_is_compiled_again_when_the_compiler_is_given_other_options(install, tmp_path):
    install()
    file = tmp_path / "tallygram/core/compiling/kernels.py"
    file.write_text(file.read_text("utf-8").replace("forceinline=True", "forceinline=False"), "utf-8")
    assert install() == ("3", COMPILING)


def test_with_no_cache_it_runs_and_promises_nothing_of_later_runs(install, tmp_path):
    answer, said = install(tmp_path / "tallygram/answer.py/cache")
    assert answer == "3"
    assert "set NUMBA_CACHE_DIR" in said
    assert COMPILING not in said


@pytest.mark.parametrize("private", ["_library_class", "_final_module.clone", "c_helpers", "_version.py"])
def test_numbas_dispatcher_takes_over_when_a_private_part_has_gone(install, tmp_path, private):
    """One part for each stage: before translating, after it, on loading, and on naming the file."""
    for file in (tmp_path / "tallygram/core/compiling").glob("*.py"):
        file.write_text(file.read_text("utf-8").replace(private, f"gone{private}"), "utf-8")
    answer, said = install(then="; print(answer(0.25))")
    assert answer.split() == ["3", "1.5"]
    assert said.count("Every run has to compile") == 1


def test_the_dispatcher_counts_alike_and_leaves_a_disabled_jit_disabled(tmp_path, cli):
    program = """
import sys, numba, tallygram.core.compiling.kernel_cache as cache, tallygram.cli.main as command
del cache.code_key
command.run(sys.argv[1:])
assert numba.njit(command.run) is command.run
"""
    run = python("-c", program, "ngrams", SAMPLE, NUMBA_CACHE_DIR=tmp_path, NUMBA_DISABLE_JIT=1)
    assert (run.returncode, run.stdout) == cli("ngrams", SAMPLE)[:2]
    assert "Every run has to compile" in run.stderr


def test_the_cache_works_with_the_jit_disabled(install, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert [install(), install()] == [("3", COMPILING), ("3", "")]


def test_a_cached_kernel_runs_without_importing_numba(install, tmp_path):
    install()
    assert install(then="; import sys; print('numba' in sys.modules)") == ("3\nFalse", "")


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
    program = "import pathlib, sys, tallygram.core.compiling.ahead as c; "
    program += "c.help_with('ngrams', pathlib.Path(sys.argv[1]))"
    python("-c", program, tmp_path, NUMBA_CACHE_DIR=tmp_path)
    run = python("-m", "tallygram", "ngrams", SAMPLE, "--threads", "1", NUMBA_CACHE_DIR=tmp_path)
    assert run.stdout.startswith("ngram")
    assert "Compiling" not in run.stderr, "run scripts/first_kernels.py"


def test_a_first_run_with_helpers_gives_the_same_and_leaves_nothing(tmp_path, cli):
    (tmp_path / "temporary").mkdir()
    line = ["ngrams", SAMPLE, "--threads", "2"]
    run = python("-m", "tallygram", *line, NUMBA_CACHE_DIR=tmp_path, TMPDIR=tmp_path / "temporary")
    assert run.stdout == cli(*line)[1]
    assert not list((tmp_path / "temporary").iterdir())
