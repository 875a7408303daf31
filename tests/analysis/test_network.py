from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import pytest

import tallygram as tg
from tallygram.stats.collocation.networks import layout

SAMPLE = Path(__file__).parents[2] / "examples/sample"


@pytest.fixture(scope="module")
def tokens():
    return tg.tokenize(SAMPLE)


@pytest.mark.parametrize("node", [None, "water", "Plant*"])
def test_each_link_is_a_row_of_its_words_collocates(tokens, node):
    links = tg.network(tokens, node=node, min_count=2, edges=24)
    assert 3 < links.height <= 24
    assert len({frozenset(pair) for pair in links.select("source", "target").rows()}) == links.height
    assert not {"the", "of", "and"} & set(links["target"])
    for source, target, weight, count in links.rows():
        assert tg.collocations(tokens, node=source).filter(ngram=target).select("score", "count").row(0) == (
            pytest.approx(weight),
            count,
        )


def test_a_node_has_its_collocates_and_theirs_and_appears_once():
    texts = ["Strong tea.", "Strong wind.", "Wind mills.", "We like the garden."] * 4
    assert tg.network(texts, node="TEA").select("source", "target").rows() == [("TEA", "strong"), ("strong", "wind")]


@pytest.mark.parametrize("texts", [[], [""], ["Tea."]])
def test_text_without_pairs_has_no_links(texts):
    assert tg.network(texts).is_empty()


def test_another_tool_reads_the_graph_with_its_words_as_written(tmp_path):
    links = pl.DataFrame({"source": ["=a", "r&d"], "target": ["r&d", '<"水">'], "weight": [2.5, 1.0]})
    tg.write_table(links, tmp_path / "words.gexf")
    graph = nx.read_gexf(tmp_path / "words.gexf", relabel=True)
    assert not graph.is_directed()
    assert sorted(graph.edges(data="weight")) == links.rows()


def test_another_table_is_refused_as_a_graph(tmp_path):
    with pytest.raises(tg.OptionError, match="holds a network"):
        tg.write_table(tg.ngrams(["tea"]), tmp_path / "words.gexf")


def test_a_chain_is_drawn_straight():
    points, components = layout(np.array([[0, 1], [1, 2], [2, 3]]), 4)
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx([0, 1, 2, 3], abs=0.05)
    assert set(components) == {0}
