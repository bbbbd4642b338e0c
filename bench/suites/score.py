"""A whole fit beside M and r by the formula in NumPy, and the kernel beside its flop bound."""

import os
import statistics
import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import formula
from bench.harness import THREADS, Row, compare, seconds, times
from zfree import ScoreMatching, _native, families

ROWS = 10**6
SHAPES = [(6, 4), (20, 2), (9, 3), (5, 5), (8, 4), (6, 5)]  # variables and degree


def fitter(family, domain=None, **settings):
    """Each call traces, checks, sums and solves afresh."""

    def fit(X):
        with warnings.catch_warnings(action="ignore"):  # Polynomials seldom normalise.
            return ScoreMatching(family, domain, n_jobs=THREADS, **settings).fit(X)

    return fit


def against_formula(work: str, problem: formula.Problem, target: str, family=None) -> Row:
    """The formula's cost is linear in the rows, so it is timed on those that take about 0.3 s."""
    rows, columns = problem.X.shape
    share = slice(min(rows, int(1e10 / columns / problem.count**2) + 256))
    timing = compare(
        partial(fitter(family or problem.family, problem.domain), problem.X),
        partial(problem.equations, share),
    )
    scale = rows / share.stop
    timing = timing._replace(peer=timing.peer * scale, ratio=timing.ratio * scale)
    return timing.row(f"{work} ({problem.count:,} statistics)", "NumPy", target)


def degree_four(x):
    powers = np.array([*np.ndindex(*[5] * len(x))])
    return [np.prod(x**own) for own in powers[np.isin(powers.sum(axis=1), [1, 2, 3, 4])]]


def polynomials() -> Iterator[Row]:
    for columns, degree in SHAPES:
        problem, first = formula.problem("Real", columns, degree, ROWS), columns * degree == 24
        target = "30×, goal 50×" if first else "25×, goal 50×"
        yield against_formula(f"Degree {degree}, {columns} variables", problem, target)
        if first:
            yield against_formula(
                "The same, by Custom", problem, target, families.Custom(degree_four)
            )


def kernel_seconds(fit: ScoreMatching, X: np.ndarray) -> float:
    plan = fit._fit.accumulator.plan
    add = partial(plan.add_moments, X, None, 0, np.zeros(plan.size), THREADS)
    return statistics.median(seconds(add) for _ in range(3))


def flop_rates() -> Iterator[Row]:
    """A moment costs two flops a row. OpenBLAS's syrk stands for what the processor can do."""
    random = np.random.default_rng(0)
    frequencies, X = random.uniform(1, 2000, 1000), random.normal(size=(50_000, 1))
    waves, G = families.Custom(lambda x: np.sin(frequencies * x[0])), random.random((1000, 10_000))
    fit = fitter(waves, ridge=1)
    timing = compare(partial(fit, X), lambda: G @ G.T)
    peak = 1000 * 1001 * G.shape[1] / timing.peer / 1e9
    yield Row(
        "1,000 statistics with no structure, 50,000 rows, the whole fit",
        f"{1000 * 1001 * len(X) / timing.ours / 1e9:.0f} GFLOP/s",
        f"syrk {peak:.0f} GFLOP/s",
        f"{timing.ratio * len(X) / G.shape[1]:.0%}",
        "70%",
    )
    quartic = formula.problem("Real", 6, 4, ROWS).X
    for name, fitted, rows in [
        ("those statistics", fit(X), X),
        ("degree 4 in 6 variables", fitter(families.Polynomial(4))(quartic), quartic),
    ]:
        plan = fitted._fit.accumulator.plan
        rate = 2 * plan.distinct * len(rows) / kernel_seconds(fitted, rows) / 1e9
        work = f"The kernel alone, {name}: {plan.distinct:,} distinct moments"
        yield Row(work, f"{rate:.0f} GFLOP/s", f"syrk {peak:.0f} GFLOP/s", f"{rate / peak:.0%}")


def run(data: Path) -> Iterator[Row]:
    yield from polynomials()
    for domain in formula.DOMAINS[1:]:
        problem = formula.problem(domain, 8 if domain == "Torus" else 5, 4, ROWS)
        yield against_formula(f"On {domain}, {problem.X.shape[1]} variables", problem, "10×")
    sphere = formula.problem("Sphere", 50, 2, 100_000)
    work = "Fisher–Bingham, 50 dimensions, 10⁵ rows"
    yield against_formula(work, sphere, "5 s", families.FisherBingham())

    X = np.random.default_rng(0).standard_normal((ROWS, 50))
    timing = compare(partial(fitter(families.Gaussian()), X), lambda: X.T @ X)
    row = timing.row("Gaussian, 50 variables", "X.T @ X", "under 3× its time")
    yield row._replace(ratio=f"{times(1 / timing.ratio)} its time")
    yield from flop_rates()

    script = "from bench.suites.score import *; print(*next(polynomials()), sep='\\t')"
    for level in _native.levels:
        if level != _native.level:
            environment = os.environ | {"ZFREE_ISA": level, "OPENBLAS_NUM_THREADS": str(THREADS)}
            line = subprocess.check_output(
                [sys.executable, "-c", script], env=environment, text=True
            )
            work, *figures, _ = line.split("\t")
            yield Row(f"{work}, at {level}", *figures)
