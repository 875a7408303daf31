"""An output that names a folder is refused, and no file takes the folder's name."""

import pytest

import tallygram as tg

TEXTS = ["tea and milk and tea", "milk and rum"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    (tmp_path / "there.csv").mkdir()
    yield
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.txt", "there.csv"]


@pytest.mark.parametrize("name", ["out/", "out.csv/", "out/.", "there.csv"])
@pytest.mark.parametrize(
    "command",
    [
        "filter a.txt --min-words 1 --rejected",
        "ngrams a.txt -o",
        "ngrams a.txt --plot",
        "collocations a.txt --merge",
        "index a.txt -o",
        "report a.txt -o",
        "lm train a.txt -o",
    ],
)
def test_the_command_refuses_a_folder(cli, folder, command, name):
    status, _, error = cli(*command.split(), name)
    assert status == 1
    assert f"Cannot write {name}: it names a folder" in error


@pytest.mark.parametrize(
    "write",
    [
        lambda: tg.filter(TEXTS, "out/", min_words=1),
        lambda: tg.filter(TEXTS, "out.csv/", min_words=1),
        lambda: tg.build_index(TEXTS, "out/"),
        lambda: tg.tokenize(TEXTS).save("out/"),
        lambda: tg.LanguageModel.train(TEXTS).save("out.lm/"),
    ],
)
def test_the_library_refuses_a_folder(folder, write):
    with pytest.raises(tg.OptionError, match="names a folder"):
        write()
