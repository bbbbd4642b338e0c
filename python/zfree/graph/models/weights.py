"""The weight h = min(distance to the nearer wall, cap) ** power, times powers of x."""

import numpy as np

from zfree.domains import Box, Domain


class Weights:
    """h·xᵏ and its derivative, where x is a block of rows with its columns divided by ``scale``."""

    def __init__(self, domain: Domain, block: np.ndarray, scale: np.ndarray) -> None:
        self.x = block / scale
        self.power = 0.0
        self.distance: np.ndarray | float = 1.0
        self.inward: np.ndarray | float = 0.0  # the derivative of the capped distance
        if isinstance(domain, Box):
            low, high = domain.bounds(len(scale))
            room = block - low if low.any() else block
            self.inward = room < domain.cap
            if np.isfinite(high).any():
                above = high - block
                self.inward = np.sign(above - room, where=above != room, out=np.zeros_like(room))
                room = np.minimum(room, above)
                self.inward *= room < domain.cap
            self.power = float(domain.power or 0)
            self.distance = np.minimum(room, domain.cap) / scale
            if (unbounded := np.isinf(low) & np.isinf(high) & np.isinf(domain.cap)).any():
                self.distance[:, unbounded] = 1

    def value(self, k: float) -> np.ndarray:
        if k < 0:
            return self._whole(_raised(self._share(), self.power) * _raised(self.x, self.power + k))
        return self._whole(_times(_raised(self.distance, self.power), _raised(self.x, k)))

    def slope(self, k: float) -> np.ndarray:
        q = self.power
        if k < 1 and k != 0:
            share = self._share()
            factor = k * _raised(share, q) + self._slope_of(share)
            return np.where(factor == 0, 0, factor * _raised(self.x, q + k - 1))
        own = _times(self._slope_of(self.distance), _raised(self.x, k))
        return self._whole(own if k == 0 else own + k * self.value(k - 1))

    def _slope_of(self, distance: np.ndarray | float) -> np.ndarray | float:
        q = self.power
        return 0.0 if q == 0 else _times(q * _raised(distance, q - 1), self.inward)

    def _share(self) -> np.ndarray:
        """distance / x, which is 1 beside a wall at zero. It cancels h against a pole."""
        return np.divide(self.distance, self.x, where=self.x != 0, out=np.ones_like(self.x))

    def _whole(self, values: np.ndarray | float) -> np.ndarray:
        return np.require(np.broadcast_to(values, self.x.shape), float, "C")


def _raised(base: np.ndarray | float, exponent: float) -> np.ndarray | float:
    return 1.0 if exponent == 0 else base if exponent == 1 else base**exponent


def _times(left: np.ndarray | float, right: np.ndarray | float) -> np.ndarray | float:
    for one, other in ((left, right), (right, left)):
        if isinstance(one, float) and one == 1:
            return other
    return left * right
