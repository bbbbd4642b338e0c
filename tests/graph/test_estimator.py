import multiprocessing
import os
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import zfree
from zfree import ScoreGraph, ScoreGraphCV, domains, families

FIXTURES = Path(__file__).parents[1] / "fixtures"
NAMES = list("abcdefgh")


def test_no_penalty_gives_the_inverse_covariance(chain):
    X = chain() * np.arange(1, 9) + 100
    graph = ScoreGraph(alpha=0).fit(X)
    K = np.linalg.inv(np.cov(X.T, bias=True))
    assert_allclose(graph.interaction_.toarray(), K, atol=1e-7)
    assert_allclose(graph.linear_, K @ X.mean(axis=0), atol=1e-5)
    first = graph.edges_[0]
    j, k = first["source"], first["target"]
    assert first["strength"] == pytest.approx(-K[j, k] / np.sqrt(K[j, j] * K[k, k]))
    assert first["interaction"] == pytest.approx(K[j, k])
    assert (np.diff(abs(graph.edges_["strength"])) <= 0).all()


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.5, 0.5), (0.5, 0), (1.5, 0.5)])
def test_standardised_fit_is_reported_in_the_users_units(a, b, chain):
    X = np.exp(chain() / 3) * np.geomspace(1e-4, 1e5, 8)
    scale = X.std(axis=0)
    graph = ScoreGraph(families.Power(a, b), alpha=0.01, refit=False)
    ours = graph.path(X, [0.01])[0]
    plain = graph.set_params(standardize=False).path(X / scale, [0.01])[0]
    assert len(ours.edges_) > 0
    K = ours.interaction_.toarray() * np.outer(scale, scale) ** a
    assert_allclose(K, plain.interaction_.toarray(), atol=1e-6)
    assert_allclose(ours.linear_ * scale**b, plain.linear_, atol=1e-6)


def test_path_keeps_the_order_given_and_equals_single_fits(chain):
    X, graph = chain(), ScoreGraph()
    alphas = [0.1, 0.4, 0.02, 0.1, 0]
    path = graph.path(X, alphas)
    assert [each.alpha for each in path] == alphas
    for each in path:
        assert (
            abs(each.interaction_ - ScoreGraph(alpha=each.alpha).fit(X).interaction_).max() < 1e-6
        )
    with pytest.raises(NotFittedError):
        _ = graph.edges_


def test_refit_keeps_the_edges_and_drops_the_penalty(chain, pairs):
    X = chain()
    graph = ScoreGraph(alpha=0.2, refit=True, standardize=False).fit(X)
    assert pairs(graph) == pairs(ScoreGraph(alpha=0.2, standardize=False).fit(X))
    K = graph.interaction_.toarray()
    half = np.cov(X.T, bias=True) @ K - np.eye(8)
    assert_allclose((half + half.T)[K != 0], 0, atol=1e-7)


def test_stability_gives_true_edges_the_highest_frequencies(chain):
    X = pd.DataFrame(chain(), columns=NAMES)
    table = ScoreGraph(alpha=0.12).stability(X, 30, random_state=0)
    assert set(table[["source", "target"]][:7].tolist()) == set(pairwise(NAMES))
    assert (table["frequency"][:7] == 1).all()
    assert 0 < table["frequency"][-1] < 0.2
    assert_array_equal(table, ScoreGraph(alpha=0.12).stability(X, 30, random_state=0))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_column_names_reach_the_edges(frame, chain):
    graph = ScoreGraph(alpha=0.2).fit(frame(dict(zip(NAMES, chain().T, strict=True))))
    assert list(graph.feature_names_in_) == NAMES
    edges = pd.DataFrame(graph.edges_)
    assert sorted(edges.source + edges.target) == ["ab", "bc", "cd", "de", "ef", "fg", "gh"]
    assert networkx.shortest_path(graph.to_networkx(), "a", "h") == NAMES


def test_numbers_that_label_columns_are_not_mistaken_for_positions(chain, pairs):
    graph = ScoreGraph(alpha=0.2).fit(pd.DataFrame(chain(400, 3), columns=[7157, 2, 1]))
    assert pairs(graph) == {("7157", "2"), ("2", "1")}


def test_names_stay_text_in_graphml_and_csv(chain, tmp_path):
    names = ["007", "=1+1", '<a b="c">&', "NA", "é\n字", "1e5", "x,y", " z"]
    graph = ScoreGraph(alpha=0.2).fit(pd.DataFrame(chain(), columns=names))
    graph.write_edges(tmp_path / "e.GraphML")
    read = networkx.read_graphml(tmp_path / "e.GraphML")
    assert list(read) == names
    assert networkx.utils.edges_equal(read.edges(data=True), graph.to_networkx().edges(data=True))
    graph.write_edges(tmp_path / "e.csv")
    table = pd.read_csv(tmp_path / "e.csv", dtype=str, keep_default_na=False)
    assert {*table.source, *table.target} == {*names, "'=1+1"} - {"=1+1"}


