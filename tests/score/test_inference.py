"""Standard errors, tests, model choice, held parameters and the robust fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.score import plain
from tests.score.cases import CASES
from zfree import ScoreMatching, domains, families

unnormalisable = pytest.mark.filterwarnings("ignore:The fitted density cannot be normalised")
GAMMA = families.Gamma()


@pytest.mark.kernel
@unnormalisable
@pytest.mark.parametrize("ridge", [0, 0.05])
@pytest.mark.parametrize("name", CASES)
def test_covariance_and_criterion_equal_the_sandwich_formula(name, ridge, random):
    case = CASES[name]
    X, v = case.draw(random, 60), random.random(60)
    X, v = X[abs(X).min(axis=1) > 1e-3], v[abs(X).min(axis=1) > 1e-3]
    fit = case.estimator(ridge=ridge).fit(X, sample_weight=v)
    rows = [
        plain.row_terms(lambda x: np.hstack([*case.family.statistics(x)]), fit.domain_, x)
        for x in X
    ]
    psi = np.array([M @ fit.theta_ + r for M, r in rows]) + ridge * fit.theta_
    inverse = np.linalg.inv(fit.M_ + ridge * np.eye(len(fit.M_)))
    labels = np.arange(len(X)) % 7
    by_cluster = np.eye(7)[labels].T @ (psi.T * v).T
    for options, middle in [
        ({}, psi.T * v**2 @ psi),
        ({"frequency": True}, psi.T * v @ psi),
        ({"clusters": labels.astype(str)}, by_cluster.T @ by_cluster),
    ]:
        summary, middle = fit.summary(X, v, **options), middle / v.sum() ** 2
        assert_allclose(summary.covariance, inverse @ middle @ inverse, rtol=1e-5, atol=1e-8)
        optimism = summary.information_criterion - fit.objective_
        assert_allclose(optimism, np.trace(inverse @ middle), rtol=1e-5)


def test_usual_parameters_have_the_classical_errors(random):
    X = random.normal(5, 2, (4000, 1))
    table = ScoreMatching().fit(X).summary(X).parameters.to_frame()
    assert table.index.tolist() == ["mean", "covariance", "precision"]
    assert_allclose(table.standard_error["mean"], X.std() / 4000**0.5, rtol=1e-6)
    assert_allclose(
        table.standard_error["covariance"], ((X - X.mean()) ** 2).std() / 4000**0.5, 1e-6
    )
    assert_allclose(table.high - table.estimate, 1.959964 * table.standard_error, rtol=1e-6)


def test_angle_at_the_seam_has_the_error_of_any_other(random):
    X = random.vonmises(0, 2, (500, 1))
    X = np.vstack([X, -X])
    errors = [
        ScoreMatching(families.VonMises()).fit(data).summary(data).parameters.standard_errors
        for data in (X, X + np.pi)
    ]
    assert_allclose(*errors, rtol=1e-3)


def test_wald_takes_names_positions_and_matrices(normal):
    summary = ScoreMatching().fit(normal).summary(normal)
    theta, V = summary.estimates[[1, 2]] - 0.1, summary.covariance[1:3, 1:3]
    statistic = theta @ np.linalg.solve(V, theta)
    for hypothesis in (["-x0*x1", "-x0*x2"], [1, 2], np.eye(9)[1:3]):
        assert_allclose(summary.wald(hypothesis, 0.1), [statistic, 2, stats.chi2.sf(statistic, 2)])
    assert_allclose(summary.wald("x2").p_value, summary.p_values[-1])
    assert summary.wald().df == 9


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda fit, X: fit.summary(X[:200]), "rows and the sample_weight that were fitted"),
        (lambda fit, X: fit.summary(X, np.arange(500)), "that were fitted"),
        (lambda fit, X: fit.summary(X, clusters=[1, 2]), "a label for each"),
        (lambda fit, X: fit.summary(X, clusters=np.zeros(500)), "at least 2"),
        (lambda fit, X: fit.summary(X, clusters=[None, "a"] * 250), "missing label"),
        (lambda fit, X: fit.summary(X, clusters=[1, 2] * 250).wald(), "too few rows or clusters"),
        (lambda fit, X: fit.summary(X).wald("z"), "No estimate is 'z'"),
        (lambda fit, X: fit.summary(X).wald([0, 0]), "follows from the others"),
        (lambda fit, X: fit.summary(X).conf_int(95), "level"),
        (lambda fit, X: fit.cross_validate(X, 1), "folds must be"),
        (lambda fit, X: fit.cross_validate(X[:3]), "each of its 5 folds"),
        (lambda fit, X: fit.sample(0), "n must be"),
        (lambda fit, X: fit.sample(10**13), "GB of memory"),
        (lambda fit, X: fit.merge("other"), "Expected a fitted ScoreMatching"),
    ],
)
def test_misuse_is_refused(use, message, normal):
    with pytest.raises(ValueError, match=message):
        use(ScoreMatching().fit(normal), normal)


@pytest.mark.parametrize("name", ["real", "gamma of shape 0.5", "sphere", "simplex"])
def test_cross_validation_by_subtraction_equals_refitting(name, random):
    case = CASES[name]
    X, v = case.draw(random, 203), random.random(203)
    domain = case.estimator().fit(X, sample_weight=v).domain_
    expected = []
    for held in (np.arange(203) % 4 == fold for fold in range(4)):
        fit = ScoreMatching(case.family, domain).fit(X[~held], sample_weight=v[~held])
        expected.append(fit.score(X[held], sample_weight=v[held]))
    assert_allclose(case.estimator().cross_validate(X, 4, v), expected)


def test_compare_gives_the_better_family_and_refuses_unlike_weights(random):
    X, new = random.gamma(2, 1, (2, 3000, 1))
    gamma, cut = (ScoreMatching(family).fit(X) for family in (GAMMA, families.TruncatedGaussian()))
    difference, error = gamma.compare(cut, new)
    assert_allclose(difference, gamma.score(new) - cut.score(new))
    assert difference > 3 * error > 0
    with pytest.raises(ValueError, match="cannot be compared"):
        gamma.compare(ScoreMatching(GAMMA, domains.Positive(cap=9)).fit(X), new)


def test_held_parameters_stay_and_the_others_minimise_J(random):
    X = random.gamma(2, 1, (500, 2))
    fit = ScoreMatching(GAMMA, fixed={"log(x1)": 1, -2: 0.9}).fit(X)
    assert fit.theta_[1:3].tolist() == [1, 0.9]
    assert_allclose((fit.M_ @ fit.theta_ + fit.r_)[[0, 3]], 0, atol=1e-13)
    summary = fit.summary(X)
    assert (summary.standard_errors > 0).tolist() == [True, False, False, True]
    assert "held" in str(summary)


def test_robust_fit_ignores_outliers_and_its_errors_match_its_scatter(random):
    X = random.normal(1, 1, (2000, 1))
    X[:60] = random.normal(1, 30, (60, 1))
    fit = ScoreMatching(robust=0.3).fit(X)
    assert abs(fit.covariance_ - 1) < 0.15
    assert ScoreMatching().fit(X).covariance_ > 10
    with pytest.raises(ValueError, match="no partial_fit"):
        fit.partial_fit(X)

    X = random.gamma(4, 1, (300, 1))
    fit = ScoreMatching(GAMMA, domains.Positive(cap=4), robust=0.3)
    theta, errors = fit.fit(X).theta_, fit.summary(X).standard_errors
    # The sandwich is the sum of each row's squared influence, which random weights estimate.
    nudges = random.choice([-1e-3, 1e-3], (24, 300))
    moves = [fit.fit(X, sample_weight=1 + nudge).theta_ - theta for nudge in nudges]
    assert_allclose(np.sqrt(np.mean(np.square(moves), axis=0)) / 1e-3, errors, rtol=0.35)
