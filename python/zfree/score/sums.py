"""The second pass over the data: M and r, in the working basis."""

import random
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
from scipy import sparse

from zfree._native import score as kernels
from zfree._runtime import require_memory
from zfree.score.algebra.compiler import FLOOR, HIGHER_FLOOR, Compiler, Functions
from zfree.score.algebra.terms import ONE, Algebra, Monomial, Terms, constant
from zfree.score.basis import Basis, Frame
from zfree.score.data import Block, Data
from zfree.score.derivatives import Derivatives, Sparse
from zfree.score.model import Model
from zfree.score.table import place


class Sums(NamedTuple):
    """Means over some rows, and those rows' total weight."""

    weight: float
    M: np.ndarray
    r: np.ndarray

    def merged(self, other: "Sums", sign: int = 1) -> "Sums":
        """The sums of both sets of rows or, with a sign of −1, of these without the others."""
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight = self.weight + sign * other.weight
        own, share = self.weight / weight, sign * other.weight / weight
        return Sums(weight, own * self.M + share * other.M, own * self.r + share * other.r)

    def mapped(self, Q: sparse.csr_array) -> "Sums":
        """The sums for the functions Q E."""
        M = Q @ (Q @ self.M).T
        return Sums(self.weight, (M + M.T) / 2, Q @ self.r)

    def objective(self, coefficients: np.ndarray) -> float:
        return float(coefficients @ (self.M @ coefficients / 2 + self.r))


