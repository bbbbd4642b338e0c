"""What every long call needs from the machine: threads, memory and a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from pathlib import Path

Progress = Callable[[int], object] | None

MAX_THREADS = 1024


@cache
def _usable_cores() -> int:
    import joblib  # It honours the affinity mask and a container's CPU quota.

    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """Threads for ``n_jobs``: None or -1 is every usable core, -2 all but one, and so on."""
    if n_jobs is None:
        return _usable_cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return min(int(n_jobs), MAX_THREADS) if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)


def memory_limit() -> int:
    """The bytes that a new job may take: what is available, within a container's limit."""
    import psutil

    limit = int(psutil.virtual_memory().available)
    quota = Path("/sys/fs/cgroup/memory.max")
    if quota.exists() and (text := quota.read_text().strip()).isdigit():
        limit = min(limit, int(text))
    return limit


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    """Refuse a job that cannot fit in memory, before it starts."""
    if n_bytes > 2**26 and n_bytes > (limit := memory_limit()):
        raise ValueError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"but {limit / 1e9:,.1f} GB is available. {advice}"
        )


@contextmanager
def progress_bar(description: str, total: int | None, unit: str) -> Iterator[Progress]:
    """A callable that counts work, shown after half a second; None if stderr is no terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(
        desc=description, total=total, unit=f" {unit}", unit_scale=True, delay=0.5, leave=False
    ) as bar:
        yield bar.update
