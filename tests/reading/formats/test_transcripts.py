import io
import zipfile

import pytest

import tallygram as tg
from tallygram.core.errors import InputError
from tallygram.core.progress import Collector, reporting

TALK = [
    ("Interviewer", "When did the mill close?"),
    ("Dr. O'Hara", "In spring. Two things: debt and drought."),
    ("Interviewer", "And then?"),
    ("Dr. O'Hara", "We left at 9:30."),
]


def typed(layout, turns=TALK):
    return "".join(layout.format(name=name, text=text, n=n) for n, (name, text) in enumerate(turns))


@pytest.mark.parametrize(
    "layout",
    [
        "{name}: {text}\n",
        "{name}:\t{text} #00:00:0{n}-4#\r\n\r\n",
        "{name}\xa0: {text}\n",
        "**{name}:** {text}\n\n",
        "**{name}**: {text} [00:0{n}]\n\n",
        "[00:00:0{n}] {name}: {text}\n",
        "{name} (00:0{n}):\n{text}\n\n",
        "{name} [00:00:0{n}]: {text}\n",
        "{name}  0:0{n}  \n{text}\n\n",
        "[{name}] 14:02:0{n}\n{text}\n\n",
        "00:00:0{n} {name}\n{text}\n",
        "0:0:{n}.0 --> 0:0:{n}.90\n{name}\n{text}\n",
        "## {name}\n{text}\n\n",
        "{name}\n{text}\n\n",
    ],
)
def test_each_layout_gives_the_same_turns(read, layout):
    assert read("a.txt", typed(layout))["speaker", "text"].rows() == TALK


def test_a_meeting_in_word_loses_the_programs_own_lines(read):
    turns = [("Lee, Ann", "Good morning."), ("Bo", "Morning."), ("Lee, Ann", "We begin."), ("Guest 2", "Wait.")]
    run = "<w:p><w:r><w:t>{name}   0:0{n}</w:t><w:br/><w:t>{text}</w:t></w:r></w:p>"
    line = "<w:p><w:r><w:t>Bo {} transcription</w:t></w:r></w:p>"
    body = line.format("started") + typed(run, turns) + line.format("stopped")
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as package:
        package.writestr("word/document.xml", f'<w:document xmlns:w="w"><w:body>{body}</w:body></w:document>')
    assert read("a.docx", saved.getvalue())["speaker", "text"].rows() == turns


def test_a_preface_and_a_long_first_answer_are_kept(read):
    answer = "It was a long story.\nMy advice: never start.\n" * 120
    found = read("a.txt", "Date: 3 May\n\n" + typed("{name}: {text}\n", [TALK[0], (TALK[1][0], answer), *TALK[2:]]))
    assert found["speaker"].to_list() == [None, *(name for name, _ in TALK)]
    assert found["text"].to_list()[:3] == ["Date: 3 May", TALK[0][1], answer.strip()]


def test_a_timed_talk_by_one_speaker_keeps_what_came_before_the_first_name(read):
    text = "0:00\nIs it on?\n\nann lee  0:04\nWelcome.\n\nann lee  2:10\nThanks.\n\nTranscribed by https://otter.ai\n"
    turns = [(None, "Is it on?"), ("ann lee", "Welcome."), ("ann lee", "Thanks.")]
    assert read("a.txt", text)["speaker", "text"].rows() == turns


def test_speakers_may_be_named_in_any_script(read):
    turns = [("王", "你几点到？"), ("李", "九点。"), ("王", "然后呢？"), ("李", "回家。")]
    assert read("a.txt", typed("{name}：{text}\n", turns))["speaker", "text"].rows() == turns


@pytest.mark.parametrize(
    "text",
    [
        "He said: why not?\nShe said: because.\n" * 4,
        "他说：“你来吗？”\n她说：“不来。”\n" * 4,
        "उसने कहा: कौन?\nरात थी।\nमैंने कहा: मैं।\nहम चले।\n" * 4,
        "Dish: Soup\nCook: Ann\nVerdict: More salt?\n" * 4,
        "## 1.1\n### Added\n- Tabs\n### Fixed\n- Spaces\n" * 4,
        "John 3:16\nSo loved.\nMark 1:11\nA voice.\n" * 3,
        "00:00 Intro\n00:20 Verse\n00:50 Chorus\n01:20 Verse\n",
        "E1: Why?\nD2: Warum?\nE3: So.\nD4: So.\n",
        typed("{name}: {text}\n") + "It was a dark night, and the story went on.\n" * 900,
    ],
    ids=[
        "novel",
        "Chinese novel",
        "Hindi novel",
        "records",
        "changes",
        "verses",
        "songs",
        "labelled lines",
        "epigraph",
    ],
)
def test_other_text_with_colons_or_headings_is_no_transcript(read, text):
    assert read("a.txt", text)["text"].to_list() == [text]


