"""The manual's recipe for a model works as it is printed."""

import io
import math
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import polars as pl
import pytest

import tallygram as tg

MANUAL = Path(__file__).parents[2] / "docs/extending.md"
# The manual's files are laid over the real package, so that its kernels need not be compiled again.
START = """
import sys, tallygram, tallygram.stats, tallygram.models, lazy_loader
tallygram.stats.__path__.append("added/stats")
tallygram.models.__path__.append("added/models")
tallygram.__getattr__, *_ = lazy_loader.attach_stub("tallygram", "added/__init__.py")
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    section = MANUAL.read_text("utf-8").split("## Adding a model")[1].split("\n## ")[0]
    files = re.findall(r"(?ms)^\d\. .*?`([\w/]+\.pyi?)`.*?```py\n(.*?)^ +```", section)
    assert len(files) == 3
    (folder / "added").mkdir()
    shutil.copy(Path(tg.__file__).with_suffix(".pyi"), folder / "added")
    for name, code in files:
        (path := folder / "added" / name).parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(textwrap.dedent(code))
    (folder / "old.txt").write_text("Tea, tea and tea")
    (folder / "new.txt").write_text("TEA or")

    def run(code):
        environment = os.environ | {"PYTHONPATH": str(Path(tg.__file__).parents[1])}
        line = [sys.executable, "-c", START + textwrap.dedent(code)]
        done = subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_it_has_help_that_loads_nothing_heavy(python):
    shown = python("""
        from tallygram.cli.main import run
        assert not any(run(line.split()) for line in ["--help", "surprise", "surprise train -h", "surprise score -h"])
        assert not {"numpy", "polars"} & sys.modules.keys()
    """)
    assert "Learn which words are usual." in shown
    assert re.search(r"--smoothing X +Add this to every count. Default: 1.0.", shown)
    assert "surprise score [OPTIONS] MODEL INPUT..." in shown


def test_it_trains_saves_loads_and_answers_alike_in_the_command_and_the_library(python):
    shown = python("""
        from tallygram.cli.main import run
        assert run("surprise train old.txt --smoothing 2 -o saved".split()) == 0
        assert run("surprise train old.txt --smoothing 0 -o saved".split()) == 1
        assert run("surprise score saved new.txt -o saved".split()) == 1
        assert run("surprise score saved new.txt".split()) == 0
        trained = tallygram.SurpriseModel.train("old.txt", smoothing=2)
        assert trained.score("new.txt").equals(tallygram.SurpriseModel.load("saved").score("new.txt"))
    """)
    # With 2 added to each, the counts are 5 for tea, 3 for and, and 2 for any other word.
    table = pl.read_csv(io.StringIO(shown), separator="\t")
    assert dict(table.rows()) == pytest.approx({"or": math.log2(10 / 2), "tea": math.log2(10 / 5)})
