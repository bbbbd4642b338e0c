"""The torus graph. An edge is a 2 × 2 cell of K between the features (cos, sin) of its two angles.

The cell is a rotation of the edge's usual four parameters, so the group penalty is the same.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from zfree.graph.models.base import Minimum, Model, Quadratic, apply, minimise_out
from zfree.graph.solution import Solution
from zfree.graph.sums import Sums, cross, gram_sums
from zfree.score.data import Block
from zfree.score.table import Names

RADIUS = 2**0.25  # With features of this length, a cell has the norm of the four parameters.


@dataclass
class TorusModel(Model):
    width: ClassVar[int] = 2
    noise_floor: ClassVar[float] = 0.5

    def sums(self, block: Block, whole: bool) -> Sums:
        cos, sin = RADIUS * np.cos(block.values), RADIUS * np.sin(block.values)
        features = np.stack([cos, sin], axis=2).reshape(len(cos), -1)
        weights = np.stack([sin * sin, -sin * cos, cos * cos], axis=2).reshape(len(cos), -1)
        sums = gram_sums(weights, features, block.threads, whole)
        sums["linear"] = cross(features, features, block.threads)
        sums["border"] = -cross(weights, features, block.threads)
        sums["weight"], sums["slope"] = weights.sum(axis=0), -features.sum(axis=0)
        return sums

    def quadratic(self, sums: Sums, ridge: float, names: Names) -> Quadratic:
        count, size, corner = sums["count"], len(sums["slope"]), _corner(sums)
        corner[abs(corner) < 1e-24 * count] = 0  # sin π is not quite zero.
        mixing, offsets, empty = minimise_out(corner, sums["slope"].reshape(-1, 2), names)
        spread = np.full(size, count * RADIUS**4 / 4)  # Γ's diagonal, averaged over a cell
        return Quadratic(
            _borders(sums),
            mixing,
            offsets,
            sums["linear"],
            np.broadcast_to(ridge * spread, (size, size)) if ridge else None,
            score_size=np.sqrt(count * (count - 2 * empty)),
            feature_size=np.ones(len(empty)),
            constant=empty.sum(),
        )

    def recover(
        self, sums: Sums, quadratic: Quadratic, minimum: Minimum
    ) -> tuple[np.ndarray, np.ndarray]:
        return minimum.diagonal, quadratic.offsets + apply(quadratic.mixing, minimum.projections)

    def loss(self, sums: Sums, solution: Solution) -> float:
        K, eta = solution.matrix(), solution.linear
        rows = np.arange(eta.size).repeat(np.diff(K.indptr))
        slopes = sums["linear"][rows, K.indices]
        for t, border in enumerate(_borders(sums)):
            slopes += border[rows, K.indices] * eta[rows // 2, t]
        own = apply(_corner(sums), eta).ravel() / 2 + sums["slope"]
        return sums.quadratic_form(K, 2) / 2 + slopes @ K.data + own @ eta.ravel()

    def interactions(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.norm(solution.values, axis=1), solution.diagonal

    def linear(self, solution: Solution) -> np.ndarray:
        return RADIUS * solution.linear

    def edge_fields(self, solution: Solution) -> dict[str, np.ndarray]:
        cos_cos, cos_sin, sin_cos, sin_sin = -(RADIUS**2) / 2 * solution.values.T
        return {
            "strength": self.interactions(solution)[0],
            "cos_difference": cos_cos + sin_sin,
            "sin_difference": sin_cos - cos_sin,
            "cos_sum": cos_cos - sin_sin,
            "sin_sum": sin_cos + cos_sin,
        }

    def normalisable(self, solution: Solution) -> bool:
        return True


def _corner(sums: Sums) -> np.ndarray:
    return sums["weight"].reshape(-1, 3)[:, [[0, 1], [1, 2]]]


def _borders(sums: Sums) -> list[np.ndarray]:
    size = len(sums["slope"])
    return [sums["border"].reshape(-1, 3, size)[:, t : t + 2].reshape(size, size) for t in (0, 1)]
