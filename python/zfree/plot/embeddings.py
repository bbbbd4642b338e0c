"""Pictures of paragraph vectors and word vectors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from zfree._checks import whole_number
from zfree.plot.canvas import BLUE, annotate, axes, group_colours, label

_MOST_NAMED = 50


def loss_curve(model: Any, ax: Axes | None = None) -> Axes:
    """The training loss of a ``ParagraphVectors`` or ``WordVectors``, epoch by epoch."""
    losses, ax = model.loss_curve_, axes(ax)
    ax.plot(
        np.arange(1, len(losses) + 1), losses, color=BLUE, marker="o" if len(losses) < 40 else ""
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    label(ax, "epoch", "training loss")
    return ax


def document_map(
    model: Any,
    groups: Any = None,
    ax: Axes | None = None,
    *,
    max_points: int = 2000,
    random_state: int = 0,
) -> Axes:
    """A t-SNE map, by cosine, of a model's documents or of any ``Vectors``.

    ``groups`` has a label for each document, to colour it by. At most ``max_points`` are drawn,
    chosen at random. Nearness is meaningful; long distances are not.
    """
    from sklearn.manifold import TSNE
    from sklearn.preprocessing import normalize

    vectors = model if hasattr(model, "matrix") else model.documents_
    most = whole_number(max_points, "max_points", 3)
    rows = np.sort(np.random.default_rng(random_state).permutation(len(vectors))[:most])
    rows = rows[vectors.matrix[rows].any(axis=1)]  # An empty text has no direction.
    if len(rows) < 3 or vectors.matrix.shape[1] < 2:
        raise ValueError("A map needs 3 vectors that are not zero, of 2 or more dimensions.")
    ax = axes(ax)
    colours = BLUE if groups is None else group_colours(ax, groups, len(vectors), "documents")[rows]
    tsne = TSNE(perplexity=min(30, len(rows) / 3), max_iter=600, random_state=random_state)
    points = tsne.fit_transform(normalize(vectors.matrix[rows]))
    area = np.clip(12_000 / len(rows), 4, 36)
    ax.scatter(points[:, 0], points[:, 1], area, colours, linewidths=0, alpha=0.85)
    if len(rows) <= _MOST_NAMED:
        for row, point in zip(rows, points, strict=True):
            annotate(ax, vectors.keys[row], point)
    if len(vectors) > most:
        ax.set_title(f"{len(rows):,} of {len(vectors):,}, at random", fontsize=9)
    ax.set_axis_off()
    return ax
