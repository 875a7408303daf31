"""Reading tagged text in each format, and counting its layers."""

from collections import Counter

import pandas as pd
import polars as pl
import pytest

import tallygram as tg

SENTENCES = [
    [("The", "the", "DET"), ("cafés", "café", "NOUN"), ("closed", "close", "VERB"), (".", ".", "PUNCT")],
    [("Mice", "mouse", "NOUN"), (",", ",", "PUNCT"), ("too", "too", "ADV"), ("!", "!", "PUNCT")],
]
ROWS = [(number, place, *token) for number, own in enumerate(SENTENCES) for place, token in enumerate(own, 1)]


def spelled(token, opening="", closing="\n"):
    lines = ("".join(token.format(n, *cells) for n, cells in enumerate(own, 1)) for own in SENTENCES)
    return "".join(opening + line + closing for line in lines)


def csv(header="doc_id,sentence_id,token,lemma,upos", after=""):
    return f"{header}\n" + "".join(f'a,{s},"{w}","{lemma}",{pos}\n' for s, _, w, lemma, pos in ROWS) + after


CONLLU = spelled("{0}\t{1}\t{2}\t{3}\t_\t_\t_\t_\t_\t_\n")
FILES = {
    "a.conllu": CONLLU,
    "conllu.txt": f"# sent_id = 1\n{CONLLU}",
    "a.vrt": "<text>\n" + spelled("{1}\t{3}\t{2}\n", "<s>\n", "</s>\n") + "</text>\n",
    "declared.vrt": "<!-- #vrt positional-attributes: word lemma pos -->\n" + spelled("{1}\t{2}\t{3}\n"),
    "numbered.vrt": spelled("{0}\t{1}\t{3}\t{2}\n", "<s>\n", "</s>\n"),
    "numbered.txt": spelled("{0}\t{1}\t{2}\t{3}\n", closing=""),
    "treetagger.txt": spelled("{1}\t{3}\t{2}\n", closing=""),
    "lempos.vert": spelled("{1}\t{3}\t{2}-x\n", "<s>\n", "</s>\n"),
    "normalised.vert": spelled("{1}\t{1}\t{2}\t{3}\n", "<s>\n", "</s>\n"),
    "plus.conllu": "# global.columns = ID UPOS FORM NAMED:ENTITY LEMMA\n" + spelled("{0}\t{3}\t{1}\tO\t{2}\n"),
    "unnumbered-plus.txt": "# global.columns = FORM LEMMA UPOS\n" + spelled("{1}\t{2}\t{3}\n"),
    "padded.vrt": spelled("{1}\0\t{2} \t{3}\n"),
    "underscores.txt": spelled("{1}_{3}_{2} "),
    "slashes.txt": spelled("{1}/{3}/{2} "),
    "a.csv": csv(),
    "headings.csv": csv("Doc Id, Sentence_ID ,TOKEN,Lemma,UPOS", ",,,,\n\n"),
    "a.tsv": "sent_id\tword\tlemma\tpos\n" + "".join(f"{s}\t{w}\t{lemma}\t{pos}\n" for s, _, w, lemma, pos in ROWS),
    "capitals.tsv": "SENT_ID\tWORD\tLEMMA\tPOS\n" + "".join(f"{s}\t{w}\t{lem}\t{pos}\n" for s, _, w, lem, pos in ROWS),
    "a.xml": '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p>{}</p></body></text></TEI>'.format(
        spelled('<w lemma="{2}" pos="{3}">{1}</w> ', "<s>", "</s>")
    ),
}


def assert_is_the_sample(source):
    tokens = tg.tokenize(source)
    assert tokens.document_count == 1
    assert tokens.to_lists("sentence") == [["the", "cafés", "closed"], ["mice", "too"]]
    assert tokens.locate()["original"].to_list() == ["The", "cafés", "closed", "Mice", "too"]
    expected = [[f"{lemma}_{pos}" for _, lemma, pos in own] for own in SENTENCES]
    assert tg.tokenize(tokens, layer="lemma+pos", punctuation=True).to_lists("sentence") == expected


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_each_format_gives_its_tokens_sentences_and_layers(tmp_path, name, encoding, line_end):
    text = FILES[name] if encoding == "utf-8" else FILES[name].replace("\0", "")
    (tmp_path / name).write_text(text, encoding, newline=line_end)
    assert_is_the_sample(tmp_path / name)


def test_a_frame_with_a_row_for_each_token():
    frame = pl.DataFrame(ROWS, ["sentence", "id", "token", "lemma", "pos"], orient="row").with_columns(year=1871)
    assert_is_the_sample(frame)
    assert_is_the_sample(frame.cast({"pos": pl.Categorical}).lazy())
    assert tg.tokenize(frame).meta["year"].to_list() == [1871]
    assert tg.kwic(frame, "mice", window=9).select("left", "right").row(0) == ("The cafés closed. ", ", too!")


