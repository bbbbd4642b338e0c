"""The quality of each mode that gensim has, at equal settings. Nothing here is timed."""

from collections.abc import Iterator
from pathlib import Path

from gensim.models import KeyedVectors, Word2Vec

from bench.harness import THREADS, Row
from bench.suites.embedding_quality import by_gensim
from bench.texts import GENSIM_DATA, estimator, labelled, score
from zfree import Corpus, Vectors

MODES = {
    "PV-DM mean": {"method": "dm-mean"},
    "PV-DM sum": {"method": "dm-sum"},
    "PV-DM concatenation": {"method": "dm-concat"},
    "PV-DBOW, hierarchical": {"loss": "hierarchical"},
    "PV-DM mean, hierarchical": {"method": "dm-mean", "loss": "hierarchical"},
    "PV-DBOW, `train_words`": {"train_words": True},
}


def run(data: Path) -> Iterator[Row]:
    yield from documents(data)
    yield from words(data)


def documents(data: Path) -> Iterator[Row]:
    train, test = (labelled(data, "20news_noheaders", s, limit=3000) for s in ("train", "test"))
    for name, settings in MODES.items():
        ours = estimator(epochs=10, infer_epochs=10, **settings).fit(train.texts)
        yield Row(
            f"{name}: accuracy on 3,000 newsgroup posts",
            f"{score(ours.transform, train, test):.1%}",
            f"gensim {score(by_gensim(train.texts, epochs=10, **settings), train, test):.1%}",
        )


def words(data: Path) -> Iterator[Row]:
    """gensim reads lists: from a file on two threads, its rate falls later than it was told to."""
    corpus = Corpus(labelled(data, "imdb", "train").texts)
    for sg, (name, method) in enumerate([("CBOW", "cbow"), ("Skip-gram", "skipgram")]):
        model = estimator(method, epochs=3, min_count=5).fit(corpus)
        theirs = Word2Vec(list(corpus), sg=sg, epochs=3, min_count=5, workers=THREADS).wv
        yield from word_scores(
            name, model.words_, "gensim", Vectors(theirs.index_to_key, theirs.vectors)
        )


def word_scores(name: str, ours: Vectors, peer: str, theirs: Vectors) -> Iterator[Row]:
    both = KeyedVectors(100), KeyedVectors(100)
    for judge, vectors in zip(both, (ours, theirs), strict=True):
        judge.add_vectors(vectors.keys, vectors.matrix)
    questions, pairs = GENSIM_DATA / "questions-words.txt", GENSIM_DATA / "wordsim353.tsv"
    a, b = (each.evaluate_word_analogies(questions, restrict_vocab=10_000)[0] for each in both)
    yield Row(f"{name}: word analogies", f"{a:.1%}", f"{peer} {b:.1%}")
    a, b = (each.evaluate_word_pairs(pairs)[1].statistic for each in both)
    yield Row(f"{name}: WordSim-353, Spearman", f"{a:.3f}", f"{peer} {b:.3f}")
