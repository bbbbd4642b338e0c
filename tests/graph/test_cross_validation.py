import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, cross_val_score

import zfree
from zfree import ScoreGraph, ScoreGraphCV, families


@pytest.mark.parametrize("criterion", ["cv", "ebic"])
def test_defaults_find_the_true_edges(criterion, chain, pairs):
    graph = ScoreGraphCV(criterion=criterion).fit(chain(2000, 30))
    assert pairs(graph) >= {(j, j + 1) for j in range(29)}
    assert len(graph.edges_) <= 31


@pytest.mark.parametrize("criterion", ["cv", "ebic"])
@pytest.mark.parametrize("family", [families.Gaussian(), families.Power(0.5, 0)])
def test_edges_do_not_depend_on_units_or_on_the_order_of_columns(family, criterion, chain, pairs):
    X, graph = np.exp(chain(500, 12) / 3), ScoreGraphCV(family, criterion=criterion)
    expected = pairs(graph.fit(X))
    assert len(expected) >= 11
    assert pairs(graph.fit(X * np.geomspace(1e-8, 1e9, 12))) == expected
    assert {(11 - k, 11 - j) for j, k in pairs(graph.fit(X[:, ::-1]))} == expected


@pytest.mark.parametrize("criterion", ["cv", "ebic"])
def test_torus_graph_is_chosen_too(criterion, pairs):
    X = np.random.default_rng(0).vonmises(0, 1, (1500, 8))
    X[:, 0] = np.linspace(0, 2 * np.pi, 1500)
    graph = ScoreGraphCV(families.TorusGraph(), criterion=criterion).fit(X.cumsum(1) % (2 * np.pi))
    assert pairs(graph) == {(j, j + 1) for j in range(7)}


def test_held_out_scores_equal_those_of_separate_fits(chain):
    X, settings = chain(), {"standardize": False, "refit": False}
    results = ScoreGraphCV(alphas=[0.05, 0.3], cv=KFold(3), **settings).fit(X).cv_results_
    for alpha, score in zip(results["alpha"], results["mean_test_score"], strict=True):
        scores = cross_val_score(ScoreGraph(alpha=alpha, **settings), X, cv=KFold(3))
        assert score == pytest.approx(scores.mean(), rel=1e-6)


def test_result_is_the_fit_at_the_chosen_alpha(chain):
    X = chain()
    graph = ScoreGraphCV(cv=GroupKFold(4), alphas=12).fit(X, groups=np.arange(400) % 9)
    single = ScoreGraph(alpha=graph.alpha_, refit=graph.refit_).fit(X)
    assert len(graph.cv_results_["alpha"]) == 12
    assert_allclose(graph.interaction_.toarray(), single.interaction_.toarray())


def test_one_very_strong_edge_does_not_end_the_search_before_the_weak_ones(pairs):
    X = np.random.default_rng(0).standard_normal((20_000, 10))
    X[:, 1] += 5 * X[:, 0]
    X[:, 3] += 0.12 * X[:, 2]
    assert {(0, 1), (2, 3)} <= pairs(ScoreGraphCV().fit(X))


def test_more_columns_than_rows_gets_a_ridge_and_a_warning(chain, pairs):
    with pytest.warns(UserWarning, match="48 rows are too few for 80 columns. A ridge"):
        graph = ScoreGraphCV().fit(chain(60, 80))
    assert graph.ridge_ > 0
    assert len(pairs(graph) & {(j, j + 1) for j in range(79)}) > 50


def test_wide_table_with_many_rows_is_refitted_and_its_search_stays_sparse(chain, pairs):
    graph = ScoreGraphCV().fit(chain(300, 400))
    assert (graph.refit_, graph.ridge_) == (True, 0)
    assert len(pairs(graph) ^ {(j, j + 1) for j in range(399)}) < 10
    assert graph.cv_results_["n_edges"].max() < 2000


def test_too_few_rows_for_the_folds_is_refused(chain):
    with pytest.raises(ValueError, match="4 rows, too few for 5 folds"):
        ScoreGraphCV().fit(chain(4, 2))
    with pytest.raises(ValueError, match="too few for its folds"):
        ScoreGraphCV(cv=2).fit(chain(4, 2))


def test_column_with_one_odd_value_is_named(chain):
    X = chain()
    X[:, 2] = np.arange(400) == 7
    with pytest.raises(ValueError, match="column 2 varies too little"):
        ScoreGraphCV().fit(X)


def test_groups_are_kept_whole_by_a_number_of_folds(chain):
    X, groups = chain(), np.arange(400) // 50
    by_number, by_splitter = (
        ScoreGraphCV(cv=cv).fit(X, groups=groups) for cv in (4, GroupKFold(4))
    )
    assert_allclose(*(fit.cv_results_["mean_test_score"] for fit in (by_number, by_splitter)))


def test_summing_each_row_once_gives_the_scores_of_separate_folds(chain):
    X, family = np.exp(chain(403) / 3), families.Power(0.5, 0.5)
    fits = (ScoreGraphCV(family, cv=cv).fit(X) for cv in (3, PredefinedSplit(np.arange(403) % 3)))
    assert_allclose(*(fit.cv_results_["mean_test_score"] for fit in fits))


def test_a_few_outliers_do_not_hide_every_edge(chain, pairs):
    X = chain(1000, 20)
    X[range(0, 140, 7), range(20)] = [30, -30] * 10
    with pytest.warns(UserWarning, match="so the extended BIC chose alpha"):
        assert pairs(ScoreGraphCV().fit(X)) >= {(j, j + 1) for j in range(19)}


def test_independent_columns_give_no_edge_and_no_warning():
    assert len(ScoreGraphCV().fit(np.random.default_rng(0).normal(size=(500, 20))).edges_) == 0


def test_fit_with_a_splitter_is_saved_without_it(chain, tmp_path):
    graph = ScoreGraphCV(cv=KFold(3)).fit(chain())
    graph.save(tmp_path / "g.zfree")
    loaded = zfree.load(tmp_path / "g.zfree")
    assert (loaded.edges_ == graph.edges_).all()
    with pytest.raises(ValueError, match="KFold, which was not saved"):
        loaded.fit(chain())
