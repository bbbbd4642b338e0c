"""The KKT conditions, against J taken from the log density by numerical derivatives."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from zfree import ScoreGraph, domains, families
from zfree.graph import problem

pytestmark = [pytest.mark.kernel, pytest.mark.filterwarnings("ignore:The fitted K and η cannot")]

seeds, shares = st.integers(0, 10**6), st.sampled_from([0, 0.05, 0.3, 0.8])


def plain_objective(log_density, X, weight=np.ones_like):
    """mean Σ_j ½ h s² + ∂_j(h s), with s by a complex step and its derivative by differences."""
    total = 0
    for j, step in enumerate(np.eye(X.shape[1])):
        at = np.stack([X, X + 1e-6 * step, X - 1e-6 * step])
        s, h = log_density(at + 1e-30j * step).imag / 1e-30, weight(at)[..., j]
        total += np.mean(h[0] * s[0] ** 2 / 2 + (h[1] * s[1] - h[2] * s[2]) / 2e-6)
    return total


def assert_optimal(graph, X, objective, edges, free):
    """``objective(edges, free)`` is J. ``edges`` has a row of parameters for each pair."""
    assert -graph.score(X) == pytest.approx(objective(edges, free), rel=1e-6, abs=1e-7)
    theta = np.r_[edges.ravel(), free]

    def at(values):
        return objective(values[: edges.size].reshape(edges.shape), values[edges.size :])

    gradient = np.array([at(theta + step) - at(theta - step) for step in np.eye(len(theta))]) / 2
    assert_allclose(gradient[edges.size :], 0, atol=2e-5)
    for edge, slope in zip(edges, gradient[: edges.size].reshape(edges.shape), strict=True):
        if edge.any():
            assert_allclose(slope, -2 * graph.alpha * edge / np.linalg.norm(edge), atol=2e-5)
        else:
            assert np.linalg.norm(slope) <= 2 * graph.alpha + 2e-5
    penalty = 2 * graph.alpha * np.linalg.norm(edges, axis=1).sum()
    assert graph.objective_ == pytest.approx(penalty - graph.score(X), rel=1e-8)


def fitted(X, share, family, domain=None):
    graph = ScoreGraph(family, domain, standardize=False)
    return graph.set_params(alpha=share * graph.path(X, 1)[0].alpha).fit(X)


def correlated(seed, columns):
    random = np.random.default_rng(seed)
    mixing = np.eye(columns) + 0.3 * random.standard_normal((columns, columns))
    return random.standard_normal((60, columns)) @ mixing


def filled(edges, columns):
    K = np.zeros((columns, columns))
    K[np.triu_indices(columns, 1)] = edges[:, 0]
    return K + K.T


POWER_CASES = [
    (1, 1, domains.Real()),
    (2, 1, domains.Real()),
    (1, 1, domains.Positive()),
    (0.5, 0.5, domains.Positive()),
    (0.5, 0, domains.Positive(cap=np.inf)),
    (1.5, -1, domains.Positive()),
    (1, 1, domains.Box([-1, 0, -np.inf, -np.inf], [9, np.inf, 8, np.inf], power=2, cap=1.5)),
    (1, 1, domains.Box([-1, 0, -np.inf, -np.inf], [9, np.inf, 8, np.inf], cap=np.inf)),
    (0.5, 0, domains.Box(0, 4)),
    (1, 0.5, domains.Box(0.01, 4)),
]


@pytest.mark.parametrize(("a", "b", "domain"), POWER_CASES)
@settings(max_examples=5)
@given(seed=seeds, share=shares)
def test_power_fits_are_optimal(a, b, domain, seed, share):
    X = 2 + 1.9 * np.tanh(correlated(seed, 4) / 2)
    graph = fitted(X, share, families.Power(a, b), domain)

    def weight(X):
        if isinstance(domain, domains.Real):
            return np.ones_like(X)
        low, high = domain.bounds(4)
        room = np.minimum(X - low, high - X)
        h = np.minimum(room, graph.domain_.cap) ** graph.domain_.power
        return np.where(np.isinf(h), 1, h)

    def objective(edges, free):
        K, eta = filled(edges, 4) + np.diag(free[:4]), free[4:]

        def log_density(x):
            return -((x**a @ K) * x**a).sum(-1) / (2 * a) + (x**b / b if b else np.log(x)) @ eta

        return plain_objective(log_density, X, weight)

    K = graph.interaction_.toarray()
    edges = K[np.triu_indices(4, 1)][:, None]
    assert_optimal(graph, X, objective, edges, np.r_[K.diagonal(), graph.linear_])


@settings(max_examples=15)
@given(seed=seeds, share=shares)
def test_aitchison_fits_are_optimal(seed, share):
    Y = correlated(seed, 5) / 2
    X = np.exp(Y) / np.exp(Y).sum(axis=1, keepdims=True)
    graph = fitted(X, share, families.Aitchison())

    def objective(edges, eta):
        K = filled(edges, 5)
        K -= np.diag(K.sum(axis=1))

        def log_density(y):
            logs = y - np.log(np.exp(y).sum(-1, keepdims=True))
            return -((logs @ K) * logs).sum(-1) / 2 + logs @ (eta + 1)  # with the Jacobian

        return plain_objective(log_density, Y)

    K = graph.interaction_.toarray()
    assert_allclose(K.sum(axis=1), 0, atol=1e-12)
    assert_optimal(graph, X, objective, K[np.triu_indices(5, 1)][:, None], graph.linear_)


@settings(max_examples=10)
@given(seed=seeds, share=shares)
def test_torus_fits_are_optimal_under_the_group_penalty(seed, share):
    X = correlated(seed, 4) % (2 * np.pi)
    graph = fitted(X, share, families.TorusGraph())
    j, k = np.triu_indices(4, 1)

    def objective(edges, free):
        def log_density(x):
            minus, plus = x[..., j] - x[..., k], x[..., j] + x[..., k]
            terms = np.cos(minus), np.sin(minus), np.cos(plus), np.sin(plus)
            own = np.cos(x) @ free[::2] + np.sin(x) @ free[1::2]
            return own + sum(term @ column for term, column in zip(terms, edges.T, strict=True))

        return plain_objective(log_density, X)

    fields = ["source", "target", "cos_difference", "sin_difference", "cos_sum", "sin_sum"]
    found = {row[:2]: row[2:] for row in graph.edges_[fields].tolist()}
    edges = np.array([found.get(pair, (0.0,) * 4) for pair in combinations(range(4), 2)])
    assert_optimal(graph, X, objective, edges, graph.linear_.ravel())


def gaussian_violation(graph, X):
    """The largest breach of the KKT conditions, for standardised columns."""
    scale, S = X.std(axis=0), np.corrcoef(X.T)
    K = graph.interaction_.toarray() * np.outer(scale, scale)
    half = S @ K + graph.ridge_ * K - np.eye(len(S))
    gradient, penalty = (half + half.T) / 2, graph.alpha * (1 - np.eye(len(S)))
    return np.where(K != 0, abs(gradient + penalty * np.sign(K)), abs(gradient) - penalty).max()


@given(seed=seeds, rows=st.integers(5, 200), columns=st.integers(2, 70), factors=st.integers(0, 3))
@pytest.mark.filterwarnings("ignore:K grows without bound")
def test_every_fit_along_a_random_path_is_optimal(seed, rows, columns, factors):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns))
    X += random.standard_normal((rows, factors)) @ random.standard_normal((factors, columns))
    for graph in ScoreGraph().path(X, np.geomspace(1, 0.02, 6)):
        assert gaussian_violation(graph, X) < 1.01e-6


def test_ill_conditioned_columns_converge():
    random = np.random.default_rng(0)
    X = random.standard_normal((300, 3)) @ random.standard_normal((3, 30))
    X += 0.01 * random.standard_normal(X.shape)
    assert np.linalg.cond(np.corrcoef(X.T)) > 1e5
    assert gaussian_violation(ScoreGraph(alpha=0.05).fit(X), X) < 1.01e-6


@pytest.mark.parametrize("family", [families.Power(0.5, 0), families.TorusGraph()])
def test_columns_built_as_edges_enter_give_the_same_fit(family, chain, monkeypatch):
    X = np.exp(chain(5000, 37) / 3)
    graph = ScoreGraph(family, alpha=0.02, tol=1e-10)
    whole, whole_score = graph.fit(X).interaction_, graph.score(X[:99])
    monkeypatch.setattr(problem, "forms_whole_grams", lambda *_: False)
    assert len(graph.fit(X).edges_) >= 30
    assert abs(graph.interaction_ - whole).max() < 1e-7
    assert graph.score(X[:99]) == pytest.approx(whole_score)


@pytest.mark.parametrize("family", [families.Gaussian(), families.Power(), families.TorusGraph()])
def test_any_number_of_threads_gives_the_same_bits(family, chain):
    X = 2 + chain(300, 170 if family != families.TorusGraph() else 75) / 4
    one, three = (ScoreGraph(family, alpha=0.15, n_jobs=jobs).fit(X) for jobs in (1, 3))
    assert len(one.edges_) > 50
    assert (one.interaction_ != three.interaction_).nnz == 0
