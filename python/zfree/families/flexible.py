from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from zfree._checks import whole_number
from zfree.domains import Domain, Real
from zfree.families.base import Family
from zfree.score.algebra.formulas import Formulas
from zfree.score.table import Names

if TYPE_CHECKING:
    from zfree.score.survey import Survey

_BASE_WIDTH = 2.0  # in standard deviations of the data
_OVERLAP = 1.5


class Flexible(Family):
    """A smooth density of any shape: Gaussian bumps on a wide Gaussian base, for a few columns.

    Bumps of several widths are placed on the data, and the ridge is chosen by cross-validation.
    Columns are standardised, so their units do not matter. It works on every domain; on the sphere,
    the torus and the simplex the base is uniform.

    Parameters
    ----------
    bumps : the number of statistics
    layout : None, or the bumps' places as ``fit.family_`` holds them
    """

    default_ridge = "cv"
    local = True

    def __init__(self, bumps: int = 100, layout: dict[str, Any] | None = None) -> None:
        self.bumps = bumps
        self.layout = layout

    def domain(self) -> Domain:
        return Real(self.layout["scale"] if self.layout and self.layout["flat"] else None)

    def resolved(self, survey: "Survey", domain: Domain) -> "Flexible":
        bumps = whole_number(self.bumps, "bumps", least=1, most=5000)
        if self.layout is not None:
            return self
        columns, space = survey.columns, domain.space
        deviation = np.where(columns.deviation > 0, columns.deviation, 1)
        layout: dict[str, Any] = {
            "flat": space.flat,
            "periodic": space.periodic,
            "location": columns.mean * space.flat,
            "scale": deviation if space.flat else np.ones_like(deviation),
        }
        points = _embedded(survey.sample, layout)
        # Few wide bumps give the outline, and many narrow ones the detail.
        levels = [
            _placed(points, count)
            for count in (bumps // 16, bumps // 4, bumps - bumps // 4 - bumps // 16)
            if count
        ]
        centres, widths = (np.concatenate(parts) for parts in zip(*levels, strict=True))
        return Flexible(bumps, layout | {"centres": centres, "widths": widths})

    def statistics(self, x: np.ndarray) -> Iterator[Any]:
        layout = self._layout(len(x))
        u = _embedded(x, layout)
        for centre, width in zip(layout["centres"], layout["widths"].tolist(), strict=True):
            yield np.exp(np.sum((u - centre) ** 2) * (-0.5 / width**2))

    def base_measure(self, x: np.ndarray) -> Any:
        layout = self._layout(len(x))
        return -np.sum(_embedded(x, layout) ** 2) / (2 * _BASE_WIDTH**2) if layout["flat"] else 0

    def statistic_names(self, formulas: Formulas, columns: Names) -> list[str]:
        return [f"bump{k}" for k in range(len(formulas))]

    def _layout(self, columns: int) -> dict[str, Any]:
        if self.layout is None or len(self.layout["scale"]) != columns:
            raise ValueError(f"Flexible's layout is not one for {columns} columns.")
        return self.layout


def _embedded(x: np.ndarray, layout: dict[str, Any]) -> np.ndarray:
    """Coordinates in which bumps are round."""
    if layout["periodic"]:
        return np.concatenate([np.cos(x), np.sin(x)], axis=-1)
    return (x - layout["location"]) / layout["scale"]


def _placed(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Centres by k-means, each as wide as it must be to overlap its neighbours."""
    from scipy.spatial.distance import cdist

    random = np.random.default_rng(count)
    centres = points[[random.integers(len(points))]]
    gaps = cdist(points, centres, "sqeuclidean")[:, 0]
    while len(centres) < count and gaps.any():
        centres = np.vstack([centres, points[random.choice(len(points), p=gaps / gaps.sum())]])
        gaps = np.minimum(gaps, cdist(points, centres[-1:], "sqeuclidean")[:, 0])
    for _ in range(5):
        nearest = cdist(points, centres, "sqeuclidean").argmin(axis=1)
        totals, counts = centres.copy(), 1 + np.bincount(nearest, minlength=len(centres))
        np.add.at(totals, nearest, points)
        centres = totals / counts[:, None]
    if len(centres) < 3:
        return centres, np.ones(len(centres))
    return centres, _OVERLAP * np.sort(cdist(centres, centres), axis=1)[:, 2]
