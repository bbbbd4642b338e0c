"""The derivatives of some functions that a domain's metric calls for."""

from collections import defaultdict
from collections.abc import Sequence

from zfree.domains.metric import Metric
from zfree.score.algebra.terms import Algebra, Terms, combination

# Some of the functions' derivatives, by the function's position. The others are zero.
Sparse = dict[int, Terms]


class Derivatives:
    """M = mean Σ w left rightᵀ over ``squares``, and r = mean Σ w part over ``linear``."""

    def __init__(self, algebra: Algebra, metric: Metric, functions: Sequence[Terms]) -> None:
        self._algebra = algebra
        first: dict[int, Sparse] = defaultdict(dict)
        for k, function in enumerate(functions):
            gradient = algebra.gradient(function)
            for direction in [*gradient, *range(-len(metric.fields), 0)]:
                if derivative := metric.along(direction, gradient):
                    first[direction][k] = derivative

        def second(u: int, v: int) -> Sparse:
            only = u if u >= 0 else None
            return {
                k: metric.along(u, algebra.gradient(terms, only)) for k, terms in first[v].items()
            }

        sides = {u: _compact(side, algebra) for u, side in first.items()}
        self.squares = [
            (algebra.grouped(w), sides[u], sides[v])
            for w, u, v in metric.squares
            if first[u] and first[v]
        ]
        self.linear = [(algebra.grouped(w), second(u, v)) for w, u, v in metric.squares]
        self.linear += [(algebra.grouped(a), first[v]) for v, a in metric.drifts.items() if a]

    def hyvarinen(self) -> Terms:
        """½ M(x) + r(x), for one row x and a single function."""
        multiply = self._algebra.multiply
        return combination(
            [(0.5, multiply(w, left[0], right[0])) for w, left, right in self.squares]
            + [(1.0, multiply(w, part[0])) for w, part in self.linear if part]
        )


def _compact(side: Sparse, algebra: Algebra) -> Sparse:
    """The kernel pairs every two monomials. A long sum that shares few is better added up first."""
    if len(set().union(*side.values())) <= 2 * len(side) + 16:
        return side
    return {k: algebra.grouped(terms) if len(terms) > 4 else terms for k, terms in side.items()}
