import copy
from numbers import Integral
from typing import Any, Self

import numpy as np

from zfree._checks import number, whole_number
from zfree.domains import Domain
from zfree.families import Family
from zfree.graph.base import BaseGraph, checked_alphas, falling_shares, warn_unless_converged
from zfree.graph.fitted import Fitted
from zfree.graph.path import Path, warn_of_ridge, why_unbounded
from zfree.graph.stability import edge_frequencies
from zfree.score.diagnostics import warn


class ScoreGraph(BaseGraph):
    """Which columns interact: a sparse pairwise model, fitted by score matching.

    It minimises J + alpha Σ_{j≠k} |K_jk|, so each edge is counted twice and the diagonal is free.
    ``ScoreGraphCV`` chooses alpha for you.

    Parameters
    ----------
    family : ``Gaussian()`` (the default), ``Power(a, b)``, ``TorusGraph()`` or ``Aitchison()``
    domain : ``Real()``, ``Positive()`` or ``Box(low, high)``; by default, the family's own
    alpha : the penalty. With standardised Gaussian columns, 1 or more gives no edge.
    standardize : fit the columns divided by their standard deviations, so that the edges do not
        depend on their units. K and η are reported in the units of X either way.
    tol : the relative KKT residual to stop at
    ridge : multiplies the diagonal of M by 1 + ridge. "auto" adds one, with a warning, only where
        K would otherwise grow without bound.
    refit : keep the edges that the penalty chose, and fit them again without it
    linear_penalty : adds linear_penalty · alpha · Σ |η_j|
    max_iter : the most iterations for each alpha
    n_jobs : threads; None is every core. The result does not depend on it.

    Attributes
    ----------
    interaction_ : K, a SciPy sparse array
    linear_ : η
    edges_ : a structured array with the columns' names; ``pandas.DataFrame(edges_)`` takes it
    """

    def __init__(
        self,
        family: Family | None = None,
        domain: Domain | None = None,
        alpha: float = 0.1,
        *,
        standardize: bool = True,
        tol: float = 1e-6,
        ridge: float | str = "auto",
        refit: bool = False,
        linear_penalty: float = 0.0,
        max_iter: int = 100_000,
        n_jobs: int | None = None,
    ) -> None:
        self.family = family
        self.domain = domain
        self.alpha = alpha
        self.standardize = standardize
        self.tol = tol
        self.ridge = ridge
        self.refit = refit
        self.linear_penalty = linear_penalty
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit an array, a frame or a Dask collection with a row for each observation."""
        [fitted] = self._solve(X, [number(self.alpha, "alpha", least=0)])
        return self._keep(fitted)

    def path(self, X: Any, alphas: Any = 30) -> list[Self]:
        """A fitted copy of this graph for each alpha, in the order given. It needs no earlier fit.

        A whole number asks for that many, falling evenly in log from the least alpha that gives no
        edge to a tenth of it. With ``ridge=0``, alphas at which K diverges are left out.
        """
        graphs = []
        for fitted in self._solve(X, alphas):
            graph = copy.copy(self)
            graph.alpha, graph._fitted = fitted.solution.alpha, fitted
            graphs.append(graph)
        return graphs

    def stability(self, X: Any, n_subsamples: int = 100, random_state: Any = None) -> np.ndarray:
        """How often each edge is chosen at this alpha, among random halves of the rows.

        A structured array of source, target and frequency, the most frequent first. It lists the
        edges that were ever chosen, and needs no earlier fit.
        """
        options, ridge = self._options(refit=False), self._given_ridge()
        alpha = number(self.alpha, "alpha", least=0)
        count = whole_number(n_subsamples, "n_subsamples", 1)
        problem = self._problem(X, self._linear_penalty())
        return edge_frequencies(problem, alpha, ridge, options, count, random_state)

    def _linear_penalty(self) -> float:
        return number(self.linear_penalty, "linear_penalty", least=0)

    def _solve(self, X: Any, alphas: Any) -> list[Fitted]:
        """The fits that exist, in the order of ``alphas``."""
        options, ridge = self._options(self.refit), self._given_ridge()
        if counted := isinstance(alphas, Integral):
            alphas = falling_shares(alphas, 0.1)
        else:
            alphas = checked_alphas(alphas)
        problem = self._problem(X, self._linear_penalty())
        path, rows = Path(problem, problem.sums(), ridge, options), problem.data.rows
        if counted:
            alphas *= path.alpha_max()
        order = np.argsort(-alphas, kind="stable")
        solutions = path.solve(alphas[order].tolist())

        if len(solutions) < len(alphas):
            reason = why_unbounded(problem, rows, alphas[order[len(solutions)]])
            if not solutions:
                raise ValueError(f"{reason} Raise alpha or ridge.")
            warn(f"{reason} The path stops there.")
        if ridge is None and (first := next((each for each in solutions if each.ridge), None)):
            warn_of_ridge(problem, rows, first.alpha)
        warn_unless_converged(solutions, options)
        ranks = np.argsort(order[: len(solutions)])
        return [Fitted(problem.model, solutions[rank], problem.data.names, rows) for rank in ranks]
