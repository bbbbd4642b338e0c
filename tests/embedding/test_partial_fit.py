import numpy as np
import pytest

import zfree


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"ngrams": 2},
        {"loss": "hierarchical"},
        {"loss": "softmax"},
        {"method": "dm-mean"},
        {"method": "dm-concat", "window": 2},
    ],
    ids=str,
)
def test_old_and_new_documents_stay_comparable(small, make_texts, settings):
    old, old_labels = make_texts(100, topics=[0, 1, 3, 4])
    new, new_labels = make_texts(30, topics=[1, 2], seed=1)
    model = small(epochs=60, **settings).fit(old)
    before = model.documents_.matrix.copy()
    model.partial_fit(new)

    assert model.documents_.keys == list(range(130))
    assert any(word.startswith("t2") for word in model.vocabulary_)
    np.testing.assert_array_equal(model.documents_.matrix[:100], before)
    # Where the window tells the topic, a vector holds little, and a new topic's words blur it.
    k = 10 if settings.get("method") == "dm-mean" else 1
    assert np.mean([i in dict(found) for i, found in enumerate(model.search(old + new, k))]) > 0.9
    among_old = zfree.Vectors(range(100), before).most_similar(
        model.documents_.matrix[100:][new_labels == 1], k=1
    )
    assert np.mean([old_labels[found[0][0]] == 1 for found in among_old]) > 0.85


def test_first_partial_fit_is_fit(small, texts, model):
    np.testing.assert_array_equal(
        small().partial_fit(texts).documents_.matrix, model.documents_.matrix
    )


def test_default_ids_run_on_past_given_ones(small, texts):
    model = small(epochs=1).fit(zfree.Corpus(texts[:3], ids=["a", 7, "b"])).partial_fit(texts[:2])
    assert model.documents_.keys == ["a", 7, "b", 8, 9]


def test_an_id_given_again_is_refused_unless_updated(small, texts):
    model = small().fit(zfree.Corpus(texts, ids=[f"d{i}" for i in range(200)]))
    more = zfree.Corpus([texts[9], texts[8]], ids=["d0", "new"])
    with pytest.raises(ValueError, match=r"'d0'.*update=True"):
        model.partial_fit(more)
    assert len(model.documents_) == 200
    model.partial_fit(more, update=True)
    assert model.documents_.keys[::200] == ["d0", "new"]
    assert model.documents_.most_similar("d0", k=1)[0][0] == "d9"


def test_tags_that_the_new_text_lacks_are_unchanged(small, texts):
    model = small(epochs=3).fit(zfree.Corpus(texts, tags=["a", "b"] * 100))
    before = model.tags_.matrix.copy()
    model.partial_fit(zfree.Corpus(texts[:2], tags=["b", "c"]))
    assert model.tags_.keys == ["a", "b", "c"]
    assert (model.tags_.matrix[:2] == before).all(axis=1).tolist() == [True, False]


def test_the_architecture_cannot_change(small, texts):
    model = small(epochs=1).fit(texts).set_params(vector_size=8)
    with pytest.raises(ValueError, match="cannot change vector_size"):
        model.partial_fit(texts)


def test_a_mapped_model_is_copied_before_it_trains(model, texts, tmp_path):
    model.save(tmp_path / "m.zfree")
    saved = (tmp_path / "m.zfree").read_bytes()
    assert len(zfree.load(tmp_path / "m.zfree", mmap=True).partial_fit(texts).documents_) == 400
    assert (tmp_path / "m.zfree").read_bytes() == saved
