import pytest

import tallygram as tg

ENGLISH = "The quick brown fox jumps over the lazy dog, and then it sleeps.\n"
SENTENCES = {
    "cp1251": "Утром мы пошли на реку и все долго смотрели на воду.",
    "koi8-r": "Утром мы пошли на реку и все долго смотрели на воду.",
    "cp1250": "Ráno jsme šli k řece a dlouho se dívali, jak čistá voda běží přes kámen.",
    "cp932": "朝、私たちは川へ行って、長いあいだ水を見ていました。",
    "gb18030": "早上我们去了河边，在那里看了很长时间的水。",
    "cp1252": "Le matin, nous sommes allés à la rivière où l’eau était très claire.",
    "cp1253": "Το πρωί πήγαμε στο ποτάμι και κοιτάζαμε το νερό για πολλή ώρα.",
    "iso2022_kr": "아침에 우리는 강에 가서 오랫동안 물을 바라보았다.",
}


def read(tmp_path, data, **options):
    (tmp_path / "a.txt").write_bytes(data)
    return tg.read(tmp_path / "a.txt", **options).texts.item()


@pytest.mark.parametrize("encoding", SENTENCES)
@pytest.mark.parametrize("english_lines", [0, 300])
def test_a_legacy_encoding_is_found_however_late_and_is_named(tmp_path, notices, encoding, english_lines):
    text = ENGLISH * english_lines + (SENTENCES[encoding] + "\n") * 3
    assert read(tmp_path, text.encode(encoding)) == text
    assert "Guessed the encoding" in notices()


@pytest.mark.parametrize("text", ["It’s a naïve café", "naïve", "Zoë paid £5", "crème brûlée", "Größe", "São Tomé"])
def test_a_few_western_letters_are_read_as_such(tmp_path, text):
    assert read(tmp_path, text.encode("cp1252")) == text


def test_a_file_has_one_encoding_in_all_its_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 2000)
    text = (ENGLISH * 100 + "все\n") * 3 + (SENTENCES["cp1251"] + "\n") * 50 + (ENGLISH * 100 + "все\n") * 3
    assert read(tmp_path, text.encode("cp1251")) == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("It’s a naïve café ".encode() + b"\xff ok", "It’s a naïve café \ufffd ok"),
        ("It’s ".encode() * 3 + b"caf\xe9 ok", "It’s It’s It’s caf\ufffd ok"),
        ("naïve café, déjà".encode()[:-1], "naïve café, déj\ufffd"),
    ],
)
def test_one_stray_byte_does_not_garble_the_rest(tmp_path, notices, data, text):
    assert read(tmp_path, data) == text
    assert "stray bytes" in notices()


def test_two_encodings_in_one_file_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.decoding.EVIDENCE_BYTES", 1000)
    line = SENTENCES["cp1251"] + "\n"
    with pytest.raises(tg.TallygramError, match="save all of it in one encoding"):
        read(tmp_path, (line * 30).encode() + (line * 30).encode("cp1251"))


def test_replacement_characters_and_colour_codes_are_text(tmp_path, notices):
    assert read(tmp_path, "déjà \ufffd vu, naïve café".encode()) == "déjà \ufffd vu, naïve café"
    assert read(tmp_path, "\x1b[31merror\x1b[0m é\n".encode() * 9) == "error é\n" * 9
    assert not notices()
