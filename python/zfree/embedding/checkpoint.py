"""The state of a training run after a whole epoch, and the file that keeps it."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from zfree._checks import number
from zfree.embedding.record import Record
from zfree.embedding.rows import blocks, require_array
from zfree.embedding.training import Training
from zfree.io.atomic import PathLike
from zfree.io.model_file import Saveable, load

_START_AGAIN = "Delete it, or name another file, to start again."


@dataclass(eq=False)
class Checkpoint(Record, Saveable):
    corpus: str  # A hash.
    settings: dict[str, Any]
    seed: int
    losses: list[float]
    arrays: list[np.ndarray]

    def _describe(self) -> dict[str, Any]:
        return {"epochs done": len(self.losses), **self.settings}


class Checkpoints:
    """Resumes a run from a file, if there is one, and writes it at least ``seconds`` apart."""

    def __init__(self, path: PathLike, seconds: float) -> None:
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"checkpoint must be the name of a file, not {path!r}.")
        self.path, self.seconds = Path(path).expanduser(), number(seconds, "checkpoint_seconds", 0)
        if self.path.is_dir() or not os.access(self.path.parent, os.W_OK):
            raise ValueError(f"checkpoint must be a file in a folder that can be written: {path}.")
        self.saved = load(self.path, mmap=True) if self.path.exists() else None
        if not isinstance(self.saved, Checkpoint | None):
            raise ValueError(f"{path} is not a checkpoint, but a {type(self.saved).__name__}.")

    def follow(self, training: Training, corpus: str, settings: dict[str, Any]) -> None:
        """Take on a run that has not begun, and move it to where the saved one stopped."""
        digest = xxhash.xxh3_128(corpus.encode())
        # The visits tell the tags, and the words may be pretrained.
        for array in (training.visit_texts, training.visit_rows, training.network.words):
            digest.update(array.ravel().data)
        self._training, self._last = training, time.monotonic()
        self._state = Checkpoint(  # It shares the run's arrays, so it stays up to date.
            digest.hexdigest(), settings, training.seed, training.losses, training.learned()
        )
        if self.saved is not None:
            self._resume(self.saved)
            self.saved = None  # Its mapping would keep the replaced file on the disk.

    def save_if_due(self) -> None:
        if time.monotonic() - self._last >= self.seconds:
            self._training.collect()
            self._state.save(self.path)
            self._last = time.monotonic()

    def _resume(self, saved: Checkpoint) -> None:
        for name, value in self._state.settings.items():
            if saved.settings.get(name) != value:
                raise ValueError(
                    f"The checkpoint {self.path} was made with other settings: {name} was "
                    f"{saved.settings.get(name)!r}, and is now {value!r}. {_START_AGAIN}"
                )
        if saved.corpus != self._state.corpus:
            raise ValueError(
                f"The checkpoint {self.path} was made from another corpus, or other pretrained "
                f"vectors. {_START_AGAIN}"
            )
        for array, values in zip(self._state.arrays, saved.arrays, strict=True):
            require_array(values, "checkpoint's weights", np.float32, *array.shape)
            for block in blocks(len(array), array[:1].size or 1):
                array[block] = values[block]
        self._state.losses[:] = saved.losses