class Accumulator:
    """A model's compiled sums. It is sent to a cluster's workers as its model and frame."""

    def __init__(self, model: Model, frame: Frame, basis: Basis | None = None) -> None:
        self.model = model
        self.basis = basis or Basis(model, frame)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.basis.frame)

    @cached_property
    def plan(self) -> kernels.MomentPlan:
        algebra, count = self.basis.algebra.fork(), len(self.basis.functions)
        derivatives = Derivatives(algebra, self.model.domain.metric(algebra), self.basis.functions)
        parts = [*derivatives.squares, *((w, {}, part) for w, part in derivatives.linear)]
        return _plan(algebra, parts, count)

    def sums(self, data: Data) -> Sums:
        return self.folds(data, 1)[0]

    def folds(self, data: Data, count: int) -> list[Sums]:
        """The sums of each fold. Row i is in fold i % count."""
        size = len(self.basis.functions)
        require_memory((24 + 8 * count) * size**2, f"M for {size:,} statistics", "Use fewer.")
        return data.reduce(partial(self.add_up, count=count), _merge_folds)

    def add_up(self, blocks: Iterator[Block], count: int = 1) -> list[Sums]:
        moments, weights = np.zeros((count, self.plan.size)), [0.0] * count
        for block in blocks:
            checked = self.model.domain.checked(block.values, block.names, block.first_row)
            whole = block._replace(values=checked)
            for fold in range(count):
                part = whole.part(slice((fold - block.first_row) % count, None, count))
                if (own := self._moments(part)) is None:
                    self._refuse(whole)
                moments[fold] += own
                weights[fold] += part.weight()
        return [self._assembled(*pair) for pair in zip(moments, weights, strict=True)]

    def _moments(self, block: Block) -> np.ndarray | None:
        """None if they overflow, or if a row on an edge has no finite limit."""
        values, weights = block.counted()
        moments = np.zeros(self.plan.size)
        met_floor = self.plan.add_moments(values, weights, FLOOR, moments, block.threads)
        if not np.isfinite(moments).all():
            return None
        if met_floor:
            again = np.zeros(self.plan.size)
            self.plan.add_moments(values, weights, HIGHER_FLOOR, again, block.threads)
            if not np.allclose(again, moments, rtol=1e-10, atol=1e-7 * block.weight()):
                return None
        return moments

    def _assembled(self, moments: np.ndarray, weight: float) -> Sums:
        size = len(self.basis.functions)
        M, r = np.zeros((size, size)), np.zeros(size)
        self.plan.assemble(moments / (weight or 1), M, r)
        if not (np.isfinite(r).all() and np.isfinite(M.diagonal()).all()):
            raise OverflowError
        return Sums(weight, M, r)

    def _refuse(self, block: Block) -> NoReturn:
        """Find the first row at fault, by halving."""
        while (half := len(block.values) // 2) > 0:
            first = block.part(slice(half))
            block = first if self._moments(first) is None else block.part(slice(half, None))
        if self._moments(block) is not None:
            raise OverflowError
        algebra = self.basis.algebra.fork()
        walls = self.model.domain.walls(algebra)
        distances = Functions(algebra, walls)(block.values)[:, 0].tolist() if walls else []
        for wall, distance in zip(walls, distances, strict=True):
            if distance <= HIGHER_FLOOR * algebra.size(next(iter(wall))):
                column = min(algebra.gradient(wall))
                where = place(block.first_row, column, block.names)
                raise ValueError(
                    f"X is on the edge of the domain at {where} "
                    f"(it is {block.values[0, column]:g}), where a statistic's logarithm or power "
                    "has no finite limit. Drop or replace such values, or choose a family without "
                    "that statistic: no pseudocount is added for you."
                )
        raise ValueError(
            f"A statistic's derivatives are undefined or overflow at row {block.first_row} of X, "
            f"which is {np.array2string(block.values[0], threshold=8)}."
        )


class Means(Accumulator):
    """Its r is the mean of each function whose coefficient is estimated, and its M is zero."""

    @cached_property
    def plan(self) -> kernels.MomentPlan:
        functions = self.basis.functions
        part = dict(enumerate(functions[: self.basis.estimated]))
        return _plan(self.basis.algebra, [(constant(1), {}, part)], len(functions))


def _merge_folds(ours: list[Sums], theirs: list[Sums]) -> list[Sums]:
    return [a.merged(b) for a, b in zip(ours, theirs, strict=True)]


def _plan(
    algebra: Algebra, parts: list[tuple[Terms, Sparse, Sparse]], count: int
) -> kernels.MomentPlan:
    """Each part is a weight, a left and a right. One with no left adds to r."""
    sides = {id(side): side for _, *both in parts for side in both}
    used = {ONE}.union(*(w for w, _, _ in parts))
    for side in sides.values():
        used.update(*side.values())
    monomials = sorted(used, key=lambda monomial: monomial[::-1])
    outputs = {m: (index, algebra.size(m)) for index, m in enumerate(monomials)}

    def entries(side: Sparse) -> list[tuple[int, int, float]]:
        return [
            (k, outputs[m][0], c * outputs[m][1])
            for k, terms in side.items()
            for m, c in terms.items()
        ]

    listed = {key: entries(side) for key, side in sides.items()}
    products = [
        (outputs[m][0], c * outputs[m][1], listed[id(left)], listed[id(right)])
        for w, left, right in parts
        for m, c in w.items()
    ]
    widths = {key: min(len(side), len(monomials)) for key, side in listed.items()}
    pairs = sum(widths[id(left)] * widths[id(right)] for _, left, right in parts)
    require_memory(30 * pairs, f"Summing M for {count:,} statistics", "Use fewer.")
    if pairs >= 2**31:
        raise ValueError(
            f"M for these {count:,} statistics has too many distinct terms. Use fewer."
        )
    compiler = Compiler(algebra)
    program = compiler.program([compiler.monomial(monomial) for monomial in monomials])
    return kernels.MomentPlan(program, _keys(monomials), products, count)


def _keys(monomials: list[Monomial]) -> bytes:
    """128 random bits for each atom, added up by exponent: equal products then have equal keys."""
    draw, codes = random.Random(0).getrandbits, {}
    atoms: dict[int, int] = {}
    for factor in dict.fromkeys(factor for monomial in monomials for factor in monomial):
        atom, exponent = factor
        own = atoms.setdefault(atom, draw(128))
        codes[factor] = (
            draw(128) if exponent % 0.25 or abs(exponent) > 2**20 else own * int(4 * exponent)
        )
    return b"".join(
        (sum(map(codes.__getitem__, monomial)) % 2**128).to_bytes(16, "little")
        for monomial in monomials
    )
