"""From IMDB in each format to an encoded corpus, and how the time grows."""

import gzip
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from gensim.models import Doc2Vec, KeyedVectors

from bench.harness import THREADS, Row, compare, duration, seconds, tenfold
from bench.texts import reviews, write_lines
from zfree import Corpus, Vectors, load
from zfree.io.numbers import read_numbers


def run(data: Path) -> Iterator[Row]:
    texts = reviews(data)
    with tempfile.TemporaryDirectory() as name:
        yield from _against_gensim(texts, Path(name))
        yield from _formats(texts, Path(name))
        yield from _numbers(Path(name))
        yield from _word_vectors(Path(name))
        yield from _growth(texts, Path(name))


def _against_gensim(texts: list[str], folder: Path) -> Iterator[Row]:
    read = partial(Corpus.read, write_lines(folder / "imdb.txt", texts), n_jobs=THREADS)
    tokens = write_lines(folder / "tokens.txt", map(" ".join, read()))

    def build_vocab() -> None:
        Doc2Vec(dm=0, min_count=5, workers=THREADS).build_vocab(corpus_file=str(tokens))

    yield compare(read, build_vocab).row("Text file to corpus", "gensim `build_vocab`", "5×")
    split = partial(Corpus.read, tokens, tokenizer=str.split, n_jobs=THREADS)
    yield Row("Tokenised text file to corpus", duration(_median(split)))


def _formats(texts: list[str], folder: Path) -> Iterator[Row]:
    """The peer only reads the file. We also tokenise and encode it."""
    frame = pd.DataFrame({"id": range(len(texts)), "text": texts})
    pyarrow.csv.write_csv(pa.table(frame), folder / "a.csv")
    frame.to_parquet(folder / "a.parquet")
    frame.to_json(folder / "a.jsonl", orient="records", lines=True)
    frame[:5000].replace(r"[\x00-\x1f]", " ", regex=True).to_excel(folder / "a.xlsx", index=False)
    (folder / "a.txt.gz").write_bytes(gzip.compress((folder / "imdb.txt").read_bytes(), 1))
    (folder / "many").mkdir()
    for number, text in enumerate(texts[:5000]):
        write_lines(folder / f"many/{number}.txt", [text])
    for work, name, peer, read in [
        ("CSV", "a.csv", "pandas", pd.read_csv),
        ("Parquet", "a.parquet", "pandas", pd.read_parquet),
        ("JSON Lines", "a.jsonl", "pandas", partial(pd.read_json, lines=True)),
        ("Excel (5,000 rows)", "a.xlsx", "pandas", partial(pd.read_excel, engine="calamine")),
        ("gzip text", "a.txt.gz", "gzip", lambda path: gzip.decompress(path.read_bytes())),
        ("5,000 files", "many", "Python", lambda path: list(map(Path.read_text, path.iterdir()))),
    ]:
        ours = partial(Corpus.read, folder / name, n_jobs=THREADS)
        yield compare(ours, partial(read, folder / name)).row(
            f"{work} to corpus", f"{peer}, reading"
        )
    lists = [text.split() for text in texts[:20_000]]
    for work, documents in [
        ("List of strings", texts),
        ("Arrow column", pa.array(texts)),
        ("20,000 token lists", lists),
    ]:
        yield Row(
            f"{work} to corpus", duration(_median(partial(Corpus, documents, n_jobs=THREADS)))
        )


def _numbers(folder: Path) -> Iterator[Row]:
    for rows, columns in [(100_000, 10), (500, 2000), (50, 20_000)]:
        X = np.random.default_rng(0).normal(size=(columns, rows))
        path = folder / "numbers.csv"
        pyarrow.csv.write_csv(pa.table(list(X), [f"x{j}" for j in range(columns)]), path)
        peer = partial(np.loadtxt, path, delimiter=",", skiprows=1)
        timing = compare(lambda path=path: list(read_numbers(path)), peer)
        yield timing.row(f"CSV of {rows:,} × {columns:,} numbers", "np.loadtxt")


def _word_vectors(folder: Path) -> Iterator[Row]:
    matrix = np.random.default_rng(0).normal(size=(10_000, 100))
    for work, path in (("text", folder / "v.txt"), ("binary", folder / "v.bin")):
        Vectors([f"w{i}" for i in range(len(matrix))], matrix).write_word2vec(path)
        peer = partial(KeyedVectors.load_word2vec_format, path, binary=work == "binary")
        timing = compare(partial(Vectors.read_word2vec, path), peer)
        yield timing.row(f"10,000 word2vec vectors, {work}", "gensim")


def _growth(texts: list[str], folder: Path) -> Iterator[Row]:
    def encode(documents: list[str]) -> partial:
        return partial(Corpus, documents, n_jobs=THREADS)

    def read(name: str, header: str, rows: list[str]) -> partial:
        path = Path(tempfile.mkdtemp(dir=folder), name)  # Both sizes exist at once.
        return partial(Corpus.read, write_lines(path, [header, *rows]), n_jobs=THREADS)

    def save_and_load(corpus: Corpus) -> None:
        corpus.save(folder / "saved")
        load(folder / "saved")

    for work, make in [
        ("documents", lambda n: encode(texts[: 10_000 * n])),
        ("length of one document", lambda n: encode([" ".join(texts[: 3500 * n])])),
        ("length of one token", lambda n: encode(["é" * 1_000_000 * n])),
        ("distinct words", lambda n: encode([f"w{i}" for i in range(200_000 * n)])),
        ("rows of CSV", lambda n: read("g.csv", "id,text", ['1,"a, b"'] * 200_000 * n)),
        ("length of one cell", lambda n: read("g.csv", "text", ['"' + "a b\n" * 10**6 * n + '"'])),
        ("JSON Lines", lambda n: read("g.jsonl", "", ['{"text": "a b"}'] * 20_000 * n)),
        ("corpus, saved and loaded", lambda n: partial(save_and_load, Corpus(texts[: 10_000 * n]))),
    ]:
        yield tenfold(f"Growth, {work}", make, 1)


def _median(action: partial) -> float:
    return sorted(seconds(action) for _ in range(3))[1]
