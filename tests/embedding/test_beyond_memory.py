import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import zfree
from zfree import _runtime
from zfree.embedding import training
from zfree.embedding.network import Network


def test_a_large_corpus_is_read_a_few_blocks_at_a_time_from_all_over_it(small, monkeypatch):
    monkeypatch.setattr(training, "_BLOCK_TOKENS", 40)  # ten texts
    monkeypatch.setattr(training, "_BLOCKS_MIXED", 101)
    orders = []

    def record(texts, visit_texts, *rest):
        orders.append(visit_texts)
        return 0.0, 1

    monkeypatch.setattr(Network, "kernel", lambda *_: SimpleNamespace(train=record))
    small("cbow", epochs=2).fit(["a b c d"] * 4000)
    for order in orders:
        assert sorted(order) == list(range(4000))
        for stretch in order.reshape(4, -1):
            assert len(np.unique(stretch[50:-50] // 10)) <= 101
        for stretch in order.reshape(20, -1):  # Were the labels sorted, each would see both.
            assert 0.25 < np.mean(stretch < 2000) < 0.75
    assert set(orders[0][:900] // 10) != set(orders[1][:900] // 10)


def test_the_order_of_a_mapped_corpus_does_not_leak_into_its_vectors(
    small, make_texts, tmp_path, monkeypatch
):
    monkeypatch.setattr(training, "_BLOCK_TOKENS", 80)
    monkeypatch.setattr(training, "_BLOCKS_MIXED", 128)
    corpus = zfree.Corpus(make_texts(1000)[0], on_disk=tmp_path)

    def leak(rate):
        """How well half of the vectors teach where the others stood, which no text tells."""
        vectors = (
            small(epochs=2, learning_rate=rate).fit(corpus, on_disk=tmp_path).documents_.matrix
        )
        side = np.arange(1000) < 500
        direction = np.linalg.lstsq(vectors[::2], side[::2] - 0.5)[0]
        return np.mean((vectors[1::2] @ direction > 0) == side[1::2])

    rates = (0.02, 0.03, 0.04, 0.06)  # Order shows most while the topics are forming.
    assert max(map(leak, rates)) < 0.6
    monkeypatch.setattr(training.Training, "_shuffled", lambda self, random: np.arange(1000))
    assert max(map(leak, rates)) > 0.65


def test_a_document_matrix_on_disk_is_never_whole_in_memory(small, tmp_path):
    corpus = zfree.Corpus(["a b"] * 20_000)
    tracemalloc.start()
    model = small(vector_size=512, epochs=1).fit(corpus, on_disk=tmp_path)
    model.partial_fit(["a b"], on_disk=tmp_path).save(tmp_path / "m.zfree")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.documents_.matrix.nbytes / 3


def test_a_job_that_cannot_fit_is_refused_with_the_setting_that_helps(small, tmp_path, monkeypatch):
    monkeypatch.setattr(_runtime, "memory_limit", lambda: 10**8)
    many, wordy = ["a b"] * 100_000, [[f"w{i}" for i in range(20_000)] * 2]
    for model, documents, message in [
        (small(vector_size=1000), many, r"0\.4 GB of memory, but 0\.1 GB .* on_disk=FOLDER"),
        (small(vector_size=4000), wordy, "raise min_count"),
        (small("dm-concat", vector_size=400), wordy, "lower window"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(documents)
    with pytest.raises(ValueError, match="on_disk must be a folder that exists"):
        small().fit(many, on_disk=tmp_path / "missing")
