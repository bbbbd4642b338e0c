"""What every suite shares: interleaved timing, peak memory, and the rows of the table."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

THREADS = 2


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""


class Timing(NamedTuple):
    ours: float  # median seconds
    peer: float
    ratio: float  # the median of peer / ours, over adjacent runs

    def row(self, work: str, peer: str, target: str = "") -> Row:
        return Row(
            work, duration(self.ours), f"{peer} {duration(self.peer)}", times(self.ratio), target
        )


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def compare(ours: Callable[[], object], peer: Callable[[], object], repeats: int = 3) -> Timing:
    """Time the two by turns, so that a change in the machine's speed reaches both."""
    pairs = [(seconds(ours), seconds(peer)) for _ in range(repeats)]
    return Timing(
        statistics.median(a for a, _ in pairs),
        statistics.median(b for _, b in pairs),
        statistics.median(b / a for a, b in pairs),
    )


def tenfold(work: str, job: Callable[[int], Callable[[], object]], size: int) -> Row:
    timing = compare(job(size), job(10 * size))
    figures = f"{duration(timing.ours)} → {duration(timing.peer)}"
    return Row(f"{work}: {size:,} → {10 * size:,}", figures, ratio=times(timing.ratio))


def peak_megabytes(command: Sequence[str]) -> float:
    """The peak resident memory of a command, on Linux.

    A small process starts it, because a child inherits its parent's peak.
    """
    starter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", starter, *command])) * 1024 / 1e6


def duration(value: float) -> str:
    scale, unit = (1e6, "µs") if value < 1e-3 else (1e3, "ms") if value < 1 else (1, "s")
    return f"{float(f'{value * scale:.3g}'):g} {unit}"


def times(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):,g}×"
