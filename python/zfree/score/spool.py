"""Rows that can be read only once, such as a pipe's, kept on disk for a fit's several passes."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from zfree._runtime import progress_bar, thread_count
from zfree.score.data import Block, Data
from zfree.score.table import as_weights

_BLOCK_VALUES = 1 << 20

Part = tuple[list[str], np.ndarray, np.ndarray | None]  # names, values and row weights


@contextmanager
def spooled(parts: Iterable[Part], n_jobs: int | None) -> Iterator["Spool"]:
    """The parts, in a temporary file of 8 bytes a value. Text is then parsed only once."""
    with tempfile.TemporaryFile() as file:
        yield Spool(file, parts, thread_count(n_jobs))


class Spool(Data):
    def __init__(self, file: IO[bytes], parts: Iterable[Part], threads: int) -> None:
        self._file, self._threads, self.rows = file, threads, 0
        with progress_bar("Reading", None, "rows") as progress:
            for self.names, values, weights in parts:
                self.columns, self._weighted = values.shape[1], weights is not None
                if (weights := as_weights(weights, len(values), self.rows)) is not None:
                    values = np.column_stack([values, weights])
                file.write(np.ascontiguousarray(values, float).data)
                self.rows += len(values)
                if progress is not None:
                    progress(len(values))

    def blocks(self) -> Iterator[Block]:
        # Reading, unlike mapping, keeps the file's pages out of the process's memory.
        width = self.columns + self._weighted
        step = max(256, _BLOCK_VALUES // width)
        for start in range(0, self.rows, step):
            self._file.seek(8 * width * start)
            table = np.fromfile(self._file, count=width * step).reshape(-1, width)
            weights = table[:, -1].copy() if self._weighted else None
            yield Block(table[:, : self.columns], weights, start, self.names, self._threads)
