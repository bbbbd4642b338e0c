"""Turns terms into the instructions that the kernels run."""

from collections.abc import Sequence

import numpy as np

from zfree._native import score as kernels
from zfree.score.algebra.terms import ONE, Algebra, Frozen, Monomial, Terms

# On an edge, a weight and a derivative make 0 × ∞. Walls are raised to this floor, in units of
# their size, which gives the product's limit to rounding.
FLOOR = 2.0**-300
HIGHER_FLOOR = 2.0**-200  # A value that differs at this one has no finite limit.

_CODES = {name: code for code, name in enumerate(kernels.operations)}


class Compiler:
    """Each method returns the number of an instruction. None is emitted twice."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self._instructions: dict[tuple[int, int, int, float, float], int] = {}
        self._powers: dict[tuple[int, float], int] = {}

    def program(self, outputs: Sequence[int]) -> kernels.Program:
        return kernels.Program(list(self._instructions), outputs, len(self.algebra.x))

    def emit(
        self, operation: str, a: int = 0, b: int = 0, scale: float = 0, shift: float = 0
    ) -> int:
        instruction = (_CODES[operation], a, b, scale, shift)
        return self._instructions.setdefault(instruction, len(self._instructions))

    def monomial(self, monomial: Monomial) -> int:
        """Its value, in units of its size."""
        if not monomial:
            return self.emit("constant", shift=1)
        result = self._power(*monomial[0])
        for factor in monomial[1:]:
            result = self.emit("multiply", result, self._power(*factor))
        return result

    def terms(self, terms: Terms | Frozen, unit: float = 1.0) -> int:
        terms = dict(terms)
        shift = terms.pop(ONE, 0) / unit
        result = None
        for monomial, coefficient in terms.items():
            scale = coefficient * (self.algebra.size(monomial) / unit)
            value = self.monomial(monomial)
            if result is not None:
                result = self.emit("add_scaled", result, value, scale)
            else:
                result = (
                    value
                    if (scale, shift) == (1, 0)
                    else self.emit("affine", value, 0, scale, shift)
                )
        return self.emit("constant", shift=shift) if result is None else result

    def _power(self, atom: int, exponent: float) -> int:
        if (known := self._powers.get((atom, exponent))) is not None:
            return known
        if exponent == 1:
            result = self._atom(atom)
            if atom in self.algebra.walls:
                result = self.emit("floor", result)
        elif exponent in (-1, -0.5):
            result = self.emit("reciprocal", self._power(atom, -exponent))
        elif exponent == 0.5:
            result = self.emit("sqrt", self._power(atom, 1))
        elif exponent % 0.5 or abs(exponent) > 2**20:
            logarithm = self.emit("log", self._power(atom, 1))
            result = self.emit("exp", self.emit("affine", logarithm, scale=exponent))
        else:
            part = int(exponent / 2) or int(exponent)
            result = self.emit(
                "multiply", self._power(atom, part), self._power(atom, exponent - part)
            )
        self._powers[atom, exponent] = result
        return result

    def _atom(self, number: int) -> int:
        kind, parts, column = self.algebra.atoms[number]
        size = self.algebra.sizes[number]
        if kind == "column":
            return self.emit("column", column, scale=1 / size)
        if kind == "centred":
            scale = 1 / self.algebra.scales[column]
            return self.emit("column", column, 0, scale, -self.algebra.centres[column] * scale)
        result, *others = [self.terms(part, size) for part in parts]
        if kind == "capped":
            return self.emit("minimum", result, self.emit("constant", shift=1))
        if kind in ("minimum", "below"):
            for other in others:
                result = self.emit(kind, result, other)
            return result
        return result if kind == "sum" else self.emit(kind, result)


class Functions:
    """Compiled terms. Calling it gives an array with a row for each, and a column for each point.

    With a floor, a point on an edge gives its limit, or NaN if it has none.
    """

    def __init__(self, algebra: Algebra, functions: Sequence[Terms], floor: float = 0.0) -> None:
        compiler = Compiler(algebra)
        self._program = compiler.program([compiler.terms(terms) for terms in functions])
        self._floor = floor

    def __call__(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        values = np.empty((self._program.outputs, len(X)))
        if self._program.evaluate(X, self._floor, values, threads) and self._floor:
            again = np.empty_like(values)
            self._program.evaluate(X, HIGHER_FLOOR, again, threads)
            slack = 1e-7 * np.median(abs(again), axis=1, keepdims=True)
            values[~np.isclose(values, again, rtol=1e-7, atol=slack + 1e-15)] = np.nan
        return values
