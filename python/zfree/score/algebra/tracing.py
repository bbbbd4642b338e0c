"""Runs a function once on a row of symbols, and records what it computes."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from zfree.score.algebra.formulas import (
    FUNCTIONS,
    MAX_EXPONENT,
    MAX_STATISTICS,
    MAX_STEPS,
    Formulas,
    Step,
)


def trace(function: Callable[[np.ndarray], Any] | Formulas, columns: int, what: str) -> Formulas:
    """The formulas that ``function`` returns: one, or any nesting of lists and arrays of them."""
    if isinstance(function, Formulas):
        if function.columns != columns:
            raise ValueError(f"{what} is stored for {function.columns} columns, not {columns}.")
        return function
    if not callable(function):
        raise ValueError(f"{what} must be a function of one row x, not {function!r}.")
    tape: dict[Step, int] = {}
    row = np.array([Symbol(tape, "column", column) for column in range(columns)]).view(Symbols)
    try:
        outputs = [
            row[0].step_of(value) for value in islice(_flat(function(row)), MAX_STATISTICS + 1)
        ]
    except IndexError as error:
        raise ValueError(f"{what} reads past X's {columns} columns: {error}") from error
    except ArithmeticError as error:
        raise ValueError(f"{what} cannot be computed: {error}.") from error
    except (TypeError, AttributeError) as error:
        raise ValueError(
            f"{what} cannot be differentiated: {error}. Use Python's operators and these functions "
            f"of NumPy or scipy.special: {', '.join(sorted(NAMED_FUNCTIONS))}."
        ) from error
    if len(outputs) > MAX_STATISTICS:
        raise ValueError(
            f"{what} has more than {MAX_STATISTICS:,} statistics, which is the limit. "
            "ScoreGraph fits pairwise models in many variables."
        )
    if not outputs:
        raise ValueError(f"{what} returns nothing for a row of {columns} column(s).")
    return Formulas(list(tape), [], columns).select(outputs)


def _flat(values: Any) -> Iterator[Any]:
    if isinstance(values, str | bytes | Mapping | set) or values is None:
        raise TypeError(f"it returns a {type(values).__name__}, where a list belongs")
    if isinstance(values, Symbol | Real):
        yield values
        return
    for value in values.flat if isinstance(values, np.ndarray) else values:
        if type(value) is Symbol:
            yield value
        else:
            yield from _flat(value)


def _refuse_branch(*_: object) -> NoReturn:
    raise ValueError(
        "A formula compares or rounds x, which makes a kink or a jump. Statistics need "
        "continuous derivatives, and a Region needs formulas that are positive inside it."
    )


def _operator(kind: str, neutral: float | None, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Symbol", other: Any) -> Any:
        if type(other) is not Symbol:
            if not isinstance(other, Real):
                return NotImplemented
            if other == neutral:
                return self
        a, b = self.step, self.step_of(other)
        if kind == "multiply" and a == b:
            return self**2
        if kind == "multiply" and 1 in (self.number, getattr(other, "number", None)):
            return other if self.number == 1 else self
        return Symbol(self.tape, kind, b, a) if reflected else Symbol(self.tape, kind, a, b)

    return method


class Symbol:
    """A value that depends on the row. NumPy calls ``.log()`` and its like on arrays of these."""

    __slots__ = ("number", "step", "tape")

    def __init__(self, tape: dict[Step, int], kind: str, a: Any, b: Any = 0) -> None:
        self.tape = tape
        self.step = tape.setdefault((kind, a, b), len(tape))
        self.number = a if kind == "number" else None
        if self.step >= MAX_STEPS:
            raise ValueError(f"The statistics take over {MAX_STEPS:,} operations, the limit.")

    def step_of(self, value: Any) -> int:
        if type(value) is Symbol:
            return value.step
        if not math.isfinite(value):
            raise ValueError(f"A formula holds the number {value}; its numbers must be finite.")
        return Symbol(self.tape, "number", float(value)).step

    __add__, __radd__ = _operator("add", 0), _operator("add", 0, True)
    __sub__, __rsub__ = _operator("subtract", 0), _operator("subtract", None, True)
    __mul__, __rmul__ = _operator("multiply", 1), _operator("multiply", 1, True)
    __truediv__, __rtruediv__ = _operator("divide", 1), _operator("divide", None, True)

    def __pow__(self, exponent: Any) -> Any:
        if isinstance(exponent, Symbol):
            return (exponent * self.apply("log")).apply("exp")
        if not isinstance(exponent, Real):
            return NotImplemented
        if not abs(float(exponent)) <= MAX_EXPONENT:
            raise ValueError(f"A formula has the exponent {exponent}; the limit is {MAX_EXPONENT}.")
        if exponent == 0:
            return Symbol(self.tape, "number", 1.0)
        return self if exponent == 1 else Symbol(self.tape, "power", self.step, float(exponent))

    def __rpow__(self, base: Any) -> Any:
        return Symbol(self.tape, "log", self.step_of(base)).__mul__(self).apply("exp")

    def __neg__(self) -> "Symbol":
        return self.apply("negative")

    def __pos__(self) -> "Symbol":
        return self

    def __abs__(self) -> "Symbol":
        return self.apply("abs")

    def apply(self, function: str) -> "Symbol":
        return Symbol(self.tape, function, self.step)

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _refuse_branch
    __mod__ = __floordiv__ = __floor__ = __ceil__ = __round__ = __trunc__ = _refuse_branch

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _traced_ufunc(ufunc, method, inputs, options)


class Symbols(np.ndarray):
    """An array of them. A plain array of objects could not be given to erf or logaddexp."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _traced_ufunc(ufunc, method, inputs, options)


