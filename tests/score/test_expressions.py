"""Random formulas beside their definition, and stored ones that have been tampered with."""

import contextlib
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import zfree
from tests.score import plain
from tests.score.test_kernels import MODELS
from zfree import ScoreMatching, families
from zfree.score.algebra.formulas import OPERANDS, Formulas
from zfree.score.algebra.parsing import parse
from zfree.score.algebra.tracing import trace

pytestmark = pytest.mark.filterwarnings("ignore::zfree.score.diagnostics.ScoreMatchingWarning")

UNARY = {
    "neg": operator.neg,
    "square": lambda u: u**2,
    "bump": lambda u: np.exp(-(u**2)),
    "log": lambda u: np.log(1 + u * u),
    "root": lambda u: np.sqrt(2 + np.sin(u)),
    "power": lambda u: (1 + u**2) ** -0.3,
    "shift": lambda u: 0.5 * u - 1,
} | {f.__name__: f for f in (np.sin, np.cos, np.tanh, np.arctan, np.arcsinh, special.erf)}
BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda u, v: u / (1 + v**2)}

trees = st.recursive(
    st.integers(0, 2),
    lambda inner: (
        st.tuples(st.sampled_from(sorted(UNARY)), inner)
        | st.tuples(st.sampled_from(sorted(BINARY)), inner, inner)
    ),
    max_leaves=5,
)


def value(tree, x):
    if isinstance(tree, int):
        return x[tree]
    return (UNARY | BINARY)[tree[0]](*(value(branch, x) for branch in tree[1:]))


@pytest.mark.kernel
@given(st.lists(trees, min_size=1, max_size=4), st.sampled_from(sorted(MODELS.keys() - {"torus"})))
def test_any_smooth_statistics_give_the_M_and_r_of_the_definition(forest, name):
    def F(x):
        return [value(tree, x) for tree in forest]

    _, domain, draw = MODELS[name]
    X = draw(np.random.default_rng(0), 5)
    fit = ScoreMatching(families.Custom(F), domain, ridge=1).fit(X)
    M, r = plain.equations(F, fit.domain_, X)
    assert_allclose(fit.M_, M, rtol=1e-8, atol=1e-9 * (1 + abs(M).max()))
    assert_allclose(fit.r_, r, rtol=1e-5, atol=1e-6 * (1 + abs(r).max()))
    expected = fit.theta_ @ (M @ fit.theta_ / 2 + r)
    assert_allclose(-fit.score(X), expected, rtol=1e-4, atol=1e-6)


@given(st.lists(trees, min_size=1, max_size=4))
def test_stored_expression_and_its_name_both_give_it_back(tmp_path_factory, forest):
    X, path = np.random.default_rng(0).normal(size=(9, 3)), tmp_path_factory.getbasetemp() / "m"
    family = families.Custom(lambda x: [value(tree, x) for tree in forest])
    fit = ScoreMatching(family, ridge=1).fit(X)
    fit.save(path)
    assert_array_equal(zfree.load(path).score_samples(X), fit.score_samples(X))
    text = ", ".join(fit.statistic_names_)
    if "…" not in text:
        read = ScoreMatching(families.Custom(parse(text, [])), ridge=1).fit(X)
        assert_allclose(read.score_samples(X), fit.score_samples(X), atol=1e-9)


arguments = st.integers(-1, 4) | st.floats() | st.sampled_from([0.5, 1000, -1000, 1e-300, 1e300])
steps = st.tuples(st.sampled_from([*sorted(OPERANDS), "eval"]), arguments, arguments)


@given(st.lists(steps, max_size=3), st.integers(-1, 7), st.sampled_from(sorted(MODELS)))
def test_any_stored_steps_are_refused_or_give_a_finite_fit(more, output, name):
    state = trace(lambda x: np.sin(x[0]) * x[1], 3, "F")._state()
    state["operations"] += [step[0] for step in more]
    state["arguments"] = np.vstack([state["arguments"], *(step[1:] for step in more)])
    state["outputs"] = [output]
    _, domain, draw = MODELS[name]
    with contextlib.suppress(ValueError):
        family = families.Custom(Formulas._from_state(state))
        fit = ScoreMatching(family, domain).fit(draw(np.random.default_rng(0), 9))
        assert np.isfinite(fit.theta_).all()
