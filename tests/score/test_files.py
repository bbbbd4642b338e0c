"""Saving, loading and pickling."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import zfree
from tests.score.cases import CASES
from zfree import ScoreMatching, domains, families
from zfree.score.fit import Fit

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Evenly spread numbers, which no change to NumPy's generators can move.
UNIFORM = np.arange(1, 151)[:, None] * np.sqrt([2, 3]) % 1
TABLE = pd.DataFrame(np.sqrt(-np.log(UNIFORM)), columns=["wind", "wave"])

RELEASED = {
    "gaussian": ScoreMatching(),
    "gamma": ScoreMatching(families.Gamma(), robust=0.1),
    "flexible": ScoreMatching(families.Flexible(8), ridge=0.01),
    "custom": ScoreMatching(
        families.Custom(lambda x: [x[0] ** 2, x[0] * x[1], x[1] ** 2, np.log(x[1])]),
        domains.Region(lambda x: 30 - x @ x, domains.Positive()),
        base=lambda x: np.log(x[0]),
        fixed={"wind*wave": 0.1},
        ridge=0.001,
    ),
}


def assert_same_answers(ours, theirs, X, same=assert_array_equal):
    assert ours.statistic_names_ == theirs.statistic_names_
    assert ours.normalisable_ == theirs.normalisable_
    for answer in (
        lambda fit: fit.theta_,
        lambda fit: fit.M_,
        lambda fit: fit.score(X),
        lambda fit: fit.score_samples(X),
        lambda fit: fit.grad_log_density(X),
        lambda fit: fit.summary(X).standard_errors,
    ):
        same(answer(ours), answer(theirs))


@pytest.mark.parametrize("name", RELEASED)
def test_saved_pickled_and_released_files_give_the_same_answers(name, tmp_path):
    fit = clone(RELEASED[name]).fit(TABLE)
    fit.save(tmp_path / "m")
    copies = [zfree.load(tmp_path / "m", mmap) for mmap in (False, True)]
    for copy in (*copies, pickle.loads(pickle.dumps(fit))):
        assert_same_answers(copy, fit, TABLE)
        assert_array_equal(clone(copy).fit(TABLE).theta_, fit.theta_)
    released = zfree.load(FIXTURES / f"score_{name}.zfree")
    assert_same_answers(released, fit, TABLE, lambda a, b: assert_allclose(a, b, 1e-7, 1e-9))


@pytest.mark.parametrize("name", CASES)
def test_loaded_fit_takes_more_rows_on_each_domain(name, tmp_path, random):
    X, more = (CASES[name].draw(random, 300) for _ in range(2))
    fit = CASES[name].estimator().fit(X)
    fit.save(tmp_path / "m")
    loaded = zfree.load(tmp_path / "m", mmap=True)
    assert_same_answers(loaded.partial_fit(more), fit.partial_fit(more), np.vstack([X, more]))


def test_family_of_ones_own_is_saved_as_its_formulas(tmp_path):
    class Rayleigh(families.Family):
        def statistics(self, x):
            return -(x**2)

        def base_measure(self, x):
            return np.sum(np.log(x))

        def domain(self):
            return domains.Positive()

    fit = ScoreMatching(Rayleigh()).fit(TABLE)
    fit.save(tmp_path / "m")
    loaded = zfree.load(tmp_path / "m")
    assert_same_answers(loaded, fit, TABLE)
    assert_array_equal(clone(loaded).fit(TABLE).theta_, fit.theta_)


def test_file_holds_the_fit_though_the_settings_changed_after_it(tmp_path):
    fit = clone(RELEASED["custom"]).fit(TABLE)
    fit.set_params(family=families.Custom(lambda x: x), base=None).save(tmp_path / "m")
    assert_same_answers(zfree.load(tmp_path / "m"), fit, TABLE)


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("M", lambda M: M[:-1]),
        ("r", lambda r: r * np.nan),
        ("theta", lambda theta: theta[:-1]),
        ("theta", lambda theta: theta * np.inf),
        ("scales", lambda scales: 0 * scales),
        ("sources", lambda sources: sources[::-1]),
        ("model", lambda model: "gamma"),
        ("columns", lambda columns: None),
        ("ridge", lambda ridge: -1),
    ],
)
def test_file_whose_parts_disagree_is_refused(part, change, tmp_path, monkeypatch):
    fit = ScoreMatching(families.Gamma()).fit(TABLE)
    state = fit._fit._state()
    monkeypatch.setattr(Fit, "_state", lambda _: state | {part: change(state[part])})
    fit.save(tmp_path / "m")
    with pytest.raises(ValueError, match=r"cannot be loaded|damaged"):
        zfree.load(tmp_path / "m")
