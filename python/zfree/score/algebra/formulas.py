"""Functions of a row, as their author wrote them: a list of steps that can be stored and named."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from zfree.io.model_file import Storable

# ("column", j, 0), ("number", value, 0), ("power", step, exponent), (function, step, 0)
# or (operator, step, step). A step reads only earlier steps.
Step = tuple[str, Any, Any]

OPERATORS = {"add": " + ", "subtract": " - ", "multiply": "*", "divide": "/"}
FUNCTIONS = (
    "exp",
    "expm1",
    "log",
    "log1p",
    "sin",
    "cos",
    "tanh",
    "arctan",
    "arcsinh",
    "erf",
    "abs",
    "ramp",
)
OPERANDS = {"column": 0, "number": 0, "negative": 1, "power": 1}
OPERANDS |= dict.fromkeys(FUNCTIONS, 1) | dict.fromkeys(OPERATORS, 2)

MAX_STATISTICS = 20_000
MAX_STEPS = 1_000_000
MAX_EXPONENT = 1000
LONGEST_NAME = 200


def operands(step: Step) -> tuple[int, ...]:
    """The earlier steps that it reads."""
    return step[1:][: OPERANDS[step[0]]]


@dataclass(frozen=True, repr=False)
class Formulas(Storable):
    """A traced function of a row of ``columns`` values. ``outputs`` are the steps it returns."""

    steps: list[Step]
    outputs: list[int]
    columns: int

    def __len__(self) -> int:
        return len(self.outputs)

    def __repr__(self) -> str:
        return f"[{', '.join(self.names()[:6])}{', …' * (len(self) > 6)}]"

    def select(self, outputs: Sequence[int]) -> "Formulas":
        """These steps as the outputs, without the steps that they do not need."""
        needed = set(outputs)
        for index in range(len(self.steps) - 1, -1, -1):
            if index in needed:
                needed.update(operands(self.steps[index]))
        if len(needed) == len(self.steps):
            return Formulas(self.steps, list(outputs), self.columns)
        moved = {old: new for new, old in enumerate(sorted(needed))}
        steps = [
            (kind, moved[a] if OPERANDS[kind] else a, moved[b] if OPERANDS[kind] == 2 else b)
            for kind, a, b in (self.steps[old] for old in moved)
        ]
        return Formulas(steps, [moved[output] for output in outputs], self.columns)

    def names(self, columns: Sequence[str] | None = None) -> list[str]:
        """Each output as text, such as ``x0^2*log(x1)``."""
        shown: list[tuple[str, int]] = []  # with how tightly it binds: 0 for a sum, 3 for a name

        def part(step: int, binding: int) -> str:
            text, own = shown[step]
            return text if own >= binding else f"({text})"

        for kind, a, b in self.steps:
            if kind == "column":
                text, binding = f"x{a}" if columns is None else columns[a], 3
            elif kind == "number":
                text, binding = f"{a:.6g}", 3 if a >= 0 else 1
            elif kind == "negative":
                text, binding = f"-{part(a, 1)}", 1
            elif kind == "power":
                text, binding = (
                    (f"sqrt({part(a, 0)})", 3) if b == 0.5 else (f"{part(a, 3)}^{b:.6g}", 2)
                )
            elif kind in OPERATORS:
                binding = int(kind in ("multiply", "divide"))
                right = part(b, binding + (kind in ("subtract", "divide")))
                text = part(a, binding) + OPERATORS[kind] + right
            else:
                text, binding = (
                    f"max({part(a, 0)}, 0)" if kind == "ramp" else f"{kind}({part(a, 0)})",
                    3,
                )
            if len(text) > LONGEST_NAME:
                text = f"{text[: LONGEST_NAME // 2]}…{text[1 - LONGEST_NAME // 2 :]}"
            shown.append((text, binding))
        return [shown[output][0] for output in self.outputs]

    def _state(self) -> dict[str, Any]:
        return {
            "operations": [step[0] for step in self.steps],
            "arguments": np.array([step[1:] for step in self.steps], float),
            "outputs": self.outputs,
            "columns": self.columns,
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        operations, outputs, columns = state["operations"], state["outputs"], state["columns"]
        arguments = np.asarray(state["arguments"], float)
        if arguments.shape != (len(operations), 2) or type(columns) is not int:
            raise ValueError("the parts of its stored expression disagree in shape.")
        if len(operations) > MAX_STEPS or not 0 < len(outputs) <= MAX_STATISTICS:
            raise ValueError("its stored expression is empty or too large.")
        steps: list[Step] = []
        for kind, (a, b) in zip(operations, arguments.tolist(), strict=True):
            if kind not in OPERANDS or not math.isfinite(a) or not abs(b) < MAX_STEPS:
                raise ValueError(f"step {len(steps)} of its stored expression is not valid.")
            if kind == "power" and abs(b) > MAX_EXPONENT:
                raise ValueError(f"step {len(steps)} of its stored expression is too high a power.")
            if kind != "number":
                a = _index(a, columns if kind == "column" else len(steps))
            steps.append((kind, a, _index(b, len(steps)) if kind in OPERATORS else b))
        return cls(steps, [_index(output, len(steps)) for output in outputs], columns)


def _index(value: float, count: int) -> int:
    if not (0 <= value < count and value == int(value)):
        raise ValueError(f"its stored expression refers to item {value} of {count}.")
    return int(value)