def _traced_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    def plain(value: Any) -> np.ndarray:
        # NumPy's own scalars would hand each operator back to this function.
        return np.asarray(value.item() if isinstance(value, np.generic) else value, object)

    name = ufunc.__name__
    if name.startswith(("less", "greater", "sign", "heaviside", "floor", "ceil", "clip")):
        _refuse_branch()
    if name in NAMED_FUNCTIONS or (name in _ARITHMETIC and method == "__call__"):
        ufunc = np.frompyfunc(_UFUNCS[name], ufunc.nin, 1)
    elif not any(types.startswith("O") for types in ufunc.types):
        raise TypeError(f"it calls {name}")
    if "out" in options:
        options["out"] = tuple(map(plain, options["out"]))
    result = getattr(ufunc, method)(*map(plain, inputs), **options)
    return result.view(Symbols) if isinstance(result, np.ndarray) else result


def _larger(a: Any, b: Any) -> Any:
    return (a - b).apply("ramp") + b


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "float_power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    "conjugate": operator.pos,
}
NAMED_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: operator.methodcaller("apply", name) for name in set(FUNCTIONS) - {"ramp"}},
    "absolute": abs,
    "fabs": abs,
    "maximum": _larger,
    "minimum": lambda a, b: -_larger(-a, -b),
    "square": lambda v: v**2,
    "sqrt": lambda v: v**0.5,
    "cbrt": lambda v: v ** (1 / 3),
    "reciprocal": lambda v: v**-1,
    "hypot": lambda a, b: (a**2 + b**2) ** 0.5,
    "exp2": lambda v: 2**v,
    "log2": lambda v: v.log() / math.log(2),
    "log10": lambda v: v.log() / math.log(10),
    "logaddexp": lambda a, b: (np.exp(a) + np.exp(b)).log(),
    "tan": lambda v: v.sin() / v.cos(),
    "sinh": lambda v: (v.expm1() - (-v).expm1()) / 2,
    "cosh": lambda v: (v.exp() + (-v).exp()) / 2,
    "arcsin": lambda v: (v / ((1 - v) * (1 + v)) ** 0.5).arctan(),
    "arccos": lambda v: math.pi / 2 - v.arcsin(),
    "arctanh": lambda v: (v.log1p() - (-v).log1p()) / 2,
    "deg2rad": lambda v: v * (math.pi / 180),
    "expit": lambda v: (1 + (v / 2).tanh()) / 2,
    "logit": lambda v: v.log() - (1 - v).log(),
}
_UFUNCS = _ARITHMETIC | NAMED_FUNCTIONS
for _name in _UFUNCS:
    setattr(Symbol, _name, lambda *arguments, rule=_UFUNCS[_name]: rule(*arguments))
