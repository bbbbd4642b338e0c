"""gensim's own Doc2Vec tests, from its installed wheel, with our class in the place of its own."""

import unittest
from types import SimpleNamespace

import pytest
from gensim.models import doc2vec
from gensim.test import test_doc2vec as upstream

from zfree.gensim import Doc2Vec

REFUSED = {"test_parallel": "it passes batch_words, which is refused by name"}


def cases():
    for name in unittest.TestLoader().getTestCaseNames(upstream.TestDoc2VecModel):
        expected = pytest.mark.xfail(reason=REFUSED.get(name), raises=ValueError, strict=True)
        yield pytest.param(name, marks=[expected] if name in REFUSED else [])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", list(cases()))
def test_passes(name, monkeypatch):
    monkeypatch.setattr(
        upstream, "doc2vec", SimpleNamespace(**vars(doc2vec) | {"Doc2Vec": Doc2Vec})
    )
    upstream.TestDoc2VecModel(name).debug()
