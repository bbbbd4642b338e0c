"""The kernels' steps against a plain statement of each loss, differentiated numerically."""

import numpy as np
import pytest

from zfree._native import embedding as kernels
from zfree.embedding.architecture import Architecture
from zfree.embedding.network import Network
from zfree.embedding.rows import padded, zero_rows
from zfree.embedding.vocabulary import Encoded, Growth, Vocabulary

pytestmark = pytest.mark.kernel

WORDS, NOISE, RATE = 19, 18, 3e-5


def random_network(context, loss, size=3, noise_power=40.0, negative=3, has_documents=True, **more):
    """Weights are random, windows are fixed, and every noise word is NOISE."""
    design = Architecture(
        (context,),
        (loss,),
        has_documents,
        size,
        2,
        0.0,
        negative,
        shrinks=False,
        noise_power=noise_power,
        **more,
    )
    counts = np.r_[np.arange(1, WORDS), 1000]
    vocabulary = Vocabulary([f"w{i}" for i in range(WORDS)], counts=counts)
    random = np.random.default_rng(0)
    network = Network.empty(design).grown(vocabulary, Growth(counts[:0], counts), random)
    for array in network.learned():
        used = np.arange(array.shape[-1]) % padded(size) < size if array.ndim == 2 else 1
        array[:] = random.normal(0, size**-0.5, array.shape) * used
    return network


def encode(texts):
    offsets = np.cumsum([0, *map(len, texts)])
    return Encoded(
        np.concatenate(texts).astype(np.uint32), offsets, np.arange(WORDS, dtype=np.int32)
    )


