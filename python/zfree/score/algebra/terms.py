"""Sums of monomials: the form in which derivatives are taken and equal terms meet.

A monomial is a product of powers of atoms. An atom is a column, or a function of other terms.
Products of derivatives are again monomials, which is how the kernel finds the distinct moments.
"""

import copy
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Monomial = tuple[tuple[int, float], ...]  # (atom, exponent), in order of atom
Terms = dict[Monomial, float]  # with their coefficients
Frozen = tuple[tuple[Monomial, float], ...]

ONE: Monomial = ()

# A longer product becomes an atom: the second derivative of n factors has n² terms.
_MOST_FACTORS = 12


class Atom(NamedTuple):
    # "column", "centred", "sum", a function's name, "below" (a step), "minimum", "capped" (at 1)
    kind: str
    parts: tuple[Frozen, ...] = ()
    column: int = -1


def constant(value: float) -> Terms:
    return {ONE: value} if value else {}


def times(a: Monomial, b: Monomial) -> Monomial:
    if not a or not b or a[-1][0] < b[0][0]:
        return a + b
    powers = dict(a)
    for atom, exponent in b:
        if total := powers.pop(atom, 0) + exponent:
            powers[atom] = total
    return tuple(sorted(powers.items()))


def add_to(total: Terms, terms: Terms, factor: float = 1.0, monomial: Monomial = ONE) -> Terms:
    """total += factor × monomial × terms"""
    for own, coefficient in terms.items():
        key = times(own, monomial) if monomial else own
        if key not in total:
            total[key] = factor * coefficient
        elif value := total[key] + factor * coefficient:
            total[key] = value
        else:
            del total[key]
    return total


def combination(parts: Iterable[tuple[float, Terms]]) -> Terms:
    total: Terms = {}
    for factor, terms in parts:
        if factor:
            add_to(total, terms, factor)
    return total


def scaled(terms: Terms, factor: float, shift: float = 0.0) -> Terms:
    return add_to(combination([(factor, terms)]), constant(shift))


def product(a: Terms, b: Terms) -> Terms:
    """a × b, multiplied out."""
    total: Terms = {}
    for monomial, coefficient in b.items():
        add_to(total, a, coefficient, monomial)
    return total


def power_of_two(value: float) -> float:
    """The power of two nearest to ``value``, or 1. Scaling by it is exact."""
    return 2.0 ** min(round(math.log2(value)), 1000) if 1e-300 < value < math.inf else 1.0


