#!/usr/bin/env bash
# Run the tests with Python for Windows, under Wine. It finds faults of paths, processes and open files, but it is
# not Windows. Needs micromamba, uv, and Debian's wine and gcc-mingw-w64-x86-64.
#
#   scripts/test_under_wine.sh FOLDER [PYTEST'S ARGUMENTS]    FOLDER keeps the Python and its packages between runs
set -euo pipefail
folder=$(realpath -m "${1:?Name a folder to install into.}")
shift
cd "$(dirname "$0")/.."

version=3.13
python="$folder/python"
packages="$python/Lib/site-packages"
if [ ! -d "$python" ]; then
  micromamba create -y -q -p "$python" --platform win-64 -c conda-forge "python=$version"
fi
install() { uv pip install --quiet --target "$packages" --python-platform windows --python-version "$version" "$@"; }
install --reinstall-package tallygram ".[test]"
install --no-deps "$(python3 -c 'import run; print(run.DECODER)')"
# The tests read files beside the source, so they import that and not the installed copy.
rm -r "$packages/tallygram"

# Wine 8 lacks the source of random numbers that libraries written in Rust use, and enough of WMI for `platform`.
printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
x86_64-w64-mingw32-gcc -shared -o "$python/bcryptprimitives.dll" "$folder/random.def"
echo 'import sys; sys.modules["_wmi"] = None' >"$packages/without_wmi.pth"
# It also lacks CopyFile2, which shutil uses where it is offered.
echo 'import _winapi; del _winapi.CopyFile2' >"$packages/without_copy_file.pth"

# Python's own C runtime has functions that NumPy needs and Wine's lacks.
export WINEDLLOVERRIDES="ucrtbase=n,b" WINEPREFIX="$folder/prefix" WINEDEBUG=-all
# Wine's drive Z is the root folder.
export WINEPATH="Z:$python/Library/bin" PYTHONPATH="Z:$PWD/src" NUMBA_CACHE_DIR="Z:$folder/kernels"
export PYTHONUTF8=1 # As run.py sets it.
# Under Wine, Python starts only if its standard streams are pipes or a terminal.
true | wine "$python/python.exe" -m pytest -q "$@" 2>&1 | cat
