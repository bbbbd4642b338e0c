import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from tests.score.cases import CASES
from zfree import ScoreMatching, domains, families


def assert_same_law(ours, theirs):
    for direction in [*np.eye(ours.shape[1]), np.arange(1, ours.shape[1] + 1)]:
        assert stats.ks_2samp(ours @ direction, theirs @ direction).pvalue > 1e-4


@pytest.mark.parametrize("custom", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_draws_follow_the_density_on_each_domain(name, custom, random):
    case = CASES[name]
    family = families.Custom(case.family.statistics) if custom else case.family
    domain = case.domain or case.family.domain()
    fit = ScoreMatching(family, domain, fixed=dict(enumerate(case.theta)))
    draws = fit.fit(case.draw(random, 300)).sample(6000, random_state=1)
    wrap = (lambda X: X % (2 * np.pi)) if name == "torus" else np.asarray
    assert_same_law(wrap(draws), wrap(case.draw(random, 6000)))
    assert_array_equal(fit.sample(3, random_state=2), fit.sample(3, random_state=2))


def test_chains_follow_a_correlated_gaussian_in_ten_columns(random):
    X = np.cumsum(random.normal(size=(500, 10)), axis=1)
    exact = ScoreMatching().fit(X).sample(4000, random_state=0)
    assert_same_law(
        ScoreMatching(families.Polynomial(2)).fit(X).sample(4000, random_state=0), exact
    )


def test_chains_give_two_far_modes_their_masses(random):
    family = families.Custom(lambda x: [x[0], x[0] ** 2, x[0] ** 4])
    fit = ScoreMatching(family, fixed={0: 0.25, 1: 8, 2: -1}).fit(random.normal(0, 2, (99, 1)))
    grid = np.linspace(-4, 4, 4000)
    density = np.exp(fit.score_samples(grid[:, None]))
    share = density[grid > 0].sum() / density.sum()
    assert abs(np.mean(fit.sample(8000, random_state=0) > 0) - share) < 0.03


def test_chains_that_have_not_mixed_say_so(random):
    family = families.Custom(lambda x: (x @ x - 1) ** 2)
    fit = ScoreMatching(family, domains.Box(-2, 2), fixed={0: -1e14}).fit(random.random((99, 2)))
    with pytest.warns(UserWarning, match="have not mixed"):
        fit.sample(10, random_state=0)
