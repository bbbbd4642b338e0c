from numbers import Integral
from typing import Any, Self

import numpy as np

from zfree._checks import number, one_of
from zfree.domains import Domain
from zfree.families import Family
from zfree.graph.base import BaseGraph, checked_alphas, falling_shares, warn_unless_converged
from zfree.graph.fitted import Fitted
from zfree.graph.folds import Fold, make_folds
from zfree.graph.path import Path, warn_of_ridge, why_unbounded
from zfree.graph.problem import Problem
from zfree.graph.search import Search, search
from zfree.graph.solver import AUTOMATIC_RIDGE, Options, Solver, has_too_few_rows
from zfree.graph.sums import Sums
from zfree.score.diagnostics import warn

_GRID = 0.88 ** np.arange(73)  # down to a ten-thousandth of the largest alpha
_ROWS_TO_REFIT = 150  # On simulated wide tables with fewer, the penalised fit found edges better.


class ScoreGraphCV(BaseGraph):
    """A ``ScoreGraph`` that chooses its own alpha. The edges do not depend on the columns' units.

    Parameters
    ----------
    family, domain, standardize, tol, ridge, max_iter, n_jobs : as in ``ScoreGraph``
    alphas : None goes down from the least alpha that gives no edge, until the criterion has turned.
        Or a list, or how many to spread evenly in log down to a hundredth of that alpha.
    cv : how many folds, of which row i is in fold i % cv; or a scikit-learn splitter, or its splits
    criterion : "cv" for the held-out score, or "ebic" for the extended BIC, which is quicker
    refit : whether each alpha is judged, and the result given, by the unpenalised fit on its edges.
        That chooses far fewer false edges. "auto" refits unless a fold has under 150 rows and more
        columns, and keeps the penalised values on the same edges if the refit cannot be normalised.
    gamma : the extended BIC's γ

    Attributes
    ----------
    alpha_ : the chosen alpha
    cv_results_ : a dict of arrays, with an entry for each alpha that was tried
    interaction_, linear_, edges_ : as in ``ScoreGraph``, fitted to all rows
    """

    def __init__(
        self,
        family: Family | None = None,
        domain: Domain | None = None,
        *,
        alphas: Any = None,
        cv: Any = 5,
        criterion: str = "cv",
        gamma: float = 0.5,
        standardize: bool = True,
        tol: float = 1e-6,
        ridge: float | str = "auto",
        refit: bool | str = "auto",
        max_iter: int = 100_000,
        n_jobs: int | None = None,
    ) -> None:
        self.family = family
        self.domain = domain
        self.alphas = alphas
        self.cv = cv
        self.criterion = criterion
        self.gamma = gamma
        self.standardize = standardize
        self.tol = tol
        self.ridge = ridge
        self.refit = refit
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    @property
    def cv_results_(self) -> dict[str, np.ndarray]:
        return self._fit().search or {}

    def fit(self, X: Any, y: object = None, groups: Any = None) -> Self:
        """Fit an array, a frame or a Dask collection. No fold splits one of the ``groups``."""
        options = self._options(self.refit == "auto" or self.refit)
        ridge, gamma = self._given_ridge(), number(self.gamma, "gamma", least=0)
        one_of(self.criterion, "criterion", ("cv", "ebic"))
        problem = self._problem(X)
        rows = problem.data.rows
        if self.criterion == "cv":
            folds, sums = make_folds(problem, self.cv, groups)
        else:
            folds = [Fold(sums := problem.sums(), None)]
        fewest = min(fold.train["count"] for fold in folds)
        # Unless its edges are refitted, a wide table's best alpha lies where K has no bound.
        needs_ridge = has_too_few_rows(problem, fewest) and (
            fewest < _ROWS_TO_REFIT or not options.refit
        )
        if needs_ridge and self.refit == "auto" and self.criterion == "cv":
            options = options._replace(refit=False)

        def attempt(folds: list[Fold], ridge: float) -> Search:
            alphas = self._alphas(problem, sums, ridge, options)
            return search(problem, folds, alphas, ridge, options, gamma, self.alphas is None)

        def final(alpha: float | None, options: Options) -> Fitted:
            path = Path(problem, sums, ridge or 0.0, options)
            if alpha is None or not (solutions := path.solve([alpha])):
                raise ValueError(f"{why_unbounded(problem, fewest, None)} Raise alphas or ridge.")
            fitted = Fitted(problem.model, solutions[0], problem.data.names, rows, results)
            if self.refit == "auto" and options.refit and fitted.normalisable is False:
                return final(alpha, options._replace(refit=False))
            return fitted

        found = None if ridge is None and needs_ridge else attempt(folds, ridge or 0.0)
        if found is None or (ridge is None and found.diverged):
            warn_of_ridge(problem, fewest, None)
            found = attempt(folds, ridge := AUTOMATIC_RIDGE)
        folds.clear()
        results = found.results
        fitted = final(found.alpha, options)
        edges = len(fitted.solution.pairs)
        if self.criterion == "cv" and self.alphas is None and edges < fitted.nodes / 2:
            by_ebic = attempt([Fold(sums, None)], ridge or 0.0)
            if _outliers_hide_edges(edges, by_ebic.edges):
                fitted = final(by_ebic.alpha, options)
        warn_unless_converged([fitted.solution], options)
        return self._keep(fitted)

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        if not isinstance(self.cv, Integral | None):
            state["settings"]["cv"] = f"a {type(self.cv).__name__}, which was not saved"
        return state

    def _alphas(self, problem: Problem, sums: Sums, ridge: float, options: Options) -> np.ndarray:
        if self.alphas is None:
            shares = _GRID
        elif isinstance(self.alphas, Integral):
            shares = falling_shares(self.alphas, 0.01)
        else:
            return np.unique(checked_alphas(self.alphas))[::-1]
        return shares * Solver(problem, sums, ridge, options).alpha_max()


def _outliers_hide_edges(by_folds: int, by_ebic: float) -> bool:
    """One extreme held-out row can outweigh all others, and it scores best under no edge.

    Otherwise the extended BIC is the stricter of the two.
    """
    if hidden := by_ebic >= 4 * (by_folds + 1):
        warn(
            f"Cross-validation finds {by_folds:,} edges but the extended BIC finds {by_ebic:,.0f}, "
            "so the extended BIC chose alpha. A few extreme rows do that: take logarithms of "
            "counts, or clip outliers."
        )
    return hidden
