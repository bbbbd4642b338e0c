from collections.abc import Sequence

import numpy as np

operations: list[str]

_Entries = Sequence[tuple[int, int, float]]

class Program:
    def __init__(
        self,
        instructions: Sequence[tuple[int, int, int, float, float]],
        outputs: Sequence[int],
        columns: int,
    ) -> None: ...
    @property
    def outputs(self) -> int: ...
    def evaluate(self, X: np.ndarray, floor: float, out: np.ndarray, threads: int) -> bool: ...

class MomentPlan:
    def __init__(
        self,
        program: Program,
        keys: bytes,
        products: Sequence[tuple[int, float, _Entries, _Entries]],
        statistics: int,
    ) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def distinct(self) -> int: ...
    def add_moments(
        self,
        X: np.ndarray,
        weights: np.ndarray | None,
        floor: float,
        moments: np.ndarray,
        threads: int,
    ) -> bool: ...
    def residuals(
        self, X: np.ndarray, theta: np.ndarray, floor: float, out: np.ndarray, threads: int
    ) -> None: ...
    def assemble(self, moments: np.ndarray, M: np.ndarray | None, r: np.ndarray) -> None: ...
