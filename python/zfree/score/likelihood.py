"""Held-out likelihood, to choose a ridge with.

J sees only slopes at the rows. A fit with many bumps can lower it while piling mass where there are
no rows, or on the wrong mode. The likelihood sees that, and in a few columns a Monte Carlo estimate
of its constant is good enough to compare ridges.
"""

import numpy as np
from scipy.special import logsumexp

from zfree.score.algebra.compiler import Functions
from zfree.score.data import Data
from zfree.score.sums import Accumulator, Means
from zfree.score.survey import Survey

_POINTS, _BATCHES = 2048, 8


def held_out(
    accumulator: Accumulator, data: Data, found: Survey, coefficients: np.ndarray
) -> np.ndarray:
    """For each ridge, the mean log density of each fold's rows, up to a common constant.

    ``coefficients[fold, ridge]`` are those of the working basis, fitted to the other folds.
    """
    model, basis, (folds, ridges, _) = accumulator.model, accumulator.basis, coefficients.shape
    means = [fold.r for fold in Means(model, basis.frame, basis).folds(data, folds)]
    functions, random = Functions(basis.algebra, basis.functions), np.random.default_rng(0)
    log_totals = np.full(folds * ridges, -np.inf)
    with np.errstate(all="ignore"):
        # Each column gets the same random numbers wherever it stands in X.
        skew = np.sum(((found.sample - found.columns.mean) / found.columns.deviation) ** 3, axis=0)
        for _ in range(_BATCHES):
            free = 2 * random.standard_normal((_POINTS, model.columns))[:, skew.argsort().argsort()]
            X, log_volume = model.domain.unfold(free, found.columns)
            logs = coefficients.reshape(folds * ridges, -1) @ functions(X)
            logs += log_volume + np.sum(free**2, axis=1) / 8
            logs[np.isnan(logs)] = -np.inf
            log_totals = np.logaddexp(log_totals, logsumexp(logs, axis=1))
        heights = np.einsum("frk,fk->fr", coefficients, means)
        return np.mean(heights - log_totals.reshape(folds, ridges), axis=0)
