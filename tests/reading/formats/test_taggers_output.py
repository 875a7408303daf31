"""What real taggers and corpora write, and the tables and texts that only look like it."""

import pytest

import tallygram as tg


@pytest.fixture
def opened(tmp_path):
    def write_and_read(name, text, **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tg.tokenize(tmp_path / name, **options)

    return write_and_read


def on(tokens, layer):
    return [value for document in tg.tokenize(tokens, layer=layer).to_lists() for value in document]


def tei(body):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>{body}</body></text></TEI>'


@pytest.mark.parametrize(
    ("text", "lemmas", "tags"),
    [
        ("Ottilie\tNP\t<unknown>\nowns\tVVZ\town\n12\tCD\t@card@\n.\tSENT\t.\n", "ottilie own 12", "NP VVZ CD"),
        (
            "Les\tDET:ART\tle\noies\tNOM\toie\ndorment\tVER:pres\tdormir\n.\tSENT\t.",
            "le oie dormir",
            "DET:ART NOM VER:pres",
        ),
        ("Gänse\tNN\tGans\n,\t$,\t,\ndie\tPRELS\tdie\nriefen\tVVFIN\trufen\n", "gans die rufen", "NN PRELS VVFIN"),
        ("So\tRB\tso\t\nthat\tIN/that\tthat\t\n.\tSENT\t.\t\n", "so that", "RB IN/that"),
        ("we\tPP\twe\nfed\tVVD\tfeed\nthe\tDT\tthe\ngeese\tNNS\tgoose\n", "we feed the goose", "PP VVD DT NNS"),
    ],
)
def test_treetaggers_columns(opened, text, lemmas, tags):
    tokens = opened("out.txt", text)
    assert (on(tokens, "lemma"), on(tokens, "tag")) == (lemmas.split(), tags.split())


def test_the_brown_corpus_has_its_tags_in_lower_case(opened):
    tokens = opened("ca99", "\n\n\tThe/at miller's/np$ 1-1/2/cd sacks/nns-hl ``/`` didn't/dod* fall/vb ''/'' ./.\n")
    assert on(tokens, "word") == ["the", "miller's", "1-1/2", "sacks", "didn't", "fall"]
    assert tg.matches(tokens, "*_VB")["match"].to_list() == ["fall"]


@pytest.mark.parametrize(
    "text",
    [
        "src/main docs/at tests/unit and/or either/or\n",
        "Salem\tOR\tMarion\nGary\tIN\tLake\nReno\tNV\tWashoe\n",
        "lovely\tPOS\nawful\tNEG\nfine\tPOS\nbad\tNEG\n",
        "the\tDT\t900\ncat\tNN\t800\nof\tIN\t700\n",
    ],
)
def test_lists_and_tables_are_not_taken_for_tagged_text(opened, text):
    assert opened("a.txt", text).layers == ["word", "lemma"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "gold.conll",
            "1\tOwls\towl\tx\tNNS\tX\t_\t_\t2\t0\tnsubj\tx\t_\t_\n"
            "2\thunt\thunt\tx\tVBP\tX\t_\t_\t0\t1\troot\tx\tY\thunt.01\n",
        ),
        (
            "predicted.txt",
            "1\tOwls\t_\towl\t_\tNNS\t_\tpl\t_\t2\t_\tnsubj\t_\t_\n"
            "2\thunt\t_\thunt\t_\tVBP\t_\t_\t_\t0\t_\troot\t_\t_\n",
        ),
        (
            "a.cupt",
            "# global.columns = ID FORM HEAD DEPREL XPOS LEMMA\n"
            "1\tOwls\t2\tnsubj\tNNS\towl\n2\thunt\t0\troot\tVBP\thunt\n",
        ),
        ("a.vert", "<s>\n1\tOwls\tNNS\towl-n\t2\tnsubj\n2\thunt\tVBP\thunt-v\t0\troot\n</s>\n"),
    ],
)
def test_dependencies_in_other_columns(opened, name, text):
    tokens = opened(name, text)
    assert (on(tokens, "lemma"), on(tokens, "tag")) == (["owl", "hunt"], ["NNS", "VBP"])
    assert tg.sketch(tokens, "hunt", min_count=1).select("relation", "word").rows() == [("subject", "owl")]


