"""What the embedding suites share: labelled texts, their scoring, and gensim at our settings."""

import lzma
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import gensim
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from bench.harness import THREADS
from zfree import Corpus, ParagraphVectors, WordVectors

GENSIM_DATA = Path(gensim.__file__).parent / "test" / "test_data"

_METHODS: dict[str, dict[str, int]] = {
    "dbow": {"dm": 0},
    "dm-mean": {"dm": 1, "dm_mean": 1},
    "dm-sum": {"dm": 1, "dm_mean": 0},
    "dm-concat": {"dm": 1, "dm_concat": 1},
    "cbow": {"sg": 0},
    "skipgram": {"sg": 1},
}

warnings.filterwarnings("ignore", ".*texts are empty or have no known word")


Embed = Callable[[list[str]], Any]


class Labelled(NamedTuple):
    texts: list[str]
    labels: np.ndarray


@cache
def _rows(data: Path, name: str) -> list[list[str]]:
    with lzma.open(data / f"{name}.tsv.xz", "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def labelled(data: Path, name: str, *splits: str, limit: int | None = None) -> Labelled:
    """The rows of some splits, or of all, in the file's order."""
    rows = [row for row in _rows(data, name) if not splits or row[0] in splits][:limit]
    return Labelled([row[2] for row in rows], np.array([row[1] for row in rows]))


def reviews(data: Path) -> list[str]:
    return labelled(data, "imdb").texts


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def accuracy(train: Any, train_labels: np.ndarray, test: Any, test_labels: np.ndarray) -> float:
    classifier = LogisticRegression(C=10, max_iter=1000).fit(normalize(train), train_labels)
    return classifier.score(normalize(test), test_labels)


def score(embed: Embed, train: Labelled, test: Labelled) -> float:
    return accuracy(embed(train.texts), train.labels, embed(test.texts), test.labels)


def estimator(method: str = "dbow", **settings: Any) -> Any:
    kind = WordVectors if method in ("cbow", "concat", "skipgram") else ParagraphVectors
    return kind(method, **{"n_jobs": THREADS, "random_state": 0} | settings)


@contextmanager
def token_file(corpus: Corpus) -> Iterator[str]:
    """Our tokens in gensim's faster input mode."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(" ".join(tokens) + "\n" for tokens in corpus)
        file.flush()
        yield file.name


class Gensim:
    """gensim's model with the settings of one of our estimators, and its vocabulary built."""

    def __init__(self, ours: Any, tokens: str) -> None:
        settings = _METHODS[ours.method] | {
            name: getattr(ours, name) for name in ("vector_size", "window", "min_count", "sample")
        }
        if ours.loss == "hierarchical":
            settings |= {"hs": 1, "negative": 0}
        if getattr(ours, "train_words", False):
            settings["dbow_words"] = 1
        kind = gensim.models.Doc2Vec if "dm" in settings else gensim.models.Word2Vec
        self.model = kind(
            workers=ours.n_jobs, epochs=ours.epochs, seed=ours.random_state, **settings
        )
        self.model.build_vocab(corpus_file=tokens)
        self.tokens = tokens

    def train(self, epochs: int, **rates: float) -> "Gensim":
        model = self.model
        totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
        model.train(corpus_file=self.tokens, epochs=epochs, **totals, **rates)
        return self

    def infer(self, texts: Iterable[list[str]], passes: int) -> np.ndarray:
        rates = {"alpha": 0.025, "min_alpha": 0.0001}
        return np.array([self.model.infer_vector(text, epochs=passes, **rates) for text in texts])


def trained_gensim(ours: Any, corpus: Corpus) -> Gensim:
    with token_file(corpus) as tokens:
        return Gensim(ours, tokens).train(ours.epochs)
