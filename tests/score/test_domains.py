"""Each domain's default weight, and each family's usual parameters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial import KDTree

from tests.score.cases import CASES
from zfree import ScoreMatching, domains, families

unnormalisable = pytest.mark.filterwarnings("ignore:The fitted density cannot be normalised")


@unnormalisable
@pytest.mark.parametrize("name", CASES)
def test_error_falls_as_one_over_the_root_of_n(name, random):
    case = CASES[name]

    def error(n):
        fits = [case.estimator().fit(case.draw(random, n)).theta_ for _ in range(12)]
        return np.sqrt(np.mean((np.array(fits) - case.theta) ** 2))

    assert 4 < error(500) / error(32_000) < 16


@pytest.mark.parametrize(
    ("family", "domain"),
    [
        (families.Gaussian(), lambda units: domains.Positive()),
        (families.Power(0.5, 0), lambda units: domains.Positive()),
        (families.Gaussian(), lambda units: domains.Box(0, 30 * units)),
        (families.Gaussian(), lambda units: domains.Box([0, -np.inf], np.inf)),
        (families.Flexible(20), lambda units: None),
        (families.Flexible(20), lambda units: domains.Positive()),
    ],
)
def test_default_weights_do_not_depend_on_any_columns_units(family, domain, random):
    X, units = random.gamma(9, 1, (500, 2)), np.array([1e3, 0.01])
    plain, scaled = (ScoreMatching(family, domain(u)).fit(X * u) for u in (1, units))
    assert_allclose(
        scaled.grad_log_density(X * units) * units, plain.grad_log_density(X), atol=1e-6
    )


def test_density_that_is_cut_by_a_region_of_the_sphere_is_recovered(random):
    X = stats.vonmises_fisher([0.6, 0.8, 0], 5).rvs(40_000, random_state=random)
    fit = ScoreMatching(families.VonMisesFisher(), domains.Region(lambda x: x[2]))
    assert_allclose(fit.fit(X[X[:, 2] > 0]).theta_, [3, 4, 0], atol=0.2)


@unnormalisable
@pytest.mark.parametrize(
    "family",
    [families.Gaussian(), families.Gaussian(True), families.Polynomial(3), families.Flexible(16)],
)
@pytest.mark.parametrize("domain", [domains.Sphere(), domains.Simplex(), domains.Positive()])
def test_general_families_fit_on_each_domain_in_any_order_of_the_columns(family, domain, random):
    X, order = domain.nearest(random.gamma([2, 3, 4], 1, (400, 3))), [2, 0, 1]
    fit, moved = (ScoreMatching(family, domain).fit(data) for data in (X, X[:, order]))
    assert_allclose(
        moved.grad_log_density(X[:, order]), fit.grad_log_density(X)[:, order], 1e-5, 1e-6
    )


@pytest.mark.parametrize(
    ("family", "draw", "expected"),
    [
        (
            families.Gamma(),
            lambda r, n: r.gamma([0.5, 4], [2, 0.1], (n, 2)),
            {"shape": [0.5, 4], "rate": [0.5, 10], "scale": [2, 0.1]},
        ),
        (
            families.Beta(),
            lambda r, n: r.beta([0.5, 4], [2, 0.7], (n, 2)),
            {"alpha": [0.5, 4], "beta": [2, 0.7]},
        ),
        (families.Dirichlet(), lambda r, n: r.dirichlet([0.1, 2, 9], n), {"alpha": [0.1, 2, 9]}),
        (
            families.VonMises(),
            lambda r, n: r.vonmises([1, -3], [2, 30], (n, 2)) % (2 * np.pi),
            {"mu": [1, -3], "kappa": [2, 30]},
        ),
        (
            families.TruncatedGaussian(),
            lambda r, n: stats.truncnorm.rvs(-0.5, np.inf, 1, 2, (n, 1), random_state=r),
            {"mean": [1], "covariance": [[4]]},
        ),
        (
            families.Aitchison(),
            lambda r, n: domains.Simplex().nearest(r.lognormal(0, 1, (n, 2))),
            {"interaction": [[0.5, -0.5], [-0.5, 0.5]], "linear": [-1, -1]},
        ),
    ],
)
def test_usual_parameters_are_recovered(family, draw, expected, random):
    fit = ScoreMatching(family).fit(draw(random, 200_000))
    assert fit.normalisable_ == "yes"
    for name, value in expected.items():
        assert_allclose(getattr(fit, f"{name}_"), value, rtol=0.06)


def ring(random, n):
    angles, radii = random.uniform(0, 2 * np.pi, n), random.normal(3, 0.3, n)
    X = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    return X, -X * ((radii - 3) / 0.09 / radii + 1 / radii**2)[:, None]


def banana(random, n):
    x, noise = random.normal(0, 1, n), random.normal(0, 0.5, n)
    return np.column_stack([x, x**2 + noise]), np.column_stack([8 * x * noise - x, -4 * noise])


@pytest.mark.parametrize("shape", [ring, banana])
def test_flexible_family_finds_a_shape_with_its_defaults(shape, random):
    (X, _), (new, gradient) = shape(random, 2000), shape(random, 2000)
    fit = ScoreMatching(families.Flexible()).fit(X)
    assert fit.ridge_ > 0
    assert fit.normalisable_ == "yes"
    assert np.sum((fit.grad_log_density(new) - gradient) ** 2) < 0.2 * np.sum(gradient**2)
    draws = fit.sample(2000, random_state=0)
    assert np.mean(fit.score_samples(draws) < np.quantile(fit.score_samples(new), 0.02)) < 0.1


def test_flexible_family_puts_its_mass_where_the_rows_are(random):
    """On this band with a thin end, the ridge of least held-out J puts all of it elsewhere."""
    x = random.gamma(2, 0.5, 3000)
    X = 1 + np.column_stack([x, x + random.normal(size=3000) * np.where(x > 1.5, 0.02, 0.4)])
    X %= 2 * np.pi
    draws = ScoreMatching(families.Flexible(), domains.Torus()).fit(X).sample(2000, random_state=0)
    distances, _ = KDTree(X, boxsize=2 * np.pi).query(draws % (2 * np.pi))
    assert np.mean(distances > 0.3) < 0.1


def held(theta, statistics, domain, X):
    fixed = dict(enumerate(theta))
    return ScoreMatching(families.Custom(statistics), domain, fixed=fixed).fit(X)


def quadratic(x):
    return [x[0] ** 2, x[0] * x[1], x[1] ** 2]


def quartic(x):
    return [x[0] ** 4, x[0] ** 2 * x[1] ** 2, x[1] ** 4]


def gammas(x):
    return [*np.log(x), *x]


@unnormalisable
@pytest.mark.parametrize(
    ("statistics", "theta", "domain", "verdicts"),
    [
        (quadratic, [-1, 1.9, -1], None, "yes"),
        (quadratic, [-1, -2.1, -1], None, "no"),
        (quadratic, [-1, -9, -1], domains.Positive(), "yes"),
        (quadratic, [-1, 2.1, -1], domains.Positive(), "no"),
        (quadratic, [1, 0, 1], domains.Box(0, 9), "yes"),
        (quadratic, [1, 0, 1], domains.Region(lambda x: 99 - x @ x), "yes"),
        (quadratic, [1, 0, -1], domains.Region(lambda x: x[0]), "no"),
        (quadratic, [-1, 9, -1], domains.Box([0, -np.inf], [9, np.inf]), "yes"),
        (quartic, [-1, 1.9, -1], None, "yes"),
        (quartic, [-1, 2.1, -1], None, "no"),
        (lambda x: x[0] ** 2, [-1], None, "no"),
        (lambda x: [*x**2, x[0] ** 3], [-1, -1, 1e-3], None, "no"),
        (lambda x: [*x**2, np.sin(x[0])], [-1, -1, 50], None, "yes"),
        (lambda x: [*x**2, np.exp(x[0])], [-1, -1, 1e-3], None, "no"),
        (gammas, [-0.9, 2, -1, -1], domains.Positive(), "yes"),
        (gammas, [-1.1, 2, -1, -1], domains.Positive(), "no"),
        (gammas, [1, 2, -1, 0.01], domains.Positive(), "no"),
        (lambda x: [*x, 1 / x[0]], [-1, -1, 1], domains.Positive(), "no"),
        (lambda x: [*x, 1 / x[0]], [-1, -1, -1], domains.Positive(), "yes"),
        (lambda x: np.log(1 + x @ x), [-0.9], None, "no"),
        (lambda x: np.log(1 + x @ x), [-1.1], None, "yes unknown"),
        (
            lambda x: [*np.log(x), *np.log(x) ** 2],
            [-3, 0, -1, -1],
            domains.Positive(),
            "yes unknown",
        ),
        (np.cos, [9, 9], domains.Torus(), "yes"),
    ],
)
def test_verdict_on_normalising_is_never_wrong(statistics, theta, domain, verdicts, random):
    X = random.gamma(9, 0.2, (100, 2))
    assert held(theta, statistics, domain, X).normalisable_ in verdicts.split()


def test_family_of_ones_own_is_one_short_class(random):
    class Rayleigh(families.Family):
        def domain(self):
            return domains.Positive()

        def statistics(self, x):
            return -(x**2) / 2

        def base_measure(self, x):
            return np.sum(np.log(x))

        def parameters(self, theta, columns):
            return {"sigma": theta**-0.5}

    X = random.rayleigh(3, (20_000, 1))
    fit = ScoreMatching(Rayleigh()).fit(X)
    low, high = fit.summary(X).parameters.conf_int(0.999)[0]
    assert low < 3 < high < 3.1
    assert stats.kstest(fit.sample(2000, 0)[:, 0], "rayleigh", (0, 3)).pvalue > 1e-3
