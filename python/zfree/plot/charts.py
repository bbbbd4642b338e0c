"""Flat maps of the domains that have two dimensions. Each keeps areas in proportion."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from zfree.domains import Domain, Simplex, Sphere, Torus
from zfree.plot.canvas import GREY, annotate, label

Span = tuple[float, float]


class Chart:
    """The plane itself. The others bend it."""

    def __init__(self, spans: Sequence[Span], names: Sequence[str]) -> None:
        self.spans, self.names = spans, names

    def points(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The rows that lie at these places of the map; NaN off the map."""
        return np.column_stack([u, v])

    def place(self, rows: np.ndarray) -> np.ndarray:
        """u and v for each row."""
        return rows.T

    def frame(self, ax: Axes) -> None:
        ax.set(xlim=self.spans[0], ylim=self.spans[1])
        label(ax, *self.names)


class Square(Chart):
    """Two angles, each over one turn."""

    def place(self, rows: np.ndarray) -> np.ndarray:
        starts = np.array(self.spans)[:, 0]
        return ((rows - starts) % (2 * np.pi) + starts).T

    def frame(self, ax: Axes) -> None:
        super().frame(ax)
        for axis, (start, end) in zip((ax.xaxis, ax.yaxis), self.spans, strict=True):
            axis.set_ticks(np.linspace(start, end, 3), ["−π", "0", "π", "2π"][start == 0 :][:3])
        ax.set_aspect("equal")


class Triangle(Chart):
    """Three parts of a whole. Each corner is one part alone."""

    CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])

    def points(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        third = v / self.CORNERS[2, 1]
        return np.column_stack([1 - u - third / 2, u - third / 2, third])

    def place(self, rows: np.ndarray) -> np.ndarray:
        return (rows @ self.CORNERS).T

    def frame(self, ax: Axes) -> None:
        ax.fill(*self.CORNERS.T, fill=False, color="0.3")
        for name, corner, rise in zip(self.names, self.CORNERS, (-13, -13, 5), strict=True):
            annotate(ax, name, corner, xytext=(0, rise), fontsize=10)
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 0.89), aspect="equal")
        ax.set_axis_off()


class Globe(Chart):
    """Hammer's projection. The third column points up, and the first at the viewer."""

    def points(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        square = np.where(u * u / 4 + v * v < 1, 1 - u * u / 8 - v * v / 2, np.nan)
        longitude = 2 * np.arctan2(np.sqrt(square / 2) * u, 2 * square - 1)
        return _direction(longitude, np.arcsin(np.sqrt(2 * square) * v))

    def place(self, rows: np.ndarray) -> np.ndarray:
        half, across = np.arctan2(rows[:, 1], rows[:, 0]) / 2, np.hypot(rows[:, 0], rows[:, 1])
        return [2 * across * np.sin(half), rows[:, 2]] / np.sqrt(1 + across * np.cos(half))

    def frame(self, ax: Axes) -> None:
        sweep = np.linspace(-1, 1, 90) * np.pi
        lines = [_direction(longitude, sweep / 2) for longitude in np.linspace(-np.pi, np.pi, 7)]
        lines += [_direction(sweep, latitude) for latitude in np.radians(range(-60, 61, 30))]
        for line in lines:
            ax.plot(*self.place(line), color=GREY, linewidth=0.5)
        ax.set(xlim=(-2.02, 2.02), ylim=(-1.02, 1.02), aspect="equal")
        ax.set_axis_off()


def _direction(longitude: np.ndarray | float, latitude: np.ndarray | float) -> np.ndarray:
    x, y = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude)
    return np.column_stack(np.broadcast_arrays(x, y, np.sin(latitude)))


def chart(
    space: Domain, rows: np.ndarray, bounds: tuple[np.ndarray, np.ndarray], names: Sequence[str]
) -> Chart:
    if isinstance(space, Sphere):
        return Globe([(-2, 2), (-1, 1)], names)
    if isinstance(space, Simplex):
        return Triangle([(0, 1), (0, Triangle.CORNERS[2, 1])], names)
    if isinstance(space, Torus):
        return Square(
            [(-np.pi, np.pi) if min(own) < 0 else (0, 2 * np.pi) for own in rows.T], names
        )
    return Chart([span(*each) for each in zip(rows.T, *bounds, strict=True)], names)


def span(values: np.ndarray, low: float, high: float) -> Span:
    """The values with a margin, within the bounds. A few far outliers are left out."""
    least, start, end, most = np.quantile(values, [0, 0.005, 0.995, 1])
    start, end = max(least, start - (end - start) / 2), min(most, end + (end - start) / 2)
    margin = 0.06 * (end - start) or 1
    return max(low, start - margin), min(high, end + margin)


def centres(span: Span, count: int) -> np.ndarray:
    """The middles of equal cells, so that none lies on a wall."""
    return np.linspace(*span, 2 * count + 1)[1::2]
