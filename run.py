"""Set up Tallygram in ./.venv if need be, then run its command or its tests. Needs only Python and pip.

python run.py ngrams docs/ -n 3     runs `tallygram ngrams docs/ -n 3`
python run.py test                  runs the tests
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("TALLYGRAM_VENV", ROOT / ".venv"))
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Tests drive this decoder. It pins a NumPy older than ours, yet runs on ours; its other need, pygtrie, is an extra.
DECODER = "pyctcdecode==0.5.0"


def install(extras: str) -> None:
    """Install the project, unless it was installed with these extras and these requirements."""
    requirements = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamp = ENVIRONMENT / f"installed-{extras}-{requirements}"
    if stamp.exists():
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [PYTHON, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    steps = [["--editable", f"{ROOT}[{extras}]"]]
    if extras == "test":
        steps.append(["--no-deps", DECODER])
    if any(subprocess.call([*pip, *step], stdout=sys.stderr) for step in steps):
        sys.exit("The install failed; see pip's message above.")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("test")
        # Bounds checks turn a kernel's stray index into a failure; they need a cache of their own.
        checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(ENVIRONMENT / "checked-kernels")}
        # Tests write their samples in Python's default encoding, which on Windows is otherwise a code page.
        checked["PYTHONUTF8"] = "1"
        return subprocess.call([PYTHON, "-m", "pytest", "-q", "-n", "2", *arguments[1:]], cwd=ROOT, env=checked)
    install("web,excel")
    # Without -P, a file such as tokenize.py in the current folder would be run in place of Python's own.
    return subprocess.call([PYTHON, "-P", "-m", "tallygram", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
