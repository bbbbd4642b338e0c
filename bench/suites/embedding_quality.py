"""How good the vectors are, beside gensim's and TF-IDF. Nothing here is timed."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.preprocessing import normalize

from bench.harness import Row
from bench.texts import GENSIM_DATA, Embed, estimator, labelled, score, trained_gensim
from zfree import Corpus


def run(data: Path) -> Iterator[Row]:
    yield from lee()
    yield from treebank(data)
    yield from newsgroups(data)
    yield from automatic_epochs(data)
    yield from imdb(data)


def by_gensim(texts: list[str], passes: int | None = None, **settings: Any) -> Embed:
    peer = trained_gensim(estimator(**settings), Corpus(texts))
    return lambda new: peer.infer(Corpus(new), passes or settings["epochs"])


def by_tfidf(texts: list[str], **settings: Any) -> Embed:
    return TfidfVectorizer(sublinear_tf=True, **settings).fit(texts).transform


def lee() -> Iterator[Row]:
    texts, rated = (
        (GENSIM_DATA / name).read_text("latin-1").splitlines()
        for name in ("lee_background.cor", "lee.cor")
    )
    pairs = np.triu_indices(len(rated), 1)
    ratings = np.loadtxt(GENSIM_DATA / "similarities0-1.txt")[pairs]

    def correlation(vectors: np.ndarray) -> float:
        return np.corrcoef((normalize(vectors) @ normalize(vectors).T)[pairs], ratings)[0, 1]

    ours = [correlation(estimator(random_state=s).fit(texts).transform(rated)) for s in range(5)]
    yield Row(
        "Lee's ratings, defaults: correlation (median of 5 seeds)",
        f"{np.median(ours):.2f}",
        f"gensim (50 epochs) {correlation(by_gensim(texts, epochs=50)(rated)):.2f}, "
        f"TF-IDF {correlation(by_tfidf(texts + rated)(rated).toarray()):.2f}",
        target="0.40",
    )

    def found_first(method: str, loss: str) -> float:
        model = estimator(method, loss=loss, vector_size=48, epochs=40, window=3).fit(texts)
        return np.mean([best[0][0] == i for i, best in enumerate(model.search(texts, k=1))])

    methods = "dbow", "dm-mean", "dm-sum", "dm-concat"
    found = [
        found_first(*pair) for pair in product(methods, ("negative", "hierarchical", "softmax"))
    ]
    yield Row(
        "Lee's 300 texts that find themselves first: the 12 pairs of context and loss",
        f"{min(found):.1%} to {max(found):.1%}",
        target="90%",
    )


def treebank(data: Path) -> Iterator[Row]:
    for name, classes in (("sst2", "two"), ("sst1", "five")):
        train, test = (labelled(data, name, split) for split in ("train", "test"))
        scores = []
        for seed in range(5):
            ours = estimator(epochs=40, infer_epochs=40, random_state=seed).fit(train.texts)
            theirs = by_gensim(train.texts, epochs=40, random_state=seed)
            scores.append([score(embed, train, test) for embed in (ours.transform, theirs)])
        own, other = np.mean(scores, axis=0)
        yield Row(
            f"Sentiment Treebank, {classes} classes, 40 epochs: accuracy (mean of 5 seeds)",
            f"{own:.1%}",
            f"gensim {other:.1%}, TF-IDF {score(by_tfidf(train.texts), train, test):.1%}",
            target="gensim's",
        )


def newsgroups(data: Path) -> Iterator[Row]:
    train, test = (labelled(data, "20news_noheaders", split) for split in ("train", "test"))
    yield Row(
        "20 Newsgroups, defaults: accuracy",
        f"{score(estimator().fit(train.texts).transform, train, test):.1%}",
        f"gensim (20 epochs) {score(by_gensim(train.texts, epochs=20), train, test):.1%}, "
        f"TF-IDF {score(by_tfidf(train.texts), train, test):.1%}",
        target="74%",
    )


def imdb(data: Path) -> Iterator[Row]:
    train, test = (labelled(data, "imdb", split) for split in ("train", "test"))
    texts, labels = labelled(data, "imdb", "train", "unsup")

    def error(embed: Embed) -> str:
        return f"{1 - score(embed, train, test):.2%}"

    yield Row(
        "IMDB, defaults: error",
        error(estimator().fit(texts).transform),
        f"gensim (10 epochs) {error(by_gensim(texts, epochs=10))}, TF-IDF {error(by_tfidf(texts))}",
        target="11.0%",
    )
    by_label = [texts[i] for i in np.argsort(labels, kind="stable")]
    yield Row(
        "IMDB sorted by label, defaults: error",
        error(estimator().fit(by_label).transform),
        target="within 0.4 points",
    )
    settings = {"ngrams": 3, "min_count": 3, "sample": 1e-4, "epochs": 20}
    recipe = make_union(estimator(**settings), estimator(cosine=6, **settings))
    yield Row(
        "IMDB, the recipe with n-grams: error",
        error(recipe.fit(Corpus(texts)).transform),
        f"TF-IDF with bigrams {error(by_tfidf(texts, ngram_range=(1, 2), min_df=3))}",
        target="8.0%",
    )


def automatic_epochs(data: Path) -> Iterator[Row]:
    for name in ("20news_noheaders", "imdb", "sst2"):
        train, test = (labelled(data, name, split, limit=3000) for split in ("train", "test"))
        scores = [
            np.mean([score(model.fit(train.texts).transform, train, test) for model in models])
            for epochs in ("auto", 10, 40, 100)
            for models in [[estimator(epochs=epochs, random_state=seed) for seed in range(3)]]
        ]
        yield Row(
            f"3,000 texts of {name}, defaults: accuracy (mean of 3 seeds)",
            f"{scores[0]:.1%}",
            "10, 40, 100 epochs: " + ", ".join(f"{each:.1%}" for each in scores[1:]),
            target="within 0.5 of the best",
        )
