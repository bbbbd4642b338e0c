"""Files that a release saved open whole, and give the answers that they gave then."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import zfree

FIXTURES = Path(__file__).parents[1] / "fixtures"
ANSWERS = json.loads((FIXTURES / "embedding_answers.json").read_text())
TEXTS = ["the cat sat on the sun", "a star and a dog"]


def answers(model):
    if isinstance(model, zfree.Vectors):
        return {"cat": model["cat"], "cosines": [c for _, c in model.most_similar("sun", k=3)]}
    found = {"losses": model.loss_curve_, **answers(model.words_)}
    if isinstance(model, zfree.ParagraphVectors):
        found |= {
            "document": model.documents_["b"],
            "tag": model.tags_["sky"],
            "inferred": model.transform(TEXTS),
        }
    return found


@pytest.mark.kernel
@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("name", ANSWERS)
def test_released_files_give_their_answers(name, mmap):
    found = answers(zfree.load(FIXTURES / f"embedding_{name}.zfree", mmap))
    assert found.keys() == ANSWERS[name].keys()
    for key, expected in ANSWERS[name].items():
        assert_allclose(found[key], expected, rtol=1e-3, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", [name for name in ANSWERS if name != "vectors"])
def test_released_models_go_on_training(name):
    model = zfree.load(FIXTURES / f"embedding_{name}.zfree")
    count = model.vocabulary_["the"]
    model.partial_fit(["the comet sat on the moon"])
    assert model.vocabulary_["the"] == count + 2
    assert "comet" in model.words_
