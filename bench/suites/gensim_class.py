"""gensim's programs with one import changed."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gensim
import numpy as np

from bench.harness import THREADS, Row, Timing, compare
from bench.texts import accuracy, labelled, write_lines
from zfree import Corpus
from zfree.gensim import Doc2Vec, TaggedDocument

SCRIPT = """
import sys
from {package} import Doc2Vec
model = Doc2Vec(corpus_file=sys.argv[1], dm={dm}, epochs={epochs}, workers={threads})
model.save(sys.argv[2])
print(model.total_train_time)
"""
TOP2VEC = {"dm": 0, "dbow_words": 1, "hs": 1, "negative": 0, "vector_size": 300, "window": 15}
GRAPH2VEC = {"dm": 0, "vector_size": 128, "window": 0, "sample": 1e-4}


def run(data: Path) -> Iterator[Row]:
    parts = [labelled(data, "imdb", split) for split in ("train", "test", "unsup")]
    corpus = Corpus(text for part in parts for text in part.texts)
    with tempfile.TemporaryDirectory() as folder:
        tokens = write_lines(Path(folder, "tokens.txt"), map(" ".join, corpus))
        for dm, target in ((0, "12×"), (1, "6×")):
            yield whole_script(tokens, dm, target)
            yield error(Path(folder, "zfree.gensim"), parts[0].labels, parts[1].labels, dm)
            yield from inference(Path(folder, "zfree.gensim"), corpus, dm)
    yield from lists(corpus)


def whole_script(tokens: Path, dm: int, target: str) -> Row:
    """gensim runs 2 of the 10 epochs, and is charged five times what those took."""

    def script(package: str, epochs: int) -> float:
        program = SCRIPT.format(package=package, dm=dm, epochs=epochs, threads=THREADS)
        command = [sys.executable, "-c", program, str(tokens), str(tokens.parent / package)]
        start = time.perf_counter()
        training = float(subprocess.check_output(command))
        return time.perf_counter() - start + training * (10 / epochs - 1)

    ours, peer = script("zfree.gensim", 10), script("gensim.models", 2)
    work = f"Whole script, IMDB as a `corpus_file`, `dm={dm}`"
    return Timing(ours, peer, peer / ours).row(work, "gensim", target)


def error(path: Path, train: np.ndarray, test: np.ndarray, dm: int) -> Row:
    """Of a logistic regression on the vectors that our script trained."""
    vectors = np.split(Doc2Vec.load(path).dv.vectors, [len(train), len(train) + len(test)])
    share = 1 - accuracy(vectors[0], train, vectors[1], test)
    return Row(f"Test error of its `dv`, `dm={dm}`", f"{share:.1%}")


def inference(path: Path, corpus: Corpus, dm: int) -> Iterator[Row]:
    """Both classes open the same model."""
    models = Doc2Vec.load(path), gensim.models.Doc2Vec.load(str(path))
    whole = list(corpus[:200])
    for work, texts, target in [
        ("a review", whole, "8×"),
        ("10 tokens", [text[:10] for text in whole], ""),
    ]:
        timing = compare(*(partial(infer_each, model, texts) for model in models))
        each = timing._replace(ours=timing.ours / len(texts), peer=timing.peer / len(texts))
        yield each.row(f"`infer_vector`, {work}, `dm={dm}`", "gensim", target)


def infer_each(model: gensim.models.Doc2Vec, texts: list[list[str]]) -> None:
    for text in texts:
        model.infer_vector(text)


def lists(corpus: Corpus) -> Iterator[Row]:
    """The constructor on a list of TaggedDocument: vocabulary and 10 epochs."""
    for work, count, length, settings in [
        ("3,000 reviews, `dm=0`", 3000, None, {"dm": 0}),
        ("3,000 reviews, `dm=1`", 3000, None, {"dm": 1}),
        ("300 reviews, `dm=0`", 300, None, {"dm": 0}),
        ("300 reviews, `dm=1`", 300, None, {"dm": 1}),
        ("10,000 texts of 10 tokens, `dm=0`", 10_000, 10, {"dm": 0}),
        ("1,000 reviews, Top2Vec's settings", 1000, None, TOP2VEC | {"sample": 1e-5}),
        ("1,000 reviews, Graph2Vec's settings", 1000, None, GRAPH2VEC),
    ]:
        documents = [TaggedDocument(text[:length], [i]) for i, text in enumerate(corpus[:count])]
        ours, peer = (
            partial(each, documents, workers=THREADS, **settings)
            for each in (Doc2Vec, gensim.models.Doc2Vec)
        )
        yield compare(ours, peer, repeats=1 if count > 300 else 3).row(
            f"A list of {work}", "gensim"
        )
