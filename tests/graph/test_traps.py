"""Bad input, and the ways in which score matching can be silently wrong."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from zfree import ScoreGraph, ScoreGraphCV, _runtime, domains, families


@pytest.fixture
def frame(chain):
    return pd.DataFrame(np.exp(chain(5000, 4) / 3), columns=list("abcd"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.assign(c=0.1), "column 'c' is constant"),
        (lambda X: X.assign(d=X.b), "column 'd' duplicates column 'b'"),
        (lambda X: X.assign(a=32 + 1.8 * X.c), "column 'c' duplicates column 'a'"),
        (lambda X: X.assign(b=X.b.mask(X.index == 4500)), "NaN at row 4500, column 'b'"),
        (lambda X: X.assign(b=X.b.mask(X.index == 0, np.inf)), "infinity at row 0, column 'b'"),
        (lambda X: X.assign(d=X.d.mask(X.index == 4097, -1)), "row 4097, column 'd' is -1"),
        (lambda X: X.assign(a=X.a * 1e200), "column 'a' overflow"),
        (lambda X: X.assign(a=X.a * 1e-200), "column 'a' is constant, or too small"),
        (lambda X: X[:2], "at least 3 rows"),
        (lambda X: X[["a"]], "at least 2 columns"),
    ],
)
def test_bad_table_is_refused_by_place_and_leaves_the_old_fit(spoil, message, frame):
    graph = ScoreGraph(families.Power()).fit(frame)
    before = graph.edges_
    with pytest.raises(ValueError, match=message):
        graph.fit(spoil(frame))
    assert graph.edges_ is before


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (ScoreGraph(alpha=-1), "alpha must be"),
        (ScoreGraph(alpha=np.nan), "alpha must be"),
        (ScoreGraph(alpha=[0.1, 0.2]), "alpha must be"),
        (ScoreGraph(tol=0), "tol must be"),
        (ScoreGraph(ridge="none"), "ridge"),
        (ScoreGraph(ridge=1e308), "ridge"),
        (ScoreGraphCV(alphas=10**10), "alphas must be"),
        (ScoreGraphCV(cv=[(range(9), [5000])]), "does not index the rows"),
        (ScoreGraph(max_iter=0), "max_iter must be"),
        (ScoreGraph(standardize="no"), "standardize must be"),
        (ScoreGraph("gaussian"), "needs a pairwise family"),
        (ScoreGraph(families.Gaussian(), domains.Torus()), "needs domains.Real or"),
        (ScoreGraph(families.Power(0.5, 0), domains.Real()), "undefined below 0"),
        (ScoreGraph(families.Power(0, 1)), "a must be"),
        (ScoreGraph(families.TorusGraph(), linear_penalty=1), "linear_penalty is for"),
        (ScoreGraph(families.Aitchison()), "add up to 1"),
        (ScoreGraphCV(criterion="aic"), "criterion must be"),
        (ScoreGraphCV(alphas=[]), "alphas must be"),
        (ScoreGraphCV(cv=1), "cv must be"),
    ],
)
def test_bad_setting_is_refused_by_name(graph, message, frame):
    with pytest.raises(ValueError, match=message):
        graph.fit(frame)


def test_columns_in_another_order_are_refused_at_score(frame):
    with pytest.raises(ValueError, match="same order"):
        ScoreGraph().fit(frame).score(frame[list("bacd")])


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.float32,
        np.int32,
        lambda X: X.astype(">f8"),
        lambda X: X.repeat(2, 1)[:, ::2],
    ],
)
def test_any_type_and_layout_gives_the_same_fit(convert, chain):
    X = np.round(1000 * chain())
    X.flags.writeable = False
    assert (ScoreGraph().fit(convert(X)).edges_ == ScoreGraph().fit(X).edges_).all()


@pytest.mark.parametrize("family", [families.Gaussian(), families.Power(0.5, 0.5)])
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_extreme_units_give_the_same_edges(family, unit, frame):
    plain, scaled = (ScoreGraph(family, alpha=0.01).fit(X) for X in (frame, frame * unit))
    assert_allclose(scaled.edges_["strength"], plain.edges_["strength"], atol=1e-7)
    assert np.isfinite(scaled.interaction_.data).all()


@pytest.mark.parametrize("graph", [ScoreGraph(standardize=False), ScoreGraph(families.Power(2))])
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_that_floating_point_cannot_hold_are_refused(graph, unit, frame):
    with pytest.raises(ValueError, match="column 'a' has a deviation of"):
        graph.fit(frame * unit)


def test_score_that_overflows_is_refused(chain):
    with pytest.raises(ValueError, match="overflows"):
        ScoreGraph().fit(chain()).score(chain() * 1e200)


def test_distant_wall_does_not_undo_the_penalty(chain, pairs):
    X = chain(2000)
    far = ScoreGraph(families.Gaussian(), domains.Box(-1e9, 1e9), alpha=0.4).fit(X)
    assert pairs(far) == pairs(ScoreGraph(alpha=0.1).fit(X))


@pytest.mark.filterwarnings("ignore:The values of column 0 are discrete")
def test_angle_with_two_opposite_values_never_gives_a_diverged_fit(chain):
    X = chain()
    X[:, 0] = np.pi * (X[:, 0] > 0)
    with pytest.raises(ValueError, match="column 0 varies too little"):
        ScoreGraph(families.TorusGraph()).fit(X)


def test_columns_far_from_the_origin_lose_no_accuracy(chain):
    X = np.round(chain() * 2**16) / 2**16
    near, far = (ScoreGraph().fit(each).interaction_ for each in (X, X + 2**33))
    assert abs(near - far).max() < 1e-9


def test_boundary_is_not_ignored():
    X = abs(np.random.default_rng(0).standard_normal((100_000, 2)))
    graph = ScoreGraph(families.Gaussian(), domains.Positive()).fit(X)
    assert_allclose(graph.interaction_.diagonal(), 1, atol=0.05)  # 2.75 without the weight
    assert_allclose(graph.linear_, 0, atol=0.05)


def test_default_weight_is_consistent_for_a_gamma_with_a_pole():
    X = np.random.default_rng(0).gamma(0.5, size=(100_000, 2))
    X[0, 0], X[1, 1] = 1e-300, 0  # h cancels the pole, with no 0·∞
    assert_allclose(ScoreGraph(families.Power(0.5, 0)).fit(X).linear_, -0.5, atol=0.02)


def test_zero_with_no_limit_is_refused_with_no_pseudocount(frame):
    frame.loc[9, "c"] = 0
    refusal = pytest.raises(ValueError, match="row 9, column 'c', which is 0")
    with refusal, pytest.warns(UserWarning, match="power=1 can bias"):
        ScoreGraph(families.Power(0.5, 0), domains.Positive(power=1)).fit(frame)
    with pytest.raises(ValueError, match="row 9, column 'c' is 0"):
        ScoreGraphCV(families.Aitchison()).fit(frame.div(frame.sum(axis=1), axis=0))


def test_bounded_data_fitted_without_their_boundary_get_a_warning(chain):
    with pytest.warns(UserWarning, match="pile up at their lower edge"):
        ScoreGraph().fit(abs(chain(2000)))


def test_discrete_data_get_a_warning(frame):
    frame["b"] = np.random.default_rng(0).poisson(3, len(frame))
    with pytest.warns(UserWarning, match="column 'b' are discrete"):
        ScoreGraph().fit(frame)


def test_column_with_anothers_values_in_other_rows_is_no_duplicate(chain):
    X = chain(8192, 3)
    X[:, 2] = np.roll(X[:, 0], 4096)
    assert len(ScoreGraph().fit(X).edges_) == 1


def test_aitchison_graph_does_not_depend_on_the_order_of_parts(frame):
    X = frame.div(frame.sum(axis=1), axis=0).to_numpy()
    forward, backward = (ScoreGraph(families.Aitchison()).fit(each) for each in (X, X[:, ::-1]))
    assert_allclose(
        forward.interaction_.toarray(), backward.interaction_.toarray()[::-1, ::-1], atol=1e-6
    )


def test_degrees_are_refused(frame):
    with pytest.raises(ValueError, match="degrees"):
        ScoreGraph(families.TorusGraph()).fit(frame * 90)


def test_fit_that_is_no_density_says_so():
    X = np.random.default_rng(0).lognormal(size=(2000, 2))
    with pytest.warns(UserWarning, match="cannot be normalised"):
        assert ScoreGraph(families.Power()).fit(X).normalisable_ == "no"


def test_unbounded_problem_never_gives_a_diverged_fit():
    X = np.random.default_rng(0).standard_normal((20, 40))
    with pytest.warns(UserWarning, match=r"20 rows are too few for 40 columns\. A ridge of"):
        graph = ScoreGraph(alpha=0.05).fit(X)
    assert abs(graph.interaction_).max() < 50
    with pytest.raises(ValueError, match=r"grows without bound at alpha=0\.05"):
        ScoreGraph(alpha=0.05, ridge=0).fit(X)
    with pytest.warns(UserWarning, match="The path stops there"):
        assert [each.alpha for each in ScoreGraph(ridge=0).path(X, [0.5, 0.05, 0.4])] == [0.5, 0.4]


def test_ridge_is_added_only_where_it_is_needed():
    X = np.random.default_rng(0).standard_normal((20, 40))
    with pytest.warns(UserWarning, match="A ridge"):
        assert [each.ridge_ for each in ScoreGraph().path(X, [0.5, 0.05])] == [0, 0.05]


@pytest.mark.parametrize("graph", [ScoreGraph(alpha=0.01), ScoreGraphCV()])
def test_column_that_is_a_sum_of_others_never_gives_a_diverged_fit(graph, chain):
    X = chain()
    X[:, 0] = X[:, 3:6].sum(axis=1)
    with pytest.warns(UserWarning, match="linear combinations"):
        assert abs(graph.fit(X).interaction_).max() < 50


def test_table_too_wide_for_memory_is_refused_before_any_sum(monkeypatch):
    monkeypatch.setattr(_runtime, "memory_limit", lambda: 10**9)
    with pytest.raises(ValueError, match=r"A graph of 50,000 columns needs about 70\.0 GB"):
        ScoreGraph().fit(np.random.default_rng(0).standard_normal((10, 50_000)))
