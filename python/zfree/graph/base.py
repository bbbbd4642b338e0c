"""What ScoreGraph and ScoreGraphCV share: their settings' checks, and all that follows a fit."""

import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from zfree._checks import flag, number, positive_number, whole_number
from zfree._optional import import_extra
from zfree._runtime import thread_count
from zfree.domains import Domain
from zfree.families import Family
from zfree.graph.export import write_edges
from zfree.graph.fitted import Fitted
from zfree.graph.problem import Problem, checked_columns, named_data, settle_model
from zfree.graph.solution import Solution
from zfree.graph.solver import Options
from zfree.io.atomic import PathLike
from zfree.io.model_file import Saveable
from zfree.score.diagnostics import warn
from zfree.score.normalisable import VERDICTS
from zfree.score.table import Table, require_same_columns

if TYPE_CHECKING:
    import networkx


class BaseGraph(BaseEstimator, Saveable):
    family: Family | None
    domain: Domain | None
    standardize: bool
    tol: float
    ridge: float | str
    max_iter: int
    n_jobs: int | None

    _fitted: Fitted

    @property
    def interaction_(self) -> sparse.csr_array:
        """K, in the units of X. For a torus graph, the norm of each edge's four parameters."""
        return self._fit().interaction

    @property
    def linear_(self) -> np.ndarray:
        """η, in the units of X. For a torus graph, the coefficients of each cosine and sine."""
        return self._fit().linear

    @property
    def edges_(self) -> np.ndarray:
        """A structured array, strongest first: source, target, strength and interaction."""
        return self._fit().edges

    @property
    def alpha_(self) -> float:
        return self._fit().solution.alpha

    @property
    def ridge_(self) -> float:
        return self._fit().solution.ridge

    @property
    def refit_(self) -> bool:
        """Whether K and η were fitted again on the edges, without the penalty."""
        return self._fit().solution.refit

    @property
    def domain_(self) -> Domain:
        """The domain, with its weight settled."""
        return self._fit().model.domain

    @property
    def objective_(self) -> float:
        """The minimum that was reached, penalty included, on the columns as they were fitted."""
        return self._fit().solution.objective

    @property
    def residual_(self) -> float:
        """The relative KKT residual. The fit has converged if it is at most ``tol``."""
        return self._fit().solution.residual

    @property
    def n_iter_(self) -> int:
        return self._fit().solution.steps

    @property
    def normalisable_(self) -> str:
        """Whether K and η make a density: "yes", "no" or "unknown"."""
        return VERDICTS[self._fit().normalisable]

    @property
    def n_features_in_(self) -> int:
        return self._fit().nodes

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self._fit().names is None:
            raise AttributeError("feature_names_in_ is missing, as X had no column names.")
        return self._fit().labels

    def score(self, X: Any, y: object = None) -> float:
        """−J on X, under the fit's scales and weight. Higher is better."""
        fitted, data = self._fit(), named_data(X, self.n_jobs)
        outline = Table(np.empty((0, data.columns)), data.names)
        require_same_columns(outline, fitted.nodes, fitted.names, type(self).__name__)
        checked_columns(data, fitted.model.domain)
        sums = Problem(fitted.model, data, thread_count(self.n_jobs)).sums()
        if not np.isfinite(loss := fitted.model.loss(sums, fitted.solution)):
            raise ValueError("The score overflows: X has values far beyond those of the fit.")
        return -float(loss) / sums["count"]

    def ebic(self, gamma: float = 0.5) -> float:
        """genscore's extended BIC, 2n·objective + E log n + 2γ log C(pairs, E). Lower is better.

        Its first term has units and the others have none, so ``ScoreGraphCV`` rescales it.
        """
        solution, rows = self._fit().solution, self._fit().rows
        return 2 * rows * solution.objective + bic_penalty(
            solution, rows, number(gamma, "gamma", 0)
        )

    def to_networkx(self) -> "networkx.Graph":
        """A node for each column. Edges carry the fields of ``edges_``, and weight = |strength|."""
        fitted, graph = self._fit(), import_extra("networkx", "plot").Graph()
        graph.add_nodes_from(fitted.labels.tolist())
        fields = (fitted.edges.dtype.names or ())[2:]
        for source, target, *values in fitted.edges.tolist():
            attributes = dict(zip(fields, values, strict=True))
            graph.add_edge(source, target, weight=abs(attributes["strength"]), **attributes)
        return graph

    def write_edges(self, path: PathLike) -> None:
        """Write ``edges_`` as .csv, .tsv, .parquet, .jsonl or .graphml."""
        fitted = self._fit()
        write_edges(path, fitted.labels.tolist(), fitted.edges)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def _fit(self) -> Fitted:
        if not hasattr(self, "_fitted"):
            check_is_fitted(self)
        return self._fitted

    def _problem(self, X: Any, linear_penalty: float = 0.0) -> Problem:
        threads, data = thread_count(self.n_jobs), named_data(X, self.n_jobs)
        standardize = flag(self.standardize, "standardize")
        model = settle_model(data, self.family, self.domain, standardize, linear_penalty)
        return Problem(model, data, threads)

    def _options(self, refit: object) -> Options:
        max_iter = min(whole_number(self.max_iter, "max_iter", 1), 2**62)
        return Options(positive_number(self.tol, "tol"), max_iter, flag(refit, "refit"))

    def _given_ridge(self) -> float | None:
        """None if the ridge is automatic."""
        if isinstance(self.ridge, str) and self.ridge == "auto":
            return None
        return number(self.ridge, 'ridge, unless it is "auto",', 0, 10**6)

    def _keep(self, fitted: Fitted) -> Self:
        if fitted.normalisable is False:
            warn(
                "The fitted K and η cannot be normalised to a density. The edges are still the "
                "score-matching estimate; a larger alpha or a ridge usually gives a density."
            )
        self._fitted = fitted
        return self

    def _describe(self) -> dict[str, Any]:
        fitted = self._fit()
        return {
            "family": repr(fitted.model.family),
            "domain": type(self.domain_).__name__,
            "rows": fitted.rows,
            "columns": fitted.nodes,
            "edges": len(fitted.solution.pairs),
            "alpha": self.alpha_,
            "ridge": self.ridge_,
            "residual": self.residual_,
        }

    def _state(self) -> dict[str, Any]:
        return {"settings": self.get_params(deep=False), "fitted": self._fit()}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        if not isinstance(state["fitted"], Fitted):
            raise ValueError("it holds no fitted graph.")
        self = cls(**state["settings"])
        self._fitted = state["fitted"]
        return self