def test_ordinary_tables_are_not_taken_for_tokens(tmp_path):
    assert tg.tokenize({"text": ["good", "bad"], "pos": [1, 0]}).document_count == 2
    assert tg.tokenize({"text": ["so good", "too bad"], "lemma": ["a", "b"]}).document_count == 2
    (tmp_path / "a.csv").write_text(csv(), "utf-8")
    assert tg.tokenize(tmp_path / "a.csv", text="token").document_count == len(ROWS)


@pytest.mark.parametrize("layer", ["pos", "lemma+pos"])
def test_a_language_model_of_tags_knows_its_own_text(tmp_path, layer):
    (tmp_path / "a.conllu").write_text(CONLLU, encoding="utf-8")
    model = tg.LanguageModel.train(tmp_path / "a.conllu", layer=layer)
    assert model.score(tmp_path / "a.conllu")["unknown"].to_list() == [0]


def spacy_doc():
    spacy = pytest.importorskip("spacy")
    _, places, words, lemmas, tags = map(list, zip(*ROWS, strict=True))
    spaces = [following.isalpha() for following in [*words[1:], ""]]
    opens = [place == 1 for place in places]
    return spacy.tokens.Doc(spacy.Vocab(), words, spaces, lemmas=lemmas, pos=tags, sent_starts=opens)


def test_spacys_documents_alone_or_in_any_collection(tmp_path):
    doc = spacy_doc()
    doc_bin = pytest.importorskip("spacy.tokens").DocBin(docs=[doc])
    doc_bin.to_disk(tmp_path / "a.spacy")
    columns = pd.Series([doc]), pl.Series([doc], dtype=pl.Object)
    for source in (doc, doc[:], [doc], iter([doc]), doc_bin, tmp_path / "a.spacy", *columns):
        assert_is_the_sample(source)
    assert tg.tokenize(list(doc.sents), layer="lemma").to_lists() == [["the", "café", "close"], ["mouse", "too"]]


def test_a_frames_column_of_spacys_documents_keeps_its_fields_and_empty_rows():
    docs = [None, spacy_doc()]
    for frame in (
        pd.DataFrame({"raw": ["One.", "Two."], "parsed": pd.Series(docs, dtype=object), "year": [1901, 1902]}),
        pl.DataFrame({"raw": ["One.", "Two."], "parsed": pl.Series(docs, dtype=pl.Object), "year": [1901, 1902]}),
    ):
        tokens = tg.tokenize(frame, layer="lemma", tags="NOUN")
        assert tokens.to_lists() == [[], ["café", "mouse"]]
        assert tokens.meta["year"].to_list() == [1901, 1902]


def test_what_is_not_spacys_among_its_documents_is_refused(tmp_path):
    with pytest.raises(tg.InputError, match="Document 2 is of type str"):
        tg.tokenize([spacy_doc(), "Tea."])
    (tmp_path / "a.spacy").write_bytes(b"x\x9c\0\1")
    with pytest.raises(tg.InputError, match=r"a\.spacy is damaged"):
        tg.tokenize(tmp_path / "a.spacy")


GERMAN = """\
# newdoc id = d1
# meta::year = 1901
# text = Er geht zum Zug, sie auch.
1	Er	er	PRON	_	_	2	nsubj	_	_
2	geht	gehen	VERB	_	_	0	root	_	_
3-4	zum	_	_	_	_	_	_	_	_
3	zu	zu	ADP	_	_	5	case	_	_
4	dem	der	DET	_	_	5	det	_	_
5	Zug	Zug	NOUN	_	_	2	obl	_	SpaceAfter=No
6	,	,	PUNCT	_	_	7	punct	_	_
7	sie	sie	PRON	_	_	2	conj	_	_
7.1	geht	gehen	VERB	_	_	_	_	2:conj	_
8	auch	auch	ADV	_	_	7	orphan	_	SpaceAfter=No
9	.	.	PUNCT	_	_	2	punct	_	_

# newdoc id = d2
1	Gut	_	ADJ	_	_	0	root	_	_
"""


