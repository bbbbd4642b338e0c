"""Solving at a list of alphas, and what happens where the problem has no minimum."""

from collections.abc import Sequence

from zfree._runtime import progress_bar
from zfree.graph.problem import Problem
from zfree.graph.solution import Solution
from zfree.graph.solver import AUTOMATIC_RIDGE, Options, Solver, has_too_few_rows
from zfree.graph.sums import Sums
from zfree.score.diagnostics import warn


class Path:
    """A solver that adds a ridge once it needs one, if ``ridge`` is None."""

    def __init__(self, problem: Problem, sums: Sums, ridge: float | None, options: Options) -> None:
        self._problem, self._sums, self._options = problem, sums, options
        self._automatic = ridge is None
        self._solver = Solver(problem, sums, ridge or 0.0, options)

    def alpha_max(self) -> float:
        return self._solver.alpha_max()

    def solve(self, alphas: Sequence[float]) -> list[Solution]:
        with progress_bar("Solving", len(alphas), "penalties") as progress:
            solutions = self._solver.solve(alphas, progress)
            if self._automatic and len(solutions) < len(alphas):
                self._automatic = False
                del self._solver  # frees its memory for the next
                self._solver = Solver(self._problem, self._sums, AUTOMATIC_RIDGE, self._options)
                solutions += self._solver.solve(alphas[len(solutions) :], progress)
        return solutions


def why_unbounded(problem: Problem, rows: int, alpha: float | None) -> str:
    cause = (
        f"{rows:,} rows are too few for {problem.data.columns:,} columns"
        if has_too_few_rows(problem, rows)
        else "some columns are linear combinations of others"
    )
    where = "at small alphas" if alpha is None else f"at alpha={alpha:.3g}"
    return f"K grows without bound {where}, because {cause}."


def warn_of_ridge(problem: Problem, rows: int, alpha: float | None) -> None:
    warn(
        f"{why_unbounded(problem, rows, alpha)} A ridge of {AUTOMATIC_RIDGE} was added. "
        "Set ridge to choose it yourself."
    )
