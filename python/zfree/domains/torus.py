from typing import TYPE_CHECKING

import numpy as np

from zfree.domains.base import Domain
from zfree.score.table import Names, first_true, place, require_finite

if TYPE_CHECKING:
    from zfree.score.survey import Columns

LARGEST_ANGLE = 4 * np.pi


class Torus(Domain):
    """Angles in radians, one in each column. Statistics must have the period 2π."""

    periodic = True

    @property
    def flat(self) -> bool:
        return False

    def checked(self, X: np.ndarray, names: Names = None, first_row: int = 0) -> np.ndarray:
        if max(X.max(), -X.min()) > LARGEST_ANGLE:
            require_finite(X, names, first_row)
            row, column = first_true(abs(X) > LARGEST_ANGLE)
            raise ValueError(
                f"Torus needs angles in radians, but {place(first_row + row, column, names)} is "
                f"{X[row, column]:g}, which looks like degrees. Convert them with np.deg2rad, or "
                "wrap radians with X % (2 * np.pi)."
            )
        return X

    def unfold(self, free: np.ndarray, columns: "Columns") -> tuple[np.ndarray, np.ndarray]:
        # A normal this wide, wrapped, is uniform to 1e-10. Angles come out in the data's own range.
        start = np.where(columns.mean - columns.deviation > 0, 0, -np.pi)
        return (3.5 * free - start) % (2 * np.pi) + start, -np.einsum("ij,ij->i", free, free) / 8
