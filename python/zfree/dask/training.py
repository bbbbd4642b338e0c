"""Training on a cluster whose workers may come and go."""

import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import numpy as np
from distributed import Client, Future
from distributed.comm import CommClosedError

from zfree._runtime import Progress
from zfree.dask.run import Run
from zfree.embedding.network import Network, RowRates
from zfree.embedding.source import Outline
from zfree.embedding.training import Training

T = TypeVar("T")

_COLLECT_SECONDS = 60.0
_ATTEMPTS = 4  # in a row, with nothing collected between them
_WAIT_SECONDS = 60  # for a first worker


class ClusterTraining(Training):
    """The client's arrays are a copy of the workers', which is brought up to date now and then.

    Dask would recover a lost result by repeating all that led to it, which here is the whole run.
    So a run starts from scattered data, which makes Dask cancel it instead, and a new one starts
    from the client's copy, on the workers that there are then.
    """

    def __init__(
        self,
        client: Client,
        parts: Callable[[], Iterator[tuple[Future, int]]],
        n_jobs: int | None,
        outline: Outline,
        network: Network,
        row_rates: RowRates,
        *fields: Any,
    ) -> None:
        super().__init__(network, network.kernel(), outline.passages, *fields)
        self._client, self._parts, self._n_jobs = client, parts, n_jobs
        self._lengths, self._row_rates = np.diff(outline.offsets), row_rates
        self._run: Run | None = None
        self._workers: dict[str, int] = {}
        self._collected: int | None = None  # The epochs that the client's arrays have had.
        self._due, self._failures = time.monotonic() + _COLLECT_SECONDS, 0

    def collect(self) -> None:
        if self._collected not in (None, len(self.losses)):
            start = time.monotonic()
            self._surviving(Run.collect)
            self._collected, self._failures = len(self.losses), 0
            self._due = time.monotonic() + max(_COLLECT_SECONDS, 20 * (time.monotonic() - start))
            if self._collected == self.epochs or self._workers != self._present():
                self._run = None

    def _descend(self, epoch: int, threads: int, progress: Progress) -> tuple[float, int]:
        if self._collected is None:
            self._collected = epoch  # It may have resumed from a checkpoint.
        if time.monotonic() >= self._due:
            self.collect()
        shown = 0

        def advance(share: float) -> None:
            nonlocal shown
            if progress is not None and (more := round(share * len(self.visit_texts)) - shown) > 0:
                shown += more
                progress(more)

        return self._surviving(lambda run: run.run_epoch(advance))

    def _surviving(self, action: Callable[[Run], T]) -> T:
        """Act on a run that has had as many epochs as there are losses."""
        while True:
            try:
                self._run = self._run or self._start()
                while self._run.epoch < len(self.losses):
                    self._run.run_epoch(lambda share: None)
                return action(self._run)
            except Exception as error:
                self._run, self._failures = None, self._failures + 1
                if not self._is_loss(error):
                    raise
                if self._failures == _ATTEMPTS:
                    raise ConnectionError(
                        f"Training lost a worker {_ATTEMPTS} times in a row, so it gave up. The "
                        "workers' logs say why; too little memory is the usual cause."
                    ) from error

    def _is_loss(self, error: Exception) -> bool:
        """Whether a worker's end is the cause. Sending to a dead one fails in several ways."""
        return self._client.status == "running" and (
            isinstance(error, CancelledError | CommClosedError)
            or not self._workers.keys() <= self._client.nthreads().keys()
        )

    def _start(self) -> Run:
        while not (workers := self._present()):
            self._client.wait_for_workers(1, _WAIT_SECONDS)
        self._workers = workers
        assert self._collected is not None
        return Run(
            self._client,
            self._workers,
            weakref.proxy(self),  # A cycle would hold the workers' memory after the fit.
            self._row_rates,
            self._lengths,
            self._parts(),
            self._collected,
        )

    def _present(self) -> dict[str, int]:
        """The threads to use on each worker. They are refused if a share cannot fit on one."""
        found = self._client.scheduler_info(n_workers=-1)["workers"]
        workers = dict(sorted(found.items())[: len(self.visit_texts)])
        shared = sum(array.nbytes for array in (*self.network.learned(), self.tags))
        needed = 5 * shared + 8 * self._lengths.sum() / max(1, len(workers))
        for worker in workers.values():
            if 0 < (limit := worker["memory_limit"] or 0) < needed:
                advice = "Raise min_count" if needed < 10 * shared else "Add workers"
                raise ValueError(
                    f"Training this model needs about {needed / 1e9:,.1f} GB of memory on each "
                    f"worker, but one has {limit / 1e9:,.1f} GB. {advice}, or raise memory_limit."
                )
        return {address: self._n_jobs or worker["nthreads"] for address, worker in workers.items()}
