"""Whether a fitted density has a finite integral: yes, no or unknown.

It is yes when every wall is integrable and the density is either confined or has a leading form
that is provably negative. It is no when a wall is not integrable, or the density fails to fall
along some ray to infinity.
"""

import math
from collections import defaultdict

import numpy as np

from zfree.domains import Box, Domain, Real, Region
from zfree.score.algebra.terms import Algebra, Frozen, Monomial, Terms
from zfree.score.density import Density
from zfree.score.survey import Columns

VERDICTS = {True: "yes", False: "no", None: "unknown"}
_BOUNDED = {"sin", "cos", "tanh", "arctan", "erf", "below"}
_RADII = (1e5, 1e9)  # in standard deviations


def judge(density: Density, domain: Domain, columns: Columns) -> bool | None:
    algebra, m = density.basis.algebra, len(columns.mean)
    low, high = domain.bounds(m)
    unbounded = (np.isinf(low) | np.isinf(high)) & (not domain.space.periodic)
    growth = _Growth(algebra, unbounded, np.isfinite(low))
    walls, rest = _walls(algebra, density.terms, growth)
    if walls is False and not isinstance(domain, Region):
        return False
    tails: bool | None = True
    if unbounded.any() and not _confined(domain, growth):
        tails = growth.falls(rest, exact=isinstance(domain, Real | Box))
        if tails is None:
            tails = _along_rays(density, domain, columns, unbounded)
    return False if tails is False else (walls and tails) or None


def _walls(algebra: Algebra, terms: Terms, growth: "_Growth") -> tuple[bool | None, Terms]:
    """Whether each wall is integrable, and the terms that are not unbounded at one.

    At a distance t, the strongest term c t⁻ᵃ (−log t)ᵏ decides: c < 0 is needed, or c < 1
    for −log t itself.
    """
    poles: dict[int, dict[tuple[float, float], float]] = defaultdict(lambda: defaultdict(float))
    rest: Terms = {}
    for monomial, coefficient in terms.items():
        (atom, exponent), *others = monomial
        kind, parts, _ = algebra.atoms[atom]
        inside = parts[0][0][0] if kind == "log" and not others else ()
        logarithm = inside and all(wall in algebra.walls for wall, _ in inside)
        if logarithm and (exponent == 1 or (exponent == 2 and len(inside) == 1)):
            for wall, power in inside:
                poles[wall][0, exponent] += coefficient * (-power) ** exponent
        elif atom in algebra.walls and exponent < 0 and not others:
            poles[atom][-exponent, 0] += coefficient
        else:
            rest[monomial] = coefficient
    if not all(map(growth.finite, rest)):
        return None, rest
    return all(own[max(own)] < (max(own) == (0, 1)) for own in poles.values()), rest


def _confined(domain: Domain, growth: "_Growth") -> bool:
    if not isinstance(domain, Region):
        return False
    algebra = growth.algebra
    walls = (next(iter(wall))[0][0] for wall in domain.own_walls(algebra.fork()))
    return any(
        growth.falls(growth.spread(algebra.atoms[wall].parts[0]), False)
        for wall in walls
        if algebra.atoms[wall].parts
    )