def bic_penalty(solution: Solution, rows: int, gamma: float) -> float:
    edges, pairs = len(solution.pairs), math.comb(len(solution.diagonal), 2)
    choices = math.lgamma(pairs + 1) - math.lgamma(edges + 1) - math.lgamma(pairs - edges + 1)
    return solution.values.size * math.log(rows) + 2 * gamma * choices


def falling_shares(count: object, last: float) -> np.ndarray:
    """Shares of the least alpha that gives no edge, falling evenly in log."""
    return np.geomspace(1, last, whole_number(count, "alphas", 1, 10_000))


def checked_alphas(alphas: Any) -> np.ndarray:
    if np.ndim(alphas) != 1 or len(alphas) == 0:
        raise ValueError(f"alphas must be a list of penalties, or how many to try, not {alphas!r}.")
    return np.array([number(alpha, "alpha", least=0) for alpha in alphas])


def warn_unless_converged(solutions: Sequence[Solution], options: Options) -> None:
    worst = max(solutions, key=lambda solution: solution.residual, default=None)
    if worst is not None and worst.residual > options.tol:
        advice = "Raise max_iter or alpha" if worst.steps >= options.max_iter else "Raise tol"
        warnings.warn(
            f"The fit at alpha={worst.alpha:.3g} has not converged: after {worst.steps} iterations "
            f"its relative KKT residual is {worst.residual:.2g}, above tol={options.tol:g}. "
            f"{advice}.",
            ConvergenceWarning,
            stacklevel=4,
        )
