"""log p = −½ log(x)ᵀK log(x) + ηᵀlog x on the simplex, where every row of K adds up to zero.

It is fitted in the centred log-ratios y, which treat all parts alike. With the Jacobian, the score
there is −Ky + β − τx, where β = η + 1 and τ = Σβ. Its divergence is −tr K − τ(1 − |x|²).
"""

from dataclasses import dataclass

import numpy as np

from zfree.graph.models.base import Minimum, Model, Quadratic, is_definite
from zfree.graph.solution import Solution
from zfree.graph.sums import Sums, cross, gram_sums
from zfree.score.data import Block
from zfree.score.table import Names, first_true, place


@dataclass
class AitchisonModel(Model):
    @property
    def shares_gram(self) -> bool:
        return True

    def sums(self, block: Block, whole: bool) -> Sums:
        if block.values.min() == 0:
            row, column = first_true(block.values == 0)
            where = place(block.first_row + row, column, block.names)
            raise ValueError(
                f"Aitchison needs the logarithm of every part, but {where} is 0. Replace the zeros "
                "as your field does, or fit the counts with Power(a=0.5, b=0.5), which takes zeros."
            )
        x = block.values / block.values.sum(axis=1, keepdims=True)
        y = np.log(x)
        y -= y.mean(axis=1, keepdims=True)
        sums = gram_sums(None, y, block.threads, whole)
        sums.update(
            x=x.sum(axis=0), y=y.sum(axis=0), xy=cross(x, y, block.threads), xx=(x * x).sum()
        )
        return sums

    def quadratic(self, sums: Sums, ridge: float, names: Names) -> Quadratic:
        count, nodes = sums["count"], len(sums["y"])
        mean = np.broadcast_to(sums["y"] / count, (nodes, nodes))
        # K_jj = −Σ_k K_jk, so node j regresses on the differences y_k − y_j. β_j centres them.
        own = sums["gram"] - np.outer(sums["y"], mean[0])
        variance = own.diagonal()
        mixing = np.tile([[0.0, -1, 0], [-1, 0, 0], [0, 0, -count]], (nodes, 1, 1))
        mixing[:, 1, 1] = variance
        link = sums["xy"] - np.outer(sums["x"], mean[0])
        link -= link.diagonal()[:, None].copy()
        curvature, slope = _concentration_terms(sums)
        return Quadratic(
            [own, np.broadcast_to(np.ones(nodes), own.shape), mean],
            mixing,
            np.zeros((nodes, 3)),
            count + slope / curvature * link,
            ridge * (variance + variance[:, None] - 2 * own) if ridge else None,
            score_size=np.full(nodes, float(count)),
            feature_size=np.ones(nodes),
            constant=-(slope**2) / curvature / 2,
            coupling=link / np.sqrt(curvature),
        )

    def recover(
        self, sums: Sums, quadratic: Quadratic, minimum: Minimum
    ) -> tuple[np.ndarray, np.ndarray]:
        curvature, slope = _concentration_terms(sums)
        tau = slope / curvature - minimum.coupled / np.sqrt(curvature)
        diagonal = -minimum.projections[:, 1]
        beta = minimum.projections[:, 2] + (diagonal * sums["y"] + tau * sums["x"]) / sums["count"]
        return diagonal, beta[:, None] - 1

    def loss(self, sums: Sums, solution: Solution) -> float:
        K, beta, count = solution.matrix(), solution.linear[:, 0] + 1, sums["count"]
        tau = beta.sum()
        square = sums.quadratic_form(K, 1) + count * beta @ beta + tau**2 * sums["xx"]
        link = tau * K.multiply(sums["xy"]).sum() - beta @ (K @ sums["y"] + tau * sums["x"])
        return square / 2 + link - count * solution.diagonal.sum() - tau * (count - sums["xx"])

    def linear(self, solution: Solution) -> np.ndarray:
        return solution.linear[:, 0]

    def normalisable(self, solution: Solution) -> bool | None:
        K = solution.matrix().toarray()[1:, 1:]
        slack = 1e-9 * (abs(K).max() or 1) * np.eye(len(K))
        if is_definite(K - slack):
            return True
        if not is_definite(K + slack):
            return False
        return bool((solution.linear > -1).all()) or None


def _concentration_terms(sums: Sums) -> tuple[float, float]:
    """c and b of ½ c τ² − b τ, the terms of n·J in τ alone once β is minimised out."""
    return sums["xx"] - sums["x"] @ sums["x"] / sums["count"], sums["count"] - sums["xx"]
