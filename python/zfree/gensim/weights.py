"""A gensim model's arrays as a Network, and back.

The model's own arrays hold the truth, because its users and gensim's code read and write them. The
kernels need padded rows, so they work on copies.
"""

from typing import Any

import numpy as np

from zfree._runtime import require_memory
from zfree.embedding.architecture import Architecture
from zfree.embedding.losses import HierarchicalSoftmax, NegativeSampling, OutputLayer
from zfree.embedding.network import Network
from zfree.embedding.rows import copy_rows, padded, zero_rows
from zfree.embedding.vocabulary import Vocabulary
from zfree.gensim import settings, tree

NULL_WORD = "\0"  # gensim keeps the word that pads a concatenation in its vocabulary.


class NoVocabularyError(RuntimeError, ValueError):
    """gensim raises the first kind, and the rest of zfree the second."""


def require_vocabulary(model: Any) -> None:
    if len(model.wv) <= (NULL_WORD in model.wv):
        raise NoVocabularyError(
            "The model has no vocabulary. Call build_vocab first, on documents in which some word "
            f"occurs min_count={model.min_count} times."
        )


def require_room(model: Any) -> None:
    """For the model's arrays of words and the kernels' copies of them."""
    design = settings.architecture(model)
    floats = len(model.wv) * (design.vector_size + len(design.losses) * design.hidden_width)
    advice = "Lower vector_size or a concatenation's window, or raise min_count."
    require_memory(2 * 4 * floats, "This model", advice)


def network_of(model: Any) -> Network:
    require_vocabulary(model)
    design, wv = settings.architecture(model), model.wv
    vocabulary = Vocabulary(list(wv.index_to_key), counts=wv.expandos["count"].astype(np.int64))
    words = zero_rows(0, design.vector_size)
    if design.has_words:
        vectors = checked(wv.vectors, "wv.vectors", len(wv), design.vector_size)
        words = copy_rows(vectors, design.word_rows(len(wv)))
    if design.concatenates:
        words[-1] = words[wv.get_index(NULL_WORD)]
    return Network(
        design, vocabulary, words, [_layer(model, design, loss) for loss in design.losses]
    )


def store(model: Any, network: Network) -> None:
    """Write a network's weights into a model that has its settings, words and tree."""
    design, wv = network.design, model.wv
    if design.has_words:
        wv.vectors = writable(wv.vectors)
        wv.vectors[:] = network.words[: len(wv), : design.vector_size]
    if design.concatenates:
        wv.vectors[wv.get_index(NULL_WORD)] = network.words[-1, : design.vector_size]
    for layer in network.layers:
        values = _slots(layer.weights, design)
        if isinstance(layer, HierarchicalSoftmax):
            model.syn1 = writable(model.syn1)
            model.syn1[_node_rows(model, layer)] = values.reshape(len(values), model.layer1_size)
        else:
            model.syn1neg = writable(model.syn1neg)
            model.syn1neg[:] = values.reshape(len(values), model.layer1_size)


def checked(array: Any, name: str, *shape: int) -> np.ndarray:
    if not isinstance(array, np.ndarray) or array.shape != shape:
        raise ValueError(
            f"{name} must be an array of shape {shape} for this model's settings and vocabulary, "
            f"not {getattr(array, 'shape', None)}."
        )
    return array


def writable(array: np.ndarray) -> np.ndarray:
    """The array itself, unless it was loaded with mmap="r"."""
    return array if array.flags.writeable else np.array(array)


def _layer(model: Any, design: Architecture, loss: str) -> OutputLayer:
    name = "syn1neg" if loss == "negative" else "syn1"
    width = design.hidden_width // padded(design.vector_size) * design.vector_size
    matrix = checked(getattr(model, name, None), name, len(model.wv), width)
    if loss == "negative":
        return NegativeSampling(_padded_slots(matrix, design))
    leaves, nodes = tree.read_links(model.wv)
    uses = HierarchicalSoftmax(matrix, leaves, nodes).row_counts(model.wv.expandos["count"])
    order = np.argsort(-uses, kind="stable")  # The kernels want the busiest rows first.
    renumbered = np.append(2 * np.argsort(order)[:, None] + [0, 1], -1)
    weights = _padded_slots(matrix[order], design)
    return HierarchicalSoftmax(weights, renumbered[leaves], renumbered[nodes[order]])


def _node_rows(model: Any, layer: HierarchicalSoftmax) -> np.ndarray:
    """The row of ``syn1`` for each of the layer's nodes, by climbing both copies of the tree."""
    theirs, their_nodes = tree.read_links(model.wv)
    ours, rows = layer.leaf_links, np.zeros(len(their_nodes), np.int64)
    while (below_root := ours >= 0).any():
        ours, theirs = ours[below_root] // 2, theirs[below_root] // 2
        rows[ours] = theirs
        ours, theirs = layer.node_links[ours], their_nodes[theirs]
    return rows


def _slots(weights: np.ndarray, design: Architecture) -> np.ndarray:
    """A view without the padding, which follows each slot of a concatenation."""
    width = padded(design.vector_size)
    slots = weights.reshape(len(weights), design.hidden_width // width, width)
    return slots[:, :, : design.vector_size]


def _padded_slots(matrix: np.ndarray, design: Architecture) -> np.ndarray:
    weights = zero_rows(len(matrix), design.hidden_width)
    slots = _slots(weights, design)
    slots[:] = matrix.reshape(slots.shape)
    return weights
