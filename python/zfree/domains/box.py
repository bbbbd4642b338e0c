from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zfree._checks import number
from zfree.domains.base import Domain
from zfree.domains.metric import Metric
from zfree.score.algebra.terms import Algebra, Terms, constant, scaled
from zfree.score.settings import for_each_column
from zfree.score.table import Names, first_true, place

if TYPE_CHECKING:
    from zfree.score.survey import Columns


class Box(Domain):
    """Each column between ``low`` and ``high``, either of which may be infinite.

    Column j has the weight h_j = min(distance to its nearer wall, cap) ** power.

    Parameters
    ----------
    low, high : a number, or one for each column
    power : a number, or None to choose one that is safe for the family
    cap : a number, one for each column, ``np.inf`` for no cap, or None to set it from the data
        That is the distance from the column's mean to its nearer wall, or its standard deviation
        if it has no wall.
    """

    def __init__(self, low: Any, high: Any, power: float | None = None, cap: Any = None) -> None:
        self.low = low
        self.high = high
        self.power = power
        self.cap = cap

    def bounds(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        low = for_each_column(self.low, "low", columns)
        high = for_each_column(self.high, "high", columns)
        if (low >= high).any():
            raise ValueError(f"Box needs low < high, not low={self.low!r} and high={self.high!r}.")
        return low, high

    def checked(self, X: np.ndarray, names: Names = None, first_row: int = 0) -> np.ndarray:
        low, high = self.bounds(X.shape[1])
        if X.min() >= low.max() and (high.min() == np.inf or X.max() <= high.min()):
            return X
        if (outside := (low > X) | (high < X)).any():
            row, column = first_true(outside)
            raise ValueError(
                f"{type(self).__name__} needs values from {low[column]:g} to {high[column]:g}, "
                f"but {place(first_row + row, column, names)} is {X[row, column]}."
            )
        return X

    def nearest(self, X: np.ndarray) -> np.ndarray:
        low, high = self.bounds(X.shape[1])
        return np.where(low > X, 2 * low - X, np.where(high < X, 2 * high - X, X))

    def resolved(self, means: np.ndarray, power: float, deviations: Any = np.inf) -> Self:
        low, high = self.bounds(len(means))
        if self.cap is None:
            # A column that lies wholly on a wall has no scale; its statistics are refused later.
            room = np.minimum(means - low, high - means)
            room = np.where(room < np.inf, room, deviations)
            cap = np.where(room > 0, room, np.inf)
        elif ((cap := for_each_column(self.cap, "cap", len(means))) <= 0).any():
            raise ValueError(f"cap must be above 0, not {self.cap!r}.")
        settled = {
            "power": number(power if self.power is None else self.power, "power", least=0),
            "cap": cap.copy(),
        }
        return type(self)(**self.get_params() | settled)

    def _walls_by_column(self, algebra: Algebra) -> list[list[Terms]]:
        low, high = (bound.tolist() for bound in self.bounds(len(algebra.x)))
        return [
            [
                algebra.wall(scaled(x, sign, -sign * bound))
                for sign, bound in ((1, low[j]), (-1, high[j]))
                if abs(bound) < np.inf
            ]
            for j, x in enumerate(algebra.x)
        ]

    def walls(self, algebra: Algebra) -> list[Terms]:
        return [wall for walls in self._walls_by_column(algebra) for wall in walls]

    def metric(self, algebra: Algebra) -> Metric:
        assert self.power is not None
        metric = Metric([], {})
        for j, walls in enumerate(self._walls_by_column(algebra)):
            cap = float(self.cap[j])
            distance = (
                algebra.minimum(walls, cap) if walls else constant(cap if cap < np.inf else 1)
            )
            h = algebra.power(distance, self.power)
            metric.squares.append((h, j, j))
            metric.drifts.update(algebra.gradient(h))
        return metric

    def unfold(self, free: np.ndarray, columns: "Columns") -> tuple[np.ndarray, np.ndarray]:
        X, log_volume = np.empty_like(free), np.zeros(len(free))
        for j, (low, high) in enumerate(zip(*self.bounds(free.shape[1]), strict=True)):
            mean = columns.mean[j]
            if np.isinf(low) and np.isinf(high):
                X[:, j] = mean + columns.deviation[j] * free[:, j]
            elif np.isinf(low) or np.isinf(high):
                wall = high if np.isinf(low) else low
                X[:, j] = wall + (mean - wall) * np.exp(free[:, j])
                log_volume += free[:, j]
            else:
                odds = (mean - low) / (high - mean) * np.exp(free[:, j])
                X[:, j] = low + (high - low) * odds / (1 + odds)
                log_volume += free[:, j] - 2 * np.log1p(odds)
        return X, log_volume
