"""Stability selection (Meinshausen and Bühlmann, 2010): how often each edge is chosen."""

from typing import Any

import numpy as np

from zfree._runtime import progress_bar
from zfree.graph.base import warn_unless_converged
from zfree.graph.fitted import edge_table
from zfree.graph.path import Path, warn_of_ridge, why_unbounded
from zfree.graph.problem import FEWEST_ROWS, Problem
from zfree.graph.solver import Options


def edge_frequencies(
    problem: Problem, alpha: float, ridge: float | None, options: Options, count: int, seed: Any
) -> np.ndarray:
    rows, nodes, names = problem.data.rows, problem.data.columns, problem.data.names
    half, random = rows // 2, np.random.default_rng(seed)
    if half < FEWEST_ROWS:
        raise ValueError(f"Stability selection needs {2 * FEWEST_ROWS} rows, but X has {rows}.")
    solutions = []
    with progress_bar("Subsampling", count, "fits") as progress:
        for _ in range(count):
            sums = problem.sums(np.sort(random.permutation(rows)[:half]))
            if not (found := Path(problem, sums, ridge, options).solve([alpha])):
                raise ValueError(f"{why_unbounded(problem, half, alpha)} Raise alpha or ridge.")
            solutions += found
            if ridge is None and found[0].ridge:  # It will be needed again.
                ridge = found[0].ridge
                warn_of_ridge(problem, half, alpha)
            if progress:
                progress(1)
    warn_unless_converged(solutions, options)
    chosen = np.concatenate([each.pairs for each in solutions]) @ [nodes, 1]
    edges, times = np.unique(chosen, return_counts=True)
    labels = np.arange(nodes) if names is None else np.array(names, object)
    return edge_table(
        labels, np.column_stack(np.divmod(edges, nodes)), {"frequency": times / count}
    )
