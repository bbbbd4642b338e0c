"""log p = −(xᵃ)ᵀK xᵃ / 2a + ηᵀxᵇ / b, on ℝᵐ or in a box. The Gaussian is a = b = 1.

The score of column j is −x_jᵃ⁻¹ Σ_k K_jk φ_k + x_jᵇ⁻¹ η_j, with the features φ = xᵃ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from zfree._checks import number, positive_number
from zfree.domains import Box, Domain, Real
from zfree.families import Gaussian, Power
from zfree.graph.columns import Columns
from zfree.graph.models.base import Minimum, Model, Quadratic, apply, is_definite, minimise_out
from zfree.graph.models.weights import Weights
from zfree.graph.solution import Solution
from zfree.graph.sums import Sums, column_sums, cross, gram_sums
from zfree.score.data import Block
from zfree.score.diagnostics import warn_about_power
from zfree.score.table import Names, column_label, first_true, place


@dataclass
class PowerModel(Model):
    a: float
    b: float | None  # None holds η at zero
    scale: np.ndarray  # the columns are divided by it
    centre: np.ndarray  # φ is measured from its value here; η absorbs that when a = b
    ridge_centre: np.ndarray  # the ridge is in proportion to φ's mean square about its value here
    linear_penalty: float

    @classmethod
    def settle(
        cls,
        family: Gaussian | Power,
        domain: Domain,
        columns: Columns,
        standardize: bool,
        linear_penalty: float,
        names: Names,
    ) -> Self:
        a, b = _exponents(family, domain, len(columns.mean))
        _require_ordinary_units(columns, 2 * a if standardize else 4 * a + 4, names)
        # 2 − c is safe for statistics that behave as xᶜ at a wall; below 1, h′ would be infinite.
        order = a if b is None else min(a, b)
        domain = _with_weight(domain, columns, a, max(1, 2 - order))
        warn_about_power(domain, order)
        zero = np.zeros_like(columns.mean)
        gaussian = isinstance(domain, Real) and a == b == 1
        shifts = a == b and (linear_penalty == 0 or (standardize and gaussian))
        return cls(
            family,
            domain,
            a,
            b,
            scale=columns.deviation if standardize else zero + 1,
            centre=columns.mean if shifts else zero,
            ridge_centre=columns.mean if standardize and b is not None else zero,
            linear_penalty=0.0 if b is None else linear_penalty,
        )

    @property
    def shares_gram(self) -> bool:
        return isinstance(self.domain, Real) and self.a == 1 and self.b in (1, None)

    def sums(self, block: Block, whole: bool) -> Sums:
        a, b = self.a, self.b
        with np.errstate(all="ignore"):
            if a == 1:
                features = block.values - self.centre
                features /= self.scale
            else:
                features = (block.values / self.scale) ** a - self._features_at(self.centre)
            if self.shares_gram:
                sums = gram_sums(None, features, block.threads, whole)
                sums["total"] = column_sums(features)
                return sums

            h = Weights(self.domain, block.values, self.scale)
            weights, slopes = h.value(2 * a - 2), h.slope(a - 1)
            terms = [features, weights, slopes]
            if b is not None:
                terms += [weights, weights, slopes] if a == b else _linear_terms(h, a, b)
            totals = [column_sums(term) for term in terms]
            if not np.isfinite(totals).all():
                self._refuse(block, terms)
            spread = features - self._ridge_shift()
            sums = gram_sums(weights, features, block.threads, whole)
            sums["weight"] = totals[1]
            sums["own"] = cross(weights * features, features, block.threads)  # row j of Γ_j
            sums["linear"] = -cross(slopes, features, block.threads)
            sums["spread"] = cross(weights, np.square(spread, out=spread), block.threads)
            if b is not None:
                sums["border"] = -cross(terms[3], features, block.threads)
                sums["corner"], sums["slope"] = totals[4:]
        return sums

    def quadratic(self, sums: Sums, ridge: float, names: Names) -> Quadratic:
        parts = self._parts(sums)
        own, linear, nodes = parts["own"], parts.get("linear"), len(self.scale)
        ridges = np.broadcast_to(ridge * parts["spread"], own.shape) if ridge else None
        eliminates = self.b is not None and self.linear_penalty == 0
        corner, slope = np.zeros((nodes, 2, 2)), np.zeros((nodes, 2))
        corner[:, 0, 0] = own.diagonal() + (0 if ridges is None else ridges.diagonal())
        slope[:, 0] = (0 if linear is None else linear.diagonal()) - self.a * parts["weight"]
        if eliminates:
            corner[:, 0, 1] = corner[:, 1, 0] = parts["border"].diagonal()
            corner[:, 1, 1], slope[:, 1] = parts["corner"], parts["slope"]
        free = 1 + eliminates
        mixing, offsets, empty = minimise_out(corner[:, :free, :free], slope[:, :free], names)
        quadratic = Quadratic(
            [own, parts["border"]] if eliminates else [own],
            mixing,
            offsets,
            linear,
            ridges,
            score_size=np.sqrt(-2 * empty * parts["weight"]),
            feature_size=np.sqrt(own.diagonal() / parts["weight"]),
            constant=empty.sum(),
        )
        return self._penalising_linear(quadratic, parts) if self.linear_penalty else quadratic

    def recover(
        self, sums: Sums, quadratic: Quadratic, minimum: Minimum
    ) -> tuple[np.ndarray, np.ndarray]:
        free = quadratic.offsets + apply(quadratic.mixing, minimum.projections)
        # Unless η was minimised out, it stands on the kernel's diagonal, which is otherwise zero.
        return free[:, 0], free[:, 1:] if free.shape[1] == 2 else minimum.diagonal[:, None]

    def loss(self, sums: Sums, solution: Solution) -> float:
        parts, K, eta = self._parts(sums), solution.matrix(), solution.linear[:, 0]
        rows = np.arange(len(eta)).repeat(np.diff(K.indptr))
        total = sums.quadratic_form(K, 1) / 2 - self.a * (parts["weight"] * solution.diagonal).sum()
        if "linear" in parts:
            total += parts["linear"][rows, K.indices] @ K.data
        if self.b is not None:
            total += parts["border"][rows, K.indices] @ (K.data * eta[rows])
            total += eta @ (parts["corner"] * eta / 2 + parts["slope"])
        return total

    def interactions(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        unit = self.scale**-self.a
        first, second = solution.pairs.T
        return solution.values[:, 0] * unit[first] * unit[second], solution.diagonal * unit**2

    def linear(self, solution: Solution) -> np.ndarray:
        eta = solution.linear[:, 0] + solution.matrix() @ self._features_at(self.centre)
        return eta / self.scale ** (self.b or 0)

    def normalisable(self, solution: Solution) -> bool | None:
        nodes, K = len(self.scale), solution.matrix()
        low, high = _bounds(self.domain, nodes)
        if self.b is not None and self.b <= 0:
            eta = self.linear(solution)[low == 0]
            if (eta <= -1 if self.b == 0 else eta < 0).any():
                return False
        if not (far := np.flatnonzero(np.isinf(low) | np.isinf(high))).size:
            return True
        if self.b is not None and self.b >= 2 * self.a:
            return None
        if (2 * solution.diagonal > abs(K).sum(axis=1)).all():
            return True  # A dominant diagonal spares the dense factor.
        tails = K[far][:, far].toarray()
        if is_definite(tails):
            return True
        if (tails.diagonal() < 0).any() or (np.isinf([low, high])[:, far].all() and self.a % 2):
            return False
        # Where no feature changes sign, positive entries only help: K need only be copositive.
        if self.a % 2 == 0 or np.isfinite(low[far]).all():
            return is_definite(np.where(np.eye(len(far)), tails, np.minimum(tails, 0))) or None
        return None

    def _features_at(self, point: np.ndarray) -> np.ndarray:
        return (point / self.scale) ** self.a

    def _ridge_shift(self) -> np.ndarray:
        return self._features_at(self.ridge_centre) - self._features_at(self.centre)

    def _parts(self, sums: Sums) -> Sums:
        """The sums of the weighted case. With one Gram matrix, they are views of two arrays."""
        if not self.shares_gram:
            return sums
        gram, total, count, shift = sums["gram"], sums["total"], sums["count"], self._ridge_shift()
        return Sums(
            weight=count,
            own=gram,
            spread=gram.diagonal() + shift * (count * shift - 2 * total),
            border=np.broadcast_to(-total, gram.shape),
            corner=count,
            slope=0.0,
        )

    def _penalising_linear(self, quadratic: Quadratic, parts: Sums) -> Quadratic:
        """Make η_j an entry of β_j, in the place of K_jj, by a correction of rank two to Γ_j."""
        own, border, identity = parts["own"], parts["border"], np.eye(len(self.scale))

        def with_diagonal(matrix: np.ndarray | None, diagonal: np.ndarray | float) -> np.ndarray:
            return np.where(identity, diagonal, 0.0 if matrix is None else matrix)

        mixing = np.tile([[0.0, 0, 0], [0, 0, 1], [0, 1, 0]], (len(own), 1, 1))
        mixing[:, :1, :1] = quadratic.mixing
        return quadratic._replace(
            borders=[
                with_diagonal(own, border.diagonal()),
                with_diagonal(border - own, (parts["corner"] - own.diagonal()) / 2),
                identity,
            ],
            mixing=mixing,
            offsets=np.pad(quadratic.offsets, [(0, 0), (0, 2)]),
            linear=with_diagonal(quadratic.linear, parts["slope"]),
            ridge=with_diagonal(quadratic.ridge, 0),
            diagonal_penalty=self.linear_penalty,
        )

    def _refuse(self, block: Block, terms: list[np.ndarray]) -> None:
        row, column = first_true(~np.isfinite(sum(terms, np.zeros_like(block.values))))
        where = place(block.first_row + row, column, block.names)
        raise ValueError(
            f"{self.family!r} has no finite score at {where}, which is "
            f"{block.values[row, column]:g}. At a wall, a larger power in the domain gives it a "
            "limit."
        )


def _with_weight(domain: Domain, columns: Columns, a: float, power: float) -> Domain:
    """The default cap is where xᵃ has twice its value at the mean, but 4 deviations at most.

    That finds more edges than a cap at the mean. Without the limit, a column far from its wall
    would outweigh the others, and its edges would escape the penalty.
    """
    settled = domain.resolved(columns.mean, power)
    if isinstance(domain, Box) and isinstance(settled, Box) and domain.cap is None:
        settled.cap = np.minimum(2 ** min(1 / a, 4) * settled.cap, 4 * columns.deviation)
    return settled


def _require_ordinary_units(columns: Columns, degree: float, names: Names) -> None:
    """The fit handles numbers of the order of a deviation to the power ±``degree``."""
    if (extreme := abs(np.log10(columns.deviation)) * degree > 305).any():
        column = int(np.argmax(extreme))
        raise ValueError(
            f"X's {column_label(column, names)} has a deviation of "
            f"{columns.deviation[column]:.3g}, which takes this fit out of the range of floating "
            "point. Give it in other units."
        )


def _linear_terms(h: Weights, a: float, b: float) -> list[np.ndarray]:
    return [h.value(a + b - 2), h.value(2 * b - 2), h.slope(b - 1)]


def _bounds(domain: Domain, columns: int) -> tuple[np.ndarray, np.ndarray]:
    return (domain if isinstance(domain, Box) else Box(-np.inf, np.inf)).bounds(columns)


def _exponents(
    family: Gaussian | Power, domain: Domain, columns: int
) -> tuple[float, float | None]:
    if isinstance(family, Gaussian):
        return 1.0, None if family.zero_mean else 1.0
    a, b = positive_number(family.a, "a"), number(family.b, "b") if family.linear else None
    polynomial = a % 1 == 0 and (b is None or (b % 1 == 0 and b > 0))
    if not polynomial and (_bounds(domain, columns)[0] < 0).any():
        raise ValueError(f"{family!r} is undefined below 0, which {domain!r} includes.")
    return a, b
