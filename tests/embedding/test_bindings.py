"""The bindings refuse every shape and index that would make a kernel leave its arrays."""

import numpy as np
import pytest

from zfree._native import embedding as kernels
from zfree.embedding.rows import zero_rows


def read_only(array):
    array.flags.writeable = False
    return array


def train(**changes):
    a = {
        "U": zero_rows(3, 16),
        "rates": None,
        "noise": np.ones(3),
        "leaves": np.array([0, 2, 3]),
        "nodes": np.array([-1, 1]),
        "W": zero_rows(3, 16),
        "context": "mean",
        "window": 1,
        "keep": np.ones(3),
        "tokens": np.array([0, 1, 2], np.uint32),
        "offsets": np.array([0, 3]),
        "word_ids": np.array([0, 1, 2], np.int32),
        "texts": np.array([0]),
        "rows": np.array([0]),
        "D": zero_rows(1, 16),
    } | changes
    layers = [
        kernels.Layer.negative(a["U"], a["rates"], a["noise"], 5, 0),
        kernels.Layer.hierarchical(zero_rows(2, 16), None, a["leaves"], a["nodes"]),
    ]
    contexts, keys = [kernels.Context.__members__[a["context"]]], np.zeros(0, np.uint64)
    network = kernels.Network(
        contexts, a["window"], True, True, a["W"], None, 3, layers, a["keep"], 1, keys
    )
    texts = a["tokens"], a["offsets"], a["word_ids"]
    return network.train(texts, a["texts"], a["rows"], a["D"], zero_rows(0, 16), 0, 0, 0, 1, None)


def test_the_sound_arguments_train():
    assert train()[1] == 3


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("U", zero_rows(2, 16)),
        ("U", zero_rows(3, 32)),
        ("U", np.zeros((3, 10), np.float32)),
        ("U", np.zeros((3, 16))),
        ("U", zero_rows(6, 16)[::2]),
        ("U", read_only(zero_rows(3, 16))),
        ("rates", np.ones(2, np.float32)),
        ("noise", np.array([1, np.nan, 1])),
        ("noise", np.zeros(3)),
        ("leaves", np.array([0, 2, 4])),
        ("leaves", np.array([0, 2])),
        ("nodes", np.array([2, 1])),
        ("nodes", np.array([-1, -7])),
        ("W", zero_rows(2, 16)),
        ("context", "concatenation"),
        ("window", -1),
        ("keep", np.ones(4)),
        ("tokens", np.array([0, 1, 3], np.uint32)),
        ("offsets", np.array([0, 4])),
        ("offsets", np.array([-1, 3])),
        ("offsets", np.array([], np.int64)),
        ("word_ids", np.array([0, 1, 3], np.int32)),
        ("texts", np.array([1])),
        ("texts", np.array([0, 0])),
        ("rows", np.array([1])),
        ("rows", np.array([-2])),
        ("D", zero_rows(1, 32)),
        ("D", read_only(zero_rows(1, 16))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_shape_or_index_is_refused(name, value):
    with pytest.raises(ValueError):
        train(**{name: value})
