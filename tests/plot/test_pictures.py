import io
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import zfree
from zfree import ScoreGraph, ScoreMatching, domains, families, plot
from zfree.plot import charts


@pytest.fixture
def ax():
    """Axes that must also render, with no warning."""
    figure = Figure(figsize=(4, 3), dpi=40)
    yield figure.add_subplot()
    figure.savefig(io.BytesIO(), format="raw")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def model():
    words = np.random.default_rng(0).integers(0, 20, (40, 30)) + np.arange(40)[:, None] % 2 * 20
    texts = [[f"w{word}" for word in text] for text in words]
    return zfree.ParagraphVectors(vector_size=8, epochs=30, sample=0, n_jobs=1, random_state=0).fit(
        texts
    )


def test_loss_curve_has_a_point_for_each_epoch(model, ax):
    assert plot.loss_curve(model, ax) is ax
    assert_allclose(ax.lines[0].get_xydata(), list(enumerate(model.loss_curve_, 1)))


def test_map_puts_documents_of_a_topic_together(model, ax):
    plot.document_map(model, ["$odd", "$even$^"] * 20, ax)
    points = np.array(ax.collections[0].get_offsets())
    distances = np.linalg.norm(points - points[:, None], axis=2) + np.diag([np.inf] * 40)
    assert (distances.argmin(axis=1) % 2 == np.arange(40) % 2).all()
    with pytest.raises(ValueError, match="each of the 40 documents, not 2"):
        plot.document_map(model, ["a", "b"], ax)


def test_curve_is_the_normalised_density(random, ax):
    X = random.normal(1e6, 3, (3000, 1))
    plot.density(ScoreMatching().fit(X), X, ax)
    x, height = ax.lines[0].get_data()
    assert_allclose(height, stats.norm.pdf(x, X.mean(), X.std()), rtol=2e-3)


def test_histogram_follows_the_weights(random, ax):
    X = random.normal(size=(3000, 1))
    weights = np.exp(X[:, 0] - X[:, 0] ** 2 / 2)  # They move the mean to a half.
    plot.density(ScoreMatching().fit(X, sample_weight=weights), X, ax, sample_weight=weights)
    middles, heights = zip(
        *((bar.get_center()[0], bar.get_height()) for bar in ax.patches), strict=True
    )
    assert np.average(middles, weights=heights) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("as_vectors", [False, True])
def test_ring_is_highest_at_the_mean_direction(as_vectors, random, ax):
    X = random.vonmises(2, 3, (2000, 1))
    X, family = (
        (np.c_[np.cos(X), np.sin(X)], families.VonMisesFisher())
        if as_vectors
        else (X, families.VonMises())
    )
    plot.density(ScoreMatching(family).fit(X), X, ax)
    ring = ax.patches[-1].get_xy() @ [1, 1j]
    assert np.angle(ring[abs(ring).argmax()]) == pytest.approx(2, abs=0.1)


SURFACES = {
    "plane": (families.Gaussian(), lambda random: random.normal(size=(2000, 2)).cumsum(axis=1)),
    "orthant": (families.Gamma(), lambda random: random.gamma([6, 9], size=(2000, 2))),
    "torus": (families.TorusGraph(), lambda random: random.vonmises([0, 1], 3, (2000, 2))),
    "simplex": (families.Dirichlet(), lambda random: random.dirichlet([4, 9, 6], 2000)),
    "sphere": (
        families.VonMisesFisher(),
        lambda random: stats.vonmises_fisher([0, 0.6, 0.8], 30).rvs(2000, random),
    ),
}


@pytest.mark.parametrize("name", SURFACES)
def test_contours_hold_their_shares_of_the_data(name, random, ax):
    family, draw = SURFACES[name]
    X = draw(random)
    plot.density(ScoreMatching(family).fit(X), X, ax)
    _, lines, dots = ax.collections
    shares = [path.contains_points(dots.get_offsets()).mean() for path in lines.get_paths()[2:]]
    assert_allclose(shares, [0.8, 0.5, 0.2], atol=0.04)


def test_globe_gives_back_the_directions_that_it_placed(random):
    X, globe = stats.uniform_direction(3).rvs(100, random), charts.Globe([], [])
    assert_allclose(globe.points(*globe.place(X)), X, atol=1e-9)


def test_density_stays_inside_its_region(random, ax):
    X = random.normal(size=(3000, 2))
    X = X[(X**2).sum(axis=1) < 1]
    disc = domains.Region(lambda x: [1 - x[0] ** 2 - x[1] ** 2])
    plot.density(ScoreMatching(domain=disc).fit(X), X, ax)
    corners = np.vstack([path.vertices for path in ax.collections[0].get_paths()])
    assert np.linalg.norm(corners, axis=1).max() == pytest.approx(1, abs=0.01)


def test_density_that_cannot_be_drawn_says_why(random, ax):
    X = random.normal(size=(100, 3))
    with pytest.raises(ValueError, match="this one has 3"):
        plot.density(ScoreMatching().fit(X), X, ax)
    with pytest.raises(ValueError, match="expecting 2 features"):
        plot.density(ScoreMatching().fit(X[:, :2]), X, ax)


@pytest.fixture
def frame(random):
    X = random.normal(size=(500, 5))
    X[:, 1] += X[:, 0]
    X[:, 3] -= X[:, 2] / 2
    return pd.DataFrame(X, columns=["$a^", "$b$^", "_c", "d", "alone"])


def test_graph_draws_each_edge_in_the_colour_of_its_sign(frame, ax):
    plot.graph(ScoreGraph(alpha=0.2).fit(frame), list("xxyyz"), ax)
    (red, _, blue, _), (second_red, _, second_blue, _) = ax.collections[0].get_colors()
    assert blue > red and second_red > second_blue
    assert {text.get_text() for text in ax.texts} == set(frame.columns[:4])
    assert ax.get_title() == "2 edges among 5 columns, of which 1 have none"


def test_graph_without_edges_is_still_a_picture(frame, ax):
    assert plot.graph(ScoreGraph(alpha=1).fit(frame), ax=ax).get_title().startswith("0 edges")


def test_path_has_a_named_curve_for_each_edge(frame, ax):
    graphs = ScoreGraph().path(frame, [0.2, 0.9, 0.6, 0])
    plot.path(graphs, ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$a^ – $b$^", "_c – d"]
    assert_allclose(ax.lines[1].get_ydata(), [0, 0, graphs[0].edges_["strength"][1]])


def test_missing_extra_gives_the_command_that_installs_it(frame, ax, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*\[plot\]"):
        plot.graph(ScoreGraph().fit(frame), ax=ax)
