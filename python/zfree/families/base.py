"""What every family provides. Only ``statistics`` is required."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from zfree.domains import Domain, Real
from zfree.score.algebra.formulas import Formulas
from zfree.score.algebra.tracing import trace
from zfree.score.settings import Settings
from zfree.score.table import Names

if TYPE_CHECKING:
    from zfree.score.survey import Survey

Parameters = dict[str, Any]


class Family(Settings):
    """An exponential family: log p(x) = θᵀF(x) + b(x) + constant."""

    default_ridge: ClassVar[float | str] = 0.0
    local: ClassVar[bool] = False  # Its statistics can put mass anywhere, which J does not see.

    def statistics(self, x: np.ndarray) -> Any:
        """F for one row, written with Python's operators and NumPy's functions."""
        raise NotImplementedError

    def base_measure(self, x: np.ndarray) -> Any:
        """b for one row, written in the same way, unless ``base=`` gives another."""
        return 0

    def domain(self) -> Domain:
        """Where the family lives, unless ``domain=`` says otherwise."""
        return Real()

    def parameters(self, theta: np.ndarray, columns: int) -> Parameters:
        """The usual parameters, by name. Each becomes an attribute of the fit."""
        return {}

    def draw(
        self, parameters: Parameters, domain: Domain, n: int, random: np.random.Generator
    ) -> np.ndarray | None:
        """Exact draws, or None to leave them to a Markov chain."""
        return None

    def normalisable(self, parameters: Parameters, domain: Domain) -> bool | None:
        """Whether the density has a finite integral, or None to leave it to the general test."""
        return None

    def redundant(self, columns: int, domain: Domain) -> list[int]:
        """The statistics that the others determine on this domain. They are held at zero."""
        return []

    def resolved(self, survey: "Survey", domain: Domain) -> "Family":
        """The family with whatever it takes from the data settled."""
        return self

    def formulas(self, columns: int) -> Formulas:
        return trace(self.statistics, columns, type(self).__name__)

    def statistic_names(self, formulas: Formulas, columns: Names) -> list[str]:
        return formulas.names(columns)


def pairs(count: int, diagonal: bool = False) -> Iterator[tuple[int, int]]:
    """The upper triangle by rows, as ``np.triu_indices`` orders it."""
    return ((j, k) for j in range(count) for k in range(j + (not diagonal), count))


def quadratic_form(u: np.ndarray, a: float = 1) -> Iterator[Any]:
    """The statistics of −uᵀKu / 2a, whose coefficients are K's upper triangle by rows."""
    negated = -u
    for j, k in pairs(len(u), diagonal=True):
        yield -(u[j] ** 2) / (2 * a) if j == k else negated[j] * u[k] / a


def from_upper(theta: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The symmetric matrix whose upper triangle by rows begins ``theta``, and the rest of it."""
    rows, columns = np.triu_indices(size)
    matrix = np.zeros((size, size))
    matrix[rows, columns] = matrix[columns, rows] = theta[: len(rows)]
    return matrix, theta[len(rows) :]


def cross_terms(x: np.ndarray) -> Iterator[Any]:
    """The off-diagonal statistics of xᵀAx, by columns: A_01, A_02, A_12, A_03, …"""
    return (2 * x[j] * x[k] for k in range(len(x)) for j in range(k))


def from_cross_terms(diagonal: np.ndarray, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A, from its diagonal and the coefficients of ``cross_terms``; and the rest of ``theta``."""
    rows, columns = np.tril_indices(len(diagonal), -1)
    matrix = np.diag(diagonal)
    matrix[rows, columns] = matrix[columns, rows] = theta[: len(rows)]
    return matrix, theta[len(rows) :]