class Algebra:
    """A table of atoms, and the operations that add to it.

    ``x[j]`` is column j itself, and ``expanded[j]`` is the same as centre + scale × z_j. An atom is
    computed in units of its ``size``, so that no power of it overflows at extreme scales.
    """

    def __init__(self, centres: Sequence[float], scales: Sequence[float], flat: bool) -> None:
        self.centres, self.scales = centres, scales
        self.atoms: list[Atom] = []
        self.sizes: list[float] = []
        self.depths: list[int] = []
        self.walls: set[int] = set()  # atoms that reach zero on the domain's edge
        self._numbers: dict[Atom, int] = {}
        self._slopes: dict[int, dict[int, tuple[Monomial, float]]] = {}
        columns = range(len(centres))
        self.x = self.expanded = [self._atom(Atom("column", column=j)) for j in columns]
        if flat:
            z = [self._atom(Atom("centred", column=j)) for j in columns]
            self.expanded = [scaled(z[j], scales[j], centres[j]) for j in columns]

    def fork(self) -> "Algebra":
        """A copy to work in, so that a result depends on no earlier call, and threads are safe."""
        fork = copy.copy(self)
        vars(fork).update({name: copy.copy(value) for name, value in vars(self).items()})
        return fork

    def size(self, monomial: Monomial) -> float:
        size = 1.0
        for atom, exponent in monomial:
            size *= self.sizes[atom] ** exponent
        return size

    def _atom(self, atom: Atom) -> Terms:
        if atom not in self._numbers:
            size = 1.0
            if atom.kind == "column":
                size = power_of_two(max(abs(self.centres[atom.column]), self.scales[atom.column]))
            elif atom.kind in ("sum", "minimum"):
                size = power_of_two(max(abs(c) * self.size(m) for m, c in atom.parts[0]))
            inner = (self.depths[a] for part in atom.parts for m, _ in part for a, _ in m)
            self.depths.append(1 + max(inner, default=-1))
            self.sizes.append(size)
            self._numbers[atom] = len(self.atoms)
            self.atoms.append(atom)
        return {((self._numbers[atom], 1),): 1.0}

    def function(self, kind: str, *arguments: Terms) -> Terms:
        return self._atom(Atom(kind, tuple(tuple(sorted(terms.items())) for terms in arguments)))

    def grouped(self, terms: Terms) -> Terms:
        """The same value as at most one term."""
        return terms if len(terms) <= 1 else self.function("sum", terms)

    def multiply(self, *factors: Terms) -> Terms:
        """A product that is not multiplied out, but for constants."""
        if len(factors) == 1:
            return factors[0]
        half = len(factors) // 2
        a, b = self.multiply(*factors[:half]), self.multiply(*factors[half:])
        if a.keys() == {ONE} or b.keys() == {ONE}:
            return product(a, b)
        total = product(self.grouped(a), self.grouped(b))
        return self.function("sum", total) if any(len(m) > _MOST_FACTORS for m in total) else total

    def power(self, terms: Terms, exponent: float) -> Terms:
        if terms.keys() <= {ONE}:
            return constant(math.pow(terms.get(ONE, 0), exponent))
        if exponent == 1:
            return terms
        ((monomial, coefficient),) = self.grouped(terms).items()
        # √(x²) is not x: a fractional power passes only to a lone factor that cannot be negative.
        if exponent % 1 and not (coefficient > 0 and len(monomial) == 1 and monomial[0][1] % 2):
            ((monomial, coefficient),) = self.function("sum", terms).items()
        raised = tuple((atom, own * exponent) for atom, own in monomial if exponent)
        return {raised: coefficient**exponent}

    def wall(self, terms: Terms) -> Terms:
        """The same value, marked as a distance that is zero on the domain's edge."""
        plain = len(terms) == 1 and all(
            len(m) == 1 and m[0][1] == 1 and c > 0 for m, c in terms.items()
        )
        wall = terms if plain else self.function("sum", terms)
        self.walls.add(next(iter(wall))[0][0])
        return wall

    def minimum(self, parts: Sequence[Terms], cap: float = math.inf) -> Terms:
        least = parts[0] if len(parts) == 1 else self.function("minimum", *parts)
        if cap == math.inf:
            return least
        return scaled(self.function("capped", scaled(least, 1 / cap)), cap)

    def gradient(self, terms: Terms, only: int | None = None) -> dict[int, Terms]:
        """The partial derivatives that are not zero, by column; or that by column ``only``."""
        partials: dict[int, Terms] = {}
        for monomial, coefficient in terms.items():
            for place, (atom, exponent) in enumerate(monomial):
                slopes = self._slopes.get(atom)
                if slopes is None:
                    slopes = self._slopes[atom] = self._differentiate(atom)
                if only is not None and only not in slopes:
                    continue
                lowered = ((atom, exponent - 1),) if exponent != 1 else ONE
                rest = monomial[:place] + lowered + monomial[place + 1 :]
                for column in slopes if only is None else (only,):
                    factor, slope = slopes[column]
                    term = {times(rest, factor): coefficient * exponent * slope}
                    if column in partials:
                        add_to(partials[column], term)
                    else:
                        partials[column] = term
        return partials

    def _differentiate(self, number: int) -> dict[int, tuple[Monomial, float]]:
        """An atom's partial derivatives, each as one term, by the chain rule."""
        kind, frozen, column = self.atoms[number]
        if not frozen:
            return {column: (ONE, 1 / self.scales[column] if kind == "centred" else 1.0)}
        parts = [dict(part) for part in frozen]
        partials: dict[int, Terms] = {}
        for part, outer in zip(
            parts, self._outer(kind, {((number, 1),): 1.0}, parts), strict=False
        ):
            for column, inner in self.gradient(part).items():
                add_to(partials.setdefault(column, {}), self.multiply(outer, self.grouped(inner)))
        return {
            j: next(iter(self.grouped(terms).items())) for j, terms in partials.items() if terms
        }

    def _outer(self, kind: str, value: Terms, parts: list[Terms]) -> list[Terms]:
        """The derivative of a function by each of its arguments."""
        if kind == "minimum":
            # Arguments that tie share it equally, so that the order of the columns cannot matter.
            ties = [scaled(self.function("below", value, part), -1, 1) for part in parts]
            share = self.power(combination((1, tie) for tie in ties), -1)
            return [self.multiply(tie, share) for tie in ties]
        u = parts[0]
        rules = {
            "sum": lambda: constant(1),
            "capped": lambda: self.function("below", u, constant(1)),
            "exp": lambda: value,
            "expm1": lambda: self.function("exp", u),
            "log": lambda: self.power(u, -1),
            "log1p": lambda: self.power(scaled(u, 1, 1), -1),
            "sin": lambda: self.function("cos", u),
            "cos": lambda: scaled(self.function("sin", u), -1),
            "tanh": lambda: scaled(self.power(value, 2), -1, 1),
            "arctan": lambda: self.power(scaled(self.power(u, 2), 1, 1), -1),
            "arcsinh": lambda: self.power(scaled(self.power(u, 2), 1, 1), -0.5),
            "erf": lambda: scaled(
                self.function("exp", scaled(self.power(u, 2), -1)), 2 / math.sqrt(math.pi)
            ),
        }
        return [] if kind == "below" else [self.grouped(rules[kind]())]
