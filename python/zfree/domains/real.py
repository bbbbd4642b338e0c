from typing import Any

from zfree.domains.base import Domain
from zfree.domains.metric import Metric, euclidean
from zfree.score.algebra.terms import Algebra, constant
from zfree.score.settings import for_each_column


class Real(Domain):
    """All of ℝᵐ.

    Parameters
    ----------
    scale : None, or a number for each column
        By default J is that of your own coordinates, in which a narrow column counts for more than
        a wide one. With ``scale``, the fit is that of X / scale, reported in your units.
    """

    def __init__(self, scale: Any = None) -> None:
        self.scale = scale

    def metric(self, algebra: Algebra) -> Metric:
        if self.scale is None:
            return euclidean(len(algebra.x))
        scales = for_each_column(self.scale, "scale", len(algebra.x)).tolist()
        if not all(0 < scale < 1e154 for scale in scales):
            raise ValueError(f"scale must be finite and above 0, not {self.scale!r}.")
        return Metric([(constant(scale**2), j, j) for j, scale in enumerate(scales)], {})
