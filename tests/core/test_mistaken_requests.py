"""Requests that are nearly right get a sentence that names the cause."""

import polars as pl
import pytest

import tallygram as tg


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.pkl", "a.vec", "a.gz"])
def test_our_own_file_never_takes_the_extension_of_another_format(tmp_path, name):
    with pytest.raises(tg.OptionError, match="stands for"):
        tg.tokenize(["tea"]).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_column_of_bytes_is_text_only_if_it_is_utf_8(tmp_path):
    path = tmp_path / "bytes.parquet"
    pl.DataFrame({"text": ["café".encode()]}).write_parquet(path)
    assert tg.ngrams(path)["ngram"].to_list() == ["café"]
    pl.DataFrame({"text": ["café".encode("cp1252")]}).write_parquet(path)
    with pytest.raises(tg.InputError, match=r"'text' of bytes\.parquet is not text in UTF-8"):
        tg.ngrams(path)


def test_labels_given_to_the_switch_of_that_name_are_pointed_to_label():
    with pytest.raises(tg.OptionError, match="as label="):
        tg.Classifier.train(["tea", "rum"], labels=[0, 1])


def test_keyness_of_a_table_without_rows_says_so(tmp_path):
    (tmp_path / "a.csv").write_text("text,side\n")
    with pytest.raises(tg.InputError, match="no documents"):
        tg.keyness(tmp_path / "a.csv", by="side", target="x")


@pytest.mark.parametrize("option", ["select", "each"])
def test_a_selector_names_the_files_that_it_cannot_apply_to(tmp_path, caplog, option):
    (tmp_path / "a.html").write_text("<p>tea</p><div>menu</div>")
    (tmp_path / "b.txt").write_text("rum")
    assert tg.ngrams(tmp_path, **{option: "p"})["ngram"].to_list() == ["rum", "tea"]
    assert f"{option}= is for HTML and XML, so it has no effect on b.txt." in caplog.text
