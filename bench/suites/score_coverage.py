"""How often the 95% intervals hold the true θ, on each domain."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.harness import Row
from bench.suites.score import fitter
from tests.score.cases import CASES

REPEATS, ROWS = 1000, 5000


def run(data: Path) -> Iterator[Row]:
    for name, case in CASES.items():
        random, covered = np.random.default_rng(0), 0
        for _ in range(REPEATS):
            X = case.draw(random, ROWS)
            low, high = fitter(case.family, case.domain)(X).summary(X).conf_int().T
            covered += (low < case.theta) & (high > case.theta)
        shares = ", ".join(f"{share:.1%}" for share in covered / REPEATS)
        yield Row(f"{type(case.family).__name__}: {name}", shares, target="93–97%")