def test_a_short_line_of_conllu_plus_is_refused(opened):
    with pytest.raises(tg.InputError, match="Line 3 "):
        opened("a.conllu", "# global.columns = ID FORM UPOS\n1\tOwls\tNOUN\n2\thunt\n")


def test_tei_words_are_read_as_any_tei_is(opened):
    words = [
        "<choice><sic>teh</sic><corr>the</corr></choice>",
        "\n <subst>\n  <del>mil</del>\n  <add>kil</add>\n </subst>n",
        'smo-\n<lb break="no"/>ked',
        "<del>then</del>",
        "<hi>a</hi>ll",
    ]
    tokens = opened("a.xml", tei("<p>{}</p>".format("".join(f'<w pos="X">{word}</w>' for word in words))))
    assert on(tokens, "word") == ["the", "kiln", "smoked", "all"]


def test_parlamints_tei_has_contractions_features_and_links(opened):
    body = """<note type="speaker">La presidenta</note><u><seg><s xml:id="s">
        <w xml:id="a" lemma="ir" msd="UPosTag=VERB|Number=Plur">Vamos</w>
        <w>al<w xml:id="b" norm="a" lemma="a" msd="UPosTag=ADP"/><w norm="el" lemma="el" msd="UPosTag=DET"/></w>
        <w xml:id="c" lemma="río" msd="UPosTag=NOUN">río</w>
        <linkGrp type="UD-SYN" targFunc="head argument"><link ana="ud-syn:root" target="#s #a"/>
        <link ana="ud-syn:case" target="#c #b"/><link ana="ud-syn:obl_arg" target="#a #c"/></linkGrp></s></seg></u>"""
    tokens = opened("a.xml", tei(body))
    assert tokens.text.texts.to_list() == ["Vamos al río"]
    assert on(tokens, "lemma+pos") == ["ir_VERB", "a_ADP", "el_DET", "río_NOUN"]
    assert tg.sketch(tokens, "ir", min_count=1).select("relation", "word").rows() == [("~ a …", "río")]


def test_parlamints_vertical_files_have_a_document_for_each_speech(opened):
    speech = '<note type="speaker" content="Chair"/>\n<speech id="{}" party="{}">\n<s>\n{}</s>\n</speech>\n'
    rows = "Geese\tGeese\tgoose\tNOUN\tNumber=Plur\t1\tnsubj\tfly\nflew\tflew\tfly\tVERB\t-\t2\troot\t-\n"
    tokens = opened("a.vert", speech.format("u1", "Red", rows) + speech.format("u2", "Blue", rows), layer="lemma")
    assert tokens.meta.drop("source").rows() == [("u1", "Red"), ("u2", "Blue")]
    assert tokens.to_lists() == [["goose", "fly"]] * 2
    assert on(tokens, "dependency") == ["nsubj", "root"] * 2


@pytest.mark.parametrize("text", ["Geese\tNNS\tgoose\nran\tVVD\trun\n.\tSENT\t.\n", "The/at geese/nns ran/vbd ./.\n"])
def test_a_title_above_tagged_text_does_not_hide_it(opened, text):
    assert tg.matches(opened("a.txt", f"Farm diary\n\n{text}"), "*_NNS")["match"].to_list() == ["geese"]


def test_a_taggers_own_tags_may_look_like_anything(opened):
    tokens = opened("a.txt", "anseres\t11C---J2\tanser\nclamant\t3-JA1--9\tclamo\n.\tsent\t.\n")
    assert on(tokens, "lemma") == ["anser", "clamo"]
