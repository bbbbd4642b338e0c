"""What families and domains share: they are a few named settings."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from zfree.io.model_file import Storable


class Settings(BaseEstimator, Storable):
    """An object that its constructor's arguments describe in full.

    It prints, compares, clones and saves by them, and a grid search reaches them, as in
    ``family__degree``. They are checked when they are used.
    """

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Settings) or type(other) is not type(self):
            return False
        return _same(self._state(), other._state())

    def __hash__(self) -> int:
        return hash(type(self))

    def _state(self) -> dict[str, Any]:
        return self.get_params(deep=False)

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[name], b[name]) for name in a)
    return (
        np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else a == b
    )


def for_each_column(value: Any, name: str, columns: int) -> np.ndarray:
    """One number, or one for each column, as one for each column."""
    try:
        array = np.broadcast_to(np.asarray(value, float), columns)
    except (TypeError, ValueError):
        array = None
    if array is None or np.isnan(array).any():
        raise ValueError(
            f"{name} must be one number, or one for each of the {columns} columns, not {value!r}."
        )
    return array
