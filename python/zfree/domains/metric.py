"""A domain's weight A(x), in the form that the kernels sum."""

from typing import NamedTuple

from zfree.score.algebra.terms import Algebra, Terms, add_to, constant, product, scaled


class Metric(NamedTuple):
    """With D_u the derivative along the vector field u:

        M = mean Σ w (D_u F)(D_v F)ᵀ, made symmetric
        r = mean [Σ w D_u D_v F + Σ a D_v F] = mean div(A∇F)

    over the ``squares`` (w, u, v) and the ``drifts`` v → a. Direction j ≥ 0 is the axis of column
    j, and direction −1, −2, … is that item of ``fields``.
    """

    squares: list[tuple[Terms, int, int]]
    drifts: dict[int, Terms]
    fields: tuple[dict[int, Terms], ...] = ()

    def along(self, direction: int, gradient: dict[int, Terms]) -> Terms:
        if direction >= 0:
            return gradient.get(direction, {})
        total: Terms = {}
        field = self.fields[direction]
        for column in sorted(gradient.keys() & field.keys()):
            add_to(total, product(gradient[column], field[column]))
        return total

    def times(self, weight: Terms, algebra: Algebra) -> "Metric":
        """The metric of weight × A, by div(wA∇F) = w div(A∇F) + ∇wᵀA∇F."""
        gradient = algebra.gradient(weight)
        drifts = {v: dict(algebra.multiply(weight, a)) for v, a in self.drifts.items()}
        for w, u, v in self.squares:
            for one, other in ((u, v), (v, u)):
                slope = algebra.multiply(w, self.along(one, gradient))
                add_to(drifts.setdefault(other, {}), scaled(slope, 0.5))
        squares = [(algebra.multiply(weight, w), u, v) for w, u, v in self.squares]
        return Metric(squares, drifts, self.fields)


def euclidean(columns: int) -> Metric:
    return Metric([(constant(1), j, j) for j in range(columns)], {})
