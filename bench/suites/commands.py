"""The commands as whole processes: start-up, and peak memory on IMDB. Saving and loading."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import Doc2Vec

import zfree
from bench.harness import THREADS, Row, compare, duration, peak_megabytes, seconds
from bench.texts import reviews, write_lines
from zfree.gensim import to_gensim

ZFREE = [sys.executable, "-m", "zfree"]
THREADED = ["--threads", str(THREADS)]

_GENSIM = "import sys, numpy as np; from gensim.models import Doc2Vec\n"
_LOAD = _GENSIM + "m = Doc2Vec.load('gensim', mmap='r')\n"
_TABLE = "import numpy as np; X = np.loadtxt('table.csv', delimiter=',')\n"
# For each command, the least that a script with the peer must do for the same result.
_PEERS = {
    "train small.txt -o out --epochs 10": (
        "gensim",
        _GENSIM + "Doc2Vec(corpus_file='small.txt', dm=0, min_count=2, workers=2).save('out')",
    ),
    "embed model small.txt -o out.npy": (
        "gensim",
        _LOAD + "np.save('out', [m.infer_vector(t.split()) for t in open('small.txt')])",
    ),
    "search model war": ("gensim", _LOAD + "print(m.dv.most_similar([m.infer_vector(['war'])]))"),
    "info model": ("gensim", _LOAD + "print(m)"),
    "fit table.csv": (
        "scikit-learn",
        _TABLE + "from sklearn.covariance import EmpiricalCovariance as E; E().fit(X)",
    ),
    "graph table.csv --alpha 0.1": (
        "scikit-learn",
        _TABLE + "from sklearn.covariance import GraphicalLasso as G; G(0.1).fit(X)",
    ),
}


def run(data: Path) -> Iterator[Row]:
    texts = reviews(data)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        imdb, model = write_lines(folder / "imdb.txt", texts), folder / "model"
        train = [*ZFREE, "train", str(imdb), "-o", str(model), *THREADED]
        memory = peak_megabytes([*train, "--min-count", "5", "--epochs", "10"])
        yield Row("Peak memory of `zfree train` on IMDB", f"{memory:.0f} MB", target="500 MB")
        yield from _saving(folder)

        write_lines(folder / "small.txt", texts[:100])
        table = np.random.default_rng(0).normal(size=(200, 5))
        np.savetxt(folder / "table.csv", table, delimiter=",")
        yield from _start_up(folder)


def _saving(folder: Path) -> Iterator[Row]:
    ours = zfree.load(folder / "model")
    theirs, size = to_gensim(ours), f"that model, {(folder / 'model').stat().st_size / 1e6:.0f} MB"
    saving = compare(partial(ours.save, folder / "out"), partial(theirs.save, f"{folder}/gensim"))
    yield saving.row(f"Saving {size}", "gensim")
    load = partial(zfree.load, folder / "model")
    yield compare(load, partial(Doc2Vec.load, f"{folder}/gensim")).row("Loading it", "gensim")


def _start_up(folder: Path) -> Iterator[Row]:
    def process(*command: str) -> Callable[[], object]:
        return partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)

    for argument, repeats, target in (("--help", 5, "200 ms"), ("demo", 1, "15 s")):
        time = statistics.median(seconds(process(*ZFREE, argument)) for _ in range(repeats))
        yield Row(f"`zfree {argument}`", duration(time), target=target)
    for line, (peer, script) in _PEERS.items():
        timing = compare(process(*ZFREE, *line.split()), process(sys.executable, "-c", script))
        yield timing.row(f"`zfree {line.split()[0]}`", peer)
