"""Draws from a density known up to its constant, by a population of Markov chains.

The population starts on a wide normal and is annealed onto the density (sequential Monte Carlo),
which weighs separate modes. The chains then run until they forget where they were, between draws.
"""

import numpy as np
from scipy.special import softmax

from zfree._runtime import progress_bar
from zfree.score.diagnostics import warn
from zfree.score.fit import Fit

_MOST_STAGES = 300
_FORGOTTEN = 0.1  # the rank correlation with its start below which a chain has moved on


def run_chains(fit: Fit, n: int, random: np.random.Generator, threads: int) -> np.ndarray:
    with np.errstate(all="ignore"), progress_bar("Sampling", n, "draws") as progress:
        chains = _Chains(fit, random, threads)
        reached = chains.anneal()
        steps, correlation = chains.forget(_FORGOTTEN, most_steps=600 + 40 * fit.model.columns)
        draws = []
        for start in range(0, n, len(chains.free)):
            chains.move(steps, tune=False)
            draws.append(chains.points()[: n - start])
            if progress is not None:
                progress(len(draws[-1]))
    if not reached or correlation > _FORGOTTEN:
        warn(
            f"The Markov chains have not mixed: after {steps} steps their rank correlation with "
            f"their starts is {correlation:.2f}. The draws are dependent, and may not follow "
            "the fit."
        )
    return np.vstack(draws)


class _Chains:
    """They move in the domain's free coordinates, under normal^(1 − heat) × density^heat."""

    def __init__(self, fit: Fit, random: np.random.Generator, threads: int) -> None:
        self._fit, self._random, self._threads = fit, random, threads
        m = fit.model.columns
        self._count, self._heat = max(4000, 20 * m), 0.0
        self._step_sizes = [0.5, 1 / np.sqrt(m)]  # of the two kinds of move
        found = np.empty((0, m))
        for _ in range(200):
            free = 2 * random.standard_normal((self._count, m))
            found = np.vstack([found, free[np.isfinite(self._log_ratio(free))]])
            if len(found) >= self._count:
                break
        if len(found) <= m:
            raise ValueError("The domain is too thin for a Markov chain to find a start in it.")
        self.free = np.resize(found, (self._count, m))
        self._ratios = self._log_ratio(self.free)

    def points(self) -> np.ndarray:
        return self._fit.model.domain.unfold(self.free, self._fit.columns)[0]

    def _log_ratio(self, free: np.ndarray) -> np.ndarray:
        """log(density / the starting normal)"""
        X, log_volume = self._fit.model.domain.unfold(free, self._fit.columns)
        ratios = self._fit.density.log_density(X, self._threads) + log_volume + _squares(free) / 8
        return np.where(np.isfinite(ratios), ratios, -np.inf)

    def anneal(self) -> bool:
        for _ in range(_MOST_STAGES):
            # The largest rise in heat that leaves half of the chains in effect.
            rise = 1 - self._heat
            while self._count * np.sum((weights := softmax(rise * self._ratios)) ** 2) > 2:
                rise *= 0.7
            self._heat = min(1.0, self._heat + rise * (1 + 1e-12))
            marks = (self._random.random() + np.arange(self._count)) / self._count
            kept = self._random.permutation(
                np.searchsorted(np.cumsum(weights), marks).clip(max=self._count - 1)
            )
            self.free, self._ratios = self.free[kept], self._ratios[kept]
            self.forget(0.5, most_steps=60)
            if self._heat == 1:
                return True
        return False

    def forget(self, target: float, most_steps: int) -> tuple[int, float]:
        """Move until the chains' correlation with their starts is below the target."""
        self._anchors = self.free.copy()
        self._mean = self.free.mean(axis=0)
        self._root = np.linalg.qr((self.free - self._mean) / np.sqrt(self._count), mode="r")
        self._whiten = np.linalg.pinv(self._root)
        start, steps, correlation = self._ranks(), 0, 1.0
        while correlation > target and steps < most_steps:
            steps += (more := 2 * (1 + steps // 6))
            self.move(more, tune=True)
            correlation = float(np.max(np.mean(start * self._ranks(), axis=1)))
        return steps, correlation

    def _ranks(self) -> np.ndarray:
        """Of each column and of the density, standardised."""
        X = self.points()
        features = [*np.cos(X).T, *np.sin(X).T] if self._fit.model.domain.space.periodic else [*X.T]
        order = np.argsort([*features, self._ratios - _squares(self.free) / 8], axis=1)
        ranks = np.empty(order.shape)
        np.put_along_axis(ranks, order, np.linspace(-(3**0.5), 3**0.5, self._count)[None], axis=1)
        return ranks

    def move(self, steps: int, tune: bool) -> None:
        for step in range(steps):
            kind = step % 2
            proposal, correction = (self._toward_normal, self._by_difference)[kind](
                self._step_sizes[kind]
            )
            ratios = self._log_ratio(proposal)
            odds = (
                self._heat * (ratios - self._ratios)
                + (_squares(self.free) - _squares(proposal)) / 8
            )
            accepted = odds + correction > -self._random.standard_exponential(self._count)
            np.copyto(self.free, proposal, where=accepted[:, None])
            np.copyto(self._ratios, ratios, where=accepted)
            if tune:
                self._step_sizes[kind] = min(
                    1.0, self._step_sizes[kind] * np.exp(2 * (accepted.mean() - 0.25))
                )

    def _toward_normal(self, size: float) -> tuple[np.ndarray, np.ndarray]:
        """A Crank–Nicolson step, which keeps the population's normal: good in many dimensions."""
        old = (self.free - self._mean) @ self._whiten
        new = np.sqrt(1 - size**2) * old + size * self._random.standard_normal(old.shape)
        return self._mean + new @ self._root, (_squares(new) - _squares(old)) / 2

    def _by_difference(self, size: float) -> tuple[np.ndarray, float]:
        """A step along the difference of two earlier points. A whole one jumps between modes."""
        a, b = self._anchors.take(self._random.integers(self._count, size=(2, self._count)), axis=0)
        noise = self._random.standard_normal(self._count)
        return self.free + np.where(noise > 0.8, 1, size * np.exp(noise))[:, None] * (a - b), 0.0


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
