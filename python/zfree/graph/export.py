"""A graph's edges as a file that other programs open."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np

from zfree.io.atomic import PathLike, replacing
from zfree.io.writers import output_format, write_table

FORMATS = (".csv", ".tsv", ".parquet", ".jsonl", ".graphml")

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_edges(path: PathLike, nodes: Sequence[Any], edges: np.ndarray) -> None:
    """Write a structured array whose first two fields are the ends of each edge."""
    columns = {name: edges[name] for name in edges.dtype.names or ()}
    if output_format(path, FORMATS) == ".graphml":
        _write_graphml(path, nodes, columns)
    else:
        write_table(path, columns)


def _write_graphml(path: PathLike, nodes: Sequence[Any], columns: dict[str, np.ndarray]) -> None:
    add = ElementTree.SubElement
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    sources, targets = columns.pop("source").tolist(), columns.pop("target").tolist()
    columns["weight"] = abs(columns["strength"])
    for name in columns:
        add(root, "key", {"id": name, "for": "edge", "attr.name": name, "attr.type": "double"})
    graph = add(root, "graph", edgedefault="undirected")
    for node in map(str, nodes):
        if _NOT_IN_XML.search(node):
            raise ValueError(f"GraphML cannot hold the control character in {node!r}. Write .csv.")
        add(graph, "node", id=node)
    values = (column.tolist() for column in columns.values())
    for source, target, *numbers in zip(sources, targets, *values, strict=True):
        edge = add(graph, "edge", source=str(source), target=str(target))
        for name, number in zip(columns, numbers, strict=True):
            add(edge, "data", key=name).text = repr(number)
    ElementTree.indent(root)
    with replacing(path) as temporary:
        ElementTree.ElementTree(root).write(temporary, encoding="utf-8", xml_declaration=True)
