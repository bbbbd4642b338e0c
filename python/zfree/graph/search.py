"""Going down the alphas, with every fold in step, to find the best."""

import math
from typing import NamedTuple

import numpy as np

from zfree._runtime import progress_bar
from zfree.graph.base import bic_penalty
from zfree.graph.folds import Fold
from zfree.graph.problem import Problem
from zfree.graph.solution import Solution
from zfree.graph.solver import Options, Solver

_PATIENCE = 5
_FOLD_TOLERANCE = 1e-5  # A fold only has to rank the alphas.


class Search(NamedTuple):
    alpha: float | None
    results: dict[str, np.ndarray]
    diverged: bool
    edges: float = 0  # at alpha, averaged over the folds


def search(
    problem: Problem,
    folds: list[Fold],
    alphas: np.ndarray,
    ridge: float,
    options: Options,
    gamma: float,
    may_stop: bool,
) -> Search:
    options = options._replace(tol=max(options.tol, _FOLD_TOLERANCE))
    solvers = [Solver(problem, fold.train, ridge, options, len(folds)) for fold in folds]
    losses, edges, diverged = [], [], False
    with progress_bar("Choosing alpha", None, "penalties") as progress:
        for alpha in alphas:
            solutions = [solution for solver in solvers for solution in solver.solve([alpha])]
            if diverged := len(solutions) < len(folds):
                break
            losses.append(
                [_loss(problem, *pair, gamma) for pair in zip(folds, solutions, strict=True)]
            )
            edges.append(sum(len(solution.pairs) for solution in solutions) / len(folds))
            if may_stop and _has_turned(_best(losses), edges, problem.data.columns):
                break
            if progress:
                progress(1)
    if not losses:
        return Search(None, {}, diverged)
    results = {"alpha": alphas[: len(losses)], "n_edges": np.array(edges)}
    if folds[0].test is None:
        results["ebic"] = np.mean(losses, axis=1)
    else:
        results["mean_test_score"] = -np.mean(losses, axis=1)
        results["std_test_score"] = np.std(losses, axis=1)
    best = _best(losses)
    return Search(float(alphas[best]), results, diverged, edges[best])


def _loss(problem: Problem, fold: Fold, solution: Solution, gamma: float) -> float:
    if fold.test is not None:
        return problem.model.loss(fold.test, solution) / fold.test["count"]
    # As n log(RSS) does in regression, this puts 2nJ in units in which a false parameter gains 1.
    rows, nodes = problem.data.rows, problem.data.columns
    fit = -rows * nodes / 2 * math.log(problem.model.noise_floor - solution.objective / nodes)
    return fit + bic_penalty(solution, rows, gamma)


def _best(losses: list[list[float]]) -> int:
    """The first of the lowest, so that rounding never breaks a tie between equal refits."""
    mean = np.mean(losses, axis=1)
    return int(np.argmax(mean <= mean.min() + 1e-9 * np.ptp(mean)))


def _has_turned(best: int, edges: list[float], nodes: int) -> bool:
    """Whether enough alphas, and enough new edges, have failed to beat the best.

    Alphas alone would not do: none may enter for a long stretch between strong and weak edges. In
    a wide table each may double the edges and the work, so that two are enough.
    """
    tried = len(edges) - 1 - best
    if tried >= 2 and edges[-1] >= 2 * max(nodes, edges[best]):
        return True
    enough = min(edges[best] + max(nodes, edges[best]) / 2, math.comb(nodes, 2))
    return tried >= _PATIENCE and edges[-1] >= enough
