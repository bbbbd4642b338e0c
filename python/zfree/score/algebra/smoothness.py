"""Refuses formulas that are undefined, or have a kink, somewhere inside the domain.

Interval arithmetic settles most of them. Where it cannot, as for log(1 + x + x²), a random search
from the data's rows looks for a point at which the argument reaches zero.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from zfree.score.algebra.compiler import Functions
from zfree.score.algebra.formulas import Formulas, Step, operands
from zfree.score.algebra.lowering import lower
from zfree.score.algebra.terms import Algebra
from zfree.score.table import Names

if TYPE_CHECKING:
    from zfree.domains import Domain

INF = math.inf
_TINY = math.ulp(0)

# Both ends may be reached. An end that is only approached is moved inwards by one float.
Range = tuple[float, float]


def evaluator(formulas: Formulas, floor: float = 0.0) -> Functions:
    """The formulas, compiled just as they were written."""
    algebra = Algebra([0.0] * formulas.columns, [1.0] * formulas.columns, flat=False)
    return Functions(algebra, lower(formulas, algebra, expand=False), floor)


def require_smooth(
    formulas: Formulas, domain: "Domain", sample: np.ndarray, names: Names, what: str
) -> None:
    steps = formulas.steps
    if all(_hazard(step, steps) is None for step in steps):
        return
    low, high = domain.bounds(formulas.columns)
    ranges: list[Range] = []
    # For a step with a kink: the power of the distance to it by which the step departs from a
    # smooth function, and whether it is zero there, so that raising it to a power smooths it.
    kinks: dict[int, tuple[float, bool]] = {}
    for index, step in enumerate(steps):
        kind, a, b = step
        with np.errstate(all="ignore"):
            ranges.append(_inside(low[a], high[a]) if kind == "column" else _bound(step, ranges))
        if rough := [kinks[operand] for operand in operands(step) if operand in kinks]:
            order, vanishes = min(rough)
            if kind == "power" and vanishes and b > 0:
                order *= b
            kinks[index] = order, vanishes and kind in ("power", "multiply", "negative")
        if (argument := _hazard(step, steps)) is None:
            continue
        shift = 1.0 if kind == "log1p" else 0.0
        bound = (ranges[argument][0] + shift, ranges[argument][1] + shift)
        negative, zero = _reach(formulas, argument, shift, bound, domain, sample)
        fractional = kind == "power" and b % 1 != 0
        if kind in ("abs", "ramp"):
            if zero and bound[0] < 0:
                kinks[index] = 1, True
        elif (negative and (fractional or kind.startswith("log"))) or (
            zero and not (fractional and b > 0)
        ):
            raise ValueError(
                f"{what} has {formulas.select([index]).names(names)[0]}, which is undefined on "
                f"part of the domain {domain!r}. Pass a domain on which it is defined, such as "
                "domains.Positive()."
            )
        elif zero and argument not in kinks:
            kinks[index] = 2 * b, True  # A smooth argument touches zero as a square does.
    for output in formulas.outputs:
        if output in kinks and kinks[output][0] < 2:
            raise ValueError(
                f"{what} has {formulas.select([output]).names(names)[0]}, which has a kink inside "
                f"the domain {domain!r}. Its second derivative would hide a spike and bias the "
                "fit. Use a smooth form, such as sqrt(1 + x**2) for abs(x)."
            )


def _hazard(step: Step, steps: list[Step]) -> int | None:
    """The operand whose sign or zeros matter to this step, if any."""
    kind, a, b = step
    if kind == "divide":
        return None if steps[b][0] == "number" else b
    risky = kind in ("log", "log1p", "abs", "ramp") or (kind == "power" and (b < 0 or b % 1))
    return a if risky else None


def _inside(low: float, high: float) -> Range:
    return math.nextafter(low, INF), math.nextafter(high, -INF)


def _bound(step: Step, ranges: list[Range]) -> Range:
    kind, a, b = step
    if kind == "number":
        return a, a
    low, high = ranges[a]
    match kind:
        case "add":
            ends = [low + ranges[b][0], high + ranges[b][1]]
        case "subtract":
            ends = [low - ranges[b][1], high - ranges[b][0]]
        case "multiply" | "divide":
            other = ranges[b] if kind == "multiply" else _power(ranges[b], -1)
            ends = [_nonzero(p * q) if p and q else 0.0 for p in (low, high) for q in other]
        case "negative":
            ends = [-low, -high]
        case "power":
            return _power((low, high), b)
        case "abs":
            ends = [max(low, -high, 0), max(high, -low)]
        case "ramp":
            ends = [max(low, 0), max(high, 0)]
        case "sin" | "cos":
            ends = [-1, 1]
        case _:
            rising: Callable[[float], float] = math.erf if kind == "erf" else getattr(np, kind)
            ends = [float(rising(low)), float(rising(high))]
            if kind in ("exp", "expm1", "tanh", "erf"):  # They never reach their asymptotes.
                least, most = _inside(rising(-INF), rising(INF))
                ends = [min(max(end, least), most) for end in ends]
    return (-INF, INF) if any(map(math.isnan, ends)) else (min(ends), max(ends))


def _nonzero(value: float) -> float:
    return value or math.copysign(_TINY, value)


def _power(bound: Range, exponent: float) -> Range:
    low, high = bound
    if exponent < 0 and low <= 0 <= high:
        return -INF, INF
    if exponent % 2 != 1:  # even, or fractional and so defined only from zero up
        low, high = max(low, -high, 0), max(high, -low)
    ends = [_nonzero(float(np.float64(end) ** exponent)) if end else 0.0 for end in (low, high)]
    return min(ends), max(ends)


def _reach(
    formulas: Formulas, step: int, shift: float, bound: Range, domain: "Domain", sample: np.ndarray
) -> tuple[bool, bool]:
    """Whether ``step`` + ``shift`` is negative, and whether it is zero, anywhere in the domain."""
    low, high = bound
    if not (low <= 0 <= high and (domain.irregular or low < 0 < high)):
        return low < 0, low <= 0 <= high
    function = evaluator(formulas.select([step]))
    least = _search(lambda X: function(X)[0] + shift, domain, sample)
    if least >= 0:
        return False, least == 0
    return True, _search(lambda X: -function(X)[0] - shift, domain, sample) <= 0


def _search(
    function: Callable[[np.ndarray], np.ndarray], domain: "Domain", sample: np.ndarray
) -> float:
    """The least value found inside the domain, by steps of every size from the best points."""
    random = np.random.default_rng(0)
    best, least = sample[:64], INF
    spread = sample.std(axis=0) + 1e-3 * abs(sample).max(axis=0) + 1e-300
    for round_number in range(16):
        starts = best[random.integers(len(best), size=256)]
        # Wide at first, and at last so fine that rounding shows a zero that only touches.
        sizes = 10 ** random.uniform(
            -2 - 0.6 * round_number, 9 if round_number < 2 else 1, (256, 1)
        )
        moved = starts + sizes * spread * random.standard_normal(starts.shape) * (
            random.random(starts.shape) < 0.7
        )
        with np.errstate(all="ignore"):
            # Zeros that only touch lie at round numbers, as a rule.
            points = domain.nearest(
                np.vstack([best, moved, moved.round(), (moved / np.pi).round() * np.pi])
            )
            points = points[domain.contains(points)]
        values = function(points)
        order = np.argsort(np.where(np.isnan(values), INF, values))[:16]
        if len(order):
            best, least = points[order], min(least, values[order[0]])
        if least < 0:
            break
    return least


def require_periodic(formulas: Formulas, names: Names, what: str) -> None:
    function = evaluator(formulas)
    points = np.random.default_rng(0).uniform(-np.pi, np.pi, (8, formulas.columns))
    values = function(points)
    tolerance = 1e-12 + 1e-8 * np.nan_to_num(abs(values), posinf=0).max(axis=1, keepdims=True)
    for column, turn in enumerate(2 * np.pi * np.eye(formulas.columns)):
        same = np.isclose(function(points + turn), values, 0, tolerance, equal_nan=True)
        if (changed := ~same.all(axis=1)).any():
            label = f"x{column}" if names is None else names[column]
            raise ValueError(
                f"{what} has {formulas.names(names)[int(np.argmax(changed))]}, which is not "
                f"periodic in {label} (column {column}). On the torus, adding 2π to an angle must "
                "change nothing: use sines and cosines of whole multiples of the angles."
            )
