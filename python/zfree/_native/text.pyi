from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

class Encoder:
    def __init__(self, max_words: int, at_spaces: bool, /) -> None: ...
    def add(
        self,
        data: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
        bounds: np.ndarray,
        split: bool,
        threads: int,
        /,
    ) -> int: ...
    def take(self) -> np.ndarray: ...
    def finish(
        self, tokens: np.ndarray, fold: Callable[[str], str] | None, threads: int, /
    ) -> tuple[list[str], np.ndarray, np.ndarray, int]: ...

class QuoteScan:
    row_ends: np.ndarray
    broken: int
    unclosed: int
    has_bare_quote: bool
    needs_quotes: bool
    def __init__(self, text: bytes, delimiter: str, /) -> None: ...

def find_all(data: np.ndarray, byte: int, /) -> np.ndarray: ...
def pack(
    documents: Iterator[Any],
    first: int,
    max_bytes: int,
    as_tokens: Callable[[Any, int], Iterable[Any]],
    /,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int, bool]: ...
