"""Formulas written as text, for the command line. The text is read, and never run."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from zfree.score.algebra.tracing import NAMED_FUNCTIONS, Symbol

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def parse(text: str, columns: Sequence[str]) -> Callable[[np.ndarray], list[Any]]:
    """A function of one row, from formulas with commas between, such as ``x0^2, log(price)``."""
    try:
        return partial(_values, ast.parse(f"[{text.replace('^', '**')}]", mode="eval"), columns)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"{text[:80]!r} is not a list of formulas, such as 'x0^2, x1'.") from None


def _values(tree: ast.Expression, columns: Sequence[str], x: np.ndarray) -> list[Any]:
    def number(value: float) -> Symbol:
        return Symbol(x[0].tape, "number", value)

    names = {f"x{j}": value for j, value in enumerate(x)} | {"pi": number(math.pi)}
    names |= dict(zip(columns, x, strict=False))

    def exponent(node: ast.expr) -> Any:
        """A number, where it is one: x^(1/2) is then a root, and not exp(log(x)/2)."""
        constant = not any(isinstance(part, ast.Name) for part in ast.walk(node))
        return value(node, float if constant else number)

    def value(node: ast.expr, literal: Callable[[float], Any] = number) -> Any:
        match node:
            case ast.Constant(int() | float() as written):
                return literal(float(written))
            case ast.Name(name) if name in names:
                return names[name]
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(operand, literal))
            case ast.BinOp(left, ast.Pow(), right):
                return value(left, literal) ** exponent(right)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(left, literal), value(right, literal))
            case ast.Call(ast.Name(name), arguments, []) if name in NAMED_FUNCTIONS:
                return NAMED_FUNCTIONS[name](*map(value, arguments))
        raise ValueError(
            f"{ast.unparse(node)[:80]!r} is no column, number or elementary function. Call the "
            "columns by their names, or x0, x1, …"
        )

    try:
        return [value(node) for node in getattr(tree.body, "elts", [tree.body])]
    except RecursionError:
        raise ValueError("A formula is nested too deeply to read.") from None
