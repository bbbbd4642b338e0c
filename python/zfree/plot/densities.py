"""A fitted density over its data. The constant that the fit lacks is a sum over the grid."""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from zfree.domains import Simplex, Sphere, Torus
from zfree.plot import charts
from zfree.plot.canvas import BLUE, GREY, axes, label
from zfree.score.data import Block, Data, as_data
from zfree.score.table import column_label

_MOST_ROWS = 100_000
_MOST_DOTS = 5000
_SHARES = (0.99, 0.95, 0.8, 0.5, 0.2)  # of the mass, inside each contour


def density(fit: Any, X: Any, ax: Axes | None = None, *, sample_weight: Any = None) -> Axes:
    """A fitted ``ScoreMatching`` over the rows of X, on a line or a surface.

    One column gives a curve over a histogram, which is bent into a ring on the circle. Two columns,
    the sphere and a simplex of three parts give contours over dots. The contours hold 20, 50, 80,
    95 and 99% of the mass in the picture.
    """
    space, columns = fit.domain_.space, fit.n_features_in_
    dimensions = columns - isinstance(space, Sphere | Simplex)
    if dimensions > 2:
        raise ValueError(f"A density is drawn in 1 or 2 dimensions, but this one has {dimensions}.")
    data = as_data(X, sample_weight)
    fit.score(data)  # It refuses other columns, and rows outside the domain.
    rows = space.checked(_some_rows(data))
    names = data.names or [column_label(column, None) for column in range(columns)]
    ax = axes(ax)
    if dimensions == 2:
        _contours(ax, fit, charts.chart(space, rows, fit.domain_.bounds(columns), names), rows)
    elif isinstance(space, Sphere | Torus):
        _ring(ax, fit, rows)
    else:
        _curve(ax, fit, rows, names[0])
    if fit.normalisable_ == "no":
        ax.set_title("This fit cannot be normalised: only its shape here is meaningful", fontsize=9)
    return ax


def _some_rows(data: Data) -> np.ndarray:
    """Rows at even steps. If they have weights, they are drawn again in proportion to those."""
    work = partial(_every, step=-(-data.rows // _MOST_ROWS))
    values, weights = zip(*data.reduce(work, operator.add), strict=True)
    rows = np.vstack(values, dtype=float)
    if weights[0] is None:
        return rows
    shares = np.concatenate(weights)
    return np.random.default_rng(0).choice(rows, len(rows), p=shares / shares.sum())


def _every(blocks: Iterator[Block], step: int) -> list[tuple[np.ndarray, np.ndarray | None]]:
    parts = (block.part(slice(-block.first_row % step, None, step)) for block in blocks)
    return [(part.values.copy(), part.weights) for part in parts]


def _masses(fit: Any, points: np.ndarray) -> np.ndarray:
    """The share of each cell of a grid of equal cells. It is 0 outside the domain, and at NaN."""
    inside = np.isfinite(points).all(axis=1)
    inside[inside] = fit.domain_.contains(points[inside])
    if not inside.any():
        raise ValueError("The domain is too thin to draw: no point of the grid lies inside it.")
    logs = np.full(len(points), -np.inf)
    logs[inside] = fit.score_samples(points[inside])
    masses = np.exp(logs - logs.max())
    return masses / masses.sum()


def _bins(rows: int) -> int:
    return int(np.clip(2.5 * rows ** (1 / 3), 8, 80))


def _curve(ax: Axes, fit: Any, rows: np.ndarray, name: str) -> None:
    values, (low, high) = rows[:, 0], fit.domain_.bounds(rows.shape[1])
    span = charts.span(values, low[0], high[0])
    grid = charts.centres(span, 1000)
    points = np.column_stack([grid, 1 - grid])[:, : rows.shape[1]]  # A simplex has two parts.
    heights = _masses(fit, points) / (grid[1] - grid[0])
    bars, *_ = ax.hist(
        values, _bins(len(rows)), range=span, density=True, color="0.82", label="data"
    )
    ax.plot(grid, heights, color=BLUE, linewidth=2, label="fit")
    ax.set_xlim(span)
    ax.set_ylim(0, min(1.05 * max(heights.max(), np.max(bars)), 3 * np.max(bars)))  # past a pole
    ax.legend(frameon=False)
    label(ax, name, "density")


def _ring(ax: Axes, fit: Any, rows: np.ndarray) -> None:
    """The density is the height above a unit circle. Angles run anticlockwise from the right."""
    as_vectors = rows.shape[1] == 2
    angles = np.arctan2(rows[:, 1], rows[:, 0]) if as_vectors else rows[:, 0]
    turn = (0, 2 * np.pi)
    grid = charts.centres(turn, 1440)
    around = np.column_stack([np.cos(grid), np.sin(grid)])
    heights = _masses(fit, around if as_vectors else grid[:, None]) / (grid[1] - grid[0])
    bars, edges = np.histogram(angles % turn[1], 2 * _bins(len(rows)), turn, density=True)
    bars = bars[np.searchsorted(edges, grid) - 1]
    top = max(heights.max(), bars.max())
    ax.fill(*(around.T * (1 + bars / top)), color="0.82", linewidth=0, label="data")
    ax.fill(*around.T, facecolor="white", edgecolor=GREY)
    ax.fill(*(around.T * (1 + heights / top)), fill=False, color=BLUE, linewidth=2, label="fit")
    for name, x, y in (("0", 1, 0), ("π/2", 0, 1), ("π", -1, 0), ("3π/2", 0, -1)):
        ax.text(0.82 * x, 0.86 * y, name, ha="center", va="center", color="0.4")
    ax.legend(frameon=False, loc="center")
    ax.set_aspect("equal")
    ax.set_axis_off()


def _contours(ax: Axes, fit: Any, chart: charts.Chart, rows: np.ndarray) -> None:
    u, v = np.meshgrid(*(charts.centres(span, 400) for span in chart.spans))
    masses = _masses(fit, chart.points(u.ravel(), v.ravel())).reshape(u.shape)
    falling = np.sort(masses, axis=None)[::-1]
    levels = falling[np.searchsorted(falling.cumsum(), _SHARES)]
    levels = np.unique([*levels, 2 * falling[0]])
    shades = ["#eaf1f8", "#d1e2f0", "#abcbe4", "#7badd4", "#4a8cc2"][1 - len(levels) :]
    ax.contourf(u, v, masses, levels, colors=shades)
    ax.contour(u, v, np.ma.masked_equal(masses, 0), levels[:-1], colors=BLUE, linewidths=0.6)
    x, y = chart.place(rows[:: -(-len(rows) // _MOST_DOTS)])
    ax.scatter(x, y, s=np.clip(6000 / len(x), 2, 14), color="0.15", alpha=0.5, linewidths=0)
    chart.frame(ax)
