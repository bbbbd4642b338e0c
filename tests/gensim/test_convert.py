import gensim
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import zfree
from zfree.gensim import TaggedDocument, from_gensim, to_gensim


def agreement(a, b):
    return np.mean((a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1))


def test_converted_model_infers_as_gensim_does(texts, mode, tmp_path):
    documents = [TaggedDocument(words, [f"d{i}"]) for i, words in enumerate(texts)]
    old = gensim.models.Doc2Vec(documents, **mode)
    from_gensim(old).save(tmp_path / "model.zfree")
    model = zfree.load(tmp_path / "model.zfree")
    assert model.documents_.keys == old.dv.index_to_key
    assert_equal(model.documents_.matrix, old.dv.vectors)
    assert agreement(model.transform(texts), np.array([*map(old.infer_vector, texts)])) > 0.95
    model.partial_fit(zfree.Corpus([[*texts[0], "novel"]], ids=["new"]))
    assert len(model.documents_) == 121 and "novel" in model.vocabulary_


def test_round_trip_keeps_the_model(documents, texts, mode):
    old = gensim.models.Doc2Vec(documents, **mode)
    back = to_gensim(from_gensim(old))
    assert (back.wv.index_to_key, back.dv.index_to_key) == (old.wv.index_to_key, [*range(120)])
    assert_equal(back.dv.vectors, old.dv.vectors)
    assert_equal(from_gensim(back).transform(texts), from_gensim(old).transform(texts))


@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
@pytest.mark.parametrize("method", ["dbow", "dm-mean", "dm-sum", "dm-concat"])
def test_gensim_itself_can_use_our_model(texts, method, loss, tmp_path):
    corpus = zfree.Corpus(texts, ids=range(1, 121), tags=[f"topic{i % 4}" for i in range(120)])
    model = zfree.ParagraphVectors(method, vector_size=20, window=2, loss=loss, sample=0)
    model.set_params(epochs=30, infer_epochs=30, n_jobs=1, random_state=0).fit(corpus)
    to_gensim(model).save(path := str(tmp_path / "model"))
    theirs = gensim.models.Doc2Vec.load(path)
    shift = theirs.dv[[1, 120]] - model.documents_[[1, 120]]
    assert_allclose(shift[0], shift[1], atol=1e-5)
    assert_allclose(theirs.dv["topic2"] - model.tags_["topic2"], shift[0], atol=1e-5)
    inferred = np.array([*map(theirs.infer_vector, texts)])
    assert agreement(inferred, theirs.dv[list(range(1, 121))]) > 0.8


def test_tokenizer_lets_the_converted_model_take_strings(documents, texts, small):
    old = gensim.models.Doc2Vec(documents, dm=0, **small)
    assert from_gensim(old, tokenizer=str.split).search(" ".join(texts[5]))[0][0] == 5
    with pytest.raises(ValueError, match="token lists"):
        from_gensim(old).transform(["a raw string"])


@pytest.mark.parametrize(
    ("name", "value"),
    [("ngrams", 2), ("cosine", 6), ("loss", "softmax"), ("window_side", "before")],
)
def test_what_gensim_lacks_is_refused_by_name(texts, name, value):
    model = zfree.ParagraphVectors("dm-mean", epochs=1, learning_rate=1e-4, **{name: value}).fit(
        texts
    )
    with pytest.raises(ValueError, match=f"gensim has no {name}"):
        to_gensim(model)
