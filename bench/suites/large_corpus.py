"""Ten times IMDB, a million documents, from a file. It needs 3 GB of temporary disk space."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from bench.harness import THREADS, Row, duration, peak_megabytes, times
from bench.suites.commands import THREADED, ZFREE
from bench.texts import reviews, write_lines

TRAIN = """
import sys, time, zfree
model, threads, path, min_count, folder = sys.argv[1:]
start = time.perf_counter()
corpus = zfree.Corpus.read(path, on_disk=folder or None, n_jobs=int(threads))
marks = [time.perf_counter()]
zfree.ParagraphVectors(epochs=3, infer_epochs=1, min_count=int(min_count), n_jobs=int(threads)).fit(
    corpus, on_disk=folder or None, callback=lambda _: marks.append(time.perf_counter())
).save(model)
print(marks[0] - start, 2 * len(corpus.tokens) / (marks[3] - marks[1]) / 1e6)
"""
OPEN_AND_SEARCH = """
import sys, time, zfree
zfree.ParagraphVectors  # Importing scikit-learn is timed with the commands.
start = time.perf_counter()
zfree.load(sys.argv[1], mmap=True).search("a slow war film")
print(time.perf_counter() - start)
"""


def run(data: Path) -> Iterator[Row]:
    texts = reviews(data)
    with tempfile.TemporaryDirectory() as folder:
        one, ten = (str(write_lines(Path(folder, f"{n}.txt"), texts * n)) for n in (1, 10))
        model = f"{folder}/model.zfree"
        train = [sys.executable, "-c", TRAIN, model, str(THREADS)]

        # The same words pass both thresholds, so a token costs the same work.
        _, small_speed, _ = _watched([*train, one, "5", ""])
        reading, speed, memory = _watched([*train, ten, "50", folder])
        yield Row("Reading it to a corpus on disk", duration(reading))
        yield Row("Training: memory beside the mapped files", f"{memory:.0f} MB", target="1 GB")
        yield Row(
            "Training: words a second",
            f"{speed:.0f} M",
            f"IMDB {small_speed:.0f} M",
            times(speed / small_speed),
            "0.7×",
        )

        opening = float(subprocess.check_output([sys.executable, "-c", OPEN_AND_SEARCH, model]))
        yield Row("Opening that model mapped, and a first search", duration(opening), target="1 s")

        embed = [*ZFREE, "embed", model, "-o", f"{folder}/vectors.npy", *THREADED]
        small, large = (peak_megabytes([*embed, path]) for path in (one, ten))
        yield Row(
            "Peak memory of zfree embed",
            f"{large:.0f} MB",
            f"IMDB {small:.0f} MB",
            times(large / small),
            "1.2×",
        )


def _watched(command: list[str]) -> list[float]:
    """The numbers that a command prints, and its most megabytes that no file backs, on Linux."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            memory = process.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.02)
        return [*map(float, process.stdout.read().split()), peak / 1e6]
