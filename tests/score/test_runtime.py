"""Threads, processes, Ctrl-C and limits."""

import itertools
import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from zfree import ScoreMatching, families
from zfree.families import Custom
from zfree.score import cholesky

pytestmark = pytest.mark.filterwarnings("ignore:The fitted density cannot be normalised")


def test_many_threads_read_a_new_fit_at_once(normal):
    def answers(fit):
        errors = fit.summary(normal).standard_errors
        return [fit.score(normal), *fit.grad_log_density(normal)[0], *errors]

    expected, fit = (ScoreMatching(families.Polynomial(4)).fit(normal) for _ in range(2))
    with ThreadPoolExecutor(8) as pool:
        assert_allclose(list(pool.map(answers, [fit] * 8)), [answers(expected)] * 8, rtol=1e-12)


def test_reader_sees_the_old_fit_or_the_new_one_while_another_thread_fits(normal):
    fit, tables = ScoreMatching(families.Polynomial(2)), (normal, 2 * normal)
    whole = {fit.fit(X).score(normal) for X in tables}
    seen = set()
    with ThreadPoolExecutor(1) as pool:
        fitting = pool.submit(lambda: [fit.fit(X) for X in tables * 10])
        while not fitting.done():
            seen.add(fit.score(normal))
    assert fitting.result()
    assert seen <= whole


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_fits_on_threads_after_its_parent_has(random):
    X, estimator = random.normal(size=(20_000, 3)), ScoreMatching(families.Polynomial(4), n_jobs=2)
    expected = estimator.fit(X).theta_
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(estimator.fit, [X]).get(300).theta_, expected)


def endless(X):
    """Far more rows than could ever be read, in no memory."""
    return np.broadcast_to(X[0], (10**12, X.shape[1]))


@pytest.mark.parametrize(
    "call",
    [
        lambda fit, X: fit.fit(endless(X)),
        lambda fit, X: fit.partial_fit(endless(X)),
        lambda fit, X: fit.score(endless(X)),
        lambda fit, X: fit.summary(endless(X)),
        lambda fit, X: fit._fit.accumulator.plan.add_moments(
            endless(X), None, 0, np.zeros(fit._fit.accumulator.plan.size), 2
        ),
        lambda fit, X: fit.sample(10**7),
    ],
)
def test_ctrl_c_stops_a_long_call_and_leaves_the_fit_as_it_was(call, normal):
    fit = ScoreMatching(families.Polynomial(2)).fit(normal)
    before = fit.score(normal)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        call(fit, normal)
    assert fit.score(normal) == before


def test_large_matrix_is_factored_in_steps_with_the_same_answer(random, monkeypatch):
    monkeypatch.setattr(cholesky, "_PANEL", 16)
    A, b = random.normal(size=(70, 50)), random.normal(size=50)
    assert_allclose(cholesky.Cholesky(A.T @ A).solve(b), np.linalg.solve(A.T @ A, b))
    A[:, 41] = A[:, 3] - A[:, 20]
    with pytest.raises(cholesky.SingularError) as error:
        cholesky.Cholesky(A.T @ A)
    assert error.value.rows == [3, 20, 41]


def nested(function, depth):
    return Custom(lambda x: [reduce(lambda u, _: function(u), range(depth), x[0]), *x**2])


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (families.Polynomial(63), "more than 20,000 statistics"),
        (Custom(lambda x: (x[0] * k for k in itertools.count())), "more than 20,000 statistics"),
        (nested(np.sin, 10_000), "more than 50 deep"),
        (nested(lambda u: u + 1, 10**9), "operations, the limit"),
        (Custom(lambda x: x**1001), "the limit is 1000"),
    ],
)
def test_input_past_a_limit_is_refused(family, message, normal, monkeypatch):
    monkeypatch.setattr("zfree.score.algebra.tracing.MAX_STEPS", 100_000)
    with pytest.raises(ValueError, match=message):
        ScoreMatching(family).fit(normal)


@pytest.mark.parametrize(
    "family",
    [
        nested(np.sin, 50),
        nested(lambda u: np.tanh(u) * np.cos(u) / 20 + u, 24),
        nested(lambda u: u + np.sin(u) / 9, 49),
        nested(lambda u: 0.999 * u + 0.001, 5000),
        nested(lambda u: u * (1 - u / 99), 12),
    ],
)
def test_deep_formulas_within_the_limit_have_the_right_gradient(family, normal):
    fit, step = ScoreMatching(family).fit(normal), np.array([1e-6, 0, 0])
    slopes = fit.theta_ @ np.subtract(*(family.function((normal + s).T) for s in (step, -step)))
    assert_allclose(fit.grad_log_density(normal)[:, 0], slopes / 2e-6, atol=1e-5)


def test_moments_of_a_long_sum_grow_as_its_terms_and_not_as_their_pairs(normal):
    family = Custom(lambda x: [sum(np.sin(x[0] / k) for k in range(1, 500)), *x**2])
    assert ScoreMatching(family).fit(normal)._fit.accumulator.plan.size < 1000


@pytest.mark.parametrize(
    ("family", "columns", "message"),
    [
        (families.Polynomial(5), 10, "3,002 statistics"),
        (families.Gaussian(), 3000, "3,000 columns"),
    ],
)
def test_job_too_big_for_memory_is_refused_with_its_estimate(family, columns, message, monkeypatch):
    monkeypatch.setattr("zfree._runtime.memory_limit", lambda: 10**8)
    with pytest.raises(ValueError, match=rf"{message} needs about 0\.\d GB"):
        ScoreMatching(family).fit(np.eye(9, columns))
