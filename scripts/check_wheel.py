"""Check an installed Tallygram that has no extras: run this with that Python, from outside the checkout."""

import importlib.util
import socket
import sys
import tempfile
from pathlib import Path


def refuse(*_: object) -> None:
    raise AssertionError("something tried to use the network")


def main() -> None:
    socket.socket.connect = refuse
    import tallygram as tg
    from tallygram.cli.main import run

    assert "site-packages" in tg.__file__, tg.__file__
    assert Path(tg.__file__).with_name("py.typed").exists()
    for extra in ("fastapi", "distributed", "sklearn", "xlsxwriter", "pandas"):
        assert importlib.util.find_spec(extra) is None, f"{extra} should be optional"
    for name in tg.__all__:
        getattr(tg, name)
    assert tg.ngrams(["To be or not to be."], 2, stopwords="fr", top=1).row(0)[:2] == ("to be", 2)
    assert tg.detect_languages(["Waar is het station?"])["language"].item() == "nl"
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "tea.txt")
        text.write_text("Tea for two, and two for tea. 我们喜欢茶。\n", "utf-8")
        assert run(["report", str(text), "-o", f"{folder}/report.html", "--quiet"]) == 0
        # Each of these needs an extra, and must say so without a traceback.
        for arguments in (["serve"], ["stats", str(text), "-o", f"{folder}/a.xlsx"]):
            assert run(arguments) == 1
    print(f"The wheel works on Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    main()