def test_contractions_empty_nodes_spaces_and_comments(tmp_path):
    (path := tmp_path / "de.conllu").write_text(GERMAN, "utf-8")
    tokens = tg.tokenize(path, layer="lemma")
    assert list(tokens.corpus.texts) == ["Er geht zum Zug, sie auch.", "Gut"]
    assert tokens.to_lists() == [["er", "gehen", "zu", "der", "zug", "sie", "auch"], ["gut"]]
    assert tokens.meta.select("document", "year").rows() == [("d1", 1901), ("d2", None)]
    assert tg.matches(path, "*_ADP *_DET *")["match"].to_list() == ["zu dem zug"]
    for phrases in ([], ["sie auch"]):
        assert tg.matches(path, "*_DET", stopwords=["zu"], phrases=phrases)["match"].to_list() == ["dem"]
    assert tg.kwic(path, '[lemma="der"] []')["match"].to_list() == ["zum Zug"]
    assert tg.sketch(path, "gehen", min_count=1).filter(word="zug")["relation"].to_list() == ["~ zu …"]


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "a.conllu").write_text(CONLLU.replace("closed\t", "closed "), "utf-8")
    with pytest.raises(tg.InputError, match=r"Line 3 of a\.conllu"):
        tg.tokenize(tmp_path / "a.conllu")


def test_where_a_treebank_is_cut_changes_nothing(letters_file, letters, monkeypatch):
    monkeypatch.setattr("tallygram.reading.tagged.conllu.PIECE_BYTES", 70)
    monkeypatch.setattr("tallygram.reading.tagged.layout.SLICE_TOKENS", 5)
    assert tg.tokenize(letters_file).locate().equals(letters.locate())
    assert tg.sketch(letters_file, "*", min_count=1).equals(tg.sketch(letters, "*", min_count=1))


def test_the_text_is_that_of_the_comments(letters_file, letters):
    written = [line[9:] for line in letters_file.read_text("utf-8").splitlines() if line.startswith("# text = ")]
    assert "\n".join(letters.corpus.texts).splitlines() == written
    assert tg.tokenize(letters_file, each="s").document_count == len(written)


def test_a_verticals_elements_are_documents_with_fields(tmp_path):
    text = '<corpus lang="en">\n<doc id="a" year="1">\nR&amp;D\tNN\n<g/>\n!\tSENT\n</doc>\n'
    text += '<doc id="b" year="2">\nGo\tVB\n</doc>'
    (tmp_path / "a.vert").write_text(text)
    tokens = tg.tokenize(tmp_path / "a.vert")
    assert tokens.meta.select("document", "year", "lang").rows() == [("a", 1, "en"), ("b", 2, "en")]
    assert list(tokens.corpus.texts) == ["R&D!", "Go"]


@pytest.mark.parametrize(("layer", "column"), [("lemma", 2), ("pos", 3), ("tag", 4), ("dependency", 7)])
def test_any_layer_is_counted(letters_file, layer, column):
    rows = [line.split("\t") for line in letters_file.read_text("utf-8").splitlines()]
    words = [row for row in rows if row[0].isdigit() and row[3] != "PUNCT"]

    def counts(rows):
        return Counter(row[column].lower() if layer == "lemma" else row[column] for row in rows)

    assert dict(tg.ngrams(letters_file, layer=layer)[:, :2].rows()) == counts(words)
    kept = [row for row in words if row[3] == "NOUN" or row[4].startswith("VB")]
    assert dict(tg.ngrams(letters_file, layer=layer, tags="NOUN,VB*")[:, :2].rows()) == counts(kept)


@pytest.mark.parametrize("name", ["ngrams", "collocations", "dispersion", "tfidf", "diversity", "compare"])
def test_analyses_see_a_layer_as_they_see_words(letters_file, name):
    tokens = tg.tokenize(letters_file, layer="lemma", punctuation=True)
    documents = (tokens.select(tokens.meta["document"].to_numpy() == own) for own in tokens.meta["document"])
    texts = ["\n".join(map(" ".join, own.to_lists("sentence"))) for own in documents]
    as_words = tg.tokenize({"document": tokens.meta["document"], "text": texts}, pretokenized=True)
    assert getattr(tg, name)(tokens).equals(getattr(tg, name)(as_words))


def test_plain_text_has_lemmas_and_no_tags():
    assert tg.tokenize(["The mice were running."], layer="lemma").to_lists() == [["the", "mouse", "be", "run"]]
    assert tg.tokenize(["Die Häuser"], layer="lemma", language="de").to_lists() == [["der", "haus"]]
    with pytest.raises(tg.InputError, match="needs tagged text"):
        tg.ngrams(["The mice"], layer="pos")


def test_plain_text_pays_nothing_for_layers(tmp_path):
    from safetensors.numpy import load_file

    tokens = tg.tokenize(["snake_case and plain_text"])
    tokens.save(tmp_path / "plain.index")
    assert tokens.text.annotation is None
    assert not [name for name in load_file(tmp_path / "plain.index") if name.startswith(("layers", "tagged"))]


def test_function_words_are_hidden_in_pairs_of_layers_and_tags_never_are(letters):
    assert tg.ngrams(letters, layer="lemma+pos", hide="en", top=2)["ngram"].to_list() == ["tea_NOUN", "cup_NOUN"]
    assert tg.ngrams(letters, layer="tag", hide="en").equals(tg.ngrams(letters, layer="tag"))
