import numpy as np
import pytest

import zfree


@pytest.mark.parametrize(
    "settings",
    [{"method": method} for method in ("cbow", "concat", "skipgram", "dm-mean")]
    + [{"train_words": True}],
    ids=str,
)
def test_words_of_one_topic_are_neighbours(small, texts, settings):
    words = small(**settings).fit(texts).words_
    topical = [word for word in words if word.startswith("t")]
    assert np.mean([words.most_similar(word, k=1)[0][0][:2] == word[:2] for word in topical]) > 0.9


def test_one_huge_line_trains_as_many_short_ones_do(small, texts):
    model = small("cbow", n_jobs=2).fit([" ".join(texts * 3)])
    assert all(word.startswith("t0") for word, _ in model.words_.most_similar("t0w1", k=5))


def test_plain_dbow_refuses_word_queries(model):
    with pytest.raises(ValueError, match="train_words"):
        _ = model.words_


@pytest.mark.parametrize("method", ["dbow", "dm-mean", "dm-concat", "skipgram"])
@pytest.mark.parametrize("freeze", [True, False])
def test_pretrained_vectors_are_the_start_and_can_be_frozen(small, texts, method, freeze):
    given = zfree.Vectors(["C1", "t0w1", "absent"], np.random.default_rng(0).normal(size=(3, 24)))
    model = small(method, pretrained=given, freeze=freeze, epochs=2, n_jobs=2).fit(texts * 3)
    model.partial_fit(texts)
    got = model.words_[["c1", "t0w1"]]
    assert np.array_equal(got, given.matrix[:2]) == freeze
    assert np.corrcoef(got.ravel(), given.matrix[:2].ravel())[0, 1] > 0.8


def test_pretrained_vectors_of_another_size_are_refused(small, texts):
    with pytest.raises(ValueError, match="have 3 dimensions, but vector_size is 24"):
        small("cbow", pretrained={"c1": [1, 2, 3]}).fit(texts)