class _Growth:
    """How terms behave on bounded sets, and far away."""

    def __init__(self, algebra: Algebra, unbounded: np.ndarray, has_floor: np.ndarray) -> None:
        self.algebra, self._unbounded, self._has_floor = algebra, unbounded, has_floor
        self._finite: list[bool] = []
        self._degrees: list[float] = []
        for kind, parts, column in algebra.atoms:
            inner = [monomial for part in parts for monomial, _ in part]
            degree = max(map(self.degree, inner), default=0.0)
            finite = all(map(self.finite, inner))
            if column >= 0:
                degree = float(unbounded[column])
            elif kind in _BOUNDED or (kind in ("exp", "expm1") and self._sign(parts[0]) < 0):
                degree, finite = 0.0, True
            elif kind in ("exp", "expm1"):
                degree = math.inf if degree else 0.0
            elif kind in ("log", "log1p", "arcsinh"):
                degree = degree if degree in (0, math.inf) else 1e-9
                finite &= kind == "arcsinh" or (
                    self._sign(parts[0]) > 0
                    if kind == "log1p"
                    else all(self._above_zero(a) for a, _ in parts[0][0][0])
                )
            self._degrees.append(degree)
            self._finite.append(finite)

    def degree(self, monomial: Monomial) -> float:
        return sum(self._degrees[atom] * exponent for atom, exponent in monomial if exponent > 0)

    def finite(self, monomial: Monomial) -> bool:
        return all(
            self._finite[a] and (exponent > 0 or self._above_zero(a)) for a, exponent in monomial
        )

    def _sign(self, terms: Frozen) -> int:
        """1 or −1 if the terms are plainly never of the other sign."""
        walls, atoms = self.algebra.walls, self.algebra.atoms
        plain = all(
            e % 2 != 1 or a in walls or atoms[a].kind == "exp" for m, _ in terms for a, e in m
        )
        signs = {1 if coefficient > 0 else -1 for _, coefficient in terms}
        return signs.pop() if plain and len(signs) == 1 else 0

    def _above_zero(self, atom: int) -> bool:
        kind, parts, _ = self.algebra.atoms[atom]
        return kind == "exp" or (kind == "sum" and not parts[0][0][0] and self._sign(parts[0]) > 0)

    def spread(self, terms: Frozen) -> Terms:
        """The terms, with each (c x + d)ᵏ replaced by its leading part (c x)ᵏ."""
        leading: Terms = {}
        for monomial, coefficient in terms:
            parts = self.algebra.atoms[monomial[0][0]].parts if len(monomial) == 1 else ()
            if parts and self.algebra.atoms[monomial[0][0]].kind == "sum" and monomial[0][1] == 2:
                inner = [term for term in parts[0] if term[0]]
                if len(inner) == 1:
                    monomial = tuple((atom, 2 * exponent) for atom, exponent in inner[0][0])
                    coefficient *= inner[0][1] ** 2
            leading[monomial] = leading.get(monomial, 0) + coefficient
        return leading

    def falls(self, terms: Terms, exact: bool) -> bool | None:
        """Whether the terms of highest degree d are negative in every direction.

        They are bounded by a quadratic form in the x_j^(d/2), by way of the inequality of means.
        ``exact`` says that every direction of the columns' box is in the domain.
        """
        degrees = {monomial: self.degree(monomial) for monomial in terms}
        top = max(degrees.values(), default=0)
        if not 1e-3 < top < math.inf:
            return None
        form, floor = np.zeros((len(self._unbounded),) * 2), self._has_floor
        for monomial in (monomial for monomial, degree in degrees.items() if degree > top - 1e-6):
            powers: dict[int, float] = {}
            coefficient = terms[monomial]
            for atom, exponent in monomial:
                kind, _, j = self.algebra.atoms[atom]
                if j < 0 or exponent < 0 or not self._unbounded[j]:
                    return None
                powers[j] = powers.get(j, 0) + exponent
                coefficient *= self.algebra.scales[j] ** exponent if kind == "column" else 1
            positive = all(floor[j] or power % 2 == 0 for j, power in powers.items())
            if len(powers) == 2 and len(set(powers.values())) == 1:
                j, k = powers
                form[j, k] = form[k, j] = form[j, k] - coefficient / 2
            elif len(powers) == 1 and positive:
                form[(*powers,) * 2] -= coefficient
            else:
                exact = False
                for j, power in powers.items() if coefficient > 0 or not positive else ():
                    form[j, j] -= abs(coefficient) * power / top
        one_sided = (floor | (top % 4 == 0))[self._unbounded]
        return _copositive(
            form[np.ix_(self._unbounded, self._unbounded)],
            one_sided,
            exact and ((top == 2 and not self._mirrored()) or one_sided.all()),
        )

    def _mirrored(self) -> bool:
        """Whether a column is unbounded only below."""
        walled = {
            min(self.algebra.fork().gradient({((wall, 1),): 1.0}), default=-1)
            for wall in self.algebra.walls
        }
        return any(self._unbounded[j] and not self._has_floor[j] for j in walled)


def _copositive(form: np.ndarray, one_sided: np.ndarray, exact: bool) -> bool | None:
    """Whether vᵀ form v > 0 for every v whose ``one_sided`` entries are not negative."""
    if not (form.diagonal() > 0).all():
        return False if exact and (form.diagonal() < 0).any() else None
    scale = np.sqrt(form.diagonal())
    form = form / scale / scale[:, None]
    values, vectors = np.linalg.eigh(form)
    helpful = (form > 0) & np.outer(one_sided, one_sided) & ~np.eye(len(form), dtype=bool)
    if values[0] > 0 or np.linalg.eigvalsh(np.where(helpful, 0, form))[0] > 0:
        return True
    trials = (np.where(one_sided, v.clip(0), v) for v in (vectors[:, 0], -vectors[:, 0]))
    return False if exact and any(v @ form @ v < 0 for v in trials) else None


def _along_rays(
    density: Density, domain: Domain, columns: Columns, unbounded: np.ndarray
) -> bool | None:
    """Far out, a density that spreads over d dimensions must fall faster than r⁻ᵈ."""
    m, free = len(unbounded), int(unbounded.sum())
    axes = np.vstack([np.eye(m)[unbounded], -np.eye(m)[unbounded]])
    random = np.random.default_rng(0)
    directions = np.vstack([axes, random.standard_normal((256, m)) * unbounded])
    starts = columns.mean + columns.deviation * random.uniform(-0.1, 0.1, directions.shape)
    with np.errstate(all="ignore"):
        near, far = (
            domain.nearest(starts + radius * columns.deviation * directions) for radius in _RADII
        )
        inside = domain.contains(near) & domain.contains(far)
        heights = density.log_density(far)
        slopes = np.where(
            heights == -np.inf,
            -np.inf,
            (heights - density.log_density(near)) / math.log(_RADII[1] / _RADII[0]),
        )
    limits = np.where(np.arange(len(directions)) < len(axes), -1, -free)
    if (inside & ((slopes >= limits) | (heights == np.inf))).any():
        return False
    return True if m == 1 and (slopes < limits)[inside].all() else None