def test_options_outweigh_the_guess(read):
    text = typed("{name}: {text}\n")
    assert read("a.txt", text, input_format="txt")["text"].to_list() == [text]
    assert read("a.txt", text, docs="line")["text"].to_list() == text.splitlines()
    assert read("a.txt", "Ann: Hi.\nBo: Bye.\n", input_format="transcript")["speaker"].to_list() == ["Ann", "Bo"]
    with pytest.raises(InputError, match="names a speaker"):
        read("a.txt", "It rained.", input_format="transcript")


def test_turns_keep_their_files_source_and_folder(tmp_path):
    for town in ("north", "south"):
        (tmp_path / town).mkdir()
        (tmp_path / town / "one.txt").write_text(typed("{name}: {text}\n"))
    meta = tg.read(tmp_path, where="speaker!=Interviewer").meta
    assert meta["source", "folder", "turn"].rows() == [(f"{t}/one", t, n) for t in ("north", "south") for n in (2, 4)]


@pytest.mark.parametrize("cue", ["{}: {}", "<v {}>{}</v>"])
def test_captions_of_a_meeting_are_joined_into_turns(read, cue):
    said = [("Lee, Ann (she/her)", "Good morning"), ("Lee, Ann (she/her)", "to you"), ("bo", "One thing: tea")]
    cues = (f"00:00:0{n}.000 --> 00:00:0{n}.900\n{cue.format(*turn)}\n\n" for n, turn in enumerate(said))
    found = read("a.vtt", "WEBVTT\n\n" + "".join(cues))
    assert found["speaker", "text"].rows() == [(said[0][0], "Good morning to you"), said[2]]


@pytest.mark.parametrize(
    ("cues", "said"),
    [(["a b", "a b\nc", "c\nd e", "d e"], "a b c d e"), (["Row", "Row", "Row\nyour boat"], "Row Row Row your boat")],
)
def test_only_rolling_captions_lose_their_repeats(blocks, cues, said):
    srt = "".join(f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues))
    assert blocks("a.srt", srt) == [said]


def test_chat_gives_the_words_of_the_main_tier(read):
    chat = (
        "@UTF8\n@Begin\n@ID:\teng|own|CHI|3;00.||||Target_Child|||\n"
        "*CHI:\t&-um <I want> [/] I want (.) xxx\n\tdoggie@c &=laughs . \x151_20\x15\n%mor:\tpro|I\n\tv|want\n"
        "*FAT:\t+< (be)cause he 0is no:t [= shakes head] &+b big +...\n@End\n"
    )
    assert read("a.cha", chat)["speaker", "role", "text"].rows() == [
        ("CHI", "Target_Child", "um I want I want doggie ."),
        ("FAT", None, "because he not big ."),
    ]


def test_elan_gives_speech_in_order_of_time(read):
    def tier(name, text, place, more="", kind="free"):
        tag = "REF_ANNOTATION" if "PARENT_REF" in more else "ALIGNABLE_ANNOTATION"
        link = f'{"ANNOTATION_REF" if "PARENT_REF" in more else "TIME_SLOT_REF1"}="{place}"'
        note = f'<{tag} ANNOTATION_ID="{name}" {link}><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{tag}>'
        return f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="{kind}" {more}><ANNOTATION>{note}</ANNOTATION></TIER>'

    parts = [
        '<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t9"/><TIME_SLOT TIME_SLOT_ID="t10"/></TIME_ORDER>',
        tier("Ann", "ja", "t10"),
        tier("ref@all", "story.001", "t9"),
        tier("ref@Bo", "story.001", "t9"),
        tier("tx@Bo", "kommst du", "ref@Bo", 'PARENT_REF="ref@Bo" PARTICIPANT="Bo"'),
        tier("Translation", "are you coming", "t9"),
        tier("Hands", "stroke", "t9", kind="phases"),
        '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="phases" CONTROLLED_VOCABULARY_REF="phases"/>',
    ]
    found = read(
        "a.eaf", f'<?xml version="1.0"?><ANNOTATION_DOCUMENT FORMAT="3.0">{"".join(parts)}</ANNOTATION_DOCUMENT>'
    )
    assert found["speaker", "text"].rows() == [("Bo", "kommst du"), ("Ann", "ja")]


@pytest.mark.parametrize(
    ("record", "is_told"),
    [
        ("Dish: Soup\nCook: Ann\nVerdict: Thin\n\n", True),
        ("\\lx kuku\n\\ge hen\n", True),
        ("HD Ferry late\nBY Ann\nand Bo\n", True),
        ("Note: it rained.\nWe stayed in,\nand read.\n", False),
    ],
)
def test_records_that_have_no_reader_are_pointed_out(read, record, is_told):
    with reporting(said := Collector()):
        assert read("a.txt", record * 8).height == 1
    assert any("start most lines" in notice for notice in said.notices) == is_told
