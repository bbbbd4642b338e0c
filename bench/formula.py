"""The peer for score matching: M = mean G A Gᵀ and r, as an expert would write them in NumPy.

Derivatives are derived by hand, rows go in blocks that stay in cache, and each product is a syrk.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from zfree import domains, families

BLOCK_VALUES = 200_000  # the fastest of the sizes tried

# For a block, with a row for each column: matrices S with G A Gᵀ = Σ ± S Sᵀ, and div(A∇F) times v.
# With v a vector of ones that is the sum over rows; with None, it is a column for each row.
Terms = Callable[
    [np.ndarray, np.ndarray | None], tuple[Iterator[tuple[int, np.ndarray]], np.ndarray]
]


class Problem(NamedTuple):
    family: families.Family
    domain: domains.Domain
    X: np.ndarray
    count: int
    terms: Terms

    def blocks(self, rows: slice) -> Iterator[np.ndarray]:
        X, step = self.X[rows], min(8192, max(512, BLOCK_VALUES // self.count))
        return (X[start : start + step].T.copy() for start in range(0, len(X), step))

    def equations(self, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        M, r = np.zeros((self.count, self.count)), np.zeros(self.count)
        for x in self.blocks(rows):
            if not np.isfinite(x).all():
                raise ValueError("X is not finite.")
            squares, linear = self.terms(x, np.ones(x.shape[1]))
            r += linear
            for sign, S in squares:
                (np.add if sign > 0 else np.subtract)(M, S @ S.T, out=M)
        return M / len(self.X[rows]), r / len(self.X[rows])

    def residual_squares(self, theta: np.ndarray, rows: slice) -> np.ndarray:
        total = np.zeros((self.count, self.count))
        for x in self.blocks(rows):
            squares, psi = self.terms(x, None)
            for sign, S in squares:
                psi += S * (sign * theta @ S)
            total += psi @ psi.T
        return total


class Monomials:
    """Those of degree 0 to ``degree``, each from a lower one by one product."""

    def __init__(self, columns: int, degree: int) -> None:
        factors = [
            f for d in range(degree + 1) for f in combinations_with_replacement(range(columns), d)
        ]
        index = {f: k for k, f in enumerate(factors)}

        def without(f: tuple[int, ...], j: int) -> int:
            return index[f[: f.index(j)] + f[f.index(j) + 1 :]] if j in f else 0

        self.powers = np.array([[f.count(j) for f in factors] for j in range(columns)], float)
        self.lower = np.array([[without(f, j) for f in factors] for j in range(columns)])
        self.degrees = self.powers.sum(axis=0)
        self._last = np.array([f[-1] if f else 0 for f in factors])

    def values(self, x: np.ndarray, degree: float) -> np.ndarray:
        B = np.ones((np.sum(self.degrees <= degree), x.shape[1]))
        for d in range(1, int(degree) + 1):
            (own,) = np.nonzero(self.degrees == d)
            last = self._last[own]
            np.multiply(B[self.lower[last, own]], x[last], out=B[own[0] : own[-1] + 1])
        return B

    def first(self, B: np.ndarray, j: int) -> np.ndarray:
        return (B[self.lower[j, 1:]].T * self.powers[j, 1:]).T

    def second(self, B: np.ndarray, j: int) -> np.ndarray:
        once = self.lower[j, 1:]
        return (B[self.lower[j, once]].T * (self.powers[j, 1:] * self.powers[j, once])).T


def _times(B: np.ndarray, weight: np.ndarray | float, v: np.ndarray | None) -> np.ndarray:
    return B * weight if v is None else B @ (weight * v)


def _flat(monomials: Monomials, degree: int, weights: Callable | None) -> Terms:
    """A = diag(h). ``weights`` gives √h and the slopes of h."""

    def terms(x, v):
        B, axes = monomials.values(x, degree - 1), range(len(x))
        if weights is None:
            sums = _times(B, 1, v)
            linear = sum(monomials.second(sums, j) for j in axes)
            return ((1, monomials.first(B, j)) for j in axes), linear
        root, slope = weights(x)
        linear = sum(
            monomials.second(_times(B, root[j] ** 2, v), j)
            + monomials.first(_times(B, slope[j], v), j)
            for j in axes
        )
        return ((1, monomials.first(B * root[j], j)) for j in axes), linear

    return terms


def _positive(x):
    return np.minimum(x, 1), 2 * x * (x < 1)


def _box(x):
    root = np.minimum(x, 1 - x)
    return root, np.where(x < 0.5, 2, -2) * root


def _ball(x):
    root = 1 - np.sum(x * x, axis=0)
    return np.broadcast_to(root, x.shape), -4 * x * root


def _sphere(monomials: Monomials, degree: int) -> Terms:
    def terms(x, v):
        B, d = monomials.values(x, degree), monomials.degrees[1:]

        def squares():
            yield from ((1, monomials.first(B, j)) for j in range(len(x)))
            yield -1, d[:, None] * B[1:]

        sums = _times(B, 1, v)
        laplacian = sum(monomials.second(sums, j) for j in range(len(x)))
        return squares(), laplacian - (sums[1:].T * (d * (d + len(x) - 2))).T

    return terms


def _simplex(monomials: Monomials, degree: int) -> Terms:
    """In centred log-ratios, the derivative of a monomial F by part j is (a_j − |a| x_j) F."""
    a, d = monomials.powers[:, 1:], monomials.degrees[1:]

    def terms(x, v):
        F, m = monomials.values(x, degree)[1:], len(x)
        q = np.sum(x * x, axis=0)
        factor = (a**2 + a).sum(axis=0)[:, None] - ((2 * d + m) * a).T @ x
        factor += np.outer(d * (d + m + 1), q) - 2 * d[:, None]
        return ((1, F * (a[j][:, None] - np.outer(d, x[j]))) for j in range(m)), _times(
            F * factor, 1, v
        )

    return terms


def _torus(columns: int) -> tuple[int, Terms]:
    axes = np.eye(columns)
    j, k = np.array(list(combinations(range(columns), 2)), int).reshape(-1, 2).T
    waves = [axes, axes[j] - axes[k], axes[j] + axes[k]]
    frequencies = np.vstack([wave for wave in waves for _ in range(2)])

    def terms(x, v):
        z = np.cos(x) + 1j * np.sin(x)
        turns = [z, z[j] * z[k].conj(), z[j] * z[k]]
        F = np.vstack([part for turn in turns for part in (turn.real, turn.imag)])
        slopes = np.vstack([part for turn in turns for part in (-turn.imag, turn.real)])
        linear = (_times(F, 1, v).T * -np.sum(frequencies**2, axis=1)).T
        return ((1, slopes * own[:, None]) for own in frequencies.T), linear

    return len(frequencies), terms


DOMAINS = ("Real", "Positive", "Box", "Region", "Sphere", "Torus", "Simplex")


def problem(domain: str, columns: int, degree: int, rows: int) -> Problem:
    """Polynomials on simulated rows; on the torus, a torus graph."""
    random, shape = np.random.default_rng(0), (rows, columns)
    if domain == "Torus":
        X = random.normal(0, 1.5, shape)
        return Problem(families.TorusGraph(), domains.Torus(), X, *_torus(columns))
    monomials = Monomials(columns, degree)
    X = random.standard_normal(shape)
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    match domain:
        case "Real":
            own, terms = domains.Real(), _flat(monomials, degree, None)
        case "Positive":
            own, X, terms = domains.Positive(cap=1), abs(X), _flat(monomials, degree, _positive)
        case "Box":
            own, terms = domains.Box(0, 1, cap=np.inf), _flat(monomials, degree, _box)
            X = (1 + np.tanh(X / 2)) / 2
        case "Region":
            own, terms = domains.Region(lambda x: 1 - x @ x), _flat(monomials, degree, _ball)
            X *= np.tanh(lengths / columns**0.5) / lengths
        case "Sphere":
            own, X, terms = domains.Sphere(), X / lengths, _sphere(monomials, degree)
        case _:
            own, X, terms = domains.Simplex(), (X / lengths) ** 2, _simplex(monomials, degree)
    return Problem(families.Polynomial(degree), own, X, len(monomials.degrees) - 1, terms)
