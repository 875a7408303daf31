import runpy
import sys
from pathlib import Path


def test_the_next_word_study_ends_in_sensible_suggestions(data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["next_word.py", str(data / "studies")])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/next_word.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert all(lines in output for lines in ("32261", "37134", "107211"))
    assert "'Thanks for the ' -> follow" in output
    assert "'We flew to New Y' -> York" in output
