"""The bridge to the C++ solver."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zfree._native import graph as kernels
from zfree._runtime import Progress, memory_limit
from zfree.graph.models.base import Minimum
from zfree.graph.problem import Problem
from zfree.graph.solution import Solution
from zfree.graph.sums import Sums

# With too few rows M is singular, and K grows without bound below some alpha. It counts as diverged
# once M keeps less than this share of its diagonal along K. Otherwise only rounding sets a floor.
_FLATNESS = 0.01

# On simulated graphs with fewer rows than columns, 0.03 to 0.1 found the edges best.
AUTOMATIC_RIDGE = 0.05


class Options(NamedTuple):
    tol: float
    max_iter: int
    refit: bool


def has_too_few_rows(problem: Problem, rows: int) -> bool:
    """Whether M may be singular for want of rows."""
    return rows <= problem.data.columns * problem.model.width + 1


class Solver:
    """Solves one problem at falling alphas, each from the last solution."""

    def __init__(
        self, problem: Problem, sums: Sums, ridge: float, options: Options, among: int = 1
    ) -> None:
        """It shares the machine's memory ``among`` that many solvers."""
        self._problem, self._sums, self._ridge = problem, sums, ridge
        self._refit = options.refit
        self._quadratic = problem.model.quadratic(sums, ridge, problem.data.names)
        parts = self._quadratic._asdict()
        del parts["constant"]
        parts["mixing"] = parts["mixing"].reshape(len(parts["mixing"]), -1)
        singular = ridge == 0 and has_too_few_rows(problem, sums["count"])
        self._path = kernels.Path(
            width=problem.model.width,
            **sums.gram_arguments(),
            **parts,
            flatness=_FLATNESS if singular else 0.0,
            # Asking the system takes longer than a small problem does.
            memory=memory_limit() / (1 + among) if problem.data.columns > 256 else 2**32,
            tolerance=options.tol,
            max_steps=options.max_iter,
            refit=options.refit,
        )

    def alpha_max(self) -> float:
        """The least alpha that gives no edge."""
        return self._path.alpha_max(self._problem.threads) / self._sums["count"]

    def solve(self, alphas: Sequence[float], progress: Progress = None) -> list[Solution]:
        """The solutions, up to the first alpha that has none."""
        count = self._sums["count"]  # The kernel minimises n·J.
        totals = np.minimum(alphas, 1e280) * count
        minima = map(Minimum._make, self._path.solve(totals, self._problem.threads, progress))
        return [
            Solution(
                minimum.pairs,
                minimum.values,
                *self._problem.model.recover(self._sums, self._quadratic, minimum),
                alpha=float(alpha),
                ridge=self._ridge,
                refit=self._refit,
                objective=float(minimum.objective + self._quadratic.constant) / count,
                residual=minimum.residual,
                steps=minimum.steps,
            )
            for alpha, minimum in zip(alphas, minima, strict=False)
        ]
