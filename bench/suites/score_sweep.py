"""Score matching over shapes that nothing was tuned to, beside NumPy doing the same work."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import linalg, stats

from bench import formula
from bench.harness import Row, Timing, compare, duration, seconds
from bench.suites.score import fitter
from zfree import families

# Variables, degree and rows: about 2, 20, 200 and 2,000 statistics.
SHAPES = [(1, 2, 100), (1, 2, 10**7), (3, 3, 1000), (3, 3, 10**6), (9, 3, 1000), (9, 3, 10**5)]
SHAPES += [(21, 3, 10**4)]
ANGLES = {1: 1, 3: 3, 9: 10, 21: 32}  # A torus graph of these has as many statistics.
RIDGE = 1e-6  # On the sphere and the simplex, the formula's monomials are collinear.


def problem_for(domain: str, columns: int, degree: int, rows: int) -> formula.Problem:
    if domain in ("Sphere", "Simplex") and columns == 1:
        columns, degree = 2, 1
    return formula.problem(domain, ANGLES[columns] if domain == "Torus" else columns, degree, rows)


def solved(M: np.ndarray, r: np.ndarray) -> np.ndarray:
    return linalg.cho_solve(linalg.cho_factor(M + RIDGE * np.eye(len(M))), -r)


def in_parts(problem: formula.Problem, ours: Callable, per_row: Callable, once: Callable) -> Timing:
    """The peer's work for each row is timed on a share of them, and the rest of its work whole."""
    rows, columns = problem.X.shape
    share = slice(min(rows, 200_000, int(2e9 / columns / problem.count**2) + 128))
    runs = []
    for _ in range(3 if problem.count < 1000 else 1):
        peer = seconds(partial(per_row, share)) * rows / share.stop + seconds(once)
        runs.append((own := seconds(ours), peer, peer / own))
    return Timing(*np.median(runs, axis=0))


def label(work: str, domain: str, problem: formula.Problem) -> str:
    return f"{work}, {domain}: {len(problem.X):,} rows, {problem.count:,} statistics"


def fits(domain: str, shape: tuple[int, int, int], inference: bool) -> Iterator[Row]:
    problem = problem_for(domain, *shape)
    X, fit = problem.X, fitter(problem.family, problem.domain)
    M, r = np.eye(problem.count), np.ones(problem.count)  # The time to solve depends on the size.
    timing = in_parts(problem, partial(fit, X), problem.equations, partial(solved, M, r))
    yield timing.row(label("fit", domain, problem), "NumPy")
    if not inference:
        return
    fitted = fit(X)
    squares = partial(problem.residual_squares, fitted.theta_)
    timing = in_parts(problem, partial(fitted.summary, X), squares, lambda: solved(M, solved(M, M)))
    yield timing.row(label("summary", domain, problem), "NumPy")
    folds = partial(fitted.cross_validate, X)
    timing = in_parts(problem, folds, problem.equations, lambda: [solved(M, r) for _ in range(5)])
    yield timing.row(label("cross_validate", domain, problem), "NumPy")


def gaussian_rows(rows: int, columns: int) -> Iterator[Row]:
    X = np.random.default_rng(0).standard_normal((rows, columns))
    fit = fitter(families.Gaussian())

    def plain_fit() -> np.ndarray:
        return np.linalg.inv(np.atleast_2d(np.cov(np.asarray_chkfinite(X).T)))

    def plain_density() -> np.ndarray:
        gaps = np.asarray_chkfinite(X) - fitted.mean_
        return np.einsum("ij,ij->i", gaps @ precision, gaps)

    fitted, precision = fit(X), plain_fit()
    shape = f"Gaussian: {rows:,} rows, {columns} variables"
    yield compare(partial(fit, X), plain_fit).row(f"fit, {shape}", "NumPy")
    timing = compare(partial(fitted.score_samples, X), plain_density)
    yield timing.row(f"score_samples, {shape}", "NumPy")


def polynomial_rows(rows: int) -> Iterator[Row]:
    problem, monomials = formula.problem("Real", 4, 4, rows), formula.Monomials(4, 4)
    fitted = fitter(problem.family)(problem.X)
    theta = np.append(0, fitted.theta_)
    slopes = np.zeros((4, np.sum(monomials.degrees < 4)))
    np.add.at(slopes, (np.arange(4)[:, None], monomials.lower), monomials.powers * theta)
    for method, by, degree in (("score_samples", theta, 4), ("grad_log_density", slopes, 3)):
        timing = compare(
            partial(getattr(fitted, method), problem.X),
            lambda by=by, d=degree: [
                by @ monomials.values(x, d) for x in problem.blocks(slice(rows))
            ],
        )
        yield timing.row(label(method, "Real", problem), "NumPy")


def sampling_rows(n: int = 200_000) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for family, draw in [
        (families.Gaussian(), partial(random.multivariate_normal, np.zeros(5), np.eye(5), n)),
        (families.Gamma(), partial(random.gamma, [2, 3], 1, (n, 2))),
        (families.Beta(), partial(random.beta, [2, 3], 4, (n, 2))),
        (families.VonMisesFisher(), partial(stats.vonmises_fisher([0.6, 0, 0.8], 5).rvs, n)),
        (families.VonMises(), partial(random.vonmises, [0, 1], 2, (n, 2))),
        (families.Dirichlet(), partial(random.dirichlet, [2, 3, 4], n)),
    ]:
        X, name = draw(), type(family).__name__
        timing = compare(partial(fitter(family)(X).sample, n), draw)
        yield timing.row(f"sample, {name}: {n:,} exact draws", "NumPy")
        custom = fitter(families.Custom(family.statistics), family.domain())(X)
        work = f"sample, {name} as Custom: 10,000 draws by Markov chains"
        yield Row(work, duration(seconds(partial(custom.sample, 10_000))))


def run(data: Path) -> Iterator[Row]:
    for domain in formula.DOMAINS:
        for shape in SHAPES:
            yield from fits(domain, shape, inference=shape[0] in (3, 9) or domain == "Real")
    for shape in [(1000, 2), (10**7, 2), (10**5, 100), (5000, 1000)]:
        yield from gaussian_rows(*shape)
    yield from polynomial_rows(10**6)
    yield from sampling_rows()
