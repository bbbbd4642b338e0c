"""The working basis: well-conditioned functions E that span the statistics, F = L E + constants.

Powers of a column far from zero are nearly collinear, so M is summed and solved for E, which is
written in centred and scaled columns. It is only a change of basis: the estimate is the same.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from zfree.score.algebra.lowering import lower
from zfree.score.algebra.terms import (
    ONE,
    Algebra,
    Monomial,
    Terms,
    add_to,
    power_of_two,
    product,
    scaled,
)
from zfree.score.model import Model
from zfree.score.survey import Columns

_CANCELLED = 1e-13


class Frame(NamedTuple):
    """z = (x − centre) / scale. Both are rounded, so that similar data share a frame."""

    centres: tuple[float, ...]
    scales: tuple[float, ...]

    @classmethod
    def of(cls, columns: Columns, flat: bool) -> "Frame":
        m = len(columns.mean)
        if not flat:
            return cls((0.0,) * m, (1.0,) * m)
        centres, scales = [], []
        for mean, deviation in zip(columns.mean.tolist(), columns.deviation.tolist(), strict=True):
            scales.append(power_of_two(deviation or abs(mean)))
            centres.append(round(2 * mean / scales[-1]) * scales[-1] / 2 if deviation else mean)
        return cls(tuple(centres), tuple(scales))

    def suits(self, columns: Columns) -> bool:
        deviation, scales = columns.deviation, np.array(self.scales)
        near = abs(columns.mean - self.centres) <= deviation / 2
        return bool(np.all(near & (deviation < 8 * scales) & (scales < 8 * deviation)))


class Basis:
    """The rows of F are the statistics and then the base measure, if there is one.

    Each row that is not a combination of earlier ones adds a function to E, so L is triangular in
    that order. Rows whose coefficient is estimated come first: they make E[:estimated].
    """

    def __init__(self, model: Model, frame: Frame) -> None:
        self.frame = frame
        self.algebra = Algebra(frame.centres, frame.scales, model.domain.space.flat)
        self.functions: list[Terms] = []
        self.sources: list[int] = []  # the row that added each function
        self._pivots: dict[Monomial, int] = {}
        self._leads: list[tuple[Monomial, float]] = []
        model.domain.walls(self.algebra)
        rows = lower(model.statistics, self.algebra)
        if model.base is not None:
            rows += lower(model.base, self.algebra)
        self.constants = np.array([row.get(ONE, 0.0) for row in rows])
        self.free = [k for k in range(len(model.statistics)) if k not in model.held]
        coordinates: list[dict[int, float]] = [{}] * len(rows)
        # Short rows first: a long one then loses its large, low-order terms without rounding.
        for k in sorted(self.free, key=lambda k: len(rows[k])):
            coordinates[k] = self._include(rows[k], k)
        self.estimated = len(self.functions)
        for k in [*model.held, *range(len(model.statistics), len(rows))]:
            coordinates[k] = self._include(rows[k], k)
        self.L = self._matrix(coordinates)

    def _include(self, row: Terms, source: int) -> dict[int, float]:
        coordinates, rest = self._reduce(row)
        if rest:
            sizes = {m: abs(c) * self.algebra.size(m) for m, c in rest.items()}
            pivot = max(sizes, key=sizes.__getitem__)
            if not 1e-307 < sizes[pivot] < math.inf or not rest[pivot]:
                raise OverflowError
            coordinates[len(self.functions)] = sizes[pivot]
            self._pivots[pivot] = len(self.functions)
            self.functions.append({m: c / sizes[pivot] for m, c in rest.items()})
            self._leads.append((pivot, self.functions[-1][pivot]))
            self.sources.append(source)
        return coordinates

    def _reduce(self, row: Terms) -> tuple[dict[int, float], Terms]:
        """Gaussian elimination: the row as a combination of E, and what is left of it."""
        pivots, functions = self._pivots, self.functions
        rest = dict(row)
        rest.pop(ONE, None)
        coordinates = {}
        queue = sorted([pivots[monomial] for monomial in rest if monomial in pivots])
        while queue:
            index = heapq.heappop(queue)
            pivot, lead = self._leads[index]
            if pivot not in rest:
                continue
            coordinates[index] = factor = rest.pop(pivot) / lead
            if len(functions[index]) == 1:
                continue
            for monomial, coefficient in functions[index].items():
                if monomial == pivot:
                    continue
                before = rest.pop(monomial, 0.0)
                after = before - factor * coefficient
                if abs(after) > _CANCELLED * abs(before):
                    rest[monomial] = after
                    if not before and monomial in pivots:
                        heapq.heappush(queue, pivots[monomial])
        return coordinates, rest

    def _matrix(self, rows: list[dict[int, float]]) -> sparse.csr_array:
        values = np.array([value for row in rows for value in row.values()], float)
        indices = np.array([index for row in rows for index in row], np.int32)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        return sparse.csr_array((values, indices, starts), (len(rows), len(self.functions)))

    def in_terms_of(self, other: "Basis") -> sparse.csr_array:
        """Q, with E = Q E_other + constants, for the same model in another frame.

        The two share every atom but the centred columns, and those are linear in each other.
        """
        atoms = self.algebra.atoms
        powers: dict[tuple[int, float], Terms] = {}

        def moved(atom: int, exponent: float) -> Terms:
            if atoms[atom].kind != "centred":
                return {((atom, exponent),): 1.0}
            if (atom, exponent) not in powers:
                j = atoms[atom].column
                scale, shift = self.frame.scales[j], other.frame.centres[j] - self.frame.centres[j]
                z = scaled({((atom, 1),): 1.0}, other.frame.scales[j] / scale, shift / scale)
                powers[atom, exponent] = (
                    z if exponent == 1 else product(moved(atom, exponent - 1), z)
                )
            return powers[atom, exponent]

        rows = []
        for function in self.functions:
            total: Terms = {}
            for monomial, coefficient in function.items():
                term = {ONE: coefficient}
                for factor in monomial:
                    term = product(term, moved(*factor))
                add_to(total, term)
            rows.append(other._reduce(total)[0])
        return other._matrix(rows)

    def edge_order(self) -> float:
        """The least c, up to 1, such that a function grows as tᶜ at a distance t from an edge."""
        algebra, order = self.algebra, 1.0
        if not algebra.walls:
            return order
        monomials = [m for function in self.functions for m in function]
        monomials += [
            m
            for atom in algebra.atoms
            if atom.kind != "log"
            for part in atom.parts
            for m, _ in part
        ]
        for monomial in monomials:
            for atom, exponent in monomial:
                kind, parts, _ = algebra.atoms[atom]
                if atom in algebra.walls:
                    order = min(order, exponent)
                elif kind == "log" and any(a in algebra.walls for a, _ in parts[0][0][0]):
                    order = min(order, 0)
        return order
