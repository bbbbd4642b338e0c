"""What the pictures share: axes, colours, labels, and saving without a window."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from zfree.io.atomic import PathLike, replacing

BLUE, ORANGE, GREY = "#2166ac", "#d6604d", "#b0b0b0"
_SIZE = (7, 5)
_MOST_GROUPS = 20


def axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=_SIZE, layout="constrained")[1]


@contextmanager
def saving(path: PathLike) -> Iterator[Axes]:
    """Axes that are written to ``path``, in the format of its extension, once they are drawn."""
    figure = Figure(figsize=_SIZE, layout="constrained")
    yield figure.add_subplot()
    with replacing(path) as temporary:
        figure.savefig(temporary, format=Path(path).suffix[1:].lower(), dpi=150)


def label(ax: Axes, x: str, y: str) -> None:
    """Name the axes. A dollar sign in a user's name stays text."""
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)


def annotate(ax: Axes, text: object, point: Any, **style: Any) -> None:
    style = {"xytext": (0, 6), "ha": "center", "fontsize": 8, **style}
    ax.annotate(str(text), tuple(point), textcoords="offset points", parse_math=False, **style)


def group_colours(ax: Axes, groups: Any, count: int, what: str) -> np.ndarray:
    """A colour for each of ``count`` things, and a legend. The rarest groups share grey."""
    if len(groups) != count:
        raise ValueError(
            f"groups must have one entry for each of the {count} {what}, not {len(groups)}."
        )
    names, codes, sizes = np.unique(
        [str(group) for group in groups], return_inverse=True, return_counts=True
    )
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS])
    palette = np.full((len(names), 4), [0.85, 0.85, 0.85, 1])
    palette[shown] = colormaps["tab10" if len(shown) <= 10 else "tab20"](np.arange(len(shown)))
    dots = [Line2D([], [], linestyle="", marker="o", color=colour) for colour in palette[shown]]
    legend(ax, dots, names[shown].tolist())
    return palette[codes]


def legend(ax: Axes, handles: list[Any], names: list[str]) -> None:
    """To the right of the axes, where it covers nothing."""
    box = ax.legend(
        handles, names, frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5)
    )
    for text in box.get_texts():
        text.set_parse_math(False)
