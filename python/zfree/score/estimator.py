"""The estimator that users hold. It validates, and keeps one immutable fit."""

import operator
import pickle
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted

from zfree._checks import whole_number
from zfree._runtime import require_memory, thread_count
from zfree.domains import Domain, Real
from zfree.families import Custom, Family
from zfree.io.model_file import Saveable
from zfree.score import fitting, gaussian
from zfree.score.data import Data, as_data
from zfree.score.density import scoring_domain
from zfree.score.diagnostics import warn
from zfree.score.gaussian import AnyFit
from zfree.score.normalisable import VERDICTS
from zfree.score.rows import AtRows
from zfree.score.sampling import run_chains
from zfree.score.sandwich import sandwich
from zfree.score.summary import Summary
from zfree.score.table import Table, require_same_columns


class Comparison(NamedTuple):
    difference: float
    standard_error: float


class ScoreMatching(DensityMixin, BaseEstimator, Saveable):
    """Fits log p(x) = θᵀF(x) + b(x) + constant in closed form, without the constant.

    θ minimises J = ½ θᵀMθ + θᵀr, Hyvärinen's score-matching objective, so θ = −M⁻¹r.

    Parameters
    ----------
    family : the statistics F, from ``zfree.families``. The default is ``Gaussian()``.
    domain : where the data can lie, from ``zfree.domains``. The default is the family's own.
    base : None, or the logarithm b(x) of a base measure, written as for ``Custom``
    fixed : None, or a dict from a statistic's name or position to the value at which it is held
    ridge : λ in the penalty ½ λ |θ|², or "cv" to choose it. The default is 0; for Flexible, "cv".
    robust : Windham's c. Above 0, rows of low density count for less; 0.1 to 0.5 is usual.
    n_jobs : threads. The default is every core. Any number gives the same bits.

    Attributes
    ----------
    theta_, statistic_names_ : the estimate, and the statistic that each entry multiplies
    M_, r_, objective_ : the two parts of J, and J at the estimate
    normalisable_ : "yes", "no" or "unknown"
    family_, domain_, ridge_ : the settings, with all that the data decided
    parameters_ : a named family's usual parameters. Each is an attribute too, such as ``mean_``.

    Examples
    --------
    >>> fit = ScoreMatching(families.Gamma()).fit(X)
    >>> fit.shape_, fit.rate_, fit.summary(X)
    """

    _fit: AnyFit
    theta_: np.ndarray
    family_: Family
    domain_: Domain

    def __init__(
        self,
        family: Family | None = None,
        domain: Domain | None = None,
        *,
        base: Any = None,
        fixed: dict[Any, float] | None = None,
        ridge: float | str | None = None,
        robust: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.family = family
        self.domain = domain
        self.base = base
        self.fixed = fixed
        self.ridge = ridge
        self.robust = robust
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit an array, a data frame or a Dask collection, with a row for each observation."""
        choices, data = self._choices(), as_data(X, sample_weight, self.n_jobs)
        _ignore(y, sample_weight)
        with fitting.plain_overflow():
            return self._adopt(fitting.fit(choices, data))

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows. The family, the domain's weight and the ridge stay as they were first set."""
        if not hasattr(self, "_fit"):
            return self.fit(X, y, sample_weight)
        fit = _additive(self._fit, "partial_fit")
        _ignore(y, sample_weight)
        with fitting.plain_overflow():
            return self._adopt(fit.extended(self._data(X, sample_weight, fit)))

    def merge(self, other: "ScoreMatching") -> Self:
        """Add another fit's rows to this one, which must have the same model and weight."""
        check_is_fitted(self)
        ours, theirs = _additive(self._fit, "merge"), _additive(_fitted(other)._fit, "merge")
        if reason := ours.model.difference(theirs.model):
            raise ValueError(f"These fits cannot be merged, because {reason}")
        with fitting.plain_overflow():
            return self._adopt(gaussian.merged(ours, theirs))

    def score_samples(self, X: Any) -> np.ndarray:
        """θᵀF(x) + b(x) for each row: the log density, up to its constant."""
        fit = self._current()
        return self._data(X, None, fit).map(AtRows.of(fit).log_density)

    def grad_log_density(self, X: Any) -> np.ndarray:
        """The gradient of the log density at each row; on a surface, its part along the surface."""
        fit = self._current()
        return self._data(X, None, fit).map(AtRows.of(fit).gradient, (fit.model.columns,))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """−J on X. Higher is better, among fits with the same domain, weight and units."""
        fit = self._current()
        _ignore(y, sample_weight)
        weight, total, *_ = self._score_sums(self._data(X, sample_weight, fit), fit, None)
        return float(total / weight)

    def compare(self, other: "ScoreMatching", X: Any, sample_weight: Any = None) -> Comparison:
        """This fit's score on held-out X, less the other's; or an error if they do not compare."""
        ours, theirs = self._current(), _fitted(other)._current()
        if scoring_domain(ours.model.domain) != scoring_domain(theirs.model.domain):
            raise ValueError(
                f"These scores cannot be compared, because their weights differ: {self.domain_!r} "
                f"and {other.domain_!r}. Fit one first, and give the other domain=fit.domain_."
            )
        data = other._data(self._data(X, sample_weight, ours), None, theirs)
        weight, total, v2, v2s, v2s2 = self._score_sums(data, ours, AtRows.of(theirs))
        mean = total / weight
        return Comparison(
            float(mean), float(np.sqrt(max(v2s2 - 2 * mean * v2s + mean**2 * v2, 0)) / weight)
        )

    def cross_validate(self, X: Any, folds: int = 5, sample_weight: Any = None) -> np.ndarray:
        """The score of each fold under the fit to the others, at about the cost of one fit.

        Row i is in fold i % folds. It needs no earlier fit, and changes none.
        """
        choices, data = self._choices(), as_data(X, sample_weight, self.n_jobs)
        with fitting.plain_overflow():
            return fitting.cross_validate(choices, data, whole_number(folds, "folds", least=2))

    def summary(
        self, X: Any, sample_weight: Any = None, clusters: Any = None, frequency: bool = False
    ) -> Summary:
        """Standard errors, intervals and tests, from the rows and weights that were fitted.

        ``clusters`` labels rows that may depend on each other. Weights are taken as sampling
        weights, or with ``frequency=True`` as counts of identical rows.
        """
        fit = self._current().general
        return Summary(fit, sandwich(fit, self._data(X, sample_weight, fit), clusters, frequency))

    def sample(self, n: int = 1, random_state: Any = None) -> np.ndarray:
        """Draw n rows: exactly if the family can, or else by Markov chains."""
        fit, n = self._current(), whole_number(n, "n", least=1)
        model, random = fit.model, np.random.default_rng(random_state)
        if fit.normalisable is False:
            raise ValueError(
                "This fit cannot be normalised, so there is no distribution to sample."
            )
        require_memory(24 * n * model.columns, f"Drawing {n:,} rows", "Draw them in parts.")
        draws = None
        if model.as_named and fit.normalisable:
            draws = model.family.draw(fit.parameters, model.domain, n, random)
        if draws is None:
            draws = run_chains(fit.general, n, random, thread_count(self.n_jobs))
        return draws

    @property
    def M_(self) -> np.ndarray:
        return self._current().general.equations[0]

    @property
    def r_(self) -> np.ndarray:
        return self._current().general.equations[1]

    @property
    def statistic_names_(self) -> list[str]:
        return list(self._current().model.statistic_names)

    @property
    def objective_(self) -> float:
        return self._current().objective

    @property
    def normalisable_(self) -> str:
        return VERDICTS[self._current().normalisable]

    @property
    def parameters_(self) -> dict[str, Any]:
        return {
            name: value.copy() if np.ndim(value) else value
            for name, value in self._current().parameters.items()
        }

    def __getattr__(self, name: str) -> Any:
        if (
            "_fit" in vars(self)
            and not name.startswith("_")
            and name[:-1] in self._fit.parameters
            and name[-1] == "_"
        ):
            return self.parameters_[name[:-1]]
        return object.__getattribute__(self, name)

    def _choices(self) -> fitting.Choices:
        return fitting.Choices.of(
            self.family, self.domain, self.base, self.fixed, self.ridge, self.robust
        )

    def _adopt(self, fit: AnyFit, quiet: bool = False) -> Self:
        if not quiet and fit.normalisable is False:
            warn(
                "The fitted density cannot be normalised: its integral is infinite. It still "
                "describes the shape near the data, but it is no distribution."
            )
        model = fit.model
        state = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        state |= {"_fit": fit, "theta_": fit.theta.copy(), "ridge_": fit.ridge}
        state |= {"family_": model.family, "domain_": model.domain, "n_features_in_": model.columns}
        if model.names is not None:
            state["feature_names_in_"] = np.array(model.names, object)
        self.__dict__ = state  # at once, so that no reader or interruption finds half of each
        return self

    def _current(self) -> AnyFit:
        """The fit, with the user's ``theta_`` if they have changed it."""
        state = vars(_fitted(self))
        fit, theta = state["_fit"], np.asarray(state["theta_"], float)
        if np.array_equal(theta, fit.theta):
            return fit
        if theta.shape != fit.theta.shape or not np.isfinite(theta).all():
            raise ValueError(
                f"theta_ must be finite and of shape {fit.theta.shape}, not {theta.shape}."
            )
        return fit.general.with_theta(theta.copy())

    def _data(self, X: Any, sample_weight: Any, fit: AnyFit) -> Data:
        data = as_data(X, sample_weight, self.n_jobs)
        shape = Table(np.empty((0, data.columns)), data.names)
        require_same_columns(shape, fit.model.columns, fit.model.names, type(self).__name__)
        return data

    @staticmethod
    def _score_sums(data: Data, fit: AnyFit, minus: AtRows | None) -> np.ndarray:
        sums = data.reduce(partial(AtRows.of(fit).score_sums, minus=minus), operator.add)
        if sums[0] == 0:
            raise ValueError("Every sample_weight is zero, so there is nothing to score.")
        return sums

    def _traced_settings(self) -> dict[str, Any]:
        """The settings, with each Python function replaced by what it was traced to."""
        settings, model = self.get_params(deep=False), self._fit.model
        stored, own_domain = model._state(), model.family.domain()
        if self.domain is not None:
            settings["domain"] = self.domain.traced(model.columns, own_domain)
        if isinstance(stored["family"], Custom):  # which knows no domain or base of its own
            settings["domain"] = settings["domain"] or own_domain.traced(model.columns, Real())
            return settings | {name: stored[name] for name in ("family", "base", "fixed")}
        return settings | {"base": None if self.base is None else model.base}

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        try:
            pickle.dumps((self.family, self.domain, self.base))
        except (pickle.PicklingError, AttributeError):  # a lambda
            state |= self._traced_settings() if "_fit" in state else {}
        return state

    def _state(self) -> dict[str, Any]:
        return {"fit": self._current(), "settings": self._traced_settings()}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        if not isinstance(state["fit"], AnyFit):
            raise ValueError("it holds no fit.")
        return cls(**state["settings"])._adopt(state["fit"], quiet=True)

    def _describe(self) -> dict[str, Any]:
        fit = self._current()
        return {
            "family": type(fit.model.family).__name__,
            "domain": type(fit.model.domain).__name__,
            "columns": fit.model.names or fit.model.columns,
            "rows": fit.columns.rows,
            "statistics": len(fit.theta),
            "objective": fit.objective,
            "normalisable": self.normalisable_,
        }


def _fitted(estimator: Any) -> ScoreMatching:
    if not isinstance(estimator, ScoreMatching):
        raise ValueError(f"Expected a fitted ScoreMatching, not a {type(estimator).__name__}.")
    check_is_fitted(estimator, "_fit")
    return estimator


def _additive(fit: AnyFit, method: str) -> AnyFit:
    if fit.robust:
        raise ValueError(f"A robust fit needs all of its rows at once, so it has no {method}.")
    return fit


def _ignore(y: Any, sample_weight: Any) -> None:
    if y is not None and sample_weight is None:
        warn("The second argument, y, is ignored. Pass row weights as sample_weight=.")
