"""The tree of a hierarchical softmax, between our links and gensim's paths.

gensim gives each word its nodes from the root down (``point``), and the branch taken at each
(``code``). We give each leaf and node one link to its parent: 2·parent + branch, or −1 at the root.
"""

from itertools import pairwise

import numpy as np
from gensim.models import KeyedVectors

from zfree.embedding.architecture import Architecture
from zfree.embedding.losses import HierarchicalSoftmax
from zfree.embedding.rows import zero_rows
from zfree.embedding.vocabulary import Growth


def read_links(wv: KeyedVectors) -> tuple[np.ndarray, np.ndarray]:
    """The links of the leaves and of the nodes, in gensim's numbering."""
    paths = wv.expandos["point"]
    if len(paths) == 1:
        return np.array([-1]), np.zeros(0, np.int64)
    nodes = np.concatenate(paths).astype(np.int64)
    links = 2 * nodes + np.concatenate(wv.expandos["code"])
    ends = np.cumsum(np.fromiter(map(len, paths), np.int64))
    node_links = np.zeros(len(paths) - 1, np.int64)
    node_links[nodes[1:]] = links[:-1]
    node_links[nodes[0]] = -1  # This also undoes the links from one path to the next.
    return links[ends - 1], node_links


def write_paths(wv: KeyedVectors, leaf_links: np.ndarray, node_links: np.ndarray) -> None:
    levels, above = [leaf_links], np.append(node_links, -1)  # Above the root is −1 again.
    while levels[-1].max() >= 0:
        levels.append(above[levels[-1] // 2])
    table = np.stack(levels[::-1], axis=1)
    links, bounds = table[table >= 0], [0, *np.cumsum((table >= 0).sum(axis=1)).tolist()]
    for name, values in (("point", np.uint32(links // 2)), ("code", np.uint8(links % 2))):
        paths = (values[first:last] for first, last in pairwise(bounds))  # type: ignore[index]
        wv.expandos[name] = np.fromiter(paths, object, len(leaf_links))


def grow(wv: KeyedVectors, design: Architecture, old_words: int, seed: int) -> None:
    """Add the words after the first ``old_words``, and keep the paths that were trained."""
    links = read_links(wv) if old_words else ()
    tree = HierarchicalSoftmax(zero_rows(0, 1), *links)
    growth = Growth(np.arange(old_words), wv.expandos["count"].astype(np.int64))
    tree = tree.grown(design, growth, np.random.default_rng([seed, old_words]))
    write_paths(wv, tree.leaf_links, tree.node_links)
