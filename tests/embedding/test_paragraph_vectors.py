import pickle

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, normalize

import zfree

METHODS = ["dbow", "dm-mean", "dm-sum", "dm-concat"]
LOSSES = ["negative", "hierarchical", "softmax"]
EXTRAS = [
    {"ngrams": 3},
    {"method": "dm-mean", "ngrams": 2},
    {"train_words": True},
    {"cosine": 6},
]


def found_first(model, texts, ids=None):
    best = [neighbours[0][0] for neighbours in model.search(texts, k=1)]
    return np.mean([a == b for a, b in zip(best, ids or range(len(texts)), strict=True)])


def topic_accuracy(vectors, labels):
    cosines = normalize(vectors) @ normalize(vectors).T - 2 * np.eye(len(vectors))
    return np.mean(labels[cosines.argmax(axis=1)] == labels)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("method", METHODS)
def test_inferred_text_finds_its_own_trained_vector(small, texts, method, loss):
    model = small(method, loss=loss, window=2, epochs=60).fit(texts[:60])
    assert found_first(model, texts[:60]) >= 0.9
    assert len(model.loss_curve_) == 60
    assert model.loss_curve_[-1] < model.loss_curve_[0]


@pytest.mark.parametrize("settings", [{}, {"n_jobs": 2}, *EXTRAS], ids=str)
def test_vectors_separate_topics(small, make_texts, settings):
    model = small(**settings).fit(make_texts(500)[0])
    unseen, labels = make_texts(80, seed=1)
    assert topic_accuracy(model.transform(unseen), labels) > 0.95


def test_defaults_need_no_tuning_on_a_tiny_corpus(texts):
    model = zfree.ParagraphVectors(random_state=0).fit(texts[:30])
    assert found_first(model, texts[:30]) == 1
    vectors = model.transform(texts[:3])
    assert (vectors.dtype, vectors.shape, vectors.flags.c_contiguous) == (
        np.float32,
        (3, 100),
        True,
    )


def test_one_thread_and_a_seed_repeat_to_the_bit(small, texts, model):
    np.testing.assert_array_equal(small().fit(texts).documents_.matrix, model.documents_.matrix)
    assert not np.array_equal(
        small(random_state=1).fit(texts).documents_.matrix, model.documents_.matrix
    )


@pytest.mark.kernel
@pytest.mark.parametrize(
    "settings",
    [{"method": method, "loss": loss} for method in METHODS for loss in LOSSES]
    + [*EXTRAS, {"negative": 12}],
    ids=str,
)
def test_a_text_gets_the_same_bits_whatever_the_batch_order_or_threads(small, texts, settings):
    model = small(**{"epochs": 2, "infer_epochs": 3, "sample": 1e-3} | settings).fit(texts)
    batch = [" ".join(text.split()[: 1 + i]) for i, text in enumerate(texts[:37])]
    whole = model.transform(batch)
    np.testing.assert_array_equal(model.transform(batch[::-1]), whole[::-1])
    np.testing.assert_array_equal([model.transform([text])[0] for text in batch], whole)
    np.testing.assert_array_equal(model.set_params(n_jobs=5).transform(batch), whole)


def test_fit_transform_reads_once_and_gives_inferred_vectors(small, texts, model):
    np.testing.assert_array_equal(small().fit_transform(iter(texts)), model.transform(texts))


def test_ngrams_tell_word_order(small):
    pairs = [(f"a{i}", f"b{i}") for i in range(40)]
    random, labels = np.random.default_rng(0), np.arange(200) % 2
    texts = [
        [w for i in random.choice(40, 15) for w in pairs[i][:: 1 - 2 * label]] for label in labels
    ]
    assert topic_accuracy(small(ngrams=2).fit_transform(texts), labels) > 0.95
    assert topic_accuracy(small().fit_transform(texts), labels) < 0.7


