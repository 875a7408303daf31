"""One large file on two hosts, which are network namespaces: `python -m benchmarks.two_hosts`, as root on Linux.

Each host has one worker. The text is on a disk that all see; the temporary files go over the network, to an FTP
server (`pyftpdlib`) beside the scheduler, so each host's counters give the bytes that it exchanged.
"""

import filecmp
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import commands, inputs

HOSTS = {"tallygram1": "10.77.1", "tallygram2": "10.77.2"}
HUB, HUB_ADDRESS = "tallygram0", "10.77.1.1"
SCHEDULER, SCRATCH = f"tcp://{HUB_ADDRESS}:8786", f"ftp://{HUB_ADDRESS}:2121/"


def ip(line: str) -> str:
    return subprocess.check_output(["ip", *line.split()], text=True)


def start(stack: ExitStack, host: str, line: str) -> subprocess.Popen:
    command = ["ip", "netns", "exec", host, sys.executable, "-m", *line.split()]
    process = stack.enter_context(subprocess.Popen(command, stderr=None if "ngrams" in line else subprocess.DEVNULL))
    stack.callback(process.terminate)
    return process


def connect(stack: ExitStack) -> None:
    for host in (HUB, *HOSTS):
        ip(f"netns add {host}")
        stack.callback(ip, f"netns delete {host}")
        ip(f"-n {host} link set lo up")
    for host, network in HOSTS.items():
        ip(f"-n {HUB} link add {host} type veth peer name wire netns {host}")
        for side, device, number in ((HUB, host, 1), (host, "wire", 2)):
            ip(f"-n {side} address add {network}.{number}/24 dev {device}")
            ip(f"-n {side} link set {device} up")
        ip(f"-n {host} route add default via {network}.1")


def main() -> None:
    def join(path: Path) -> None:
        path.write_bytes(b"\n\n".join(book.read_bytes() for book in sorted(inputs.books().iterdir())))

    text = inputs.prepared("books-in-one.txt", join)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "shared").mkdir()
        job = f"ngrams {text} -n 3 --quiet -o {folder}"
        commands.tallygram(f"{job}/alone.csv")
        connect(stack)
        start(stack, HUB, f"pyftpdlib -i {HUB_ADDRESS} -w -d {folder / 'shared'}")
        start(stack, HUB, f"dask scheduler --host {HUB_ADDRESS} --no-dashboard")
        for host, network in HOSTS.items():
            start(stack, host, f"dask worker {SCHEDULER} --host {network}.2 --nthreads 1 --no-nanny --no-dashboard")
        start(stack, HUB, f"tallygram {job}/shared.csv --memory 1G --scheduler {SCHEDULER} --scratch {SCRATCH}").wait()
        print("The same to the byte:", filecmp.cmp(folder / "alone.csv", folder / "shared.csv", shallow=False))
        for host in HOSTS:
            counters = (ip(f"netns exec {host} cat /sys/class/net/wire/statistics/{way}_bytes") for way in ("tx", "rx"))
            print("{} sent {:,} MB and received {:,} MB".format(host, *(int(size) >> 20 for size in counters)))


if __name__ == "__main__":
    main()