def plain_loss(network, arrays, h, target):
    """−log p(target | h). `arrays` are W, U and perhaps b, in float64."""
    design, layer, U = network.design, network.layers[0], arrays[1]
    if design.losses == ("softmax",):
        y = arrays[2] + U @ h
        return np.logaddexp.reduce(y) - y[target]
    if design.losses == ("hierarchical",):
        total, link = 0, layer.leaf_links[target]
        while link >= 0:
            total += np.logaddexp(0, (U[link // 2] @ h) * (1 if link % 2 else -1))
            link = layer.node_links[link // 2]
        return total
    scores = U[[target, NOISE]] @ h
    if design.cosine:
        scores *= design.cosine / np.linalg.norm(h) / np.linalg.norm(U[[target, NOISE]], axis=1)
    return np.logaddexp(0, -scores[0]) + (target != NOISE) * design.negative * np.logaddexp(
        0, scores[1]
    )


def plain_predictions(network, arrays, vector, text):
    """(loss, the factor on the inputs' true gradient) for each prediction in a text."""
    design, W = network.design, arrays[0]
    for position, target in enumerate(text):
        last = position + design.window * design.two_sided
        window = [at for at in range(position - design.window, last + 1) if at != position]
        own = [vector] if design.has_documents else []
        match design.contexts[0]:
            case "document":
                hidden = [(vector, 1)]
            case "concatenation":
                slots = [W[text[at]] if 0 <= at < len(text) else W[WORDS] for at in window]
                hidden = [(np.concatenate(own + slots), 1)]
            case kind:
                inputs = own + [W[text[at]] for at in window if 0 <= at < len(text)]
                n, total = len(inputs), sum(inputs)
                if kind == "skipgram":
                    hidden = [(row, 1) for row in inputs]
                else:
                    hidden = [(total / n, n) if kind == "mean" else (total, 1 / n)] if n else []
        for h, factor in hidden:
            yield plain_loss(network, arrays, h, target), factor


def assert_steps_descend(network, texts, infer=False, wide=False):
    """Along a random direction in each array, the kernel's change is −rate × the derivative."""
    design, random = network.design, np.random.default_rng(1)
    vectors = zero_rows(len(texts), design.vector_size)
    vectors[:, : design.vector_size] = random.normal(
        0, design.vector_size**-0.5, (len(texts), design.vector_size)
    )
    live = [*network.learned(), vectors]
    before = [array.astype(float) for array in live]

    def predictions(arrays):
        each = (
            plain_predictions(network, arrays, *pair)
            for pair in zip(arrays[-1], texts, strict=True)
        )
        return np.array([prediction for text in each for prediction in text]).T

    visits = np.arange(len(texts))
    if infer:
        network.kernel().infer(encode(texts), vectors, 1, RATE, RATE, 0, 1, None)
    else:
        rows = visits if design.has_documents else visits * 0 - 1
        total, count = network.kernel().train(
            encode(texts), visits, rows, vectors, vectors[:0], RATE, RATE, 0, 1, None, wide
        )
        losses = predictions(before)[0]
        assert (total, count) == (pytest.approx(losses.sum(), rel=1e-2), len(losses))

    for i, (start, end) in enumerate(zip(before, live, strict=True)):
        is_input = i in (0, len(live) - 1)
        if infer and i < len(live) - 1:
            np.testing.assert_array_equal(start, end)
            continue
        for _ in range(3):
            direction = random.normal(size=start.shape) * (start != 0)
            (up, factors), (down, _) = (
                predictions([*before[:i], start + h * direction, *before[i + 1 :]])
                for h in (1e-5, -1e-5)
            )
            slope = ((up - down) / 2e-5 * (factors if is_input else 1)).sum()
            step = (start - end) / RATE
            assert (step * direction).sum() == pytest.approx(
                slope, abs=0.03 * np.linalg.norm(step) + 1e-9
            )


def some_texts(n):
    random = np.random.default_rng(n)
    return [random.integers(WORDS, size=random.integers(1, 11)) for _ in range(n)]


LOSSES = ["negative", "hierarchical", "softmax"]


@pytest.mark.parametrize("infer", [False, True], ids=["training", "inference"])
@pytest.mark.parametrize("two_sided", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("context", ["document", "mean", "sum", "concatenation"])
def test_paragraph_step_follows_the_gradient(context, loss, two_sided, infer):
    assert_steps_descend(random_network(context, loss, two_sided=two_sided), some_texts(5), infer)


@pytest.mark.parametrize("two_sided", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("context", ["mean", "concatenation", "skipgram"])
def test_word_step_follows_the_gradient(context, loss, two_sided):
    network = random_network(context, loss, two_sided=two_sided, has_documents=False)
    assert_steps_descend(network, some_texts(5))


@pytest.mark.parametrize("infer", [False, True])
@pytest.mark.parametrize("context", ["document", "mean"])
@pytest.mark.parametrize(
    ("size", "negative", "n"), [(1, 1, 1), (17, 5, 16), (100, 7, 19), (150, 12, 3)]
)
def test_any_size_negatives_and_number_of_lanes(context, size, negative, n, infer):
    assert_steps_descend(
        random_network(context, "negative", size, negative=negative), some_texts(n), infer
    )


@pytest.mark.parametrize("infer", [False, True])
@pytest.mark.parametrize("context", ["document", "mean"])
def test_cosine_step_follows_the_gradient(context, infer):
    network = random_network(context, "negative", 20, negative=7, cosine=2.0)
    assert_steps_descend(network, some_texts(5), infer)


@pytest.mark.parametrize(("size", "negative"), [(3, 3), (100, 5), (20, 7)])
def test_wide_step_follows_the_gradient(size, negative):
    network = random_network("document", "negative", size, negative=negative)
    assert_steps_descend(network, some_texts(19), wide=True)


@pytest.mark.parametrize("infer", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("context", "size"), [("document", 600), ("concatenation", 130)])
def test_long_rows_follow_the_gradient(context, size, loss, infer):
    assert_steps_descend(random_network(context, loss, size), some_texts(6), infer)


def test_noise_follows_the_counts_to_the_power_of_three_quarters():
    network = random_network("document", "negative", noise_power=0.75, negative=5)
    U, vectors = network.layers[0].weights, zero_rows(1, 3)
    U[:], vectors[0, 0], visit = 0, 1, np.zeros(1, np.int64)
    network.kernel().train(
        encode([[0] * 200_000]), visit, visit, vectors, vectors[:0], 1e-9, 1e-9, 0, 1, None
    )
    expected = network.vocabulary.counts[1:] ** 0.75
    np.testing.assert_allclose(U[1:, 0] / U[1:, 0].sum(), expected / expected.sum(), rtol=0.08)


def test_subsampling_keeps_each_word_at_its_stated_chance():
    network = random_network("document", "negative")
    network.design.sample = 1e-3
    vectors, visit, threshold = zero_rows(1, 3), np.zeros(1, np.int64), 1e-3 * 1171
    for word, count in [(0, 1), (9, 10), (NOISE, 1000)]:
        text = encode([[word] * 100_000])
        _, kept = network.kernel().train(text, visit, visit, vectors, vectors[:0], 0, 0, 0, 1, None)
        chance = min(1, np.sqrt(threshold / count) + threshold / count)
        assert kept / 100_000 == pytest.approx(chance, rel=0.05)


def test_threads_merge_every_change():
    changes = []
    for threads in (1, 3):
        network = random_network("mean", "negative")
        before = [array.copy() for array in network.learned()]
        texts, visits = some_texts(12_000), np.arange(12_000)
        vectors = zero_rows(len(texts), 3)
        network.kernel().train(
            encode(texts), visits, visits, vectors, vectors[:0], 2e-6, 2e-6, 0, threads, None
        )
        changes.append(
            np.concatenate(
                [(a - b).ravel() for a, b in zip(network.learned(), before, strict=True)]
            )
        )
    assert np.linalg.norm(changes[0] - changes[1]) < 0.15 * np.linalg.norm(changes[0])


def test_huffman_tree_gives_the_shortest_code():
    counts = np.random.default_rng(0).integers(1, 500, 60)
    leaves, nodes = kernels.huffman_tree(counts)
    assert sorted([*leaves, *nodes]) == list(range(-1, 2 * len(nodes)))
    length = 0
    for count, link in zip(counts, leaves, strict=True):
        while link >= 0:
            length, link = length + count, nodes[link // 2]
    weights, shortest = sorted(counts), 0
    while len(weights) > 1:
        shortest += weights[0] + weights[1]
        weights = sorted([weights[0] + weights[1], *weights[2:]])
    assert length == shortest
