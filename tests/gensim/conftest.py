import numpy as np
import pytest

from zfree.gensim import TaggedDocument

MODES = {
    "dbow": {"dm": 0},
    "dbow-words-hs": {"dm": 0, "dbow_words": 1, "hs": 1, "negative": 0},
    "mean": {"dm": 1},
    "sum-both-losses": {"dm": 1, "cbow_mean": 0, "hs": 1},
    "concat": {"dm": 1, "dm_concat": 1},
    "concat-hs": {"dm": 1, "dm_concat": 1, "hs": 1, "negative": 0},
}


@pytest.fixture(scope="session")
def texts():
    """Text i is on topic i % 4, and favours a few of that topic's 40 words."""
    random = np.random.default_rng(0)
    return [
        [f"t{i % 4}w{w}" for w in random.choice(40, 60, p=random.dirichlet(np.full(40, 0.3)))]
        for i in range(120)
    ]


@pytest.fixture
def documents(texts):
    return [TaggedDocument(list(words), [i]) for i, words in enumerate(texts)]


@pytest.fixture
def corpus_file(texts, tmp_path):
    path = tmp_path / "corpus[1].csv"  # Neither a pattern nor a table.
    path.write_text("".join(" ".join(words) + "\n" for words in texts))
    return str(path)


@pytest.fixture
def small():
    return {"vector_size": 20, "window": 2, "min_count": 1, "sample": 0, "workers": 1, "epochs": 20}


@pytest.fixture(params=MODES)
def mode(request, small):
    return small | MODES[request.param]


@pytest.fixture
def arrays():
    def copies(model):
        outputs = [getattr(model, name) for name in ("syn1", "syn1neg") if hasattr(model, name)]
        return [np.array(array) for array in (model.wv.vectors, model.dv.vectors, *outputs)]

    return copies
