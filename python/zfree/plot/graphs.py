"""Pictures of sparse graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from zfree._checks import whole_number
from zfree._optional import import_extra
from zfree.plot.canvas import BLUE, GREY, ORANGE, annotate, axes, group_colours, label, legend

_MOST_NAMED = 60
_MOST_UNTANGLED = 500  # Kamada and Kawai's start costs the square of the nodes at each step.
_MOST_CURVES = 500
_NAMED_CURVES = 8


def graph(fit: Any, groups: Any = None, ax: Axes | None = None, *, max_edges: int = 2000) -> Axes:
    """The strongest edges of a fitted ``ScoreGraph``: blue if positive, red if negative.

    ``groups`` has a label for each column, to colour its node by. Columns with no edge are counted
    in the title, and not drawn. In a large graph, only the best connected nodes are named.
    """
    networkx = import_extra("networkx", "plot")
    edges = fit.edges_[: whole_number(max_edges, "max_edges", 1)]
    names = list(getattr(fit, "feature_names_in_", range(fit.n_features_in_)))
    ax = axes(ax)
    ax.set_axis_off()
    network = networkx.Graph(edges[["source", "target"]].tolist())
    title = f"{len(fit.edges_):,} edges among {len(names):,} columns"
    if len(edges) < len(fit.edges_):
        title = f"The strongest {len(edges):,} of {title}"
    elif len(network) < len(names):
        title += f", of which {len(names) - len(network):,} have none"
    ax.set_title(title, fontsize=9)
    if len(edges) == 0:
        return ax

    place = _layout(networkx, network)
    size = abs(edges["strength"]) / abs(edges["strength"]).max()
    colours = to_rgba_array([BLUE, ORANGE])[(edges["strength"] < 0).astype(int)]
    colours[:, 3] = 0.25 + 0.6 * size
    thickest = np.clip(40 / np.sqrt(len(edges)), 1.5, 4)
    lines = [(place[source], place[target]) for source, target in edges[["source", "target"]]]
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.3 + thickest * size))

    drawn = [column for column, name in enumerate(names) if name in place]
    fill = "0.25" if groups is None else group_colours(ax, groups, len(names), "columns")[drawn]
    x, y = np.transpose([place[names[column]] for column in drawn])
    area = np.clip(4000 / len(drawn), 10, 70)
    ax.scatter(x, y, s=area, c=fill, edgecolors="white", linewidths=0.6, zorder=3)
    ranked = sorted(network, key=network.degree, reverse=True)
    for name in ranked if len(ranked) <= _MOST_NAMED else _apart(ranked[: _MOST_NAMED // 2], place):
        box = {"facecolor": "white", "alpha": 0.7, "pad": 0.5, "linewidth": 0}
        annotate(ax, name, place[name], bbox=box)
    return ax


def _apart(names: list[Any], place: dict[Any, np.ndarray]) -> list[Any]:
    """The names that do not cover an earlier one."""
    letter = np.ptp(list(place.values()), axis=0) * [0.018, 0.05]
    kept: list[Any] = []
    for name in names:
        sizes = (letter * [(len(f"{name}{other}") + 2) / 2, 1] for other in kept)
        gaps = (abs(place[name] - place[other]) for other in kept)
        if all((gap > size).any() for gap, size in zip(gaps, sizes, strict=True)):
            kept.append(name)
    return kept


def _layout(networkx: Any, network: Any) -> dict[Any, np.ndarray]:
    """Each connected part in a square of its own, packed in columns. Springs fling them apart."""
    parts = sorted(networkx.connected_components(network), key=len, reverse=True)
    sides = [np.sqrt(len(part)) for part in parts]
    height = max(sides[0], 0.9 * np.sqrt(len(network)))
    order = {node: index for index, node in enumerate(network)}
    place: dict[Any, np.ndarray] = {}
    left, depth, width = 0.0, 0.0, sides[0]
    for part, side in zip(parts, sides, strict=True):
        if depth + side > height * 1.05:
            left, depth, width = left + width, 0.0, side
        own = networkx.Graph()  # A set's order changes from one run to the next; this does not.
        own.add_nodes_from(sorted(part, key=order.__getitem__))
        own.add_edges_from(network.edges(own))
        start = networkx.kamada_kawai_layout(own) if len(own) <= _MOST_UNTANGLED else None
        points = np.array(list(networkx.spring_layout(own, pos=start, seed=0).values()))
        points -= (points.min(axis=0) + points.max(axis=0)) / 2
        points *= (side - 0.7) / np.maximum(np.ptp(points, axis=0), 0.6)
        place.update(zip(own, np.add(points, (left + width / 2, -depth - side / 2)), strict=True))
        depth += side
    return place


def path(graphs: Sequence[Any], ax: Axes | None = None) -> Axes:
    """Each edge's strength as alpha falls, for the graphs of ``ScoreGraph.path``.

    The first edges to enter are named. An alpha of zero is left out, as the axis is in log.
    """
    graphs = sorted((fit for fit in graphs if fit.alpha_ > 0), key=lambda fit: -fit.alpha_)
    if len(graphs) < 2:
        raise ValueError("A path needs two or more graphs with alpha above 0.")
    alphas = [fit.alpha_ for fit in graphs]
    curves: dict[tuple[Any, Any], np.ndarray] = {}
    for step, fit in enumerate(graphs):
        for source, target, strength in fit.edges_[["source", "target", "strength"]].tolist():
            if (source, target) in curves or len(curves) < _MOST_CURVES:
                curves.setdefault((source, target), np.zeros(len(graphs)))[step] = strength
    ax = axes(ax)
    strengths = list(curves.values())
    for curve in strengths[_NAMED_CURVES:]:
        ax.plot(alphas, curve, color=GREY, linewidth=0.6, alpha=0.7)
    named: list[Line2D] = [ax.plot(alphas, curve)[0] for curve in strengths[:_NAMED_CURVES]]
    if named:
        names = [f"{source} – {target}" for source, target in list(curves)[:_NAMED_CURVES]]
        legend(ax, named, names)
    if len(curves) == _MOST_CURVES:
        ax.set_title(f"The first {_MOST_CURVES} edges to enter", fontsize=9)
    ax.set_xscale("log")
    ax.set_xlim(alphas[0], alphas[-1])
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_xticks([], minor=True)
    ax.set_xticks([float(f"{alpha:.2g}") for alpha in np.geomspace(alphas[0], alphas[-1], 6)])
    label(ax, "alpha", "strength")
    return ax