def test_graph_without_edges_can_be_written(chain, tmp_path):
    graph = ScoreGraph(alpha=1).fit(pd.DataFrame(chain(), columns=NAMES))
    graph.write_edges(tmp_path / "e.csv")
    assert list(pd.read_csv(tmp_path / "e.csv")) == ["source", "target", "strength", "interaction"]
    assert len(graph.to_networkx()) == 8


def saved_cases(X):
    X = pd.DataFrame(np.exp(X / 3), columns=NAMES)
    return {
        "graph_power": (ScoreGraph(families.Power(), alpha=0.05), X),
        "graph_torus": (ScoreGraph(families.TorusGraph(), alpha=0.05), X * 2 % (2 * np.pi)),
        "graph_aitchison": (
            ScoreGraph(families.Aitchison(), alpha=0.1),
            X.div(X.sum(axis=1), axis=0),
        ),
        "graph_cv": (ScoreGraphCV(), X),
    }


@pytest.mark.parametrize("name", ["graph_power", "graph_torus", "graph_aitchison", "graph_cv"])
def test_saved_pickled_and_released_files_give_the_same_answers(name, chain, tmp_path):
    graph, X = saved_cases(chain())[name]
    graph.fit(X).save(tmp_path / "g.zfree")
    for other in (
        zfree.load(tmp_path / "g.zfree", mmap=True),
        pickle.loads(pickle.dumps(graph)),
        zfree.load(FIXTURES / f"{name}.zfree"),
    ):
        assert other.get_params() == graph.get_params()
        assert other.edges_["source"].tolist() == graph.edges_["source"].tolist() != []
        assert_allclose(other.interaction_.toarray(), graph.interaction_.toarray(), atol=1e-5)
        assert_allclose(other.linear_, graph.linear_, atol=1e-4)
        assert other.score(X) == pytest.approx(graph.score(X))


def test_file_whose_edge_is_out_of_range_is_refused(chain, tmp_path):
    graph = ScoreGraph().fit(chain())
    graph._fitted.solution.pairs[0, 1] = 8
    graph.save(tmp_path / "g.zfree")
    with pytest.raises(ValueError, match="columns that the graph does not have"):
        zfree.load(tmp_path / "g.zfree")


def test_fitted_arrays_cannot_be_replaced(chain):
    with pytest.raises(AttributeError):
        ScoreGraph().fit(chain()).linear_ = np.zeros(3)


def test_fit_that_has_not_converged_gives_its_residual(chain):
    with pytest.warns(ConvergenceWarning, match=r"residual is 0\.\d+, above tol=1e-06"):
        graph = ScoreGraph(alpha=0.01, max_iter=3).fit(chain())
    assert graph.residual_ > 1e-6
    with pytest.warns(ConvergenceWarning, match="Raise tol"):
        ScoreGraph(alpha=0.01, tol=1e-30).fit(chain())


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_stops_the_solver_and_leaves_the_old_fit(chain):
    graph = ScoreGraph().fit(chain())
    before = graph.edges_
    random = np.random.default_rng(0)
    X = random.standard_normal((600, 5)) @ random.standard_normal((5, 400))
    X += 0.01 * random.standard_normal(X.shape)  # This takes minutes.
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    start = time.process_time()
    try:
        with pytest.raises(KeyboardInterrupt):
            graph.set_params(alpha=0.01).fit(X)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert time.process_time() - start < 5
    assert graph.edges_ is before


def test_many_python_threads_may_fit_at_once(chain):
    X = chain(300, 70)
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda _: ScoreGraph(n_jobs=64).fit(X).edges_, range(8)))
    assert all(np.array_equal(table, tables[0]) for table in tables)


def test_a_reader_never_sees_half_of_a_fit(chain):
    graph, tables = ScoreGraph().fit(chain()), [chain(400, 8), chain(400, 12)] * 15
    with ThreadPoolExecutor(1) as pool:
        fitting = pool.submit(lambda: [graph.fit(X) for X in tables])
        while not fitting.done():
            assert graph.interaction_.shape in {(8, 8), (12, 12)}
            assert len(graph.to_networkx()) in {8, 12}
            time.sleep(0.001)
    assert len(fitting.result()) == 30


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent(chain):
    X, graph = chain(400, 150), ScoreGraph(alpha=0.2, n_jobs=2)
    edges = graph.fit(X).edges_
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(graph.fit, [X]).get(600).edges_, edges)


def test_grid_search_over_a_pipeline_prefers_a_fitting_alpha(chain):
    pipeline = make_pipeline(FunctionTransformer(np.log), ScoreGraph(domain=domains.Real()))
    search = GridSearchCV(pipeline, {"scoregraph__alpha": [0.9, 0.05]}, cv=2, n_jobs=2)
    assert search.fit(np.exp(chain())).best_params_ == {"scoregraph__alpha": 0.05}


@parametrize_with_checks([ScoreGraph(), ScoreGraphCV()])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)
