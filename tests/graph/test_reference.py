import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.references import GRAPHS, genscore_model, read
from zfree import ScoreGraph, families

pytestmark = pytest.mark.kernel

GENSCORE = sorted(path.stem for path in GRAPHS.glob("*.json") if path.stem != "torus")


def graph_for(case, **settings):
    ridge = case["diagonal_multiplier"] - 1
    return ScoreGraph(*genscore_model(case), standardize=False, ridge=ridge, **settings)


@pytest.mark.parametrize("name", GENSCORE)
def test_fits_equal_genscores(name):
    case, X = read(name, GRAPHS)
    for fit in case["fits"]:
        alpha = fit["lambda_K"]
        graph = graph_for(case, alpha=alpha, linear_penalty=fit["lambda_eta"] / (alpha or 1)).fit(X)
        assert_allclose(graph.interaction_.toarray(), fit["K"], atol=1e-7, rtol=1e-7)
        assert_allclose(graph.linear_, fit["eta"], atol=1e-7, rtol=1e-7)
        assert len(graph.edges_) == fit["n_edges"]


@pytest.mark.parametrize("name", [name for name in GENSCORE if "penalised" not in name])
def test_path_starts_at_genscores_largest_alpha(name):
    case, X = read(name, GRAPHS)
    [graph] = graph_for(case).path(X, 1)
    assert graph.alpha == pytest.approx(case["lambda_max"], abs=2e-8)
    assert len(graph.edges_) == 0


@pytest.mark.parametrize("name", [name for name in GENSCORE if "centered" in name])
def test_objective_and_ebic_equal_genscores(name):
    case, X = read(name, GRAPHS)
    for fit in case["fits"]:
        graph = graph_for(case, alpha=fit["lambda_K"]).fit(X)
        assert graph.objective_ == pytest.approx(fit["objective"], abs=1e-9)
        assert_allclose([graph.ebic(gamma) for gamma in (0, 0.5, 1)], fit["ebic"], atol=1e-6)
        graph.set_params(refit=True).fit(X)
        assert_allclose([graph.ebic(gamma) for gamma in (0, 0.5, 1)], fit["ebic_refit"], atol=1e-6)


def test_unpenalised_torus_graph_equals_pytgs():
    case, X = read("torus", GRAPHS)
    graph = ScoreGraph(families.TorusGraph(), alpha=0).fit(X)
    edges = np.sort(graph.edges_, order=["source", "target"])
    fields = ["cos_difference", "sin_difference", "cos_sum", "sin_sum"]
    theta = np.concatenate([*graph.linear_.T, *(edges[field] for field in fields)])
    assert_allclose(theta, case["expected"]["theta"], atol=1e-6)
