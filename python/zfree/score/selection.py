"""Cross-validation by subtracting sums: one pass serves every fold and every ridge."""

from functools import reduce

import numpy as np
from scipy import linalg

from zfree.score import likelihood
from zfree.score.data import Data
from zfree.score.equations import Unknowns
from zfree.score.sums import Accumulator, Sums
from zfree.score.survey import Survey

FOLDS = 5
_RIDGES = np.logspace(2, -9, 45)  # as shares of M's mean diagonal


def fold_sums(accumulator: Accumulator, data: Data, count: int) -> list[Sums]:
    folds = accumulator.folds(data, count) if data.rows >= count else []
    if not (folds and all(fold.weight for fold in folds)):
        raise ValueError(
            f"Cross-validation needs a row with a weight above 0 in each of its {count} folds, "
            f"and X has {data.rows} sample(s). Row i is in fold i % {count}."
        )
    return folds


def total(folds: list[Sums]) -> Sums:
    return reduce(Sums.merged, folds)


def held_out_coefficients(
    accumulator: Accumulator, folds: list[Sums], ridge: float
) -> list[np.ndarray]:
    """For each fold, the fit to the others."""
    unknowns, whole = Unknowns(accumulator.model, accumulator.basis, ridge > 0), total(folds)
    return [
        unknowns.coefficients(unknowns.solve(whole.merged(fold, sign=-1), ridge)) for fold in folds
    ]


def best_ridge(accumulator: Accumulator, folds: list[Sums], data: Data, found: Survey) -> float:
    """The largest ridge whose held-out J is within a standard error of the least.

    For a family with local statistics it is the likeliest ridge, from that of the least J upwards.
    """
    unknowns, whole = Unknowns(accumulator.model, accumulator.basis, ridged=True), total(folds)
    if not (unknowns.rows and (size := unknowns.hessian(whole.M).diagonal().mean()) > 0):
        return 0.0
    ridges = _RIDGES * size
    paths = np.array([_path(unknowns, whole.merged(fold, sign=-1), ridges) for fold in folds])
    losses = np.array(
        [np.sum(p * (p @ f.M / 2 + f.r), axis=1) for p, f in zip(paths, folds, strict=True)]
    )
    least = int(np.argmin(losses.mean(axis=0)))
    if accumulator.model.family.local:
        likelihoods = likelihood.held_out(accumulator, data, found, paths[:, : least + 1])
        if np.isfinite(likelihoods).all():
            return float(ridges[np.argmax(likelihoods)])
    excess = losses - losses[:, [least]]
    excess /= abs(excess).max() or 1
    close = excess.mean(axis=0) <= excess.std(axis=0, ddof=1) / np.sqrt(len(folds))
    return float(ridges[np.argmax(close)])


def _path(unknowns: Unknowns, sums: Sums, ridges: np.ndarray) -> np.ndarray:
    """The coefficients of the working basis: a row for each ridge."""
    values, vectors = linalg.eigh(unknowns.hessian(sums.M), driver="evd")
    steps = -(unknowns.gradient(sums) @ vectors) / (values + ridges[:, None])
    return unknowns.coefficients(steps @ vectors.T)
