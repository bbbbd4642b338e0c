"""What the solver and the estimators need from a pairwise family."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from zfree.domains import Domain
from zfree.families import Family
from zfree.graph.solution import Solution
from zfree.graph.sums import Sums
from zfree.io.model_file import Storable
from zfree.score.cholesky import Cholesky, SingularError
from zfree.score.data import Block
from zfree.score.table import Names, column_label


class Quadratic(NamedTuple):
    """n·J as a function of the edges alone. cpp/graph/problem.hpp explains the parts."""

    borders: list[np.ndarray]
    mixing: np.ndarray
    offsets: np.ndarray
    linear: np.ndarray | None
    ridge: np.ndarray | None
    score_size: np.ndarray
    feature_size: np.ndarray
    constant: float  # n·J with no edges
    coupling: np.ndarray | None = None
    diagonal_penalty: float = 0.0


class Minimum(NamedTuple):
    """What the kernel returns for one alpha."""

    pairs: np.ndarray
    values: np.ndarray
    diagonal: np.ndarray
    projections: np.ndarray
    coupled: float
    objective: float
    residual: float
    steps: int


@dataclass
class Model(Storable):
    """A family on a domain, with everything settled that depends on the data."""

    family: Family
    domain: Domain

    width: ClassVar[int] = 1  # features for each column
    noise_floor: ClassVar[float] = 0  # A false parameter lowers 2nJ by 4(this − J/m), on average.

    @property
    def shares_gram(self) -> bool:
        """Whether one Gram matrix serves every node."""
        return False

    def sums(self, block: Block, whole: bool) -> Sums:
        raise NotImplementedError

    def quadratic(self, sums: Sums, ridge: float, names: Names) -> Quadratic:
        raise NotImplementedError

    def recover(
        self, sums: Sums, quadratic: Quadratic, minimum: Minimum
    ) -> tuple[np.ndarray, np.ndarray]:
        """The parameters that were minimised out: K's diagonal, and η."""
        raise NotImplementedError

    def loss(self, sums: Sums, solution: Solution) -> float:
        """n·J on the rows that gave ``sums``."""
        raise NotImplementedError

    def interactions(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        """A number for each edge and for each node, in the user's units."""
        return solution.values[:, 0], solution.diagonal

    def linear(self, solution: Solution) -> np.ndarray:
        """η in the user's units."""
        raise NotImplementedError

    def edge_fields(self, solution: Solution) -> dict[str, np.ndarray]:
        """The columns of ``edges_``, other than the ends and the interaction."""
        scale = np.sqrt(abs(solution.diagonal))[solution.pairs].prod(axis=1)
        return {"strength": -solution.values[:, 0] / np.where(scale > 0, scale, 1)}

    def normalisable(self, solution: Solution) -> bool | None:
        raise NotImplementedError

    def _state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


def minimise_out(
    corner: np.ndarray, slope: np.ndarray, names: Names
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Schur's complement of each node's one or two unpenalised parameters.

    They enter n·J as ½ fᵀ·corner·f + (slope + Uβ)ᵀf, so f = offsets + mixing·Uβ. Returns the
    mixing, the offsets, and each node's n·J at β = 0.
    """
    with np.errstate(all="ignore"):
        scale = np.sqrt(np.diagonal(corner, axis1=1, axis2=2))
        scale = scale[:, :, None] * scale[:, None, :]
        scaled = corner / scale
    sound = np.isfinite(scaled).all(axis=(1, 2))
    if corner.shape[1] == 2:
        sound &= abs(scaled[:, 0, 1]) < 1 - 1e-12
    if not sound.all():
        raise ValueError(
            f"X's {column_label(int(np.argmin(sound)), names)} varies too little to be fitted: "
            "apart from values on a wall, it is nearly constant in all rows, or in those of a fold "
            "or a subsample. Drop it."
        )
    mixing = -np.linalg.inv(scaled) / scale
    offsets = apply(mixing, slope)
    return mixing, offsets, 0.5 * (offsets * slope).sum(axis=1)


def apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("jst,jt->js", matrices, vectors)


def is_definite(matrix: np.ndarray) -> bool:
    try:
        Cholesky(matrix)
    except SingularError:
        return False
    return True
