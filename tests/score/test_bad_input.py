"""Each gets an error that names the cause and the place, and changes nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from zfree import ScoreMatching, domains, families
from zfree.families import Custom

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((100, 2))
POSITIVE = RANDOM.gamma(3, 1, (100, 2))
PARTS = RANDOM.dirichlet([2, 3, 4], 100)
DISC = domains.Region(lambda x: [1 - x[0] ** 2 - x[1] ** 2])


def changed(array, value, place=(7, 1)):
    array = array.copy()
    array[place] = value
    return array


@pytest.mark.parametrize("family", [families.Gaussian(), families.Polynomial(2)])
@pytest.mark.parametrize(
    ("bad", "weights", "message"),
    [
        (changed(X, np.nan), None, "NaN at row 7, column 1"),
        (changed(X, -np.inf), None, "infinity at row 7, column 1"),
        (changed(X, np.nan), changed(np.ones(100), 0, 7), "NaN at row 7, column 1"),
        (np.ma.masked_equal(changed(X, 9), 9), None, "NaN at row 7, column 1"),
        (changed(X.astype(object), "n/a"), None, "row 7, column 1 is 'n/a'"),
        (changed(X, 1e200), None, "too large|too far|overflow"),
        (X[:, 0], None, "Reshape your data"),
        (X[:0], None, "0 sample"),
        ([[1, 2], [3]], None, "inhomogeneous"),
        ("table.csv", None, "must have a row for each"),
        (X * 1j, None, "Complex"),
        (X.astype("m8[s]"), None, "must hold numbers"),
        (pd.DataFrame(X, columns=["a", "a"]), None, "more than one column named 'a'"),
        (X, changed(np.ones(100), -1, 7), "not negative, but row 7 has -1"),
        (X, changed(np.ones(100), np.nan, 7), "row 7 has nan"),
        (X, np.ones(99), "each of the 100 rows"),
    ],
)
def test_bad_rows_are_refused_and_leave_the_fit_as_it_was(family, bad, weights, message):
    fit = ScoreMatching(family).fit(X)
    before = dict(vars(fit))
    for method in (fit.fit, fit.partial_fit, fit.score, fit.cross_validate):
        with pytest.raises(ValueError, match=message):
            method(bad, sample_weight=weights)
        assert vars(fit).keys() == before.keys()
        assert all(vars(fit)[name] is value for name, value in before.items())


@pytest.mark.parametrize("family", [families.Gaussian(), families.Polynomial(2)])
@pytest.mark.parametrize(
    ("bad", "weights", "message"),
    [
        (X[:1], None, "only 1 sample"),
        (X[:2], None, "singular.*too few distinct rows"),
        (X, np.zeros(100), "Every sample_weight is zero"),
        (X * 1e-200, None, "too small"),
        (X * 1e200, None, "too large"),
    ],
)
def test_too_little_or_too_extreme_data_leave_the_estimator_unfitted(family, bad, weights, message):
    estimator = ScoreMatching(family)
    with pytest.raises(ValueError, match=message):
        estimator.fit(bad, sample_weight=weights)
    assert vars(estimator) == vars(ScoreMatching(family))


@pytest.mark.parametrize(
    ("family", "domain", "bad", "message"),
    [
        (families.Gamma(), None, changed(POSITIVE, -1), "from 0 to inf, but row 7, column 1 is -1"),
        (families.Gamma(), None, changed(POSITIVE, np.nan), "NaN at row 7, column 1"),
        (families.Gamma(), None, changed(POSITIVE, np.inf), "infinity at row 7, column 1"),
        (families.Beta(), None, changed(PARTS, 1.5), "row 7, column 1 is 1.5"),
        (None, DISC, changed(X / 9, 2), r"needs 1 - x0\^2 - x1\^2 to be 0 or more, but at row 7"),
        (None, DISC, changed(X / 9, np.nan), "NaN at row 7, column 1"),
        (families.Bingham(), None, changed(PARTS**0.5, 2), "row 7 has length 2"),
        (families.Bingham(), None, changed(PARTS**0.5, np.nan), "NaN at row 7, column 1"),
        (families.Bingham(), None, np.ones((9, 1)), "2 or more columns"),
        (families.Dirichlet(), None, 100 * PARTS, "row 0 adds up to 100"),
        (families.Dirichlet(), None, changed(PARTS, -0.1), "row 7, column 1 is -0.1"),
        (families.Dirichlet(), None, changed(PARTS, np.nan), "NaN at row 7, column 1"),
        (families.VonMises(), None, changed(X, 270), "row 7, column 1 is 270.*like degrees"),
        (families.VonMises(), None, changed(X, np.inf), "infinity at row 7, column 1"),
        (families.Aitchison(), None, changed(PARTS, [0.5, 0, 0.5], 7), "row 7, column 1.*pseudo"),
        (families.Gamma(), domains.Positive(1), changed(POSITIVE, 0), "row 7, column 1.*pseudo"),
        (Custom(lambda x: [np.cos(x[0]), x[1]]), domains.Torus(), X, "x1, which is not periodic"),
        (Custom(lambda x: np.cos(x / 2)), domains.Torus(), X, "not periodic in x0"),
        (families.Gamma(), domains.Real(), POSITIVE, r"log\(x0\), which is undefined"),
    ],
)
@pytest.mark.filterwarnings("ignore:power=1 can bias")
def test_points_and_statistics_that_do_not_suit_the_domain_are_named(family, domain, bad, message):
    with pytest.raises(ValueError, match=message):
        ScoreMatching(family, domain).fit(bad)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "gaussian"}, "family must be an instance"),
        ({"family": families.Gamma}, "family must be an instance"),
        ({"family": lambda x: x}, r"families.Custom\(f\)"),
        ({"family": families.Gaussian("no")}, "zero_mean must be"),
        ({"family": families.Polynomial(0)}, "degree must be"),
        ({"family": families.Polynomial(2.5)}, "degree must be"),
        ({"family": families.Power(0)}, "a must be"),
        ({"family": families.Flexible(0)}, "bumps must be"),
        ({"family": Custom("x**2")}, "must be a function"),
        ({"family": Custom(lambda x: x, ["a"])}, "2 statistics but 1 names"),
        ({"domain": "positive"}, "domain must be an instance"),
        ({"domain": domains.Positive(-1)}, "power must be"),
        ({"domain": domains.Positive(cap=0)}, "cap must be above 0"),
        ({"domain": domains.Positive(cap=[1, 2, 3])}, "each of the 2 columns"),
        ({"domain": domains.Box(99, 0)}, "low < high"),
        ({"domain": domains.Box(None, 99)}, "low must be"),
        ({"domain": domains.Real(0)}, "scale must be"),
        ({"domain": domains.Region(lambda x: x, "sphere")}, "within must be"),
        ({"domain": domains.Region(lambda x: x[0] > 0)}, "positive inside"),
        ({"base": lambda x: x}, "one value"),
        ({"fixed": [0]}, "fixed must be a dict"),
        ({"fixed": {9: 0}}, "fixed has 9"),
        ({"fixed": {0: np.nan}}, "finite"),
        ({"ridge": -1}, "ridge"),
        ({"ridge": "auto"}, "ridge"),
        ({"robust": -1}, "robust must be"),
        ({"robust": 0.1, "ridge": 1}, "cannot be combined"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_setting_is_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        ScoreMatching(**settings).fit(POSITIVE)


def fit_with(statistic, domain=None, data=X):
    family = Custom(lambda x: [statistic(x[0], x[1]), *(x**2)])
    return ScoreMatching(family, domain).fit(data)


@pytest.mark.parametrize(
    ("statistic", "message"),
    [
        (lambda x, y: abs(x), "kink"),
        (lambda x, y: np.sqrt(x**2), "kink"),
        (lambda x, y: np.sqrt(x * x + y * y), "kink"),
        (lambda x, y: np.sqrt(x**2 - 2 * x + 1), "kink|undefined"),
        (lambda x, y: np.sqrt((x - 0.37) ** 2), "kink"),
        (lambda x, y: np.sqrt(1 - np.cos(x)), "kink"),
        (lambda x, y: np.maximum(x - 50, 0), "kink"),
        (lambda x, y: np.minimum(x, y), "kink"),
        (lambda x, y: max(x, 0), "kink"),
        (lambda x, y: np.clip(x, 0, 1), "kink"),
        (lambda x, y: np.where(x > 0, x, 0), "kink"),
        (lambda x, y: np.sign(x), "kink"),
        (lambda x, y: x % 1, "kink"),
        (lambda x, y: np.exp(-abs(x - y)), "kink"),
        (lambda x, y: np.log(x), r"log\(x0\), which is undefined"),
        (lambda x, y: np.log(x + 100), "undefined"),
        (lambda x, y: np.log(x**2), "undefined"),
        (lambda x, y: np.log(1 + x * y), "undefined"),
        (lambda x, y: np.log(1 + np.sin(x)), "undefined"),
        (lambda x, y: 1 / x, "undefined"),
        (lambda x, y: 1 / (x**2 - 2), "undefined"),
        (lambda x, y: 1 / (x**2 - 0.6 * x + 0.09), "undefined"),
        (lambda x, y: x**0.5, "undefined"),
        (lambda x, y: np.tan(x), "undefined"),
        (lambda x, y: np.arcsin(x), "undefined"),
        (lambda x, y: x / 0, "undefined"),
        (lambda x, y: x * np.inf, "must be finite"),
        (lambda x, y: __import__("math").exp(x), "cannot be differentiated"),
        (lambda x, y: __import__("scipy.special").special.gammaln(x), "calls gammaln"),
        (lambda x, y: None, "cannot be differentiated"),
    ],
)
def test_rough_or_undefined_statistic_is_refused(statistic, message):
    with pytest.raises(ValueError, match=message):
        fit_with(statistic)


@pytest.mark.filterwarnings("ignore:The fitted density cannot be normalised")
@pytest.mark.parametrize(
    ("statistic", "domain"),
    [
        (lambda x, y: np.log(1 + x**2), None),
        (lambda x, y: np.sqrt(1 + x**2), None),
        (lambda x, y: np.log(1 + x + x**2), None),
        (lambda x, y: np.log(1 + x * x - x * y + y * y), None),
        (lambda x, y: 1 / (2 + np.sin(x)), None),
        (lambda x, y: np.log(np.cosh(x)), None),
        (lambda x, y: np.logaddexp(0, x), None),
        (lambda x, y: np.sqrt(2) * x / (np.int64(3) + y**2) - np.array(1.0) * y, None),
        (lambda x, y: abs(x) ** 3, None),
        (lambda x, y: np.maximum(x - 1, 0) ** 2, None),
        (lambda x, y: abs(x), domains.Positive()),
        (lambda x, y: 1 / x, domains.Positive()),
        (lambda x, y: x * np.log(x), domains.Positive()),
        (lambda x, y: np.log(x + y), domains.Positive()),
        (lambda x, y: np.log(400 - x**2 - y**2), domains.Region(lambda x: 400 - x @ x)),
    ],
)
def test_smooth_statistic_is_judged_by_its_expression_and_accepted(statistic, domain):
    fit = fit_with(statistic, domain, X if domain is None else POSITIVE)
    data = X if domain is None else POSITIVE
    assert np.allclose(fit.score_samples(data), fit.theta_ @ [statistic(*data.T), *data.T**2])


def test_users_own_exception_passes_through():
    with pytest.raises(KeyError, match="mine"):
        ScoreMatching(Custom(lambda x: {}["mine"])).fit(X)
    with pytest.raises(ValueError, match="division by zero"):
        ScoreMatching(Custom(lambda x: [x[0] ** (1 / 0)])).fit(X)
    with pytest.raises(ValueError, match="reads past X's 2 columns"):
        ScoreMatching(Custom(lambda x: [x[2]])).fit(X)


def test_weights_given_as_y_are_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="y, is ignored"):
        fit = ScoreMatching().fit(X, np.arange(100))
    assert_array_equal(fit.theta_, ScoreMatching().fit(X).theta_)
