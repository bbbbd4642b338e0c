from collections.abc import Sequence

import numpy as np

from zfree._runtime import Progress

# pairs, values, diagonal, projections, coupled, objective, residual, steps
_Solution = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float, float, float, int]

class Path:
    def __init__(
        self,
        *,
        width: int,
        gram: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        features: np.ndarray | None = None,
        borders: Sequence[np.ndarray],
        mixing: np.ndarray,
        offsets: np.ndarray,
        linear: np.ndarray | None,
        ridge: np.ndarray | None,
        coupling: np.ndarray | None,
        score_size: np.ndarray,
        feature_size: np.ndarray,
        diagonal_penalty: float,
        flatness: float,
        memory: float,
        tolerance: float,
        max_steps: int,
        refit: bool,
    ) -> None: ...
    def alpha_max(self, threads: int) -> float: ...
    def solve(self, alphas: np.ndarray, threads: int, progress: Progress) -> list[_Solution]: ...

def cross(left: np.ndarray, right: np.ndarray, out: np.ndarray, threads: int) -> None: ...
def quadratic_form(
    gram: np.ndarray, width: int, starts: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> float: ...
def weighted_grams(
    weights: np.ndarray, features: np.ndarray, out: np.ndarray, threads: int
) -> None: ...
