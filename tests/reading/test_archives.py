"""Nothing in an archive or a folder is lost unannounced, and names are those that people gave."""

import gzip
import io
import multiprocessing
import ntpath
import random
import shutil
import tarfile
import unicodedata
import zipfile

import pytest

import tallygram as tg
from tallygram.reading.files import paths


def tar_of(*members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in members:
            member = tarfile.TarInfo(name)
            if name.startswith("link"):
                member.type, member.linkname = tarfile.SYMTYPE, "a.txt"
            else:
                member.size = 3
            archive.addfile(member, io.BytesIO(b"tea"))
    return data.getvalue()


WHOLE = tar_of("a.txt", "b.txt", "c.txt")


@pytest.mark.parametrize(
    "data",
    [
        WHOLE[:1024],
        WHOLE[:1100],
        WHOLE[:1537],
        WHOLE[:1024] + b"x" * 200 + WHOLE[1224:],
        WHOLE[:1024] + bytes(512) + WHOLE[1536:],
        gzip.compress(WHOLE)[:-8] + bytes(8),
    ],
    ids=["at a header", "in a header", "in a member", "bad header", "wiped header", "bad sum"],
)
def test_a_cut_or_damaged_tar_is_refused(tmp_path, data):
    (tmp_path / "a.tar").write_bytes(data)
    with pytest.raises(tg.TallygramError, match=r"Cannot read a\.tar"):
        len(tg.read(tmp_path / "a.tar"))
    with pytest.raises(tg.TallygramError, match=r"None of the files could be read: a\.tar is damaged"):
        len(tg.read(tmp_path))


def test_links_and_markers_are_named_as_skipped(tmp_path, notices):
    (tmp_path / "a.tar").write_bytes(tar_of("a.txt", "link.txt"))
    (tmp_path / "_SUCCESS").touch()
    for source in (tmp_path, str(tmp_path / "*")):
        assert tg.read(source).meta["document"].to_list() == ["a/a.txt"]
    assert "_SUCCESS, a/link.txt" in notices()


def test_zip_names_without_the_flag_or_with_backslashes(tmp_path):
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        archive.writestr("cafXX\\a.txt", "tea")
        archive.writestr("empty\\", "")
    (tmp_path / "z.zip").write_bytes((tmp_path / "z.zip").read_bytes().replace(b"cafXX", "café".encode()))
    assert tg.read(tmp_path).meta.rows() == [("z/café/a.txt", "z/café/a", "z/café")]


def test_decomposed_names_meet_conditions(tmp_path):
    for name in (unicodedata.normalize("NFD", "Brontë.txt"), "Eliot.txt"):
        (tmp_path / name).write_text("tea")
    assert tg.read(tmp_path, where="source=Brontë").meta["document"].to_list() == ["Brontë.txt"]


def test_inputs_on_two_drives_keep_their_whole_paths(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(paths.os.path, "commonpath", ntpath.commonpath)
        lengths = [paths.shared_length(folders) for folders in (["C:\\a", "D:\\b"], ["C:\\a\\x", "C:\\a\\y"])]
    assert lengths == [0, len("C:\\a\\")]


def test_thousands_of_files_are_read_inside_a_pool_worker(tmp_path):
    for number in range(4200):
        (tmp_path / f"{number}.txt").write_text("tea")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(len, [tg.read(tmp_path)]) == 4200


def cut_short(kind):
    """Two thirds of an archive, which hold its first members whole."""
    texts = {f"{number}.txt": f"lost {random.Random(number).randbytes(200_000).hex()}".encode() for number in range(6)}
    packed = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(packed, "w") as archive:
            for name, text in texts.items():
                archive.writestr(name, text)
    elif kind == "txt.gz":
        packed.write(gzip.compress(texts["0.txt"]))
    else:
        with tarfile.open(fileobj=packed, mode="w:gz" if kind == "tar.gz" else "w") as archive:
            for name, text in texts.items():
                (member := tarfile.TarInfo(name)).size = len(text)
                archive.addfile(member, io.BytesIO(text))
    return packed.getvalue()[: 2 * packed.tell() // 3]


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz", "txt.gz", "docx"])
def test_a_damaged_file_among_others_is_skipped_whole_and_named_once(kind, is_zipped, tmp_path, notices):
    (folder := tmp_path / "texts").mkdir()
    (folder / "good.txt").write_text("tea")
    (bad := folder / f"bad.{kind}").write_bytes(cut_short("zip" if kind == "docx" else kind))
    source = shutil.make_archive(str(folder), "zip", folder) if is_zipped else folder
    assert tg.read(source).texts.to_list() == ["tea"]
    assert notices().count(bad.name) == 1
    with pytest.raises(tg.InputError, match=bad.name):
        tg.ngrams(bad)


def test_an_archive_that_has_been_counted_in_part_is_never_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.contents._HELD_BYTES", 1000)
    (tmp_path / "good.txt").write_text("tea")
    (tmp_path / "bad.tar").write_bytes(cut_short("tar"))
    with pytest.raises(tg.InputError, match=r"Cannot read bad\.tar"):
        tg.ngrams(tmp_path)
