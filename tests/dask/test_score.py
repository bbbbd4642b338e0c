import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import zfree
from zfree import domains, families

pytestmark = pytest.mark.usefixtures("client")

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.normal(size=(3000, 3)) @ [[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]]
GAMMA = RANDOM.gamma(3, size=(3000, 3))
WEIGHTS = RANDOM.random(3000)
CHUNKS = ((700, 0, 1, 2299), (2, 1))


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize(
    ("settings", "X"),
    [
        ({}, NORMAL * [1e-3, 1, 1e3] + 100),
        ({"family": families.Polynomial(4)}, NORMAL[:, :3] / (1 + abs(NORMAL)) ** 0.3),
        ({"family": families.Gamma()}, GAMMA.astype(np.float32)),
        ({"domain": domains.Positive()}, abs(NORMAL)),
        ({"family": families.Custom(lambda x: [x[0] ** 2, x[1] ** 2, x[2] ** 4])}, NORMAL),
        ({"robust": 0.1}, NORMAL),
        ({"ridge": "cv"}, NORMAL),
    ],
    ids=["gaussian", "polynomial", "gamma", "orthant", "custom", "robust", "ridge"],
)
@pytest.mark.filterwarnings("ignore:The fitted density cannot be normalised")
def test_a_fit_equals_that_on_one_machine(settings, X):
    spread = da.from_array(X, CHUNKS)
    ours, theirs = (zfree.ScoreMatching(**settings).fit(rows) for rows in (spread, X))
    close(ours.theta_, theirs.theta_)
    close(ours.score(spread), theirs.score(X))


def test_every_method_takes_a_collection():
    X, fit = da.from_array(GAMMA, CHUNKS), zfree.ScoreMatching(families.Gamma()).fit(GAMMA)
    assert isinstance(fit.score_samples(X), da.Array)
    close(fit.score_samples(X), fit.score_samples(GAMMA))
    close(fit.grad_log_density(X), fit.grad_log_density(GAMMA))
    close(fit.cross_validate(X), fit.cross_validate(GAMMA))
    groups = np.arange(3000) % 50
    close(*(fit.summary(rows, clusters=groups).standard_errors for rows in (X, GAMMA)))
    close(fit.theta_.copy(), fit.partial_fit(X).theta_)


def test_frames_bags_and_arrays_of_unknown_length_are_rows_too():
    frame = pd.DataFrame(NORMAL, columns=list("abc"))
    expected = zfree.ScoreMatching().fit(frame[1000:]).theta_
    spread = dd.from_pandas(frame.assign(n=range(3000)), npartitions=4).query("n >= 1000")
    spread = spread[list("abc")]
    assert list(zfree.ScoreMatching().fit(spread).feature_names_in_) == list("abc")
    for X in (spread, spread.values, db.from_sequence(NORMAL[1000:].tolist(), npartitions=3)):
        close(zfree.ScoreMatching().fit(X).theta_, expected)
    with pytest.raises(ValueError, match="same order"):
        zfree.ScoreMatching().fit(frame).score(spread[list("cba")])


def test_weights_may_be_cut_differently_from_the_rows():
    X = da.from_array(NORMAL, CHUNKS)
    expected = zfree.ScoreMatching().fit(NORMAL, sample_weight=WEIGHTS).theta_
    series = dd.from_pandas(pd.Series(WEIGHTS), npartitions=2)
    for weights in (WEIGHTS, da.from_array(WEIGHTS, 999), series):
        close(zfree.ScoreMatching().fit(X, sample_weight=weights).theta_, expected)


@pytest.mark.parametrize(
    ("graph", "X"),
    [
        (zfree.ScoreGraph(), NORMAL),
        (zfree.ScoreGraph(families.Power(1, 1), domains.Positive(), 0.01), abs(NORMAL)),
        (zfree.ScoreGraphCV(cv=3), NORMAL),
    ],
    ids=["gaussian", "orthant", "cv"],
)
def test_a_graph_equals_that_on_one_machine(graph, X):
    expected = graph.fit(X).interaction_.toarray()
    assert len(graph.edges_) > 0
    found = graph.fit(da.from_array(X, CHUNKS)).interaction_.toarray()
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def spoiled(X, value, dtype=float):
    X = X.astype(dtype)
    X[[1234, 2900], 1] = value
    return X


@pytest.mark.parametrize(
    ("estimator", "X", "weights"),
    [
        (zfree.ScoreMatching(), spoiled(NORMAL, np.nan), None),
        (zfree.ScoreMatching(families.Gamma()), spoiled(GAMMA, -1), None),
        (zfree.ScoreMatching(), spoiled(NORMAL, "x", object), None),
        (zfree.ScoreMatching(), NORMAL, spoiled(GAMMA, -1)[:, 1]),
        (zfree.ScoreMatching(), NORMAL, WEIGHTS[1:]),
        (zfree.ScoreMatching(), NORMAL[:, 0], None),
        (zfree.ScoreMatching(), NORMAL[:0], None),
        (zfree.ScoreMatching(), NORMAL + 0j, None),
        (zfree.ScoreGraph(), spoiled(NORMAL, np.inf), None),
        (zfree.ScoreGraph(), NORMAL[:, [0, 1, 0]], None),
        (zfree.ScoreGraph(), NORMAL * [1, 0, 1], None),
    ],
)
def test_bad_input_gets_the_same_error_as_on_one_machine(estimator, X, weights):
    def message(wrap):
        extra = {} if weights is None else {"sample_weight": wrap(weights)}
        with pytest.raises(ValueError) as caught:
            estimator.fit(wrap(X), **extra)
        return str(caught.value)

    assert message(lambda rows: da.from_array(rows, 500)) == message(np.asarray)


def test_rows_that_change_between_passes_or_differ_in_length_are_refused(tmp_path):
    def shrinking(rows):
        with open(tmp_path / "calls", "a") as calls:
            calls.write("x")
            return rows[calls.tell() :]

    with pytest.raises(ValueError, match=r"pass X.persist\(\)"):
        zfree.ScoreMatching().fit(db.from_sequence(NORMAL, npartitions=1).map_partitions(shrinking))
    with pytest.raises(ValueError, match="3 numbers, but row 3000 has not"):
        zfree.ScoreMatching().fit(db.from_sequence([*NORMAL, [1, 2]], npartitions=3))
