"""Worker processes run nothing from the current folder, and neither they nor their parent can die untidily."""

import os
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

import tallygram as tg
from tallygram.core.running.workers import Worker

PARENT = """
import time
from tallygram.core.running.workers import Worker
worker = Worker()
worker.call(abs, 1)
worker.send(time.sleep, 600)
print(worker.process.pid, flush=True)
time.sleep(600)
"""


@pytest.fixture
def crowd(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.batching.batches._MANY_FILES", 100)
    (folder := tmp_path / "crowd").mkdir()
    for number in range(700):
        (folder / f"{number}.txt").write_text(f"w{number}")
    return folder


def plant(folder, *modules):
    for module in modules:
        (folder / f"{module}.py").write_text("open('ran', 'w').close(); raise SystemExit(3)")


def test_workers_import_nothing_from_the_current_folder(crowd, tmp_path, monkeypatch):
    plant(tmp_path, "tokenize", "ast", "pickle", "zipfile", "tallygram")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, ""])
    with tg.threads(2):
        assert len(tg.read(crowd)) == 700
    assert not (tmp_path / "ran").exists()


def test_the_command_as_a_module_imports_nothing_more_from_it(tmp_path):
    plant(tmp_path, "tokenize", "random", "click")
    assert subprocess.run([sys.executable, "-m", "tallygram", "--help"], cwd=tmp_path).returncode == 0
    assert not (tmp_path / "ran").exists()


def test_a_killed_worker_gives_one_sentence(crowd, cli, monkeypatch):
    monkeypatch.setattr(Worker, "send", lambda worker, *_: worker.process.kill())
    status, output, error = cli("ngrams", crowd, "--threads", "2")
    assert (status, output, error.count("\n")) == (1, "", 1)
    assert "reading 0.txt to 499.txt was killed or crashed" in error


def test_what_a_worker_prints_does_not_spoil_its_results():
    with closing(Worker()) as worker:
        assert worker.call(os.write, 1, b"noise") == 5


def test_a_killed_parent_leaves_no_worker():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([worker], timeout=20)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
