"""A real scheduler and two worker processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import plain
import pytest
from safetensors.numpy import load_file

import tallygram as tg
from tallygram.core.progress import Reporter, reporting

distributed = pytest.importorskip("distributed")


def dask(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], **quiet)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    processes = [dask("scheduler", "--port", 0, "--scheduler-file", folder / "address")]
    try:
        deadline = time.monotonic() + 60
        while not (folder / "address").exists() or not (folder / "address").read_text().endswith("}"):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.1)
        address = json.loads((folder / "address").read_text())["address"]
        worker = ("worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", folder)
        processes += [dask(*worker), dask(*worker)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, 60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.sources.sharding.TASK_BYTES", 2000)
    monkeypatch.setattr("tallygram.counts.spilling.merged_counts.PARTITION_ROWS", 400)
    (tmp_path / "text").mkdir()
    (tmp_path / "scratch").mkdir()
    for number in range(20):
        (tmp_path / "text" / f"{number}.txt").write_text(plain.random_text(number, 600).replace("\0", ""))
    yield tmp_path / "text"
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize(
    "command",
    [
        ("ngrams", "-n", 3),
        ("filter", "--min-words", 3, "--language", "und,en", "--dedupe"),
        ("stats", "--by", "source"),
        ("collocations",),
        ("collocations", "--measure", "lambda"),
    ],
)
def test_commands_give_the_same_table_on_a_cluster(cluster, folder, cli, command):
    there = ("--scheduler", cluster[0].scheduler.address, "--scratch", f"file://{folder.parent}/scratch")
    status, expected, _ = cli(*command, folder)
    assert cli(*command, folder, *there)[:2] == (0, expected)
    assert (status, len(expected) > 1000) == (0, True)


@pytest.mark.parametrize("command", [("lm", "train", "--order", 3), ("index",)])
def test_files_made_on_a_cluster_hold_the_same_arrays(cluster, folder, cli, command):
    there = ("--scheduler", cluster[0].scheduler.address, "--scratch", folder.parent / "scratch")
    assert cli(*command, folder, "-o", folder.parent / "local")[0] == 0
    assert cli(*command, folder, "-o", folder.parent / "remote", *there)[0] == 0
    local, remote = (load_file(folder.parent / name) for name in ("local", "remote"))
    assert local.keys() == remote.keys()
    assert [name for name in local.keys() - {"meta"} if local[name].tobytes() != remote[name].tobytes()] == []


def test_a_worker_with_another_version_is_refused(cluster, folder, cli, monkeypatch):
    monkeypatch.setattr("tallygram.core.running.workspace.__version__", "0.0.0")
    error = cli("stats", folder, "--scheduler", cluster[0].scheduler.address, "--scratch", folder.parent / "scratch")[2]
    assert "this program has 0.0.0; install the same" in error


def test_storage_that_the_workers_cannot_see_is_refused(cluster, folder):
    with pytest.raises(tg.TallygramError, match="workers cannot see"):
        tg.summary(folder, executor=cluster[0].get_executor(pure=False), scratch="memory://private")


def test_a_killed_worker_changes_nothing(cluster, folder):
    client, workers = cluster

    class Killer(Reporter):
        def progress(self, task, done, total):
            if task.endswith("in shards") and done == 1:
                workers[0].kill()

    with reporting(Killer()):
        table = tg.ngrams(folder, 2, executor=client.get_executor(pure=False), scratch=folder.parent / "scratch")
    assert workers[0].wait(10) < 0
    assert table.equals(tg.ngrams(folder, 2))


def test_any_executor_will_do(folder):
    with ThreadPoolExecutor(3) as executor:
        assert tg.ngrams(folder, 2, executor=executor, scratch=folder.parent / "scratch").equals(tg.ngrams(folder, 2))


def test_an_unreachable_scheduler_is_named(folder, cli, monkeypatch):
    monkeypatch.setattr("tallygram.core.running.cluster.PATIENCE_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        status, _, error = cli("stats", folder, "--scheduler", address)
    assert (status, error.count("\n")) == (1, 1)
    assert f"Cannot reach a scheduler at {address}" in error


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_one_large_file_is_split_among_the_workers(cluster, folder, cli, monkeypatch, name):
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 50_000)
    monkeypatch.setattr("tallygram.reading.batching.plain_text.JUDGED_BYTES", 10_000)
    layout = {"a.txt": "{1}.\n", "a.csv": '{0},"{1},\nmore"\n', "a.jsonl": '{{"n":{0},"text":"{1}"}}\n'}[name]
    rows = (layout.format(n, f"Tea {n % 97} and milk {n % 89}") for n in range(15_000))
    (path := folder / name).write_text("n,text\n" * (name == "a.csv") + "".join(rows))
    assert len(tg.read(path).shares(2000, parts=True)) > 3
    there = ("--scheduler", cluster[0].scheduler.address, "--scratch", folder.parent / "scratch")
    for command in (("ngrams", "-n", 2), ("filter", "--max-characters", 17 + 5 * (name == "a.csv"))):
        status, expected, _ = cli(*command, path)
        status_there, found, error = cli(*command, path, *there)
        assert (status_there, found) == (0, expected), error
        assert (status, len(expected) > 100) == (0, True)
