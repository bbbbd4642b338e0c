"""The known ways in which score matching gives a wrong answer without a sign."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from zfree import ScoreGraph, ScoreMatching, domains, families

unnormalisable = pytest.mark.filterwarnings("ignore:The fitted density cannot be normalised")


def test_boundary_is_weighted_so_that_a_half_normal_has_its_true_precision(random):
    fit = ScoreMatching(families.TruncatedGaussian()).fit(abs(random.normal(size=(200_000, 1))))
    assert_allclose(fit.theta_, [1, 0], atol=0.04)


@pytest.mark.parametrize(
    ("draw", "side"),
    [
        (lambda r: abs(r.normal(size=1000)), "lower"),
        (lambda r: -r.exponential(size=1000), "upper"),
        (lambda r: r.random(1000), "lower"),
    ],
)
def test_ignored_boundary_is_noticed(draw, side, random):
    X = np.column_stack([random.normal(size=1000), draw(random)])
    with pytest.warns(UserWarning, match=f"column 1 pile up at their {side} edge"):
        ScoreMatching().fit(X)


@pytest.mark.parametrize("n", [200, 500, 5000])
def test_smooth_tails_and_fine_rounding_raise_no_alarm(n, random):
    draws = random.normal(size=(n, 40)), random.standard_t(3, (n, 10)), random.logistic(size=(n, 5))
    assert ScoreMatching().fit(np.hstack(draws).round(2)).normalisable_ == "yes"


def test_fit_that_cannot_be_normalised_is_returned_as_it_is_with_a_warning(random):
    X = random.standard_t(5, (500, 1))
    with pytest.warns(UserWarning, match="cannot be normalised"):
        fit = ScoreMatching(families.Polynomial(4)).fit(X)
    assert fit.normalisable_ == "no"
    assert fit.theta_[3] > 0
    with pytest.raises(ValueError, match="cannot be normalised"):
        fit.sample(1)


@unnormalisable
@pytest.mark.parametrize("degree", [4, 8])
def test_polynomial_far_from_the_origin_is_as_accurate_as_on_standardised_data(degree, random):
    X = random.normal(100, 1, (2000, 1))
    far, near = (ScoreMatching(families.Polynomial(degree)).fit(data) for data in (X, X - 100))
    assert_allclose(far.grad_log_density(X), near.grad_log_density(X - 100), rtol=1e-9, atol=1e-9)
    assert_allclose(far.objective_, near.objective_, rtol=1e-11)
    assert_allclose(far.summary(X).z[-1], near.summary(X - 100).z[-1], rtol=1e-8)
    differences = far.score_samples(X) - near.score_samples(X - 100)
    assert np.ptp(differences) < 1e-7


def test_more_columns_than_rows_is_refused_or_bounded_and_never_runs_away(random):
    X = random.normal(size=(20, 40))
    with pytest.raises(ValueError, match="too few distinct rows"):
        ScoreMatching().fit(X)
    with pytest.warns(UserWarning, match="A ridge of .* was added"):
        assert abs(ScoreGraph(alpha=0.05).fit(X).interaction_).max() < 50


def test_no_ridge_is_added_unless_it_is_asked_for(random):
    X = random.normal(size=(200, 5))
    family = families.Custom(families.Gaussian().statistics)
    fit, ridged = (ScoreMatching(family, ridge=ridge).fit(X) for ridge in (None, 0.7))
    assert fit.ridge_ == 0
    assert_allclose(fit.theta_[0], np.linalg.inv(np.cov(X.T, bias=True))[0, 0], rtol=1e-12)
    assert_allclose(ridged.theta_, np.linalg.solve(fit.M_ + 0.7 * np.eye(20), -fit.r_))


@pytest.mark.parametrize("family", [families.Gaussian(), families.Flexible()])
@pytest.mark.parametrize(
    "draw", [lambda r: r.poisson(9, 2000), lambda r: r.normal(size=2000).round()]
)
def test_discrete_or_rounded_data_are_noticed(draw, family, random):
    with pytest.warns(UserWarning, match="column 0 are discrete"):
        ScoreMatching(family).fit(draw(random)[:, None])


@pytest.mark.parametrize("tiny", [1e-6, 1e-300, 0])
def test_one_value_at_or_near_zero_does_not_move_a_gamma(tiny, random):
    X = random.gamma(3, 1, (2000, 1))
    fit = ScoreMatching(families.Gamma()).fit(np.vstack([X, [tiny]]))
    assert_allclose(fit.shape_, ScoreMatching(families.Gamma()).fit(X).shape_, rtol=0.01)
    assert_allclose(
        fit.theta_, ScoreMatching(families.Gamma()).fit(np.vstack([X, [1e-30]])).theta_, 1e-5
    )


@pytest.mark.parametrize("tiny", [1e-12, 0])
def test_point_mass_at_zero_is_noticed(tiny, random):
    X = random.gamma(3, 1, (2000, 1))
    X[::10] = tiny
    with pytest.warns(UserWarning, match="10% of column 0 is exactly"):
        ScoreMatching(families.Gamma()).fit(X)


def test_weight_too_weak_for_a_logarithm_is_noticed(random):
    with pytest.warns(UserWarning, match="power=1 can bias"):
        ScoreMatching(families.Gamma(), domains.Positive(1)).fit(random.gamma(3, 1, (99, 1)))


@pytest.mark.filterwarnings("ignore::zfree.score.diagnostics.ScoreMatchingWarning")
@pytest.mark.parametrize("domain", [None, domains.Simplex("min", 0.04), domains.Simplex("product")])
@pytest.mark.parametrize("family", [families.Dirichlet(), families.PPI()])
def test_tied_zeros_give_the_same_fit_in_any_order_of_the_columns(family, domain, random):
    X = random.multinomial(12, random.dirichlet([0.6] * 4, 300)) / 12
    assert ((X == 0).sum(axis=1) > 1).any()
    expected = ScoreMatching(family, domain).fit(X).theta_[-4:]
    for order in itertools.islice(itertools.permutations(range(4)), 5, None, 6):
        fit = ScoreMatching(family, domain).fit(X[:, order])
        assert_allclose(fit.theta_[-4:], expected[list(order)], rtol=1e-7)


def test_points_off_the_sphere_are_refused_and_rounded_ones_are_put_back(random):
    X = random.normal(1, 1, (500, 3))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    estimator = ScoreMatching(families.VonMisesFisher())
    with pytest.raises(ValueError, match=r"row 0 has length 1\.1"):
        estimator.fit(1.1 * X)
    exact = estimator.fit(X).kappa_
    assert_allclose(estimator.fit(1.005 * X).kappa_, exact)
    assert_allclose(estimator.fit(X.round(2)).kappa_, exact, rtol=2e-3)


def test_separated_modes_are_noticed_for_their_masses_are_not_identified(random):
    X = random.normal(size=(3000, 1)) + np.where(random.random((3000, 1)) < 0.9, 5, -5)
    with pytest.warns(UserWarning, match="gap.*mass of each"):
        ScoreMatching(families.Flexible()).fit(X)


def test_kink_is_refused_though_no_row_is_near_it(random):
    family = families.Custom(lambda x: [x[0] ** 2, abs(x[0] - 9)])
    with pytest.raises(ValueError, match=r"abs\(x0 - 9\), which has a kink"):
        ScoreMatching(family).fit(random.normal(size=(100, 1)))


@pytest.mark.parametrize(
    ("family", "column", "message"),
    [
        (families.Gaussian(), lambda X: 0 * X[:, 0] + 0.1, "statistic x2 is constant"),
        (families.Gaussian(), lambda X: X[:, 0] / 3 + 7, "statistics x0, x2 are"),
        (families.Polynomial(2), lambda X: 0 * X[:, 0] + 0.1, r"x2\^2"),
        (families.Polynomial(2), lambda X: X[:, 1], r"x1\^2, x1\*x2, x2\^2 are"),
        (families.Custom(lambda x: [*x**2, x[0] * 0 + 1]), lambda X: X[:, 0], "is constant"),
        (families.Custom(lambda x: [*x**2, x[0], 2 * x[0]]), lambda X: X[:, 0], r"x0, 2\*x0 are"),
        (
            families.Custom(lambda x: [*x**2, np.sin(x[0]) ** 2, np.cos(2 * x[0])]),
            lambda X: X[:, 0],
            r"sin\(x0\)\^2, cos\(2\*x0\) are",
        ),
    ],
)
def test_constant_or_collinear_statistics_are_named(family, column, message, random):
    X = random.normal(size=(200, 2))
    with pytest.raises(ValueError, match=f"M is singular.*{message}"):
        ScoreMatching(family).fit(np.column_stack([X, column(X)]))