def test_ngram_table_keeps_the_commonest_within_its_bound(small, monkeypatch):
    from zfree.embedding import vocabulary

    for name, value in [("MAX_NGRAMS", 2), ("_MAX_CANDIDATES", 8), ("_TOKENS_AT_ONCE", 16)]:
        monkeypatch.setattr(vocabulary, name, value)
    texts = [["x", "y", "z", f"r{i}", f"s{i}"] for i in range(50)]
    known = small(ngrams=2, min_count=1, epochs=1).fit(texts)._fitted.network.vocabulary
    assert known.counts[len(known.words) :].tolist() == [50, 50]


@pytest.mark.parametrize("method", ["dbow", "dm-mean"])
def test_each_tag_gets_a_vector_near_its_documents(small, texts, labels, method):
    tags = [(f"topic {label}", f"author {i % 3}") for i, label in enumerate(labels)]
    model = small(method, window=2).fit(zfree.Corpus(texts, tags=tags))
    assert len(model.tags_) == 7
    nearest = [found[0][0] for found in model.tags_.most_similar(model.transform(texts), k=1)]
    assert np.mean([tag == own[0] for tag, own in zip(nearest, tags, strict=True)]) > 0.9


def test_callback_sees_each_epoch_and_can_stop(small, texts):
    seen = []

    def callback(epoch):
        seen.append((epoch.number, epoch.epochs, epoch.loss, epoch.model))
        return epoch.number == 3

    model = small().fit(texts, callback=callback)
    assert [entry[:3] for entry in seen] == [
        (i + 1, 30, loss) for i, loss in enumerate(model.loss_curve_)
    ]
    assert len(seen) == 3
    np.testing.assert_array_equal(seen[-1][3].transform(texts), model.transform(texts))
    assert not np.array_equal(seen[0][3].transform(texts), model.transform(texts))


@pytest.mark.parametrize(
    "settings",
    [{"method": "dm-concat", "loss": "hierarchical"}, {"loss": "softmax"}, {"ngrams": 2}],
    ids=str,
)
@pytest.mark.parametrize("mmap", [False, True])
def test_saved_and_pickled_models_give_the_same_answers(small, texts, tmp_path, settings, mmap):
    model = small(epochs=2, **settings).fit(zfree.Corpus(texts, ids=[f"d{i}" for i in range(200)]))
    expected = model.search(texts[:5])
    model.save(tmp_path / "m.zfree")
    for twin in (zfree.load(tmp_path / "m.zfree", mmap=mmap), pickle.loads(pickle.dumps(model))):
        assert twin.search(texts[:5]) == expected
        assert (twin.get_params(), twin.loss_curve_) == (model.get_params(), model.loss_curve_)


def test_document_vectors_can_live_in_a_mapped_file(small, texts, model, tmp_path):
    on_disk = small().fit(zfree.Corpus(texts, on_disk=tmp_path), on_disk=tmp_path)
    np.testing.assert_array_equal(on_disk.documents_.matrix, model.documents_.matrix)
    assert not list(tmp_path.iterdir())


def test_model_remembers_how_it_tokenised(small, texts, tmp_path):
    model = small(tokenizer=str.split, epochs=2).fit(texts)
    model.save(tmp_path / "m.zfree")
    loaded = zfree.load(tmp_path / "m.zfree")
    with pytest.raises(ValueError, match="tokenizer"):
        loaded.transform(texts)
    loaded.tokenizer = str.split
    np.testing.assert_array_equal(loaded.transform(texts), model.transform(texts))

    on_lists = small(epochs=2).fit(text.split() for text in texts)
    with pytest.raises(ValueError, match="token lists"):
        on_lists.search(texts[0])
    assert on_lists.search(texts[0].split()) == model.search(texts[0])


def test_union_of_two_models_reads_the_text_once(small, texts, labels):
    calls = []

    def read(documents):
        calls.append(len(documents))
        return zfree.Corpus(documents)

    joined = make_pipeline(FunctionTransformer(read), make_union(small("dm-mean"), small()))
    assert joined.fit_transform(texts).shape == (200, 48)
    assert calls == [200]
