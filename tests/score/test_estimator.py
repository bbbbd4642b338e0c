"""Fitting, adding rows, and the forms in which X may come."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from tests.score.cases import CASES
from zfree import ScoreMatching, domains, families

unnormalisable = pytest.mark.filterwarnings("ignore:The fitted density cannot be normalised")
WIDER_THAN_LONG = {"check_sample_weight_equivalence_on_dense_data": "M is singular for its X"}
BOTH_PATHS = pytest.mark.parametrize("family", [families.Gaussian(), families.Polynomial(2)])


def test_zero_mean_gaussian_is_the_maximum_likelihood_estimate(normal):
    fit = ScoreMatching(families.Gaussian(zero_mean=True)).fit(normal)
    assert_allclose(fit.covariance_, normal.T @ normal / 500)
    assert_allclose(fit.precision_ @ fit.covariance_, np.eye(3), atol=1e-13)
    assert_allclose(np.linalg.solve(fit.M_, -fit.r_), fit.theta_)
    assert_array_equal(fit.mean_, 0)


def test_gaussians_short_cut_equals_the_general_path(normal):
    fit = ScoreMatching().fit(normal)
    general = ScoreMatching(families.Custom(families.Gaussian().statistics)).fit(normal)
    for name in ("theta_", "M_", "r_", "objective_"):
        assert_allclose(getattr(fit, name), getattr(general, name), atol=1e-12)
    for name in ("score", "score_samples", "grad_log_density"):
        assert_allclose(getattr(fit, name)(normal), getattr(general, name)(normal), atol=1e-12)
    assert_allclose(fit.mean_, normal.mean(axis=0))
    assert (
        np.ptp(
            fit.score_samples(normal)
            - stats.multivariate_normal(fit.mean_, fit.covariance_).logpdf(normal)
        )
        < 1e-12
    )


@pytest.mark.parametrize("general", [False, True])
def test_columns_of_unlike_scales_far_from_the_origin_lose_no_accuracy(general, normal):
    scales = np.array([1e-2, 1, 1e3])
    X = normal * scales + 1e5 * scales
    exact = np.cov((X - X[0]).T, bias=True)
    fit = ScoreMatching(base=(lambda x: 1) if general else None)
    assert_allclose(fit.fit(X).covariance_, exact, rtol=1e-10)
    assert_allclose(fit.mean_ - X[0], (X - X[0]).mean(axis=0), rtol=1e-8)


def test_custom_keeps_the_users_order_and_names_the_statistics(random):
    X = pd.DataFrame(random.gamma(3, 1, (400, 2)), columns=["wait", "price"])
    family = families.Custom(lambda x: [np.log(x[1]), -x[0], np.log(x[0]), -x[1]])
    fit = ScoreMatching(family, domains.Positive()).fit(X)
    assert fit.statistic_names_ == ["log(price)", "-wait", "log(wait)", "-price"]
    assert_allclose(fit.theta_, ScoreMatching(families.Gamma()).fit(X).theta_[[1, 2, 0, 3]])


@BOTH_PATHS
def test_weights_act_as_repeated_rows_and_zero_drops_a_row(family, normal):
    counts = np.arange(500) % 4
    wild = np.where(counts[:, None] == 0, 1e200, normal)
    fit = ScoreMatching(family).fit(wild, sample_weight=counts)
    repeated = ScoreMatching(family).fit(np.repeat(normal, counts, axis=0))
    assert_allclose(fit.theta_, repeated.theta_)
    assert_allclose(fit.score(wild, sample_weight=counts), -repeated.objective_)


@pytest.mark.parametrize("name", CASES)
def test_partial_fit_and_merge_equal_one_fit_under_the_first_weight(name, random):
    case = CASES[name]
    X = case.draw(random, 900)
    first = case.estimator().fit(X[:300])
    shared = clone(first).set_params(domain=first.domain_)
    whole = clone(shared).fit(X)
    streamed = case.estimator().partial_fit(X[:300]).partial_fit(X[300:301]).partial_fit(X[301:])
    merged = first.merge(clone(shared).fit(X[300:]))
    for fit in (streamed, merged):
        assert fit.domain_ == whole.domain_
        assert_allclose(fit.theta_, whole.theta_, rtol=1e-10)
        assert_allclose(fit.M_, whole.M_, atol=1e-12)


@unnormalisable
@pytest.mark.filterwarnings("ignore:The values of column 0 pile up")
def test_partial_fit_of_sorted_rows_is_as_accurate_as_one_fit(random):
    X = np.sort(random.normal(1000, 1, (4000, 1)), axis=0)
    streamed = ScoreMatching(families.Polynomial(6))
    for part in np.split(X, 20):
        streamed.partial_fit(part)
    whole = ScoreMatching(families.Polynomial(6)).fit(X)
    assert_allclose(streamed.grad_log_density(X), whole.grad_log_density(X), atol=1e-9)


def test_merge_refuses_another_weight_and_says_what_to_share(random):
    a, b = (ScoreMatching(families.Gamma()).fit(random.gamma(3, 1, (100, 1))) for _ in range(2))
    with pytest.raises(ValueError, match=r"weights differ.*domain=fit\.domain_"):
        a.merge(b)
    with pytest.raises(ValueError, match="families differ"):
        a.merge(ScoreMatching().fit(random.normal(size=(100, 1))))


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@BOTH_PATHS
@pytest.mark.parametrize(
    "form",
    [
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int16),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.longdouble),
        lambda X: X.astype(object),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
        lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
        np.asfortranarray,
        np.ma.masked_invalid,
        read_only,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).convert_dtypes(),
    ],
)
def test_every_form_of_an_array_gives_the_same_answers(form, family, normal):
    X = (normal * 1000).round()
    fit, expected = ScoreMatching(family).fit(form(X)), ScoreMatching(family).fit(X)
    assert_allclose(fit.theta_, expected.theta_, rtol=1e-12)
    assert_allclose(fit.score_samples(form(X)), expected.score_samples(X), atol=1e-12)
    assert_allclose(fit.summary(form(X)).standard_errors, expected.summary(X).standard_errors)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_bring_their_names_and_keep_their_order(frame, normal):
    a, b, _ = normal.T
    X = frame({"a": a, "b": (100 * b).astype(int)})
    fit = ScoreMatching(families.Polynomial(2)).fit(X)
    assert fit.statistic_names_ == ["a", "b", "a^2", "a*b", "b^2"]
    assert fit.feature_names_in_.tolist() == ["a", "b"]
    assert_allclose(fit.theta_, clone(fit).fit(np.column_stack([a, np.trunc(100 * b)])).theta_)
    for method in ("score", "score_samples", "grad_log_density", "partial_fit", "summary"):
        with pytest.raises(ValueError, match="same order"):
            getattr(fit, method)(frame({"b": b, "a": a}))
    with pytest.raises(ValueError, match="row 1, column 'b'"):
        fit.fit(frame({"a": [1.0, 2.0, 4.0], "b": [1, None, 2]}))
    with pytest.raises(ValueError, match="row 0, column 'b' is 'x'"):
        fit.fit(frame({"a": [1.0, 2.0], "b": ["x", "y"]}))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@BOTH_PATHS
def test_mapped_arrays_are_not_copied(family, dtype, tmp_path, random, monkeypatch):
    monkeypatch.setattr("zfree.score.data.BLOCK_VALUES", 20_000)
    np.save(tmp_path / "X.npy", random.normal(0, 1000, (1_000_000, 2)).astype(dtype))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    tracemalloc.start()
    fit = ScoreMatching(family).fit(X)
    fit.score(X), fit.summary(X), fit.cross_validate(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


@pytest.mark.parametrize("scale", [1e-150, 1e150])
@pytest.mark.parametrize("name", ["real", "half-normal", "gamma of shape 0.5"])
def test_extreme_scales_give_the_rescaled_fit(name, scale, random):
    case = CASES[name]
    X = case.draw(random, 300)
    for estimator in (case.estimator(), ScoreMatching())[: 1 + (name == "real")]:
        fit, scaled = estimator.fit(X), clone(estimator).fit(X * scale)
        assert_allclose(scaled.grad_log_density(X * scale) * scale, fit.grad_log_density(X), 1e-8)
        assert_allclose(scaled.summary(X * scale).z, fit.summary(X).z, 1e-8)


@BOTH_PATHS
def test_replaced_theta_is_used_and_one_of_the_wrong_shape_is_refused(family, normal):
    fit = ScoreMatching(family).fit(normal)
    before = fit.score_samples(normal)
    fit.theta_ *= 2
    assert_allclose(fit.score_samples(normal), 2 * before, atol=1e-12)
    fit.theta_ = fit.theta_[:-1]
    with pytest.raises(ValueError, match=r"of shape \(9,\), not \(8,\)"):
        fit.score(normal)
    for name in ("M_", "r_"):
        with pytest.raises(AttributeError):
            setattr(fit, name, np.zeros(2))


def test_unfitted_estimator_says_so(normal):
    for use in (
        lambda e: e.score(normal),
        lambda e: e.M_,
        lambda e: e.sample(),
        lambda e: e.save("m"),
    ):
        with pytest.raises(NotFittedError):
            use(ScoreMatching())


@pytest.mark.filterwarnings("ignore::zfree.score.diagnostics.ScoreMatchingWarning")
@parametrize_with_checks(
    [ScoreMatching(), ScoreMatching(families.Polynomial(2), ridge=0.01)],
    expected_failed_checks=lambda estimator: {} if estimator.ridge else WIDER_THAN_LONG,
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:The second argument")
def test_scikit_learns_check_of_column_names_passes():
    check_dataframe_column_names_consistency("ScoreMatching", ScoreMatching())


def test_grid_search_in_two_processes_finds_the_quartic(random):
    X = random.choice([-1.5, 1.5], (2000, 1)) + 0.7 * random.standard_normal((2000, 1))
    quartic = families.Custom(lambda x: [x[0] ** 2, x[0] ** 4])
    pipeline = make_pipeline(StandardScaler(), ScoreMatching())
    grid = {"scorematching__family": [families.Gaussian(), quartic]}
    assert GridSearchCV(pipeline, grid, n_jobs=2).fit(X).best_index_ == 1
    by_degree = GridSearchCV(ScoreMatching(families.Polynomial()), {"family__degree": [2, 4]})
    assert by_degree.fit(X).best_params_ == {"family__degree": 4}
