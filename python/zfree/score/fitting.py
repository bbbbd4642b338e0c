"""From an estimator's settings and some data to a fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from zfree._checks import number
from zfree.domains import Domain
from zfree.families import Family, Gaussian
from zfree.score import diagnostics, robust, selection
from zfree.score.algebra.smoothness import require_periodic, require_smooth
from zfree.score.basis import Basis, Frame
from zfree.score.data import Data
from zfree.score.density import scoring_domain
from zfree.score.equations import SingularMError
from zfree.score.fit import Fit
from zfree.score.gaussian import AnyFit, GaussianFit, has_closed_form
from zfree.score.model import Model, as_base, as_fixed
from zfree.score.sums import Accumulator
from zfree.score.survey import Survey, survey


class Choices(NamedTuple):
    """An estimator's settings, checked."""

    family: Family
    domain: Domain | None
    base: Any
    fixed: dict[int | str, float]
    ridge: float | None  # None: by cross-validation
    robust: float

    @classmethod
    def of(
        cls, family: Any, domain: Any, base: Any, fixed: Any, ridge: Any, robust: Any
    ) -> "Choices":
        family = Gaussian() if family is None else family
        if not isinstance(family, Family):
            raise ValueError(
                "family must be an instance such as families.Gaussian() or families.Custom(f), "
                f"not {family!r}."
            )
        if not isinstance(domain, Domain | None):
            raise ValueError(
                f"domain must be an instance such as domains.Positive(), not {domain!r}."
            )
        ridge = family.default_ridge if ridge is None else ridge
        ridge = (
            None
            if isinstance(ridge, str) and ridge == "cv"
            else number(ridge, "ridge, unless 'cv',", 0)
        )
        if (robust := number(robust, "robust", least=0)) and ridge != 0:
            raise ValueError("robust cannot be combined with a ridge. Set ridge=0 or robust=0.")
        return cls(clone(family), domain and clone(domain), base, as_fixed(fixed), ridge, robust)

    def domain_for(self, family: Family, columns: int) -> Domain:
        return (self.domain or family.domain()).traced(columns, within=family.domain())


@contextmanager
def plain_overflow() -> Iterator[None]:
    try:
        yield
    except (OverflowError, ZeroDivisionError):
        raise ValueError(
            "θ, M or r is too large or too small for double precision at the scale of these data. "
            "Rescale the columns or the statistics."
        ) from None


def fit(choices: Choices, data: Data) -> AnyFit:
    domain = choices.domain_for(choices.family, data.columns)
    plain = choices.base is None and not (choices.fixed or choices.robust) and choices.ridge == 0
    closed_form = plain and has_closed_form(choices.family, domain)
    found = first_pass(data, domain, closed_form)
    fitted: AnyFit
    try:
        if closed_form:
            fitted = GaussianFit(
                Model(choices.family, domain, None, {}, data.columns, data.names), found.columns
            )
        else:
            fitted = _fit_general(choices, data, found)
    except SingularMError as error:
        if data.rows > 1:
            raise
        raise SingularMError(f"X has only 1 sample. {error}") from None
    # A family with usual parameters has one mode, or modes whose masses its form decides.
    free_form = fitted.model.domain.space.flat and not fitted.parameters
    diagnostics.warn_about_data(found.sample, fitted.model.domain, data.names, free_form)
    return fitted


def first_pass(data: Data, domain: Domain, covariance: bool = False) -> Survey:
    found = survey(data, domain, covariance)
    if found.columns.weight == 0:
        raise ValueError("Every sample_weight is zero, so there is nothing to fit.")
    return found


def _fit_general(choices: Choices, data: Data, found: Survey) -> Fit:
    accumulator, ridge = prepare(choices, data, found), choices.ridge
    if ridge is None:
        folds = selection.fold_sums(accumulator, data, selection.FOLDS)
        sums, ridge = selection.total(folds), selection.best_ridge(accumulator, folds, data, found)
    else:
        sums = accumulator.sums(data)
    fitted = Fit.solved(accumulator, found.columns, sums, ridge)
    return robust.windham(fitted, data, found.sample, choices.robust) if choices.robust else fitted


def prepare(choices: Choices, data: Data, found: Survey) -> Accumulator:
    """Trace and check the statistics, and settle the domain's weight."""
    m, names = data.columns, data.names
    family = choices.family.resolved(found, choices.domain_for(choices.family, m))
    domain = choices.domain_for(family, m)
    base = as_base(family.base_measure if choices.base is None else choices.base, m)
    model = Model(family, domain, base, choices.fixed, m, names)
    for formulas, what in ((model.statistics, type(family).__name__), (base, "base")):
        if formulas is not None:
            require_smooth(formulas, domain, found.sample, names, what)
            if domain.space.periodic:
                require_periodic(formulas, names, what)
    basis = Basis(model, Frame.of(found.columns, domain.space.flat))
    # 2 − c is safe for statistics that grow as tᶜ at an edge. With no less than 2, the estimate
    # follows each column's units, and different families have scores that compare.
    order = basis.edge_order()
    resolved = domain.resolved(found.columns.mean, max(2.0, 2 - order), found.columns.deviation)
    diagnostics.warn_about_power(resolved, order)
    return Accumulator(model.on(resolved), basis.frame, basis)


def cross_validate(choices: Choices, data: Data, count: int) -> np.ndarray:
    if choices.robust:
        raise ValueError(
            "A robust fit has no sums to subtract. Use scikit-learn's cross_val_score."
        )
    found = first_pass(data, choices.domain_for(choices.family, data.columns))
    accumulator = prepare(choices, data, found)
    folds = scored = selection.fold_sums(accumulator, data, count)
    ridge = (
        selection.best_ridge(accumulator, folds, data, found)
        if choices.ridge is None
        else choices.ridge
    )
    model, basis = accumulator.model, accumulator.basis
    if (domain := scoring_domain(model.domain)) != model.domain:
        scored = Accumulator(model.on(domain), basis.frame, basis).folds(data, count)
    solutions = selection.held_out_coefficients(accumulator, folds, ridge)
    return np.array([-fold.objective(phi) for fold, phi in zip(scored, solutions, strict=True)])
