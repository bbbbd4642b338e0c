"""Rewrites formulas as terms.

A formula's outer polynomial part is multiplied out in centred columns, where cancellation is done
once, by algebra, and not in every row. The inside of a function stays as it was written.
"""

import math
from collections import Counter

from zfree.score.algebra.formulas import Formulas, Step, operands
from zfree.score.algebra.terms import ONE, Algebra, Terms, add_to, constant, product, scaled

MAX_DEPTH = 50
_MOST_TERMS = 256  # A product that could have more is not multiplied out.


def lower(formulas: Formulas, algebra: Algebra, expand: bool = True) -> list[Terms]:
    """The terms of each output. The atoms that this makes do not depend on centres or scales."""
    steps = formulas.steps
    polynomial = _polynomial_steps(steps)
    outer = set(formulas.outputs if expand else ())
    inner = set(() if expand else formulas.outputs)
    readers = Counter(formulas.outputs)
    for index in range(len(steps) - 1, -1, -1):
        read = operands(steps[index])
        for operand in read:
            readers[operand] += 1
        if index in outer:
            if polynomial[index]:
                outer.update(read)
            else:
                inner.add(index)
        if index in inner:
            inner.update(read)

    written: dict[int, Terms] = {}
    expanded: dict[int, Terms] = {}
    for index, step in enumerate(steps):
        # A long sum grows in place, for otherwise it would take quadratic time.
        spare = step[0] in ("add", "subtract") and readers[step[1]] == 1
        try:
            if index in inner:
                written[index] = _as_written(step, written, algebra, spare)
            if index in outer and polynomial[index]:
                expanded[index] = _multiplied_out(step, expanded, algebra, spare)
            elif index in outer:
                expanded[index] = dict(written[index])
        except ValueError:
            name = formulas.select([index]).names()[0]
            raise ValueError(f"{name} is undefined everywhere.") from None
        if algebra.depths[-1] > MAX_DEPTH:
            raise ValueError(f"A formula nests functions more than {MAX_DEPTH} deep, the limit.")
    return [(expanded if expand else written)[output] for output in formulas.outputs]


def _polynomial_steps(steps: list[Step]) -> list[bool]:
    """Which steps to multiply out, by a bound on their terms that holds for any centres."""
    facts: list[tuple[int, int, int]] = []  # terms, degree, and a bit for each variable
    polynomial = []
    variables = 0
    for kind, a, b in steps:
        fact = None
        if kind == "number":
            fact = (1, 0, 0)
        elif kind == "negative" or (kind == "divide" and facts[b][1] == 0):
            fact = facts[a]
        elif kind in ("add", "subtract"):
            left, right = facts[a], facts[b]
            fact = (left[0] + right[0], max(left[1], right[1]), left[2] | right[2])
        elif kind == "multiply" or (kind == "power" and b in range(64)):
            left = facts[a]
            if kind == "power":
                fact = (math.comb(left[0] + int(b) - 1, int(b)), left[1] * int(b), left[2])
            else:
                right = facts[b]
                fact = (left[0] * right[0], left[1] + right[1], left[2] | right[2])
            if fact[0] > _MOST_TERMS and (kind == "power" or (left[1] and right[1])):
                possible = math.comb(fact[2].bit_count() + fact[1], fact[1])
                fact = (possible, *fact[1:]) if possible <= _MOST_TERMS else None
        polynomial.append(fact is not None or kind == "column")
        if fact is None:
            fact = (2, 1, 1 << variables % 512)
            variables += 1
        facts.append(fact if fact[0] < 2**30 else (2**30, *fact[1:]))
    return polynomial


def _multiplied_out(step: Step, done: dict[int, Terms], algebra: Algebra, spare: bool) -> Terms:
    kind, a, b = step
    if kind == "multiply":
        return product(done[a], done[b])
    if kind == "column":
        return dict(algebra.expanded[a])
    if kind == "power":
        total = constant(1)
        for _ in range(int(b)):
            total = product(total, done[a])
        return total
    return _as_written(step, done, algebra, spare)


def _as_written(step: Step, done: dict[int, Terms], algebra: Algebra, spare: bool) -> Terms:
    kind, a, b = step
    if kind == "column":
        return dict(algebra.x[a])
    if kind == "number":
        return constant(a)
    u = done[a]
    match kind:
        case "add" | "subtract":
            return add_to(u if spare else dict(u), done[b], 1 if kind == "add" else -1)
        case "negative":
            return scaled(u, -1)
        case "multiply":
            return algebra.multiply(u, done[b])
        case "divide":
            return algebra.multiply(u, algebra.power(done[b], -1))
        case "power":
            return dict(algebra.power(u, b))
        case "abs" | "ramp":
            above = algebra.function("below", {}, u)
            return algebra.multiply(u, above if kind == "ramp" else scaled(above, 2, -1))
        case "log1p" if ONE not in u and _is_wall(scaled(u, 1, 1), algebra):
            kind, u = "log", scaled(u, 1, 1)
    if u.keys() <= {ONE}:
        return constant(getattr(math, kind.replace("arc", "a"))(u.get(ONE, 0)))
    # The logarithm of a wall must be of that very atom, which is kept off zero.
    return algebra.function(kind, algebra.grouped(u) if kind == "log" else u)


def _is_wall(terms: Terms, algebra: Algebra) -> bool:
    parts = (tuple(sorted(terms.items())),)
    return any(algebra.atoms[wall].parts == parts for wall in algebra.walls)
