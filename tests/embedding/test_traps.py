"""What goes wrong in other doc2vec programs, and must not here."""

import os
import subprocess
import sys

import numpy as np
import pytest

import zfree


def test_a_text_gets_the_same_bits_in_another_process(model, texts, tmp_path):
    model.save(tmp_path / "m.zfree")
    program = "import sys, zfree; print(zfree.load(sys.argv[1]).transform(sys.argv[2:]).tolist())"
    printed = subprocess.check_output(
        [sys.executable, "-c", program, tmp_path / "m.zfree", texts[0]],
        env={**os.environ, "PYTHONHASHSEED": "7"},
        text=True,
    )
    assert printed.strip() == str(model.transform(texts[:1]).tolist())


def test_blank_line_does_not_shift_ids(small, texts, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join([*texts[:3], "", *texts[3:]]))
    with pytest.warns(UserWarning, match="1 of 201 texts are empty"):
        model = small(vector_size=100, epochs=60).fit(zfree.Corpus.read(tmp_path / "a.txt"))
    assert [model.search(texts[i], k=1)[0][0] for i in (2, 3, 199)] == [3, 5, 201]
    assert not model.documents_[4].any()


@pytest.mark.parametrize("method", ["dbow", "dm-mean"])
def test_every_token_of_a_long_document_counts(small, make_texts, method):
    texts, labels = make_texts(200)
    filler, endings = "c0 c1 c2 " * 4000, [make_texts(1, [t], 12_000)[0][0] for t in (0, 1)]
    model = small(method, epochs=10, window=2).fit([*texts, *(filler + end for end in endings)])
    centres = [model.documents_.matrix[:200][labels == t].mean(axis=0) for t in (0, 1)]
    for first, second in (
        model.documents_[[200, 201]],
        model.transform([filler + end for end in endings]),
    ):
        assert (first - second) @ (centres[0] - centres[1]) > 0.3 * np.linalg.norm(
            first - second
        ) * np.linalg.norm(centres[0] - centres[1])


def test_strings_are_tokenised_and_an_iterator_is_read_once(small, texts, model):
    once = small().fit(iter(texts))
    assert "t0w0" in once.vocabulary_
    np.testing.assert_array_equal(once.documents_.matrix, model.documents_.matrix)


@pytest.mark.parametrize("call", ["fit", "partial_fit", "transform"])
def test_one_bare_string_is_an_error(small, texts, call):
    with pytest.raises(ValueError, match="got one str"):
        getattr(small(epochs=1).fit(texts), call)(texts[0])


def test_ids_are_keys_and_allocate_one_row_each(small, texts):
    ids = [10**12, -5, 2**70, "key", 1.5]
    model = small(min_count=1).fit(zfree.Corpus(texts[:5], ids, tags=["author"] * 5))
    assert model.documents_.matrix.shape == (5, 24)
    assert [found[0][0] for found in model.search(texts[:5], k=1)] == ids
    assert model.tags_.keys == ["author"]


def test_the_loss_has_a_falling_value_for_each_epoch(model):
    assert len(model.loss_curve_) == 30
    assert 0 < model.loss_curve_[-1] < 0.8 * model.loss_curve_[0]


@pytest.mark.parametrize("method", ["dbow", "dm-mean", "dm-concat"])
def test_unknown_text_gets_zeros_one_warning_and_no_neighbours(small, texts, method):
    model = small(method, epochs=1).fit(texts)
    with pytest.warns(UserWarning, match=r"4 of 5 texts.*position 1") as caught:
        vectors = model.transform([texts[0], "", "unheard of", None, float("nan")])
    assert len(caught) == 1
    assert vectors.any(axis=1).tolist() == [True, False, False, False, False]
    with pytest.warns(UserWarning, match="1 of 1 texts"):
        assert model.search("unheard of") == []


def test_order_by_label_does_not_leak(small, make_texts):
    """The two halves are alike, so no direction of the trained vectors may tell them apart."""
    vectors = small(epochs=5).fit(make_texts(2000)[0]).documents_.matrix
    gap = vectors[:1000].mean(axis=0) - vectors[1000:].mean(axis=0)
    assert np.abs(gap / vectors.std(axis=0)).max() < 5 * np.sqrt(2 / 1000)


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
@pytest.mark.parametrize("method", ["dbow", "dm-mean", "skipgram"])
@pytest.mark.parametrize("rate", [5, 1e30])
def test_too_high_a_rate_is_an_error_that_names_it(small, texts, method, loss, rate):
    with pytest.raises(ValueError, match=r"diverged.*learning_rate"):
        small(method, loss=loss, learning_rate=rate, epochs=3).fit(texts)
