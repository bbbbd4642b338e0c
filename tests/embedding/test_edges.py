"""Corpora at the edge of what is possible, bad settings, and fits that fail."""

import numpy as np
import pytest

import zfree

DOCUMENT_METHODS = ["dbow", "dm-mean", "dm-sum", "dm-concat"]


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
@pytest.mark.parametrize("method", [*DOCUMENT_METHODS, "cbow", "concat", "skipgram"])
@pytest.mark.parametrize(("documents", "words"), [(1, 10), (3, 1), (3, 2), (40, 10)])
def test_tiny_corpora_and_vocabularies_train(small, method, loss, documents, words):
    random = np.random.default_rng(0)
    texts = [[f"w{i}" for i in random.integers(words, size=30)] for _ in range(documents)]
    model = small(method, loss=loss, epochs=10, n_jobs=4, sample=1e-3).fit(texts)
    vectors = model.transform(texts) if method in DOCUMENT_METHODS else model.words_.matrix
    assert np.abs(vectors).max() < 100


@pytest.mark.parametrize("words", [2, 10])
def test_documents_differ_however_few_the_words(words):
    random = np.random.default_rng(0)
    shares = [0.1, 0.9] * 20
    halves = [random.random(200) < share for share in shares]
    texts = [[f"w{2 * random.integers(words // 2) + x}" for x in half] for half in halves]
    model = zfree.ParagraphVectors(random_state=0).fit(texts)
    assert np.mean([f[0][0] % 2 == i % 2 for i, f in enumerate(model.search(texts, k=1))]) > 0.9


def test_a_lone_document_is_found(texts):
    assert zfree.ParagraphVectors(min_count=1).fit(texts[:1]).search(texts[0])[0][0] == 0


@pytest.mark.parametrize("method", DOCUMENT_METHODS)
def test_a_vector_size_of_one(small, make_texts, method):
    texts, labels = make_texts(200, topics=[0, 1])
    vectors = small(method, vector_size=1, window=1).fit_transform(texts)
    assert vectors.shape == (200, 1)
    assert method != "dbow" or abs(np.corrcoef(vectors[:, 0], labels)[0, 1]) > 0.4


def test_one_huge_document_among_short_ones(small, texts):
    model = small(epochs=1, infer_epochs=1, sample=1e-3, n_jobs=2)
    vectors = model.fit_transform([*texts, "a b c d e " * 2_000_000])
    assert sum(model.vocabulary_.values()) == 10**7 + 8000
    assert np.isfinite(vectors).all() and vectors.any(axis=1).all()


def test_any_script_and_any_token_survive_saving(small, tmp_path):
    texts = [
        "हिन्दी भाषा",
        "اللغة العربية",
        "我们学习",
        "ภาษาไทย",
        "👍 🎉",
        "a\0b",
        "\ud800 c",
        "x" * 2**20,
    ]
    small(min_count=1, epochs=200).fit(texts).save(tmp_path / "m.zfree")
    found = zfree.load(tmp_path / "m.zfree").search(texts, k=1)
    assert [best[0][0] for best in found] == list(range(8))


@pytest.mark.parametrize("method", ["dm-mean", "dm-sum", "cbow", "skipgram"])
def test_a_window_wider_than_any_text(small, texts, method):
    model = small(method, window=10_000, epochs=2).fit(texts[:20])
    assert model.loss_curve_[1] < model.loss_curve_[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "cbow"),
        ("vector_size", 0),
        ("vector_size", 2.5),
        ("vector_size", 10**9),
        ("window", -1),
        ("epochs", 0),
        ("epochs", "many"),
        ("infer_epochs", -1),
        ("learning_rate", 0),
        ("learning_rate", float("nan")),
        ("min_count", -1),
        ("sample", 2),
        ("loss", "hinge"),
        ("negative", 0),
        ("ngrams", 4),
        ("train_words", "yes"),
        ("window_side", "after"),
        ("cosine", -1),
        ("tokenizer", "words"),
        ("n_jobs", 0),
        ("random_state", "seed"),
        ("pretrained", 3),
        ("freeze", True),
    ],
)
def test_a_bad_setting_is_refused_by_name(texts, name, value):
    model = zfree.ParagraphVectors(**{name: value})
    with pytest.raises(ValueError, match=name):
        model.fit(texts)
    assert not hasattr(model, "documents_")


@pytest.mark.parametrize(
    ("documents", "settings", "message"),
    [
        ([], {}, "no documents"),
        (["", " "], {}, "no words"),
        (["a b", "c"], {}, "min_count is 2"),
        ([[f"w{i}" for i in range(20_001)]] * 2, {"loss": "softmax"}, "Use loss='negative'"),
        (
            [[f"w{i}" for i in range(9000)]] * 2,
            {"method": "dm-concat", "window": 10_000, "vector_size": 5000},
            "lower window",
        ),
    ],
    ids=["empty", "wordless", "min_count", "softmax", "concatenation"],
)
def test_a_refused_fit_leaves_the_model_as_it_was(small, texts, documents, settings, message):
    model = small(epochs=1).fit(texts)
    before = model.transform(texts)
    with pytest.raises(ValueError, match=message):
        model.set_params(**settings).fit(documents)
    np.testing.assert_array_equal(model.transform(texts), before)


@pytest.mark.parametrize("call", ["fit", "partial_fit", "fit_transform"])
@pytest.mark.parametrize("culprit", ["iterator", "tokenizer", "callback"])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_in_the_users_code_leaves_the_model_as_it_was(small, texts, call, culprit, error):
    def fail(name):
        if name == culprit:
            raise error

    def documents():
        yield from texts
        fail("iterator")

    model = small("dm-mean", epochs=2, tokenizer=str.split).fit(texts[:50])
    before = model.transform(texts), model.documents_.matrix.copy()
    model.tokenizer = lambda text: fail("tokenizer") or text.split()
    with pytest.raises(error):
        getattr(model, call)(documents(), callback=lambda epoch: fail("callback"))
    model.tokenizer = str.split
    np.testing.assert_array_equal(model.transform(texts), before[0])
    np.testing.assert_array_equal(model.documents_.matrix, before[1])


@pytest.mark.parametrize("name", ["documents_", "words_", "loss_curve_"])
def test_a_fitted_attribute_cannot_be_replaced(model, name):
    with pytest.raises(AttributeError):
        setattr(model, name, np.zeros((3, 3)))
