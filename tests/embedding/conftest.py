import numpy as np
import pytest

import zfree


def topic_texts(n, topics=range(4), length=40, seed=0):
    """Texts that mix shared words with those of one topic, and their topics."""
    random = np.random.default_rng(seed)
    labels = random.choice(list(topics), n)
    texts = [
        " ".join(
            f"t{label}w{random.integers(120)}"
            if random.random() < 0.7
            else f"c{random.integers(30)}"
            for _ in range(length)
        )
        for label in labels
    ]
    return texts, labels


@pytest.fixture(scope="session")
def make_texts():
    return topic_texts


@pytest.fixture(scope="session")
def texts():
    return topic_texts(200)[0]


@pytest.fixture(scope="session")
def labels():
    return topic_texts(200)[1]


@pytest.fixture(scope="session")
def small():
    """Builds a small, quick, repeatable estimator."""

    def build(method="dbow", **settings):
        kind = (
            zfree.WordVectors
            if method in ("cbow", "concat", "skipgram")
            else zfree.ParagraphVectors
        )
        defaults = {"vector_size": 24, "epochs": 30, "sample": 0, "n_jobs": 1, "random_state": 0}
        return kind(method, **defaults | settings)

    return build


@pytest.fixture(scope="session")
def model(small, texts):
    return small().fit(texts)
