"""Writing a table of edges as GEXF, the format of Gephi."""

import re
from typing import BinaryIO

import polars as pl

from tallygram.core.errors import OptionError

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_gexf(edges: pl.DataFrame, file: BinaryIO) -> None:
    """An undirected graph, from the columns ``source target weight``."""
    from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

    if not {"source", "target", "weight"} <= set(edges.columns):
        raise OptionError("GEXF holds a network, which this table is not; write it as .csv or .xlsx.")
    root = Element("gexf", xmlns="http://www.gexf.net/1.2draft", version="1.2")
    graph = SubElement(root, "graph", defaultedgetype="undirected")
    nodes, links = SubElement(graph, "nodes"), SubElement(graph, "edges")
    ids = {word: str(number) for number, word in enumerate(dict.fromkeys([*edges["source"], *edges["target"]]))}
    for word, number in ids.items():
        SubElement(nodes, "node", id=number, label=_NOT_XML.sub("\ufffd", str(word)))
    for place, (source, target, weight) in enumerate(edges.select("source", "target", "weight").rows()):
        SubElement(links, "edge", id=str(place), source=ids[source], target=ids[target], weight=str(weight))
    indent(root)
    ElementTree(root).write(file, "utf-8", xml_declaration=True)
