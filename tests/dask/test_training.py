import os
import signal
import time

import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream

import zfree
from zfree.dask import sources, training


@pytest.fixture
def bag(texts, client):
    return db.from_sequence(texts, npartitions=4)


def purity(vectors, labels):
    """How often a document's nearest other one has its label."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.mean(labels[(unit @ unit.T - 2 * np.eye(len(unit))).argmax(axis=1)] == labels)


@pytest.mark.parametrize(
    "settings",
    [
        {"ngrams": 2},
        {"train_words": True, "loss": "hierarchical"},
        {"method": "dm-mean", "loss": "softmax"},
        {"method": "dm-concat", "window": 2, "vector_size": 112},
        {"method": "cbow"},
    ],
    ids=str,
)
def test_training_comes_near_the_loss_of_one_process(small, texts, bag, settings):
    ours, theirs = (small(epochs=12, **settings).fit(X) for X in (bag, texts))
    assert ours.vocabulary_ == theirs.vocabulary_
    assert ours._describe()["n-grams"] == theirs._describe()["n-grams"]
    gain = theirs.loss_curve_[0] - theirs.loss_curve_[-1]
    assert abs(ours.loss_curve_[-1] - theirs.loss_curve_[-1]) < 0.25 * gain


def test_each_document_gets_its_own_row_however_the_partitions_fall(small, texts, labels, client):
    order = np.argsort(labels, kind="stable")
    documents = ["", *np.array(texts)[order].tolist()]
    with pytest.warns(UserWarning, match="1 of 201 texts .* position 0"):
        model = small().fit(dd.from_pandas(pd.Series(documents), npartitions=4))
    assert model.documents_.keys == list(range(201))
    assert not model.documents_[0].any()
    assert purity(model.documents_.matrix[1:], labels[order]) > 0.95
    found = [best[0][0] for best in model.search(documents[1:], k=1)]
    assert np.mean(np.equal(found, range(1, 201))) > 0.4  # Chance is 0.02 within a topic.


def test_a_local_corpus_keeps_its_ids_and_tags_on_a_cluster(
    small, texts, labels, client, monkeypatch
):
    monkeypatch.setattr(sources, "_SENT_TOKENS", 3000)
    corpus = zfree.Corpus(texts, [f"d{i}" for i in range(200)], tags=labels)
    model = small(epochs=8, learning_rate=0.1).fit(corpus, client=client)
    assert model.documents_.keys == corpus.ids
    nearest = [found[0][0] for found in model.tags_.most_similar(model.documents_.matrix, k=1)]
    assert np.mean(nearest == labels) > 0.9


def test_partial_fit_adds_rows_and_leaves_frozen_words(small, texts, make_texts, client):
    words = small("cbow", epochs=2).fit(texts).words_
    model = small("dm-mean", epochs=3, pretrained=words, freeze=True).fit(texts)
    before = model.documents_.matrix.copy()
    model.partial_fit(db.from_sequence(make_texts(50, range(3, 6), seed=1)[0], npartitions=2))
    assert len(model.documents_) == 250
    assert len(model.words_) > len(words)
    np.testing.assert_array_equal(model.documents_.matrix[:200], before)
    np.testing.assert_array_equal(model.words_[words.keys], words.matrix)


@pytest.mark.parametrize("method", ["dbow", "skipgram"])
def test_one_document_trains(small, texts, client, method):
    model = small(method, epochs=2).fit(db.from_sequence([" ".join(texts)]))
    assert model.loss_curve_[1] < model.loss_curve_[0]


def test_a_network_with_no_weights_trains(small, client):
    assert small(loss="hierarchical", epochs=1).fit(["a a"], client=client).loss_curve_ == [0]


def test_a_tiny_vocabulary_does_not_multiply_the_rounds(small, client):
    with get_task_stream(client) as stream:
        small(epochs=1).fit(["a b " * 500] * 100, client=client)
    assert 10 <= sum(str(task["key"]).startswith("merge") for task in stream.data) < 20


def test_a_run_resumes_from_its_checkpoint_with_the_same_bits(small, bag, tmp_path):
    path, seen = tmp_path / "run", []
    stopped = small(epochs=4).fit(bag, checkpoint=path, callback=lambda epoch: epoch.number == 2)
    resumed = small(epochs=4).fit(bag, checkpoint=path, callback=lambda e: seen.append(e.number))
    assert (len(stopped.loss_curve_), seen) == (2, [3, 4])
    unbroken = small(epochs=4).fit(bag)
    np.testing.assert_array_equal(resumed.documents_.matrix, unbroken.documents_.matrix)
    with pytest.raises(ValueError, match="another corpus"):
        small(epochs=4).fit(bag.map(lambda text: text + " c0"), checkpoint=path)


def test_a_finished_fit_leaves_nothing_on_the_workers(small, bag, client):
    small(epochs=5).fit(bag, callback=lambda epoch: epoch.number == 2)
    for _ in range(500):
        if not any(client.has_what().values()):
            break
        time.sleep(0.01)
    assert not any(client.has_what().values())


def test_bad_input_gets_a_clear_error_and_leaves_the_model_unfitted(small, texts, bag, client):
    lists = db.from_sequence([text.split() for text in texts], npartitions=1)
    for model, X, message in [
        (small(), bag.filter(lambda text: False), "no documents"),
        (small(), db.from_sequence(["", None]), "have no words"),
        (small(min_count=10**6), bag, "Lower min_count"),
        (small(), db.concat([bag, lists]), "Partition 3 has strings, but partition 4 has lists"),
        (small(learning_rate=50), bag, "lower learning_rate=50"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X)
        assert not model.__sklearn_is_fitted__()
    with pytest.raises(ValueError, match="client must be a dask"):
        small().fit(texts, client="a name")


def test_a_model_too_large_for_a_worker_is_refused(small, bag, client, monkeypatch):
    info = client.scheduler_info(n_workers=-1)
    for worker in info["workers"].values():
        worker["memory_limit"] = 100_000
    monkeypatch.setattr(client, "scheduler_info", lambda n_workers: info)
    with pytest.raises(ValueError, match=r"GB of memory on each worker.* raise memory_limit"):
        small().fit(bag)


def test_training_without_a_client_says_what_to_do(small, texts):
    with pytest.raises(ValueError, match=r"start a dask.distributed.Client"):
        small().fit(db.from_sequence(texts))


def test_rare_words_are_dropped_with_a_warning_past_the_limit(small, bag, monkeypatch):
    monkeypatch.setattr(sources, "MAX_WORDS", 100)
    with pytest.warns(UserWarning, match="more than 100 distinct words"):
        assert len(small(epochs=1).fit(bag).vocabulary_) == 100


def test_killing_a_worker_in_mid_run_loses_nothing(small, model, bag, labels, client, monkeypatch):
    monkeypatch.setattr(training, "_COLLECT_SECONDS", 0.3)
    first, seen = client.run(os.getpid), []

    def kill(epoch):
        seen.append(epoch.number)
        if epoch.number == 15:
            os.kill(first[min(first)], signal.SIGKILL)

    survivor = small().fit(bag, callback=kill)
    assert min(first) not in client.nthreads()
    assert seen == list(range(1, 31))
    assert survivor.loss_curve_[-1] == pytest.approx(model.loss_curve_[-1], rel=0.05)
    assert purity(survivor.documents_.matrix, labels) > 0.95
